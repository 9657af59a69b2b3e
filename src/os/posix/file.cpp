// Files, pipes and terminals, which are all descriptors here.
#include "os/native.hpp"
#include "os/terminal.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

namespace warpfit::detail::os {
namespace {

int descriptor_of(std::intptr_t handle) { return static_cast<int>(handle); }
int descriptor_of(Channel channel) {
  return channel == Channel::output ? STDOUT_FILENO : STDERR_FILENO;
}

/// `ask` is one of the forms of `stat`.
template <class Subject>
FileStatus ask_status(int (*ask)(Subject, struct stat*), Subject subject) {
  struct stat status = {};
  if (ask(subject, &status) != 0) {
    return {.error = {errno, std::generic_category()}, .id = {}};
  }
  FileStatus::Kind kind = FileStatus::Kind::other;
  switch (status.st_mode & S_IFMT) {
  case S_IFREG: kind = FileStatus::Kind::regular; break;
  case S_IFDIR: kind = FileStatus::Kind::folder; break;
  case S_IFLNK: kind = FileStatus::Kind::link; break;
  case S_IFIFO: kind = FileStatus::Kind::pipe; break;
  case S_IFCHR:
  case S_IFBLK: kind = FileStatus::Kind::device; break;
  default: break;
  }
  return {{},
          kind,
          {status.st_dev, status.st_ino},
          static_cast<std::uint64_t>(status.st_size),
          status.st_mtime,
          status.st_uid};
}

/// Repeats `transfer` after a signal, and waits for `event` where whoever shares a pipe has made it
/// non-blocking.
template <class Transfer>
ssize_t patiently(int descriptor, short event, Transfer transfer) {
  for (;;) {
    const ssize_t count = transfer(descriptor);
    if (count >= 0 || (errno != EAGAIN && errno != EINTR)) {
      return count;
    }
    pollfd pipe{descriptor, event, 0};
    ::poll(&pipe, 1, -1);
  }
}

std::size_t checked(ssize_t result) {
  if (result < 0) {
    throw std::system_error(errno, std::generic_category());
  }
  return static_cast<std::size_t>(result);
}

bool write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const ssize_t count = patiently(descriptor, POLLOUT, [&](int file) {
      return ::write(file, text.data(), std::min(text.size(), most_at_once));
    });
    if (count < 0) {
      return false;
    }
    text.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

} // namespace

std::filesystem::path native_path(std::string_view path) { return path; }
std::string text_of(const std::filesystem::path& path) { return path; }
std::vector<std::string> expand_wildcards(const std::string& word) { return {word}; }

std::string real_path(const std::string& path) {
  std::error_code missing;
  return std::filesystem::canonical(path, missing);
}

std::string link_target(const std::string& path) {
  std::error_code error;
  const std::string target = std::filesystem::read_symlink(path, error);
  return error ? "" : path_in(folder_of(path), target);
}

std::vector<std::string> list_folder(const std::string& folder, std::error_code& error) {
  std::vector<std::string> paths;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    paths.push_back(entry->path());
  }
  return paths;
}

void replace_file(const std::string& from, const std::string& to) {
  checked(std::rename(from.c_str(), to.c_str()));
}

FileStatus status_of(const std::string& path) { return ask_status(::stat, path.c_str()); }
FileStatus link_status_of(const std::string& path) { return ask_status(::lstat, path.c_str()); }
FileStatus standard_input_status() { return ask_status(::fstat, STDIN_FILENO); }

std::uint64_t current_user() { return ::geteuid(); }

File::File(const std::string& path, Mode mode) {
  const int access = mode == Mode::read ? O_RDONLY : O_WRONLY;
  const int creation = mode == Mode::create ? O_CREAT | O_EXCL : 0;
  checked(handle_ = ::open(path.c_str(), access | creation | O_CLOEXEC, 0666));
}

// The copy must not take the number of a standard stream that is closed.
File::File(int inherited) : handle_(::fcntl(inherited, F_DUPFD_CLOEXEC, 3)) { checked(handle_); }

File::~File() { ::close(descriptor_of(handle_)); }

FileStatus File::status() const { return ask_status(::fstat, descriptor_of(handle_)); }

bool File::is_terminal() const { return ::isatty(descriptor_of(handle_)) != 0; }

std::uint64_t File::position() const {
  const off_t offset = ::lseek(descriptor_of(handle_), 0, SEEK_CUR);
  return offset > 0 ? static_cast<std::uint64_t>(offset) : 0;
}

std::size_t File::read(std::span<std::byte> output) const {
  return checked(patiently(descriptor_of(handle_), POLLIN, [&](int file) {
    return ::read(file, output.data(), std::min(output.size(), most_at_once));
  }));
}

std::size_t File::read_at(std::uint64_t offset, std::span<std::byte> output) const {
  return checked(patiently(descriptor_of(handle_), POLLIN, [&](int file) {
    return ::pread(file, output.data(), std::min(output.size(), most_at_once),
                   static_cast<off_t>(offset));
  }));
}

void File::write(std::string_view text) const {
  checked(write_all(descriptor_of(handle_), text) ? 0 : -1);
}

void File::sync() const { checked(::fsync(descriptor_of(handle_))); }

void File::close() { checked(::close(descriptor_of(std::exchange(handle_, -1)))); }

std::shared_ptr<void> lock_folder(const std::string& folder) {
  const int held = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  while (::flock(held, LOCK_EX) != 0 && errno == EINTR) {
  }
  return {nullptr, [held](void* /*nothing*/) {
            ::flock(held, LOCK_UN); // A child that is starting may hold a copy.
            ::close(held);
          }};
}

bool is_terminal(Channel channel) { return ::isatty(descriptor_of(channel)) != 0; }

std::optional<int> terminal_width(Channel channel) {
  winsize size{};
  const bool known = ::ioctl(descriptor_of(channel), TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return known ? std::optional<int>(size.ws_col) : std::nullopt;
}

void write_error(std::string_view text) { write_all(STDERR_FILENO, text); }

} // namespace warpfit::detail::os
