#include "tools/causes.hpp"

#include "core/diagnostics.hpp"
#include "read/input.hpp"
#include "read/nvidia/code/instruction.hpp"
#include "read/nvidia/nvidia.hpp"
#include "read/nvidia/ptx.hpp"
#include "support/lists.hpp"
#include "tools/ptxas.hpp"

#include <mutex>

namespace warpfit::detail {
namespace {

/// Each nvdisasm reads the cubins of only some toolkits, so all that are at hand are kept.
std::vector<std::string> find_nvdisasms(const ReportOptions& options) {
  if (!options.nvdisasm.empty()) {
    return {*find_tool("--nvdisasm", options.nvdisasm, "")};
  }
  std::vector<std::string> places{"nvdisasm"};
  if (const std::optional<std::string> nvcc = os::find_program("nvcc")) {
    places.push_back(os::path_in(os::folder_of(resolved(*nvcc)), "nvdisasm"));
  }
  for (const std::string& prefix :
       {options.python_prefix, os::environment("VIRTUAL_ENV"),
        os::folder_of(os::folder_of(os::find_program("python3").value_or("")))}) {
    // Packages are in `lib/python3.12`, or on Windows in `Lib`.
    std::error_code ignored;
    std::vector<std::string> libraries = os::list_folder(os::path_in(prefix, "lib"), ignored);
    std::ranges::sort(libraries);
    libraries.push_back(os::path_in(prefix, "Lib"));
    for (const std::string& library : libraries) {
      const std::string_view name = last_parts(library, 1, "/");
      if (os::is_absolute(prefix) && (name.starts_with("python") || name == "Lib")) {
        places.push_back(library + "/site-packages/nvidia/cu13/bin/nvdisasm");
        places.push_back(library + "/site-packages/triton/backends/nvidia/bin/nvdisasm");
      }
    }
  }
  std::vector<std::string> found;
  for (const std::string& place : places) {
    if (const std::optional<std::string> program = os::find_program(place)) {
      add_once(found, *program);
    }
  }
  return found;
}

std::string life_ranges(const std::vector<std::string>& programs, Bytes cubin,
                        const std::vector<std::uint32_t>& symbols, const std::string& toolkit) {
  std::vector<std::string> numbers;
  for (const std::uint32_t symbol : symbols) {
    add_once(numbers, std::to_string(symbol));
  }
  const Compilation job(cubin.text());
  std::optional<std::string> failure;
  for (const std::string& program : programs) {
    failure =
        job.run({program, "-c", "-lrm", "narrow", "-fun", join(numbers, ","), job.source_path()},
                "", limits::nvdisasm_seconds);
    if (!failure) {
      return job.output();
    }
  }
  throw Error(fmt::format("{} says {}; give --nvdisasm one from the code's own toolkit{}",
                          programs.back(),
                          in_quotes(trim(text_after(split(trim(*failure), '\n').back(), ":"))),
                          toolkit.empty() ? "" : ", CUDA " + toolkit));
}

std::string source_arch(const Kernel& kernel) {
  return kernel.virtual_sm ? NvidiaTarget{*kernel.virtual_sm}.name() : kernel.arch;
}

/// The PTX beside the kernel's binary: the one that it was compiled from, or else any.
std::optional<std::size_t> ptx_beside(const Kernel& kernel, const CodeUnit& unit) {
  std::optional<std::size_t> found;
  for (std::size_t at = 0; at < unit.entries.size(); ++at) {
    if (unit.entries[at].kind == CodeKind::ptx &&
        (!found || at == kernel.entry || unit.entries[at].arch == source_arch(kernel))) {
      found = at;
    }
  }
  return found;
}

bool is_same_entry(const CodeEntry& a, const CodeEntry& b) {
  return a.kind == b.kind && a.arch == b.arch && a.stored_bytes == b.stored_bytes;
}

/// A kernel whose causes are wanted.
struct Subject : WantedCauses {
  const Kernel& kernel;
  const CodeUnit& unit;
  Causes& causes;
  std::optional<std::size_t> ptx = ptx_beside(kernel, unit);
};

/// Scans the inputs for the subjects' units, which are known by their sizes.
struct CauseReader {
  std::vector<std::string> programs;
  std::vector<Subject> subjects;
  std::vector<Diagnostic> warnings;
  std::mutex mutex;

  void run(std::span<const Input> inputs, const ScanOptions& first) {
    ScanOptions again{.jobs = first.jobs, .shallow = first.shallow, .exclude = first.exclude};
    again.no_host_launches = true;
    again.select = [&](const CodeUnit& unit) { return select(unit); };
    again.inspect_binary = [&](auto bytes, auto kernels) { read_cubin(Bytes(bytes), kernels); };
    again.compile_ptx = [&](std::string_view text, const CodeEntry& entry) {
      const PtxSharedMemory module(text);
      for (const Subject& one : subjects) {
        if (one.shared && one.ptx && is_same_entry(entry, one.unit.entries[*one.ptx])) {
          add_variables(one, module,
                        one.ptx == one.kernel.entry || entry.arch == source_arch(one.kernel));
        }
      }
      return std::vector<Kernel>();
    };
    scan(inputs, again); // The report has its diagnostics already.
    std::ranges::sort(warnings, {}, &Diagnostic::message);
  }

