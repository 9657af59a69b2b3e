// A finding has to concern enough of the time, and code that the user can change. Tail effects are
// left out: in real traces a launch's time follows its grid, with no step at a whole wave.

#include "profile/profile.hpp"

#include "support/lists.hpp"

#include <ranges>

namespace warpfit::detail {
namespace {

constexpr double least_share = 0.005;
constexpr Count tiny_ns = 5'000;
constexpr Count long_ns = 20'000;
constexpr Count many_launches = 100;
constexpr int most_blocks_to_add_to = 8; ///< One more than that is too small a step.
constexpr double much_longer = 1.25;
constexpr Count comparable_ns = 30'000; ///< Shorter launches vary by more than that anyway.
constexpr Count most_of_a_kind = 3;
constexpr std::size_t label_width = 48;

std::optional<Count> mean_ns(const ProfiledLaunch& launch) {
  return launch.total_ns ? std::optional(*launch.total_ns / launch.calls) : std::nullopt;
}

/// A profile, and what has been found in it so far.
struct Findings {
  const Profile& profile;
  std::vector<std::string> labels = launch_labels(profile, label_width);
  std::vector<ProfileFinding> found = {};

  [[nodiscard]] const std::string& label(const ProfiledLaunch& launch) const {
    return labels[index_in(profile, launch)];
  }

