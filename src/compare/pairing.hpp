// Which kernel of a new build is which of an old one.
#pragma once

#include "core/diagnostics.hpp"
#include "load/build.hpp"
#include "names/counter.hpp"
#include "names/labels.hpp"
#include "names/pattern.hpp"
#include "names/stable.hpp"
#include "plan/planner.hpp"
#include "support/lists.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <set>
#include <unordered_set>

namespace warpfit::detail {

using RowList = std::vector<const Row*>;

enum class NameChange : std::uint8_t { none, parameters, other };

struct KernelPair {
  const Row* before = nullptr;
  const Row* after = nullptr;
  NameChange name = NameChange::none; ///< Renumbered lambdas are none.
};

/// Each list is in the order of its build, and the pairs in that of the new one.
struct Pairing {
  std::vector<KernelPair> pairs; ///< An older row may be in several.
  RowList removed;
  RowList added;
};

/// Pairs kernels with the same `comparable_name` and the same GPU or, without one, architecture.
/// Repeated names are told apart by their sources, then their paths, then their figures. Of what is
/// left, two whose names were edited are paired if nothing else could be meant. Each launch of a
/// new kernel is paired with the most similar launch of the old one.
Pairing pair_kernels(std::span<const Row> before, std::span<const Row> after, int jobs);

/// Takes the kernels of each of several names that differ only in the numbers of their lambdas, in
/// the order of those numbers. Each kernel is added to `result` as a pair, as removed or as added.
void pair_numbered(const OldAndNew<RowList>& names, Pairing& result);

/// With `gpus` in the config, a kernel has a row for its own architecture, and a further one for
/// each of those GPUs.
inline bool is_further(const Row& row, const ReportOptions& options) {
  return row.gpu != nullptr && options.gpus.empty() && row.kernel->origin != Origin::compiled_here;
}

inline RowList without_further(RowList rows, const ReportOptions& options) {
  std::erase_if(rows, [&](const Row* row) { return is_further(*row, options); });
  return rows;
}

/// Whether it is a further row that has the same figures as its kernel's own.
inline bool repeats_own(const Row& row, const ReportOptions& options) {
  return is_further(row, options) && row.gpu->kind != GpuKind::custom &&
         !row.kernel->arch.empty() && base_of(row.gpu->arch) == base_of(row.kernel->arch);
}

/// The row's GPU, or else its architecture.
inline std::string_view target_of(const Row& row) {
  return row.gpu != nullptr ? row.gpu->name : base_of(row.kernel->arch);
}

/// Two builds, and which of their rows belong together. All that it points to outlives it.
struct Sides {
  const Listing* before = nullptr;
  const Listing* after = nullptr;
  const ReportOptions* options = nullptr;
  Pairing pairing = {};
};

/// The kernels of a side that has no machine code for them but only PTX, and that the filter
/// matches. Only their names are known.
std::vector<const Kernel*> ptx_only_kernels(const Listing& side, const ReportOptions& options);

/// What became of the rows that only the older side has.
struct Departures {
  RowList to_ptx;
  std::map<std::string, RowList> lost_target; ///< By the target that they have no code for now.
  RowList gone;
};
Departures find_departures(const Sides& sides);

/// A kernel counts once, however many GPUs and launches it has rows for.
std::size_t count_kernels(RowList rows);

/// Adds a warning unless `rows` is empty. `sentence` has `{}` for "3 kernels (such as ...)".
void warn_about(const RowList& rows, const char* code, std::string_view sentence,
                std::vector<Diagnostic>& diagnostics);

/// A warning for each thing that could not be compared: a figure that only one side of some pair
/// knows, architectures that only the new build has, and another toolkit or `-G`. Also one if an
/// added kernel has a lower occupancy, or more stack, than all that were paired.
std::vector<Diagnostic> blind_spots(const Sides& sides);

} // namespace warpfit::detail
