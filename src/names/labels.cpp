#include "names/labels.hpp"

#include "names/stable.hpp"
#include "support/escape.hpp"
#include "support/numbering.hpp"
#include "support/numbers.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

namespace warpfit::detail {
namespace {

constexpr std::size_t none = std::string_view::npos;
/// More differences than this could not be shown anyway.
constexpr int most_forks = 6;
constexpr std::size_t least_width = 8;
/// What ends a word of a name.
constexpr std::string_view name_separators = ",<>()_ ";

/// Texts, each with the positions at which it parts from the others.
using Forks = std::map<std::string, std::set<std::size_t>>;

/// Walking away from a text, the start that is shared with it only shrinks. Each new minimum is a
/// fork. This finds those towards `first`.
template <class Iterator>
void add_forks(Iterator first, const Iterator& last) {
  std::vector<std::size_t> shared;
  for (Iterator next = first; first != last && ++next != last; first = next) {
    const std::string& text = next->first;
    const auto length =
        static_cast<std::size_t>(std::ranges::mismatch(text, first->first).in1 - text.begin());
    shared.erase(std::ranges::lower_bound(shared, length), shared.end());
    shared.push_back(length);
    next->second.insert(shared.end() - std::min<std::ptrdiff_t>(std::ssize(shared), most_forks),
                        shared.end());
  }
}

struct Span {
  std::size_t begin;
  std::size_t end;
};

/// The word at each fork; neighbouring words are joined.
std::vector<Span> words_at(std::string_view text, const std::set<std::size_t>& forks) {
  std::vector<Span> words;
  for (const std::size_t fork : forks) {
    const std::size_t at = std::min(fork, text.size() - 1);
    const std::size_t begin = at == 0 ? 0 : text.find_last_of(name_separators, at - 1) + 1;
    const std::size_t end = std::min(text.find_first_of(name_separators, at), text.size());
    if (!words.empty() && begin <= words.back().end + 2) {
      words.back().end = std::max(end, words.back().end);
    } else if (begin < end) {
      words.push_back({begin, end});
    }
  }
  return words;
}

std::string abridge(std::string_view text, const std::set<std::size_t>& forks, std::size_t width) {
  const std::vector<Span> words = words_at(text, forks);
  const std::size_t least_head =
      std::min(text.find('<') + (text.find('<') == none ? 0 : 1), width / 2);
  std::string tail(words.empty() || words.back().end < text.size() ? name_gap : "");
  // Move words into the tail, the last first, until the head reaches the others or would vanish.
  for (std::size_t left = words.size(); left > 0; --left) {
    const Span word = words[left - 1];
    const std::string longer =
        std::string(name_gap).append(text.substr(word.begin, word.end - word.begin)).append(tail);
    if (word.end + display_width(tail) <= width || display_width(longer) + least_head > width) {
      break;
    }
    tail = longer;
  }
  tail = tail.empty() ? name_gap : tail;
  return std::string(first_columns(text, width - display_width(tail))).append(tail);
}

/// Numbers the labels that are still the same.
void tell_apart(std::vector<std::string>& labels, std::size_t width) {
  std::set<std::string> taken;
  std::map<std::string, int> repeats;
  for (std::string& label : labels) {
    const std::string wanted = label;
    while (!taken.insert(label).second) {
      const std::string number = " #" + std::to_string(++repeats[wanted] + 1);
      const std::size_t room = width - std::min(width, number.size());
      label = display_width(wanted) <= room
                  ? wanted
                  : std::string(first_columns(wanted, room - std::min<std::size_t>(room, 1)))
                        .append(name_gap);
      label += number;
    }
  }
}

std::vector<std::string> label_distinct(const std::vector<std::string_view>& names,
                                        std::size_t width, int jobs = 1) {
  std::vector<Labels> parsed(names.size());
  in_batches(names.size(), jobs,
             [&](std::size_t i) { parsed[i] = kernel_labels(parse_stored(names[i])); });
  std::unordered_map<std::string_view, int> overloads;
  for (const Labels& name : parsed) {
    ++overloads[name.brief];
  }
  std::vector<std::string> labels(names.size());
  in_batches(names.size(), jobs, [&](std::size_t i) {
    const std::string& label =
        overloads.at(parsed[i].brief) == 1 ? parsed[i].brief : parsed[i].full;
    labels[i] = display_width(label) > width ? omitting(omit::scopes, label) : label;
  });

  Forks forks;
  for (const std::string& label : labels) {
    // One that comes twice also parts from the other at its end.
    if (const auto [known, is_new] = forks.try_emplace(label); !is_new) {
      known->second.insert(label.size());
    }
  }
  add_forks(forks.begin(), forks.end());
  add_forks(forks.rbegin(), forks.rend());
  for (std::string& label : labels) {
    if (display_width(label) > width) {
      label = abridge(label, forks[label], width);
    }
  }
  return labels;
}

} // namespace

KernelName plain_name(const KernelName& name) {
  return KernelName(terminal_text(omitting(omit::anonymous, name.signature())));
}

Labels kernel_labels(const KernelName& name) {
  const KernelName plain = plain_name(name);
  if (const std::optional<Functor> functor = functor_of(plain)) {
    // The framework's own functors differ only deep in their arguments, so they are just numbered.
    if (launcher_of(functor->owner)) {
      return {functor->owner, functor->owner, functor->owner};
    }
    // Kokkos has one launcher for everything, and its first argument says more.
    std::string_view launcher = launcher_of(plain.signature()) == Launcher::kokkos
                                    ? plain.arguments().substr(1)
                                    : plain.qualified();
    launcher = take_until(launcher, "<");
    return {functor->label, functor->label + ", " + omitting(omit::scopes, launcher),
            functor->owner};
  }
  const bool is_template = !plain.arguments().empty();
  return {std::string(plain.bare()), std::string(plain.signature()),
          is_template ? fmt::format("{}<{}>", plain.qualified(), name_gap)
                      : std::string(plain.signature())};
}

std::vector<std::string> short_names(const std::vector<std::string_view>& stored, std::size_t width,
                                     int jobs) {
  TextNumbering numbering;
  std::vector<std::string_view> distinct;
  std::vector<std::uint32_t> numbers;
  for (const std::string_view name : stored) {
    if (numbers.emplace_back(numbering.number(name)) == distinct.size()) {
      distinct.push_back(name);
    }
  }
  width = std::max(width, least_width);
  std::vector<std::string> labels = label_distinct(distinct, width, jobs);
  tell_apart(labels, width);
  std::vector<std::string> result;
  result.reserve(stored.size());
  for (const std::uint32_t number : numbers) {
    result.push_back(labels[number]);
  }
  return result;
}

bool differ_within(const std::vector<std::string_view>& stored, std::size_t width) {
  std::set<std::string_view> distinct(stored.begin(), stored.end());
  // A launcher's label starts with its functor, which says enough even with a number after it.
  std::erase_if(distinct, [](std::string_view name) { return launcher_of(name).has_value(); });
  const std::vector<std::string> labels =
      label_distinct({distinct.begin(), distinct.end()}, std::max(width, least_width));
  return std::set(labels.begin(), labels.end()).size() == labels.size();
}

bool abridges(std::string_view label, std::string_view name) {
  std::size_t gap = label.find(name_gap);
  if (gap == none || !name.starts_with(label.substr(0, gap))) {
    return label == name;
  }
  for (std::size_t at = gap;;) {
    label.remove_prefix(gap + name_gap.size());
    gap = label.find(name_gap);
    if (gap == none) {
      return name.substr(at).ends_with(label);
    }
    at = name.find(label.substr(0, gap), at);
    if (at == none) {
      return false;
    }
    at += gap;
  }
}

std::string quoted_name(const Kernel& kernel) {
  const KernelName name = parse_stored(stable_name(kernel.name));
  const std::optional<Functor> functor = functor_of(plain_name(name));
  return in_quotes(functor ? functor->label : name.bare());
}

std::string some_kernels(std::size_t count, const Kernel& example) {
  return fmt::format("{} ({}{}{})", counted(static_cast<Count>(count), "kernel"),
                     count > 1 ? "such as " : "", quoted_name(example),
                     example.arch.empty() ? "" : " for " + example.arch);
}

std::string short_path(std::string_view path, std::size_t width) {
  const std::string text = terminal_text(path);
  return display_width(text) <= width ? text
                                      : std::string(name_gap).append(last_columns(text, width - 1));
}

} // namespace warpfit::detail
