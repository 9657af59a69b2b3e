// Clang's offload bundle, as its ClangOffloadBundler page specifies it. After the magic come a
// count and, for each entry, its offset from the bundle's start, its size and its label.
//
// A compressed bundle ("CCOB") has a version, a method (0 zlib, 1 zstd), sizes and a hash, and then
// one plain bundle, compressed. Version 1 gives only the expanded size; version 2 puts its own
// total size first; version 3 widens both to 64 bits.
//
// A .hip_fatbin section is one bundle of either kind per source file, with zeros between them.
//
// LLVM's offload binary (llvm/Object/OffloadBinary.h), which a .llvm.offloading section holds many
// of. A header gives the record's size and locates its entries. An entry locates an image and a
// table of strings, among them "triple" and "arch". Offsets count from the record's start.
// Version 1 has one entry. Version 2 has a count of them, and gives each string's value a length.
#include "io/codecs.hpp"
#include "read/amd/amd.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace warpfit::detail {
namespace {

constexpr std::string_view compressed_magic = "CCOB";
constexpr std::uint64_t bundle_entry_bytes = 24;

/// Reads the plain bundle that `data` starts with, and returns its length.
std::uint64_t read_plain(const Member& member, const Blob& data, Sink& sink,
                         std::optional<std::uint64_t> compressed_bytes = {}) {
  BlobWindow window(data);
  std::uint64_t offset = offload_bundle_magic.size();
  const std::uint64_t count = window.read(offset, 8, "the bundle's header").u64(0);
  offset += 8;
  if (!data.has(offset, table_bytes(count, bundle_entry_bytes))) {
    throw Error("damaged: it claims " + std::to_string(count) + " entries");
  }
  std::vector<OffloadImage> images;
  std::uint64_t end = 0;
  std::uint64_t total = 0;
  for (std::uint64_t index = 0; index < count; ++index) {
    const Bytes entry = window.read(offset, bundle_entry_bytes, "an entry's header");
    const std::uint64_t start = entry.u64(0);
    const std::uint64_t size = entry.u64(8);
    const std::uint64_t label_bytes = entry.u64(16);
    if (label_bytes > max_offload_label_bytes) {
      throw Error("damaged: an entry's name has " + std::to_string(label_bytes) + " bytes");
    }
    std::string label(
        window.read(offset + bundle_entry_bytes, label_bytes, "an entry's name").text());
    offset += bundle_entry_bytes + label_bytes;
    if (size == 0) {
      continue;
    }
    // A file that was cut short still gives the entries before the cut.
    const bool whole = sink.attempt(member.name, [&] {
      images.push_back({label, data.slice(start, size, "the bundle entry " + label)});
    });
    end = std::max(end, whole ? start + size : data.size());
    total += whole ? size : 0;
    if (total > data.size()) {
      break;
    }
  }
  if (total > end) {
    throw Error("damaged: its entries overlap");
  }
  read_offload_images(member, images, sink, compressed_bytes);
  return std::max(end, offset);
}

struct Compressed {
  bool is_zlib = false;
  std::uint64_t header_bytes = 0;
  std::uint64_t expanded_bytes = 0;
  Blob stream = {};
};

/// Version 1 does not say where its stream ends, so only walking the stream can tell.
std::uint64_t zlib_stream_length(const Member& member, const Blob& data, std::uint64_t expanded) {
  const std::uint64_t worst_case = expanded + (expanded / 8) + 1024;
  member.check_code_expansion(std::min(data.size(), worst_case), expanded);
  Buffer input;
  Buffer output;
  return decompress_zlib(data.peek(0, worst_case, input), output.reset(expanded));
}

Compressed parse_compressed(const Member& member, const Blob& data) {
  constexpr std::string_view what = "the compressed bundle";
  Buffer buffer;
  const Bytes start = data.read(0, 8, buffer, "the compressed bundle's header");
  const unsigned version = start.u16(4);
  const unsigned method = start.u16(6);
  if (version < 1 || version > 3 || method > 1) {
    throw ReadError("unsupported", fmt::format("compressed bundles of version {} and method {} are "
                                               "not read; versions 1 to 3 with zlib or zstd are",
                                               version, method));
  }
  Compressed bundle{method == 0, version == 1 ? 20 : 8 * (version + 1)};
  const Bytes header = data.read(0, bundle.header_bytes, buffer, "the compressed bundle's header");
  bundle.expanded_bytes = version == 3 ? header.u64(16) : header.u32(version == 1 ? 8 : 12);
  std::uint64_t total = version == 3 ? header.u64(8) : header.u32(8);
  if (version == 1) {
    const Blob rest = data.from(bundle.header_bytes, what);
    total = bundle.header_bytes + (bundle.is_zlib
                                       ? zlib_stream_length(member, rest, bundle.expanded_bytes)
                                       : zstd_frame_length(rest));
  }
  bundle.stream = data.slice(0, total, what).from(bundle.header_bytes, "the bundle's stream");
  member.check_code_expansion(bundle.stream.size(), bundle.expanded_bytes);
  return bundle;
}

void expand(Member member, const Compressed& bundle, Sink& sink) {
  const Bytes stream = bundle.stream.read_all(sink.stored_buffer());
  Buffer buffer;
  if (bundle.is_zlib) {
    decompress_zlib(stream, buffer.reset(bundle.expanded_bytes));
  } else {
    decompress_zstd(stream, buffer.reset(bundle.expanded_bytes));
  }
  if (!buffer.bytes().starts_with(offload_bundle_magic)) {
    throw Error("damaged: it does not expand to a bundle");
  }
  member.expansion *= std::max(1.0, static_cast<double>(bundle.expanded_bytes) /
                                        static_cast<double>(stream.size()));
  read_plain(member, Blob::own(std::move(buffer)), sink, bundle.header_bytes + stream.size());
}

/// Reads or defers the bundle that `data` starts with, and returns its length.
std::uint64_t read_bundle(const Member& member, const Blob& data, const std::string& place,
                          Sink& sink) {
  Buffer buffer;
  const Bytes head = data.peek(0, offload_bundle_magic.size(), buffer);
  if (!is_offload_bundle(head)) {
    throw Error("damaged: no bundle starts there");
  }
  if (!head.starts_with(compressed_magic)) {
    return read_plain(member, data, sink);
  }
  const Compressed bundle = parse_compressed(member, data);
  const auto task = [member, bundle, place](Sink& later) {
    later.attempt(member.name, [&] { expand(member, bundle, later); }, place);
  };
  sink.defer(member.name, bundle.expanded_bytes, task, bundle.expanded_bytes);
  return bundle.header_bytes + bundle.stream.size();
}

constexpr std::string_view binary_magic = "\x10\xff\x10\xad";
constexpr std::uint64_t offload_header_bytes = 32;
constexpr std::uint64_t image_entry_bytes = 40;
constexpr std::uint64_t max_strings = 256;

std::string read_string(const Blob& record, std::uint64_t offset, std::uint64_t most_bytes) {
  Buffer buffer;
  return std::string(
      before_zero(record.from(offset, "a string").peek(0, most_bytes, buffer).text()));
}

std::string read_label(const Blob& record, Bytes entry, std::uint32_t version) {
  const std::uint64_t count = entry.u64(16);
  if (count > max_strings) {
    throw Error("damaged: an entry claims " + std::to_string(count) + " strings");
  }
  const std::uint64_t row_bytes = version == 1 ? 16 : 24;
  Buffer buffer;
  const Bytes table = record.read(entry.u64(8), count * row_bytes, buffer, "the string table");
  std::string triple;
  std::string arch;
  for (std::uint64_t row = 0; row < table.size(); row += row_bytes) {
    const std::string key = read_string(record, table.u64(row), 16);
    if (key == "triple" || key == "arch") {
      const std::uint64_t length = version == 1 ? max_offload_label_bytes : table.u64(row + 16);
      (key == "triple" ? triple : arch) =
          read_string(record, table.u64(row + 8), std::min(length, max_offload_label_bytes));
    }
  }
  return triple + '-' + arch;
}

/// Adds the images of the record that `data` starts with, and returns its length.
std::uint64_t read_record(const Blob& data, std::vector<OffloadImage>& images) {
  Buffer header_buffer;
  const Bytes header = data.read(0, offload_header_bytes, header_buffer, "the record's header");
  if (!is_offload_binary(header) || header.u64(8) < offload_header_bytes) {
    throw Error("damaged: no record starts there");
  }
  const std::uint32_t version = header.u32(4);
  if (version != 1 && version != 2) {
    throw ReadError("unsupported",
                    "version " + std::to_string(version) + " is not read; versions 1 and 2 are");
  }
  const Blob record = data.slice(0, header.u64(8), "the record");
  const std::uint64_t count = version == 1 ? 1 : header.u64(24);
  Buffer buffer;
  const Bytes entries = record.read(header.u64(16), table_bytes(count, image_entry_bytes), buffer,
                                    "the record's entries");
  std::uint64_t total = 0;
  for (std::uint64_t offset = 0; offset < entries.size(); offset += image_entry_bytes) {
    const Bytes entry = entries.slice(offset, image_entry_bytes);
    Blob image = record.slice(entry.u64(24), entry.u64(32), "an image");
    total += image.size();
    if (total > record.size()) {
      throw Error("damaged: its images overlap");
    }
    if (!image.empty()) {
      images.push_back({read_label(record, entry, version), std::move(image)});
    }
  }
  return record.size();
}

/// Calls `read` for each `what` in `member`, which have zeros between them, until one is damaged.
/// `read` is given the rest of the member and its own place, and returns its length.
template <class Read>
void for_each_container(const Member& member, std::string_view what, Sink& sink, Read read) {
  bool sound = true;
  for (std::uint64_t at = skip_padding(member.data, 0); sound && at < member.data.size();) {
    const std::string place = fmt::format("{} at offset {}", what, at);
    const auto read_one = [&] { at += read(member.data.from(at, what), place); };
    sound = sink.attempt(member.name, read_one, place);
    at = skip_padding(member.data, at);
  }
}

} // namespace

bool is_offload_bundle(Bytes head) {
  // The version's high byte tells a compressed bundle from text that starts with the same letters.
  return head.starts_with(offload_bundle_magic) ||
         (head.starts_with(compressed_magic) && head.has(5, 1) && head.u8(5) == 0);
}

void read_offload_bundle(const Member& member, Sink& sink) {
  for_each_container(member, "offload bundle", sink, [&](const Blob& data, const auto& place) {
    return read_bundle(member, data, place, sink);
  });
}

bool is_offload_binary(Bytes head) { return head.starts_with(binary_magic); }

void read_offload_binary(const Member& member, Sink& sink) {
  std::vector<OffloadImage> images;
  for_each_container(member, "offload binary", sink, [&](const Blob& data, const auto& /*place*/) {
    return read_record(data, images);
  });
  // Nothing marks where one source file's images end, except that a target comes again.
  for (auto first = images.begin(); first != images.end();) {
    std::set<std::string_view> labels;
    const auto repeat = std::find_if(
        first, images.end(), [&](const auto& image) { return !labels.insert(image.label).second; });
    read_offload_images(member, {std::exchange(first, repeat), repeat}, sink);
  }
}

} // namespace warpfit::detail
