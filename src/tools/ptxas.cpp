#include "tools/ptxas.hpp"

#include "io/files.hpp"
#include "os/process.hpp"
#include "read/nvidia/ptx.hpp"
#include "support/limits.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"
#include "vendor/backend.hpp"

#include <algorithm>
#include <array>
#include <unordered_map>

namespace warpfit::detail {
namespace {

constexpr std::string_view override_flag = "--override-directive-values";

/// Windows allows 32,767 characters for a whole command line.
constexpr std::size_t longest_argument = 30'000;

/// `sm_90a` PTX compiles only for `sm_90a`, and the driver compiles any other for the plain target.
std::string target_for(std::string_view ptx, const std::string& arch) {
  const std::optional<PtxHeader> header = parse_ptx_header(ptx);
  const auto gpu = parse_nvidia_target(arch);
  if (!header) {
    return std::string(base_of(arch));
  }
  return NvidiaTarget{gpu.value_or(header->target).sm, header->target.suffix == 'a' ? 'a' : '\0'}
      .name();
}

/// CUDA 13 renamed sm_101 to sm_110, and each ptxas knows only one of the names.
std::optional<std::string> other_name(const std::string& target) {
  std::optional<NvidiaTarget> renamed = parse_nvidia_target(target);
  if (!renamed || (renamed->sm != 101 && renamed->sm != 110)) {
    return std::nullopt;
  }
  renamed->sm = renamed->sm == 101 ? 110 : 101;
  return renamed->name();
}

/// The stored options that change a kernel's resources. A file chooses them, so only known ones
/// with plain values pass: others could name a file to read or write.
std::vector<std::string> known_options(std::string_view stored) {
  constexpr auto switches = std::to_array<std::string_view>(
      {"-g", "--device-debug", "--dont-merge-basicblocks", "--return-at-end", "--compile-only",
       "-O0", "-O1", "-O2", "-O3", "--override-directive-values"});
  constexpr auto valued = std::to_array<std::string_view>(
      {"maxrregcount", "minnctapersm", "maxntid", "register-usage-level", "opt-level", "fmad",
       "allow-expensive-optimizations"});
  const auto is_plain = [](std::string_view value) {
    return value == "true" || value == "false" || consists_of(value, "0123456789,");
  };
  std::vector<std::string_view> words = split(stored, ' ');
  std::erase(words, "");
  std::vector<std::string> known;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string_view word = words[at];
    const std::size_t equals = word.find('=');
    std::string_view name = word.substr(0, equals);
    name.remove_prefix(std::min(name.find_first_not_of('-'), name.size()));
    const std::string_view next = at + 1 < words.size() ? words[at + 1] : "";
    const std::string_view value =
        equals == std::string_view::npos ? next : word.substr(equals + 1);
    if (std::ranges::count(switches, word) != 0) {
      known.emplace_back(word);
    } else if (std::ranges::count(valued, name) != 0 && is_plain(value)) {
      known.push_back("--" + std::string(name) + '=' + std::string(value));
    }
  }
  return known;
}

std::vector<std::string> arguments_for(const PtxasOptions& options) {
  std::vector<std::string> arguments = known_options(options.stored);
  if (options.register_cap) {
    arguments.push_back("--maxrregcount=" + std::to_string(*options.register_cap));
    arguments.emplace_back(override_flag);
  }
  std::string names;
  for (const std::string& name : options.kernels) {
    names.append(names.empty() ? "--entry=" : ",").append(name);
  }
  if (!names.empty() && names.size() <= longest_argument) {
    arguments.push_back(std::move(names));
  }
  return arguments;
}

/// The first line that gives a cause, without the temporary file's name.
std::string first_complaint(std::string_view log, const std::string& source) {
  std::string_view line;
  while (!log.empty() && !contains_any(line, {"error ", "fatal "})) {
    line = take_until(log, "\n");
  }
  take_prefix(line, "ptxas ");
  take_prefix(line, source + ", ");
  std::string text(line);
  const auto repeats = std::ranges::unique(text, [](char a, char b) { return a == ' ' && b == a; });
  text.erase(repeats.begin(), repeats.end());
  if (contains(text, "Unsupported .version") || contains(text, "for option 'gpu-name'")) {
    text += "; name another toolkit's ptxas with --ptxas";
  }
  return text.empty() ? "it gave no reason" : text;
}

/// Changes the arguments after a failure that has a way round it. Returns whether it did.
bool adjust(std::vector<std::string>& arguments, std::string_view log) {
  // ptxas 12.0 lacks the flag. The cap still holds for kernels without launch bounds.
  if (contains(log, override_flag.substr(2)) && std::erase(arguments, override_flag) != 0) {
    return true;
  }
  const bool relocatable = std::ranges::find(arguments, "--compile-only") != arguments.end();
  if (contains(log, "Unresolved extern") && !relocatable) {
    arguments.emplace_back("--compile-only");
    return true;
  }
  return false;
}

Scan scan_file(const std::string& path) {
  const Input input{path, std::nullopt};
  return scan({&input, 1}, {.jobs = 1});
}

constexpr const char* time_limit_variable = "WARPFIT_PTXAS_TIMEOUT";

std::chrono::seconds time_limit(int usual) try {
  const std::string text = os::environment(time_limit_variable);
  return std::chrono::seconds(text.empty() ? usual : parse_int(text, 1));
} catch (const Error& error) {
  throw Error(std::string(time_limit_variable) + ": " + error.what());
}

} // namespace