  /// Adds `text`, unless it is empty or there are enough with that code.
  void add(const char* code, const LaunchGroup& group, const std::string& text) {
    if (!text.empty() && std::ranges::count(found, code, &ProfileFinding::code) < most_of_a_kind) {
      const auto share = group.time_share ? " (" + percent(group.share()) + " of the time)" : "";
      found.push_back({code, group.longest().demangled, group.time_share,
                       label(group.longest()) + share + ": " + text});
    }
  }
};

/// The launches that `wanted` takes, by kernel and all but their grid, the weightiest first.
std::vector<LaunchGroup> groups_of(const Profile& profile, bool (*wanted)(const ProfiledLaunch&),
                                   double least) {
  using Figure = std::optional<Count>;
  std::map<std::tuple<std::string_view, Figure, Figure, Figure, Count>, LaunchGroup> alike;
  for (const ProfiledLaunch* launch : launches_where(profile, wanted).launches) {
    alike[{launch->kernel.name, launch->gpu, launch->kernel.registers, launch->plan.block_size,
           launch->plan.dynamic_shared_bytes}]
        .add(*launch);
  }
  std::vector<LaunchGroup> groups(alike.size());
  std::ranges::copy(std::views::values(alike), groups.begin());
  std::erase_if(groups, [&](const LaunchGroup& group) { return group.share() < least; });
  sort_stably(groups, std::greater(), &LaunchGroup::share);
  return groups;
}

/// The others wait for it inside their collectives. One that spends longer in those too has only
/// been recorded for longer.
void add_straggler(Findings& to) {
  std::vector<ProfileFile> files = to.profile.files;
  std::erase_if(files, [](const ProfileFile& file) {
    return !file.total_ns || (!file.rank && file.collective_ns == 0);
  });
  sort_stably(files, {}, computing_ns);
  if (files.size() < 2) {
    return;
  }
  const ProfileFile& slowest = files.back();
  const ProfileFile& typical = files[(files.size() - 1) / 2];
  const Count most_ns = computing_ns(slowest);
  const Count usual_ns = computing_ns(typical);
  if ((slowest.rank && slowest.rank == typical.rank) ||
      slowest.collective_ns > typical.collective_ns || ratio(most_ns, usual_ns) < much_longer ||
      most_ns - usual_ns <= *slowest.total_ns / 20) {
    return;
  }
  to.found.push_back(
      {"straggler", "", ratio(most_ns, *to.profile.total_ns),
       fmt::format("{} computes for {}, and a typical rank for {}.{}",
                   slowest.rank ? fmt::format("Rank {}", *slowest.rank) : slowest.file,
                   duration_text(most_ns), duration_text(usual_ns),
                   typical.collective_ns > slowest.collective_ns
                       ? " The others probably wait for it in their collectives."
                       : "")});
}

/// The same launch can be given different work, so a slowdown counts only if it is beyond every
/// call that ran alone.
Count lost_beside_collective(const ProfiledLaunch* launch) {
  const Overlap seen = launch->beside_collective.value_or(Overlap{});
  const bool is_slower = std::min(seen.calls, seen.alone_calls) > 1 &&
                         seen.alone_mean_ns >= comparable_ns && seen.slowdown >= much_longer &&
                         seen.mean_ns > seen.alone_longest_ns;
  return is_slower ? (seen.mean_ns - seen.alone_mean_ns) * seen.calls : 0;
}

void add_slower_beside_collective(Findings& to) {
  const LaunchGroup slower =
      launches_where(to.profile, [](auto& launch) { return lost_beside_collective(&launch) > 0; });
  Count lost_ns = 0;
  for (const ProfiledLaunch* launch : slower.launches) {
    lost_ns = saturating_sum(lost_ns, lost_beside_collective(launch));
  }
  if (lost_ns <= to.profile.total_ns.value_or(0) / 1000) {
    return;
  }
  const ProfiledLaunch& worst = *std::ranges::max(slower.launches, {}, lost_beside_collective);
  const Vocabulary words = words_for(worst.plan);
  const std::optional<Count> blocks = worst.beside_collective->collective_blocks;
  const Count others = std::ssize(slower.launches) - 1;
  to.found.push_back(
      {"slower_beside_collective", worst.demangled, slower.share(),
       fmt::format(
           "{} took {}. The likely cause is the {}s that the collective holds{}. {} costs {}.",
           to.label(worst), overlap_text(*worst.beside_collective), words.sm,
           blocks ? ", with up to " + counted(*blocks, words.block) : "",
           others > 0 ? "With " + counted(others, "other launch") + " like it, that" : "That",
           duration_text(lost_ns))});
}

/// A grid that is resident already gains nothing from room for more.
bool could_step_up(const ProfiledLaunch& launch) {
  const Plan& plan = launch.plan;
  return launch.kind == KernelKind::other && plan.launchable() == true &&
         launch.disagreement.empty() && plan.occupancy->fraction() <= 0.5 &&
         plan.occupancy->blocks_per_sm <= most_blocks_to_add_to && launch.waves.value_or(2) > 1 &&
         mean_ns(launch) >= tiny_ns &&
         !rests_on(plan, {"dynamic_shared_bytes", "static_shared_bytes"});
}

/// Empty unless the step is near: a fifth less, or a third where that doubles what is resident.
std::string step_up_text(const Profile& profile, const ProfiledLaunch& launch) {
  const Plan& plan = launch.plan;
  const LaunchLayer ran = resolve(launch.kernel, plan.layers->layers);
  const auto setup = make_plan(launch.kernel, &profile.gpus.at(launch.gpu.value_or(0)), ran).setup;
  if (!setup || plan.limiters.size() != 1 || spills(launch.kernel)) {
    return "";
  }
  const Vocabulary words = words_for(plan);
  const int blocks = plan.occupancy->blocks_per_sm + 1;
  const bool registers = plan.limiters.front() == Resource::registers;
  const Count now = registers ? setup->model.use(Resource::registers) : setup->shared_bytes();
  const Count then = registers ? setup->model.budget(Resource::registers, setup->block_size, blocks,
                                                     plan.dynamic_shared_bytes)
                               : setup->all_dynamic().dynamic_budget(setup->block_size, blocks);
  if (then <= 0 || then >= now || (now - then) * (blocks == 2 ? 3 : 5) > now) {
    return "";
  }
  const bool fits = launch.waves && launch.grid_size <= Count{blocks} * plan.sm_count.value_or(0);
  return fmt::format(
      "{} ({} fewer) would fit {} per {} instead of {}{}.{}",
      registers ? counted(then, words.reg) : counted(then, "byte") + words.fill(" of {shared}"),
      grouped(now - then), counted(blocks, words.block), words.sm, blocks - 1,
      fits ? fmt::format(", and its {} in one {}", grouped(*launch.grid_size), words.round) : "",
      registers && may_spill(launch.kernel, now, then) ? " The cut may cause spills." : "");
}

void add_small_grids(Findings& to) {
  const LaunchGroup small = launches_where(to.profile, [](const ProfiledLaunch& launch) {
    return launch.kind == KernelKind::other && launch.plan.launchable() != false &&
           launch.grid_size && launch.grid_size < launch.plan.sm_count &&
           mean_ns(launch) >= long_ns;
  });
  if (small.share() < least_share) {
    return;
  }
  const ProfiledLaunch& longest = small.longest();
  const Vocabulary words = words_for(longest.plan);
  to.found.push_back(
      {"small_grids", "", small.share(),
       fmt::format("Grids that leave {}s without a {}, and run for {} or more, take {}. The "
                   "longest is {} ({}), with {} for {}.",
                   words.sm, words.block, duration_text(long_ns), percent(small.share()),
                   to.label(longest), percent(longest.time_share.value_or(0)),
                   counted(*longest.grid_size, words.block),
                   counted(*longest.plan.sm_count, words.sm))});
}

void add_tiny_launches(Findings& to) {
  const LaunchGroup tiny = launches_where(
      to.profile, [](auto& launch) { return launch.total_ns && mean_ns(launch) < tiny_ns; });
  // Each also costs the host a launch, so their number matters more than their time.
  if (!to.profile.sampled && tiny.calls >= many_launches &&
      (tiny.share() >= 2 * least_share || tiny.calls > to.profile.launch_count / 2)) {
    to.found.push_back(
        {"tiny_launches", "", tiny.share(),
         fmt::format("{} launches of kernels that average under {} take {}. Fusing them, or a "
                     "graph if they are not in one, would mean fewer launches.",
                     grouped(tiny.calls), duration_text(tiny_ns), percent(tiny.share()))});
  }
}

} // namespace

std::string overlap_text(const Overlap& overlap) {
  return fmt::format(
      "{} beside a collective and {} alone ({:.2f} times as long; means of {} and {})",
      duration_text(overlap.mean_ns), duration_text(overlap.alone_mean_ns), overlap.slowdown,
      grouped(overlap.calls), counted(overlap.alone_calls, "call"));
}

std::vector<ProfileFinding> findings_of(const Profile& profile) {
  Findings all{profile};
  const auto fails = [](auto& launch) { return launch.plan.launchable() == false; };
  for (const LaunchGroup& group : groups_of(profile, fails, 0)) {
    const Plan& plan = group.longest().plan;
    all.add("cannot_launch", group,
            "this launch would fail on the " + plan.gpu + ". " + plan.problems.front().message);
  }
  add_straggler(all);
  add_slower_beside_collective(all);
  for (const LaunchGroup& group : groups_of(profile, could_step_up, least_share)) {
    all.add("step_up", group, step_up_text(profile, group.longest()));
  }
  const auto spilling = [](auto& one) {
    return one.kind == KernelKind::other && spills(one.kernel);
  };
  for (const LaunchGroup& group : groups_of(profile, spilling, least_share)) {
    all.add("spills", group,
            "it spills " + spilled_bytes_text(group.longest().kernel) + " per thread.");
  }
  add_small_grids(all);
  add_tiny_launches(all);
  sort_stably(all.found, std::greater(), [](const ProfileFinding& finding) {
    return std::tuple(finding.code == "cannot_launch", finding.code == "straggler",
                      finding.time_share);
  });
  return std::move(all.found);
}

} // namespace warpfit::detail
