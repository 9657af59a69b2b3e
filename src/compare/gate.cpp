#include "compare/gate.hpp"

namespace warpfit::detail {
namespace {

constexpr std::string_view hang_code = "register_pool_exceeded";

CheckViolation launch_failure(const Row& row, const Plan& plan, const std::string& cause = "") {
  return about_row("cannot_launch",
                   with_cause("cannot launch, as " + plan.problems.front().clause, cause), row);
}

std::string gap_text(const GpuFit& fit) {
  Count kernels = 0;
  for (const Gap& gap : fit.gaps) {
    kernels += std::ssize(gap.kernels);
  }
  const std::string where = " in " + counted(kernels, "kernel") + " (warpfit fits lists them)";
  return fmt::format("{} is required, but the build has no code for it{}{}", fit.gpu.name,
                     fit.code == Coverage::missing ? "" : where,
                     fit.flag.empty() ? "" : "; add " + fit.flag);
}

/// Why a launch that is not refused would never finish.
const Caveat* hang_of(const Plan& plan) {
  const auto found = std::ranges::find(plan.caveats, hang_code, &Caveat::code);
  return found != plan.caveats.end() ? &*found : nullptr;
}

} // namespace

Gate::Gate(const Listing& build, const Listing* baseline, Ledger& ledger)
    : sides_{baseline, &build, &ledger.options.report}, ledger_(&ledger),
      older_(build.rows.size()) {
  if (baseline == &build) {
    for (const Row& row : build.rows) {
      sides_.pairing.pairs.push_back({&row, &row});
    }
  } else if (baseline != nullptr) {
    sides_.pairing = pair_kernels(baseline->rows, build.rows, sides_.options->scan.jobs);
  }
  for (const KernelPair& pair : sides_.pairing.pairs) {
    older_of(*pair.after) = pair.before;
    ledger.result.compared += is_further(*pair.after, *sides_.options) ? 0U : 1U;
  }
}

const Row*& Gate::older_of(const Row& row) {
  return older_[static_cast<std::size_t>(&row - sides_.after->rows.data())];
}

void Gate::judge_kernels() {
  const bool has_baseline = sides_.before != nullptr;
  if (has_baseline && sides_.before != sides_.after) {
    require_figures(sides_.pairing.pairs, *ledger_);
    judge_changes();
    judge_unpaired(sides_, *ledger_);
  }
  RowList checked;
  for (const Row& row : sides_.after->rows) {
    if (repeats_own(row, *sides_.options)) {
      continue;
    }
    const Controls controls = ledger_->controls.of(*row.kernel);
    const auto plan = planner_.plan(row);
    // Whether it launches on a further GPU is a part of that GPU's coverage.
    if (!is_further(row, *sides_.options)) {
      judge_launch(row, *plan);
      if (controls.has_budget() || older_of(row) != nullptr) {
        checked.push_back(&row);
      }
    }
    for (std::size_t kind = 0; kind < budget_count; ++kind) {
      if (const std::optional<Limit>& limit = controls.budgets.at(kind); limit && limit->value) {
        judge_budget(budget_specs.at(kind), *limit, row, *plan);
      }
    }
    if ((controls.has_budget() || has_baseline) && row.kernel->provisional &&
        !row.kernel->calls_nothing) {
      ledger_->leave_unchecked(row, {"provisional", "",
                                     "linking can raise the figures of code that calls other "
                                     "functions; check the linked file"});
    }
  }
  ledger_->result.checked = checked.size();
  ledger_->result.repeats = checked.size() - count_kernels(checked);
}

void require_figures(const std::vector<KernelPair>& pairs, Ledger& ledger) {
  for (const KernelPair& pair : pairs) {
    const Kernel& was = *pair.before->kernel;
    const Kernel& now = *pair.after->kernel;
    const bool lacks_stack = was.stack_bytes && !now.stack_bytes && !now.dynamic_stack;
    if (lacks_stack || (was.static_shared_bytes && !now.static_shared_bytes)) {
      ledger.leave_unchecked(*pair.after,
                             {"unknown_figure", "the baseline",
                              fmt::format("the input does not give the {}; check the binary",
                                          lacks_stack ? "stack" : "shared memory")});
    }
  }
}

void Gate::judge_changes() {
  const ReportOptions& options = *sides_.options;
  Check& result = ledger_->result;
  for (const PairChange& found : compare_all(sides_.pairing.pairs, options, result.diagnostics)) {
    const Change& change = *found.change;
    const Row& row = *found.after;
    if (repeats_own(row, options) && repeats_own(*found.before, options)) {
      continue;
    }
    result.changed += is_further(row, options) ? 0U : 1U;
    ledger_->note_assumptions(change.after.plan);
    for (const Regression& regression : change.regressions) {
      judge_regression(regression, found);
    }
    if (const PlannedKernel& side = change.after.plan.occupancy ? change.before : change.after;
        !side.plan.occupancy) {
      ledger_->leave_unchecked(
          row, {"unknown_figure", "the baseline's occupancy", why_no_occupancy(side.kernel)});
    }
  }
}

void Gate::judge_regression(const Regression& regression, const PairChange& found) {
  const Change& change = *found.change;
  const Kernel& kernel = *found.after->kernel;
  // The plan has the older side's architecture where a log names none.
  CheckViolation violation{regression.code, regression.message, change.after.plan.gpu, kernel};
  if (regression.code == "cannot_launch") {
    lost_launch_.insert(found.after);
    unlaunchable_.emplace(kernel.name, kernel.arch);
  }
  const double tolerance =
      regression.code == "warps_lost" ? ledger_->controls.of(kernel).tolerance.value_or(0) : 0;
  if (tolerance > 0) {
    const SizeComparison worst = std::ranges::max(change.sizes, {}, share_lost);
    if (share_lost(worst) <= tolerance + share_rounding) {
      violation.reason = "within the tolerance of " + percent(tolerance);
    } else {
      violation.message +=
          fmt::format("; {} of its {}s are lost at {} threads, over the tolerance of {}",
                      percent(share_lost(worst)), words_for(change.after.plan).warp,
                      grouped(worst.after.block_size), percent(tolerance));
    }
  }
  ledger_->fail(std::move(violation));
}

void Gate::judge_launch(const Row& row, const Plan& plan) {
  if (plan.launchable() == false) {
    unlaunchable_.emplace(row.kernel->name, row.kernel->arch);
  }
  if (plan.launchable() == false && !lost_launch_.contains(&row)) {
    const auto before = baseline_of(row);
    ledger_->fail(launch_failure(row, plan, before ? before->launch_change : ""),
                  before && before->plan.launchable() == false &&
                      (before->recorded || could_launch_any(row, row.gpu)));
  }
  if (const Caveat* hang = hang_of(plan)) {
    const auto before = baseline_of(row);
    // A baseline without the counts of setmaxnreg shows no hang, and so does not excuse one.
    ledger_->fail(about_row(hang_code, hang->message, row),
                  before && hang_of(before->plan) != nullptr);
  }
  for (const Caveat& caveat : plan.caveats) {
    if (const CaveatKind& kind = kind_of(caveat); kind.unchecked) {
      ledger_->leave_unchecked(row, {kind.code, "the launch", caveat.message});
    }
  }
}

void Gate::judge_coverage(const GpuFit& fit, bool allow_partial) {
  if (fit.code == Coverage::missing || fit.code == Coverage::partial) {
    ledger_->fail({.code = "gpu_not_covered",
                   .message = gap_text(fit),
                   .gpu = fit.gpu.name,
                   .reason = fit.code == Coverage::partial && allow_partial ? accepted_gap : ""});
  }
  for (const auto& [kernel, plan, is_repeat] : fit.unlaunchable) {
    if (!unlaunchable_.contains({kernel.name, kernel.arch})) {
      ledger_->fail(launch_failure({&kernel, &fit.gpu}, plan), failed_before(kernel, fit.gpu));
    }
  }
}

/// A baseline excuses only what it recorded. So shared memory or a stack that it does not know
/// stays unknown, and on another GPU or at an unknown launch, its saved result stands for a plan.
std::optional<Gate::Earlier> Gate::baseline_of(const Row& now) {
  if (older_of(now) == nullptr) {
    return std::nullopt;
  }
  const Row& was = *older_of(now);
  if (&was == &now) {
    return Earlier{*now.kernel, *planner_.plan(now), true, ""};
  }
  const OlderLaunch launch = older_launch(was, now);
  Earlier before{completed(*was.kernel, *now.kernel), {}, true, launch.change};
  before.figures.static_shared_bytes = was.kernel->static_shared_bytes;
  before.figures.stack_bytes = was.kernel->stack_bytes;
  before.plan = *planner_.plan(before.figures, now.gpu, launch.launch);
  const SavedLaunch* saved = saved_launch(was);
  if (saved == nullptr || !saved->observed.blocks_per_sm) {
    before.recorded = before.plan.block_size_source == BlockSizeSource::host_code;
  } else if (!was_saved_for(*was.saved, now.gpu)) {
    before.plan = plan_as_observed(saved->observed, before.plan);
    before.launch_change +=
        fmt::format("{}the baseline was saved for {}", launch.change.empty() ? "" : ", and ",
                    was.saved->gpu.empty() ? was.saved->arch : was.saved->gpu);
  } else if (!saved->is_known || (saved->observed.blocks_per_sm > 0 &&
                                  before.plan.launchable() == false && !launch.evened_out)) {
    before.plan = plan_as_observed(saved->observed, before.plan);
  }
  return before;
}

/// An older build records no launch, and is taken to have had today's. That cannot be true of a
/// launch that even an empty kernel cannot have.
bool Gate::could_launch_any(const Row& row, const Gpu* gpu) {
  KernelResources empty{.arch = row.kernel->arch, .vendor = row.kernel->vendor, .registers = 1};
  empty.wave_size = row.kernel->wave_size;
  return planner_.plan(empty, gpu, row.launch)->launchable() != false;
}

/// `kernel` is a copy of one of the build's, or the outline of its PTX.
bool Gate::failed_before(const Kernel& kernel, const Gpu& gpu) {
  if (pairs_by_name_.empty()) {
    for (const KernelPair& pair : sides_.pairing.pairs) {
      const Kernel& now = *pair.after->kernel;
      pairs_by_name_.try_emplace({now.name, now.file, now.arch}, &pair);
      pairs_by_name_.try_emplace({now.name, now.file, ""}, &pair);
    }
  }
  auto found = pairs_by_name_.find({kernel.name, kernel.file, kernel.arch});
  found =
      found != pairs_by_name_.end() ? found : pairs_by_name_.find({kernel.name, kernel.file, ""});
  if (found == pairs_by_name_.end() || sides_.before == sides_.after) {
    return found != pairs_by_name_.end();
  }
  const Row& was = *found->second->before;
  if (const SavedLaunch* saved = saved_launch(was);
      saved != nullptr && saved->observed.blocks_per_sm) {
    return saved->observed.blocks_per_sm == 0 ||
           std::ranges::count(saved->cannot_launch_on, gpu.name) > 0;
  }
  const Row& now = *found->second->after;
  return planner_.plan(*was.kernel, &gpu, now.launch)->launchable() == false &&
         could_launch_any(now, &gpu);
}

} // namespace warpfit::detail
