#include "io/blob.hpp"

#include "io/files.hpp"
#include "io/stream.hpp"
#include "os/file.hpp"
#include "support/limits.hpp"

#include <algorithm>
#include <system_error>

namespace warpfit::detail {
namespace {

/// Gives the system's failures their diagnostic codes.
template <class Work>
auto with_codes(const char* action, Work work) try {
  return work();
} catch (const std::system_error& error) {
  throw ReadError(error.code() == std::errc::no_such_file_or_directory ? "not_found" : "unreadable",
                  std::string(action) + ": " + error.code().message());
}

class MemoryStorage final : public Storage {
public:
  explicit MemoryStorage(Bytes bytes) : bytes_(bytes) {}
  MemoryStorage(Buffer buffer, std::shared_ptr<void> claim)
      : claim_(std::move(claim)), buffer_(std::move(buffer)), bytes_(buffer_.bytes()) {}

  Bytes read(std::uint64_t offset, std::uint64_t length, Buffer& /*scratch*/) const override {
    return bytes_.slice(offset, length);
  }

private:
  std::shared_ptr<void> claim_; ///< First, so that it is given back after the memory is.
  Buffer buffer_;
  Bytes bytes_;
};

class FileStorage final : public Storage {
public:
  FileStorage() = default;
  explicit FileStorage(const std::string& path) : file(path) {}

  Bytes read(std::uint64_t offset, std::uint64_t length, Buffer& scratch) const override {
    for (std::span<std::byte> rest = scratch.reset(length); !rest.empty();) {
      const std::size_t count = with_codes(
          "cannot read", [&] { return file.read_at(offset + length - rest.size(), rest); });
      if (count == 0) {
        throw ReadError("unreadable", "the file shrank while it was being read");
      }
      rest = rest.subspan(count);
    }
    return scratch.bytes();
  }

  os::File file;
};

/// What has no size. Its bytes count as stored ones, if there is an `expansion`.
class Pipe final : public Stream {
public:
  Pipe(std::shared_ptr<const FileStorage> storage, Expansion* expansion)
      : storage_(std::move(storage)), expansion_(expansion) {}

private:
  std::size_t produce(std::span<std::byte> output) override {
    const std::size_t count =
        with_codes("cannot read", [&] { return storage_->file.read(output); });
    if (expansion_ != nullptr) {
      expansion_->add_stored(count);
    }
    return count;
  }

  std::shared_ptr<const FileStorage> storage_;
  Expansion* expansion_;
};

/// Without a path, standard input.
template <class... Path>
Blob open_blob(const Path&... path) {
  const auto storage =
      with_codes("cannot open", [&] { return std::make_shared<FileStorage>(path...); });
  const os::FileStatus status = storage->file.status();
  if (status.is_regular()) {
    // A shell may already have read part of standard input.
    return Blob(storage, status.size)
        .from(std::min(storage->file.position(), status.size), "the file");
  }
  // A terminal ends soon; /dev/zero never does.
  const bool device = status.kind == os::FileStatus::Kind::device;
  static_assert(limits::member_bytes == 8 * limits::gib);
  Buffer buffer;
  if (!Pipe(storage, nullptr)
           .append_rest(buffer, device ? 16 * limits::mib : limits::member_bytes)) {
    throw ReadError("limit_exceeded",
                    device
                        ? "this is a device, not a file"
                        : "a pipe may carry at most 8 GiB; save it to a file, and name the file");
  }
  return Blob::own(std::move(buffer));
}

} // namespace

std::unique_ptr<Stream> piped_input(Expansion& expansion) {
  const bool piped = os::standard_input_status().kind == os::FileStatus::Kind::pipe;
  return piped ? std::make_unique<Pipe>(std::make_shared<FileStorage>(), &expansion) : nullptr;
}

Blob Blob::borrow(Bytes bytes) { return {std::make_shared<MemoryStorage>(bytes), bytes.size()}; }

Blob Blob::own(Buffer buffer, std::shared_ptr<void> claim) {
  const std::uint64_t size = buffer.bytes().size();
  return {std::make_shared<MemoryStorage>(std::move(buffer), std::move(claim)), size};
}

Blob Blob::open(const std::string& path) {
  note_input(path);
  return glance(path);
}

Blob Blob::glance(const std::string& path) { return open_blob(path); }

Blob Blob::standard_input() { return open_blob(); }

Blob Blob::slice(std::uint64_t offset, std::uint64_t length, std::string_view what) const {
  if (!has(offset, length)) {
    throw_out_of_bounds(what, offset, length, size_);
  }
  Blob part(storage_, length);
  part.offset_ = offset_ + offset;
  return part;
}

Blob Blob::from(std::uint64_t offset, std::string_view what) const {
  return slice(offset, offset <= size_ ? size_ - offset : 0, what);
}

Bytes Blob::read(std::uint64_t offset, std::uint64_t length, Buffer& scratch,
                 std::string_view what) const {
  if (!has(offset, length)) {
    throw_out_of_bounds(what, offset, length, size_);
  }
  return length == 0 ? Bytes() : storage_->read(offset_ + offset, length, scratch);
}

Bytes Blob::peek(std::uint64_t offset, std::uint64_t length, Buffer& scratch) const {
  return offset < size_ ? read(offset, std::min(length, size_ - offset), scratch, "data") : Bytes();
}

Bytes BlobWindow::read(std::uint64_t offset, std::uint64_t length, std::string_view what) {
  if (!blob_.has(offset, length)) {
    throw_out_of_bounds(what, offset, length, blob_.size());
  }
  if (offset < held_offset_ || !held_.has(offset - held_offset_, length)) {
    held_ = {};
    held_offset_ = offset;
    held_ = blob_.peek(offset, std::max(length, read_ahead_), buffer_);
  }
  return held_.slice(offset - held_offset_, length);
}

std::uint64_t skip_padding(const Blob& data, std::uint64_t offset) {
  Buffer buffer;
  while (offset < data.size()) {
    const std::string_view text = data.peek(offset, 512, buffer).text();
    const std::size_t zeros = std::min(text.find_first_not_of('\0'), text.size());
    offset += zeros;
    if (zeros < text.size()) {
      break;
    }
  }
  return offset;
}

} // namespace warpfit::detail
