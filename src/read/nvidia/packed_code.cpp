// A cubin or a PTX module as a container stores it, and how to get at its bytes.
#include "io/codecs.hpp"
#include "read/nvidia/code/instruction.hpp"
#include "read/nvidia/nvidia.hpp"
#include "support/limits.hpp"

#include <algorithm>
#include <deque>

namespace warpfit::detail {
namespace {

/// Below this, one read of the whole cubin is cheaper than one for each part.
constexpr std::uint64_t small_cubin_bytes = 64 * limits::kib;

/// Below this, the thread's buffer is too small to be worth accounting for.
constexpr std::uint64_t large_code_bytes = 16 * limits::mib;

/// From this size on, streaming through zstd's window of up to 8 MiB saves memory and time.
constexpr std::uint64_t streamed_cubin_bytes = 32 * limits::mib;

/// Catches a wrong size before memory is set aside for it.
void check_claimed_size(const PackedCode& code, Bytes input) {
  constexpr std::uint64_t most_lz4_expansion = 255;
  const bool possible =
      code.packing == Packing::lz4
          ? code.expanded_bytes / most_lz4_expansion <= input.size()
          : zstd_declared_bytes(input).value_or(code.expanded_bytes) == code.expanded_bytes;
  if (!possible) {
    throw Error("damaged: its compressed data cannot expand to the " +
                std::to_string(code.expanded_bytes) + " bytes that its header states");
  }
}

/// Spills follow from a function's local accesses and returns alone. Those are few enough to keep
/// while a large cubin streams past, before its section table says where its functions are.
/// This reads as the cubin would if all else were zero. Offsets and lengths are whole instructions.
class CodeOutline final : public Storage {
public:
  explicit CodeOutline(std::uint64_t cubin_bytes) : room_(cubin_bytes / 4 / sizeof(Kept)) {}

  /// The cubin's next bytes: whole instructions, unless they are its last.
  [[gnu::flatten]] void append(Bytes bytes) {
    const auto is_kept = [](std::uint32_t start) {
      return static_cast<unsigned>(is_local_or_return(start)) |
             static_cast<unsigned>(moves_stack_pointer(start));
    };
    for_each_matching(bytes, is_kept, [&](std::uint64_t offset) {
      if (is_whole()) {
        --room_;
        Kept& kept = kept_.emplace_back();
        kept.index = static_cast<std::uint32_t>((appended_ + offset) / instruction_bytes);
        std::memcpy(kept.bytes.data(), bytes.slice(offset, instruction_bytes).span().data(),
                    instruction_bytes);
      }
    });
    appended_ += bytes.size();
  }

  /// False if so much matched that keeping it would have saved nothing.
  [[nodiscard]] bool is_whole() const { return room_ != 0; }

  Bytes read(std::uint64_t offset, std::uint64_t length, Buffer& scratch) const override {
    const std::span<std::byte> output = scratch.reset(length);
    std::ranges::fill(output, std::byte{0});
    const std::uint64_t first = offset / instruction_bytes;
    for (auto kept = std::ranges::lower_bound(kept_, first, {}, &Kept::index);
         kept != kept_.end() && kept->index - first < length / instruction_bytes; ++kept) {
      const auto at = static_cast<std::size_t>((kept->index - first) * instruction_bytes);
      std::ranges::copy(kept->bytes, output.subspan(at).begin());
    }
    return scratch.bytes();
  }

private:
  struct Kept {
    std::uint32_t index; ///< Among the cubin's instructions.
    std::array<std::byte, instruction_bytes> bytes;
  };

  std::deque<Kept> kept_;
  std::uint64_t room_; ///< For more of them.
  std::uint64_t appended_ = 0;
};

/// A large cubin of which only the two ends are kept. Names, symbols and attributes come first, the
/// section table last, and between them lies code: 97% of NCCL's largest. Its outline serves most
/// scans. A read that falls between the ends expands the whole after all. For one thread only.
class CubinEnds final : public Storage {
public:
  CubinEnds(PackedCode code, Buffer& head_buffer, CodeOutline* outline) : code_(std::move(code)) {
    const std::uint64_t size = code_.expanded_bytes;
    ZstdStream stream(code_.stored);
    const auto fill = [&](std::span<std::byte> output) {
      if (stream.read(output) != output.size()) {
        throw Error("damaged zstd data: it expands to less than its header states");
      }
      if (outline != nullptr) {
        outline->append(Bytes(output));
      }
    };
    const auto aligned = [](std::uint64_t offset) { return offset - (offset % instruction_bytes); };
    fill(head_buffer.reset(aligned(std::max(size / 24, 4 * limits::mib))));
    head_ = head_buffer.bytes();
    const std::uint64_t earliest = size - (size / 8);
    tail_offset_ = aligned(std::clamp(parse_elf_header(head_).section_table, earliest, size));

    Buffer skipped;
    for (std::uint64_t at = head_.size(); at < tail_offset_; at += skipped.bytes().size()) {
      fill(skipped.reset(std::min(tail_offset_ - at, 128 * limits::kib)));
    }
    fill(tail_.reset(size - tail_offset_));
    if (stream.read(skipped.reset(1)) != 0) {
      throw Error("damaged zstd data: it expands to more than its header states");
    }
  }

  Bytes read(std::uint64_t offset, std::uint64_t length, Buffer& scratch) const override {
    if (head_.has(offset, length)) {
      return head_.slice(offset, length);
    }
    if (offset >= tail_offset_) {
      return tail_.bytes().slice(offset - tail_offset_, length);
    }
    if (whole_.bytes().empty()) {
      Buffer whole;
      decompress_zstd(code_.stored.read_all(scratch), whole.reset(code_.expanded_bytes));
      whole_ = std::move(whole);
    }
    return whole_.bytes().slice(offset, length);
  }

private:
  PackedCode code_;
  Bytes head_;
  Buffer tail_;
  std::uint64_t tail_offset_ = 0;
  mutable Buffer whole_;
};

} // namespace

std::uint64_t PackedCode::memory() const {
  if (packing == Packing::none || expanded_bytes < large_code_bytes) {
    return 0;
  }
  // Nearly all large zstd entries are cubins, which are streamed.
  return packing == Packing::zstd ? expanded_bytes / 8 : expanded_bytes;
}

Bytes PackedCode::unpack(Sink& sink) const {
  const Bytes input = stored.read_all(sink.stored_buffer());
  if (packing == Packing::none) {
    return input;
  }
  check_claimed_size(*this, input);
  Buffer& output = sink.expanded_buffer();
  const auto decompress = packing == Packing::zstd ? decompress_zstd : decompress_lz4_block;
  decompress(input, output.reset(expanded_bytes));
  return output.bytes();
}

OpenCubin PackedCode::unpack_cubin(Sink& sink) const {
  if (packing == Packing::none && stored.size() > small_cubin_bytes) {
    return OpenCubin(stored);
  }
  if (packing == Packing::zstd && expanded_bytes >= streamed_cubin_bytes &&
      !sink.options().inspect_binary) {
    auto outline = sink.options().pool ? nullptr : std::make_shared<CodeOutline>(expanded_bytes);
    OpenCubin cubin({std::make_shared<CubinEnds>(*this, sink.expanded_buffer(), outline.get()),
                     expanded_bytes});
    if (outline && outline->is_whole()) {
      cubin.outline = {std::move(outline), expanded_bytes};
    }
    return cubin;
  }
  return OpenCubin(Blob::borrow(unpack(sink)));
}

} // namespace warpfit::detail
