// One kernel against one budget. A block size that warpfit guessed decides nothing: the budget is
// then tried at each usual size at which the kernel launches.
#include "compare/gate.hpp"

namespace warpfit::detail {
namespace {

/// The row's plans at each usual size that launches, up to `most` threads.
std::vector<const Plan*> usual_plans(const Row& row, Count most, PlanCache& planner) {
  std::vector<const Plan*> plans;
  for (const Count size : usual_block_sizes) {
    const Plan* at = planner.plan(*row.kernel, row.gpu, guessing(*row.launch, size)).get();
    if (at->launchable() == true && size <= most) {
      plans.push_back(at);
    }
  }
  return plans;
}

} // namespace

Gate::Misses Gate::find_misses(const BudgetSpec& spec, double limit, const Row& row,
                               const std::vector<const Plan*>& plans) {
  Misses misses;
  std::optional<Earlier> before;
  for (const Plan* at : plans) {
    const std::optional<double> now = spec.measure(*row.kernel, *at).value;
    if (!now || !spec.is_worse(*now, limit)) {
      continue;
    }
    before = misses.least_at != nullptr ? before : baseline_of(row);
    if (misses.least_at == nullptr || spec.is_worse(misses.least, *now)) {
      misses.least_at = at;
      misses.least = *now;
    }
    const Plan* old = before ? &before->plan : nullptr;
    // Where both sizes are guesses, the baseline is measured at the same one.
    if (before && at->block_size_source == BlockSizeSource::compared && old->layers &&
        is_chosen(old->block_size_source)) {
      old = planner_.plan(before->figures, row.gpu, guessing(*old->layers, *at->block_size)).get();
    }
    if (const auto was = before ? spec.measure(before->figures, *old).value : std::nullopt;
        !was || spec.is_worse(*now, *was)) {
      misses.failing_sizes.push_back(grouped(at->block_size.value_or(0)));
    }
  }
  misses.launch_change = before ? before->launch_change : "";
  return misses;
}

void Gate::judge_budget(const BudgetSpec& spec, const Limit& limit, const Row& row,
                        const Plan& plan) {
  const Kernel& kernel = *row.kernel;
  const std::string_view why_unknown = spec.measure(kernel, plan).why_unknown;
  std::vector<const Plan*> plans;
  if (spec.follows_launch) {
    ledger_->note_assumptions(plan);
  }
  if (spec.follows_launch && plan.block_size_source == BlockSizeSource::best) {
    plans = usual_plans(row, sides_.options->launch.max_block.value_or(unlimited), planner_);
  }
  plans.resize(std::max<std::size_t>(plans.size(), 1), &plan);

  const auto [least_at, least, failing_sizes, launch_change] =
      find_misses(spec, *limit.value, row, plans);
  // A figure that is only a lower bound still fails if that bound is over the budget.
  if (!why_unknown.empty() && failing_sizes.empty()) {
    ledger_->leave_unchecked(row, {"unknown_figure", spec.key, std::string(why_unknown)});
  } else if (!failing_sizes.empty() && failing_sizes.size() < plans.size()) {
    ledger_->leave_unchecked(
        row,
        {"unknown_block_size", spec.key,
         "it depends on the block size; give that with --block, or for each kernel in "
         "warpfit.toml"},
        fmt::format("{} is missed at {} threads, and the block size is not known", spec.key,
                    listed(failing_sizes)));
  } else if (least_at != nullptr) {
    std::string text =
        (why_unknown.empty() ? "" : "at least ") + spec.missed_text(least, *limit.value, *least_at);
    text = with_cause(text, spec.follows_launch ? launch_change : "");
    text = with_cause(text, spec.key == "max_spills" ? spilling_lines(kernel) : "");
    ledger_->fail({spec.key, text, plan.gpu, kernel, limit.value, least, limit.config_line},
                  failing_sizes.empty());
  }
}

} // namespace warpfit::detail
