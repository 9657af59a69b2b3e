// `--kernel`, which every command that reads code takes and complains about in the same words.
#include "names/pattern.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <unordered_set>

namespace warpfit::detail {
namespace {

bool is_valid_pattern(const std::string& expression) {
  try {
    const KernelPattern pattern(expression);
    return true;
  } catch (const Error&) {
    return false;
  }
}

/// The parts of `(?:a)|(?:b)`, which is how the option table joins a list. Empty for anything else.
std::vector<std::string> joined_patterns(std::string_view expression) {
  constexpr std::string_view open = "(?:";
  constexpr std::string_view between = ")|(?:";
  if (!expression.starts_with(open) || !expression.ends_with(')')) {
    return {};
  }
  const std::string rest = std::string(expression.substr(open.size())) + "|(?:";
  std::vector<std::string> parts;
  std::size_t start = 0;
  for (std::size_t end = rest.find(between); end != std::string::npos;
       end = rest.find(between, end + 1)) {
    // A part may hold the same letters itself, and is then unbalanced without its end.
    if (std::string part = rest.substr(start, end - start); is_valid_pattern(part)) {
      parts.push_back(std::move(part));
      start = end + between.size();
    }
  }
  return start == rest.size() ? parts : std::vector<std::string>();
}

} // namespace

KernelPattern kernel_filter(const std::string& expression, const char* flag) {
  try {
    return KernelPattern(expression);
  } catch (const Error& error) {
    throw Error(std::string(flag) + ": " + error.what());
  }
}

std::vector<std::string> idle_among(const std::vector<std::string>& expressions,
                                    std::span<const std::string_view> names) {
  if (expressions.empty()) {
    return {};
  }
  const KernelPatternSet patterns(expressions);
  std::vector<bool> used(expressions.size());
  for (const std::string_view name : std::unordered_set(names.begin(), names.end())) {
    const KernelPatternSet::Trial trial = patterns.prepare(name);
    for (const std::size_t index : *trial.candidates) {
      used[index] = used[index] || patterns.matches(index, trial);
    }
  }
  std::vector<std::string> idle;
  for (std::size_t index = 0; index < used.size(); ++index) {
    if (!used[index]) {
      idle.push_back(expressions[index]);
    }
  }
  return idle;
}

std::vector<Diagnostic> idle_patterns(const std::string& expression,
                                      std::span<const std::string_view> names, Severity severity) {
  const std::vector<std::string> parts = joined_patterns(expression);
  std::vector<Diagnostic> diagnostics;
  for (const std::string& part :
       parts.size() > 1 ? idle_among(parts, names) : std::vector<std::string>()) {
    // The filter also tries the names that tables show.
    const KernelPattern pattern(part);
    if (std::ranges::none_of(names, [&](std::string_view name) { return pattern.matches(name); })) {
      diagnostics.emplace_back(no_match(part)).severity = severity;
    }
  }
  return diagnostics;
}

Diagnostic no_match(const std::string& expression, const std::string& candidates) {
  return {Severity::error, "no_match", "",
          "--kernel: " + in_quotes(expression) + " matches " +
              (candidates.empty() ? "no kernel" : "none of the " + candidates)};
}

} // namespace warpfit::detail
