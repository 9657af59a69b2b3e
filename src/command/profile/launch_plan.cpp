#include "command/profile/launch_plan.hpp"

#include "support/numbers.hpp"

#include <fmt/core.h>

#include <cmath>

namespace warpfit::detail {
namespace {

/// Measured occupancy can pass the bound by a little, and the profiler's own figure too.
constexpr double measuring_error = 0.01;
/// The profiler prints two decimals of a percentage.
constexpr double printing_error = 0.0001;

bool rounding_matters(const Setup& setup, Count rounding) {
  const auto blocks_at = [&](Count bytes) {
    return setup.all_dynamic().occupancy(setup.block_size, larger(bytes, Count{0})).blocks_per_sm;
  };
  return blocks_at(setup.shared_bytes() - rounding) != blocks_at(setup.shared_bytes() + rounding);
}

/// Sets the plan, and what follows from it and the grid.
Planned replan(const Profile& profile, const RanLaunch& ran, ProfiledLaunch& row) {
  Planned planned = plan_again(profile, row);
  row.plan = planned.plan;
  row.waves.reset();
  if (row.plan.launchable() == true && row.grid_size && row.plan.sm_count) {
    const Count resident = resident_blocks(planned.setup->layout, row.plan.occupancy->blocks_per_sm,
                                           planned.setup->cluster_size());
    row.waves =
        resident > 0 ? std::optional(grid_fit(*row.grid_size, resident).waves) : std::nullopt;
  }
  if (planned.setup && ran.registers_doubled && row.kernel.origin == Origin::profile) {
    row.plan.assumptions.emplace_back("doubled_registers");
  }
  // The profiler's own figure settles the rounding, but only for the GPU that it ran on.
  if (planned.setup && rounding_matters(*planned.setup, ran.shared_rounding_bytes) &&
      (row.moved || !row.profiler_occupancy)) {
    row.plan.assumptions.emplace_back("rounded_shared_bytes");
  }
  return planned;
}

std::string disagreement_of(const ProfiledLaunch& row) {
  const Plan& plan = row.plan;
  if (!plan.problems.empty()) {
    return "it ran, but the model would refuse it. " + plan.problems.front().message;
  }
  const double ours = plan.occupancy->fraction();
  if (row.measured_occupancy > ours + measuring_error) {
    return fmt::format("its measured occupancy of {} is over the model's bound of {}.",
                       percent(*row.measured_occupancy), percent(ours));
  }
  if (row.profiler_occupancy && std::abs(*row.profiler_occupancy - ours) > printing_error) {
    return fmt::format("the profiler's theoretical occupancy is {} and the model's {}.{}",
                       percent(*row.profiler_occupancy), percent(ours),
                       *row.profiler_occupancy < ours ? " The program may set a carveout." : "");
  }
  return "";
}

} // namespace

Planned plan_again(const Profile& profile, const ProfiledLaunch& launch) {
  static const LaunchOptions no_options;
  const Gpu* gpu = launch.gpu ? &profile.gpus.at(*launch.gpu) : nullptr;
  const LaunchLayers layers{.options = &no_options, .listed = launch.kernel.launch};
  if (launch.kernel.launch && gpu != nullptr) {
    return make_plan(launch.kernel, gpu, layers);
  }
  // Without the block that it ran with, or the GPU, there is nothing to plan.
  KernelResources unknown{.vendor = launch.kernel.vendor, .origin = Origin::profile};
  Planned planned = make_plan(unknown, gpu, layers);
  planned.plan.block_size_source = BlockSizeSource::profile;
  return planned;
}

void plan_as_recorded(const Profile& profile, const RanLaunch& ran, ProfiledLaunch& row) {
  const Planned planned = replan(profile, ran, row);
  Plan& plan = row.plan;
  if (!planned.setup) {
    plan.sm_count = row.gpu ? profile.gpus[*row.gpu].sm_count : std::nullopt;
    return;
  }
  row.disagreement = disagreement_of(row);
  if (!plan.problems.empty()) {
    plan.problems.clear();
    plan.limiters.clear();
    plan.occupancy.reset();
    return;
  }
  row.recorded_blocks_per_sm = plan.occupancy->blocks_per_sm;
  row.recorded_occupancy = plan.occupancy->fraction();
}

void move_launch(const Profile& profile, const RanLaunch& ran, std::size_t gpu,
                 ProfiledLaunch& row) {
  row.gpu = gpu;
  row.moved = true;
  replan(profile, ran, row);
}

} // namespace warpfit::detail
