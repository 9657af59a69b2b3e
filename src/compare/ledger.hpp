// Where every kernel and every piece of code in a check ends up, for each GPU that it is judged on.
// It passes unless it is entered here as failed or as unchecked, and a waiver excuses either.
#pragma once

#include "compare/pairing.hpp"
#include "policy/rules.hpp"

namespace warpfit::detail {

/// Why something could not be judged.
struct Obstacle {
  std::string_view code;
  std::string_view what; ///< "max_stack", or nothing if it stops every check.
  std::string why;       ///< With the cure. It is the same for many kernels.

  auto operator<=>(const Obstacle&) const = default;
};

/// The reason why a kernel may lack code for a GPU.
inline constexpr const char* accepted_gap = "the config accepts this gap";

class Ledger {
public:
  /// Both outlive this. The options must be valid.
  Ledger(const CheckOptions& asked, Check& check)
      : options(asked), result(check), controls(asked) {}

  /// Enters a flaw, unless the same was found in that kernel on another GPU. One that has a
  /// `reason` is excused.
  void fail(CheckViolation violation, bool excused = false);

  /// `detail` is what is known of this kernel, if that is more than `obstacle` says.
  void leave_unchecked(const Row& row, const Obstacle& obstacle, const std::string& detail = "");

  /// Enters the code that `build` has no row for. Whether the `required` GPUs have code is
  /// judged elsewhere.
  void add_unlisted(const Listing& build, std::span<const Gpu> required);

  /// Says that a failure which was entered for another kernel stands for this one too.
  void include_in_failure(const Row& row);

  /// Notes what a verdict on `plan` takes for granted.
  void note_assumptions(const Plan& plan);

  /// Lists what is unchecked and has not failed, with an error for each obstacle.
  void close();

  const CheckOptions& options;
  Check& result;
  const ControlSet controls;

private:
  bool is_repeat(const CheckViolation& entry);

  std::map<Obstacle, std::vector<CheckViolation>> unchecked_;
  std::set<std::pair<std::string, std::string>> failed_; ///< By comparable name and GPU.
  /// The GPU on which each entry came first, by its kernel's name, architecture, file and message.
  std::map<std::array<std::string, 4>, std::string> entered_;
};

/// An entry for a row, on its GPU or else its own architecture.
CheckViolation about_row(std::string_view code, std::string message, const Row& row);

} // namespace warpfit::detail
