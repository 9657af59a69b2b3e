#include <warpfit/profile.hpp>

#include "core/diagnostics.hpp"
#include "gpu/catalogue.hpp"
#include "names/labels.hpp"
#include "names/pattern.hpp"
#include "profile/profile.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

namespace warpfit {
namespace detail {
namespace {

ProfiledLaunch row_of(const RanLaunch& ran, const LaunchTally& total) {
  const LaunchTally& tally = ran.tally;
  ProfiledLaunch row{.kernel = ran.kernel,
                     .demangled = ran.demangled,
                     .kind = ran.kind,
                     .gpu = ran.gpu,
                     .calls = tally.calls,
                     .profiler_occupancy = tally.profiler_occupancy,
                     .shared_is_sum = ran.shared_is_sum};
  if (ran.kernel.launch && ran.kernel.launch->grid) {
    row.grid_size = volume(*ran.kernel.launch->grid);
  }
  if (tally.timed_calls > 0) {
    row.total_ns = tally.total_ns;
  }
  if (row.total_ns && total.total_ns > 0) {
    row.time_share = static_cast<double>(tally.total_ns) / static_cast<double>(total.total_ns);
  }
  if (tally.measured_calls > 0) {
    row.measured_occupancy =
        tally.measured_occupancy_sum / static_cast<double>(tally.measured_calls);
  }
  if (const TimedCalls& beside = tally.beside; beside.calls > 0 && tally.alone.total_ns > 0) {
    const auto mean = [](const TimedCalls& some) {
      return static_cast<double>(some.total_ns) / static_cast<double>(some.calls);
    };
    row.beside_collective = {beside.calls,
                             beside.total_ns / beside.calls,
                             tally.alone.calls,
                             tally.alone.total_ns / tally.alone.calls,
                             tally.alone.longest_ns,
                             mean(beside) / mean(tally.alone),
                             tally.collective_blocks > 0 ? std::optional(tally.collective_blocks)
                                                         : std::nullopt};
  }
  return row;
}

void add_rows(const RecordedLaunches& launches, Profile& result) {
  const std::optional<Gpu>& asked = result.options.gpu;
  std::optional<std::size_t> target;
  if (asked) {
    // An architecture's name does not move a launch off a card of that architecture.
    const auto same = std::ranges::find_if(result.gpus, [&](const Gpu& gpu) {
      return is_same_hardware(gpu, *asked) || gpu.name == asked->name ||
             (asked->kind == GpuKind::architecture && base_of(gpu.arch) == base_of(asked->arch));
    });
    target = static_cast<std::size_t>(same - result.gpus.begin());
    if (same == result.gpus.end()) {
      result.gpus.push_back(*asked);
    }
  }
  std::optional<ProfiledCode> code;
  if (!result.options.code.empty()) {
    code.emplace(launches, result);
  }
  result.launches.reserve(launches.all.size());
  for (std::size_t index = 0; index < launches.all.size(); ++index) {
    ProfiledLaunch& row = result.launches.emplace_back(row_of(launches.all[index], launches.total));
    const LaunchStack from_code = code ? code->complete(index, row) : LaunchStack{};
    plan_as_recorded(result, launches.all[index], from_code, row);
    if (target && row.gpu != target) {
      if (code) {
        code->rebuild_for(index, *target, row);
      }
      move_launch(result, launches.all[index], from_code, *target, row);
      result.refused_share += row.plan.launchable() == false ? row.time_share.value_or(0) : 0;
    }
  }
}

struct LaunchRemark {
  Severity severity;
  const char* code;
  const char* text; ///< `{}` is the launches that it is about.
  bool (*applies)(const RanLaunch&, const ProfiledLaunch&);
};

bool assumes(const ProfiledLaunch& row, std::string_view what) {
  return row.plan.occupancy && rests_on(row.plan, {what});
}

// clang-format off
constexpr auto launch_remarks = std::to_array<LaunchRemark>({
  {Severity::warning, "unknown_gpu",
   "no occupancy for {}: the profile does not name a GPU that warpfit knows; give it with --gpu",
   [](const RanLaunch&, const ProfiledLaunch& row) { return !row.gpu; }},
  {Severity::warning, "unknown_launch",
   "no occupancy for {}: the profile lacks the block size, as it can inside a graph",
   [](const RanLaunch&, const ProfiledLaunch& row) { return !row.kernel.launch; }},
  {Severity::warning, "unknown_registers",
   "no occupancy for {}: the profile lacks the registers; give the binaries with --code",
   [](const RanLaunch&, const ProfiledLaunch& row) { return row.kernel.launch && !row.kernel.registers; }},
  {Severity::note, "unknown_sm_count",
   "no waves for {}: the profile names only the architecture; give the card with --gpu",
   [](const RanLaunch&, const ProfiledLaunch& row) { return row.plan.occupancy && !row.plan.sm_count; }},
  {Severity::warning, "unknown_shared",
   "occupancy is an upper bound for {}: the profile lacks some or all of the shared memory",
   [](const RanLaunch&, const ProfiledLaunch& row) {
     return assumes(row, "dynamic_shared_bytes") || assumes(row, "static_shared_bytes"); }},
  {Severity::warning, "rounding_matters",
   "the rounding of shared memory could change the blocks that fit for {}",
   [](const RanLaunch&, const ProfiledLaunch& row) { return assumes(row, "rounded_shared_bytes"); }},
  {Severity::warning, "doubled_registers",
   "the registers of {} were doubled: the profile has counts that this GPU cannot allocate, as "
   "the profilers that halve them write; --code gives the real ones",
   [](const RanLaunch& ran, const ProfiledLaunch& row) {
     return ran.registers_doubled && row.kernel.origin == Origin::profile; }},
  {Severity::note, "library_would_differ",
   "no occupancy for {}: on this GPU, their libraries would pick other kernels",
   [](const RanLaunch&, const ProfiledLaunch& row) { return row.replaced; }},
  {Severity::warning, "lacks_code",
   "--code lists no build that this GPU loads for {}, so a recompile would be needed",
   [](const RanLaunch&, const ProfiledLaunch& row) { return row.lacks_code; }},
  {Severity::note, "moved",
   "the figures for {} keep the recorded registers and grids, which can change on recompiling; "
   "the times are those recorded too",
   [](const RanLaunch&, const ProfiledLaunch& row) {
     return row.moved && row.kernel.origin == Origin::profile; }},
});
// clang-format on

void add_remarks(const RecordedLaunches& launches, Profile& result) {
  const auto tally_of = [&](auto applies) {
    LaunchTally sum;
    for (std::size_t index = 0; index < launches.all.size(); ++index) {
      if (applies(launches.all[index], result.launches[index])) {
        sum.add(launches.all[index].tally);
      }
    }
    return sum;
  };
  for (const LaunchRemark& remark : launch_remarks) {
    if (const LaunchTally sum = tally_of(remark.applies); sum.calls > 0) {
      result.diagnostics.push_back(
          {remark.severity, remark.code, "",
           fmt::format(fmt::runtime(remark.text), launches_text(sum, launches.total))});
    }
  }
  if (const Count untimed = launches.total.calls - launches.total.timed_calls; untimed > 0) {
    result.diagnostics.push_back({Severity::warning, "unknown_time", "",
                                  "the profile has no time for " + launches_text({untimed}, {})});
  }
  const auto disagrees = [](const ProfiledLaunch& row) { return !row.disagreement.empty(); };
  if (const auto first = std::ranges::find_if(result.launches, disagrees);
      first != result.launches.end()) {
    const LaunchTally sum = tally_of([&](auto& /*ran*/, auto& row) { return disagrees(row); });
    result.diagnostics.push_back(
        {Severity::warning, "disagreement", "",
         fmt::format("the profile and the model disagree on {}, so the GPU, the profile or the "
                     "model is wrong. The longest is {}: {}",
                     launches_text(sum, launches.total), in_quotes(first->demangled),
                     first->disagreement)});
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
  for (const KernelLaunches& kernel : kernels_by_time(result)) {
    if (std::ssize(kept) < count) {
      kept.insert(result.launches[kernel.launches.front()].demangled);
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

std::vector<KernelLaunches> kernels_by_time(const Profile& profile) {
  std::vector<KernelLaunches> kernels;
  std::map<std::string_view, std::size_t> places;
  for (std::size_t index = 0; index < profile.launches.size(); ++index) {
    const ProfiledLaunch& launch = profile.launches[index];
    const std::size_t place = places.try_emplace(launch.demangled, places.size()).first->second;
    kernels.resize(places.size());
    KernelLaunches& kernel = kernels[place];
    kernel.launches.push_back(index);
    kernel.calls = saturating_sum(kernel.calls, launch.calls);
    if (launch.time_share) {
      kernel.time_share = kernel.time_share.value_or(0) + *launch.time_share;
    }
  }
  std::ranges::stable_sort(kernels, std::greater(), &KernelLaunches::time_share);
  return kernels;
}

std::vector<std::string> launch_labels(const Profile& profile, std::size_t width) {
  std::vector<std::string_view> names;
  names.reserve(profile.launches.size());
  for (const ProfiledLaunch& launch : profile.launches) {
    names.push_back(launch.demangled.empty() ? std::string_view("(no name)") : launch.demangled);
  }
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
    add_remarks(launches, result);
    note_choices(result.gpus, {}, nullptr, result.diagnostics);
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
