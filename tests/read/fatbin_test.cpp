#include "read/nvidia_builders.hpp"

#include <gmock/gmock.h>

namespace warpfit::test::nvidia {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// A fatbin with `middle` between two good entries.
std::string around(const std::string& middle) {
  return fatbin(entry(cubin_of("first")) + middle + entry(cubin_of("last")));
}

void expect_only_the_middle_lost(const std::string& middle, const std::string& cause) {
  const Scan scan = scan_bytes(around(middle));
  EXPECT_FALSE(scan.complete);
  EXPECT_THAT(kernel_names(scan), ElementsAre("first", "last"));
  EXPECT_THAT(errors(scan),
              ElementsAre(AllOf(HasSubstr("sm_86 cubin at offset"), HasSubstr(cause))));
}

/// Large enough to be streamed.
std::string large_cubin(const std::vector<Section>& before_info) {
  return cubin({.kernels = {{.name = "large", .registers = 99, .code_bytes = 33 << 20}},
                .before_info = before_info});
}

TEST(Fatbin, OneFileMayMixAllForms) {
  const Scan scan =
      scan_bytes(fatbin(entry(cubin_of("a"), 80) + entry(cubin_of("b"), 86, Stored::lz4) +
                        entry(cubin_of("c"), 89, Stored::zstd)));
  EXPECT_THAT(kernel_names(scan), ElementsAre("a", "b", "c"));
  EXPECT_EQ(scan.kernels.at(2).arch, "sm_89");
  EXPECT_EQ(scan.kernels.at(2).entry, 2U);
}

TEST(Fatbin, FatbinsFollowEachOtherWithOrWithoutPadding) {
  const Scan scan =
      scan_bytes(fatbin(entry(cubin_of("a"))) + fatbin("") + fatbin(entry(cubin_of("b"))) +
                 std::string(1000, '\0') + fatbin(entry(cubin_of("c"))) + little(0, 3));
  EXPECT_TRUE(scan.complete);
  EXPECT_THAT(kernel_names(scan), ElementsAre("a", "b", "c"));
  EXPECT_EQ(scan.kernels.at(2).unit, 2U);
}

TEST(Fatbin, ADamagedEntryDoesNotStopTheOthers) {
  const std::string zstd = entry(cubin(), 86, Stored::zstd);
  const std::string lz4 = entry(cubin(), 86, Stored::lz4);
  expect_only_the_middle_lost(entry("not a cubin", 86), "does not start with an ELF header");
  expect_only_the_middle_lost(entry(host_elf({}), 86), "machine 62");
  expect_only_the_middle_lost(patched(zstd, 64, 0, 4), "damaged zstd data");
  expect_only_the_middle_lost(patched(lz4, 64, ~0ULL, 8), "damaged LZ4 data");
  expect_only_the_middle_lost(patched(lz4, 56, cubin().size() + 1, 8), "it expands to");
  expect_only_the_middle_lost(patched(zstd, 16, 100000, 4), "the compressed data");
}

TEST(Fatbin, AFalseExpandedSizeIsRefusedBeforeItIsAllocated) {
  for (const Stored stored : {Stored::lz4, Stored::zstd}) {
    const std::string good = entry(cubin(), 86, stored);
    expect_only_the_middle_lost(patched(good, 56, ~0ULL, 8), "the limit is 4 GiB");
    expect_only_the_middle_lost(patched(good, 56, 1 << 30, 8), "times its stored size");
    expect_only_the_middle_lost(patched(good, 56, 1 << 20, 8), "cannot expand to");
  }
}

TEST(Fatbin, ADamagedHeaderLosesOnlyTheRestOfItsFatbin) {
  const std::string good = entry(cubin());
  for (const std::string& bad : {patched(good, 4, 0, 4), patched(good, 8, ~0ULL - 63, 8)}) {
    const Scan scan = scan_bytes(around(bad) + fatbin(entry(cubin_of("next"))));
    EXPECT_THAT(kernel_names(scan), ElementsAre("first", "next"));
    EXPECT_THAT(errors(scan), ElementsAre(HasSubstr("impossible sizes")));
  }
}

TEST(Fatbin, ACutFileGivesItsWholeEntriesAndOneError) {
  const std::string whole = around("");
  const Scan scan = scan_bytes(whole.substr(0, whole.size() - 1));
  EXPECT_THAT(kernel_names(scan), ElementsAre("first"));
  EXPECT_THAT(errors(scan), ElementsAre(HasSubstr("cut short")));
}

TEST(Fatbin, EndlessDamageIsGivenUp) {
  std::string bytes;
  for (int count = 0; count < 5000; ++count) {
    bytes += fatbin(patched(entry(""), 4, 0, 4));
  }
  const std::vector<std::string> found = errors(scan_bytes(bytes));
  EXPECT_EQ(found.size(), 101U);
  EXPECT_THAT(found.back(), HasSubstr("damaged in 100 places"));
}

TEST(Fatbin, AnEntryThatIsNotChosenIsNotDecompressed) {
  const std::string damaged = patched(entry(cubin(), 86, Stored::zstd), 64, 0, 4);
  const Scan scan = scan_bytes(around(damaged), {.jobs = 1, .select = [](const CodeUnit&) {
                                                   return std::vector{false, false, true};
                                                 }});
  EXPECT_THAT(errors(scan), IsEmpty());
  EXPECT_THAT(kernel_names(scan), ElementsAre("last"));
  EXPECT_EQ(scan.units.at(0).entries.size(), 3U);
}

TEST(Fatbin, ManyPtxEntriesShareOneNote) {
  const std::string one = fatbin(entry("text", 80, Stored::plain, 1));
  const Scan scan = scan_bytes(one + one + one);
  EXPECT_TRUE(scan.complete);
  ASSERT_EQ(scan.diagnostics.size(), 1U);
  EXPECT_THAT(scan.diagnostics[0].message, HasSubstr("3 PTX entries"));
}

TEST(Fatbin, ALargeCubinIsReadWhereverItsAttributesLie) {
  const Section debug = {.name = ".debug_line", .contents = std::string(6 << 20, 'd')};
  for (const std::string& bytes : {large_cubin({}), large_cubin({debug})}) {
    const Scan scan = scan_bytes(fatbin(entry(bytes, 80, Stored::zstd)));
    ASSERT_THAT(kernel_names(scan), ElementsAre("large"));
    EXPECT_EQ(scan.kernels[0].registers, 99);
  }
}

TEST(Fatbin, ALargeCubinMustHaveItsStatedSize) {
  const std::string bytes = large_cubin({});
  const std::string good = entry(bytes, 86, Stored::zstd);
  expect_only_the_middle_lost(patched(good, 56, bytes.size() - 1, 8), "expands to more");
  expect_only_the_middle_lost(patched(good, 56, bytes.size() + 1, 8), "expands to less");
  expect_only_the_middle_lost(patched(good, 16, zstd(bytes).size() - 9, 4), "breaks off");
}

} // namespace
} // namespace warpfit::test::nvidia
