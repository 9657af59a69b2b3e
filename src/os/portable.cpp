// The parts of os/ that are the same on every system.
#include "os/native.hpp"
#include "os/process.hpp"

#include <warpfit/error.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <random>
#include <thread>

namespace warpfit::detail::os {
namespace {

constexpr bool has_backslashes = std::filesystem::path::preferred_separator == '\\';

// A signal handler can neither lock nor allocate, so what it needs is in fixed global storage.
std::array<std::atomic<const char*>, 2048> temporary_paths{};
std::atomic<bool> interrupted = false;

void replace_temporary(const char* old, const char* path) {
  for (auto& slot : temporary_paths) {
    if (const char* expected = old; slot.compare_exchange_strong(expected, path)) {
      return;
    }
  }
}

/// These are written where they stand, so that a shell's `>>` still appends.
std::optional<int> inherited_file(std::string_view path) {
  if (path.empty() || path == "-" || path == "/dev/stdout" || path == "/dev/stderr") {
    return path == "/dev/stderr" ? 2 : 1;
  }
  constexpr std::string_view folder = "/dev/fd/";
  const std::string_view number = path.starts_with(folder) ? path.substr(folder.size()) : "";
  const bool plain = !number.empty() && number.size() < 6 &&
                     number.find_first_not_of("0123456789") == std::string_view::npos;
  return plain ? std::optional(std::stoi(std::string(number))) : std::nullopt;
}

template <class Work>
void writing(const std::string& name, Work work) try {
  work();
} catch (const std::system_error& error) {
  throw Error("cannot write " + name + ": " + error.code().message());
}

} // namespace

std::string with_slashes(std::string path) {
  if (has_backslashes) {
    std::ranges::replace(path, '\\', '/');
  }
  return path;
}

bool is_absolute(std::string_view path) {
  const std::size_t slash = path.find_first_of("/\\");
  return slash == 0 || (slash == 2 && path[1] == ':');
}

std::string folder_of(std::string_view path) { return text_of(native_path(path).parent_path()); }

std::string path_in(std::string_view folder, std::string_view name) {
  if (folder.empty() || native_path(name).has_root_path()) {
    return std::string(name);
  }
  return std::string(folder).append(folder.ends_with('/') ? "" : "/").append(name);
}

std::string normal_path(std::string_view path) {
  return text_of(native_path(path).lexically_normal());
}

std::optional<std::string> path_within(std::string_view folder, std::string_view path) {
  const std::filesystem::path relative = native_path(path).lexically_relative(native_path(folder));
  return relative.empty() || *relative.begin() == ".." ? std::nullopt
                                                       : std::optional(text_of(relative));
}

std::string absolute_path(std::string_view path) {
  std::error_code ignored;
  return text_of(std::filesystem::absolute(native_path(path), ignored));
}

std::int64_t write_time(const std::string& path) {
  std::error_code missing;
  const auto time = std::filesystem::last_write_time(native_path(path), missing);
  return static_cast<std::int64_t>(time.time_since_epoch().count());
}

std::optional<std::string> find_program(const std::string& name) {
  if (with_slashes(name).find('/') != std::string::npos) {
    return program_at(name);
  }
  std::string folders = environment("PATH");
  std::erase(folders, has_backslashes ? '"' : '\0'); // Windows allows quotes around a folder.
  for (std::string_view rest = folders; !rest.empty();) {
    const std::string_view folder = rest.substr(0, rest.find(has_backslashes ? ';' : ':'));
    rest.remove_prefix(std::min(folder.size() + 1, rest.size()));
    const bool has_root = native_path(folder).has_root_directory();
    if (auto path = has_root ? program_at(path_in(folder, name)) : std::nullopt) {
      return path;
    }
  }
  return std::nullopt;
}

std::string unique_name() {
  std::random_device random;
  return "warpfit-" + std::to_string(random()) + '-' + std::to_string(random());
}

Temporary::Temporary(std::string path) : path_(std::move(path)) {
  replace_temporary(nullptr, path_.c_str());
}

Temporary::~Temporary() {
  remove_path(path_.c_str());
  replace_temporary(path_.c_str(), nullptr);
  while (interrupted) { // The handler may still be reading the path, and will end the program.
    std::this_thread::yield();
  }
}

void remove_temporaries() {
  interrupted = true;
  for (int round = 0; round < 2; ++round) { // The first leaves the folders empty.
    for (const auto& slot : temporary_paths) {
      if (const char* path = slot) {
        remove_path(path);
      }
    }
  }
}

void write_new_file(const std::string& path, std::string_view text) {
  File file(path, File::Mode::create);
  try {
    file.write(text);
    file.close();
  } catch (const std::system_error&) {
    remove_path(path.c_str());
    throw;
  }
}

OutputFile::OutputFile(std::string path) : name_(std::move(path)) {
  const std::optional<int> inherited = inherited_file(name_);
  name_ = inherited == 1 ? "standard output" : name_;
  writing(name_, [&] { inherited ? void(file_.emplace(*inherited)) : open(); });
}

void OutputFile::open() {
  const FileStatus old = status_of(name_);
  if (!old.error) {
    file_.emplace(name_, File::Mode::write); // So a file that is read-only is not replaced.
    if (!old.is_regular()) {
      return;
    }
  }
  // What a link points to is replaced, not the link, even if there is nothing there yet.
  constexpr int most_links = 40;
  target_ = name_;
  for (int links = 0; links < most_links && !link_target(target_).empty(); ++links) {
    target_ = link_target(target_);
  }
  temporary_.emplace(path_in(folder_of(target_), '.' + unique_name() + ".tmp"));
  file_.emplace(temporary_->path(), File::Mode::create);
  if (std::error_code ignored; !old.error) {
    const auto rights = std::filesystem::status(native_path(name_), ignored).permissions();
    std::filesystem::permissions(native_path(temporary_->path()),
                                 rights & std::filesystem::perms::all, ignored);
  }
}

void OutputFile::write(std::string_view text) {
  constexpr std::size_t buffer_bytes = std::size_t{64} * 1024;
  if (buffer_.size() + text.size() <= buffer_bytes) {
    buffer_ += text;
    return;
  }
  writing(name_, [&] {
    file_->write(buffer_);
    file_->write(text);
  });
  buffer_.clear();
}

void OutputFile::flush() {
  writing(name_, [&] {
    file_->write(std::exchange(buffer_, {}));
    if (temporary_) {
      file_->sync();
    }
  });
}

void OutputFile::commit() {
  flush();
  if (temporary_) {
    writing(name_, [&] {
      file_->close();
      replace_file(temporary_->path(), target_);
    });
    temporary_.reset();
  }
}

} // namespace warpfit::detail::os
