#include "support/lists.hpp"
#include "support/numbering.hpp"

#include <gtest/gtest.h>

#include <stdexcept>
#include <string>

namespace warpfit::detail {
namespace {

TEST(SortStably, KeepsTiesInOrderAndTheItemsInPlace) {
  std::vector<std::string> words = {"bb", "c", "aa", "ddd", "a"};
  const std::string* const first = words.data();
  sort_stably(words, std::greater(), [](const std::string& word) { return word.size(); });
  EXPECT_EQ(words, (std::vector<std::string>{"ddd", "bb", "aa", "c", "a"}));
  EXPECT_EQ(words.data(), first);
}

TEST(Numbering, CountsDistinctThingsWhateverTheirHashes) {
  for (const std::size_t hashes : {1, 7, 1000}) {
    Numbering numbering;
    std::vector<std::uint32_t> kept;
    for (std::uint32_t turn = 0; turn < 900; ++turn) {
      const std::uint32_t thing = turn % 300;
      EXPECT_EQ(numbering.number(
                    thing % hashes, [&](std::uint32_t at) { return kept.at(at) == thing; },
                    [&] { kept.push_back(thing); }),
                thing);
    }
    EXPECT_EQ(kept.size(), 300U);
  }
}

TEST(Numbering, GivesNoNumberToAThingThatCouldNotBeKept) {
  Numbering numbering;
  const auto any = [](std::uint32_t /*at*/) { return true; };
  EXPECT_THROW(numbering.number(5, any, [] { throw std::runtime_error("full"); }),
               std::runtime_error);
  bool added = false;
  EXPECT_EQ(numbering.number(5, any, [&] { added = true; }), 0U);
  EXPECT_TRUE(added);
}

} // namespace
} // namespace warpfit::detail
