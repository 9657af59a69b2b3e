// `profile --code`: what each of a profile's GPUs loads, joined to its launches.
#pragma once

#include "load/build.hpp"
#include "load/profile/join.hpp"

#include <warpfit/profile.hpp>

#include <cstddef>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

namespace warpfit::detail {

/// A `launch` is an index into the recorded ones, and a `gpu` into the profile's.
class ProfiledCode {
public:
  ProfiledCode(const RecordedLaunches& launches, Profile& result);

  /// Where the code is of another build, the profile's figures stay: they are what ran.
  void complete(std::size_t launch, ProfiledLaunch& row) const;

  /// Gives the row the build that another GPU loads, if there is just one and the code is what was
  /// profiled. Otherwise its figures count as the profile's.
  void rebuild_for(std::size_t launch, std::size_t gpu, ProfiledLaunch& row) const;

private:
  [[nodiscard]] std::vector<std::size_t> loaded_on(std::size_t launch,
                                                   std::optional<std::size_t> gpu) const;
  [[nodiscard]] bool is_overloaded(std::string_view stored) const;

  const RecordedLaunches* launches_;
  Build build_;
  LaunchJoin join_;
  std::set<std::string_view> names_;
};

} // namespace warpfit::detail
