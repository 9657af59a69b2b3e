// This process, the programs that it runs, and the libraries that it loads.
#include "os/process.hpp"

#include "os/library.hpp"
#include "os/native.hpp"

#include <warpfit/error.hpp>

#include <dlfcn.h>
#include <fcntl.h>
#include <iconv.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sched.h>
#include <sys/prctl.h>
#endif

#include <algorithm>
#include <bit>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <thread>

namespace warpfit::detail::os {
namespace {

[[noreturn]] void throw_with_cause(const std::string& action, int cause) {
  throw Error(action + ": " + std::generic_category().message(cause));
}

void (*say_last_words)() = nullptr;

extern "C" void on_interrupt(int signal) {
  remove_temporaries();
  say_last_words();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

/// Runs in the child, where only what is safe in a signal handler may. Returns why it failed.
int become(const Program& program, char* const* arguments, [[maybe_unused]] pid_t parent) {
#ifdef __linux__
  // The parent may be killed outright. It may also have been already, before this takes effect.
  if (::prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || ::getppid() != parent) {
    return ESRCH;
  }
#endif
  const int input = ::open("/dev/null", O_RDONLY);
  const int output = ::open(program.output_path.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  if (input >= 0 && output >= 0 && ::dup2(input, STDIN_FILENO) >= 0 &&
      ::dup2(output, STDOUT_FILENO) >= 0 && ::dup2(output, STDERR_FILENO) >= 0 &&
      (program.folder.empty() || ::chdir(program.folder.c_str()) == 0)) {
    ::execv(*arguments, arguments);
  }
  return errno;
}

/// Its status as `waitpid` gives it, or nothing if it had to be stopped.
std::optional<int> wait_for(pid_t child, const Program& program) {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  const auto started = Clock::now();
  int status = 0;
  for (pid_t ended = 0; ended != child; ended = ::waitpid(child, &status, WNOHANG)) {
    if (const int cause = errno; ended < 0 && cause != EINTR) {
      throw_with_cause("cannot wait for " + program.arguments.front(), cause);
    }
    const auto spent = Clock::now() - started;
    if (spent > program.time_limit) {
      ::kill(child, SIGKILL);
      ::waitpid(child, nullptr, 0);
      return std::nullopt;
    }
    // The delay is at most a fiftieth of its time.
    std::this_thread::sleep_for(std::clamp<Clock::duration>(spent / 50, 200us, 100ms));
  }
  return status;
}

} // namespace

std::vector<std::string> command_line(int count, char** words) {
  const auto typed = std::span(words, static_cast<std::size_t>(count)).subspan(count > 0 ? 1 : 0);
  return {typed.begin(), typed.end()};
}

std::string utf8_from_utf16(std::string_view bytes) {
  std::string text(bytes.size() / 2 * 3, '\0');
  char* in = const_cast<char*>(bytes.data()); // NOLINT(*-const-cast): iconv only reads it.
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv_t converter = ::iconv_open("UTF-8", "UTF-16");
  ::iconv(converter, &in, &in_left, &out, &out_left);
  ::iconv_close(converter);
  text.resize(text.size() - out_left);
  return text.append(in, in_left);
}

std::string_view from_first(std::string_view text, std::string_view part) {
  const void* const found = text.empty() || part.empty()
                                ? text.data()
                                : ::memmem(text.data(), text.size(), part.data(), part.size());
  return found != nullptr ? text.substr(static_cast<const char*>(found) - text.data())
                          : std::string_view();
}

std::string environment(const char* name) {
  const char* const value = std::getenv(name); // NOLINT(concurrency-mt-unsafe): never set here.
  return value != nullptr ? value : "";
}

int available_cores() {
#ifdef __linux__
  // Containers and taskset narrow the affinity mask, which hardware_concurrency may ignore.
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) {
    return CPU_COUNT(&cores);
  }
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
}

void prefer_huge_pages([[maybe_unused]] std::span<std::byte> memory) {
#ifdef __linux__
  if (memory.size() >= std::size_t{4} << 20U) {
    // All of its pages, since a mapping that is advised only in part cannot grow without a copy.
    const std::size_t before = std::bit_cast<std::uintptr_t>(memory.data()) %
                               static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
    ::madvise(std::prev(memory.data(), static_cast<std::ptrdiff_t>(before)), before + memory.size(),
              MADV_HUGEPAGE);
  }
#endif
}

void handle_interrupts(void (*last_words)()) {
  say_last_words = last_words;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    // Under nohup, or in a shell's background, a signal that was ignored stays so.
    if (std::signal(signal, on_interrupt) == SIG_IGN) {
      std::signal(signal, SIG_IGN);
    }
  }
  std::signal(SIGPIPE, on_interrupt);
  std::signal(SIGXFSZ, SIG_IGN); // A file-size limit then shows as a failed write.
}

void remove_path(const char* path) {
  if (::unlink(path) != 0) {
    ::rmdir(path);
  }
}

std::string make_private_folder() {
  const std::string home = environment("TMPDIR").empty() ? "/tmp" : environment("TMPDIR");
  // Without `./`, a relative path could pass for an option.
  std::string path = (home.starts_with('/') ? home : "./" + home) + "/warpfit-XXXXXX";
  if (::mkdtemp(path.data()) == nullptr) {
    const int cause = errno;
    throw_with_cause("cannot make a temporary folder in " + home, cause);
  }
  return path;
}

std::optional<std::string> program_at(const std::string& path) {
  const bool runs = status_of(path).is_regular() && ::access(path.c_str(), X_OK) == 0;
  return runs ? std::optional(path) : std::nullopt;
}

std::optional<int> run(Program program) {
  const std::string& name = program.arguments.front();
  const std::string action =
      "cannot run " + name + (program.folder.empty() ? "" : " in " + program.folder);
  std::vector<char*> pointers(program.arguments.size() + 1);
  std::ranges::transform(program.arguments, pointers.begin(),
                         [](std::string& argument) { return argument.data(); });

  // A child that cannot start the program leaves the reason in this shared memory.
  void* page = ::mmap(nullptr, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);
  if (page == MAP_FAILED) {
    throw_with_cause(action, errno);
  }
  const std::shared_ptr<int> cause(static_cast<int*>(page),
                                   [](int* shared) { ::munmap(shared, sizeof(int)); });
  const pid_t parent = ::getpid();
  const pid_t child = ::fork();
  if (child < 0) {
    throw_with_cause(action, errno);
  }
  if (child == 0) {
    *cause = become(program, pointers.data(), parent);
    ::_exit(1);
  }
  const std::optional<int> status = wait_for(child, program);
  if (*cause != 0) {
    throw_with_cause(action, *cause);
  }
  if (status && !WIFEXITED(*status)) {
    throw Error(name + " was killed by signal " + std::to_string(WTERMSIG(*status)));
  }
  return status ? std::optional(WEXITSTATUS(*status)) : std::nullopt;
}

Library::Library(const std::string& name) : handle_(::dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) {
    throw Error(::dlerror());
  }
}

void* Library::find(const char* symbol) const { return ::dlsym(handle_, symbol); }

std::string Library::path_of(const char* symbol) const {
  Dl_info info = {};
  return ::dladdr(find(symbol), &info) != 0 ? info.dli_fname : "";
}

} // namespace warpfit::detail::os
