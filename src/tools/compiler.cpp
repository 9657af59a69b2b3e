// The user's file is never changed. A header that the compiler includes first makes `__global__`
// carry the bounds to try, and the file's own bounds vanish. That gives the figures of the edited
// source.
#include "tools/compiler.hpp"

#include "io/bytes.hpp"
#include "names/stable.hpp"
#include "support/lists.hpp"

namespace warpfit::detail {
namespace {

/// These say which files to write. A sweep decides that itself, so they are dropped.
constexpr std::string_view output_switches =
    "-c --compile -dw --device-w -ptx --ptx -cubin --cubin -fatbin --fatbin -MD "
    "--generate-dependencies-with-compile -MMD --generate-nonsystem-dependencies-with-compile -MP "
    "--generate-dependency-targets -keep --keep -save-temps --save-temps -shared --shared";
constexpr std::string_view output_options =
    "-o --output-file -odir --output-directory -MF --dependency-output -MT "
    "--dependency-target-name -keep-dir --keep-dir -time --time -x --x -MQ -MJ";
/// Their values are for another tool, and can look like nvcc's own options.
constexpr std::string_view forwarding_options =
    "-Xcompiler --compiler-options -Xptxas --ptxas-options -Xlinker --linker-options -Xnvlink "
    "--nvlink-options -Xfatbin -Xcudafe -Xcicc";
constexpr std::string_view target_options =
    "-arch --gpu-architecture -code --gpu-code -gencode --generate-code";
constexpr std::string_view clang_target_options = "--offload-arch --cuda-gpu-arch --amdgpu-target";
constexpr std::string_view link_time_switches = "-dlto --dlink-time-opt -lto -flto -foffload-lto";

std::string absolute_path(const std::string& path) {
  std::string whole = os::absolute_path(path);
  if (whole.find_first_of("$`\"\\\n") != std::string::npos) {
    throw Error("the compiler hands paths to a shell, which would misread " + in_quotes(whole));
  }
  return whole;
}

/// `-ok.o` is told by its ending from options such as `-objtemp`.
bool names_output(std::string_view word) {
  return is_one_of(word, output_switches) ||
         (word.starts_with("-o") && ends_with_any(word, {".o", ".obj"}));
}

enum class CompilerKind : std::uint8_t { nvcc, nvcc_wrapper, clang };

/// A compiler is known by the name of its file.
std::optional<CompilerKind> kind_of(const std::string& program) {
  const std::string_view name = last_parts(program, 1, "/");
  if (name == "nvcc_wrapper") {
    return CompilerKind::nvcc_wrapper;
  }
  if (name == "nvcc" || name == "nvcc.exe" || name.starts_with("nvcc-")) {
    return CompilerKind::nvcc;
  }
  return contains_any(name, {"clang", "hipcc"}) ? std::optional(CompilerKind::clang) : std::nullopt;
}

/// Removes the compiler from the command, with any launcher such as ccache, and returns it. Empty
/// for a compiler of an unknown kind.
std::string take_compiler(CompileCommand& command, const std::string& source,
                          const std::string& option) {
  std::vector<std::string>& words = command.words;
  const auto options = std::ranges::find_if(words, [&](const std::string& word) {
    return word.starts_with('-') || word.starts_with('@') ||
           is_same_file(command.folder, word, source);
  });
  const auto known = std::find_if(words.begin(), options, kind_of);
  const std::string last = options != words.begin() ? *(options - 1) : "";
  std::string found = known != options ? *known : "";
  words.erase(words.begin(), options);
  // Kokkos marks the commands that it hands to nvcc, though they name the host's compiler.
  if (found.empty() && std::ranges::count(words, "-DKOKKOS_DEPENDENCE") > 0 &&
      kind_of(option).value_or(CompilerKind::nvcc) == CompilerKind::nvcc &&
      std::ranges::none_of(words, [](auto& word) { return word.starts_with("--offload-arch"); })) {
    words.insert(words.begin(), {"-forward-unknown-to-host-compiler", "-ccbin=" + last});
    for (std::string& word : words) {
      word = word.starts_with("-std=gnu") ? "-std=c" + word.substr(8) : word;
    }
    return "nvcc";
  }
  return contains(found, "/") ? os::path_in(command.folder, found) : found;
}

/// The value of the option at `at`, which moves on if that is the next word.
std::string take_value(const std::vector<std::string>& words, std::size_t& at) {
  const std::string& word = words[at];
  if (const std::size_t equals = word.find('='); equals != std::string::npos) {
    return word.substr(equals + 1);
  }
  if (++at == words.size()) {
    throw Error("the compiler's " + word + " needs a value");
  }
  return words[at];
}

std::string find_compiler(const std::string& option, const std::string& otherwise) {
  if (const std::optional<std::string> found = find_tool("--nvcc", option, otherwise)) {
    return absolute_path(*found);
  }
  throw Error("a sweep of this source needs " + otherwise + ": put it on the path or give --nvcc");
}

std::string bounds_header(const std::string& attribute) {
  // HIP defines these macros in a header, which must come first so as not to undo this.
  constexpr std::string_view start = R"(#ifdef __HIP__
#define WARPFIT_RUNTIME <hip/hip_runtime.h>
#if __has_include(WARPFIT_RUNTIME)
#include WARPFIT_RUNTIME
#endif
#define WARPFIT__launch_bounds__(n, waves) amdgpu_flat_work_group_size(1, n), amdgpu_waves_per_eu(waves)
#else
#define WARPFIT__launch_bounds__(...) launch_bounds(__VA_ARGS__)
#define WARPFIT__maxnreg__(n) maxnreg(n)
#endif
#undef __launch_bounds__
#define __launch_bounds__(...)
#undef __maxnreg__
#define __maxnreg__(...)
#undef __global__
)";
  // A kernel cannot have `__launch_bounds__` beside `__block_size__` either.
  const bool is_cap = attribute.starts_with("__maxnreg__");
  return std::string(start) +
         (is_cap ? "" : "#undef __block_size__\n#define __block_size__(...)\n") +
         "#define __global__ __attribute__((global)) __attribute__((WARPFIT" + attribute + "))\n";
}

} // namespace

