// A config's rules and patterns that match no kernel, and so are probably mistyped.
#include "load/build.hpp"

#include "policy/rules.hpp"
#include "support/text.hpp"

#include <warpfit/config.hpp>

#include <fmt/core.h>

#include <set>

namespace warpfit::detail {
namespace {

/// Which patterns have matched, and which architectures were seen.
class RuleUse {
public:
  explicit RuleUse(const RuleSet& rules) : rules_(&rules) {
    for (const Rule& rule : rules.all()) {
      used_.emplace_back(std::max<std::size_t>(rule.patterns.size(), 1), rule.optional);
      waiting_ += rule.optional ? 0 : used_.back().size();
    }
  }

  void add(const Kernel& kernel, bool only_waivers = false) {
    if (waiting_ == 0) {
      return;
    }
    if (!only_waivers) {
      archs_.emplace(kernel.vendor, kernel.arch);
    }
    const auto is_waiting = [&](RuleSet::Match match) {
      return !used_[match.rule][match.pattern] &&
             (!only_waivers || rules_->all()[match.rule].controls.waiver);
    };
    for (const auto [rule, pattern] : rules_->matches(kernel, is_waiting)) {
      used_[rule][pattern] = true;
      --waiting_;
    }
  }

  void add(std::span<const Row> rows, bool only_waivers = false) {
    std::ranges::for_each(rows, [&](const Row& row) { add(*row.kernel, only_waivers); });
  }

  [[nodiscard]] bool saw_architecture_for(const Rule& rule) const {
    return std::ranges::any_of(archs_,
                               [&](auto& arch) { return rule.is_for(arch.first, arch.second); });
  }

  /// The subjects of sentences about what has not matched.
  [[nodiscard]] std::vector<std::string> idle_parts(std::size_t index) const {
    const Rule& rule = rules_->all()[index];
    if (std::ranges::count(used_[index], true) == 0) {
      return {fmt::format("the rule on line {} ({})", rule.line, rule.selector)};
    }
    std::vector<std::string> parts;
    for (std::size_t pattern = 0; pattern < rule.patterns.size(); ++pattern) {
      if (!used_[index][pattern]) {
        parts.push_back(
            fmt::format("{} in the rule on line {}", in_quotes(rule.patterns[pattern]), rule.line));
      }
    }
    return parts;
  }

private:
  const RuleSet* rules_;
  std::vector<std::vector<bool>> used_;
  std::size_t waiting_ = 0;
  std::set<std::pair<Vendor, std::string_view>> archs_;
};

} // namespace

std::vector<Diagnostic> unmatched_rules(const Listing& listing, const ReportOptions& options,
                                        const IdleRules& how) {
  if (!options.config || !listing.has_kernels()) {
    return {};
  }
  RuleUse use(options.config->rule_set());
  use.add(listing.rows);
  use.add(listing.left_out); // A rule for other kernels than the filter's is no mistake.
  if (how.older != nullptr) {
    use.add(how.older->rows, true);
  }
  RuleUse anywhere = use;
  if (how.knows_rest && !options.gpus.empty()) {
    std::ranges::for_each(listing.build.kernels,
                          [&](const Kernel& kernel) { anywhere.add(kernel); });
    std::ranges::for_each(listing.build.saved, [&](const Kernel& kernel) { anywhere.add(kernel); });
  }

  std::vector<Diagnostic> diagnostics;
  for (std::size_t index = 0; index < options.config->rules().size(); ++index) {
    const bool hidden = !options.gpus.empty() &&
                        !use.saw_architecture_for(options.config->rules()[index]) &&
                        (!how.knows_rest || anywhere.idle_parts(index).empty());
    const std::optional<Severity> severity = hidden ? how.out_of_view : how.severity;
    for (const std::string& part : severity ? use.idle_parts(index) : std::vector<std::string>()) {
      diagnostics.push_back(
          {severity.value_or(how.severity), "unmatched_rule", options.config->path(),
           part + (hidden ? " matches none of the code that --gpu selects"
                          : " matches no kernel; correct it, or give the rule optional = true")});
    }
  }
  return diagnostics;
}

} // namespace warpfit::detail
