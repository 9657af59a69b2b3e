#include "load/profile/listed.hpp"

#include "core/diagnostics.hpp"
#include "core/kernel_fields.hpp"
#include "load/profile/join.hpp"
#include "policy/rules.hpp"

#include <warpfit/config.hpp>

#include <algorithm>
#include <map>
#include <tuple>

namespace warpfit::detail {
namespace {

using LaunchList = std::vector<ListedLaunch>;

auto order_of(const ListedLaunch& launch) {
  return std::tuple(volume(launch.block), launch.block.x, launch.block.y,
                    launch.dynamic_shared_bytes, volume(launch.cluster.value_or(Dim3{0})));
}

/// Launches that differ only in their grids are one, with the grid of the longest.
std::vector<LaunchList> profiled_launches(const ReportOptions& options, Purpose purpose,
                                          Build& build) {
  const RecordedLaunches& profile = *options.launches;
  const LaunchJoin join(profile, build.kernels, options.scan.jobs);
  std::vector<LaunchList> lists(build.kernels.size());
  for (std::size_t index = 0; index < profile.all.size(); ++index) {
    std::optional<ListedLaunch> launch = profile.all[index].kernel.launch;
    for (const std::size_t row : launch ? join.candidates(index) : std::span<const std::size_t>()) {
      launch->dynamic_shared_bytes = join.dynamic_shared(index, row);
      lists[row].push_back(*launch);
    }
  }
  for (LaunchList& list : lists) {
    std::ranges::stable_sort(list, {}, order_of);
    list.erase(std::ranges::unique(list, {}, order_of).begin(), list.end());
  }
  add_diagnostics(build.diagnostics, profile.diagnostics);
  // One side of a comparison may well lack the kernels, or be another build.
  std::vector<Diagnostic> said =
      join.diagnostics(purpose == Purpose::comparison ? Severity::warning : Severity::error);
  add_diagnostics(build.diagnostics, std::move(said));
  return lists;
}

/// The block sizes of the last rule that gives the kernel any.
std::vector<Dim3> configured_blocks(const Config* config, const Kernel& kernel) {
  std::vector<Dim3> blocks;
  if (config == nullptr || !config->rule_set().sets_launch()) {
    return blocks;
  }
  for (const auto& match : config->rule_set().matches(kernel)) {
    if (const Rule& rule = config->rules()[match.rule]; rule.launch.block) {
      blocks = rule.block_sizes.empty() ? std::vector{*rule.launch.block} : rule.block_sizes;
    }
  }
  return blocks;
}

/// Blocks from a higher layer replace the profile's. Each keeps the rest of the recorded launch of
/// its size, or else of the one with the most shared memory.
LaunchList at_blocks(const std::vector<Dim3>& blocks, const LaunchList& recorded) {
  LaunchList list;
  for (const Dim3& block : blocks) {
    const auto nearest = std::ranges::max_element(recorded, {}, [&](const ListedLaunch& launch) {
      return std::pair(volume(launch.block) == volume(block), launch.dynamic_shared_bytes);
    });
    list.push_back(nearest == recorded.end()
                       ? ListedLaunch{block}
                       : ListedLaunch{block, nearest->dynamic_shared_bytes, nearest->cluster});
  }
  return list;
}

/// A saved report has a row for each launch already. Those of one kernel, by the first of them.
std::map<std::size_t, std::vector<std::size_t>>
saved_repeats(const Build& build, const std::vector<LaunchList>& lists) {
  std::map<std::size_t, std::vector<std::size_t>> repeats;
  std::map<std::tuple<std::string_view, std::string_view, std::optional<std::size_t>, std::size_t>,
           std::size_t>
      firsts;
  for (std::size_t row = 0; row < lists.size(); ++row) {
    if (const Kernel& kernel = build.kernels[row];
        !lists[row].empty() && build.saved_launch(kernel) != nullptr) {
      const auto first =
          firsts.try_emplace({kernel.name, kernel.file, build.gpu_of(row), hash_of(kernel)}, row);
      repeats[first.first->second].push_back(row);
    }
  }
  return repeats;
}

void repeat_rows(const std::vector<LaunchList>& lists, Build& build) {
  const auto repeats = saved_repeats(build, lists);
  KernelRows rows;
  for (std::size_t row = 0; row < lists.size(); ++row) {
    const auto saved = repeats.find(row);
    if (lists[row].empty()) {
      rows.add(std::move(build.kernels[row]), build.gpu_of(row));
      continue;
    }
    if (saved == repeats.end() && build.saved_launch(build.kernels[row]) != nullptr) {
      continue;
    }
    for (const ListedLaunch& launch : lists[row]) {
      const auto likeness = [&](std::size_t other) {
        const SavedLaunch& was = *build.saved_launch(build.kernels[other]);
        return std::pair(was.block_size == volume(launch.block),
                         was.dynamic_shared_bytes.value_or(0) ==
                             launch.dynamic_shared_bytes.value_or(0));
      };
      Kernel kernel =
          build.kernels[saved == repeats.end() ? row
                                               : std::ranges::max(saved->second, {}, likeness)];
      kernel.launch = launch;
      rows.add(std::move(kernel), build.gpu_of(row));
    }
  }
  static_cast<KernelRows&>(build) = std::move(rows);
}

} // namespace

void list_launches(const ReportOptions& options, Purpose purpose, Build& build) {
  const Config* config = options.config.get();
  const bool has_lists = config != nullptr && std::ranges::any_of(config->rules(), [](auto& rule) {
                           return rule.block_sizes.size() > 1;
                         });
  if ((!options.launches && !has_lists) || build.kernels.empty()) {
    return;
  }
  std::vector<LaunchList> lists = options.launches ? profiled_launches(options, purpose, build)
                                                   : std::vector<LaunchList>(build.kernels.size());
  for (std::size_t row = 0; row < lists.size(); ++row) {
    LaunchList& list = lists[row];
    const std::vector<Dim3> blocks = options.launch.block
                                         ? std::vector{*options.launch.block}
                                         : configured_blocks(config, build.kernels[row]);
    if (blocks.size() > 1 || (!blocks.empty() && !list.empty())) {
      list = at_blocks(blocks, list);
    }
    Count largest = 0;
    for (const ListedLaunch& launch : list) {
      largest = std::max(largest, volume(launch.block));
    }
    for (std::size_t place = 0; place < list.size(); ++place) {
      list[place].place = static_cast<std::uint32_t>(place);
      list[place].largest_block = largest;
    }
  }
  if (purpose == Purpose::coverage) {
    build.listed = std::move(lists);
  } else {
    repeat_rows(lists, build);
  }
}

std::vector<const Kernel*> each_launch(const Build& build,
                                       const std::vector<const Kernel*>& kernels,
                                       std::deque<Kernel>& copies) {
  if (build.listed.empty()) {
    return kernels;
  }
  std::vector<const Kernel*> rows;
  for (const Kernel* kernel : kernels) {
    const LaunchList& list = build.listed[static_cast<std::size_t>(kernel - build.kernels.data())];
    if (list.empty()) {
      rows.push_back(kernel);
    }
    for (const ListedLaunch& launch : list) {
      copies.emplace_back(*kernel).launch = launch;
      rows.push_back(&copies.back());
    }
  }
  return rows;
}

} // namespace warpfit::detail
