#include "read/profile/recording.hpp"

#include "read/profile/hardware.hpp"
#include "support/limits.hpp"
#include "support/numbers.hpp"

#include <algorithm>
#include <cmath>

namespace warpfit::detail {
namespace {

constexpr std::size_t most_open_calls = std::size_t{1} << 18U;
constexpr std::size_t most_timelines = 64;
constexpr Count longest_kernel_ns = Count{30} * 24 * 3600 * 1'000'000'000;

bool is_duration(std::optional<Count> ns) { return ns >= 0 && ns <= longest_kernel_ns; }

/// A figure outside what any GPU could have means that the profiler did not know it.
void drop_nonsense(LaunchFacts& facts) {
  const auto keep_within = [](std::optional<Count>& figure, Count least) {
    figure = figure >= least && figure < unlimited / 4 ? figure : std::nullopt;
  };
  keep_within(facts.registers, 1);
  keep_within(facts.wave_size, 1);
  for (std::optional<Count>* figure :
       {&facts.accumulation_registers, &facts.scalar_registers, &facts.barriers,
        &facts.static_shared_bytes, &facts.dynamic_shared_bytes, &facts.total_shared_bytes}) {
    keep_within(*figure, 0);
  }
  if (facts.cluster && volume(*facts.cluster) == 1) {
    facts.cluster.reset();
  }
}

/// A recording keeps each name once, so its address stands for it.
void fill_key(const LaunchFacts& facts, std::vector<Count>& key) {
  const auto address = [](std::string_view kept) {
    return static_cast<Count>(reinterpret_cast<std::intptr_t>(kept.data()));
  };
  key.assign(
      {address(facts.name), address(facts.mangled), facts.device, facts.shared_rounding_bytes});
  for (const std::optional<Dim3>& dims : {facts.grid, facts.block, facts.cluster}) {
    const Dim3 sides = dims.value_or(Dim3{0});
    key.insert(key.end(), {sides.x, sides.y, sides.z});
  }
  for (const std::optional<Count>& figure :
       {facts.registers, facts.accumulation_registers, facts.scalar_registers, facts.wave_size,
        facts.barriers, facts.static_shared_bytes, facts.dynamic_shared_bytes,
        facts.total_shared_bytes}) {
    key.push_back(figure.value_or(-1));
  }
}

} // namespace

void TimedCalls::add(const TimedCalls& more) {
  calls = saturating_sum(calls, more.calls);
  total_ns = saturating_sum(total_ns, more.total_ns);
  longest_ns = std::max(longest_ns, more.longest_ns);
}

LaunchTally LaunchTally::once(std::optional<Count> duration_ns) {
  const bool timed = is_duration(duration_ns);
  return {.calls = 1, .timed_calls = timed ? 1 : 0, .total_ns = timed ? *duration_ns : 0};
}

void LaunchTally::add(const LaunchTally& more) {
  calls = saturating_sum(calls, more.calls);
  timed_calls = saturating_sum(timed_calls, more.timed_calls);
  total_ns = saturating_sum(total_ns, more.total_ns);
  measured_calls = saturating_sum(measured_calls, more.measured_calls);
  measured_occupancy_sum += more.measured_occupancy_sum;
  profiler_occupancy = profiler_occupancy ? profiler_occupancy : more.profiler_occupancy;
  alone.add(more.alone);
  beside.add(more.beside);
  collective_blocks = std::max(collective_blocks, more.collective_blocks);
}

void Timeline::add(const Call& call, std::span<RecordedLaunch> launches) {
  first_ns = std::min(first_ns, call.start_ns);
  in_order = in_order && call.start_ns >= settled_start_ns_;
  open_.push_back(call);
  if (open_.size() == most_open_calls) {
    settle(most_open_calls / 2, launches);
  }
}

void Timeline::settle(std::size_t kept, std::span<RecordedLaunch> launches) {
  std::ranges::sort(open_, {},
                    [](const Call& call) { return std::pair(call.start_ns, !call.is_collective); });
  const auto end = open_.end() - static_cast<std::ptrdiff_t>(kept);
  auto next_collective = std::ranges::find_if(open_, &Call::is_collective);
  for (auto call = open_.begin(); call != end; ++call) {
    busy_ns += std::max<Count>(call->end_ns - std::max(call->start_ns, last_ns), 0);
    settled_start_ns_ = call->start_ns;
    last_ns = std::max(last_ns, call->end_ns);
    const Count duration = call->end_ns - call->start_ns;
    LaunchTally& tally = launches[call->launch].tally;
    if (call->is_collective) {
      collective_ = call->end_ns > collective_.end_ns ? *call : collective_;
      next_collective = std::ranges::find_if(call + 1, open_.end(), &Call::is_collective);
    } else if (collective_.end_ns > call->start_ns && collective_.end_ns >= call->end_ns) {
      tally.beside.add({1, duration, duration});
      const Dim3 grid = launches[collective_.launch].facts.grid.value_or(Dim3{0});
      tally.collective_blocks = std::max(tally.collective_blocks, volume(grid));
    } else if (collective_.end_ns <= call->start_ns &&
               (next_collective == open_.end() || next_collective->start_ns >= call->end_ns)) {
      tally.alone.add({1, duration, duration});
    }
  }
  open_.erase(open_.begin(), end);
}

std::size_t Recording::add(LaunchFacts facts, const LaunchTally& tally) {
  const auto keep = [&](std::string_view& name) {
    auto kept = names_.find(name);
    kept = kept != names_.end() ? kept : names_.emplace(name, std::nullopt).first;
    name = kept->first;
    return kept;
  };
  const auto shown = keep(facts.name);
  const auto mangled = keep(facts.mangled);
  drop_nonsense(facts);
  fill_key(facts, key_);
  const auto [place, is_new] = places_.try_emplace(key_, launches_.size());
  if (is_new) {
    // Each distinct launch becomes a row, with a copy of its names.
    name_bytes_ += facts.name.size() + facts.mangled.size();
    if (std::ssize(launches_) == limits::distinct_launches ||
        name_bytes_ > limits::launch_name_bytes) {
      throw_over_limit("a profile may have at most " + grouped(limits::distinct_launches) +
                       " distinct launches, whose names take at most " +
                       grouped(static_cast<Count>(limits::launch_name_bytes / limits::mib)) +
                       " MiB; record fewer steps");
    }
    std::optional<KernelKind>& kind = (facts.name.empty() ? mangled : shown)->second;
    kind = kind ? *kind : kind_by_name(shown_name_of(facts));
    launches_.push_back({facts, {}, *kind});
  }
  launches_[place->second].tally.add(tally);
  return place->second;
}

void Recording::add_call(const LaunchFacts& facts, std::optional<Count> start_ns,
                         std::optional<Count> duration_ns) {
  const std::size_t launch = add(facts, LaunchTally::once(duration_ns));
  if (!is_duration(duration_ns)) {
    return;
  }
  if (start_ns >= 0 && (timelines_.size() < most_timelines || timelines_.contains(facts.device))) {
    timelines_[facts.device].add({*start_ns, saturating_sum(*start_ns, *duration_ns),
                                  static_cast<std::uint32_t>(launch),
                                  launches_[launch].kind == KernelKind::collective},
                                 launches_);
  } else {
    lacks_starts_ = true;
  }
}

void Recording::finish() {
  Count span = 0;
  Count busy = 0;
  bool in_order = !lacks_starts_ && !timelines_.empty();
  for (auto& [device, timeline] : timelines_) {
    timeline.settle(0, launches_);
    span = saturating_sum(span, timeline.last_ns - timeline.first_ns);
    busy = saturating_sum(busy, timeline.busy_ns);
    in_order = in_order && timeline.in_order;
  }
  timeline_count = static_cast<int>(std::exchange(timelines_, {}).size());
  span_ns = timeline_count > 0 && !lacks_starts_ ? std::optional(span) : std::nullopt;
  busy_ns = in_order ? std::optional(busy) : std::nullopt;
  for (RecordedLaunch& launch : in_order ? std::span<RecordedLaunch>() : launches_) {
    launch.tally.alone = launch.tally.beside = {};
  }
}

void Recording::remark(Severity severity, std::string code, std::string message) {
  if (std::ranges::find(diagnostics, code, &Diagnostic::code) == diagnostics.end()) {
    diagnostics.push_back({severity, std::move(code), "", std::move(message)});
  }
}

void WaitingCalls::add(Count key, const LaunchFacts& facts, std::optional<Count> start_ns,
                       std::optional<Count> duration_ns) {
  calls_.push_back(
      {key, distinct_.add(facts, {}), start_ns.value_or(-1), duration_ns.value_or(-1)});
}

void WaitingCalls::move_to(Recording& recording,
                           const std::function<void(Count, LaunchFacts&)>& complete) {
  for (; !calls_.empty(); calls_.pop_front()) {
    const Call& call = calls_.front();
    LaunchFacts facts = distinct_.launches()[call.facts].facts;
    complete(call.key, facts);
    recording.add_call(facts, call.start_ns, call.duration_ns);
  }
}

std::optional<Dim3> dims_of(std::optional<Count> x, std::optional<Count> y,
                            std::optional<Count> z) {
  return x > 0 && y > 0 && z > 0 ? std::optional(Dim3{*x, *y, *z}) : std::nullopt;
}

std::optional<Dim3> grid_in_blocks(const std::optional<Dim3>& threads,
                                   const std::optional<Dim3>& block) {
  if (!threads || !block) {
    return std::nullopt;
  }
  return Dim3{divide_up(threads->x, block->x), divide_up(threads->y, block->y),
              divide_up(threads->z, block->z)};
}

std::optional<Count> scaled(std::optional<double> value, double factor) {
  const double product = value.value_or(-1) * factor;
  return product >= 0 && product < 0x1p63 && factor > 0
             ? std::optional<Count>(std::llround(product))
             : std::nullopt;
}

std::optional<Count> elapsed(std::optional<Count> start, std::optional<Count> end) {
  return start >= 0 && end >= start && end > 0 ? std::optional(*end - *start) : std::nullopt;
}

} // namespace warpfit::detail
