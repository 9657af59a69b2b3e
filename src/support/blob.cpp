#include "support/blob.hpp"

#include "support/bytes.hpp"
#include "support/files/input_watch.hpp"
#include "support/files/system.hpp"
#include "support/limits.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace warpfit::detail {
namespace {

[[noreturn]] void throw_system_error(const char* action) {
  const int cause = errno;
  throw ReadError(cause == ENOENT ? "not_found" : "unreadable",
                  std::string(action) + ": " + std::generic_category().message(cause));
}

class MemoryStorage final : public Storage {
public:
  explicit MemoryStorage(Bytes bytes) : bytes_(bytes) {}
  explicit MemoryStorage(Buffer buffer) : buffer_(std::move(buffer)), bytes_(buffer_.bytes()) {}

  Bytes read(std::uint64_t offset, std::uint64_t length, Buffer& /*scratch*/) const override {
    return bytes_.slice(offset, length);
  }

private:
  Buffer buffer_;
  Bytes bytes_;
};

class FileStorage final : public Storage {
public:
  /// Takes over the result of `open` or `dup`.
  explicit FileStorage(int descriptor) : descriptor_(descriptor) {
    if (descriptor_ < 0) {
      throw_system_error("cannot open");
    }
  }
  FileStorage(const FileStorage&) = delete;
  FileStorage(FileStorage&&) = delete;
  FileStorage& operator=(const FileStorage&) = delete;
  FileStorage& operator=(FileStorage&&) = delete;
  ~FileStorage() override { ::close(descriptor_); }

  Bytes read(std::uint64_t offset, std::uint64_t length, Buffer& scratch) const override {
    for (std::span<std::byte> rest = scratch.reset(length); !rest.empty();) {
      const auto count =
          ::pread(descriptor_, rest.data(), std::min<std::size_t>(rest.size(), limits::gib),
                  static_cast<off_t>(offset + length - rest.size()));
      if (count > 0) {
        rest = rest.subspan(static_cast<std::size_t>(count));
      } else if (count == 0) {
        throw ReadError("unreadable", "the file shrank while it was being read");
      } else if (errno != EINTR) {
        throw_system_error("cannot read");
      }
    }
    return scratch.bytes();
  }

private:
  int descriptor_;
};

Blob read_to_end(int descriptor, std::uint64_t most_bytes, const char* refusal) {
  constexpr std::uint64_t step = limits::mib;
  Buffer buffer;
  std::uint64_t filled = 0;
  while (filled <= most_bytes) {
    const std::size_t count = read_from(descriptor, buffer.room_after(filled, step));
    if (count == 0) {
      buffer.resize(filled);
      return Blob::own(std::move(buffer));
    }
    filled += count;
  }
  throw ReadError("limit_exceeded", refusal);
}

Blob from_descriptor(int descriptor) {
  auto file = std::make_shared<FileStorage>(descriptor);
  struct stat status = {};
  if (::fstat(descriptor, &status) != 0) {
    throw_system_error("cannot read");
  }
  if (S_ISREG(status.st_mode)) {
    // A shell may already have read part of standard input.
    const auto size = static_cast<std::uint64_t>(status.st_size);
    const auto start =
        static_cast<std::uint64_t>(std::max<off_t>(::lseek(descriptor, 0, SEEK_CUR), 0));
    return Blob(std::move(file), size).from(std::min(start, size), "the file");
  }
  // A terminal ends soon; /dev/zero never does.
  if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)) {
    return read_to_end(descriptor, 16 * limits::mib, "this is a device, not a file");
  }
  static_assert(limits::member_bytes == 8 * limits::gib);
  return read_to_end(descriptor, limits::member_bytes,
                     "a pipe may carry at most 8 GiB; save it to a file, and name the file");
}

} // namespace

Blob Blob::borrow(Bytes bytes) { return {std::make_shared<MemoryStorage>(bytes), bytes.size()}; }

Blob Blob::own(Buffer buffer) {
  const std::uint64_t size = buffer.bytes().size();
  return {std::make_shared<MemoryStorage>(std::move(buffer)), size};
}

Blob Blob::open(const std::string& path) {
  note_input(path);
  return glance(path);
}

Blob Blob::glance(const std::string& path) {
  return from_descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

Blob Blob::standard_input() { return from_descriptor(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)); }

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