Compilation::Compilation(std::string_view source) {
  try {
    os::write_new_file(source_path(), source);
  } catch (const std::system_error& error) {
    throw Error("cannot write " + source_path() + ": " + error.code().message());
  }
}

std::optional<std::string> Compilation::run(const std::vector<std::string>& arguments,
                                            const std::string& folder, int seconds) const {
  const std::chrono::seconds limit = time_limit(seconds);
  const std::optional<int> status = os::run({arguments, folder, log_.path(), limit});
  if (!status) {
    throw Error(arguments.front() + " was stopped after " + counted(limit.count(), "second") +
                "; " + time_limit_variable + " sets that limit");
  }
  return status == 0 ? std::nullopt : std::optional(output());
}

std::string Compilation::output() const { return read_text_file(log_.path(), limits::text_bytes); }

std::vector<Kernel> Compilation::kernels() const {
  Scan cubin = scan_file(cubin_path());
  if (!cubin.complete) {
    throw Error("what the compiler wrote cannot be read: " + cubin.diagnostics.back().message);
  }
  std::unordered_map<std::string, Kernel> logged;
  for (const Kernel& kernel : scan_file(log_.path()).kernels) {
    logged[kernel.name] = kernel;
  }
  for (Kernel& kernel : cubin.kernels) {
    kernel.origin = Origin::compiled_here;
    if (const Kernel& account = logged[kernel.name]; !kernel.spill_bytes && account.spill_bytes) {
      kernel.spill_bytes = account.spill_bytes;
      kernel.spill_load_bytes = account.spill_load_bytes;
      kernel.least_spill_bytes.reset();
    }
    kernel.file.clear();
  }
  return std::move(cubin.kernels);
}

std::optional<std::string> find_ptxas(const std::string& option) {
  std::optional<std::string> path = os::find_program(option.empty() ? "ptxas" : option);
  if (!path && !option.empty()) {
    throw Error("--ptxas: '" + option + "' is not a program");
  }
  return path;
}

std::vector<Kernel> compile_ptx(const std::string& ptxas, std::string_view ptx,
                                const std::string& arch, const PtxasOptions& options) {
  const Compilation compilation(before_zero(ptx)); // A fatbin pads it with zeros.
  const std::string target = target_for(ptx, arch);
  std::vector<std::string> arguments = arguments_for(options);
  arguments.insert(arguments.begin(), {ptxas, "--verbose", "--gpu-name=" + target, "-o",
                                       compilation.cubin_path(), compilation.source_path()});
  std::optional<std::string> alias = other_name(target);
  while (const std::optional<std::string> log = compilation.run(arguments)) {
    if (alias && contains(*log, "for option 'gpu-name'")) {
      std::ranges::replace(arguments, "--gpu-name=" + target, "--gpu-name=" + *alias);
      alias.reset();
    } else if (!adjust(arguments, *log)) {
      throw ReadError("ptx_not_compiled", "ptxas cannot compile it for " + target + ": " +
                                              first_complaint(*log, compilation.source_path()));
    }
  }
  return compilation.kernels();
}

} // namespace warpfit::detail
