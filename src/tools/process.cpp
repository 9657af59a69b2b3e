#include "tools/process.hpp"

#include "support/files/system.hpp"
#include "support/limits.hpp"
#include "support/numbers.hpp"

#include <warpfit/error.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#ifndef __EMSCRIPTEN__
#include <sys/prctl.h>
#endif

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <string_view>
#include <system_error>
#include <thread>
#include <vector>

namespace warpfit::detail {
namespace {

[[noreturn, maybe_unused]] void throw_system_error(const std::string& action, int cause) {
  throw Error(action + ": " + std::generic_category().message(cause));
}

bool is_program(const std::string& path) {
  struct stat status = {};
  return ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         ::access(path.c_str(), X_OK) == 0;
}

} // namespace

std::optional<std::string> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) {
    return is_program(name) ? std::optional(name) : std::nullopt;
  }
  for (std::string_view rest = environment("PATH"); !rest.empty();) {
    const std::string_view folder = rest.substr(0, rest.find(':'));
    rest.remove_prefix(std::min(folder.size() + 1, rest.size()));
    std::string path = std::string(folder) + '/' + name;
    if (folder.starts_with('/') && is_program(path)) {
      return path;
    }
  }
  return std::nullopt;
}

#ifdef __EMSCRIPTEN__

int run_program(std::span<const std::string> arguments, const std::string& /*output_path*/) {
  throw Error("a web page cannot run " + arguments.front());
}

#else

namespace {

constexpr const char* time_limit_variable = "WARPFIT_PTXAS_TIMEOUT";

int time_limit() {
  constexpr int usual_seconds = 600;
  const std::string_view text = environment(time_limit_variable);
  try {
    return text.empty() ? usual_seconds : parse_int(text, 1);
  } catch (const Error& error) {
    throw Error(std::string(time_limit_variable) + ": " + error.what());
  }
}

/// Runs in the child, where only what is safe in a signal handler may. Returns why it failed.
int become(char* const* arguments, const char* output_path, pid_t parent) {
  // The parent may be killed outright. It may also have been already, before this takes effect.
  if (::prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || ::getppid() != parent) {
    return ESRCH;
  }
  const int input = ::open("/dev/null", O_RDONLY);
  const int output = ::open(output_path, O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR);
  if (input >= 0 && output >= 0 && ::dup2(input, STDIN_FILENO) >= 0 &&
      ::dup2(output, STDOUT_FILENO) >= 0 && ::dup2(output, STDERR_FILENO) >= 0) {
    ::execv(*arguments, arguments);
  }
  return errno;
}

pid_t start(std::vector<char*> arguments, const std::string& output_path) {
  const std::string action = std::string("cannot run ") + arguments.front();
  std::array<int, 2> report{}; // It closes unwritten when the program starts.
  if (::pipe2(report.data(), O_CLOEXEC) != 0) {
    throw_system_error(action, errno);
  }
  const pid_t parent = ::getpid();
  const pid_t child = ::fork();
  int cause = child < 0 ? errno : 0;
  if (child == 0) {
    cause = become(arguments.data(), output_path.c_str(), parent);
    ::_exit(::write(report[1], &cause, sizeof cause) < 0 ? 2 : 1);
  }
  ::close(report[1]);
  while (child > 0 && ::read(report[0], &cause, sizeof cause) < 0 && errno == EINTR) {
  }
  ::close(report[0]);
  if (cause != 0) {
    if (child > 0) {
      ::waitpid(child, nullptr, 0);
    }
    throw_system_error(action, cause);
  }
  return child;
}

/// Its status as `waitpid` gives it.
int wait_for(pid_t child, const std::string& name, int seconds) {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  const auto started = Clock::now();
  int status = 0;
  for (pid_t ended = 0; ended != child; ended = ::waitpid(child, &status, WNOHANG)) {
    if (ended < 0 && errno != EINTR) {
      throw_system_error("cannot wait for " + name, errno);
    }
    const auto spent = Clock::now() - started;
    if (spent > std::chrono::seconds(seconds)) {
      ::kill(child, SIGKILL);
      ::waitpid(child, nullptr, 0);
      throw Error(name + " was stopped after " + counted(seconds, "second") + "; " +
                  time_limit_variable + " sets that limit");
    }
    // The delay is at most a fiftieth of its time.
    std::this_thread::sleep_for(std::clamp<Clock::duration>(spent / 50, 200us, 100ms));
  }
  return status;
}

} // namespace

