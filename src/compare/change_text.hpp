// A comparison in words: its cause, then its effect.
#pragma once

#include "compare/differences.hpp"
#include "core/source_places.hpp"

#include <warpfit/diff.hpp>

#include <optional>
#include <string>
#include <vector>

namespace warpfit::detail {

/// A problem's sentence, as the end of another.
std::string clause_of(const Problem& problem);

/// The loss of occupancy as a share of the better side's: 1 when all is lost, negative for a gain.
double share_lost(const SizeComparison& size);

/// What a comparison found, beyond what a `Change` holds.
struct ChangeFacts {
  bool known = true;                     ///< Both sides' occupancy is.
  std::size_t headline = 0;              ///< Index into the change's sizes.
  std::vector<bool> causes;              ///< For each field, whether it moved the occupancy.
  std::optional<Problem> launch_problem; ///< Why it no longer launches.
  SpillStores older_spills;
};

/// Sets the `message` and `regressions` of a change whose plans and sizes are filled in.
void describe(const std::vector<FieldChange>& fields, const ChangeFacts& facts, Change& change);

} // namespace warpfit::detail
