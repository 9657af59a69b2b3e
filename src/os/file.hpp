// Files and pipes. Each system implements os/ in a folder of its own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace warpfit::detail::os {

/// The same for every name of one file.
using FileId = std::pair<std::uint64_t, std::uint64_t>;

struct FileStatus {
  enum class Kind : std::uint8_t { other, regular, folder, link, pipe, device };

  std::error_code error; ///< If set, the other members are empty.
  Kind kind = Kind::other;
  FileId id;
  std::uint64_t size = 0;
  std::int64_t modified = 0; ///< Seconds since 1970.
  std::uint64_t owner = 0; ///< 0 is the administrator, and every file's where there are no owners.

  [[nodiscard]] bool is_regular() const { return kind == Kind::regular; }
  [[nodiscard]] bool is_folder() const { return kind == Kind::folder; }
};

/// Follows links.
FileStatus status_of(const std::string& path);
/// Describes a link itself.
FileStatus link_status_of(const std::string& path);
FileStatus standard_input_status();
/// As `FileStatus::owner` has it.
std::uint64_t current_user();

/// An open file, pipe or device. Every failure throws `std::system_error`.
class File {
public:
  /// `write` is for what exists, and `create` for what does not.
  enum class Mode : std::uint8_t { read, write, create };

  explicit File(const std::string& path, Mode mode = Mode::read);
  /// A copy of one that this process was given: 0 is standard input, and 1 standard output.
  explicit File(int inherited = 0);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  [[nodiscard]] FileStatus status() const;
  [[nodiscard]] bool is_terminal() const;
  /// Where `read` would go on in a regular file.
  [[nodiscard]] std::uint64_t position() const;

  /// Waits for some bytes, and returns how many: none only at the end.
  [[nodiscard]] std::size_t read(std::span<std::byte> output) const;
  /// The same at `offset` in a regular file. Several threads may call it at once.
  [[nodiscard]] std::size_t read_at(std::uint64_t offset, std::span<std::byte> output) const;

  void write(std::string_view text) const;
  /// Waits until all that was written is on the disk.
  void sync() const;
  /// A network's file system may report a failed write only now.
  void close();

private:
  std::intptr_t handle_ = 0; ///< The system's own name for it.
};

/// Removes a file or an empty folder at the end of the scope, or when the program is interrupted
/// (see `handle_interrupts`).
class Temporary {
public:
  explicit Temporary(std::string path);
  Temporary(const Temporary&) = delete;
  Temporary& operator=(const Temporary&) = delete;
  ~Temporary();

  [[nodiscard]] const std::string& path() const { return path_; }

private:
  std::string path_;
};

/// Makes a new folder that only this user can enter, and returns its path. Throws `Error`.
std::string make_private_folder();

/// Writes a file whole or not at all: the text goes to a temporary file beside it, which `commit`
/// renames. Devices and pipes are written directly. Every failure throws `Error`, naming the file.
class OutputFile {
public:
  /// An empty path, or `-`, is standard output.
  explicit OutputFile(std::string path);

  void write(std::string_view text);
  /// Gets all that was written to the disk, so that `commit` has only the renaming left.
  void flush();
  /// Without this, any older file is left as it was.
  void commit();

  [[nodiscard]] bool is_terminal() const { return file_->is_terminal(); }

private:
  void open();

  std::string name_;
  std::string target_;
  std::optional<Temporary> temporary_;
  std::optional<File> file_;
  std::string buffer_;
};

/// Throws `std::system_error` if the file exists already or cannot be written, and leaves no part.
void write_new_file(const std::string& path, std::string_view text);

/// Waits for a turn to replace a file, among threads and processes. The turn lasts as long as the
/// result. The lock is on the folder, since the file itself is replaced, and it leaves nothing
/// behind. Where folders cannot be locked, as on NFS, it does nothing.
std::shared_ptr<void> lock_folder(const std::string& folder);

} // namespace warpfit::detail::os
