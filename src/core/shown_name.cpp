#include "core/shown_name.hpp"

#include "support/demangle.hpp"
#include "support/escape.hpp"
#include "support/text.hpp"

#include <warpfit/kernel.hpp>

#include <algorithm>

namespace warpfit::detail {
namespace {

/// Where the name starts after a return type, such as `std::enable_if<!(false), void>::type`.
std::size_t after_return_type(std::string_view signature) {
  int round = 0;
  int angle = 0;
  for (std::size_t at = 0; at < signature.size(); ++at) {
    const char c = signature[at];
    round += static_cast<int>(c == '(') - static_cast<int>(c == ')');
    angle += round == 0 ? static_cast<int>(c == '<') - static_cast<int>(c == '>') : 0;
    if (c == ' ' && round == 0 && angle == 0) {
      return at + 1;
    }
  }
  return 0;
}

} // namespace

std::string signature_of(std::string_view stored) { return signature_of(stored, demangle(stored)); }

std::string signature_of(std::string_view stored, std::string_view demangled) {
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  const std::string full = terminal_text(demangled);
  std::string text;
  for (std::size_t at = stored != demangled ? after_return_type(without_parameters(full)) : 0;
       at < full.size();) {
    const std::size_t end = std::min(full.find(anonymous, at), full.size());
    text.append(full, at, end - at);
    at = end + anonymous.size();
  }
  return text;
}

std::string_view without_return_type(std::string_view demangled) {
  const std::string_view bare = without_parameters(demangled);
  const std::size_t start = after_return_type(bare);
  // A kernel's return type is `void`, or a trait that gives it.
  const bool has_one =
      bare.starts_with("void ") || (bare.ends_with('>') && contains(bare.substr(0, start), "<"));
  return demangled.substr(has_one ? start : 0);
}

bool is_template_instance(std::string_view stored) {
  return without_parameters(demangle(stored)).ends_with('>');
}

std::string without_namespaces(std::string_view name) {
  std::string text;
  std::size_t word = 0;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (name.substr(at, 2) == "::" && word < text.size()) {
      text.resize(word);
      ++at;
      continue;
    }
    text += name[at];
    word = name[at] != '_' && name_separators.find(name[at]) != std::string_view::npos ? text.size()
                                                                                       : word;
  }
  return text;
}

bool abridges(std::string_view label, std::string_view name) {
  constexpr std::size_t none = std::string_view::npos;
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

} // namespace warpfit::detail
