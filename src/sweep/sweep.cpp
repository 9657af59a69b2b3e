// What there is to sweep: a source file, or the PTX that an input holds.
#include "gpu/catalogue.hpp"
#include "names/kernel_name.hpp"
#include "names/pattern.hpp"
#include "read/input.hpp"
#include "read/nvidia/ptx.hpp"
#include "sweep/sweeper.hpp"
#include "tools/compiler.hpp"

#include <set>

namespace warpfit {
namespace detail {
namespace {

/// Runs `work`, and records it if the input makes it fail. A bad option is still thrown.
void attempt(Sweep& result, const std::string& file, const std::function<void()>& work) try {
  work();
} catch (const ReadError& error) {
  result.diagnostics.push_back({Severity::error, error.code(), file, error.what()});
}

/// Whether its bounds are not the user's to change.
bool is_library_kernel(const Kernel& kernel) {
  const std::optional<Functor> functor = functor_of(parse_stored(kernel.name));
  return kernel.launcher &&
         (kernel.launcher == Launcher::thrust || !functor || launcher_of(functor->owner));
}

std::vector<Kernel> kernels_to_sweep(std::vector<Kernel> kernels, const std::string& file,
                                     const SweepOptions& options, Sweep& result) {
  const KernelPattern pattern = kernel_filter(options.kernel);
  const auto left_out = std::erase_if(kernels, [&](const Kernel& kernel) {
    return options.kernel.empty() ? is_library_kernel(kernel) : !pattern.matches(kernel.name);
  });
  if (left_out > 0 && options.kernel.empty()) {
    add_diagnostics(result.diagnostics, {{Severity::note, "library_kernels", file,
                                          "the kernels of libraries such as Thrust and Kokkos are "
                                          "left out, unless --kernel names them"}});
  } else if (left_out > 0 && kernels.empty()) {
    throw ReadError("no_match", no_match(options.kernel).message);
  }
  if (kernels.empty()) {
    throw ReadError("no_gpu_code", "it defines no kernel; a template needs an instance");
  }
  for (Kernel& kernel : kernels) {
    kernel.file = file;
  }
  return kernels;
}

/// With their launches, unless only the device code compiles.
std::vector<Kernel> as_written(const Compiler& compiler, const CompileTarget& target,
                               const SweepOptions& options) try {
  return compiler.compile(target, "", {}, !options.no_host_launches);
} catch (const ReadError&) {
  return compiler.compile(target, "", {});
}

void sweep_source(const Input& input, const SweepOptions& options, Sweep& result) {
  if (!options.ptxas.empty()) {
    throw Error("--ptxas is for PTX; for a source file, choose the toolkit with --nvcc");
  }
  if (input.bytes || !os::status_of(input.path).is_regular()) {
    throw ReadError("unreadable", "there is no such source file");
  }
  const Compiler compiler(input.path, options, result.diagnostics);
  result.compiler = compiler.program();
  std::vector<CompileTarget> targets;
  targets.reserve(options.gpus.size());
  for (const Gpu& gpu : options.gpus) {
    targets.push_back(compiler.target_for(gpu, result.diagnostics));
  }
  targets = options.gpus.empty() ? compiler.own_targets() : targets;
  for (std::size_t index = 0; index < targets.size(); ++index) {
    attempt(result, input.path, [&] {
      const CompileTarget& target = targets[index];
      const SweepSubject subject = {
          true,
          kernels_to_sweep(as_written(compiler, target, options), input.path, options, result),
          [&](const RegisterLimit& limit, const std::vector<std::string>& names) {
            return compiler.compile(target, limit.attribute, names);
          }};
      sweep_subject(subject,
                    options.gpus.empty() ? find_gpu(subject.kernels.front().arch)
                                         : options.gpus[index],
                    options, result);
    });
  }
}

/// The one of a unit's PTX entries that `gpu` would compile, if it had no binary.
std::optional<std::size_t> ptx_for(CodeUnit unit, const Gpu& gpu) {
  for (CodeEntry& entry : unit.entries) {
    entry.kind = entry.kind == CodeKind::ptx ? entry.kind : CodeKind::obscured;
  }
  return select_entry(unit, gpu);
}

/// The PTX in an input, with outlines of the kernels to sweep.
struct PtxSweep {
  const SweepOptions& options;
  Sweep& result;
  KernelPattern pattern = kernel_filter(options.kernel);
  std::set<std::string> targets;  ///< Of all the PTX, read or not.
  std::optional<bool> has_kernel; ///< Empty if none of it was read.
  std::vector<std::string> texts; ///< Of the modules that have a kernel to sweep.
  Scan found;