Compiler::Compiler(const std::string& source, const SweepOptions& options,
                   std::vector<Diagnostic>& notes)
    : source_(absolute_path(source)) {
  const bool for_amd =
      source.ends_with(".hip") || only_vendor(options.gpus, &Gpu::vendor) == Vendor::amd;
  std::string of_build = for_amd ? "hipcc" : "nvcc";
  CompileCommand command;
  if (!options.compile_commands.empty()) {
    command = find_compile_command(options.compile_commands, source);
    const std::string first = command.words.empty() ? "" : command.words.front();
    of_build = take_compiler(command, source, options.nvcc);
    if (of_build.empty() && options.nvcc.empty()) {
      throw Error("-p: the build compiles " + source + " with " + in_quotes(first) +
                  "; name the nvcc, nvcc_wrapper, clang or hipcc behind it with --nvcc");
    }
    if (command.others > 0) {
      notes.push_back({Severity::note, "several_commands", source,
                       "the build compiles it more than once; these figures are for the first"});
    }
  }
  folder_ = command.folder;
  program_ = find_compiler(options.nvcc, of_build);
  is_clang_ = kind_of(program_) == CompilerKind::clang;
  std::ranges::copy(options.compiler_flags, std::back_inserter(command.words));
  command.words = with_response_files(std::move(command.words), folder_);
  add_flags(kind_of(program_) == CompilerKind::nvcc_wrapper ? unwrap(command.words)
                                                            : command.words);
  // For AMD, relocatable code is bitcode, which has no registers yet.
  if (for_amd || (!targets_.empty() && vendor_of(targets_.front().arch) == Vendor::amd)) {
    link_time_optimised_ = std::erase(flags_, "-fgpu-rdc") > 0 || link_time_optimised_;
  }
  if (link_time_optimised_) {
    notes.push_back({Severity::warning, "provisional", source,
                     "the build optimises it at link time, which can give other figures"});
  }
  if (targets_.empty() && options.gpus.empty()) {
    if (is_clang_) {
      throw Error("no flag names an architecture; give --gpu");
    }
    notes.push_back({Severity::note, "default_architecture", source,
                     "no flag names an architecture, so this is nvcc's default; give --gpu"});
  }
}

