// Two builds of one kernel to a verdict, and two builds of everything to a diff.
#pragma once

#include "compare/pairing.hpp"

#include <warpfit/diff.hpp>

namespace warpfit::detail {

/// Where nothing gives a kernel's block size, it is compared and judged at each of these.
inline constexpr std::array<Count, 5> usual_block_sizes{64, 128, 256, 512, 1024};

/// The launch at which the older side of a pair is compared.
struct OlderLaunch {
  LaunchRef launch;
  const Observed* only_result = nullptr; ///< Set where the launch is unknown.
  std::string change = {};               ///< "the launch changed (block 256 → 32)", or nothing.
  bool evened_out = false; ///< It differs from what was saved, by `even_out_host_launches`.
};

/// A build records no launch, so it gets the newer row's. A saved row keeps its own, so that a
/// change of launch is a change. With `what_if`, today's flags and rules also win over a saved one.
OlderLaunch older_launch(const Row& was, const Row& now, bool what_if = false);

/// A change, and the pair that it is about.
struct PairChange : KernelPair {
  std::unique_ptr<Change> change;                 ///< Large, and so never moved while sorting.
  std::tuple<int, bool, double, Count> rank = {}; ///< Larger is worse.
  bool relaunched = false;                        ///< Its launch is not the one that was saved.
  bool refuses_sizes = false; ///< Some block sizes fail now, and the real one is not known.
  bool refuses_grids = false; ///< Likewise some grids.
};

/// Every pair that differs, the worst first. Warns of changed launches, and of launches that the
/// newer kernels may refuse. The options must be valid.
std::vector<PairChange> compare_all(const std::vector<KernelPair>& pairs,
                                    const ReportOptions& options,
                                    std::vector<Diagnostic>& diagnostics, bool what_if = false);

/// A row's kernel and plan, as a diff's result has them.
PlannedKernel planned_kernel(const Row& row, Plan plan, const ReportOptions& options);

// How two builds of one kernel differ, figure by figure.

inline constexpr FieldMeaning no_meaning;

/// A difference, and what it bears on.
struct FieldChange {
  Difference difference;
  const FieldMeaning* meaning = &no_meaning;
  Count growth = 0;      ///< For a flaw: positive when it got worse, negative when better.
  bool is_cause = false; ///< It moved the occupancy.
};

/// `kernel`, with the figures that only `other` knows. A log names no launch bound and a dump no
/// barriers, and such a gap must not look like a change.
KernelResources completed(KernelResources kernel, const KernelResources& other);

/// Takes both kernels `completed`.
std::vector<FieldChange> find_field_changes(const KernelResources& before,
                                            const KernelResources& after);

/// What a baseline saved, or else the kernel's own.
inline SpillStores spill_stores_in(const Row& row) {
  return row.saved != nullptr ? row.saved->spill_stores : spill_stores_of(*row.kernel);
}

// A comparison in words: its cause, then its effect.

/// "25% occupancy; the launch changed".
inline std::string with_cause(const std::string& message, const std::string& cause) {
  return cause.empty() ? message : message + "; " + cause;
}

/// The loss of occupancy as a share of the better side's: 1 when all is lost, negative for a gain.
double share_lost(const SizeComparison& size);

/// The size that tells the story best. Null if there are none.
const SizeComparison* headline_of(const Change& change);

/// Sets the `message` and `regressions` of a change whose plans and sizes are filled in. `problem`
/// is why it no longer launches, or null.
void describe(std::vector<FieldChange>& fields, const Problem* problem, const Row& older,
              Change& change);

} // namespace warpfit::detail
