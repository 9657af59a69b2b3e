// In the Itanium ABI (5.1.8, "Closure Types") a lambda is `Ul`, its parameters, `E`, a number and
// `_`. The first of a function has no number, the second has 0. Clang names one that no other file
// can see `$_0`. Demanglers show these as `'lambda0'(int)`, `{lambda(int)#2}` and `$_0`.
#include "compare/names/name_parts.hpp"

#include "support/demangle.hpp"
#include "support/text.hpp"

#include <warpfit/kernel.hpp>

#include <algorithm>
#include <array>
#include <charconv>

namespace warpfit::detail {
namespace {

constexpr std::string_view decimal_digits = "0123456789";

std::size_t end_of_digits(std::string_view text, std::size_t from) {
  return std::min(text.find_first_not_of(decimal_digits, from), text.size());
}

/// 0 for no digits, so that the first lambda comes first.
std::uint32_t place_of(std::string_view digits) {
  std::uint32_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  return digits.empty() ? 0 : number + 1;
}

std::string without_lambda_numbers(std::string_view text) {
  std::string out;
  for (std::size_t at = 0; at < text.size();) {
    out += text[at++];
    if (out.ends_with("'lambda") || out.ends_with(")#") || out.ends_with("$_")) {
      at = end_of_digits(text, at);
    }
  }
  return out;
}

/// Going back from the end, the position after the first character outside all brackets for which
/// `stop` holds; 0 if there is none.
template <class Stop>
std::size_t back_to(std::string_view text, Stop stop) {
  int round = 0;
  int angle = 0;
  for (std::size_t at = text.size(); at-- > 0;) {
    const char c = text[at];
    round += static_cast<int>(c == ')') - static_cast<int>(c == '(');
    angle += round == 0 ? static_cast<int>(c == '>') - static_cast<int>(c == '<') : 0;
    if (round == 0 && angle == 0 && stop(c)) {
      return at + 1;
    }
  }
  return 0;
}

/// `text` without the words for which `drop(word, rest)` gives a length to go with them.
template <class Drop>
std::string without_words(std::string_view text, Drop drop) {
  std::string out;
  while (!text.empty()) {
    const auto size =
        static_cast<std::size_t>(std::ranges::find_if_not(text, is_word_letter) - text.begin());
    const std::size_t dropped = size > 0 ? drop(text.substr(0, size), text.substr(size)) : 0;
    const std::size_t kept = dropped > 0 ? 0 : std::max<std::size_t>(size, 1);
    out += text.substr(0, kept);
    text.remove_prefix(kept + dropped);
  }
  return out;
}

std::vector<std::string> telling_words(std::string_view function) {
  constexpr auto common = std::to_array<std::string_view>(
      {"kernel", "cuda", "device", "global", "impl", "triton", "fused", "forward", "backward"});
  constexpr std::size_t least_letters = 4;
  std::vector<std::string> words(1);
  char previous = ' ';
  for (const char c : unqualified(function)) {
    const bool upper = c >= 'A' && c <= 'Z';
    const bool letter = upper || (c >= 'a' && c <= 'z');
    if (!letter || (upper && previous >= 'a' && previous <= 'z')) {
      words.emplace_back();
    }
    words.back().append(letter ? lower_case({&c, 1}) : "");
    previous = c;
  }
  std::erase_if(words, [&](const std::string& word) {
    return word.size() < least_letters || std::ranges::count(common, word) > 0;
  });
  return words;
}

} // namespace

Unnumbered unnumbered(std::string_view name) {
  const std::size_t first = std::min(name.find("Ul"), name.find("$_"));
  if (!name.starts_with("_Z") || first == std::string_view::npos) {
    return {std::string(name), {}};
  }
  Unnumbered result{std::string(name.substr(0, first)), {}};
  for (std::size_t at = first; at < name.size();) {
    const char c = name[at++];
    if (const std::size_t end = c == 'E' ? end_of_digits(name, at) : name.size();
        name.substr(end, 1) == "_") {
      result.numbers.push_back(place_of(name.substr(at, end - at)));
      at = end;
    } else if (c == '$' && name.substr(at, 1) == "_") {
      const std::size_t length = place_of(name.substr(at - 2, 1)); // One more than it says.
      if (length > 3) {
        result.key.pop_back();
        result.numbers.push_back(place_of(name.substr(at + 1, length - 3)));
        at += length - 2;
      }
    }
    result.key += c;
  }
  return result;
}

NameParts parts_of(std::string_view name) {
  const std::string demangled = demangle(name);
  if (demangled == name) {
    return {demangled, "", ""};
  }
  const std::string text = without_lambda_numbers(demangled);
  const std::string_view bare = without_parameters(text);
  const std::size_t after_bracket =
      bare.ends_with('>') ? back_to(bare, [](char c) { return c == '<'; }) : 0;
  const std::string_view head = after_bracket > 0 ? bare.substr(0, after_bracket - 1) : bare;
  return {std::string(head.substr(back_to(head, [](char c) { return c == ' '; }))),
          std::string(bare.substr(head.size())), text.substr(bare.size())};
}

std::string without_versions(std::string_view text) {
  return without_words(text, [](std::string_view word, std::string_view rest) {
    const bool numbered = word.find_first_of(decimal_digits) != std::string_view::npos;
    return numbered && rest.starts_with("::") ? word.size() + 2 : 0;
  });
}

std::string without_scopes(std::string_view text) {
  return without_words(text, [](std::string_view word, std::string_view rest) {
    return rest.starts_with("::") ? word.size() + 2 : 0;
  });
}

std::string without_host_parameters(std::string_view text) {
  std::string out;
  std::vector<std::size_t> open;
  for (std::size_t at = 0; at < text.size(); ++at) {
    out += text[at];
    if (text[at] == '(') {
      open.push_back(out.size());
    } else if (text[at] == ')' && !open.empty()) {
      const std::string_view rest = text.substr(at + 1);
      if (rest.starts_with("::") || rest.starts_with(" const::")) {
        out.resize(open.back());
        at += rest.find(':');
      }
      open.pop_back();
    }
  }
  return out;
}

std::string without_values(std::string_view arguments) {
  return without_words(arguments, [](std::string_view word, std::string_view /*rest*/) {
    return end_of_digits(word, 0) > 0 || word == "true" || word == "false" ? word.size() : 0;
  });
}

std::string without_mangled_values(std::string_view name) {
  std::string out;
  for (std::size_t at = 0; at < name.size();) {
    out += name[at++];
    // A value is `L`, a letter for its type, its digits and `E`.
    if (at >= 2 && name[at - 2] == 'L' && name.substr(end_of_digits(name, at), 1) == "E") {
      at = end_of_digits(name, at);
    }
  }
  return out;
}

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

std::string_view unqualified(std::string_view function) {
  return function.substr(function.rfind(':') + 1);
}

bool are_alike(std::string_view a, std::string_view b) {
  const auto holds_word_of = [](std::string_view function, std::string_view other) {
    constexpr std::size_t most_words = 16;
    const std::string text = lower_case(unqualified(function));
    std::vector<std::string> words = telling_words(other);
    words.resize(std::min(words.size(), most_words));
    return std::ranges::any_of(
        words, [&](const std::string& word) { return text.find(word) != std::string::npos; });
  };
  return holds_word_of(a, b) || holds_word_of(b, a);
}

} // namespace warpfit::detail
