// Which of a build's kernels a profile means by a name.
#pragma once

#include "load/profile/launches.hpp"

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpfit::detail {

struct NameMatches {
  /// The rows of `kernels` that bear each name that was matched.
  std::vector<std::vector<std::size_t>> rows;
  /// For each launch, its place in `rows`. Empty also where its name could be several kernels'.
  std::vector<std::optional<std::size_t>> of_launch;
  std::size_t ambiguous = 0; ///< Names.
};

/// By the stored name, or else by the normalised one. A template may match without its parameters,
/// and a name that the profiler cut to the function's own by that alone.
NameMatches match_names(std::span<const RanLaunch> launches, std::span<const Kernel> kernels,
                        int jobs);

} // namespace warpfit::detail
