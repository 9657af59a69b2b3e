// The one way from inputs to kernels. A `Build` is read once and never changes. A `Listing` picks
// from it what each GPU loads and the filter matches, with a row for each launch.
#pragma once

#include "launch/sources.hpp"
#include "read/after/pool.hpp"
#include "read/saved_report.hpp"

#include <warpfit/report.hpp>

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpfit::detail {

/// What a command needs to have decoded.
struct Reading {
  bool saved_reports = false; ///< An input may be a saved report or a baseline.
  bool figures = true;        ///< The code that the options' GPUs load; with none, all binaries.
  /// Enough of the rest to know every kernel's name, and the code that any rule is for.
  bool names = false;
  std::span<const Gpu> covered = {}; ///< What these GPUs load and lack. PTX is only outlined.
  bool judges_covered = false;       ///< Unless this is set: those GPUs then get rows of their own.
};

struct Build {
  std::string name; ///< The inputs' paths.
  std::vector<CodeUnit> units;
  std::vector<CodeUnit> compilers;        ///< As in `Scan`.
  std::vector<Kernel> kernels;            ///< Those that were decoded, outlines included.
  std::shared_ptr<const KernelPool> pool; ///< In place of those, as in `ScanOptions`.
  std::vector<SavedKernel> saved;
  std::vector<std::string> saved_inputs; ///< The paths of the inputs that those are from.
  bool compiles_ptx = false;
  std::vector<Diagnostic> diagnostics;
};

/// Whether it stands for PTX that was not compiled. Only its name and bounds are known.
inline bool is_outline(const Kernel& kernel) {
  return kernel.origin == Origin::compiled_here && !kernel.registers;
}

/// Throws `Error` for a bad launch option or filter. `sort` and `top` are not used.
Build load_build(std::span<const Input> inputs, const ReportOptions& options,
                 const Reading& reading = {});

/// How much each of these matters to a command.
struct Severities {
  Severity uncompiled_ptx = Severity::warning;   ///< A GPU would load PTX, and there is no ptxas.
  Severity unmatched_launches = Severity::error; ///< A profile has none of the kernels.
  bool shows_plans = true; ///< Otherwise only verdicts, which few variants of a GPU change.
};

/// A kernel that has no figures on a GPU.
struct Unlisted {
  Row row;
  const CodeEntry* loaded = nullptr; ///< What is compiled at load time. Null if there is no code.
};

/// Its rows point into itself, and into the options that it was listed with.
struct Listing {
  Build build;
  std::vector<Row> rows;
  std::vector<Row> left_out;           ///< By `--kernel`. They have no launches.
  std::vector<Diagnostic> diagnostics; ///< With the build's.
  std::vector<Unlisted> unlisted;      ///< Among those that were decoded, whatever the filter says.
  std::deque<Kernel> retargeted;       ///< A log's kernels, as built for a GPU.

  /// Whether any was read, whatever the filter left.
  [[nodiscard]] bool has_kernels() const { return !rows.empty() || !left_out.empty(); }
};

/// Lists the kernels that each of the options' GPUs loads. If there are none, it lists every binary
/// for its own architecture, and then what each of `further` loads.
Listing list_kernels(Build read, const ReportOptions& options, const Severities& severities = {},
                     std::span<const Gpu> further = {});

/// Every kernel once, in order and numbered, as a pool has them. PTX counts by its outline.
std::vector<BriefKernel> every_kernel(const Build& build);

/// Lists those, for no GPU. Kernels that share their figures share their rows too. Its `build` is
/// empty.
Listing list_every_kernel(const Build& build, std::span<const BriefKernel> kernels,
                          const ReportOptions& options);

/// Loads and lists one side of a comparison. Finding no kernel, or PTX that cannot be compiled, is
/// an error.
Listing load_side(std::span<const Input> inputs, const ReportOptions& options,
                  Severity unmatched_launches, std::span<const Gpu> covered = {},
                  bool judges_covered = false);

/// Calls both. One thread reads a saved report, so if `older` is only those, they run at once.
void load_both(std::span<const Input> older, const ReportOptions& options,
               const std::function<void()>& load_older, const std::function<void()>& load_newer);

/// A caller's function need not be safe to call from several threads.
inline int planning_jobs(const ReportOptions& options) {
  return options.launch.dynamic_shared_for ? 1 : options.scan.jobs;
}

/// An error if the filter has left no kernel; otherwise one diagnostic of `severity` for each of
/// its patterns that matches none. `counts` says how many kernels there were.
std::vector<Diagnostic> idle_filter(const Listing& listing, const ReportOptions& options,
                                    Severity severity, bool counts = false);

/// One diagnostic of `severity` for each rule, and each pattern in a rule's list, that matches no
/// kernel. A rule for code that the GPUs do not load gets `out_of_view`, or nothing. If the build
/// was read with `names`, `knows_rest` says so, and such a rule must match that code. A waiver may
/// also be for a kernel of `older`.
struct IdleRules {
  Severity severity = Severity::warning;
  std::optional<Severity> out_of_view = std::nullopt;
  bool knows_rest = false;
  const Listing* older = nullptr;
};
std::vector<Diagnostic> unmatched_rules(const Listing& listing, const ReportOptions& options,
                                        const IdleRules& how = {});

/// Those of both sides, without the notes about the older one.
std::vector<Diagnostic> diagnostics_of(const Listing& before, const Listing& after);

std::vector<std::string_view> names_in(std::span<const Row> rows);

/// An index into the options' GPUs.
inline std::optional<std::size_t> gpu_index(const Row& row, const ReportOptions& options) {
  return row.gpu != nullptr && !options.gpus.empty()
             ? std::optional(static_cast<std::size_t>(row.gpu - options.gpus.data()))
             : std::nullopt;
}

/// The row's kernel as results have it: with its launch, if that is one of a list.
Kernel with_listed_launch(Kernel kernel, const Row& row);

/// The sites of a kernel that has been placed, with the text of each line whose file is unchanged.
/// Nothing if it has no line table.
std::optional<std::vector<LocalMemorySite>> sites_with_text(const Kernel& kernel);

/// Does the same for a peak's lines, after placing them in the repository.
void place_with_text(RegisterPeak& peak);

// The steps of `load_build`.

/// `options.scan`, narrowed to what is needed. The arguments outlive it.
ScanOptions scan_options_for(const ReportOptions& options, const Reading& reading, Build& build);

/// Adds a saved report's kernels. Trouble with it is a diagnostic.
void add_saved_report(const Input& input, const Blob& data, const ReportOptions& options,
                      Build& build);
/// What `read_saved_report` would give for the report's JSON.
SavedReport saved_form(const Report& report);

/// Each row's launch, with all of its settings, whichever kind of file it is from. Clears a `gpu`
/// that only repeats the architecture. Throws `ReadError` for a launch that is malformed.
std::vector<SavedLaunch> migrate(std::span<SavedRow> rows, const ReportOptions& today);

/// Whether its saved results hold for `gpu`, which may be null as for `plan`.
bool was_saved_for(const SavedKernel& kernel, const Gpu* gpu);

/// The saved kernels that each of `gpus` loads. With none, each architecture's once.
std::vector<Row> saved_rows(std::span<const SavedKernel> saved, std::span<const Gpu> gpus);

/// Makes the source paths that lie in the repository relative to it.
void place_in_repository(std::span<Kernel> kernels);
std::vector<LaunchSite> placed_in_repository(std::vector<LaunchSite> sites);

} // namespace warpfit::detail
