// Files to plans in one call: what `warpfit report` and `warpfit explain` print.
#pragma once

#include <warpfit/plan.hpp>
#include <warpfit/scan.hpp>

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace warpfit {

class Config;
class RecordedLaunches;

/// Each member is the command-line flag of the same name.
struct ReportOptions {
  std::vector<Gpu> gpus; ///< Empty: each kernel's own architecture. Several: a row for each.
  LaunchOptions launch;
  std::shared_ptr<const Config> config;
  std::string kernel; ///< An RE2 expression, unanchored, tried on stored and demangled names.
  /// A field name, worst first unless it ends in `:asc` or `:desc`. Empty keeps the order of the
  /// input, except that `top` then takes the lowest occupancy.
  std::string sort;
  std::optional<int> top; ///< `unlimited` also makes a long table list every row.
  std::string ptxas;      ///< Empty: look on the path, if PTX has to be compiled.
  ScanOptions scan;
  bool no_compile = false; ///< Never run ptxas.
  bool group = false;      ///< For people, one row for all of a template's instances.
  std::shared_ptr<const RecordedLaunches> launches; ///< From `load_launches`.
  std::string nvdisasm;      ///< For `find_causes`. Empty: look on the path, beside nvcc, and in
                             ///< Python's packages.
  std::string python_prefix; ///< Internal: that of the Python which runs this library.
};

struct Report {
  bool complete = true; ///< False when any diagnostic is an error.
  std::vector<Diagnostic> diagnostics;
  std::vector<Kernel> kernels;
  /// One for each kernel. Kernels with the same resources and launch share theirs.
  std::vector<std::shared_ptr<const Plan>> plans;
  std::vector<std::uint32_t>
      gpu_of;              ///< Internal: for each kernel, an index into `options.gpus`, if any.
  std::size_t matched = 0; ///< The kernels that there were before `top` shortened the list.
  ReportOptions options;   ///< What was asked.
  /// Internal: the report before `top` shortened it, kept where a table for people needs the rest:
  /// to name other files, architectures or failures, to count kernels that have several launches,
  /// or to fold several kernels into a row, with `group` or several GPUs. There `top` counts those
  /// rows.
  std::shared_ptr<const Report> uncut;
  std::vector<CodeUnit> units;          ///< Internal: where to find the kernels' code again.
  std::map<std::size_t, Causes> causes; ///< Internal: by kernel, from `find_causes`.
  /// Internal: for each of `kernels`, which of that kernel's launches it is, from 0. Empty if every
  /// kernel has one.
  std::vector<std::uint32_t> launch_of;
};

/// Scans `inputs` and plans every kernel. Throws `Error` for a bad option; trouble with an input
/// is a diagnostic.
Report report(std::span<const Input> inputs, const ReportOptions& options = {});

/// Reads the code of the report's worst kernels from `inputs` again, and runs nvdisasm on it, so
/// that `explain` gives their `causes`. `only_limits` looks only for what limits each kernel.
/// Trouble is a warning in the report. Throws `Error` if `options.nvdisasm` is no program.
void find_causes(Report& report, std::span<const Input> inputs, bool only_limits = false);

/// The report's kernel at `index`, in depth.
Explanation explain(const Report& report, std::size_t index);

} // namespace warpfit