  void read(const Input& input) {
    ScanOptions how{.jobs = 1, .exclude = options.exclude};
    how.no_host_launches = options.no_host_launches;
    how.wants_launches = [this](std::string_view name) { return pattern.matches(name); };
    how.select = [this](const CodeUnit& unit) { return choose(unit); };
    how.compile_ptx = [this](std::string_view text, const CodeEntry&) { return outline(text); };
    found = scan({&input, 1}, how);
    for (Diagnostic about : found.diagnostics) {
      if (about.code == "unknown_format") {
        about.message = "not a PTX file, a binary that holds PTX, or a source file";
      }
      if (about.severity == Severity::error || about.code == "excluded") {
        result.diagnostics.push_back(std::move(about));
      }
    }
    if (targets.empty() && found.complete) {
      throw ReadError("no_ptx", "it holds no PTX to recompile; sweep its source file instead");
    }
    if (has_kernel && texts.empty()) {
      throw ReadError(*has_kernel ? "no_match" : "no_gpu_code",
                      *has_kernel ? no_match(options.kernel).message : "the PTX defines no kernel");
    }
    if (texts.size() > limits::swept_modules) {
      throw ReadError("too_large", "it holds " + counted(std::ssize(texts), "PTX module") +
                                       ", too many to recompile; narrow them with --kernel");
    }
  }

  std::vector<bool> choose(const CodeUnit& unit) {
    std::vector<bool> chosen(unit.entries.size());
    for (std::size_t index = 0; index < chosen.size(); ++index) {
      const auto takes_it = [&](const Gpu& gpu) { return ptx_for(unit, gpu) == index; };
      if (unit.entries[index].kind == CodeKind::ptx) {
        targets.insert(unit.entries[index].arch);
        chosen[index] = options.gpus.empty() || std::ranges::any_of(options.gpus, takes_it);
      }
    }
    return chosen;
  }

  /// An outline has no code, so its `code_bytes` is free to say which text it is from.
  std::vector<Kernel> outline(std::string_view text) {
    std::vector<Kernel> kernels = outline_ptx(text);
    has_kernel = has_kernel == true || !kernels.empty();
    std::erase_if(kernels, [&](const Kernel& kernel) { return !pattern.matches(kernel.name); });
    for (Kernel& kernel : kernels) {
      kernel.code_bytes = std::ssize(texts);
    }
    if (!kernels.empty()) {
      texts.emplace_back(texts.size() < limits::swept_modules ? text : "");
    }
    return kernels;
  }

  /// Sweeps the modules that `gpu` would compile, or else each for its own target. Returns whether
  /// there were any.
  bool sweep_for(const Gpu* gpu) const {
    std::map<Count, std::vector<Kernel>> modules;
    for (const Kernel& kernel : found.kernels) {
      if (gpu == nullptr || ptx_for(found.units.at(kernel.unit), *gpu) == kernel.entry) {
        modules[kernel.code_bytes.value_or(0)].push_back(kernel);
      }
    }
    for (const auto& module : modules) {
      attempt(result, module.second.front().file, [&] { sweep_module(module.second, gpu); });
    }
    return !modules.empty();
  }

