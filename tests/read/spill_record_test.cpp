// Spill records that no compiler of today writes, or that are too large to keep as fixtures.
#include "read/nvidia_builders.hpp"

#include <gtest/gtest.h>

namespace warpfit::test::nvidia {
namespace {

constexpr std::uint64_t store = 0x387;
constexpr std::uint64_t load = 0x983;
constexpr std::uint64_t shared_store = 0x388;
constexpr std::uint64_t no_operation = 0x918;

/// Width 4 is 4 bytes, 5 is 8 and 6 is 16.
std::string instruction(std::uint64_t opcode, std::uint64_t width = 4) {
  return little(0x7000 | opcode, 8) + little(width << 9U, 8);
}

std::string listing(const std::string& code, const std::vector<std::uint32_t>& words, int sm = 80) {
  std::string bytes = cubin({.sm = sm,
                             .kernels = {{.records = record(0x37, {130}) + record(0x55, words),
                                          .code_bytes = code.size()}}});
  return bytes.replace(bytes.find(std::string(16, 'c')), code.size(), code);
}

Scan scan_listing(const std::string& code, const std::vector<std::uint32_t>& words, int sm = 80) {
  return scan_bytes(listing(code, words, sm));
}

TEST(SpillRecord, AddsTheWidthsOfListedLocalAccesses) {
  const std::string code =
      instruction(store, 5) + instruction(store, 6) + instruction(load) + instruction(shared_store);
  const Kernel kernel = scan_listing(code, {1, 0, 1, 32, 1, 48}).kernels.at(0);
  EXPECT_EQ(kernel.spill_bytes, 8);
  EXPECT_EQ(kernel.spill_load_bytes, 4);
}

TEST(SpillRecord, OfACubinThatIsStreamedGivesTheSame) {
  constexpr std::uint32_t middle = 24 << 20;
  // With stores everywhere there is no outline, and they could hide a record that has wrapped.
  for (const std::uint64_t filler : {no_operation, store}) {
    std::string code = instruction(filler) + instruction(filler) + instruction(filler);
    while (code.size() < 2 * std::size_t{middle}) {
      code += code;
    }
    code.replace(middle, 48, instruction(store, 6) + instruction(shared_store) + instruction(load));
    const std::string bytes = listing(code, {1, middle, 1, middle + 16, 1, middle + 32});
    ASSERT_EQ(bytes.find(code.substr(0, 16)) % 16, 0U) << "an outline serves only aligned code";
    const Kernel kernel = scan_bytes(fatbin(entry(bytes, 80, Stored::zstd))).kernels.at(0);
    EXPECT_EQ(filler == store ? kernel.least_spill_bytes : kernel.spill_bytes, 16);
    EXPECT_EQ(kernel.spill_load_bytes, filler == store ? std::nullopt : std::optional<Count>(4));
  }
}

TEST(SpillRecord, ThatMayHaveWrappedIsALowerBound) {
  std::string code;
  for (int count = 0; count < 8192; ++count) {
    code += instruction(store);
  }
  EXPECT_EQ(scan_listing(code, {1, 0}).kernels.at(0).spill_bytes, 4);
  EXPECT_EQ(scan_listing(code, {}).kernels.at(0).spill_bytes, std::nullopt);
  const Kernel kernel = scan_listing(code + instruction(store), {1, 0}).kernels.at(0);
  EXPECT_EQ(kernel.spill_bytes, std::nullopt);
  EXPECT_EQ(kernel.least_spill_bytes, 4);
}

TEST(SpillRecord, WithAnUnknownKindIsALowerBound) {
  const Kernel kernel =
      scan_listing(instruction(store) + instruction(store), {1, 0, 2, 16}).kernels.at(0);
  EXPECT_EQ(kernel.spill_bytes, std::nullopt);
  EXPECT_EQ(kernel.least_spill_bytes, 4);
}

TEST(SpillRecord, OfAnotherEncodingIsUnknown) {
  EXPECT_EQ(scan_listing(instruction(store), {1, 0}, 61).kernels.at(0).spill_bytes, std::nullopt);
}

TEST(SpillRecord, ThatIsDamagedLosesOnlyTheSpills) {
  const std::string code = instruction(no_operation) + instruction(store, 7);
  for (const std::uint32_t offset : {0U, 8U, 16U, 32U, UINT32_MAX}) {
    const Scan scan = scan_listing(code, {1, offset});
    EXPECT_TRUE(scan.complete);
    EXPECT_EQ(scan.diagnostics.at(0).code, "spills_not_read");
    EXPECT_EQ(scan.kernels.at(0).spill_bytes, std::nullopt);
    EXPECT_EQ(scan.kernels.at(0).registers, 40);
  }
}

} // namespace
} // namespace warpfit::test::nvidia
