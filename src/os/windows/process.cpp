// This process, the programs that it runs, and the libraries that it loads.
#include "os/process.hpp"

#include "os/library.hpp"
#include "os/windows/windows.hpp"

#include <warpfit/error.hpp>

#include <shellapi.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>
#include <thread>

namespace warpfit::detail::os {
namespace {

void (*say_last_words)() = nullptr;

BOOL WINAPI on_interrupt(DWORD /*event*/) {
  remove_temporaries();
  say_last_words();
  return FALSE; // The next handler ends the program.
}

void require(bool succeeded, const std::string& action) {
  if (!succeeded) {
    const std::error_code cause = last_error();
    throw Error(action + ": " + cause.message());
  }
}

/// As the C runtime takes it apart again: backslashes are doubled only before a quote.
std::string quoted_argument(const std::string& word) {
  if (!word.empty() && word.find_first_of(" \t\n\"") == std::string::npos) {
    return word;
  }
  std::string text = "\"";
  std::size_t backslashes = 0;
  for (const char letter : word) {
    text.append(letter == '"' ? backslashes + 1 : 0, '\\') += letter;
    backslashes = letter == '\\' ? backslashes + 1 : 0;
  }
  return text.append(backslashes, '\\') + '"';
}

} // namespace

std::vector<std::string> command_line(int count, char** /*words*/) {
  wchar_t** const words = ::CommandLineToArgvW(::GetCommandLineW(), &count);
  std::vector<std::string> typed;
  for (const wchar_t* word :
       std::span(words, static_cast<std::size_t>(count)).subspan(count > 0 ? 1 : 0)) {
    typed.push_back(narrow(word));
  }
  ::LocalFree(static_cast<void*>(words));
  return typed;
}

std::string utf8_from_utf16(std::string_view bytes) {
  const std::size_t high = bytes.starts_with("\xfe\xff") ? 0 : 1;
  std::wstring units;
  for (std::size_t at = 2; at + 1 < bytes.size(); at += 2) {
    units += static_cast<wchar_t>((static_cast<unsigned char>(bytes[at + high]) << 8U) |
                                  static_cast<unsigned char>(bytes[at + 1 - high]));
  }
  return narrow(units).append(bytes.substr(bytes.size() / 2 * 2));
}

std::string_view from_first(std::string_view text, std::string_view part) {
  return text.substr(std::min(text.find(part), text.size()));
}

std::string environment(const char* name) {
  const wchar_t* const value = ::_wgetenv(wide(name).c_str());
  return narrow(value != nullptr ? value : L"");
}

int available_cores() { return static_cast<int>(std::thread::hardware_concurrency()); }

void prefer_huge_pages(std::span<std::byte> /*memory*/) {}

void handle_interrupts(void (*last_words)()) {
  say_last_words = last_words;
  ::SetConsoleCtrlHandler(on_interrupt, TRUE);
}

void end_at_closed_pipe() {
  const DWORD code = ::GetLastError();
  if (say_last_words != nullptr &&
      (code == ERROR_NO_DATA || code == ERROR_BROKEN_PIPE || code == ERROR_PIPE_NOT_CONNECTED)) {
    on_interrupt(0);
    std::_Exit(2);
  }
}

void remove_path(const char* path) {
  if (::DeleteFileW(long_path(path).c_str()) == 0) {
    ::RemoveDirectoryW(long_path(path).c_str());
  }
}

std::string make_private_folder() {
  // The folder for temporary files is in the user's own profile.
  std::array<wchar_t, MAX_PATH + 1> buffer{};
  const std::string home =
      with_slashes(narrow({buffer.data(), ::GetTempPathW(MAX_PATH + 1, buffer.data())}));
  std::string path = home + unique_name();
  require(::CreateDirectoryW(long_path(path).c_str(), nullptr) != 0,
          "cannot make a temporary folder in " + home);
  return path;
}

// Only an `.exe`: a batch file would hand its arguments to a shell.
std::optional<std::string> program_at(const std::string& path) {
  const bool has_ending = ::lstrcmpiW(native_path(path).extension().c_str(), L".exe") == 0;
  const std::string file = with_slashes(has_ending ? path : path + ".exe");
  return status_of(file).is_regular() ? std::optional(file) : std::nullopt;
}

std::optional<int> run(Program program) {
  const std::string& name = program.arguments.front();
  const std::string action =
      "cannot run " + name + (program.folder.empty() ? "" : " in " + program.folder);
  // A program may take a slash in its own name for the start of an option.
  std::wstring line = wide(quoted_argument(narrow(long_path(name))));
  for (const std::string& argument : std::span(program.arguments).subspan(1)) {
    line += wide(" " + quoted_argument(argument));
  }
  // What is in the job ends when its last handle closes, and so does with this process.
  const OwnedHandle job(::CreateJobObjectW(nullptr, nullptr), ::CloseHandle);
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {};
  limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
  ::SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits);

  PROCESS_INFORMATION child = {};
  {
    // One start at a time, so that no child inherits another's files.
    static std::mutex starting;
    const std::scoped_lock lock(starting);
    const OwnedHandle input = open_file("NUL", GENERIC_READ, OPEN_EXISTING);
    const OwnedHandle output = open_file(program.output_path, GENERIC_WRITE, CREATE_ALWAYS);
    STARTUPINFOW start = {.cb = sizeof start,
                          .dwFlags = STARTF_USESTDHANDLES,
                          .hStdInput = input.get(),
                          .hStdOutput = output.get(),
                          .hStdError = output.get()};
    require(
        input && output &&
            ::SetHandleInformation(input.get(), HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) != 0 &&
            ::SetHandleInformation(output.get(), HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) != 0 &&
            ::CreateProcessW(long_path(name).c_str(), line.data(), nullptr, nullptr, TRUE,
                             CREATE_SUSPENDED, nullptr,
                             program.folder.empty() ? nullptr : long_path(program.folder).c_str(),
                             &start, &child) != 0,
        action);
  }
  const OwnedHandle process(child.hProcess, ::CloseHandle);
  const OwnedHandle thread(child.hThread, ::CloseHandle);
  ::AssignProcessToJobObject(job.get(), process.get());
  ::ResumeThread(thread.get());
  const auto wait = std::min<std::int64_t>(program.time_limit.count() * 1000, INFINITE - 1);
  if (::WaitForSingleObject(process.get(), static_cast<DWORD>(wait)) != WAIT_OBJECT_0) {
    ::TerminateJobObject(job.get(), 1);
    ::WaitForSingleObject(process.get(), 5000);
    return std::nullopt;
  }
  DWORD status = 0;
  ::GetExitCodeProcess(process.get(), &status);
  return static_cast<int>(status);
}

// The current folder is never searched: it may be what is being read.
Library::Library(const std::string& name)
    : handle_(::LoadLibraryExW((folder_of(name).empty() ? wide(name) : long_path(name)).c_str(),
                               nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)) {
  require(handle_ != nullptr, name);
}

void* Library::find(const char* symbol) const {
  return reinterpret_cast<void*>(::GetProcAddress(static_cast<HMODULE>(handle_), symbol));
}

std::string Library::path_of(const char* /*symbol*/) const {
  std::array<wchar_t, 4096> buffer{};
  return with_slashes(narrow(
      {buffer.data(), ::GetModuleFileNameW(static_cast<HMODULE>(handle_), buffer.data(), 4096)}));
}

} // namespace warpfit::detail::os