/// Kokkos's wrapper would hand `-cubin` to the host's compiler, so it is asked what it would run.
std::vector<std::string> Compiler::unwrap(std::vector<std::string> words) {
  words.insert(words.begin(), {program_, "--show"});
  const Compilation job("");
  const std::optional<std::string> failure = job.run(words, folder_);
  const std::string printed = job.output();
  words = shell_words(split(trim(printed), '\n').back());
  if (failure || words.empty()) {
    throw Error(program_ + " --show failed: " + first_error(printed));
  }
  program_ = find_compiler("", words.front());
  return {words.begin() + 1, std::find(words.begin() + 1, words.end(), "&&")};
}

void Compiler::add_flags(const std::vector<std::string>& words) {
  std::string architecture;
  std::string codes;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::string name = words[at].substr(0, words[at].find('='));
    if (is_one_of(name, clang_target_options)) {
      const std::string list = take_value(words, at);
      for (const std::string_view arch : split(list, ',')) {
        add_once(targets_, {"--offload-arch=" + std::string(arch), std::string(arch)});
      }
    } else if (is_one_of(name, target_options)) {
      std::string text = take_value(words, at);
      std::erase_if(text, [](char c) { return std::string_view("[]\"'\\").find(c) < 5; });
      if (const std::size_t split = text.find(",code="); text.starts_with("arch=")) {
        add_targets(text.substr(5, split - 5), text_after(text, ",code="));
      } else {
        (name.ends_with("code") ? codes : architecture) = text;
      }
    } else {
      add_flag(words, at);
    }
  }
  if (!architecture.empty()) {
    add_targets(architecture, codes);
  }
}

/// Keeps or drops the flag at `at`, which names no target, and moves on to its value if it has one.
void Compiler::add_flag(const std::vector<std::string>& words, std::size_t& at) {
  const std::string& word = words[at];
  const std::string name = word.substr(0, word.find('='));
  if (!is_clang_ && is_one_of(name, forwarding_options)) {
    flags_.push_back(name + '=' + take_value(words, at));
  } else if (is_clang_ && (word.starts_with("-X") || word == "-mllvm") && word == name) {
    flags_.insert(flags_.end(), {word, take_value(words, at)});
  } else if (is_one_of(name, output_options)) {
    take_value(words, at);
  } else if (is_one_of(name, "-Werror --Werror")) { // For nvcc, a kind of warning may follow.
    if (!is_clang_ && word == name && at + 1 < words.size() && !words[at + 1].starts_with('-')) {
      ++at;
    }
  } else if (word == "-dc" || word == "--device-c") {
    flags_.emplace_back("-rdc=true");
  } else if (is_one_of(name, link_time_switches)) {
    link_time_optimised_ = true;
  } else if (!names_output(word) && !is_same_file(folder_, word, source_)) {
    flags_.push_back(word);
  }
}

