// A tar archive is members behind 512-byte headers, with no list of them (POSIX, "ustar Interchange
// Format"). One that is not compressed is read in place; any other is read once, in order.
//
// A path is only ever a name, and a link is only ever listed, so nothing leads out of the archive.
#include "read/archive/archive.hpp"
#include "support/limits.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace warpfit::detail {
namespace {

/// How much may wait in memory for its neighbours.
constexpr std::uint64_t most_waiting = 16 * limits::mib;

std::string plain_path(std::string_view path) {
  while (path.starts_with("./") || path.starts_with('/')) {
    path.remove_prefix(path.find('/') + 1);
  }
  return std::string(path == "." ? "" : path.substr(0, path.find_last_not_of('/') + 1));
}

std::string_view folder_part(std::string_view path) { return path.substr(0, path.rfind('/') + 1); }

/// A bare binary may have metadata beside it, or be a stage of another file. Those can come before
/// or after it, so it waits until the archive has moved on.
struct Neighbours {
  std::vector<std::string> paths;
  std::vector<std::pair<std::size_t, Member>> binaries; ///< Each with the index of its path.
  std::map<std::string, Blob, std::less<>> metadata;
  std::uint64_t held_bytes = 0;
};

void release(Neighbours waiting, const std::string& archive, Sink& sink) {
  const std::vector<std::string_view> paths(waiting.paths.begin(), waiting.paths.end());
  const std::vector<bool> unread = find_intermediates(paths, archive, sink);
  const auto siblings = std::make_shared<const SiblingLookup>(
      [files = std::move(waiting.metadata)](std::string_view path) {
        const auto found = files.find(path);
        return found != files.end() ? std::optional(found->second) : std::nullopt;
      });
  for (auto& [index, member] : waiting.binaries) {
    if (!unread[index]) {
      member.siblings = siblings;
      sink.scan(std::move(member));
    }
  }
}

class TarWalk {
public:
  TarWalk(const Member& archive, Expansion& expansion, Sink& sink)
      : archive_(&archive), expansion_(&expansion), sink_(&sink), listing_{.file = archive.name} {}

  /// `seekable` is `input` again if that reads the archive's `data`. What came before any damage is
  /// read all the same.
  void run(Stream& input, BlobStream* seekable) {
    in_place_ = seekable != nullptr;
    const auto lost = [&](std::uint64_t offset) {
      sink_->diagnose(
          Severity::error, "bad_checksum", archive_->name,
          fmt::format("the tar header at offset {} is damaged, so its member is not read", offset));
    };
    try {
      for_each_tar_entry(input, seekable, *expansion_, [&](TarEntry& entry) { take(entry); }, lost);
    } catch (const Error&) {
      finish();
      throw;
    }
    finish();
  }

private:
  void finish() {
    release(std::move(waiting_), archive_->name, *sink_);
    sink_->add(&InputResults::listings, std::move(listing_));
  }

  void take(TarEntry& entry) {
    if (std::max(entry.path.size(), entry.link.size()) > limits::path_bytes) {
      throw ReadError("limit_exceeded", "the rest is not read: a member's path is over " +
                                            std::to_string(limits::path_bytes) + " bytes long");
    }
    entry.path = plain_path(entry.path);
    entry.link = entry.kind == TarEntry::Kind::hard_link ? plain_path(entry.link) : entry.link;
    listing_.entries.push_back(entry);
    if (entry.kind == TarEntry::Kind::file && entry.size != 0) {
      take_file(entry);
    }
  }

  void take_file(const TarEntry& entry) {
    const std::string_view path = entry.path;
    // Twice as much may wait while the folder stays the same.
    if (waiting_.held_bytes > 2 * most_waiting ||
        (waiting_.held_bytes > most_waiting &&
         folder_part(waiting_.paths.back()) != folder_part(path))) {
      release(std::exchange(waiting_, {}), archive_->name, *sink_);
    }
    waiting_.paths.push_back(entry.path);
    const Member member = archive_->child(path);
    if (find_intermediates({&path, 1}, archive_->name, *sink_).front() || sink_->excludes(member)) {
      return;
    }
    try {
      read_file(entry, member);
    } catch (const ReadError& error) {
      // Damage to the archive is its own error, and the end of it.
      if (*entry.archive_failed || expansion_->so_far() > limits::member_expansion) {
        throw ReadError(error.code(), "at " + entry.path + ": " + error.what());
      }
      sink_->attempt(member.name, [] { throw; });
    }
  }

  void read_file(const TarEntry& entry, Member member) {
    const bool in_place = in_place_ && entry.offset;
    const bool waits =
        ends_with_any(entry.path, {".cubin", ".hsaco", ".ptx", ".amdgcn", ".fatbin"}) &&
        (in_place || entry.size < most_waiting);
    const bool is_json = ends_with_any(entry.path, {".json", ".meta"}) && entry.size <= limits::mib;
    if (in_place) {
      if (!archive_->data.has(*entry.offset, entry.size)) {
        return; // The archive is cut short, which the next header will report.
      }
      member.data = archive_->data.slice(*entry.offset, entry.size, "a member");
    } else if (waits || is_json) {
      member.data = hold_stream(*entry.contents, entry.size, *sink_);
      member.expansion = expansion_->so_far();
      waiting_.held_bytes += entry.size;
    } else {
      read_stream(std::move(member), *entry.contents, entry.size, *expansion_, *sink_);
      return;
    }
    if (is_json) {
      waiting_.metadata[entry.path] = member.data;
    }
    if (waits) {
      waiting_.binaries.emplace_back(waiting_.paths.size() - 1, std::move(member));
    } else {
      sink_->scan(std::move(member));
    }
  }

  const Member* archive_;
  bool in_place_ = false;
  Expansion* expansion_;
  Sink* sink_;
  TarListing listing_;
  Neighbours waiting_;
};

} // namespace

/// Before POSIX there was no magic, only the sum of the header's bytes, in octal at offset 148.
bool is_tar(Bytes head) {
  constexpr std::uint64_t sum_offset = 148;
  if (!head.has(0, 512)) {
    return head.has_at(257, "ustar");
  }
  if (head.has_at(257, "ustar ") || head.has_at(257, {"ustar\0", 6})) {
    return true;
  }
  std::string_view field = head.slice(sum_offset, 8).text();
  field.remove_prefix(std::min(field.find_first_not_of(' '), field.size()));
  const unsigned stated = take_number<unsigned>(field, 8).value_or(0);
  unsigned sum = 0;
  for (std::uint64_t at = 0; stated != 0 && at < 512; ++at) {
    sum += at >= sum_offset && at < sum_offset + 8 ? unsigned{' '} : head.u8(at);
  }
  return stated != 0 && sum == stated;
}

void read_tar(const Member& archive, Sink& sink) {
  BlobStream input(archive.data);
  Expansion expansion(archive.data.size(), archive.expansion);
  TarWalk(archive, expansion, sink).run(input, &input);
}

void read_tar_stream(const Member& archive, Stream& input, Expansion& expansion, Sink& sink) {
  TarWalk(archive, expansion, sink).run(input, nullptr);
}

} // namespace warpfit::detail
