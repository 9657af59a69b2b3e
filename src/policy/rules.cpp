// What the rules and the flags say about one kernel.
#include "policy/rules.hpp"

#include "support/text.hpp"
#include "vendor/backend.hpp"

#include <warpfit/config.hpp>

namespace warpfit::detail {
namespace {

template <class T>
void overlay(std::optional<T>& to, const std::optional<T>& stronger) {
  if (stronger) {
    to = stronger;
  }
}

void overlay(Controls& to, const Controls& stronger) {
  for (std::size_t kind = 0; kind < budget_count; ++kind) {
    overlay(to.budgets.at(kind), stronger.budgets.at(kind));
  }
  overlay(to.tolerance, stronger.tolerance);
  overlay(to.waiver, stronger.waiver);
  overlay(to.fail_on_added, stronger.fail_on_added);
  overlay(to.fail_on_removed, stronger.fail_on_removed);
}

} // namespace

bool Rule::is_for(Vendor vendor, std::string_view arch) const {
  return archs.empty() || std::ranges::any_of(archs, [&](const std::string& name) {
           return name == name_of(vendor) || name == arch || name == base_of(arch);
         });
}

RuleSet::RuleSet(std::vector<Rule> rules) : rules_(std::move(rules)) {
  std::vector<std::string> patterns;
  for (std::size_t index = 0; index < rules_.size(); ++index) {
    const Rule& rule = rules_[index];
    // The empty pattern matches every name.
    for (std::size_t place = 0; place == 0 || place < rule.patterns.size(); ++place) {
      patterns.push_back(rule.patterns.empty() ? "" : rule.patterns[place]);
      owners_.push_back({index, place});
    }
    keys_so_far_.push_back(rule.keys | (index > 0 ? keys_so_far_.back() : 0));
  }
  patterns_ = KernelPatternSet(patterns);
}

std::vector<RuleSet::Match> RuleSet::matches(const Kernel& kernel,
                                             const std::function<bool(Match)>& wanted) const {
  const KernelPatternSet::Trial trial = patterns_.prepare(kernel.name);
  std::vector<Match> found;
  for (const std::size_t pattern : *trial.candidates) {
    if (const Match match = owners_[pattern];
        wanted(match) && rules_[match.rule].is_for(kernel.vendor, kernel.arch) &&
        patterns_.matches(pattern, trial)) {
      found.push_back(match);
    }
  }
  return found;
}

std::vector<const Rule*> RuleSet::deciding(const Kernel& kernel) const {
  const KernelPatternSet::Trial trial = patterns_.prepare(kernel.name);
  std::vector<const Rule*> found;
  std::uint64_t open_keys = ~std::uint64_t{0};
  for (const std::size_t pattern : *trial.candidates) {
    const std::size_t index = owners_[pattern].rule;
    if ((keys_so_far_[index] & open_keys) == 0) {
      break;
    }
    if (const Rule& rule = rules_[index]; (rule.keys & open_keys) != 0 &&
                                          rule.is_for(kernel.vendor, kernel.arch) &&
                                          patterns_.matches(pattern, trial)) {
      found.insert(found.begin(), &rule);
      open_keys &= ~rule.keys;
    }
  }
  return found;
}

std::vector<LaunchOptions> RuleSet::launches_for(const Kernel& kernel) const {
  std::vector<LaunchOptions> launches;
  std::span<const Dim3> blocks;
  for (const Rule* rule : deciding(kernel)) {
    if (!rule->launch) {
      continue;
    }
    LaunchOptions& launch = launches.empty() ? launches.emplace_back() : launches.front();
    overlay(launch.dynamic_shared, rule->launch->dynamic_shared);
    overlay(launch.dynamic_shared_per_thread, rule->launch->dynamic_shared_per_thread);
    overlay(launch.cluster, rule->launch->cluster);
    if (rule->shared_is_total) {
      const Count fixed = kernel.static_shared_bytes.value_or(0);
      launch.dynamic_shared = std::max<Count>(launch.dynamic_shared.value_or(0) - fixed, 0);
    }
    if (!rule->blocks.empty()) {
      blocks = rule->blocks;
      launch.block_is_shape = rule->launch->block_is_shape;
    }
  }
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    launches.resize(index + 1, launches.front());
    launches[index].block = blocks[index];
  }
  return launches;
}

ControlSet::ControlSet(const CheckOptions& options) : options_(&options) {
  for (const Waiver& waiver : options.waive) {
    kernel_filter(waived_.emplace_back(waiver.kernel), "--waive");
    if (waiver.kernel.empty() || trim(waiver.reason).empty()) {
      throw Error("--waive: a waiver needs a kernel and a reason");
    }
  }
  waivers_ = KernelPatternSet(waived_);
  for (std::size_t kind = 0; kind < budget_count; ++kind) {
    if (const auto value = budget_specs.at(kind).value_in(options.budgets)) {
      flags_.budgets.at(kind) = Limit{value, std::nullopt};
    }
  }
  flags_.tolerance = options.tolerance;
  flags_.fail_on_added = options.fail_on_added ? std::optional(true) : std::nullopt;
  flags_.fail_on_removed = options.fail_on_removed ? std::optional(true) : std::nullopt;
}

Controls ControlSet::of(const Kernel& kernel) const {
  Controls controls;
  if (const Config* config = options_->report.config.get()) {
    for (const Rule* rule : config->rule_set().deciding(kernel)) {
      overlay(controls, rule->controls);
    }
  }
  overlay(controls, flags_);
  const KernelPatternSet::Trial trial = waivers_.prepare(kernel.name);
  const auto last = std::ranges::find_if(
      *trial.candidates, [&](std::size_t waiver) { return waivers_.matches(waiver, trial); });
  if (kernel.name.empty()) {
    controls.waiver.reset();
  } else if (last != trial.candidates->end()) {
    controls.waiver = options_->waive[*last].reason;
  }
  return controls;
}

bool ControlSet::has_budgets() const {
  const Config* config = options_->report.config.get();
  return flags_.has_budget() ||
         (config != nullptr &&
          std::ranges::any_of(config->rules(), &Controls::has_budget, &Rule::controls));
}

std::vector<Diagnostic> ControlSet::idle_waivers(std::span<const std::string_view> names) const {
  std::vector<Diagnostic> diagnostics;
  for (const std::string& pattern : idle_among(waived_, names)) {
    diagnostics.push_back(
        {Severity::error, "no_match", "", "--waive: " + in_quotes(pattern) + " matches no kernel"});
  }
  return diagnostics;
}

} // namespace warpfit::detail
