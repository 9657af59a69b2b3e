// What a plan's figures rest on: its caveats, which say why a launch that is not refused may still
// fail, hang or differ, and its assumptions. The plan records both, so every front end reports
// them.

#pragma once

#include "vendor/setup.hpp"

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

/// Whether its figures are for the room that another kernel's blocks leave.
bool is_beside(const Plan& plan);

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

/// How far an occupancy can be trusted, the most first.
enum class Certainty : std::uint8_t {
  known,
  ceiling, ///< It rests on a guess, and the truth is no higher.
  guess,   ///< It rests on a guess, and the truth may be higher or lower.
};
Certainty certainty_of(const Plan& plan);
/// What stands before the figure: nothing, "≤" or "~".
std::string mark_of(Certainty certainty);

/// Whether it has a block size, which warpfit chose.
bool has_guessed_size(const Plan& plan);

/// What was taken for one of `Plan::assumptions`: "no dynamic shared memory".
std::string assumption_text(std::string_view assumption, Vendor vendor);

/// "Figures assume ...", for all of `plans`; or nothing. `hint` says how to give the dynamic shared
/// memory.
std::string assumptions_note(std::span<const Plan* const> plans, std::string_view hint = "");
inline std::string assumptions_text(const Plan& plan) {
  return assumptions_note(std::array{&plan});
}

/// Whether any of `names` is among its assumptions.
bool rests_on(const Plan& plan, std::initializer_list<std::string_view> names);

/// Whether it launches only if the program opts in to large shared memory, and nothing shows that
/// it does.
bool assumes_opt_in(const Plan& plan);

} // namespace warpfit::detail
