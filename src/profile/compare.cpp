// Two runs: which kernels gained or lost time, and what changed in their launches.
#include "core/diagnostics.hpp"
#include "names/kernel_name.hpp"
#include "profile/profile.hpp"
#include "support/lists.hpp"

namespace warpfit {
namespace detail {
namespace {

/// One kernel's launches in each run.
using RunPair = std::array<LaunchGroup, 2>;

/// By the whole name. Then a template that has one instance left on each side is taken to have had
/// its arguments changed.
std::vector<RunPair> pair_runs(const std::array<const Profile*, 2>& runs) {
  std::map<std::string, RunPair> by_name;
  for (std::size_t side = 0; side < runs.size(); ++side) {
    for (const ProfiledLaunch& launch : runs.at(side)->launches) {
      const KernelName name(launch.demangled);
      by_name[omitting(omit::spelling, name.signature())].at(side).add(launch);
    }
  }
  std::vector<RunPair> pairs;
  std::map<std::string, std::vector<RunPair>> left;
  for (auto& [name, pair] : by_name) {
    const std::string& demangled = pair.at(pair[0].calls > 0 ? 0 : 1).longest().demangled;
    const bool is_in_both = pair[0].calls > 0 && pair[1].calls > 0;
    auto& list = is_in_both ? pairs : left[std::string(KernelName(demangled).qualified())];
    list.push_back(std::move(pair));
  }
  for (auto& [name, list] : left) {
    if (list.size() == 2 && (list[0][0].calls > 0) != (list[1][0].calls > 0)) {
      const std::size_t older = list[0][0].calls > 0 ? 0 : 1;
      list = {RunPair{list[older][0], list[1 - older][1]}};
    }
    std::ranges::move(list, std::back_inserter(pairs));
  }
  return pairs;
}

/// What is compared of a launch: each label with its figure.
using Traits = std::array<std::pair<std::string_view, std::string>, 6>;

Traits traits_of(const ProfiledLaunch& launch) {
  const ListedLaunch shape = launch.kernel.launch.value_or(ListedLaunch{});
  const Vocabulary& words = words_for(launch.kernel.vendor);
  const auto figure = [](std::optional<Count> value) { return value ? grouped(*value) : "?"; };
  const Plan& plan = launch.plan;
  return {
      {{"grid", shape.grid ? dims_text(*shape.grid) : "?"},
       {words.block, launch.kernel.launch ? dims_text(shape.block) : "?"},
       {"cluster", dims_text(shape.cluster.value_or(Dim3{}))},
       {label_of(Resource::registers, plan.vendor), figure(launch.kernel.registers)},
       {words.shared, figure(shared_bytes_of(launch.kernel))},
       {"occupancy",
        plan.occupancy ? mark_of(certainty_of(plan)) + percent(plan.occupancy->fraction()) : "?"}}};
}

/// The longest of `own` that `other` lacks, or null.
const ProfiledLaunch* longest_apart(const LaunchGroup& own, const LaunchGroup& other) {
  std::set<Traits> known;
  for (const ProfiledLaunch* launch : other.launches) {
    known.insert(traits_of(*launch));
  }
  const auto found = std::ranges::find_if(
      own.launches, [&](auto* launch) { return !known.contains(traits_of(*launch)); });
  return found != own.launches.end() ? *found : nullptr;
}

std::string changes_text(const ProfiledLaunch& before, const ProfiledLaunch& after) {
  std::vector<std::string> parts;
  const KernelName old_name(before.demangled);
  const KernelName new_name(after.demangled);
  const auto differ = [](std::string_view one, std::string_view other) {
    return omitting(omit::spelling, one) != omitting(omit::spelling, other);
  };
  if (differ(old_name.arguments(), new_name.arguments())) {
    parts.push_back("template arguments were " + in_quotes(old_name.arguments()));
  } else if (differ(old_name.parameters(), new_name.parameters())) {
    parts.push_back("parameters were " + in_quotes(old_name.parameters()));
  }
  const Traits was = traits_of(before);
  const Traits now = traits_of(after);
  for (std::size_t at = 0; at < was.size(); ++at) {
    if (const auto& [label, figure] = now.at(at); figure != was.at(at).second) {
      parts.push_back(fmt::format("{} {} → {}", label, was.at(at).second, figure));
    }
  }
  return join(parts, ", ");
}

/// Each side shows its longest launch that the other lacks, or else its longest. If neither has one
/// of its own, both show the same.
TimeChange change_of(const RunPair& pair) {
  const auto& [older, newer] = pair;
  const ProfiledLaunch* before = longest_apart(older, newer);
  const ProfiledLaunch* after = longest_apart(newer, older);
  if (before == nullptr && after == nullptr) {
    after = *std::ranges::find(newer.launches, traits_of(older.longest()),
                               [](auto* launch) { return traits_of(*launch); });
  }
  const auto run_of = [](const LaunchGroup& all, const ProfiledLaunch* own) {
    return all.calls > 0 ? std::optional(KernelRun{all.calls, all.total_ns,
                                                   own != nullptr ? *own : all.longest()})
                         : std::nullopt;
  };
  TimeChange change{.before = run_of(older, before), .after = run_of(newer, after)};
  const ProfiledLaunch& shown = (change.after ? change.after : change.before)->launch;
  change.demangled = shown.demangled;
  change.kind = shown.kind;
  if ((older.total_ns || !change.before) && (newer.total_ns || !change.after)) {
    change.change_ns = newer.total_ns.value_or(0) - older.total_ns.value_or(0);
  }
  const char* const alone = change.after ? "new" : "gone";
  change.message =
      change.before && change.after ? changes_text(change.before->launch, shown) : alone;
  return change;
}

/// Totals mislead where one run has more steps than the other, which shows in most kernels' calls.
std::optional<double> calls_ratio(const std::vector<TimeChange>& kernels) {
  std::vector<double> ratios;
  for (const TimeChange& change : kernels) {
    if (change.before && change.after) {
      ratios.push_back(ratio(change.after->calls, change.before->calls));
    }
  }
  std::ranges::sort(ratios);
  const bool differs =
      !ratios.empty() && (ratios[(ratios.size() - 1) / 2] > 1.1 || ratios[ratios.size() / 2] < 0.9);
  return differs ? std::optional(ratios[ratios.size() / 2]) : std::nullopt;
}

std::vector<std::string> gpu_names(const Profile& run) {
  std::vector<std::string> names;
  std::ranges::transform(std::span(run.gpus).first(run.recorded_gpu_count),
                         std::back_inserter(names), &Gpu::name);
  return names;
}

} // namespace
} // namespace detail

ProfileDiff diff(const Profile& before, const Profile& after, const ProfileOptions& options) {
  using namespace detail;
  validate(ReportOptions{.top = options.top});
  ProfileDiff result{.before_name = before.input_name,
                     .after_name = after.input_name,
                     .before_total_ns = before.total_ns,
                     .after_total_ns = after.total_ns,
                     .before_gpus = gpu_names(before),
                     .after_gpus = gpu_names(after),
                     .top = options.top};
  for (const Profile* run : {&before, &after}) {
    if (run->options.top || !run->options.kernel.empty()) {
      throw Error("a profile that --top or --kernel has shortened cannot be compared");
    }
    std::vector<Diagnostic> diagnostics = run->diagnostics;
    for (Diagnostic& one : diagnostics) {
      one.file = one.file.empty() && one.severity != Severity::note ? run->input_name : one.file;
    }
    add_diagnostics(result.diagnostics, std::move(diagnostics));
  }
  // A side that could not be read would make every kernel of the other look new or gone.
  if (!before.launches.empty() && !after.launches.empty()) {
    std::ranges::transform(pair_runs({&before, &after}), std::back_inserter(result.kernels),
                           change_of);
    result.calls_ratio = calls_ratio(result.kernels);
  }
  if (const Count all = std::ssize(result.kernels); all > 0 && !options.kernel.empty()) {
    const KernelPattern pattern = kernel_filter(options.kernel);
    const auto has = [&](const auto& run) { return run && matches(pattern, run->launch); };
    std::erase_if(result.kernels, [&](auto& one) { return !has(one.before) && !has(one.after); });
    if (result.kernels.empty()) {
      result.diagnostics.push_back(no_match(options.kernel, counted(all, "kernel")));
    }
  }
  sort_stably(result.kernels, std::greater(), [](const TimeChange& change) {
    return std::pair(std::abs(change.change_ns.value_or(0)), !change.message.empty());
  });
  result.kernels.resize(
      std::min(result.kernels.size(), static_cast<std::size_t>(options.top.value_or(unlimited))));
  result.complete = is_complete(result.diagnostics);
  return result;
}

} // namespace warpfit
