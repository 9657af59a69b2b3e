#include "compare/change.hpp"

#include "policy/rules.hpp"
#include "support/lists.hpp"
#include "support/parallel.hpp"

namespace warpfit {
namespace detail {
namespace {

constexpr FieldMeaning lost_code{.flaw = "architecture_lost"};

/// One build of the kernel, under its launch.
struct Side {
  KernelResources kernel;
  const Gpu* gpu;
  Plan own; ///< At the block size that `report` would give it.

  /// Whether it has one size and no other.
  [[nodiscard]] bool is_fixed() const { return !is_chosen(own.block_size_source); }
  [[nodiscard]] bool is_bounded() const {
    return own.block_size_source == BlockSizeSource::launch_bound;
  }
  [[nodiscard]] Count size() const { return own.block_size.value_or(0); }
  [[nodiscard]] Count bound() const { return kernel.launch_bound.value_or(unlimited); }

  /// At `wanted` threads if it can be launched so, or else at its own size.
  [[nodiscard]] Plan at(Count wanted) const {
    return wanted == size() || wanted > bound() || is_fixed()
               ? own
               : plan_at(kernel, gpu, guessing(*own.layers, wanted));
  }
};

struct PlanPair {
  Plan before;
  Plan after;
};

SizeComparison::Side summary_of(const Plan& plan) {
  const Occupancy occupancy = plan.occupancy.value_or(Occupancy{});
  return {plan.block_size.value_or(0), occupancy.blocks_per_sm, occupancy.warps_per_sm,
          occupancy.fraction()};
}

/// Both sides at each power of two that fits either. Failing that, at a size that does.
std::vector<PlanPair> at_powers_of_two(const Side& before, const Side& after, int max_block) {
  std::vector<PlanPair> plans;
  for (const Count size : usual_block_sizes) {
    if (size <= std::min({Count{max_block}, before.bound(), after.bound()})) {
      PlanPair pair{before.at(size), after.at(size)};
      if (pair.before.launchable() == true || pair.after.launchable() == true) {
        plans.push_back(std::move(pair));
      }
    }
  }
  if (const Count size = before.size() > 0 ? before.size() : after.size();
      plans.empty() && size > 0) {
    plans.push_back({before.at(size), after.at(size)});
  }
  return plans;
}

/// Plans both sides at the sizes to compare, and records in `change` what gave them.
std::vector<PlanPair> plans_to_compare(const Side& before, const Side& after,
                                       const LaunchOptions& options, bool new_launch,
                                       Change& change) {
  if (before.is_fixed() || after.is_fixed()) {
    const Side& leader = after.is_fixed() ? after : before;
    change.block_size_source = leader.own.block_size_source;
    // A kernel that was saved without a size is not compared below the usual ones. So if a size of
    // 32 is given now, it meets the older kernel at 64, and the warps that it loses count.
    const Count least = new_launch ? usual_block_sizes.front() : 0;
    return {{before.at(std::max(leader.size(), least)), after.at(leader.size())}};
  }
  if (before.is_bounded() || after.is_bounded()) {
    change.block_size_source = BlockSizeSource::launch_bound;
    const Count size = std::min(before.bound(), after.bound());
    // A bound is usually the size itself, so a kernel whose tile grew is not judged at the old one.
    return {before.is_bounded() && after.is_bounded() ? PlanPair{before.own, after.own}
                                                      : PlanPair{before.at(size), after.at(size)}};
  }
  return at_powers_of_two(before, after, options.max_block.value_or(unlimited));
}

bool is_launch(const FieldChange& field) { return field.difference.field == "launch"; }

/// Marks the fields whose resource stops the next block of the worse side's plan.
void mark_causes(const Plan& worse, std::vector<FieldChange>& fields) {
  for (FieldChange& field : fields) {
    field.is_cause |=
        is_launch(field) || std::ranges::count(worse.limiters, field.meaning->resource) > 0;
  }
}

/// Fills in the change's sizes, marks what moved them, and returns the plans to show.
PlanPair compare_sizes(const Side& before, const Side& after, const LaunchOptions& options,
                       std::vector<FieldChange>& fields, Change& change) {
  std::vector<PlanPair> plans;
  if (before.own.occupancy && after.own.occupancy) {
    const bool new_launch = std::ranges::any_of(fields, is_launch);
    plans = plans_to_compare(before, after, options, new_launch, change);
  }
  for (const PlanPair& pair : plans) {
    change.sizes.push_back({summary_of(pair.before), summary_of(pair.after)});
  }
  const SizeComparison* headline = headline_of(change);
  if (headline == nullptr) {
    return {before.own, after.own};
  }
  const double loss = share_lost(*headline);
  for (std::size_t size = 0; size < plans.size(); ++size) {
    if (share_lost(change.sizes[size]) * loss > 0) {
      mark_causes(loss > 0 ? plans[size].after : plans[size].before, fields);
    }
  }
  return std::move(plans[static_cast<std::size_t>(headline - change.sizes.data())]);
}

Effect effect_of(const Change& change, const std::vector<FieldChange>& fields, bool refuses) {
  if (!change.regressions.empty()) {
    return Effect::regressed;
  }
  if (refuses || !change.before.plan.occupancy || !change.after.plan.occupancy) {
    return Effect::unknown;
  }
  const bool better =
      std::ranges::any_of(change.sizes, [](const auto& size) { return share_lost(size) < 0; }) ||
      std::ranges::any_of(fields, [](const FieldChange& field) { return field.growth < 0; });
  return better ? Effect::improved : Effect::neutral;
}

/// The launches that the newer kernel refuses and the older one took. Empty if there are none.
std::string refused_launches(const KernelResources& was, const KernelResources& now) {
  constexpr int most_threads = usual_block_sizes.back();
  if (now.metadata.block_size) { // Its launcher follows the code.
    return "";
  }
  if (now.required_block_dims) {
    return was.required_block_dims == now.required_block_dims
               ? ""
               : "only blocks of " + dims_text(*now.required_block_dims) + " threads launch now";
  }
  const Count before = was.required_block_dims ? volume(*was.required_block_dims)
                                               : was.launch_bound.value_or(most_threads);
  return now.launch_bound.value_or(most_threads) < before && now.launch_bound
             ? "blocks of over " + grouped(*now.launch_bound) + " threads no longer launch"
             : "";
}

/// Likewise for grids, which must be whole clusters or be counted in them.
std::string refused_grids(const KernelResources& was, const KernelResources& now) {
  const Dim3 before = was.cluster_dims.value_or(Dim3{1});
  const Dim3 after = now.cluster_dims.value_or(Dim3{1});
  if (now.metadata.block_size || before == after) {
    return "";
  }
  if (now.grid_counts_clusters) {
    return "the same grid launches other blocks now";
  }
  const auto divides = [](Count part, Count whole) { return part > 0 && whole % part == 0; };
  return divides(after.x, before.x) && divides(after.y, before.y) && divides(after.z, before.z)
             ? ""
             : "only grids of whole clusters launch now";
}

/// A long one starts at the word before the first that differs.
std::string former_name(const Kernel& was, const Kernel& now) {
  constexpr std::size_t long_name = 80;
  constexpr std::size_t context = 16;
  const std::string old_name(parse_stored(stable_name(was.name)).bare());
  const std::string new_name(parse_stored(stable_name(now.name)).bare());
  const auto same =
      static_cast<std::size_t>(std::ranges::mismatch(old_name, new_name).in1 - old_name.begin());
  if (old_name.size() <= long_name || same <= 2 * context) {
    return in_quotes(old_name);
  }
  return in_quotes("…" + old_name.substr(old_name.find_last_of(" <:", same - context) + 1));
}

/// What differs, but for the launch. Takes both kernels `completed`.
std::vector<FieldChange> changes_in(const KernelPair& pair, const KernelResources& was,
                                    const KernelResources& now) {
  const Kernel& older = *pair.before->kernel;
  std::vector<FieldChange> fields = find_field_changes(was, now);
  if (pair.name != NameChange::none) {
    fields.push_back({{"name", pair.name == NameChange::parameters
                                   ? "different parameters"
                                   : "formerly " + former_name(older, *pair.after->kernel)}});
  }
  // A log does not show whether a kernel was a stub, nor does a file that was saved without
  // toolkits.
  if (pair.after->kernel->placeholder && !older.placeholder && older.origin != Origin::log &&
      (pair.before->saved == nullptr || !older.toolkit.empty() ||
       was.registers != pair.after->kernel->registers)) {
    fields.insert(fields.begin(), {{"placeholder", "its code is only a stub now"}, &lost_code, 1});
  }
  return fields;
}

/// Among improvements, a greater one ranks higher.
auto severity_rank(const Change& change) {
  double lost = 0;
  double gained = 0;
  for (const SizeComparison& size : change.sizes) {
    const double share = share_lost(size) / static_cast<double>(change.sizes.size());
    (share > 0 ? lost : gained) += std::abs(share);
  }
  const Kernel& was = change.before.kernel;
  const Kernel& now = change.after.kernel;
  const bool regressed = change.effect == Effect::regressed;
  const Count stack = was.stack_bytes && now.stack_bytes ? *now.stack_bytes - *was.stack_bytes : 0;
  return std::tuple(-static_cast<int>(change.effect),
                    regressed && change.regressions.front().code == "cannot_launch",
                    regressed ? lost : gained, regressed ? stack : -stack);
}

/// Fills in all that `found` says of two sides that may differ.
void judge(const Side& before, const Side& after, std::vector<FieldChange> fields,
           const ReportOptions& options, PairChange& found) {
  found.change = std::make_unique<Change>();
  Change& change = *found.change;
  PlanPair shown = compare_sizes(before, after, options.launch, fields, change);
  change.before = planned_kernel(*found.before, std::move(shown.before), options);
  change.after = planned_kernel(*found.after, std::move(shown.after), options);
  const bool lost_launch = before.own.launchable() == true && after.own.launchable() == false;
  describe(fields, lost_launch ? after.own.problems.data() : nullptr, *found.before, change);

  const std::string sizes = refused_launches(before.kernel, after.kernel);
  const std::string grids = options.launch.grid ? "" : refused_grids(before.kernel, after.kernel);
  const std::string& refused = sizes.empty() ? grids : sizes;
  const BlockSizeSource source = change.after.plan.block_size_source;
  found.refuses_sizes =
      !sizes.empty() && (is_chosen(source) || source == BlockSizeSource::required ||
                         rests_on(change.after.plan, {"other_launches"}));
  found.refuses_grids = !grids.empty();
  change.message = with_cause(change.message, lost_launch ? "" : refused);
  change.effect = effect_of(change, fields, !refused.empty());
  found.rank = severity_rank(change);
  for (FieldChange& field : fields) {
    change.differences.push_back(std::move(field.difference));
  }
}

/// Its `change` is null when the two do not differ.
PairChange compare(const KernelPair& pair, const ReportOptions& options, bool what_if) {
  const KernelResources& was = *pair.before->kernel;
  const KernelResources& now = *pair.after->kernel;
  const OlderLaunch launch = older_launch(*pair.before, *pair.after, what_if);
  PairChange found{pair};
  found.relaunched = !launch.change.empty() && pair.before->saved != nullptr;
  const bool comparable = was.registers && now.registers;
  if (comparable && pair.name == NameChange::none && launch.change.empty() && was == now) {
    return found;
  }
  const Gpu* gpu = pair.after->gpu;
  Side before{completed(was, now), gpu};
  Side after{completed(now, was), gpu};
  std::vector<FieldChange> fields = changes_in(pair, before.kernel, after.kernel);
  // A figure that has no wording for its change can still change the plan, so those are planned
  // too.
  const bool unnamed = comparable && fields.empty();
  if (!launch.change.empty()) {
    fields.insert(fields.begin(), FieldChange{{"launch", launch.change}});
  } else if (unnamed && before.kernel == after.kernel) {
    return found;
  }
  before.own = plan_at(before.kernel, gpu, launch.launch);
  after.own = plan_at(after.kernel, gpu, pair.after->launch);
  if (launch.only_result != nullptr) {
    before.own = plan_as_observed(*launch.only_result, before.own);
  }
  judge(before, after, std::move(fields), options, found);
  if (const Effect effect = found.change->effect;
      unnamed && (effect == Effect::neutral || effect == Effect::unknown)) {
    found.change.reset();
  }
  return found;
}

RowList rows_where(const std::vector<PairChange>& changes, bool PairChange::* holds) {
  RowList rows;
  for (const PairChange& found : changes) {
    if (found.*holds) {
      rows.push_back(found.after);
    }
  }
  return rows;
}

} // namespace

OlderLaunch older_launch(const Row& was, const Row& now, bool what_if) {
  const SavedLaunch* saved = saved_launch(was);
  if (saved == nullptr && was.launch == now.launch) {
    return {now.launch};
  }
  // Rules are matched with the newer name, so that a kernel that was renamed keeps its launch.
  LaunchStack launch;
  const Rank newer_up_to = saved != nullptr ? Rank::profile : Rank::saved;
  std::ranges::copy_if(now.launch->layers, std::back_inserter(launch.layers),
                       [&](const LaunchLayer& layer) {
                         return layer.rank <= newer_up_to && (saved == nullptr || what_if);
                       });
  std::ranges::copy_if(was.launch->layers, std::back_inserter(launch.layers),
                       [&](const LaunchLayer& layer) { return layer.rank > newer_up_to; });
  if (saved != nullptr && !saved->is_known && !what_if) {
    return {std::make_shared<const LaunchStack>(std::move(launch)), &saved->observed,
            "the launch changed"};
  }
  const bool evened_out = even_out_host_launches(launch, *now.launch);
  std::string change = settings_change(settings_of(launch.layers), settings_of(now.launch->layers));
  return {change.empty() ? now.launch : std::make_shared<const LaunchStack>(std::move(launch)),
          nullptr, std::move(change), evened_out};
}

std::vector<PairChange> compare_all(const std::vector<KernelPair>& pairs,
                                    const ReportOptions& options,
                                    std::vector<Diagnostic>& diagnostics, bool what_if) {
  std::vector<PairChange> changes(pairs.size());
  in_batches(pairs.size(), planning_jobs(options),
             [&](std::size_t at) { changes[at] = compare(pairs[at], options, what_if); });
  if (const auto first = std::ranges::find_if(changes, &PairChange::relaunched);
      first != changes.end()) {
    warn_about(rows_where(changes, &PairChange::relaunched), "launch_changed",
               "since the older side was saved, " +
                   older_launch(*first->before, *first->after, what_if).change + " for {}",
               diagnostics);
  }
  std::erase_if(changes, [](const PairChange& found) { return !found.change; });
  sort_stably(changes, [](const PairChange& a, const PairChange& b) {
    if (a.rank != b.rank) {
      return a.rank > b.rank;
    }
    const Kernel& x = *a.after->kernel;
    const Kernel& y = *b.after->kernel;
    return x.name != y.name ? x.name < y.name : arch_less(x.arch, y.arch);
  });
  warn_about(rows_where(changes, &PairChange::refuses_sizes), "launch_bound_lowered",
             "a new or lower launch bound makes some block sizes fail for {}; give the real size "
             "with --block or a rule, to have it checked",
             diagnostics);
  warn_about(rows_where(changes, &PairChange::refuses_grids), "cluster_changed",
             "another cluster size changes the grids that suit {}; give the real one with --grid, "
             "to have it checked",
             diagnostics);
  return changes;
}

PlannedKernel planned_kernel(const Row& row, Plan plan, const ReportOptions& options) {
  const LaunchLayer* rules = plan.layers ? layer_of(*plan.layers, Rank::rules) : nullptr;
  ConfiguredLaunch launch = rules != nullptr ? as_configured(*rules) : ConfiguredLaunch{};
  if (plan.block_size && is_chosen(plan.block_size_source)) {
    launch.block = Dim3{*plan.block_size};
  }
  return {with_listed_launch(*row.kernel, row), std::move(plan), gpu_index(row, options), launch};
}

} // namespace detail

Explanation explain(const Diff& diff, const PlannedKernel& kernel) {
  return detail::explain_plan(
      kernel.kernel, kernel.gpu ? &diff.options.gpus.at(*kernel.gpu) : nullptr, kernel.plan);
}

} // namespace warpfit
