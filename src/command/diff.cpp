// Two builds to a diff.
#include "compare/change.hpp"
#include "support/lists.hpp"
#include "support/parallel.hpp"

namespace warpfit {
namespace detail {
namespace {

std::size_t most_rows(const ReportOptions& options) {
  return static_cast<std::size_t>(options.top.value_or(unlimited));
}

/// The lowest occupancy first.
std::vector<PlannedKernel> take_planned(const RowList& rows, const ReportOptions& options) {
  PlanCache planner;
  std::vector<std::pair<const Row*, const Plan*>> entries;
  for (const Row* row : rows) {
    entries.emplace_back(row, planner.plan(*row).get());
  }
  sort_stably(entries, {}, [](const auto& entry) {
    return entry.second->occupancy ? entry.second->occupancy->fraction() : 2.0;
  });
  std::vector<PlannedKernel> kernels(std::min(entries.size(), most_rows(options)));
  in_batches(kernels.size(), options.scan.jobs, [&](std::size_t at) {
    kernels[at] = planned_kernel(*entries[at].first, *entries[at].second, options);
  });
  return kernels;
}

void warn_of_departures(const Sides& sides, std::vector<Diagnostic>& diagnostics) {
  const Departures found = find_departures(sides);
  warn_about(found.to_ptx, "ptx_only",
             "the build now has only PTX for {}, which has no figures to compare; give --gpu to "
             "have ptxas compile it",
             diagnostics);
  RowList lost;
  std::vector<std::string> targets;
  for (const auto& [target, rows] : found.lost_target) {
    targets.push_back(target);
    lost.insert(lost.end(), rows.begin(), rows.end());
  }
  warn_about(lost, "architecture_lost",
             "the newer side has lost the " + listed(targets, "or") + " code of {}", diagnostics);
}

void compare_builds(const Listing& before, const Listing& after, Diff& result) {
  const ReportOptions& options = result.options;
  // A pattern may match on either side.
  std::vector<std::string_view> names = names_in(before.rows);
  std::ranges::copy(names_in(after.rows), std::back_inserter(names));
  add_diagnostics(result.diagnostics, names.empty()
                                          ? std::vector{no_match(options.kernel)}
                                          : idle_patterns(options.kernel, names, Severity::error));

  const Sides sides{&before, &after, &options,
                    pair_kernels(before.rows, after.rows, options.scan.jobs)};
  const Pairing& pairing = sides.pairing;
  add_diagnostics(result.diagnostics, blind_spots(sides));
  // Between two saved reports, a flag can only ask "what if".
  const auto changes =
      compare_all(pairing.pairs, options, result.diagnostics, after.build.units.empty());
  if (!pairing.pairs.empty()) {
    warn_of_departures(sides, result.diagnostics);
  } else if (!pairing.added.empty() && !pairing.removed.empty()) {
    result.diagnostics.push_back({Severity::warning, "nothing_in_common", "",
                                  "the builds have no kernel in common; if they are for different "
                                  "architectures, name a GPU that runs both with --gpu"});
  }

  const auto count = [&](Effect effect) {
    return static_cast<std::size_t>(std::ranges::count_if(
        changes, [&](const PairChange& found) { return found.change->effect == effect; }));
  };
  result.counts = {count(Effect::regressed),
                   count(Effect::unknown),
                   count(Effect::improved),
                   count(Effect::neutral),
                   pairing.added.size(),
                   pairing.removed.size(),
                   pairing.pairs.size() - changes.size()};
  result.repeats = static_cast<std::size_t>(
      std::ranges::count_if(pairing.pairs, &Row::place, &KernelPair::after) +
      std::ranges::count_if(pairing.added, &Row::place) +
      std::ranges::count_if(pairing.removed, &Row::place));
  result.added = take_planned(pairing.added, options);
  result.removed = take_planned(pairing.removed, options);
  UncheckedTally unchecked;
  const std::size_t shown = std::min(changes.size(), most_rows(options));
  result.changed.reserve(shown);
  for (const PairChange& found : std::span(changes).first(shown)) {
    unchecked.add(result.changed.emplace_back(std::move(*found.change)).after.plan);
  }
  for (const PlannedKernel& added : result.added) {
    unchecked.add(added.plan);
  }
  add_diagnostics(result.diagnostics, unchecked.diagnostics(Severity::warning));
}

} // namespace
} // namespace detail

Diff diff(std::span<const Input> before, std::span<const Input> after,
          const ReportOptions& options) {
  using namespace detail;
  validate(options);
  if (!options.sort.empty()) {
    throw Error("a diff cannot be sorted: it lists the worst first");
  }
  Diff result;
  result.options = options;
  Listing old_side;
  Listing new_side;
  load_both(
      before, options, [&] { old_side = load_side(before, result.options, Severity::warning); },
      [&] { new_side = load_side(after, result.options, Severity::warning); });
  result.before_name = old_side.build.name;
  result.after_name = new_side.build.name;
  result.diagnostics = diagnostics_of(old_side, new_side);
  add_diagnostics(
      result.diagnostics,
      unmatched_rules(new_side, options, {.out_of_view = Severity::warning, .older = &old_side}));
  // A side that could not be read would make every kernel of the other look added or removed.
  if (old_side.has_kernels() && new_side.has_kernels()) {
    compare_builds(old_side, new_side, result);
  }
  result.complete = is_complete(result.diagnostics);
  return result;
}

} // namespace warpfit