  void sweep_module(const std::vector<Kernel>& outlines, const Gpu* asked) const {
    const Kernel& first = outlines.front();
    const CodeEntry& entry = found.units.at(first.unit).entries.at(first.entry);
    const std::string& text = texts.at(static_cast<std::size_t>(*first.code_bytes));
    const Gpu gpu = asked != nullptr ? *asked : find_gpu(entry.arch);
    const auto compile = [&](std::optional<int> cap, const std::vector<std::string>& names) {
      return compile_ptx(result.compiler, text, gpu.arch, {cap, names, entry.ptxas_options});
    };
    std::vector<std::string> names(outlines.size());
    std::ranges::transform(outlines, names.begin(), &Kernel::name);
    const std::vector<Kernel> compiled = compile(std::nullopt, names);
    SweepSubject subject{
        .compile = [&](auto& limit, auto& some) { return compile(limit.cap, some); }};
    for (const Kernel& wanted : outlines) {
      const auto made = std::ranges::find(compiled, wanted.name, &Kernel::name);
      if (made == compiled.end()) {
        throw ReadError("ptx_not_compiled", "ptxas made no code for " + in_quotes(wanted.name));
      }
      Kernel& kernel = subject.kernels.emplace_back(*made);
      kernel.file = wanted.file;
      kernel.metadata = wanted.metadata;
      kernel.host_launches = wanted.host_launches;
    }
    sweep_subject(subject, gpu, options, result);
  }
};

void sweep_ptx(const Input& input, const SweepOptions& options, Sweep& result) {
  if (!options.compile_commands.empty() || !options.compiler_flags.empty() ||
      !options.nvcc.empty()) {
    throw Error("-p, --nvcc and flags after -- are for a source file, such as kernel.cu");
  }
  result.compiler = find_ptxas(options.ptxas).value_or("");
  if (result.compiler.empty()) {
    throw Error("a sweep needs ptxas, from the CUDA toolkit: put it on the path or give --ptxas");
  }
  PtxSweep ptx{options, result};
  ptx.read(input);
  if (options.gpus.empty()) {
    ptx.sweep_for(nullptr);
  }
  for (const Gpu& gpu : options.gpus) {
    if (!ptx.sweep_for(&gpu) && !ptx.targets.empty()) {
      result.diagnostics.push_back({Severity::error, "no_code_for_gpu", shown_name(input),
                                    "PTX for " + listed({ptx.targets.begin(), ptx.targets.end()}) +
                                        " does not run on " + gpu.name});
    }
  }
}

/// One source and one `__CUDA_ARCH__` serve `sm_90` and `sm_90a`, though only the latter's code can
/// show `setmaxnreg`. Bounds for the former would hang it.
void drop_plain_twins(Sweep& result) {
  const auto key_of = [](const KernelSweep& sweep) {
    const Kernel& kernel = sweep.steps.front().kernel;
    return std::pair(portable_name(kernel.name), std::string(base_of(kernel.arch)));
  };
  std::set<std::pair<std::string, std::string>> pooled;
  for (const KernelSweep& sweep : result.kernels) {
    if (sweep.steps.front().kernel.reconfigures_registers) {
      pooled.insert(key_of(sweep));
    }
  }
  std::erase_if(result.kernels, [&](const KernelSweep& sweep) {
    return !sweep.steps.front().kernel.reconfigures_registers && pooled.contains(key_of(sweep));
  });
}

} // namespace
} // namespace detail

Sweep sweep(const Input& input, const SweepOptions& options) {
  detail::kernel_filter(options.kernel); // A bad one fails before anything is compiled.
  detail::validate_for(options.launch, options.gpus);
  const bool from_source =
      detail::ends_with_any(input.path, {".cu", ".cuh", ".hip", ".cpp", ".cc", ".cxx"});
  Sweep result;
  detail::note_choices(options.gpus, detail::figures_used(options.launch), options.config.get(),
                       result.diagnostics);
  detail::attempt(result, detail::shown_name(input), [&] {
    (from_source ? detail::sweep_source : detail::sweep_ptx)(input, options, result);
  });
  detail::drop_plain_twins(result);
  result.complete = detail::is_complete(result.diagnostics);
  return result;
}

} // namespace warpfit
