#include "read/log/log.hpp"

#include <gtest/gtest.h>

namespace warpfit::detail {
namespace {

constexpr LogMessage message = {"kernel * needs # of the limit #", LogMessage::Effect::warns,
                                "code", [](const LineParts& parts) -> Meaning {
                                  return {std::string(parts.text[0]) + '|' +
                                          std::to_string(parts.figures[0]) + '|' +
                                          std::to_string(parts.figures[1])};
                                }};

TEST(LogMessage, APatternGivesThePartsOfALine) {
  EXPECT_EQ(message.explain("a.cu: kernel f(int) needs 0x20 bytes of the limit '16'."),
            "f(int)|32|16");
  EXPECT_EQ(message.marker(), " of the limit ");
}

TEST(LogMessage, ALineThatIsNotWholeIsNotExplained) {
  EXPECT_EQ(message.explain("kernel f needs 32 of the"), "");
  EXPECT_EQ(message.explain("kernel f needs 32 of the limit "), "");
  EXPECT_EQ(message.explain("kernel f needs more of the limit 16"), "");
}

} // namespace
} // namespace warpfit::detail
