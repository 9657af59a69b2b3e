// Members are inflated in memory, each when its turn comes, and checked against their CRC-32 before
// anything in them is believed. Those that are only stored are read in place. A large one is
// inflated as a stream, so that only what may hold GPU code is ever whole in memory.
//
// The format is specified in PKWARE's APPNOTE.TXT. A zip file is read from its end:
//
//   local header, data    for each member; its sizes may be zero, so only its length is used
//   central directory     46 bytes for each member, then its name, extra fields and comment
//   zip64 end, locator    when a count or an offset is too large for the end record
//   end record            22 bytes and a comment; says where the directory is
//
// A member's size or offset of 0xFFFFFFFF stands for the next eight bytes of extra field 1.

#include "io/codecs.hpp"
#include "read/archive/archive.hpp"
#include "read/host/host.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace warpfit::detail {
namespace {

struct ZipEntry {
  enum Method : std::uint16_t { stored = 0, deflate = 8, zstd = 93 };

  bool encrypted = false;
  std::uint16_t method = stored;
  std::uint32_t checksum = 0; ///< The CRC-32 of the expanded bytes.
  std::uint64_t stored_bytes = 0;
  std::uint64_t expanded_bytes = 0;
  std::uint64_t header_offset = 0;
  std::string path = {};
};

constexpr std::string_view local_magic = "PK\3\4";
constexpr std::string_view entry_magic = "PK\1\2";
constexpr std::string_view end_magic = "PK\5\6";
constexpr std::string_view end64_magic = "PK\6\6";
constexpr std::string_view locator_magic = "PK\6\7";

constexpr std::uint64_t local_bytes = 30;
constexpr std::uint64_t listed_bytes = 46;
constexpr std::uint64_t end_bytes = 22;
constexpr std::uint64_t end64_bytes = 56;
constexpr std::uint64_t locator_bytes = 20;
constexpr std::uint64_t longest_comment = 0xffff;

/// A smaller member is inflated whole, whatever it holds.
constexpr std::uint64_t large_member_bytes = 16 * limits::mib;

/// The end record's offset in `tail`. A comment can hold the magic too, so a record whose own
/// comment ends the file is preferred to a later one.
std::uint64_t find_end_record(Bytes tail) {
  std::optional<std::uint64_t> last;
  std::optional<std::uint64_t> last_exact;
  for (std::size_t at = tail.text().find(end_magic); tail.has(at, end_bytes);
       at = tail.text().find(end_magic, at + 1)) {
    last = at;
    last_exact = at + end_bytes + tail.u16(at + 20) == tail.size() ? last : last_exact;
  }
  if (!last) {
    throw Error("the zip file has no directory at its end; the download may have been cut short");
  }
  return last_exact.value_or(*last);
}

/// The directory, and the low bits of its number of members: some writers let that wrap.
std::pair<Blob, std::uint16_t> find_directory(const Blob& zip) {
  Buffer buffer;
  const std::uint64_t length = std::min(zip.size(), locator_bytes + end_bytes + longest_comment);
  const Bytes tail = zip.read(zip.size() - length, length, buffer, "the end of the zip file");
  const std::uint64_t end = find_end_record(tail);
  std::uint64_t disk = tail.u16(end + 4);
  std::uint16_t count = tail.u16(end + 10);
  std::uint64_t size = tail.u32(end + 12);
  std::uint64_t offset = tail.u32(end + 16);
  if (end >= locator_bytes && tail.has_at(end - locator_bytes, locator_magic)) {
    const std::uint64_t at = tail.u64(end - locator_bytes + 8);
    const Bytes record = zip.read(at, end64_bytes, buffer, "the zip64 end record");
    if (!record.starts_with(end64_magic)) {
      throw Error("no zip64 end record at offset " + std::to_string(at));
    }
    disk = record.u32(16);
    count = record.u16(32);
    size = record.u64(40);
    offset = record.u64(48);
  }
  if (disk != 0) {
    throw ReadError("unsupported", "one part of a split zip file; join the parts first");
  }
  return {zip.slice(offset, size, "the zip directory"), count};
}

void widen(ZipEntry& entry, Bytes extra) {
  for (std::uint64_t at = 0; extra.has(at, 4); at += 4U + extra.u16(at + 2)) {
    if (extra.u16(at) == 1) {
      Bytes wide = extra.slice(at + 4, extra.u16(at + 2), "a zip64 field");
      for (auto* field : {&entry.expanded_bytes, &entry.stored_bytes, &entry.header_offset}) {
        if (*field == UINT32_MAX) {
          *field = wide.u64(0);
          wide = wide.from(8);
        }
      }
      return;
    }
  }
}

/// Reads the entry at `offset`, and moves `offset` past it.
ZipEntry read_entry(BlobWindow& directory, std::uint64_t& offset) {
  const Bytes header = directory.read(offset, listed_bytes, "a zip directory entry");
  if (!header.starts_with(entry_magic)) {
    throw Error("the zip directory is damaged " + std::to_string(offset) + " bytes in");
  }
  ZipEntry entry{.encrypted = (header.u16(8) & 1U) != 0,
                 .method = header.u16(10),
                 .checksum = header.u32(16),
                 .stored_bytes = header.u32(20),
                 .expanded_bytes = header.u32(24),
                 .header_offset = header.u32(42)};
  const std::uint64_t name_bytes = header.u16(28);
  if (name_bytes > limits::path_bytes) {
    throw_over_limit("a member's path is over " + std::to_string(limits::path_bytes) +
                     " bytes long");
  }
  const std::uint64_t variable_bytes = name_bytes + header.u16(30);
  const std::uint64_t comment_bytes = header.u16(32);

  const Bytes variable = directory.read(offset + listed_bytes, variable_bytes, "a member's name");
  // PowerShell's Compress-Archive writes backslashes.
  entry.path = replace_all(variable.slice(0, name_bytes).text(), "\\", "/");
  widen(entry, variable.from(name_bytes));
  offset += listed_bytes + variable_bytes + comment_bytes;
  return entry;
}

/// The members that hold any bytes, so no folders. Between them they store no more than the file's
/// size. Throws `Error` if the directory is missing or damaged.
std::vector<ZipEntry> read_zip_directory(const Blob& zip) {
  auto [directory, unlisted] = find_directory(zip);
  BlobWindow window(directory, longest_comment);
  std::vector<ZipEntry> entries;
  std::uint64_t unclaimed = zip.size();
  for (std::uint64_t offset = 0; offset < directory.size(); --unlisted) {
    ZipEntry entry = read_entry(window, offset);
    // Members that share their bytes would expand without any limit.
    if (entry.stored_bytes > unclaimed) {
      throw Error("the zip file's members claim more bytes than it has, so they overlap or it is "
                  "damaged; none was read");
    }
    unclaimed -= entry.stored_bytes;
    if (entry.expanded_bytes != 0 || entry.checksum != 0) {
      entries.push_back(std::move(entry));
    }
  }
  if (unlisted != 0) {
    throw Error("the zip directory does not list as many members as it claims");
  }
  return entries;
}

/// The bytes that are stored for `entry`.
Blob stored_data(const Blob& zip, const ZipEntry& entry) {
  Buffer buffer;
  const Bytes header = zip.read(entry.header_offset, local_bytes, buffer, "the member's header");
  if (!header.starts_with(local_magic)) {
    throw Error("no member header at offset " + std::to_string(entry.header_offset));
  }
  return zip.slice(entry.header_offset + local_bytes + header.u16(26) + header.u16(28),
                   entry.stored_bytes, "the member");
}

void check_supported(const ZipEntry& entry) {
  const std::string remedy = "; unpack the zip file and name the folder";
  if (entry.encrypted) {
    throw ReadError("encrypted", "the member is encrypted" + remedy);
  }
  const int method = entry.method;
  if (method != ZipEntry::stored && method != ZipEntry::deflate && method != ZipEntry::zstd) {
    std::map<int, std::string> names = {
        {9, "Deflate64"}, {12, "bzip2"}, {14, "LZMA"}, {95, "xz"}, {98, "PPMd"}};
    names.try_emplace(method, "method " + std::to_string(method));
    throw ReadError("unsupported", "the member is compressed with " + names[method] +
                                       ", which is not supported" + remedy);
  }
}

void check_sum(const ZipEntry& entry, std::uint32_t actual) {
  if (actual != entry.checksum) {
    throw ReadError("bad_checksum", "the member does not match its CRC-32 checksum: the zip file "
                                    "is damaged");
  }
}

/// The member's bytes, checked. The caller has checked its size against the limits.
Blob contents_of(const Blob& zip, const ZipEntry& entry) {
  Blob data = stored_data(zip, entry);
  Buffer stored;
  if (entry.method != ZipEntry::stored) {
    Buffer expanded;
    const auto decompress = entry.method == ZipEntry::zstd ? decompress_zstd : decompress_deflate;
    decompress(data.read_all(stored), expanded.reset(entry.expanded_bytes));
    data = Blob::own(std::move(expanded));
  }
  std::uint32_t sum = 0;
  for (std::uint64_t offset = 0; offset < data.size(); offset += limits::mib) {
    sum = crc32(data.peek(offset, limits::mib, stored), sum);
  }
  check_sum(entry, sum);
  return data;
}

/// A deflated member's bytes. At their end, it checks their number and their sum.
class MemberStream final : public Stream {
public:
  MemberStream(const Blob& zip, const ZipEntry& entry, double expanded_so_far)
      : expansion(entry.stored_bytes, expanded_so_far), entry_(&entry),
        data_(stored_data(zip, entry)) {}

