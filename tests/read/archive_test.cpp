// Static archives and Windows files.
#include "read/shipped_support.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace warpfit::test::shipped {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string header(std::string name, std::size_t size) {
  name.resize(48, ' ');
  name += std::to_string(size);
  name.resize(58, ' ');
  return name + "`\n";
}

std::string member(const std::string& name, const std::string& contents) {
  return header(name, contents.size()) + contents + (contents.size() % 2 != 0 ? "\n" : "");
}

TEST(Archive, ReadsTheLongNamesOfEachDialect) {
  for (const char* name : {"gnu.a", "bsd.a"}) {
    EXPECT_THAT(places(scan_bytes(fixture(name))),
                ElementsAre("input!core_with_a_long_name.cu.o:smooth",
                            "input!core_with_a_long_name.cu.o:scale", "input!hopper.o:big_tile"))
        << name;
  }
  EXPECT_THAT(places(scan_bytes(fixture("core.lib"))),
              ElementsAre("input!core_with_a_long_name.obj:smooth",
                          "input!core_with_a_long_name.obj:scale"));
}

TEST(Archive, KeepsMembersOfOneNameAndSkipsUnrelatedOnes) {
  const Scan scan = scan_bytes("!<arch>\n" + member("odd/", "abc") + member("k.o/", cubin_of("a")) +
                               member("k.o/", cubin_of("b")));
  EXPECT_THAT(places(scan), ElementsAre("input!k.o:a", "input!k.o:b"));
  EXPECT_TRUE(scan.diagnostics.empty());
}

TEST(Archive, KeepsWhatComesBeforeTheDamage) {
  const std::string start = "!<arch>\n" + member("a.o/", cubin_of("a"));
  for (const std::string& rest : {header("b.o/", 5000), std::string(60, 'x'), header("/99", 0),
                                  header("#1/9", 2) + "ab", std::string("cut")}) {
    const Scan scan = scan_bytes(start + rest);
    EXPECT_THAT(kernel_names(scan), ElementsAre("a"));
    EXPECT_THAT(remarks(scan), ElementsAre("damaged input")) << rest;
  }
}

TEST(Archive, TheSymbolTableShowsACutBetweenMembers) {
  for (const auto& [name, size] : {std::pair("gnu.a", 11648), std::pair("bsd.a", 11640)}) {
    EXPECT_TRUE(scan_bytes(fixture(name)).complete);
    const Scan scan = scan_bytes(fixture(name).substr(0, size));
    EXPECT_THAT(kernel_names(scan), ElementsAre("smooth", "scale"));
    EXPECT_THAT(errors(scan), ElementsAre(HasSubstr("cut short")));
  }
}

TEST(Archive, NestsUpToTheLimit) {
  std::string bytes = cubin_of("deep");
  for (int depth = 0; depth < 8; ++depth) {
    bytes = "!<arch>\n" + member("in/", bytes);
  }
  EXPECT_THAT(kernel_names(scan_bytes(bytes)), ElementsAre("deep"));
  EXPECT_THAT(errors(scan_bytes("!<arch>\n" + member("in/", bytes))),
              ElementsAre(HasSubstr("nested more than 8 deep")));
}

std::string thin_archive(const std::vector<std::string>& paths) {
  std::string names;
  std::string headers;
  for (const std::string& path : paths) {
    headers += header('/' + std::to_string(names.size()), 1234);
    names += path + "/\n";
  }
  return "!<thin>\n" + member("//", names) + headers;
}

TEST(ThinArchive, ReadsEachFileOnceAndNamesThoseItCannot) {
  const TempDir folder;
  folder.write("objects/a.o", cubin_of("a"));
  const std::string path = folder.write(
      "lib/thin.a",
      thin_archive({"../objects/a.o", "gone.o", "../objects", "thin.a", "../lib/../objects/a.o"}));
  const Scan scan = scan_path(path);
  EXPECT_THAT(places(scan, path), ElementsAre("!../objects/a.o:a"));
  EXPECT_THAT(remarks(scan, path),
              ElementsAre("not_found !gone.o", "unreadable !../objects", "unsupported !thin.a"));
}

TEST(ThinArchive, InAFolderAddsOnlyTheFilesOutsideIt) {
  const TempDir folder;
  folder.write("build/a.o", cubin_of("a"));
  folder.write("b.o", cubin_of("b"));
  folder.write("build/thin.a", thin_archive({"a.o", "../b.o"}));
  EXPECT_THAT(places(scan_path(folder.path("build")), folder.path("build/")),
              ElementsAre("a.o:a", "thin.a!../b.o:b"));
}

TEST(ThinArchive, InAFolderNamesTheMembersThatItCannotRead) {
  const TempDir folder;
  folder.write("objects/a.o", cubin_of("a"));
  folder.write("build/thin.a", thin_archive({"gone.o", "../objects"}));
  EXPECT_THAT(remarks(scan_path(folder.path("build")), folder.path("build/")),
              ElementsAre("unreadable thin.a!../objects", "not_found thin.a!gone.o"));
}

TEST(ThinArchive, InMemoryOpensNoFile) {
  const TempDir folder;
  const Scan scan = scan_bytes(thin_archive({folder.write("a.o", cubin_of("a"))}));
  EXPECT_TRUE(scan.kernels.empty());
  EXPECT_THAT(remarks(scan), ElementsAre("unsupported input"));
}

TEST(Windows, FindsTheFatbinSectionByItsLongOrShortName) {
  for (const char* name : {"core.dll", "core.obj", "big.obj"}) {
    const Scan scan = scan_bytes(fixture(name), {.jobs = 1, .shallow = true});
    EXPECT_THAT(kernel_names(scan), ElementsAre("smooth", "scale")) << name;
    EXPECT_TRUE(scan.complete);
  }
}

TEST(Windows, SearchesOtherDataSectionsUnlessShallow) {
  std::string dll = fixture("core.dll");
  dll.replace(dll.find(".nv_fatb"), 8, ".mydata1");
  EXPECT_THAT(kernel_names(scan_bytes(dll)), ElementsAre("smooth", "scale"));
  EXPECT_TRUE(scan_bytes(dll, {.jobs = 1, .shallow = true}).kernels.empty());
}

TEST(Windows, TextThatStartsLikeAnImageIsNotOne) {
  EXPECT_THAT(remarks(scan_bytes("MZ" + std::string(200, 'x'))),
              ElementsAre("unknown_format input"));
}

TEST(Containers, AFileThatIsCutShortNeverLosesKernelsSilently) {
  for (const char* name : {"core.dll", "core.obj", "big.obj", "core.lib", "demo.whl"}) {
    const std::string whole = fixture(name);
    const std::vector<std::string> expected = kernel_names(scan_bytes(whole));
    for (std::size_t size = 0; size < whole.size(); size += 13) {
      const Scan scan = scan_bytes(whole.substr(0, size));
      ASSERT_TRUE(!scan.complete || kernel_names(scan) == expected) << name << ' ' << size;
    }
  }
}

} // namespace
} // namespace warpfit::test::shipped
