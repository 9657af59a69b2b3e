// Each step ignores more of a name than the one before, and takes the names that then agree.
#include "names/stable.hpp"

#include "support/text.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace warpfit::detail {
namespace {

/// Each has one older name.
using Matches = std::vector<LoneNames>;

/// The words of a function's name, in lower case, without those that many kernels have.
std::vector<std::string> telling_words(std::string_view function) {
  constexpr std::string_view common =
      "kernel cuda device global impl triton fused forward backward";
  constexpr std::size_t least_letters = 4;
  std::vector<std::string> words(1);
  char previous = ' ';
  for (const char c : function) {
    const bool upper = c >= 'A' && c <= 'Z';
    const bool letter = upper || (c >= 'a' && c <= 'z');
    if (!letter || (upper && previous >= 'a' && previous <= 'z')) {
      words.emplace_back();
    }
    words.back().append(letter ? lower_case({&c, 1}) : "");
    previous = c;
  }
  std::erase_if(words, [&](const std::string& word) {
    return word.size() < least_letters || is_one_of(word, common);
  });
  return words;
}

/// Whether the name of `function` has one of the first telling words of `other`.
bool holds_word_of(std::string_view function, std::string_view other) {
  constexpr std::size_t most_words = 16;
  const std::string text = lower_case(function);
  std::vector<std::string> words = telling_words(other);
  words.resize(std::min(words.size(), most_words));
  return std::ranges::any_of(words, [&](const std::string& word) { return contains(text, word); });
}

/// Template arguments at every depth, in the order in which they are written.
std::vector<std::string_view> flattened(std::string_view arguments) {
  std::vector<std::string_view> pieces;
  while (!arguments.empty()) {
    const std::size_t end = std::min(arguments.find_first_of(",<>"), arguments.size());
    if (const std::string_view piece = trim(arguments.substr(0, end)); !piece.empty()) {
      pieces.push_back(piece);
    }
    arguments.remove_prefix(std::min(end + 1, arguments.size()));
  }
  return pieces;
}

/// For the instances of one template, which may have gained or lost arguments.
Matches by_kept_arguments(LoneNames instances) {
  std::unordered_map<const LoneName*, std::vector<std::string_view>> arguments;
  // Keeps those with the commonest number of arguments, and returns that number.
  const auto keep_usual = [&](std::vector<const LoneName*>& names) {
    std::map<std::size_t, std::vector<const LoneName*>> by_length;
    for (const LoneName* lone : names) {
      arguments[lone] = flattened(lone->name.arguments());
      by_length[arguments[lone].size()].push_back(lone);
    }
    const auto count = [](const auto& entry) { return entry.second.size(); };
    names = std::ranges::max_element(by_length, {}, count)->second;
    return arguments[names.front()].size();
  };
  const std::size_t was = keep_usual(instances.olds);
  const std::size_t now = keep_usual(instances.news);
  const std::size_t kept = std::min(was, now);
  constexpr std::size_t most_gaps = 64;
  Matches best;
  // The arguments that one side lacks are tried at each place, from the end, where they most often
  // are.
  for (std::size_t back = 0;
       was != now && back <= std::min(kept, most_gaps) && best.size() < instances.olds.size();
       ++back) {
    const auto around_gap = [&](const LoneName* lone) {
      std::vector<std::string_view> rest = arguments[lone];
      rest.erase(rest.begin() + static_cast<std::ptrdiff_t>(kept - back),
                 rest.end() - static_cast<std::ptrdiff_t>(back));
      return rest;
    };
    Matches matches;
    for (const auto& [rest, group] : instances.grouped_by(around_gap)) {
      if (group.olds.size() == 1 && !group.news.empty()) {
        matches.push_back(group);
      }
    }
    if (matches.size() > best.size()) {
      best = std::move(matches);
    }
  }
  return best;
}

/// Has `match` look at each group of names that have the same key, and moves what it finds from
/// `left` to `found`. An empty key pairs nothing.
void take_renames(std::string (*key)(const LoneName&), Matches (*match)(LoneNames), LoneNames& left,
                  std::vector<Rename>& found) {
  if (!left.has_both()) {
    return;
  }
  std::unordered_set<const LoneName*> taken;
  for (const auto& [text, group] : left.grouped_by([&](auto* lone) { return key(*lone); })) {
    for (const auto& [olds, news] : group.has_both() && !text.empty() ? match(group) : Matches()) {
      found.push_back({olds.front(), news});
      taken.insert(olds.front());
      taken.insert(news.begin(), news.end());
    }
  }
  std::erase_if(left.olds, [&](const LoneName* lone) { return taken.contains(lone); });
  std::erase_if(left.news, [&](const LoneName* lone) { return taken.contains(lone); });
}

Matches if_alone(LoneNames names) {
  return names.olds.size() == 1 && names.news.size() == 1 ? Matches{std::move(names)} : Matches();
}

/// Under one name, other template arguments make another kernel, so the names must differ.
Matches if_alone_and_alike(LoneNames names) {
  const std::string_view was = names.olds.front()->name.function();
  const std::string_view now = names.news.front()->name.function();
  const bool alike = was != now && (holds_word_of(was, now) || holds_word_of(now, was));
  return alike ? if_alone(std::move(names)) : Matches();
}

} // namespace

std::vector<Rename> find_renames(LoneNames left, bool related) {
  using Name = const LoneName&;
  std::vector<Rename> found;
  const auto pair_by = [&](std::string (*key)(Name), Matches (*match)(LoneNames) = if_alone) {
    take_renames(key, match, left, found);
  };
  pair_by([](Name n) { return std::string(n.name.bare()); });
  std::ranges::for_each(found, [](Rename& rename) { rename.only_parameters = true; });
  pair_by([](Name n) { return omitting(omit::versions, n.name.signature()); });
  pair_by([](Name n) { return omitting(omit::host_parameters, n.name.signature()); });
  pair_by([](Name n) { return omitting(omit::versions | omit::host_parameters, n.name.bare()); });
  pair_by([](Name n) { return omitting(omit::versions, n.name.qualified()); }, by_kept_arguments);
  pair_by([](Name n) { return omitting(omit::scopes, n.name.signature()); });
  if (!related && found.empty()) {
    return found;
  }
  pair_by([](Name n) { return n.has_siblings ? "" : omitting(omit::values, n.name.bare()); });
  // Overloads whose template arguments changed together.
  pair_by([](Name n) { return n.has_siblings ? "" : omitting(omit::values, n.name.signature()); });
  pair_by([](Name n) {
    return n.has_siblings || n.place.empty() ? "" : n.place + std::string(n.name.function());
  });
  pair_by([](Name n) { return std::string(n.name.arguments()).append(n.name.parameters()); });
  pair_by([](Name /*n*/) { return std::string("all that are left"); }, if_alone_and_alike);
  return found;
}

} // namespace warpfit::detail