  void take_whole(Buffer& buffer, std::uint64_t size) override {
    if (!inflate_in_place(buffer)) {
      Stream::take_whole(buffer, size);
      return;
    }
    expansion.add_expanded(entry_->expanded_bytes - total_);
    inflated_ = nullptr;
    drain();
  }

  Expansion expansion;

private:
  /// libdeflate is twice as fast as zlib, but needs all its input at once, which could double the
  /// memory. So the input lies at the end of the output's own buffer, and is overwritten only once
  /// it has been read. That fails if the data is damaged, or its end grew by more than the margin.
  bool inflate_in_place(Buffer& buffer) const try {
    const std::uint64_t room = entry_->expanded_bytes + limits::mib + (data_.size() / 256);
    if (data_.size() > room) {
      return false;
    }
    const auto input = buffer.reset(room).last(static_cast<std::size_t>(data_.size()));
    BlobStream(data_).read(input);
    decompress_deflate(Bytes(input), buffer.resize(entry_->expanded_bytes));
    return crc32(buffer.bytes()) == entry_->checksum;
  } catch (const ReadError&) {
    return false;
  }

  std::size_t produce(std::span<std::byte> output) override {
    if (!inflated_) {
      return 0;
    }
    const std::size_t count = inflated_->read_some(output);
    sum_ = crc32(Bytes(output.first(count)), sum_);
    total_ += count;
    if (total_ > entry_->expanded_bytes || (count == 0 && total_ != entry_->expanded_bytes)) {
      throw Error("damaged deflate data: it does not expand to the " +
                  std::to_string(entry_->expanded_bytes) + " bytes that its header states");
    }
    if (count == 0) {
      check_sum(*entry_, sum_);
    }
    return count;
  }

