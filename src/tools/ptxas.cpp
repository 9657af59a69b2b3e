#include "tools/ptxas.hpp"

#include "read/nvidia/ptx.hpp"

#include <unordered_map>

namespace warpfit::detail {
namespace {

constexpr std::string_view override_flag = "--override-directive-values";

/// Windows allows 32,767 characters for a whole command line.
constexpr std::size_t longest_argument = 30'000;

/// `sm_90a` PTX compiles only for `sm_90a`, and the driver compiles any other for the plain target.
NvidiaTarget target_for(std::string_view ptx, const std::string& arch) {
  const NvidiaTarget own = parse_ptx_header(ptx).value_or(PtxHeader{}).target;
  return {sm_of(arch) > 0 ? sm_of(arch) : own.sm, own.suffix == 'a' ? 'a' : '\0'};
}

/// The stored options that change a kernel's resources. A file chooses them, so only known ones
/// with plain values pass: others could name a file to read or write.
std::vector<std::string> known_options(std::string_view stored) {
  constexpr std::string_view switches =
      "-g --device-debug --dont-merge-basicblocks --return-at-end "
      "--compile-only -O0 -O1 -O2 -O3 --override-directive-values";
  constexpr std::string_view valued = "maxrregcount minnctapersm maxntid register-usage-level "
                                      "opt-level fmad allow-expensive-optimizations";
  std::vector<std::string_view> words = split(stored, ' ');
  std::erase(words, "");
  std::vector<std::string> known;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string_view word = words[at];
    std::string_view name = word.substr(0, word.find('='));
    name.remove_prefix(std::min(name.find_first_not_of('-'), name.size()));
    const std::string_view next = at + 1 < words.size() ? words[at + 1] : "";
    const std::string_view value = contains(word, "=") ? text_after(word, "=") : next;
    if (is_one_of(word, switches)) {
      known.emplace_back(word);
    } else if (is_one_of(name, valued) &&
               (is_one_of(value, "true false") || consists_of(value, "0123456789,"))) {
      known.push_back(fmt::format("--{}={}", name, value));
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
  if (const std::string names = join(options.kernels, ",");
      !names.empty() && names.size() <= longest_argument) {
    arguments.push_back("--entry=" + names);
  }
  return arguments;
}

/// Without the temporary file's name.
std::string first_complaint(std::string_view log, const std::string& source) {
  const std::string whole = first_error(log);
  std::string_view line = whole;
  take_prefix(line, "ptxas ");
  take_prefix(line, source + ", ");
  std::string text(line);
  const auto repeats = std::ranges::unique(text, [](char a, char b) { return a == ' ' && b == a; });
  text.erase(repeats.begin(), repeats.end());
  return contains_any(text, {"Unsupported .version", "for option 'gpu-name'"})
             ? text + "; name another toolkit's ptxas with --ptxas"
             : text;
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

std::string first_error(std::string_view log) {
  const std::vector<std::string_view> lines = split(trim(log), '\n');
  const auto found = std::ranges::find_if(lines, [](std::string_view line) {
    return contains_any(line, {"error:", "error #", "error  ", "fatal "});
  });
  const std::string_view line = found != lines.end() ? *found : lines.back();
  return line.empty() ? "it gave no reason" : std::string(line);
}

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

std::optional<std::string> find_tool(const char* flag, const std::string& option,
                                     const std::string& usual) {
  std::optional<std::string> path = os::find_program(option.empty() ? usual : option);
  if (!path && !option.empty()) {
    throw Error(fmt::format("{}: {} is not a program", flag, in_quotes(option)));
  }
  return path;
}

std::vector<Kernel> compile_ptx(const std::string& ptxas, std::string_view ptx,
                                const std::string& arch, const PtxasOptions& options) {
  const Compilation compilation(before_zero(ptx)); // A fatbin pads it with zeros.
  const NvidiaTarget target = target_for(ptx, arch);
  std::vector<std::string> arguments = arguments_for(options);
  arguments.insert(arguments.begin(), {ptxas, "--verbose", "--gpu-name=" + target.name(), "-o",
                                       compilation.cubin_path(), compilation.source_path()});
  // CUDA 13 renamed sm_101 to sm_110, and each ptxas knows only one of the names.
  bool has_other_name = target.sm == 101 || target.sm == 110;
  while (const std::optional<std::string> log = compilation.run(arguments)) {
    if (contains(*log, "for option 'gpu-name'") && std::exchange(has_other_name, false)) {
      arguments[2] =
          "--gpu-name=" + NvidiaTarget{target.sm == 101 ? 110 : 101, target.suffix}.name();
    } else if (contains(*log, "Unresolved extern") &&
               std::ranges::count(arguments, "--compile-only") == 0) {
      arguments.emplace_back("--compile-only");
    } else if (contains(*log, override_flag.substr(2)) &&
               std::erase(arguments, override_flag) > 0) {
      continue; // ptxas 12.0 lacks the flag. The cap still holds for kernels without launch bounds.
    } else {
      throw ReadError("ptx_not_compiled", "ptxas cannot compile it for " + target.name() + ": " +
                                              first_complaint(*log, compilation.source_path()));
    }
  }
  return compilation.kernels();
}

} // namespace warpfit::detail