  [[nodiscard]] std::vector<bool> select(const CodeUnit& unit) const {
    std::vector<bool> chosen(unit.entries.size());
    for (const Subject& one : subjects) {
      if (unit.file == one.unit.file &&
          std::ranges::equal(unit.entries, one.unit.entries, is_same_entry)) {
        chosen[one.kernel.entry] = chosen[one.kernel.entry] || one.kernel.has_lines;
        if (one.ptx && one.shared) {
          chosen[*one.ptx] = true;
        }
      }
    }
    return chosen;
  }

  void read_cubin(Bytes bytes, std::span<const Kernel> found) {
    const OpenCubin cubin(Blob::borrow(bytes));
    const std::string ptx = embedded_ptx(cubin.elf);
    std::optional<PtxSharedMemory> module;
    std::vector<Causes*> causes;
    std::vector<Kernel> traced;
    for (const Subject& one : subjects) {
      const bool here = std::ranges::any_of(found, [&](const Kernel& other) {
        return other.name == one.kernel.name && other.arch == one.kernel.arch &&
               other.code_bytes == one.kernel.code_bytes && other.file == one.kernel.file;
      });
      if (here && one.shared) {
        add_variables(one, module ? *module : module.emplace(ptx), true);
      }
      if (here && one.registers) {
        causes.push_back(&one.causes);
        traced.push_back(one.kernel);
      }
    }
    if (!traced.empty()) {
      add_peaks(cubin, bytes, traced, causes);
    }
  }

  void add_peaks(const OpenCubin& cubin, Bytes bytes, const std::vector<Kernel>& kernels,
                 const std::vector<Causes*>& causes) try {
    const auto peaks = register_peaks(cubin, kernels, [&](const auto& symbols) {
      return life_ranges(programs, bytes, symbols, kernels.front().toolkit);
    });
    const std::scoped_lock lock(mutex);
    for (std::size_t at = 0; at < kernels.size(); ++at) {
      causes[at]->register_peak = peaks.at(kernels[at].name);
    }
  } catch (const Error& error) {
    const std::scoped_lock lock(mutex);
    warnings.push_back(
        {Severity::warning, "no_register_peak", "",
         std::string("nvdisasm did not show which lines hold the registers: ") + error.what()});
  }

  /// PTX for another architecture may have other variables, so it counts only if they add up. So
  /// that the order of threads does not matter, what adds up is never replaced.
  void add_variables(const Subject& subject, const PtxSharedMemory& module, bool is_source) {
    auto variables = module.variables_of(subject.kernel);
    const std::scoped_lock lock(mutex);
    auto& known = subject.causes.shared_variables;
    if (variables && !variables->empty() && (is_source || variables->front().offset) &&
        (!known || !known->front().offset)) {
      known = std::move(variables);
    }
  }
};

} // namespace

void read_causes(Report& report, std::span<const Input> inputs, std::span<const std::size_t> rows,
                 const std::function<void(WantedCauses&)>& narrow) {
  CauseReader reader{find_nvdisasms(report.options)};
  std::vector<Input> lasting;
  std::ranges::copy_if(inputs, std::back_inserter(lasting), [](const Input& input) {
    const os::FileStatus status = is_on_disk(input) ? os::status_of(input.path) : os::FileStatus{};
    return input.bytes || status.is_regular() || status.is_folder();
  });
  for (const std::size_t row : rows) {
    const Kernel& kernel = report.kernels[row];
    if (sm_of(kernel.arch) < first_decoded_sm || kernel.unit >= report.units.size()) {
      continue;
    }
    std::vector<std::string> needs;
    if (kernel.origin != Origin::binary || lasting.empty()) {
      needs.emplace_back("explain a binary file built with -lineinfo");
    } else if (!kernel.has_lines) {
      needs.emplace_back("build with -lineinfo");
    }
    if (reader.programs.empty()) {
      needs.emplace_back("install the CUDA toolkit's nvdisasm");
    }
    report.causes[row].peak_needs = listed(needs);
    Subject one{{row, needs.empty()}, kernel, report.units[kernel.unit], report.causes[row]};
    one.shared = kernel.static_shared_bytes > 0 && (kernel.has_lines || one.ptx);
    if ((one.registers || one.shared) && reader.subjects.size() <= limits::traced_kernels) {
      narrow(one);
      if (one.registers || one.shared) {
        reader.subjects.push_back(one);
      }
    }
  }
  if (reader.subjects.size() > limits::traced_kernels) {
    reader.subjects.pop_back();
    report.diagnostics.push_back(
        {Severity::note, "causes_left_out", "",
         fmt::format("only the worst {} kernels have their registers and shared memory traced; "
                     "choose others with --kernel",
                     limits::traced_kernels)});
  }
  if (!reader.subjects.empty()) {
    reader.run(lasting, report.options.scan);
    add_diagnostics(report.diagnostics, std::move(reader.warnings));
  }
}

} // namespace warpfit::detail
