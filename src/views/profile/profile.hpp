// A profile in words and cells, for the terminal and the web page alike.
#pragma once

#include "profile/profile.hpp"
#include "views/view.hpp"

namespace warpfit::detail {

/// "6,080 launches on the A100 ...: 401 ms of kernels, ...".
std::string profile_headline(const Profile& profile);

/// What to bear in mind about all of its figures.
std::vector<std::string> profile_remarks(const Profile& profile);

/// "84 calls of 320 × 512: 33 ms, 8.3% of the time", and whatever else was recorded or is amiss.
std::string launch_summary(const Profile& profile, const ProfiledLaunch& launch);

/// A row for each file, if there are several. Of more than `most`, those that compute the longest.
Table files_table(const Profile& profile, std::size_t most);

/// How much of a profile a table shows.
struct TableExtent {
  std::size_t kernels = SIZE_MAX;
  std::size_t launches_each = SIZE_MAX;
  double least_share = 0; ///< Of a launch that is not its kernel's longest.
};

/// A kernel with one launch is one row. Any other has its total, with its launches beneath.
struct LaunchTable {
  Table table;
  /// For each row, its launch; for a total, the kernel's longest.
  std::vector<std::size_t> launch_of_row;
  Count hidden_kernels = 0;
  double hidden_share = 0;
  bool hides_launches = false;
};

LaunchTable launch_table(const Profile& profile, const TableExtent& extent);

} // namespace warpfit::detail
