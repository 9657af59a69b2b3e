#include "read/amd/msgpack.hpp"

#include "support/limits.hpp"

namespace warpfit::detail {

void MessagePack::skip_values(std::uint64_t count, std::size_t depth) {
  for (; count > 0; --count) {
    const auto [type, value] = next();
    if (type == Type::string || type == Type::other) {
      take(value);
    } else if (type != Type::number) {
      if (depth == limits::msgpack_nesting) {
        throw_over_limit("MessagePack is nested more than " + std::to_string(depth) + " deep");
      }
      skip_values(type == Type::map ? 2 * value : value, depth + 1);
    }
  }
}

std::uint64_t MessagePack::expect(Type type, std::string_view what) {
  const Head head = next();
  if (head.type != type) {
    fail("expected " + std::string(what));
  }
  if ((type == Type::array && !bytes_.has(offset_, head.value)) ||
      (type == Type::map && !bytes_.has(offset_, 2 * head.value))) {
    fail("it claims " + std::to_string(head.value) + " items, which pass the end");
  }
  return head.value;
}

inline MessagePack::Head MessagePack::next() {
  const unsigned tag = take(1).u8(0);
  if (tag < 0x80) {
    return {Type::number, tag};
  }
  if (tag < 0xa0) {
    return {tag < 0x90 ? Type::map : Type::array, tag & 0xfU};
  }
  if (tag < 0xc0) {
    return {Type::string, tag & 0x1fU};
  }
  return tag < 0xe0 ? next_tagged(tag) : Head{Type::other, 0};
}

/// Tags 0xc0 to 0xdf come in runs, in which each field is twice as wide as the one before.
MessagePack::Head MessagePack::next_tagged(unsigned tag) {
  const auto field = [&](unsigned first_tag, unsigned first_width) {
    std::uint64_t value = 0;
    for (const std::byte byte : take(first_width << (tag - first_tag)).span()) {
      value = (value << 8U) | static_cast<std::uint8_t>(byte);
    }
    return value;
  };
  if (tag >= 0xdc) {
    return tag >= 0xde ? Head{Type::map, field(0xde, 2)} : Head{Type::array, field(0xdc, 2)};
  }
  if (tag >= 0xd9) {
    return {Type::string, field(0xd9, 1)};
  }
  if (tag >= 0xd4) { // A fixed-size extension, after its type byte.
    return {Type::other, 1 + (1U << (tag - 0xd4))};
  }
  if (tag >= 0xd0) { // A signed integer.
    const std::uint64_t value = field(0xd0, 1);
    const bool negative = value >> ((8U << (tag - 0xd0)) - 1) != 0;
    return negative ? Head{Type::other, 0} : Head{Type::number, value};
  }
  if (tag >= 0xca) { // An unsigned integer, or floating point.
    return tag >= 0xcc ? Head{Type::number, field(0xcc, 1)} : Head{Type::other, 4U << (tag - 0xca)};
  }
  if (tag >= 0xc4) { // An extension with its type byte, or binary data.
    return {Type::other, tag >= 0xc7 ? 1 + field(0xc7, 1) : field(0xc4, 1)};
  }
  if (tag == 0xc1) {
    fail("no value starts with 0xc1");
  }
  return tag == 0xc0 ? Head{Type::other, 0} : Head{Type::number, tag - 0xc2}; // Nil, booleans.
}

Bytes MessagePack::take(std::uint64_t length) {
  if (!bytes_.has(offset_, length)) {
    fail("it ends early");
  }
  offset_ += length;
  return bytes_.slice(offset_ - length, length);
}

void MessagePack::fail(std::string_view cause) const {
  throw Error(("damaged MessagePack after " + std::to_string(offset_) + " bytes: ").append(cause));
}

} // namespace warpfit::detail
