// What holds other files. Each hands its members back to the scan, and knows nothing of them.
#pragma once

#include "io/stream.hpp"
#include "read/after/after.hpp"

#include <set>

namespace warpfit::detail {

/// Hands back every regular file under `path`, in the order of their names. A file that several
/// links lead to is read once, under its own name if that is in the folder.
void read_folder(const std::string& path, Sink& sink);

/// Static libraries: GNU, BSD, Microsoft and thin archives.
bool is_archive(Bytes head);
void read_archive(const Member& archive, Sink& sink);
bool is_thin_archive(const Blob& data);

struct DiskFile {
  std::string name; ///< What the user sees.
  std::string path;
  std::uint64_t size = 0;
};

/// Visits the files that a thin archive names, except those in `seen`, and adds them to that.
void for_each_thin_member(const Member& archive, std::set<os::FileId>& seen, Sink& sink,
                          const std::function<void(DiskFile)>& visit);

/// Zip files, and so wheels.
bool is_zip(Bytes head);
void read_zip(const Member& archive, Sink& sink);

bool is_tar(Bytes head);
void read_tar(const Member& archive, Sink& sink);
void read_tar_stream(const Member& archive, Stream& input, Expansion& expansion, Sink& sink);

/// gzip, xz, bzip2 or zstd.
bool is_compressed(Bytes head);
void read_compressed_file(const Member& member, Sink& sink);

/// Reads `member`, whose bytes are to come from `input`, as far as it matters.
void read_stream(Member member, Stream& input, std::optional<std::uint64_t> size,
                 Expansion& expansion, Sink& sink);

/// The rest of `input` in memory, once the scan has room for it.
Blob hold_stream(Stream& input, std::optional<std::uint64_t> size, Sink& sink);

/// The SHA-256 of all of `input`, of which `read` is first given as much as it wants.
std::string digest_of(Stream& input, const std::function<void(Stream&)>& read);

/// A stream whose bytes come from a function, which works as `read_some` does.
class Relay final : public Stream {
public:
  using Source = std::function<std::size_t(std::span<std::byte>)>;

  explicit Relay(Source source) : source_(std::move(source)) {}

private:
  std::size_t produce(std::span<std::byte> output) override { return source_(output); }

  Source source_;
};

// What libarchive does for these.

/// The result refers to `input` and `expansion`.
std::unique_ptr<Stream> xz_or_bzip2_stream(Stream& input, Expansion& expansion);

struct TarEntry : TarListing::Entry {
  std::uint64_t size = 0;
  /// Where a file's bytes start in the archive. Empty for a sparse one, which is stored in pieces.
  std::optional<std::uint64_t> offset;
  Stream* contents = nullptr;
  /// Whether reading `contents` has shown the archive itself to be damaged.
  const bool* archive_failed = nullptr;
};

/// Calls `lost` with the offset of each run of damaged headers, and goes on after it. `seekable` is
/// `input` again, or null.
void for_each_tar_entry(Stream& input, BlobStream* seekable, Expansion& expansion,
                        const std::function<void(TarEntry&)>& visit,
                        const std::function<void(std::uint64_t)>& lost);

} // namespace warpfit::detail
