#include "load/selection.hpp"

#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace warpfit::detail {
namespace {

using Names = std::vector<std::string>;

/// Adds a unit whose every entry has `names`.
void add_unit(Scan& scan, const CodeUnit& unit, const Names& names) {
  for (std::uint32_t entry = 0; entry < unit.entries.size(); ++entry) {
    for (const std::string& name : names) {
      Kernel& kernel = scan.kernels.emplace_back();
      kernel.name = name;
      kernel.unit = static_cast<std::uint32_t>(scan.units.size());
      kernel.entry = entry;
    }
  }
  scan.units.push_back(unit);
}

/// Each kernel, with what the GPU gets for it.
Names outcome(const Scan& scan, const std::string& arch) {
  Names result;
  std::vector<BriefKernel> kernels;
  std::ranges::transform(scan.kernels, std::back_inserter(kernels), brief);
  number_names(kernels);
  for (const Part& part : parts_for(scan.units, kernels, {.arch = arch}, false)) {
    const bool is_ptx = part.loaded != nullptr && part.loaded->kind == CodeKind::ptx;
    const char* const code = is_ptx ? " ptx" : " cubin";
    for (const BriefKernel* kernel : part.kernels) {
      result.push_back(kernel->like->name + (part.loaded != nullptr ? code : " none"));
    }
  }
  return result;
}

TEST(BuildParts, ObjectsStandInOnlyForTheLinkedKernelsOfTheirOwnFile) {
  const CodeEntry cubin = {"sm_80"};
  const CodeEntry ptx = {"sm_80", CodeKind::ptx};
  Scan scan;
  add_unit(scan, {.file = "app", .entries = {cubin}}, {"k"});
  add_unit(scan, {.file = "app", .entries = {cubin, ptx}, .prelink = true}, {"k", "unused"});
  add_unit(scan, {.file = "other", .entries = {cubin}}, {"k"});
  EXPECT_EQ(outcome(scan, "sm_75"), (Names{"k none", "k none"}));
  EXPECT_EQ(outcome(scan, "sm_80"), (Names{"k cubin", "k cubin"}));
  EXPECT_EQ(outcome(scan, "sm_90"), (Names{"k ptx", "k none"}));

  add_unit(scan, {.file = "app", .entries = {cubin}, .prelink = true}, {});
  EXPECT_EQ(outcome(scan, "sm_90"), (Names{"k none", "k none"}));
}

} // namespace
} // namespace warpfit::detail
