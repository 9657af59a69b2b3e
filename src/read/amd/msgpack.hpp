// MessagePack (msgpack.org/): each value starts with a byte that gives its type and, often, its
// length; longer numbers follow, big-endian. The caller asks for the values that it expects and
// skips the rest, so nothing is allocated, whatever counts the input claims.
#pragma once

#include "io/bytes.hpp"

namespace warpfit::detail {

/// Reads values in order. Every function throws `Error` for a value of another type, or one that
/// passes the end.
class MessagePack {
public:
  explicit MessagePack(Bytes bytes) : bytes_(bytes) {}

  /// The number of key and value pairs that follow. The input is long enough to hold them.
  std::uint64_t map() { return expect(Type::map, "a map"); }
  /// The number of values that follow. The input is long enough to hold them.
  std::uint64_t array() { return expect(Type::array, "an array"); }
  /// Points into the input.
  std::string_view string() { return take(expect(Type::string, "a string")).text(); }
  /// An integer that is not negative, or a boolean as 0 or 1.
  std::uint64_t number() { return expect(Type::number, "a number of 0 or more"); }
  /// Passes one value, with all that it holds.
  void skip() { skip_values(1, 0); }

private:
  enum class Type : std::uint8_t { number, array, map, string, other };

  /// A number's value, a container's count, or else the bytes that follow.
  struct Head {
    Type type;
    std::uint64_t value;
  };

  void skip_values(std::uint64_t count, std::size_t depth);
  Head next();
  Head next_tagged(unsigned tag);
  std::uint64_t expect(Type type, std::string_view what);
  Bytes take(std::uint64_t length);
  [[noreturn]] void fail(std::string_view cause) const;

  Bytes bytes_;
  std::uint64_t offset_ = 0;
};

} // namespace warpfit::detail
