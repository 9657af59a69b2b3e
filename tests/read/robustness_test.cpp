// Cuts and mutates every fixture of every format. These runs are kept short for CI; with
// WARPFIT_THOROUGH set, as by scripts/checks/damaged-inputs, they try every length and more
// changes.
#include "common/support.hpp"
#include "read/nvidia_builders.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <random>

namespace warpfit::test::nvidia {
namespace {

struct Fixture {
  std::string name;
  std::string bytes;
  Scan whole;
};

bool thorough() { return std::getenv("WARPFIT_THOROUGH") != nullptr; }

/// Those that the scanner reads by themselves.
std::vector<Fixture> fixtures() {
  std::vector<Fixture> found;
  for (const auto& file : std::filesystem::recursive_directory_iterator(fixture_path(""))) {
    if (file.is_regular_file()) {
      std::string bytes = read_file(file.path().string());
      Scan whole = scan_bytes(bytes);
      if (whole.complete) {
        found.push_back({file.path().string(), std::move(bytes), std::move(whole)});
      }
    }
  }
  std::ranges::sort(found, {}, &Fixture::name);
  return found;
}

bool same(const Kernel& a, const Kernel& b) {
  return a.name == b.name && static_cast<const KernelResources&>(a) == b;
}

/// A log that ends between two kernels is a whole log of a shorter build, and PTX without a
/// compiler is only counted. All that can be asked of text is no wrong figure without a warning.
bool is_text(const Fixture& fixture) { return fixture.bytes.find('\0') == std::string::npos; }

/// A log lists callees after their kernel, and no line announces them: a cut can leave out their
/// spills, or the function of unknown callers that makes a figure a lower bound.
bool same_but_for_callees(Kernel cut, const Kernel& known) {
  const auto spills = [](const Kernel& kernel) {
    return std::max(kernel.spill_bytes, kernel.least_spill_bytes);
  };
  if (known.stack_bytes != 0 ? spills(cut) <= spills(known) : spills(cut) == spills(known)) {
    cut.least_spill_bytes = known.least_spill_bytes;
    cut.spill_bytes = known.spill_bytes;
    cut.spill_load_bytes = known.spill_load_bytes;
  }
  if (!cut.stack_bytes) { // Unknown is never wrong.
    cut.stack_bytes = known.stack_bytes;
  }
  return same(cut, known);
}

bool only_true_kernels(const Scan& cut, const Scan& whole) {
  return std::ranges::all_of(cut.kernels, [&](const Kernel& kernel) {
    return std::ranges::any_of(
        whole.kernels, [&](const Kernel& known) { return same_but_for_callees(kernel, known); });
  });
}

bool warns_of_a_cut(const Scan& scan) {
  return std::ranges::any_of(scan.diagnostics,
                             [](const Diagnostic& item) { return item.code == "incomplete_log"; });
}

TEST(Robustness, ACutFixtureGivesTheFullAnswerOrSaysThatItIsIncomplete) {
  const std::vector<Fixture> all = fixtures();
  ASSERT_GT(all.size(), 20U);
  for (const Fixture& fixture : all) {
    const std::size_t size = fixture.bytes.size();
    const std::size_t step = thorough() ? 1 : (size / 40) | 1U;
    for (std::size_t length = 0; length<size; length += size - length> step + 4 ? step : 1) {
      // A copy of its own, so that a sanitizer sees any read past the cut.
      const Scan cut = scan_bytes(fixture.bytes.substr(0, length));
      const bool honest =
          !cut.complete ||
          (is_text(fixture) ? only_true_kernels(cut, fixture.whole) || warns_of_a_cut(cut)
                            : std::ranges::equal(cut.kernels, fixture.whole.kernels, same));
      if (!honest) {
        ADD_FAILURE() << fixture.name << " cut to " << length << " of " << size << " bytes gives\n"
                      << describe(cut);
        break;
      }
    }
  }
}

std::string mutated(std::string bytes, std::mt19937_64& random) {
  constexpr std::array<std::uint64_t, 6> extremes = {0,          1,           0x7fffffff,
                                                     0x80000000, 1ULL << 63U, ~0ULL};
  for (std::uint64_t changes = 1 + (random() % 3); changes > 0; --changes) {
    const std::size_t width = std::size_t{1} << (random() % 4);
    // Headers and tables sit at the two ends, so those get most of the changes.
    const std::size_t span =
        random() % 3 == 0 ? bytes.size() : std::min<std::size_t>(bytes.size(), 512);
    const std::size_t distance = random() % span;
    const std::size_t offset =
        (random() % 2 == 0 ? distance : bytes.size() - 1 - distance) / width * width;
    bytes = patched(bytes, offset, random() % 2 == 0 ? random() : extremes[random() % 6], width);
  }
  return bytes;
}

TEST(Robustness, AMutatedFixtureEndsWithAConsistentResult) {
  std::mt19937_64 random(1);
  int incomplete = 0;
  for (const Fixture& fixture : fixtures()) {
    for (int round = 0; round < (thorough() ? 3000 : 30); ++round) {
      const Scan scan = scan_bytes(mutated(fixture.bytes, random));
      ASSERT_EQ(scan.complete, errors(scan).empty()) << fixture.name << ' ' << round;
      for (const Kernel& kernel : scan.kernels) {
        ASSERT_LT(kernel.entry, scan.units.at(kernel.unit).entries.size());
        ASSERT_GE(kernel.registers.value_or(0), 0);
        ASSERT_GE(kernel.static_shared_bytes.value_or(0), 0);
      }
      incomplete += scan.complete ? 0 : 1;
    }
  }
  EXPECT_GT(incomplete, 100) << "the changes must reach the parsers";
}

} // namespace
} // namespace warpfit::test::nvidia
