// The sources of launches, and how they give a kernel a row for each of its launches.
#pragma once

#include "core/kernel_fields.hpp"
#include "core/source_places.hpp"
#include "launch/layer.hpp"

#include <warpfit/report.hpp>

#include <functional>
#include <map>
#include <span>
#include <vector>

namespace warpfit::detail {

/// One launch of a kernel, as a file recorded it.
struct SavedLaunch {
  LaunchLayer layer;
  bool is_known = true; ///< Otherwise `layer` does not give the result, and only that counts.
  Observed observed;
  std::vector<std::string> cannot_launch_on; ///< Among the GPUs that the config required.
};

struct SavedKernel : Kernel {
  std::string gpu; ///< The one that it was listed for, if any.
  SpillStores spill_stores;
  std::vector<SavedLaunch> launches;
};

/// One launch of one kernel on one GPU. It points into a build and its options.
struct Row {
  const Kernel* kernel = nullptr;
  const Gpu* gpu = nullptr;           ///< Null for the kernel's own architecture.
  const SavedKernel* saved = nullptr; ///< The same as `kernel`, if that is from a saved report.
  LaunchRef launch = nullptr;
  std::uint32_t place = 0; ///< Among the kernel's rows, which follow each other.
};

struct SourceQuery {
  std::span<const Row> rows; ///< One for each kernel, without a launch.
  const ReportOptions* options = nullptr;
  Severity if_unmatched = Severity::error; ///< For a source that knows none of the kernels.
  std::vector<Diagnostic>* diagnostics = nullptr;
  std::span<const CodeUnit> units = {}; ///< Those that the rows' kernels are from, if any.
};

/// The launches that a source has for the row at an index. It is called from several threads.
using Offers = std::function<std::vector<LaunchLayer>(std::size_t row)>;

// Every source but the flags. Each returns no function if it has nothing for any kernel.
Offers from_rules(const SourceQuery& query);
Offers from_profile(const SourceQuery& query);
Offers from_saved(const SourceQuery& query);
Offers from_host(const SourceQuery& query);

/// The query's rows, each repeated for each of its launches. The strongest source that gives block
/// sizes decides how many there are, and each other source adds its most similar launch.
std::vector<Row> with_launches(const SourceQuery& query);

/// The rows of the kernel whose first row is at `first`.
std::span<const Row> launches_at(std::span<const Row> rows, std::size_t first);

/// One kernel's launches, of which a profile can give thousands.
class SimilarLaunches {
public:
  explicit SimilarLaunches(std::span<const LaunchLayer> launches);
  explicit SimilarLaunches(std::span<const Row> rows);

  /// The place of the one that is most like `wanted`. The same block size counts most, then the
  /// same shared memory. Among the rest, the one with the most shared memory is the safest to take.
  [[nodiscard]] std::size_t most_like(const LaunchLayer& wanted) const;

private:
  void add(const LaunchLayer& launch, std::size_t place);

  /// By threads and bytes, and again without the threads. Empty for one launch, as most have.
  std::map<std::pair<std::optional<Count>, std::optional<Count>>, std::size_t> places_;
};

/// Tells a kernel's launches apart, and sorts them from the smallest block up.
using LaunchOrder = std::tuple<Count, Count, Count, std::optional<Count>, Count>;
inline LaunchOrder order_of(const ListedLaunch& launch) {
  return {volume(launch.block), launch.block.x, launch.block.y, launch.dynamic_shared_bytes,
          volume(launch.cluster.value_or(Dim3{0}))};
}

/// Null unless the row's kernel is from a saved report.
const SavedLaunch* saved_launch(const Row& row);

} // namespace warpfit::detail
