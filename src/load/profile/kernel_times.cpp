#include "load/profile/kernel_times.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <string_view>

namespace warpfit::detail {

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

} // namespace warpfit::detail