void Compiler::add_targets(std::string_view architecture, std::string_view codes) {
  const auto number_of = [](std::string_view name) {
    return std::string(name.substr(name.find('_') + 1));
  };
  if (architecture.find('_') == std::string_view::npos) { // native, all or all-major.
    targets_.push_back({"-arch=" + std::string(architecture), ""});
    return;
  }
  for (const std::string_view code : split(codes.empty() ? architecture : codes, ',')) {
    const std::string real = "sm_" + number_of(code);
    if (!parse_nvidia_target(real)) {
      throw Error("the flags name " + in_quotes(code) + ", which is no architecture");
    }
    link_time_optimised_ = link_time_optimised_ || code.starts_with("lto_");
    const bool binary = !code.starts_with("compute_");
    if (const auto known = std::ranges::find(targets_, real, &CompileTarget::arch);
        known != targets_.end()) {
      known->binary = known->binary || binary;
    } else {
      targets_.push_back(
          {"-gencode=arch=compute_" + number_of(architecture) + ",code=" + real, real, binary});
    }
  }
}

std::vector<CompileTarget> Compiler::own_targets() const {
  for (const CompileTarget& target : targets_) {
    if (target.flag.starts_with("-arch=all") || (is_clang_ && !vendor_of(target.arch))) {
      throw Error("the flags have " + target.flag + "; choose what to sweep for with --gpu");
    }
  }
  return targets_.empty() ? std::vector<CompileTarget>(1) : targets_;
}

CompileTarget Compiler::target_for(const Gpu& gpu, std::vector<Diagnostic>& notes) const {
  if (gpu.arch.empty() || (!is_clang_ && gpu.vendor() != Vendor::nvidia)) {
    throw Error("--gpu: " + program_ + " cannot compile for " + gpu.name);
  }
  CodeUnit built{.vendor = gpu.vendor()};
  for (const CompileTarget& target : targets_) {
    if (target.binary && vendor_of(target.arch) == gpu.vendor()) {
      built.entries.push_back({.arch = target.arch});
    }
  }
  if (const std::optional<std::size_t> loaded = select_entry(built, gpu)) {
    return *std::ranges::find(targets_, built.entries[*loaded].arch, &CompileTarget::arch);
  }
  const std::string flag = (is_clang_ ? "--offload-arch=" : "-arch=") + gpu.arch;
  notes.push_back({Severity::note, "default_architecture", "",
                   "no flag builds machine code for the " + gpu.name + ", so this is with " + flag +
                       "; if your build has another target, sweep with its flags"});
  return {flag, gpu.arch};
}

std::vector<Kernel> Compiler::compile(const CompileTarget& target, const std::string& attribute,
                                      const std::vector<std::string>& kernels,
                                      bool with_host_code) const {
  const Compilation compilation(attribute.empty() ? "" : bounds_header(attribute));
  std::vector<std::string> arguments = {program_, "-include",
                                        absolute_path(compilation.source_path())};
  arguments.insert(arguments.end(), flags_.begin(), flags_.end());
  if (!target.flag.empty()) {
    arguments.push_back(target.flag);
  }
  if (is_clang_) {
    const bool hip = vendor_of(target.arch) == Vendor::amd;
    if (!with_host_code) {
      arguments.emplace_back("--cuda-device-only");
    }
    arguments.insert(arguments.end(), {"-c", "-x", hip ? "hip" : "cuda"});
  } else {
    // A name with a hash in it can differ from one compile to the next.
    if (std::ranges::all_of(kernels, [](auto& name) { return portable_name(name) == name; })) {
      for (const std::string& name : kernels) {
        arguments.push_back("-Xptxas=--entry=" + name);
      }
    }
    arguments.insert(arguments.end(), {"-Xptxas=-v", "-x", "cu", with_host_code ? "-c" : "-cubin"});
  }
  arguments.insert(arguments.end(), {"-o", absolute_path(compilation.cubin_path()), source_});
  if (const std::optional<std::string> log = compilation.run(arguments, folder_)) {
    throw ReadError("not_compiled", program_ + " cannot compile it" +
                                        (target.arch.empty() ? "" : " for " + target.arch) + ": " +
                                        first_error(*log));
  }
  return compilation.kernels();
}

} // namespace warpfit::detail
