// Paths, files, pipes and the console. Handles carry bytes as they are, so nothing is in text mode.
#include "os/terminal.hpp"
#include "os/windows/windows.hpp"

#include <algorithm>
#include <bit>

namespace warpfit::detail::os {
namespace {

HANDLE native(std::intptr_t handle) { return std::bit_cast<HANDLE>(handle); }
HANDLE native(Channel channel) {
  return ::GetStdHandle(channel == Channel::output ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
}

void check(bool succeeded) {
  if (!succeeded) {
    throw std::system_error(last_error());
  }
}

std::uint64_t joined(DWORD high, DWORD low) { return (std::uint64_t{high} << 32U) | low; }

FileStatus status_from(HANDLE file) {
  using enum FileStatus::Kind;
  if (file == nullptr) {
    return {.error = last_error(), .id = {}};
  }
  BY_HANDLE_FILE_INFORMATION about = {};
  if (const DWORD type = ::GetFileType(file);
      type != FILE_TYPE_DISK || ::GetFileInformationByHandle(file, &about) == 0) {
    return {.kind = type == FILE_TYPE_PIPE ? pipe : device, .id = {}};
  }
  // File times count 100 ns from 1601.
  const std::uint64_t ticks =
      joined(about.ftLastWriteTime.dwHighDateTime, about.ftLastWriteTime.dwLowDateTime);
  return {{},
          (about.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0 ? folder : regular,
          {about.dwVolumeSerialNumber, joined(about.nFileIndexHigh, about.nFileIndexLow)},
          joined(about.nFileSizeHigh, about.nFileSizeLow),
          static_cast<std::int64_t>(ticks / 10'000'000) - 11'644'473'600};
}

OwnedHandle open_to_ask(std::string_view path) {
  return open_file(path, 0, OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS);
}

/// The entries that the last part of `pattern` matches.
std::vector<WIN32_FIND_DATAW> find_entries(const std::string& pattern, std::error_code& error) {
  std::vector<WIN32_FIND_DATAW> entries;
  WIN32_FIND_DATAW entry = {};
  HANDLE search = ::FindFirstFileW(long_path(pattern).c_str(), &entry);
  for (bool found = search != INVALID_HANDLE_VALUE; found;
       found = ::FindNextFileW(search, &entry) != 0) {
    entries.push_back(entry);
  }
  error = ::GetLastError() == ERROR_NO_MORE_FILES ? std::error_code() : last_error();
  ::FindClose(search);
  return entries;
}

std::vector<std::string> find_paths(const std::string& folder, const std::string& pattern,
                                    std::error_code& error) {
  std::vector<std::string> paths;
  for (const WIN32_FIND_DATAW& entry : find_entries(path_in(folder, pattern), error)) {
    if (const std::string name = narrow(entry.cFileName); name != "." && name != "..") {
      paths.push_back(path_in(folder, name));
    }
  }
  return paths;
}

std::size_t read_from(HANDLE file, std::span<std::byte> output, OVERLAPPED* place) {
  DWORD count = 0;
  check(::ReadFile(file, output.data(), static_cast<DWORD>(std::min(output.size(), most_at_once)),
                   &count, place) != 0 ||
        ::GetLastError() == ERROR_BROKEN_PIPE || ::GetLastError() == ERROR_HANDLE_EOF);
  return count;
}

bool write_all(HANDLE file, std::string_view text) {
  DWORD count = 0;
  // A console shows bytes in its code page, but takes UTF-16 as it is.
  if (::GetConsoleMode(file, &count) != 0) {
    const std::wstring shown = wide(text);
    const auto length = static_cast<DWORD>(shown.size());
    return ::WriteConsoleW(file, shown.data(), length, &count, nullptr) != 0;
  }
  for (; !text.empty(); text.remove_prefix(count)) {
    const auto length = static_cast<DWORD>(std::min(text.size(), most_at_once));
    if (::WriteFile(file, text.data(), length, &count, nullptr) == 0) {
      end_at_closed_pipe();
      return false;
    }
  }
  return true;
}

/// Whether it is a console that takes the sequences for colours, which this turns on.
bool is_console(HANDLE handle) {
  DWORD mode = 0;
  return ::GetConsoleMode(handle, &mode) != 0 &&
         ::SetConsoleMode(handle, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

} // namespace

std::wstring wide(std::string_view text) {
  std::wstring result(text.size(), 0);
  result.resize(::MultiByteToWideChar(CP_UTF8, 0, text.data(), static_cast<int>(text.size()),
                                      result.data(), static_cast<int>(result.size())));
  return result;
}

std::string narrow(std::wstring_view text) {
  std::string result(3 * text.size(), 0);
  result.resize(::WideCharToMultiByte(CP_UTF8, 0, text.data(), static_cast<int>(text.size()),
                                      result.data(), static_cast<int>(result.size()), nullptr,
                                      nullptr));
  return result;
}

std::filesystem::path native_path(std::string_view path) { return wide(path); }
std::string text_of(const std::filesystem::path& path) {
  return with_slashes(narrow(path.native()));
}

std::wstring long_path(std::string_view path) {
  constexpr std::size_t longest_plain = 240;
  const std::wstring given = wide(path);
  std::wstring whole(::GetFullPathNameW(given.c_str(), 0, nullptr, nullptr), 0);
  whole.resize(
      ::GetFullPathNameW(given.c_str(), static_cast<DWORD>(whole.size()), whole.data(), nullptr));
  if (whole.size() <= longest_plain || whole.starts_with(LR"(\\?\)")) {
    return whole;
  }
  return whole.starts_with(LR"(\\)") ? LR"(\\?\UNC)" + whole.substr(1) : LR"(\\?\)" + whole;
}

std::error_code last_error() {
  const DWORD code = ::GetLastError();
  const std::error_code own(code == ERROR_INVALID_NAME || code == ERROR_DIRECTORY
                                ? ERROR_FILE_NOT_FOUND
                                : static_cast<int>(code),
                            std::system_category());
  const std::error_condition usual = own.default_error_condition();
  return usual.category() == std::generic_category()
             ? std::error_code(usual.value(), usual.category())
             : own;
}

OwnedHandle open_file(std::string_view path, DWORD access, DWORD creation, DWORD flags) {
  HANDLE file = ::CreateFileW(long_path(path).c_str(), access,
                              FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                              creation, flags, nullptr);
  return {file == INVALID_HANDLE_VALUE ? nullptr : file, ::CloseHandle};
}

std::string real_path(const std::string& path) {
  const OwnedHandle file = open_to_ask(path);
  const DWORD room = ::GetFinalPathNameByHandleW(file.get(), nullptr, 0, 0); // 0 on failure.
  std::wstring whole(room, 0);
  whole.resize(::GetFinalPathNameByHandleW(file.get(), whole.data(), room, 0));
  const std::string text = with_slashes(narrow(whole));
  return text.starts_with("//?/UNC/") ? "/" + text.substr(7)
                                      : text.substr(text.starts_with("//?/") ? 4 : 0);
}

std::string link_target(const std::string& path) {
  return link_status_of(path).kind == FileStatus::Kind::link ? real_path(path) : "";
}

std::vector<std::string> list_folder(const std::string& folder, std::error_code& error) {
  return find_paths(folder, "*", error);
}

std::vector<std::string> expand_wildcards(const std::string& word) {
  const std::string pattern = with_slashes(word);
  std::vector<std::string> paths;
  if (pattern.find_first_of("*?") != std::string::npos && folder_of(pattern) != pattern) {
    const std::string last = pattern.substr(pattern.rfind('/') + 1);
    for (const std::string& folder : expand_wildcards(folder_of(pattern))) {
      std::error_code ignored;
      std::ranges::move(find_paths(folder, last, ignored), std::back_inserter(paths));
    }
  }
  std::ranges::sort(paths);
  return paths.empty() ? std::vector{word} : paths;
}

FileStatus status_of(const std::string& path) { return status_from(open_to_ask(path).get()); }

FileStatus link_status_of(const std::string& path) {
  // A cloud drive's or a compressed file is a reparse point too, but stands for no other file.
  std::error_code ignored;
  const bool is_link = std::ranges::any_of(find_entries(path, ignored), [](const auto& entry) {
    return (entry.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT) != 0 &&
           IsReparseTagNameSurrogate(entry.dwReserved0);
  });
  return is_link ? FileStatus{.kind = FileStatus::Kind::link, .id = {}} : status_of(path);
}

FileStatus standard_input_status() { return status_from(::GetStdHandle(STD_INPUT_HANDLE)); }

std::uint64_t current_user() { return 0; }

File::File(const std::string& path, Mode mode) {
  OwnedHandle file = open_file(path, mode == Mode::read ? GENERIC_READ : GENERIC_WRITE,
                               mode == Mode::create ? CREATE_NEW : OPEN_EXISTING);
  check(file != nullptr);
  handle_ = std::bit_cast<std::intptr_t>(file.release());
}

// The names of standard input, output and error count downwards.
File::File(int inherited) {
  HANDLE given = ::GetStdHandle(STD_INPUT_HANDLE - static_cast<DWORD>(inherited));
  HANDLE copy = nullptr;
  check(::DuplicateHandle(::GetCurrentProcess(), given, ::GetCurrentProcess(), &copy, 0, FALSE,
                          DUPLICATE_SAME_ACCESS) != 0);
  handle_ = std::bit_cast<std::intptr_t>(copy);
}

File::~File() { ::CloseHandle(native(handle_)); }

FileStatus File::status() const { return status_from(native(handle_)); }

bool File::is_terminal() const { return is_console(native(handle_)); }

std::uint64_t File::position() const {
  LARGE_INTEGER place = {};
  ::SetFilePointerEx(native(handle_), {}, &place, FILE_CURRENT);
  return static_cast<std::uint64_t>(place.QuadPart);
}

std::size_t File::read(std::span<std::byte> output) const {
  return read_from(native(handle_), output, nullptr);
}

std::size_t File::read_at(std::uint64_t offset, std::span<std::byte> output) const {
  OVERLAPPED place = {};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32U);
  return read_from(native(handle_), output, &place);
}

void File::write(std::string_view text) const { check(write_all(native(handle_), text)); }

void File::sync() const { check(::FlushFileBuffers(native(handle_)) != 0); }

void File::close() { check(::CloseHandle(native(std::exchange(handle_, 0))) != 0); }

void replace_file(const std::string& from, const std::string& to) {
  // A virus scanner or an indexer may hold either file for a moment.
  for (int tries = 1; ::MoveFileExW(long_path(from).c_str(), long_path(to).c_str(),
                                    MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH) == 0;
       ++tries) {
    check(tries < 20);
    ::Sleep(50);
  }
}

std::shared_ptr<void> lock_folder(const std::string& folder) {
  const auto [volume, index] = status_of(folder).id;
  const std::wstring name = L"warpfit-" + std::to_wstring(volume) + L'-' + std::to_wstring(index);
  HANDLE mutex = ::CreateMutexW(nullptr, FALSE, name.c_str());
  ::WaitForSingleObject(mutex, INFINITE);
  return {mutex, [](HANDLE held) {
            ::ReleaseMutex(held);
            ::CloseHandle(held);
          }};
}

bool is_terminal(Channel channel) { return is_console(native(channel)); }

std::optional<int> terminal_width(Channel channel) {
  CONSOLE_SCREEN_BUFFER_INFO screen = {};
  return ::GetConsoleScreenBufferInfo(native(channel), &screen) != 0
             ? std::optional(screen.srWindow.Right - screen.srWindow.Left + 1)
             : std::nullopt;
}

void write_error(std::string_view text) { write_all(native(Channel::error), text); }

} // namespace warpfit::detail::os
