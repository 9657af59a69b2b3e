// Judges a build against its budgets and its baseline.
#pragma once

#include "compare/change.hpp"
#include "compare/ledger.hpp"

#include <warpfit/fits.hpp>

namespace warpfit::detail {

/// Each step adds to the ledger. Everything passed in outlives it.
class Gate {
public:
  /// `baseline` may be null, or `build` itself to accept every flaw. The options must be valid.
  Gate(const Listing& build, const Listing* baseline, Ledger& ledger);

  /// Regressions against the baseline, the kernels that only one side has, then each kernel's
  /// launch and budgets.
  void judge_kernels();

  /// What `fits` found for a GPU that the config requires. Call it after `judge_kernels`.
  void judge_coverage(const GpuFit& fit, bool allow_partial);

private:
  /// A kernel as the baseline has it.
  struct Earlier {
    KernelResources figures;
    Plan plan;
    bool recorded = false; ///< Otherwise the plan is at today's launch, for want of its own.
    std::string launch_change;
  };

  /// How a kernel misses a budget, over the block sizes that are tried.
  struct Misses {
    const Plan* least_at = nullptr; ///< Where it misses by the least. Null if it never does.
    double least = 0;
    std::vector<std::string> failing_sizes; ///< Those at which the baseline does not excuse it.
    std::string launch_change;
  };

  void judge_changes();
  void judge_regression(const Regression& regression, const PairChange& found);
  void judge_launch(const Row& row, const Plan& plan);
  [[nodiscard]] const Row*& older_of(const Row& row);
  [[nodiscard]] std::optional<Earlier> baseline_of(const Row& now);
  [[nodiscard]] bool failed_before(const Kernel& kernel, const Gpu& gpu);
  [[nodiscard]] bool could_launch_any(const Row& row, const Gpu* gpu);

  // In budget_verdicts.cpp.
  void judge_budget(const BudgetSpec& spec, const Limit& limit, const Row& row, const Plan& plan);
  [[nodiscard]] Misses find_misses(const BudgetSpec& spec, double limit, const Row& row,
                                   const std::vector<const Plan*>& plans);

  Sides sides_; ///< Its `before` is the baseline, which may be null.
  Ledger* ledger_;
  PlanCache planner_;
  RowList older_;                              ///< For each row, the baseline's. Null if it is new.
  std::unordered_set<const Row*> lost_launch_; ///< A regression says so already.
  /// The name and architecture of each kernel that has been found not to launch.
  std::set<std::pair<std::string_view, std::string_view>> unlaunchable_;
  /// The pairs by their newer kernel's name, file and architecture. Filled when it is first needed.
  std::map<std::array<std::string_view, 3>, const KernelPair*> pairs_by_name_;
};

/// A figure that only the baseline has could have grown unseen, so its kernel is left unchecked.
void require_figures(const std::vector<KernelPair>& pairs, Ledger& ledger);

/// The kernels that only the build, or only the baseline, has.
void judge_unpaired(const Sides& sides, Ledger& ledger);

} // namespace warpfit::detail
