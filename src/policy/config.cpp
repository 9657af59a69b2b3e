// Finds and reads `warpfit.toml`. Every mistake in it is reported with its line.
#include <warpfit/config.hpp>

#include "gpu/catalogue.hpp"
#include "io/files.hpp"
#include "io/toml.hpp"
#include "policy/rules.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"
#include "vendor/backend.hpp"

#include <fmt/core.h>

namespace warpfit {
namespace detail {
namespace {

using Kind = TomlValue::Kind;

/// The keys that belong only at the top of the file.
constexpr std::array file_keys{"gpus", "allow_partial", "min_coverage"};
/// The keys of a rule that may also stand at the top, for every kernel.
constexpr std::array general_keys{"tolerance", "fail_on_added", "fail_on_removed"};

/// Every key that a rule may have.
const std::vector<std::string>& rule_keys() {
  static const std::vector<std::string> all = [] {
    std::vector<std::string> keys{"kernel", "arch",        "optional",
                                  "waive",  "block_sizes", "total_shared"};
    keys.insert(keys.end(), general_keys.begin(), general_keys.end());
    for (const OptionSpec& spec : option_specs()) {
      if (spec.in_rules) {
        keys.push_back(spec.keyword());
      }
    }
    for (const BudgetSpec& spec : budget_specs) {
      keys.emplace_back(spec.key);
    }
    return keys;
  }();
  return all;
}

/// Runs `parse`, and gives its error the value's line and key.
template <class Parse>
auto located(const TomlValue& value, Parse parse) {
  try {
    return parse();
  } catch (const Error& error) {
    value.fail(error.what());
  }
}

/// A list's elements, or else the value itself.
std::span<const TomlValue> one_or_more(const TomlValue& value) {
  if (value.kind != Kind::array) {
    return {&value, 1};
  }
  if (value.children.empty()) {
    value.fail("the list is empty");
  }
  return value.children;
}

/// A number or text, as it would be typed after a flag.
std::string as_typed(const TomlValue& value) {
  switch (value.kind) {
  case Kind::integer: return std::to_string(value.integer);
  case Kind::real: return fmt::format("{:#}", value.real);
  case Kind::text: return value.text;
  default: value.fail("expected a number, or text in quotes");
  }
}

/// `options`, as if the flag of that `keyword` had been given with this value.
template <class Owner>
Owner with_option(const TomlValue& value, std::string_view keyword, Owner options = {}) {
  const OptionSpec& spec = *find_option(keyword);
  std::vector<std::string> sides;
  for (const TomlValue& side : spec.value == "DIMS" ? one_or_more(value) : std::span(&value, 1)) {
    sides.push_back(as_typed(side));
  }
  located(value, [&] { spec.in<Owner>()->set(options, join(sides, "x")); });
  return options;
}

/// The name that compilers give an architecture. One that the tables lack is still accepted, since
/// a budget on registers needs no table.
std::string architecture_name(const std::string& typed) {
  std::string name = lower_case(trim(typed));
  for (const Backend* backend : backends()) {
    if (const auto arch = backend->canonical_arch(name); arch || name == name_of(backend->vendor)) {
      return arch.value_or(name);
    }
  }
  Gpu gpu = find_known_gpu(typed);
  if (gpu.kind != GpuKind::architecture) {
    throw Error(fmt::format("{} is a GPU; a rule names the architecture of the code{}",
                            in_quotes(typed), gpu.arch.empty() ? "" : ", such as " + gpu.arch));
  }
  return std::move(gpu.arch);
}

void parse_selector(const TomlValue& table, Rule& rule) {
  std::vector<std::string> parts;
  if (const TomlValue* kernels = table.find("kernel")) {
    std::vector<std::string> expressions;
    for (const TomlValue& value : one_or_more(*kernels)) {
      rule.patterns.push_back(value.as_text());
      located(value, [&] { return KernelPattern(value.text); });
      expressions.push_back(in_quotes(value.text));
    }
    parts.push_back("kernel " + listed(expressions, "or"));
  }
  if (const TomlValue* archs = table.find("arch")) {
    for (const TomlValue& value : one_or_more(*archs)) {
      const std::string typed = as_typed(value);
      rule.archs.push_back(located(value, [&] { return architecture_name(typed); }));
    }
    parts.push_back("arch " + listed(rule.archs, "or"));
  }
  rule.selector = parts.empty() ? "every kernel" : join(parts, ", ");
}

/// A rule tells of launches that are meant to work, so an empty block is a mistake.
LaunchOptions with_launch_option(const TomlValue& value, std::string_view keyword,
                                 const std::optional<LaunchOptions>& earlier) {
  LaunchOptions launch = with_option(value, keyword, earlier.value_or(LaunchOptions{}));
  if (launch.block && volume(*launch.block) == 0) {
    value.fail("it has a size of zero: the least is 1");
  }
  return launch;
}

void parse_launch(const TomlValue& table, Rule& rule) {
  const auto refuse_with = [&](const TomlValue& value, const std::string& other) {
    if (table.find(other) != nullptr) {
      value.fail("this rule has " + other + " too; give one of them");
    }
  };
  for (const TomlValue& value : table.children) {
    if (value.key ==
        "block_sizes") { // `block = [16, 16]` is one shape, so these have their own key.
      refuse_with(value, "block");
      rule.launch = rule.launch.value_or(LaunchOptions{});
      for (const TomlValue& size : one_or_more(value)) {
        add_once(rule.blocks, *with_launch_option(size, "block", {}).block);
      }
    } else if (value.key == "total_shared") {
      refuse_with(value, "dynamic_shared");
      rule.launch = with_launch_option(value, "dynamic_shared", rule.launch);
      rule.shared_is_total = true;
    } else if (const OptionSpec* spec = find_option(value.key); spec != nullptr && spec->in_rules) {
      rule.launch = with_launch_option(value, value.key, rule.launch);
    }
  }
  if (rule.launch && rule.launch->block) {
    rule.blocks = {*rule.launch->block};
  }
}

Limit parse_limit(const TomlValue& value, const BudgetSpec& spec) {
  if (value.kind != Kind::boolean) {
    return {spec.value_in(with_option<Budgets>(value, spec.key)), value.line};
  }
  if (value.as_bool()) {
    value.fail("expected a limit, or false to lift an earlier rule's");
  }
  return {std::nullopt, value.line};
}

std::optional<bool> switch_in(const TomlValue& table, std::string_view key) {
  const TomlValue* value = table.find(key);
  return value != nullptr ? std::optional(value->as_bool()) : std::nullopt;
}

/// Sets the rule's `controls` and its `keys`.
void parse_controls(const TomlValue& table, Rule& rule) {
  Controls& controls = rule.controls;
  if (const TomlValue* value = table.find("tolerance")) {
    controls.tolerance = with_option<CheckOptions>(*value, "tolerance").tolerance;
  }
  if (const TomlValue* value = table.find("waive")) {
    if (value->kind != Kind::text || trim(value->text).empty()) {
      value->fail("give the reason, in quotes");
    }
    if (table.find("kernel") == nullptr) {
      value->fail("a waiver is for certain kernels; give the rule a kernel");
    }
    controls.waiver = trim(value->text);
  }
  controls.fail_on_added = switch_in(table, "fail_on_added");
  controls.fail_on_removed = switch_in(table, "fail_on_removed");
  for (std::size_t kind = 0; kind < budget_count; ++kind) {
    if (const TomlValue* value = table.find(budget_specs.at(kind).key)) {
      controls.budgets.at(kind) = parse_limit(*value, budget_specs.at(kind));
    }
  }
  for (const std::string& key : rule_keys()) {
    rule.keys = (rule.keys << 1U) | (table.find(key) != nullptr ? 1U : 0U);
  }
}

/// A GPU's name, checked now so that a mistake gets its line.
std::string gpu_name(const TomlValue& value, const std::string& folder) {
  std::string name(trim(value.as_text()));
  if (lower_case(name).ends_with(".toml")) {
    note_input(os::path_in(folder, name));
    return os::path_in(folder, name);
  }
  // Any command may come across this file, and none should load a driver unasked.
  if (located(value, [&] { return local_ordinal(name); })) {
    value.fail("name the GPU: 'local' is a different one on each machine");
  }
  located(value, [&] { return find_known_gpu(name); });
  return name;
}

void check_top_level(const TomlValue& root) {
  for (const TomlValue& child : root.children) {
    if (std::ranges::count(rule_keys(), child.key) > std::ranges::count(general_keys, child.key)) {
      child.fail("this key belongs in a rule; put a line with [[rule]] above it");
    }
  }
  std::vector<std::string> keys(file_keys.begin(), file_keys.end());
  keys.emplace_back("rule");
  keys.insert(keys.end(), general_keys.begin(), general_keys.end());
  root.allow_only(keys);
}

/// The controls at the top of the file are a first rule, for every kernel.
std::vector<Rule> parse_rules(const TomlValue& root) {
  std::vector<Rule> rules(1, {.optional = true});
  parse_controls(root, rules.front());
  rules.resize(rules.front().keys != 0 ? 1 : 0);
  if (const TomlValue* tables = root.find("rule")) {
    if (tables->kind == Kind::table) {
      tables->fail("write [[rule]], with two brackets on each side");
    }
    std::ranges::transform(tables->as_array(), std::back_inserter(rules), parse_rule);
  }
  return rules;
}

} // namespace

Rule parse_rule(const TomlValue& table) {
  for (const std::string_view key : file_keys) {
    if (const TomlValue* misplaced = table.find(key)) {
      misplaced->fail("this key belongs at the top of the file, before the first [[rule]]");
    }
  }
  table.allow_only(rule_keys());
  Rule rule{.line = table.line, .optional = switch_in(table, "optional") == true};
  parse_selector(table, rule);
  parse_controls(table, rule);
  parse_launch(table, rule);
  return rule;
}

} // namespace detail

Config::Config(std::string path, std::vector<std::string> gpus, bool allow_partial,
               std::vector<detail::Rule> rules, std::optional<double> min_coverage)
    : path_(std::move(path)), gpus_(std::move(gpus)), allow_partial_(allow_partial),
      rules_(std::make_shared<const detail::RuleSet>(std::move(rules))),
      min_coverage_(min_coverage) {}

const std::vector<detail::Rule>& Config::rules() const { return rules_->all(); }

ConfiguredLaunch Config::launch_for(const Kernel& kernel) const {
  const std::vector<LaunchOptions> launches = rules_->launches_for(kernel);
  return launches.empty() ? ConfiguredLaunch{} : detail::as_configured(launches.front());
}

std::shared_ptr<const Config> load_config(const std::string& path) {
  using namespace detail;
  const TomlValue root = read_toml_file(path);
  check_top_level(root);
  std::vector<std::string> gpus;
  if (const TomlValue* names = root.find("gpus")) {
    for (const TomlValue& name : names->as_array()) {
      gpus.push_back(gpu_name(name, os::folder_of(path)));
    }
  }
  const TomlValue* least = root.find("min_coverage");
  return std::make_shared<const Config>(
      path, std::move(gpus), switch_in(root, "allow_partial") == true, parse_rules(root),
      least != nullptr ? with_option<FitsOptions>(*least, least->key).min_coverage : std::nullopt);
}

std::optional<std::string> detail::find_own_config(const std::string& folder,
                                                   std::vector<std::string>& passed_over) {
  // The path stays relative where `folder` is, so that output does not depend on the checkout.
  std::string shown = folder == "." ? "" : folder;
  std::string real = os::real_path(folder);
  // In a container, a checkout often belongs to another user than the one who runs the command.
  const std::array trusted{std::uint64_t{0}, os::current_user(), os::status_of(real).owner};
  for (; !real.empty(); real = os::folder_of(real), shown = os::path_in(shown, "..")) {
    // A dangling link is found too: failing to read it is better than passing without it.
    if (const auto status = os::link_status_of(os::path_in(real, "warpfit.toml")); !status.error) {
      std::string path = os::path_in(os::is_absolute(shown) ? real : shown, "warpfit.toml");
      if (std::ranges::count(trusted, status.owner) > 0) {
        return path;
      }
      passed_over.push_back(std::move(path));
    }
    if (os::folder_of(real) == real || !os::status_of(os::path_in(real, ".git")).error) {
      break;
    }
  }
  return std::nullopt;
}

std::optional<std::string> find_config(const std::string& folder) {
  std::vector<std::string> passed_over;
  return detail::find_own_config(folder, passed_over);
}

} // namespace warpfit