int run_program(std::span<const std::string> arguments, const std::string& output_path) {
  std::vector<std::string> copies(arguments.begin(), arguments.end());
  std::vector<char*> pointers;
  pointers.reserve(copies.size() + 1);
  for (std::string& argument : copies) {
    pointers.push_back(argument.data());
  }
  pointers.push_back(nullptr);

  const int seconds = time_limit();
  const int status = wait_for(start(std::move(pointers), output_path), arguments.front(), seconds);
  if (!WIFEXITED(status)) {
    throw Error(arguments.front() + " was killed by signal " + std::to_string(WTERMSIG(status)));
  }
  return WEXITSTATUS(status);
}

#endif

namespace {

constexpr const char* source_name = "warpfit.ptx";
constexpr const char* result_name = "warpfit.cubin";
constexpr const char* log_name = "warpfit.log";

/// A signal handler can neither lock nor allocate, so it finds the folders in fixed storage.
struct Slot {
  enum class State : std::uint8_t { free, filling, ready };
  std::atomic<State> state;
  std::array<char, 256> path;
};

std::array<Slot, limits::threads> slots; // NOLINT(*-avoid-non-const-global-variables)

std::optional<std::size_t> remember(const std::string& path) {
  for (std::size_t index = 0; index < slots.size(); ++index) {
    Slot& slot = slots.at(index);
    Slot::State expected = Slot::State::free;
    if (path.size() < slot.path.size() &&
        slot.state.compare_exchange_strong(expected, Slot::State::filling)) {
      slot.path.at(path.copy(slot.path.data(), path.size())) = '\0';
      slot.state = Slot::State::ready;
      return index;
    }
  }
  return std::nullopt;
}

void remove_folder(const char* path) {
  const int folder = ::open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder >= 0) {
    for (const char* name : {source_name, result_name, log_name}) {
      ::unlinkat(folder, name, 0);
    }
    ::close(folder);
    ::rmdir(path);
  }
}

std::string temporary_folder() {
  const std::string folder(environment("TMPDIR"));
  if (folder.empty()) {
    return "/tmp";
  }
  return folder.starts_with('/') ? folder : "./" + folder; // Or it could pass for an option.
}

} // namespace

ScratchFolder::ScratchFolder(std::string_view source)
    : path_(temporary_folder() + "/warpfit-XXXXXX") {
  if (::mkdtemp(path_.data()) == nullptr) {
    const std::string cause = std::generic_category().message(errno);
    throw Error("cannot make a temporary folder in " + temporary_folder() + ": " + cause);
  }
  slot_ = remember(path_);
  std::ofstream file(source_path(), std::ios::binary);
  file << source;
  file.close();
  if (!file) {
    const std::string cause = std::generic_category().message(errno);
    remove();
    throw Error("cannot write " + source_path() + ": " + cause);
  }
}

ScratchFolder::~ScratchFolder() { remove(); }

void ScratchFolder::remove() {
  remove_folder(path_.c_str());
  if (slot_) {
    slots.at(*slot_).state = Slot::State::free;
  }
}

std::string ScratchFolder::source_path() const { return path_ + '/' + source_name; }
std::string ScratchFolder::result_path() const { return path_ + '/' + result_name; }
std::string ScratchFolder::log_path() const { return path_ + '/' + log_name; }

void ScratchFolder::discard_all() {
  for (const Slot& slot : slots) {
    if (slot.state == Slot::State::ready) {
      remove_folder(slot.path.data());
    }
  }
}

} // namespace warpfit::detail
