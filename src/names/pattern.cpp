#include "names/pattern.hpp"

#include "names/labels.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

#include <re2/filtered_re2.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <numeric>

namespace warpfit::detail {
namespace {

/// An expression as a table's label: without anchors, or the number that tells it from its like.
std::string_view as_label(std::string_view expression) {
  expression.remove_prefix(expression.starts_with('^') ? 1 : 0);
  expression.remove_suffix(expression.ends_with('$') ? 1 : 0);
  const std::size_t number = expression.rfind(" #");
  return expression.find_first_not_of("0123456789", number + 2) == std::string_view::npos
             ? expression.substr(0, number)
             : expression;
}

RE2::Options quiet_options() {
  RE2::Options options;
  options.set_log_errors(false);
  options.set_never_capture(true);
  return options;
}

bool is_found(const RE2& expression, std::string_view text) {
  return expression.ok() && RE2::PartialMatch({text.data(), text.size()}, expression);
}

} // namespace

struct KernelPattern::Compiled : RE2 {
  using RE2::RE2;
};

KernelPattern::KernelPattern(const std::string& expression)
    : compiled_(std::make_shared<const Compiled>(expression, quiet_options())) {
  // An abridged name need not be a valid expression, and is then matched as a label only.
  if (!compiled_->ok() && expression.find(name_gap) == std::string::npos) {
    const std::string& reason = compiled_->error();
    throw Error(in_quotes(expression) + " is not a valid RE2 expression (" +
                reason.substr(0, reason.find(':')) +
                "); put a backslash before a character that is meant literally");
  }
}

bool KernelPattern::matches(std::string_view stored_name) const {
  if (is_found(*compiled_, stored_name)) {
    return true;
  }
  std::string demangled = demangle(stored_name);
  if (is_found(*compiled_, demangled)) {
    return true;
  }
  const Labels shown = kernel_labels(KernelName(std::move(demangled)));
  const std::string_view label = as_label(compiled_->pattern());
  return std::ranges::any_of(
      std::array{shown.full, shown.brief, omitting(omit::scopes, shown.full),
                 omitting(omit::scopes, shown.brief)},
      [&](std::string_view name) { return is_found(*compiled_, name) || abridges(label, name); });
}

/// RE2 lists the atoms, pieces of lower-case text, without which each expression cannot match. It
/// leaves finding them to its caller.
struct KernelPatternSet::Compiled {
  using Atom = std::pair<std::string, int>;

  re2::FilteredRE2 filter{1};
  bool reads_names = false; ///< Not if every expression is empty.
  std::vector<Atom> atoms;  ///< Sorted, so that those with one start are together.
  /// Many names hold the same atoms, so their candidates are looked up once.
  std::map<std::vector<int>, std::shared_ptr<const std::vector<std::size_t>>> candidates;
  std::size_t remembered = 0; ///< The numbers in `candidates`.
  std::mutex mutex;

  void add_atoms_at(std::string_view text, std::vector<int>& found) const {
    std::span<const Atom> left = atoms;
    for (std::size_t at = 0; at < text.size() && !left.empty(); ++at) {
      left = std::ranges::equal_range(
          left, static_cast<unsigned char>(text[at]), {},
          [at](const Atom& atom) { return static_cast<unsigned char>(atom.first[at]); });
      for (; !left.empty() && left.front().first.size() == at + 1; left = left.subspan(1)) {
        found.push_back(left.front().second);
      }
    }
  }

  [[nodiscard]] std::vector<int> atoms_in(const std::string& text) const {
    std::vector<int> found;
    if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) {
      const std::string lower = lower_case(text);
      for (std::size_t at = 0; at < lower.size(); ++at) {
        add_atoms_at(std::string_view(lower).substr(at), found);
      }
      sort_distinct(found);
    } else { // Only RE2 knows the lower case of other letters.
      found.resize(atoms.size());
      std::iota(found.begin(), found.end(), 0);
    }
    return found;
  }

  std::shared_ptr<const std::vector<std::size_t>> candidates_for(const std::vector<int>& found) {
    constexpr std::size_t most_remembered = std::size_t{1} << 20U;
    const std::scoped_lock lock(mutex);
    if (remembered > most_remembered) {
      candidates.clear();
      remembered = 0;
    }
    auto& known = candidates[found];
    if (!known) {
      std::vector<int> rising;
      filter.AllPotentials(found, &rising);
      known = std::make_shared<const std::vector<std::size_t>>(rising.rbegin(), rising.rend());
      remembered += found.size() + rising.size();
    }
    return known;
  }
};

KernelPatternSet::KernelPatternSet(const std::vector<std::string>& expressions) {
  if (expressions.empty()) {
    return;
  }
  compiled_ = std::make_shared<Compiled>();
  for (const std::string& expression : expressions) {
    int index = 0;
    compiled_->reads_names |= !expression.empty();
    // An abridged name need not be a valid expression. It matches nothing, but keeps its index.
    if (compiled_->filter.Add(expression, quiet_options(), &index) != RE2::NoError) {
      compiled_->filter.Add(std::string(name_gap), quiet_options(), &index);
    }
  }
  std::vector<std::string> atoms;
  compiled_->filter.Compile(&atoms);
  for (std::string& atom : atoms) {
    compiled_->atoms.emplace_back(std::move(atom), static_cast<int>(compiled_->atoms.size()));
  }
  std::ranges::sort(compiled_->atoms);
}

KernelPatternSet::Trial KernelPatternSet::prepare(std::string_view stored_name) const {
  if (!compiled_) {
    static const auto none = std::make_shared<const std::vector<std::size_t>>();
    return {stored_name, "", none};
  }
  if (!compiled_->reads_names) {
    return {stored_name, "", compiled_->candidates_for({})};
  }
  Trial trial{stored_name, demangle(stored_name)};
  trial.demangled.resize(trial.demangled != stored_name ? trial.demangled.size() : 0);
  trial.candidates = compiled_->candidates_for(
      compiled_->atoms_in(trial.demangled + '\n' + std::string(stored_name)));
  return trial;
}

bool KernelPatternSet::matches(std::size_t index, const Trial& trial) const {
  const RE2& expression = compiled_->filter.GetRE2(static_cast<int>(index));
  return expression.pattern().empty() || is_found(expression, trial.stored) ||
         (!trial.demangled.empty() && is_found(expression, trial.demangled));
}

} // namespace warpfit::detail
