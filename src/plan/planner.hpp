// Kernels and launches to plans, and plans to explanations.
#pragma once

#include "launch/sources.hpp"
#include "plan/caveats.hpp"
#include "support/numbering.hpp"

#include <warpfit/report.hpp>

#include <deque>

namespace warpfit::detail {

struct Planned {
  Plan plan;
  std::optional<Setup> setup; ///< What the plan was computed from. It points into the arguments.
  /// For a launch that ran: why the model would refuse it. Its occupancy is then unknown.
  std::optional<Problem> refusal;
};

/// `plan` without its checks: `launch` is resolved and valid, and what the vendor lacks is ignored.
/// The plan keeps the `layers` that it was resolved from.
Planned make_plan(const KernelResources& kernel, const Gpu* gpu, const LaunchLayer& launch,
                  LaunchRef layers = nullptr);

/// The same, resolving them first.
Plan plan_at(const KernelResources& kernel, const Gpu* gpu, const LaunchRef& launch);

/// `explain` without its checks.
Explanation explain_plan(Planned planned);

/// A plan from `plan_at`, in depth.
Explanation explain_plan(const KernelResources& kernel, const Gpu* gpu, const Plan& plan);

/// A plan that only repeats what was observed, for a launch that cannot be planned again. `like` is
/// any plan of that kernel. It is returned where either has no occupancy.
Plan plan_as_observed(const Observed& observed, const Plan& like);

/// Plans once for each distinct set of resources, GPU and launch. Not thread-safe.
class PlanCache {
public:
  /// `gpu` may be null, as for `plan`. It outlives the cache, which keeps the plan alive.
  const std::shared_ptr<const Plan>& plan(const KernelResources& kernel, const Gpu* gpu,
                                          const LaunchRef& launch);
  const std::shared_ptr<const Plan>& plan(const Row& row) {
    return plan(*row.kernel, row.gpu, row.launch);
  }

  /// Of every plan so far.
  [[nodiscard]] const UncheckedTally& unchecked() const { return unchecked_; }

private:
  struct Entry {
    KernelResources kernel;
    const Gpu* gpu;
    std::shared_ptr<const Plan> plan;
  };
  std::deque<Entry> entries_;
  Numbering numbering_;
  UncheckedTally unchecked_;
};

// The planner's own steps.

/// Each reason why the launch fails, with its cure.
void add_problems(const Setup& setup, Plan& plan);

/// Gives `setup` and `plan` the other kernel of `--beside`, if there is one and the launch works.
/// Throws `Error` if that kernel's blocks do not fit themselves.
void put_beside(const GpuLimits& limits, Setup& setup, Plan& plan);

/// The cure in Triton's own settings, for a kernel that it launches. Otherwise empty.
std::string triton_cure(const Setup& setup, const Violation& violation);

/// A budget's sentence, without its full stop.
std::string budget_clause(const Budget& budget, const Plan& plan);

/// Adds what is worth changing or knowing, the most important first. `explanation` has all but
/// this.
void advise(const Setup& setup, Explanation& explanation);

/// On a partly filled warp, and on how the grid fills the GPU. Requires a launch that works.
void add_launch_remarks(const Setup& setup, Explanation& explanation);

/// On spills, the stack, and code that is not linked yet.
void add_code_remarks(const KernelResources& kernel, Explanation& explanation);

/// Whether holding the kernel to `cap` registers, from `now`, is likely to spill, or to spill more.
bool may_spill(const KernelResources& kernel, Count now, Count cap);

/// "64 bytes", or "at least 64 bytes".
std::string spilled_bytes_text(const KernelResources& kernel);

/// Whether the resource costs the kernel warps: at its block size, or at a usual one if that is
/// unknown. Registers also count for a kernel that spills.
bool is_held_back(const KernelResources& kernel, const Explanation& explanation, Resource resource);

/// Throws `Error` unless `key` is a field that can be sorted on, with an optional direction.
void check_sort_key(std::string_view key);

/// The indices of the report's rows in that order. Ties keep theirs, and unknown values go last.
std::vector<std::size_t> sorted_rows(const Report& report, std::string_view key);

/// The order for people: as it is if `sort` gave it, and otherwise the worst first: by occupancy,
/// then spills, then stack.
std::vector<std::size_t> rows_for_people(const Report& report);

/// Leaves only `rows`, in that order.
void keep_rows(Report& report, const std::vector<std::size_t>& rows);

/// Whether the row is a kernel's second launch or a later one, and so no kernel to count.
inline bool is_further_launch(const Report& report, std::size_t row) {
  return row < report.launch_of.size() && report.launch_of[row] != 0;
}

} // namespace warpfit::detail
