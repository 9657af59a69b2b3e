// The steps from recorded launches to a `Profile`.
#pragma once

#include "launch/recorded.hpp"
#include "names/pattern.hpp"
#include "plan/planner.hpp"
#include "support/lists.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <set>

namespace warpfit::detail {

/// Gives `result` a row for each launch, and the GPU of its options if that is another.
void add_rows(const RecordedLaunches& launches, Profile& result);

std::vector<ProfileFinding> findings_of(const Profile& profile);

/// By its shown name or its stored one.
bool matches(const KernelPattern& pattern, const ProfiledLaunch& launch);

inline double ratio(Count part, Count whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

/// The time of its kernels that are no collectives.
inline Count computing_ns(const ProfileFile& file) {
  return file.total_ns.value_or(0) - file.collective_ns.value_or(0);
}

/// Static and dynamic together, as far as either is known.
std::optional<Count> shared_bytes_of(const Kernel& kernel);

/// "200 µs beside a collective and 100 µs alone (...)".
std::string overlap_text(const Overlap& overlap);

/// Launches that are taken together.
struct LaunchGroup {
  std::vector<const ProfiledLaunch*> launches; ///< The longest first.
  Count calls = 0;
  std::optional<Count> total_ns;
  std::optional<double> time_share;

  void add(const ProfiledLaunch& launch);
  [[nodiscard]] const ProfiledLaunch& longest() const { return *launches.front(); }
  [[nodiscard]] double share() const { return time_share.value_or(0); }
};

LaunchGroup launches_where(const Profile& profile,
                           const std::function<bool(const ProfiledLaunch&)>& applies);

/// A group for each name, the longest first.
std::vector<LaunchGroup> kernels_by_time(const Profile& profile);

inline std::size_t index_in(const Profile& profile, const ProfiledLaunch& launch) {
  return static_cast<std::size_t>(&launch - profile.launches.data());
}

inline std::string_view name_or_none(std::string_view demangled) {
  return demangled.empty() ? "(no name)" : demangled;
}

/// For each launch, its kernel's name in at most `width` columns.
std::vector<std::string> launch_labels(const Profile& profile, std::size_t width);

} // namespace warpfit::detail
