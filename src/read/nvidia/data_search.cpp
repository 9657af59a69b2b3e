// Libraries that load their own code keep it among ordinary data, where cuobjdump does not look:
// cuFFT as fatbins, cuBLASLt as zstd frames that each hold a cubin, others as plain cubins. A magic
// number alone proves nothing there, so a hit counts only if what follows it fits too.

#include "io/codecs.hpp"
#include "read/nvidia/nvidia.hpp"
#include "support/limits.hpp"

#include <algorithm>
#include <array>

namespace warpfit::detail {
namespace {

/// Small enough to stay in the cache between the read and the search, and to waste little when a
/// hit lets the caller skip ahead.
constexpr std::uint64_t chunk_bytes = 64 * limits::kib;
constexpr std::uint64_t head_bytes = 64;

constexpr std::uint32_t fatbin_word = 0xba55ed50;
constexpr std::uint32_t zstd_word = 0xfd2fb528;
constexpr std::uint32_t elf_word = 0x464c457f;

constexpr std::uint64_t lane_count = 256;

/// Whether one of the places from `offset` on starts with the first two bytes of a magic. With a
/// fixed count and no branch, compilers turn the loop into vector instructions.
bool may_hold_magic(Bytes bytes, std::uint64_t offset) {
  const std::span<const std::byte> part = bytes.slice(offset, lane_count + 1).span();
  unsigned char found = 0;
  for (std::size_t at = 0; at < lane_count; ++at) {
    const auto starts = [&](std::uint32_t word) {
      return static_cast<unsigned>(part[at] == static_cast<std::byte>(word)) &
             static_cast<unsigned>(part[at + 1] == static_cast<std::byte>(word >> 8U));
    };
    found |= static_cast<unsigned char>(starts(fatbin_word) | starts(zstd_word) | starts(elf_word));
  }
  return found != 0;
}

/// The first magic that starts in `[offset, end)`, or `end`.
std::uint64_t find_magic(Bytes bytes, std::uint64_t offset, std::uint64_t end) {
  for (; offset < end; offset += lane_count) {
    if (bytes.has(offset, lane_count + 1) && !may_hold_magic(bytes, offset)) {
      continue;
    }
    for (std::uint64_t at = offset; at < std::min(offset + lane_count, end); ++at) {
      const std::uint32_t word = bytes.has(at, 4) ? bytes.u32(at) : 0;
      if (word == fatbin_word || word == zstd_word || word == elf_word) {
        return at;
      }
    }
  }
  return end;
}

/// Finds the first four bytes of a fatbin, a zstd frame or an ELF file, at any alignment.
class MagicSearch {
public:
  struct Hit {
    std::uint64_t offset = 0;
    Bytes head; ///< At least 64 bytes unless the data ends first. Lasts until the next search.
  };

  explicit MagicSearch(Blob data) : data_(std::move(data)) {}

  /// The first hit at or after `offset`.
  std::optional<Hit> next(std::uint64_t offset) {
    while (offset < data_.size()) {
      if (chunk_.empty() || offset < chunk_offset_ || offset - chunk_offset_ >= chunk_bytes) {
        chunk_ = {};
        chunk_offset_ = offset;
        chunk_ = data_.peek(offset, chunk_bytes + head_bytes, buffer_);
      }
      const std::uint64_t end = std::min(chunk_bytes, chunk_.size());
      const std::uint64_t found = find_magic(chunk_, offset - chunk_offset_, end);
      if (found < end) {
        return Hit{.offset = chunk_offset_ + found, .head = chunk_.from(found)};
      }
      offset = chunk_offset_ + end;
    }
    return std::nullopt;
  }

private:
  Blob data_;
  Buffer buffer_;
  Bytes chunk_;
  std::uint64_t chunk_offset_ = 0;
};

std::uint64_t find_next_fatbin(MagicSearch& search, const Blob& data, std::uint64_t offset) {
  while (const auto hit = search.next(offset)) {
    if (is_fatbin_with_entry(hit->head)) {
      return hit->offset;
    }
    offset = hit->offset + 1;
  }
  return data.size();
}

/// Looking for the next good item after each damaged one could take quadratic time, so it ends.
void count_damage(int& count) {
  if (++count >= limits::damaged_items) {
    throw ReadError("limit_exceeded", "the rest of the section is not read: it is damaged in " +
                                          std::to_string(count) + " places");
  }
}

constexpr std::uint64_t elf_header_bytes = 64;

bool starts_cubin(Bytes head) {
  constexpr std::uint8_t old_os_abi = 51;
  constexpr std::uint8_t new_os_abi = 65;
  if (!is_cubin(head) || !head.has(0, elf_header_bytes) || head.u8(4) != 2) {
    return false;
  }
  // A compiler's own data can hold the start of a header, as a pattern to fill in.
  const ElfHeader header = parse_elf_header(head);
  return (header.os_abi == old_os_abi || header.os_abi == new_os_abi) && header.section_table != 0;
}

/// Whether the caller would choose a lone cubin of this target, whatever its suffix proves to be.
bool may_be_chosen(const Member& member, NvidiaTarget target, const ScanOptions& options) {
  return !options.select || std::ranges::any_of(std::array{target.suffix, 'a', 'f'}, [&](char end) {
    const CodeEntry entry = {.arch = NvidiaTarget{.sm = target.sm, .suffix = end}.name()};
    const std::vector<bool> chosen = options.select({member.name, Vendor::nvidia, {entry}, true});
    return !chosen.empty() && chosen.front();
  });
}

const Unit& add_lone_unit(const std::string& file, std::string arch, const PackedCode& code,
                          Sink& sink) {
  const CodeEntry entry = {.arch = std::move(arch),
                           .stored_bytes = static_cast<Count>(code.stored.size())};
  return sink.add_unit({.file = file, .entries = {entry}, .bare = true});
}

/// The header of the cubin that a frame holds, if it holds one. Decodes only its first block.
std::optional<ElfHeader> probe_frame(const Blob& frame) {
  std::array<std::byte, elf_header_bytes> room = {};
  Bytes head;
  try {
    // One block is at most 128 KiB, and the headers before it a few bytes.
    ZstdStream stream(frame.slice(0, std::min(frame.size(), code_start_bytes), "a frame"));
    head = Bytes(std::span(room).first(stream.read(room)));
  } catch (const ReadError& error) {
    if (std::string_view(error.code()) != "damaged") {
      throw;
    }
  }
  return starts_cubin(head) ? std::optional(parse_elf_header(head)) : std::nullopt;
}

class DataSearch {
public:
  DataSearch(const Member& member, const Blob& data, Sink& sink)
      : member_(&member), data_(&data), sink_(&sink) {}

