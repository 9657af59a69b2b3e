#include "load/profile/name_match.hpp"

#include "core/kernel_filter.hpp"
#include "core/stable_name.hpp"
#include "support/demangle.hpp"
#include "support/numbers.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <functional>
#include <map>
#include <unordered_map>

namespace warpfit::detail {
namespace {

bool is_name_letter(char c) { return is_word_letter(c) || c == '$'; }

/// The length of the bracketed group that `text` starts with, or all of it if that never closes.
std::size_t group_length(std::string_view text) {
  std::size_t length = 0;
  for (int depth = 0; length < text.size() && (depth > 0 || length == 0); ++length) {
    depth += static_cast<int>(text[length] == '(') - static_cast<int>(text[length] == ')');
  }
  return length;
}

void skip_group(std::string_view& text) {
  text.remove_prefix(text.starts_with('(') ? group_length(text) : 0);
}

/// The second lambda is `{lambda(int)#2}` to GNU, `'lambda0'(int)` to LLVM, and
/// `[lambda(int) (instance 2)]` to NVIDIA.
std::optional<Count> take_lambda(std::string_view& text) {
  if (take_prefix(text, "'lambda")) {
    const Count number = take_number<int>(text).value_or(-1) + Count{2};
    take_prefix(text, "'");
    skip_group(text);
    return number;
  }
  if (!take_prefix(text, "{lambda") && !take_prefix(text, "[lambda")) {
    return std::nullopt;
  }
  skip_group(text);
  const bool numbered = take_prefix(text, "#") || take_prefix(text, " (instance ");
  const Count number = numbered ? take_number<int>(text).value_or(1) : 1;
  const std::size_t brackets = text.starts_with(')') ? 2 : 1;
  text.remove_prefix(std::min({text.find_first_not_of(")]}"), text.size(), brackets}));
  return number;
}

void append_word(std::string_view& text, std::string& out) {
  const auto length = std::ranges::find_if_not(text, is_name_letter) - text.begin();
  std::string_view word = text.substr(0, static_cast<std::size_t>(length));
  text.remove_prefix(word.size());
  const bool is_return_type = word == "void" && text.size() > 1 && text[0] == ' ' &&
                              (is_name_letter(text[1]) || text[1] == '(' || text[1] == '<') &&
                              !text.starts_with(" const");
  if (std::isdigit(static_cast<unsigned char>(word.front())) != 0) {
    word = word.substr(0, word.find_last_not_of("ulUL") + 1);
  }
  if (word == "true" || word == "false") {
    out += word == "true" ? '1' : '0';
  } else if (word != "const" && !is_return_type) {
    out += word;
  }
}

/// A demangled name without what demanglers disagree on: spaces, `const`, the return type, casts
/// and suffixes on numbers, and the spelling of lambdas and of anonymous namespaces.
std::string normalised_name(std::string_view demangled, bool with_parameters) {
  std::string out;
  for (std::string_view text = demangled; !text.empty();) {
    if (take_prefix(text, "(anonymous namespace)::") || take_prefix(text, "<unnamed>::") ||
        take_prefix(text, " ")) {
      continue;
    }
    const bool is_cast = out.ends_with('<') || out.ends_with(',');
    if (const std::optional<Count> lambda = take_lambda(text)) {
      out += "#" + std::to_string(*lambda);
    } else if (is_name_letter(text.front())) {
      append_word(text, out);
    } else if (text.front() == '(' && (is_cast || !with_parameters)) {
      skip_group(text);
    } else {
      out += text.front();
      text.remove_prefix(1);
    }
  }
  return out;
}

/// `kernel` for `void ns::kernel<4>(int)`, of which `bare` is the normalised form.
std::string own_name(std::string_view bare) {
  std::string outside;
  int depth = 0;
  for (const char c : bare) {
    depth += static_cast<int>(c == '<');
    outside += depth == 0 ? std::string(1, c) : "";
    depth -= static_cast<int>(c == '>');
  }
  return outside.substr(outside.rfind(':') + 1);
}

enum Key : std::uint8_t { by_stored, by_signature, by_bare, by_own, key_count };
using NameKeys = std::array<std::string, key_count>;

NameKeys keys_of(std::string_view stored, std::string_view demangled) {
  std::string bare = normalised_name(demangled, false);
  std::string own = own_name(bare);
  return {stable_name(stored), normalised_name(demangled, true), std::move(bare), std::move(own)};
}

/// The keys by which a launch's name may be looked up, the best first.
std::vector<Key> keys_to_try(const RanLaunch& launch) {
  const std::string& name = launch.demangled;
  if (launch.kernel.name != name && launch.kernel.name.starts_with("_Z")) {
    return {by_stored};
  }
  if (name.find_first_of("(<:") == std::string::npos) {
    return {by_stored, by_bare, by_own};
  }
  const std::string_view bare = without_parameters(name);
  if (bare.size() == name.size() || bare.ends_with('>')) {
    return {by_signature, by_bare};
  }
  return {by_signature};
}

} // namespace

NameMatches match_names(std::span<const RanLaunch> launches, std::span<const Kernel> kernels,
                        int jobs) {
  const DistinctNames names(kernels);
  std::vector<NameKeys> keys(names.first.size());
  in_batches(keys.size(), jobs, [&](std::size_t name) {
    const std::string& stored = kernels[names.first[name]].name;
    keys[name] = keys_of(stored, demangle(stored));
  });
  std::array<std::unordered_map<std::string_view, std::vector<std::size_t>>, key_count> index;
  for (std::size_t row = 0; row < kernels.size(); ++row) {
    for (std::size_t key = 0; key < key_count; ++key) {
      index.at(key)[keys[names.of_kernel[row]].at(key)].push_back(row);
    }
  }

  NameMatches result;
  const auto look_up = [&](const RanLaunch& launch) -> std::optional<std::size_t> {
    const NameKeys wanted = keys_of(launch.kernel.name, launch.demangled);
    for (const Key key : keys_to_try(launch)) {
      const auto found = index.at(key).find(wanted.at(key));
      if (found == index.at(key).end() || launch.demangled.empty()) {
        continue;
      }
      const auto signature = [&](std::size_t row) -> const std::string& {
        return keys[names.of_kernel[row]][by_signature];
      };
      if (std::ranges::adjacent_find(found->second, std::not_equal_to(), signature) !=
              found->second.end() &&
          key != by_stored) {
        ++result.ambiguous;
        return std::nullopt;
      }
      result.rows.push_back(found->second);
      return result.rows.size() - 1;
    }
    return std::nullopt;
  };
  std::map<std::string_view, std::optional<std::size_t>> answers;
  for (const RanLaunch& launch : launches) {
    const auto [answer, is_new] = answers.try_emplace(launch.kernel.name);
    if (is_new) {
      answer->second = look_up(launch);
    }
    result.of_launch.push_back(answer->second);
  }
  return result;
}

} // namespace warpfit::detail
