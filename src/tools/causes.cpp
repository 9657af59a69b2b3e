#include "tools/causes.hpp"

#include "core/diagnostics.hpp"
#include "io/files.hpp"
#include "os/process.hpp"
#include "read/input.hpp"
#include "read/nvidia/code/instruction.hpp"
#include "read/nvidia/nvidia.hpp"
#include "read/nvidia/ptx.hpp"
#include "support/limits.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"
#include "tools/ptxas.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

namespace warpfit::detail {
namespace {

/// The folders that can hold `site-packages`: `lib/python3.12`, or on Windows `Lib`.
std::vector<std::string> python_libraries(const std::string& prefix) {
  if (!os::is_absolute(prefix)) {
    return {};
  }
  std::error_code ignored;
  std::vector<std::string> folders = os::list_folder(os::path_in(prefix, "lib"), ignored);
  std::erase_if(folders, [](const std::string& folder) {
    return !last_parts(folder, 1, "/").starts_with("python");
  });
  std::ranges::sort(folders);
  folders.push_back(os::path_in(prefix, "Lib"));
  return folders;
}

/// Each nvdisasm reads the cubins of only some toolkits, so all that are at hand are kept.
std::vector<std::string> find_nvdisasms(const ReportOptions& options) {
  std::vector<std::string> places{"nvdisasm"};
  if (const std::optional<std::string> nvcc = os::find_program("nvcc")) {
    places.push_back(os::path_in(os::folder_of(resolved(*nvcc)), "nvdisasm"));
  }
  for (const std::string& prefix :
       {options.python_prefix, os::environment("VIRTUAL_ENV"),
        os::folder_of(os::folder_of(os::find_program("python3").value_or("")))}) {
    for (const std::string& library : python_libraries(prefix)) {
      for (const char* package : {"nvidia/cu13", "triton/backends/nvidia"}) {
        places.push_back(fmt::format("{}/site-packages/{}/bin/nvdisasm", library, package));
      }
    }
  }
  std::vector<std::string> found;
  for (const std::string& place :
       options.nvdisasm.empty() ? places : std::vector{options.nvdisasm}) {
    if (const std::optional<std::string> program = os::find_program(place)) {
      add_once(found, *program);
    }
  }
  if (found.empty() && !options.nvdisasm.empty()) {
    throw Error("--nvdisasm: " + in_quotes(options.nvdisasm) + " is not a program");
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

/// Scans the inputs for the units of the kernels that are wanted, which are known by their sizes.
class CauseReader {
public:
  CauseReader(Report& report, std::vector<std::string> programs)
      : report_(&report), programs_(std::move(programs)) {}

  std::vector<WantedCauses> wanted;

  void run(std::span<const Input> inputs) {
    const ScanOptions& first = report_->options.scan;
    ScanOptions again{.jobs = first.jobs, .shallow = first.shallow, .exclude = first.exclude};
    again.no_host_launches = true;
    again.select = [&](const CodeUnit& unit) { return select(unit); };
    again.inspect_binary = [&](auto bytes, auto kernels) { read_cubin(Bytes(bytes), kernels); };
    again.compile_ptx = [&](std::string_view text, const CodeEntry& entry) {
      read_ptx(text, entry);
      return std::vector<Kernel>();
    };
    scan(inputs, again); // The report has its diagnostics already.
    std::ranges::sort(warnings_, {}, &Diagnostic::message);
    add_diagnostics(report_->diagnostics, std::move(warnings_));
  }

private:
  [[nodiscard]] std::vector<bool> select(const CodeUnit& unit) const {
    std::vector<bool> chosen(unit.entries.size());
    for (const WantedCauses& one : wanted) {
      const Kernel& kernel = report_->kernels[one.row];
      const CodeUnit& own = report_->units[kernel.unit];
      if (unit.file == own.file && std::ranges::equal(unit.entries, own.entries, is_same_entry)) {
        chosen[kernel.entry] = chosen[kernel.entry] || kernel.has_lines;
        if (const std::optional<std::size_t> ptx = ptx_beside(kernel, own); ptx && one.shared) {
          chosen[*ptx] = true;
        }
      }
    }
    return chosen;
  }

  void read_ptx(std::string_view text, const CodeEntry& entry) {
    const PtxSharedMemory module(text);
    for (const WantedCauses& one : wanted) {
      const Kernel& kernel = report_->kernels[one.row];
      const CodeUnit& unit = report_->units[kernel.unit];
      if (const auto ptx = ptx_beside(kernel, unit);
          one.shared && ptx && is_same_entry(entry, unit.entries[*ptx])) {
        add_variables(one.row, module, *ptx == kernel.entry || entry.arch == source_arch(kernel));
      }
    }
  }

  void read_cubin(Bytes bytes, std::span<const Kernel> found) {
    const OpenCubin cubin(Blob::borrow(bytes));
    const std::string ptx = embedded_ptx(cubin.elf);
    std::optional<PtxSharedMemory> module;
    std::vector<std::size_t> rows;
    std::vector<Kernel> traced;
    for (const WantedCauses& one : wanted) {
      const Kernel& kernel = report_->kernels[one.row];
      const bool here = std::ranges::any_of(found, [&](const Kernel& other) {
        return other.name == kernel.name && other.arch == kernel.arch &&
               other.code_bytes == kernel.code_bytes && other.file == kernel.file;
      });
      if (here && one.shared) {
        add_variables(one.row, module ? *module : module.emplace(ptx), true);
      }
      if (here && one.registers) {
        rows.push_back(one.row);
        traced.push_back(kernel);
      }
    }
    if (!traced.empty()) {
      add_peaks(cubin, bytes, rows, traced);
    }
  }

  void add_peaks(const OpenCubin& cubin, Bytes bytes, const std::vector<std::size_t>& rows,
                 const std::vector<Kernel>& kernels) try {
    const auto peaks = register_peaks(cubin, kernels, [&](const auto& symbols) {
      return life_ranges(programs_, bytes, symbols, kernels.front().toolkit);
    });
    const std::scoped_lock lock(mutex_);
    for (const std::size_t row : rows) {
      report_->causes[row].register_peak = peaks.at(report_->kernels[row].name);
    }
  } catch (const Error& error) {
    const std::scoped_lock lock(mutex_);
    warnings_.push_back(
        {Severity::warning, "no_register_peak", "",
         std::string("nvdisasm did not show which lines hold the registers: ") + error.what()});
  }

  /// PTX for another architecture may have other variables, so it counts only if they add up. So
  /// that the order of threads does not matter, what adds up is never replaced.
  void add_variables(std::size_t row, const PtxSharedMemory& module, bool is_source) {
    const Kernel& kernel = report_->kernels[row];
    auto variables = module.variables_of(kernel);
    const std::scoped_lock lock(mutex_);
    auto& known = report_->causes[row].shared_variables;
    if (variables && !variables->empty() && (is_source || variables->front().offset) &&
        (!known || !known->front().offset)) {
      known = std::move(variables);
    }
  }

  Report* report_;
  std::vector<std::string> programs_;
  std::vector<Diagnostic> warnings_;
  std::mutex mutex_;
};

} // namespace

void read_causes(Report& report, std::span<const Input> inputs, std::span<const std::size_t> rows,
                 const std::function<void(WantedCauses&)>& narrow) {
  const std::vector<std::string> programs = find_nvdisasms(report.options);
  std::vector<Input> lasting;
  std::ranges::copy_if(inputs, std::back_inserter(lasting), [](const Input& input) {
    const os::FileStatus status = is_on_disk(input) ? os::status_of(input.path) : os::FileStatus{};
    return input.bytes || status.is_regular() || status.is_folder();
  });
  CauseReader reader(report, programs);
  for (const std::size_t row : rows) {
    const Kernel& kernel = report.kernels[row];
    const std::optional<NvidiaTarget> target = parse_nvidia_target(kernel.arch);
    if (!target || target->sm < first_decoded_sm || kernel.unit >= report.units.size()) {
      continue;
    }
    std::vector<std::string> needs;
    if (kernel.origin != Origin::binary || lasting.empty()) {
      needs.emplace_back("explain a binary file built with -lineinfo");
    } else if (!kernel.has_lines) {
      needs.emplace_back("build with -lineinfo");
    }
    if (programs.empty()) {
      needs.emplace_back("install the CUDA toolkit's nvdisasm");
    }
    report.causes[row].peak_needs = listed(needs);
    WantedCauses wanted{row, needs.empty(),
                        kernel.static_shared_bytes > 0 &&
                            (kernel.has_lines || ptx_beside(kernel, report.units[kernel.unit]))};
    if ((wanted.registers || wanted.shared) && reader.wanted.size() <= limits::traced_kernels) {
      narrow(wanted);
      if (wanted.registers || wanted.shared) {
        reader.wanted.push_back(wanted);
      }
    }
  }
  if (reader.wanted.size() > limits::traced_kernels) {
    reader.wanted.pop_back();
    report.diagnostics.push_back(
        {Severity::note, "causes_left_out", "",
         fmt::format("only the worst {} kernels have their registers and shared memory traced; "
                     "choose others with --kernel",
                     limits::traced_kernels)});
  }
  if (!reader.wanted.empty()) {
    reader.run(lasting);
  }
}

} // namespace warpfit::detail
