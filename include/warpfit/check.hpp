// Budgets and a baseline: what `warpfit check` decides.
#pragma once

#include <warpfit/output.hpp>
#include <warpfit/report.hpp>

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpfit {

/// Limits for every kernel. Each is the flag of the same name, and wins over a config's rules.
struct Budgets {
  std::optional<double> min_occupancy; ///< 0 to 1.
  std::optional<Count> min_blocks_per_sm;
  std::optional<Count> max_registers;
  std::optional<Count> max_shared; ///< Bytes per block, static and dynamic.
  std::optional<Count> max_stack;  ///< Bytes per thread.
  std::optional<Count> max_spills; ///< Bytes per thread. On AMD, 4 for each spilled register.
};

/// Lets the kernels that an RE2 expression matches pass, whatever is wrong with them.
struct Waiver {
  std::string kernel;
  std::string reason;
};

struct CheckOptions {
  ReportOptions report; ///< `sort` and `top` must be unset.
  Budgets budgets;
  std::vector<Input> baseline; ///< An older build, or a saved JSON report.
  /// The share of its resident warps, 0 to 1, that a kernel may lose. Wins over a config's.
  std::optional<double> tolerance = std::nullopt;
  std::vector<Waiver> waive = {};
  bool fail_on_added = false;
  bool fail_on_removed = false;
};

/// One reason to fail, or one thing that could not be checked.
struct CheckViolation {
  /// A member of `Budgets`, a `Regression::code`, `gpu_not_covered`, `architecture_lost`,
  /// `kernel_added` or `kernel_removed`.
  std::string_view code;
  std::string message;
  std::string gpu;              ///< As in `Plan::gpu`.
  std::optional<Kernel> kernel; ///< Empty when the build as a whole is at fault.
  std::optional<double> limit;  ///< For a budget: what it allows, and what was found.
  std::optional<double> actual;
  std::optional<int> config_line; ///< Where the config sets the budget.
  /// For one that is excused by a waiver or a tolerance, and not by the baseline: why.
  std::string reason = {};
};

struct Check {
  bool complete = true; ///< False when any diagnostic is an error.
  std::vector<Diagnostic> diagnostics;
  std::vector<CheckViolation> violations; ///< Regressions first, the worst leading.
  /// Flaws that the baseline recorded and that are no worse, and those that are waived or
  /// tolerated. They do not fail the check.
  std::vector<CheckViolation> excused;
  std::size_t checked = 0;   ///< Kernels that were checked against something.
  std::size_t compared = 0;  ///< Those of them that the baseline has.
  std::string input_name;    ///< Internal: the inputs' paths.
  std::string config_name;   ///< Internal: empty without one, as is the next.
  std::string baseline_name; ///< Internal.
  bool baseline_updated = false;
  std::size_t changed = 0; ///< Kernels that differ from the baseline's, or did before an update.
  std::size_t added = 0;
  std::size_t removed = 0;
  /// What was neither judged nor waived. Each `message` is the reason, and `reason` is the same
  /// where it is particular to the kernel. For code whose kernels are
  /// not known, the kernel has only its `file` and `arch`.
  std::vector<CheckViolation> unchecked;
  /// The inputs that nothing supplied and that a judged figure rests on, as in a `Plan`.
  std::vector<std::string_view> assumptions;
  /// Internal: those of `checked` that are the same kernel again, on another GPU or launch.
  std::size_t repeats = 0;
  std::size_t gpu_count = 0; ///< Internal: how many GPUs were asked for.

  /// A check that could not be made in full has not passed.
  [[nodiscard]] bool passed() const { return complete && violations.empty() && unchecked.empty(); }
};

/// Throws `Error` for a bad option, and when there is no budget, required GPU or baseline to check
/// against. Trouble with an input, a rule that matches nothing and a budget on an unknown figure
/// are diagnostics, which leave the check incomplete.
Check check(std::span<const Input> inputs, const CheckOptions& options);

/// Accepts `inputs` as they are: checks them as their own baseline and, if that check passes,
/// saves them to `path`, whole or not at all. With a `kernel` filter, the file keeps its other
/// kernels. `options.baseline` is ignored. Throws `Error` rather than overwrite a file that is not
/// a saved report, is from a newer release, or was replaced by another update meanwhile.
Check update_baseline(std::span<const Input> inputs, const std::string& path,
                      const CheckOptions& options = {});

/// What `warpfit check` prints.
void write(const Check& check, const OutputOptions& options, const Writer& out);

} // namespace warpfit
