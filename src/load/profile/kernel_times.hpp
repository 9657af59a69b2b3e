#pragma once

#include <warpfit/profile.hpp>

#include <cstddef>
#include <optional>
#include <vector>

namespace warpfit::detail {

/// The launches that bear one name.
struct KernelLaunches {
  std::vector<std::size_t> launches; ///< The longest first.
  Count calls = 0;
  std::optional<double> time_share;
};

/// The longest first.
std::vector<KernelLaunches> kernels_by_time(const Profile& profile);

} // namespace warpfit::detail