  /// Reads what starts at a hit, and returns its length: 0 if it is not GPU code.
  std::uint64_t read(const MagicSearch::Hit& hit) {
    if (is_fatbin_with_entry(hit.head)) {
      return read_one_fatbin(*member_, *data_, hit.offset, *sink_);
    }
    if (starts_cubin(hit.head)) {
      return read_plain_cubin(hit.offset);
    }
    return hit.head.starts_with(zstd_magic) ? read_frame(hit) : 0;
  }

private:
  std::uint64_t read_plain_cubin(std::uint64_t offset) {
    const ElfFile cubin(data_->from(offset, "a cubin"));
    const Blob stored = data_->slice(offset, cubin.extent(), "a cubin");
    defer_cubin({.stored = stored}, cubin.header());
    return stored.size();
  }

  std::uint64_t read_frame(const MagicSearch::Hit& hit) {
    const Blob rest = data_->from(hit.offset, "a zstd frame");
    const std::optional<ElfHeader> header = probe_frame(rest);
    if (!header) {
      return 0;
    }
    const Blob stored = rest.slice(0, zstd_frame_length(rest), "a zstd frame");
    const std::optional<std::uint64_t> declared = zstd_declared_bytes(hit.head);
    const std::uint64_t expanded = declared ? *declared : measure_frame(stored);
    member_->check_code_expansion(stored.size(), expanded);
    defer_cubin({.stored = stored, .packing = Packing::zstd, .expanded_bytes = expanded}, *header);
    return stored.size();
  }

  /// A frame that was compressed from a pipe does not state its size.
  std::uint64_t measure_frame(const Blob& frame) {
    Buffer room;
    std::uint64_t size = 0;
    ZstdStream stream(frame);
    while (const std::size_t count = stream.read(room.reset(65536))) {
      size += count;
      member_->check_code_expansion(frame.size(), size);
    }
    return size;
  }

  void defer_cubin(const PackedCode& code, const ElfHeader& header) {
    const NvidiaTarget target = cubin_header_target(header);
    if (!may_be_chosen(*member_, target, sink_->options())) {
      add_lone_unit(member_->name, target.name(), code, *sink_);
      return;
    }
    auto task = [code, file = member_->name,
                 offset = code.stored.start_within(member_->data)](Sink& sink) {
      const auto decode = [&] {
        const OpenCubin cubin = code.unpack_cubin(sink);
        const Unit& unit = add_lone_unit(file, cubin_arch(cubin.elf), code, sink);
        if (unit.chosen[0]) {
          sink.add_kernels(unit, 0, cubin_kernels(cubin, file, unit.code.entries[0].arch, sink));
        }
      };
      sink.attempt(file, decode, "cubin at offset " + std::to_string(offset));
    };
    sink_->defer(member_->name, code.stored.size(), std::move(task), code.memory());
  }

  const Member* member_;
  const Blob* data_;
  Sink* sink_;
};

} // namespace

void read_fatbins(const Member& member, const Blob& data, Sink& sink) {
  MagicSearch search(data);
  int damage = 0;
  const std::uint64_t start = data.start_within(member.data);
  const std::string place = start != 0 ? "in the section at offset " + std::to_string(start) : "";
  for (std::uint64_t offset = skip_padding(data, 0); offset < data.size();) {
    const auto read = [&] { offset += read_one_fatbin(member, data, offset, sink); };
    if (sink.attempt(member.name, read, place)) {
      offset = skip_padding(data, offset);
    } else {
      count_damage(damage);
      offset = find_next_fatbin(search, data, offset + 1);
    }
  }
}

void read_fatbin(const Member& member, Sink& sink) { read_fatbins(member, member.data, sink); }

bool shows_gpu_code(const Blob& data) {
  MagicSearch search(data);
  for (auto hit = search.next(0); hit; hit = search.next(hit->offset + 1)) {
    if (is_fatbin_with_entry(hit->head) || starts_cubin(hit->head) ||
        (hit->head.starts_with(zstd_magic) &&
         probe_frame(data.from(hit->offset, "a zstd frame")))) {
      return true;
    }
  }
  return false;
}

void search_data(const Member& member, const Blob& data, Sink& sink, bool salvage) {
  MagicSearch search(data);
  DataSearch reader(member, data, sink);
  int damage = 0;
  std::uint64_t offset = 0;
  while (const auto hit = search.next(offset)) {
    std::uint64_t length = 0;
    try {
      length = reader.read(*hit);
    } catch (const Error&) {
      if (!salvage) {
        const std::uint64_t start = data.start_within(member.data);
        sink.attempt(member.name, [] { throw; }, "in the data at offset " + std::to_string(start));
      }
      count_damage(damage);
    }
    offset = hit->offset + std::max<std::uint64_t>(length, 1);
  }
}

} // namespace warpfit::detail
