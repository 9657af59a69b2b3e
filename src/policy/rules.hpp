// A config's `[[rule]]` tables, and which kernels they apply to.
#pragma once

#include "names/pattern.hpp"
#include "policy/budgets.hpp"

#include <algorithm>

namespace warpfit::detail {

struct TomlValue;

/// A budget as a rule or a flag sets it.
struct Limit {
  std::optional<double> value;    ///< Empty lifts an earlier rule's.
  std::optional<int> config_line; ///< Empty for a flag.
};

/// What a gate demands of a kernel, and what it lets through. Empty leaves it to an earlier rule.
struct Controls {
  std::array<std::optional<Limit>, budget_count> budgets; ///< In the order of `budget_specs`.
  std::optional<double> tolerance;
  std::optional<std::string> waiver; ///< Its reason.
  std::optional<bool> fail_on_added;
  std::optional<bool> fail_on_removed;

  [[nodiscard]] bool has_budget() const {
    return std::ranges::any_of(budgets, [](const auto& limit) { return limit && limit->value; });
  }
};

struct Rule {
  int line = 0;
  std::uint64_t keys = 0;            ///< A bit for each key that it sets.
  std::string selector;              ///< "kernel = 'gemm', arch = sm_90", for messages.
  std::vector<std::string> patterns; ///< Valid. Any one must match. Empty: every kernel.
  std::vector<std::string> archs;    ///< Likewise; also `nvidia` and `amd`.
  bool optional = false;             ///< It is no mistake if it matches nothing.
  std::optional<LaunchOptions> launch;
  std::vector<Dim3> blocks;     ///< Its `block`, or its `block_sizes`.
  bool shared_is_total = false; ///< Its `dynamic_shared` includes the kernel's static bytes.
  Controls controls;

  [[nodiscard]] bool is_for(Vendor vendor, std::string_view arch) const;
};

/// Throws `Error` with the line.
Rule parse_rule(const TomlValue& table);

/// Rules, and a way to those for one kernel that does not try them all. Safe from several threads.
class RuleSet {
public:
  explicit RuleSet(std::vector<Rule> rules);

  struct Match {
    std::size_t rule = 0;
    std::size_t pattern = 0; ///< Index into the rule's patterns; 0 if it has none.
  };

  [[nodiscard]] const std::vector<Rule>& all() const { return rules_; }

  /// The patterns that match, among the `wanted` ones.
  [[nodiscard]] std::vector<Match> matches(const Kernel& kernel,
                                           const std::function<bool(Match)>& wanted) const;

  /// The rules that match, in the order of the file. A later rule wins, key by key, so a rule is
  /// not even tried if later ones have set all of its keys.
  [[nodiscard]] std::vector<const Rule*> deciding(const Kernel& kernel) const;

  /// One for each block size, or none if no rule gives it a launch.
  [[nodiscard]] std::vector<LaunchOptions> launches_for(const Kernel& kernel) const;

private:
  std::vector<Rule> rules_;
  KernelPatternSet patterns_;
  std::vector<Match> owners_;              ///< For each of `patterns_`.
  std::vector<std::uint64_t> keys_so_far_; ///< For each rule: its keys, and all earlier ones'.
};

/// The part of a launch that a rule can give.
inline ConfiguredLaunch as_configured(const LaunchOptions& launch) {
  return {launch.block, launch.dynamic_shared, launch.dynamic_shared_per_thread, launch.cluster,
          launch.block_is_shape};
}

/// `find_config`, which also gives the files of other users that it passed over.
std::optional<std::string> find_own_config(const std::string& folder,
                                           std::vector<std::string>& passed_over);

/// The controls of a check's flags and of its config.
class ControlSet {
public:
  /// `options` outlive it. Throws `Error` for a malformed waiver.
  explicit ControlSet(const CheckOptions& options);

  /// A later rule wins over an earlier one, and a flag over both. Code without a name is not
  /// waived.
  [[nodiscard]] Controls of(const Kernel& kernel) const;

  /// Whether any is set, by a flag or by a rule.
  [[nodiscard]] bool has_budgets() const;

  /// An error for each `--waive` that matches none of these stored names.
  [[nodiscard]] std::vector<Diagnostic> idle_waivers(std::span<const std::string_view> names) const;

private:
  const CheckOptions* options_;
  std::vector<std::string> waived_; ///< The patterns of `--waive`.
  KernelPatternSet waivers_;
  Controls flags_;
};

} // namespace warpfit::detail
