// Why a launch that is not refused may still fail, hang or differ. The plan records it, so that
// every command and front end reports it.

#pragma once

#include "vendor/kernel_model.hpp"

#include <map>

namespace warpfit::detail {

struct CaveatKind {
  std::string_view code;
  std::string_view mark; ///< A few words, for a headline or a table's cell.
  /// A check that was asked for was not made, so that no verdict can be a pass.
  bool unchecked = false;
};

/// Throws `std::out_of_range` for a code that the table lacks.
const CaveatKind& kind_of(const Caveat& caveat);

/// Adds those that hold for every vendor.
void add_caveats(const Setup& setup, Plan& plan);

/// The checks that could not be made, among any number of plans.
class UncheckedTally {
public:
  void add(const Plan& plan);
  void merge(UncheckedTally& other) { codes_by_message_.merge(other.codes_by_message_); }
  /// One for each distinct reason.
  [[nodiscard]] std::vector<Diagnostic> diagnostics(Severity severity) const;

private:
  std::map<std::string, std::string_view> codes_by_message_;
};

/// Whether any of `names` is among its assumptions.
bool rests_on(const Plan& plan, std::initializer_list<std::string_view> names);

/// Whether it launches only if the program opts in to large shared memory, and nothing shows that
/// it does.
bool assumes_opt_in(const Plan& plan);

} // namespace warpfit::detail
