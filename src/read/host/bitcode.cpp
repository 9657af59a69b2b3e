// LLVM bitcode, as its BitCodeFormat page specifies it: a stream of bits, in blocks that state
// their length and hold records of numbers. It has no register counts, so only its target is read:
// the triple, and the processor from the attribute groups. Both were observed to come, without
// abbreviations, before anything that needs the rest of the format.
#include "read/amd/amd.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"
#include "vendor/nvidia/target.hpp"

#include <algorithm>

namespace warpfit::detail {
namespace {

constexpr std::string_view magic = "BC\xc0\xde";

/// The target comes after the types and before the code.
constexpr std::uint64_t prefix_bytes = 16 * limits::mib;

constexpr std::uint64_t enter_block = 1;
constexpr std::uint64_t plain_record = 3;
constexpr std::uint64_t module_block = 8;
constexpr std::uint64_t attribute_groups_block = 10;
constexpr std::uint64_t triple_record = 2;
constexpr unsigned outer_width = 2;

class BitStream {
public:
  explicit BitStream(Bytes bytes) : bytes_(bytes) {}

  [[nodiscard]] bool has_word() const { return bytes_.has(bit_ / 8, 4); }

  std::uint64_t fixed(unsigned width) {
    std::uint64_t value = 0;
    for (unsigned index = 0; index < width; ++index, ++bit_) {
      const unsigned byte = bytes_.slice(bit_ / 8, 1, "the bitcode").u8(0);
      value |= std::uint64_t{(byte >> (bit_ % 8)) & 1U} << index;
    }
    return value;
  }

  /// A number in chunks of `width` bits, whose top bit says that another follows.
  std::uint64_t variable(unsigned width) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += width - 1) {
      value |= fixed(width - 1) << shift;
      if (fixed(1) == 0) {
        return value;
      }
    }
    throw Error("damaged bitcode: a number does not end");
  }

  void align() { bit_ = round_up(bit_, std::uint64_t{32}); }
  void skip_words(std::uint64_t count) { bit_ += 32 * count; }

private:
  Bytes bytes_;
  std::uint64_t bit_ = 8 * magic.size();
};

struct Block {
  std::uint64_t id = 0;
  unsigned width = 0; ///< Of the number that starts each item.
  std::uint64_t words = 0;
};

Block read_block_header(BitStream& input) {
  const std::uint64_t id = input.variable(8);
  const auto width = static_cast<unsigned>(std::min<std::uint64_t>(input.variable(4), 32));
  input.align();
  return {id, width, input.fixed(32)};
}

/// The operands of a record, after its code, as characters.
std::string read_operands(BitStream& input) {
  std::string text;
  for (std::uint64_t left = input.variable(6); left > 0; --left) {
    text += static_cast<char>(input.variable(6));
  }
  return text;
}

/// Takes a copy of the stream, so the caller can pass the block whatever is in it.
std::string find_processor(BitStream input, const Block& block) {
  constexpr std::string_view key("target-cpu\0", 11);
  while (input.fixed(block.width) == plain_record) {
    input.variable(6);
    if (const std::string group = read_operands(input); contains(group, key)) {
      return std::string(before_zero(text_after(group, key)));
    }
  }
  return {};
}

Block enter_module(BitStream& input) {
  while (input.has_word() && input.fixed(outer_width) == enter_block) {
    const Block block = read_block_header(input);
    if (block.id == module_block) {
      return block;
    }
    input.skip_words(block.words);
  }
  throw Error("damaged bitcode: it has no module");
}

/// The triple and the processor.
std::pair<std::string, std::string> read_target(BitStream input) {
  const unsigned width = enter_module(input).width;
  std::optional<std::string> processor;
  for (auto item = input.fixed(width); item == enter_block || item == plain_record;
       item = input.fixed(width)) {
    if (item == enter_block) {
      const Block block = read_block_header(input);
      if (block.id == attribute_groups_block && !processor) {
        processor = find_processor(input, block);
      }
      input.skip_words(block.words);
    } else if (input.variable(6) == triple_record) {
      return {read_operands(input), processor.value_or("")};
    } else {
      read_operands(input);
    }
  }
  return {};
}

} // namespace

bool is_bitcode(Bytes head) { return head.starts_with(magic); }

void read_bitcode(const Member& member, Sink& sink) {
  const auto [triple, processor] =
      read_target(BitStream(member.data.peek(0, prefix_bytes, sink.stored_buffer())));
  const auto size = static_cast<Count>(member.data.size());
  if (triple.ends_with("-amdhsa") || triple.starts_with("amdgcn")) {
    const CodeEntry entry{amd_target_in_name(processor), CodeKind::bitcode, size};
    sink.add_unit({member.name, Vendor::amd, {entry}});
  } else if (triple.starts_with("nvptx")) {
    const auto arch = parse_nvidia_target(processor);
    const CodeEntry entry{arch ? arch->name() : "", CodeKind::lto_ir, size};
    sink.add_unit({member.name, Vendor::nvidia, {entry}});
  } else if (member.named) {
    throw ReadError("unknown_format", "LLVM bitcode, but not for a GPU; if it was built with -flto "
                                      "from GPU sources, read the linked program or library");
  }
}

} // namespace warpfit::detail