  const ZipEntry* entry_;
  Blob data_;
  BlobStream stored_{data_};
  std::unique_ptr<Stream> inflated_ = inflating_stream(stored_, expansion, false);
  std::uint64_t total_ = 0;
  std::uint32_t sum_ = 0;
};

void read_large_member(const Blob& zip, const ZipEntry& entry, Member member, Sink& sink) {
  // Most large libraries hold no GPU code. Those that do show it early, and are then started again.
  MemberStream trial(zip, entry, member.expansion);
  if (is_host_elf(trial.peek(format_head_bytes)) &&
      !may_hold_gpu_code(trial, entry.expanded_bytes)) {
    return;
  }
  MemberStream stream(zip, entry, member.expansion);
  read_stream(std::move(member), stream, entry.expanded_bytes, stream.expansion, sink);
  stream.drain();
}

/// An open zip file, shared by the tasks that read its members.
struct Zip {
  explicit Zip(const Blob& file) : data(file), entries(read_zip_directory(file)) {
    for (const ZipEntry& entry : entries) {
      by_path.emplace(entry.path, &entry);
    }
  }

  /// Only metadata is looked up by name, and that is small.
  [[nodiscard]] std::optional<Blob> small_member(std::string_view path) const {
    const auto found = by_path.find(path);
    if (found == by_path.end() ||
        std::max(found->second->expanded_bytes, found->second->stored_bytes) > limits::mib) {
      return std::nullopt;
    }
    check_supported(*found->second);
    return contents_of(data, *found->second);
  }

  Blob data;
  std::vector<ZipEntry> entries;
  std::unordered_map<std::string_view, const ZipEntry*> by_path;
};

void defer_member(const std::shared_ptr<const Zip>& zip, const ZipEntry& entry,
                  const Member& member, Sink& sink) {
  check_supported(entry);
  const bool packed = entry.method != ZipEntry::stored;
  const std::uint64_t size = packed ? entry.expanded_bytes : entry.stored_bytes;
  const double expansion =
      packed ? member.check_member_expansion(entry.stored_bytes, size) : member.expansion;
  const bool is_streamed = entry.method == ZipEntry::deflate && size >= large_member_bytes;
  auto task = [zip, &entry, member = member, expansion, is_streamed](Sink& later) mutable {
    if (is_streamed) {
      read_large_member(zip->data, entry, member, later);
    } else {
      member.expansion = expansion;
      member.data = contents_of(zip->data, entry);
      read_member(member, later);
    }
  };
  sink.defer(member.name, size, std::move(task), packed && !is_streamed ? size : 0);
}

} // namespace

bool is_zip(Bytes head) { return head.starts_with(local_magic) || head.starts_with(end_magic); }

void read_zip(const Member& archive, Sink& sink) {
  const auto zip = std::make_shared<const Zip>(archive.data);
  const auto siblings = std::make_shared<const SiblingLookup>(
      [zip](std::string_view path) { return zip->small_member(path); });
  std::vector<std::string_view> paths(zip->entries.size());
  std::ranges::transform(zip->entries, paths.begin(), &ZipEntry::path);
  const std::vector<bool> unread = find_intermediates(paths, archive.name, sink);
  for (std::size_t index = 0; index < paths.size(); ++index) {
    if (!unread[index]) {
      Member member = archive.child(paths[index]);
      member.siblings = siblings;
      if (!sink.excludes(member)) {
        sink.attempt(member.name, [&] { defer_member(zip, zip->entries[index], member, sink); });
      }
    }
  }
}

} // namespace warpfit::detail
