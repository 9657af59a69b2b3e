// The budgets that a flag or a rule can set, and one kernel against them.
#pragma once

#include "core/options.hpp"

namespace warpfit::detail {

/// "37.5%" and 24 of 64 must be equal, however each was rounded.
inline constexpr double share_rounding = 1e-9;

/// The figure that a budget is about.
struct Measure {
  std::optional<double> value;
  /// Why it is unknown. With a `value` as well, that is only the least that it can be.
  std::string_view why_unknown = {};
};

struct BudgetSpec {
  std::string_view key; ///< Its option's keyword, and a violation's code.
  Measure (*measure)(const KernelResources&, const Plan&);
  /// What it counts, and of what, for `Vocabulary::fill`. Both are empty for a share.
  std::string_view unit, of;
  bool follows_launch = false;

  [[nodiscard]] const OptionSpec& option() const { return *find_option(key); }
  [[nodiscard]] std::optional<double> value_in(const Budgets& budgets) const {
    return option().in<Budgets>()->amount(budgets);
  }
  [[nodiscard]] bool is_floor() const { return key.starts_with("min_"); }
  /// Whether `value` is on the wrong side of `limit`.
  [[nodiscard]] bool is_worse(double value, double limit) const {
    return is_floor() ? value < limit - share_rounding : value > limit;
  }
  /// "72 registers, over the budget of 64".
  [[nodiscard]] std::string missed_text(double value, double limit, const Plan& plan) const;
};

inline constexpr std::size_t budget_count = 6;
extern const std::array<BudgetSpec, budget_count> budget_specs;

/// For a kernel whose plan has none.
const char* why_no_occupancy(const KernelResources& kernel);

} // namespace warpfit::detail
