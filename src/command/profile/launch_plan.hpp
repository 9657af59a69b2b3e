// One recorded launch to its row: its plan where it ran, and on another GPU if one was asked for.
#pragma once

#include "load/profile/launches.hpp"
#include "plan/planner.hpp"

#include <warpfit/profile.hpp>

namespace warpfit::detail {

/// The launch's plan, with what it was computed from. That points into the arguments.
Planned plan_again(const Profile& profile, const ProfiledLaunch& launch);

/// Plans `row`, whose `kernel` and `gpu` are those that ran, and holds the plan to the profile.
void plan_as_recorded(const Profile& profile, const RanLaunch& ran, ProfiledLaunch& row);

/// Then plans it on the GPU at that index.
void move_launch(const Profile& profile, const RanLaunch& ran, std::size_t gpu,
                 ProfiledLaunch& row);

} // namespace warpfit::detail
