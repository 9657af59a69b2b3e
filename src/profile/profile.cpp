#include "profile/profile.hpp"

#include "core/diagnostics.hpp"
#include "gpu/catalogue.hpp"
#include "names/labels.hpp"
#include "support/lists.hpp"

namespace warpfit {
namespace detail {
namespace {

struct LaunchRemark {
  Severity severity;
  const char* code;
  const char* text; ///< Takes the launches, the longest one's name, and its disagreement.
  bool (*applies)(const ProfiledLaunch&);
};

bool assumes(const ProfiledLaunch& row, std::initializer_list<std::string_view> what) {
  return row.plan.occupancy && rests_on(row.plan, what);
}

// clang-format off
constexpr auto launch_remarks = std::to_array<LaunchRemark>({
  {Severity::warning, "unknown_gpu",
   "no occupancy for {}: the profile does not name a GPU that warpfit knows; give it with --gpu",
   [](auto& row) { return !row.gpu; }},
  {Severity::warning, "unknown_launch",
   "no occupancy for {}: the profile lacks the block size, as it can inside a graph",
   [](auto& row) { return !row.kernel.launch; }},
  {Severity::warning, "unknown_registers",
   "no occupancy for {}: the profile lacks the registers; give the binaries with --code",
   [](auto& row) { return row.kernel.launch && !row.kernel.registers; }},
  {Severity::note, "unknown_sm_count",
   "no waves for {}: the profile names only the architecture; give the card with --gpu",
   [](auto& row) { return row.plan.occupancy && !row.plan.sm_count; }},
  {Severity::warning, "unknown_shared",
   "occupancy is an upper bound for {}: the profile lacks some or all of the shared memory",
   [](auto& row) { return assumes(row, {"dynamic_shared_bytes", "static_shared_bytes"}); }},
  {Severity::warning, "rounding_matters",
   "the rounding of shared memory could change the blocks that fit for {}",
   [](auto& row) { return assumes(row, {"rounded_shared_bytes"}); }},
  {Severity::warning, "doubled_registers",
   "the registers of {} were doubled: the profile has counts that this GPU cannot allocate, as "
   "the profilers that halve them write; --code gives the real ones",
   [](auto& row) { return rests_on(row.plan, {"doubled_registers"}); }},
  {Severity::note, "library_would_differ",
   "no occupancy for {}: on this GPU, their libraries would pick other kernels",
   [](auto& row) { return row.replaced; }},
  {Severity::warning, "lacks_code",
   "--code lists no build that this GPU loads for {}, so a recompile would be needed",
   [](auto& row) { return row.lacks_code; }},
  {Severity::note, "moved",
   "the figures for {} keep the recorded registers and grids, which can change on recompiling; "
   "the times are those recorded too",
   [](auto& row) { return row.moved && row.kernel.origin == Origin::profile; }},
  {Severity::warning, "disagreement",
   "the profile and the model disagree on {}, so the GPU, the profile or the model is wrong. The "
   "longest is {}: {}",
   [](auto& row) { return !row.disagreement.empty(); }},
});
// clang-format on

void add_remarks(const LaunchTally& total, Profile& result) {
  for (const auto& [severity, code, text, applies] : launch_remarks) {
    if (const LaunchGroup some = launches_where(result, applies); some.calls > 0) {
      const LaunchTally part{some.calls, some.total_ns ? 1 : 0, some.total_ns.value_or(0)};
      result.diagnostics.push_back(
          {severity, code, "",
           fmt::format(fmt::runtime(text), launches_text(part, total),
                       in_quotes(some.longest().demangled), some.longest().disagreement)});
    }
  }
  if (const Count untimed = total.calls - total.timed_calls; untimed > 0) {
    result.diagnostics.push_back({Severity::warning, "unknown_time", "",
                                  "the profile has no time for " + counted(untimed, "launch")});
  }
}

void keep_matching(const KernelPattern& pattern, Profile& result) {
  const Count all = std::ssize(kernels_by_time(result));
  std::erase_if(result.launches, [&](const ProfiledLaunch& row) { return !matches(pattern, row); });
  if (result.launches.empty()) {
    result.diagnostics.push_back(no_match(result.options.kernel, counted(all, "kernel")));
  }
}

void keep_top(int count, Profile& result) {
  std::set<std::string> kept;
  for (const LaunchGroup& kernel : kernels_by_time(result)) {
    if (std::ssize(kept) < count) {
      kept.insert(kernel.longest().demangled);
    }
  }
  std::erase_if(result.launches,
                [&](const ProfiledLaunch& row) { return !kept.contains(row.demangled); });
}

} // namespace

bool matches(const KernelPattern& pattern, const ProfiledLaunch& launch) {
  return pattern.matches(launch.demangled) || pattern.matches(launch.kernel.name);
}

std::optional<Count> shared_bytes_of(const Kernel& kernel) {
  const std::optional<Count> dynamic =
      kernel.launch ? kernel.launch->dynamic_shared_bytes : std::nullopt;
  return dynamic || kernel.static_shared_bytes
             ? std::optional(
                   total_bytes(kernel.static_shared_bytes.value_or(0), dynamic.value_or(0)))
             : std::nullopt;
}

void LaunchGroup::add(const ProfiledLaunch& launch) {
  launches.push_back(&launch);
  calls = saturating_sum(calls, launch.calls);
  total_ns = launch.total_ns ? saturating_sum(total_ns.value_or(0), *launch.total_ns) : total_ns;
  time_share = launch.time_share ? share() + *launch.time_share : time_share;
}

LaunchGroup launches_where(const Profile& profile,
                           const std::function<bool(const ProfiledLaunch&)>& applies) {
  LaunchGroup group;
  for (const ProfiledLaunch& launch : profile.launches) {
    if (applies(launch)) {
      group.add(launch);
    }
  }
  return group;
}

std::vector<LaunchGroup> kernels_by_time(const Profile& profile) {
  std::vector<LaunchGroup> kernels;
  std::map<std::string_view, std::size_t> places;
  for (const ProfiledLaunch& launch : profile.launches) {
    const std::size_t place = places.try_emplace(launch.demangled, places.size()).first->second;
    kernels.resize(places.size());
    kernels[place].add(launch);
  }
  sort_stably(kernels, std::greater(), &LaunchGroup::time_share);
  return kernels;
}

std::vector<std::string> launch_labels(const Profile& profile, std::size_t width) {
  std::vector<std::string_view> names(profile.launches.size());
  std::ranges::transform(profile.launches, names.begin(), name_or_none, &ProfiledLaunch::demangled);
  return short_names(names, width);
}

} // namespace detail

Profile profile(std::span<const Input> inputs, const ProfileOptions& options) {
  using namespace detail;
  validate(ReportOptions{.top = options.top});
  const std::optional<KernelPattern> pattern =
      options.kernel.empty() ? std::nullopt : std::optional(kernel_filter(options.kernel));
  const RecordedLaunches launches =
      read_launches(inputs, options.gpu ? &*options.gpu : nullptr, options.scan.jobs);
  Profile result{.diagnostics = launches.diagnostics,
                 .input_name = launches.name,
                 .launch_count = launches.total.calls,
                 .span_ns = launches.span_ns,
                 .busy_ns = launches.busy_ns,
                 .timeline_count = launches.timeline_count,
                 .sampled = launches.sampled,
                 .gpus = launches.gpus,
                 .recorded_gpu_count = launches.gpus.size(),
                 .options = options,
                 .files = launches.files};
  if (launches.total.timed_calls > 0) {
    result.total_ns = launches.total.total_ns;
  }
  if (!launches.all.empty()) {
    add_rows(launches, result);
    add_remarks(launches.total, result);
    note_choices(result.gpus, {.bandwidth = false}, nullptr, result.diagnostics);
    if (pattern) {
      keep_matching(*pattern, result);
    }
    result.findings = findings_of(result);
    if (options.top) {
      keep_top(*options.top, result);
    }
  }
  result.complete = is_complete(result.diagnostics);
  return result;
}

Explanation explain(const Profile& profile, std::size_t index) {
  const ProfiledLaunch& launch = profile.launches.at(index);
  Explanation explanation = detail::explain_plan(
      launch.kernel, launch.gpu ? &profile.gpus.at(*launch.gpu) : nullptr, launch.plan);
  // It ran, so the program has opted in already; and a library's kernels are not the user's.
  std::erase_if(explanation.advice, [&](const Advice& advice) {
    return launch.kind != KernelKind::other || advice.code.find("opt_in") != std::string::npos;
  });
  return explanation;
}

} // namespace warpfit
