// A mangled name can refer back to its own parts, so 200 bytes can describe gigabytes of text, and
// it can nest as deep as it is long. No demangler guards against either. LLVM's parser is a
// template, which lets us size each node as it is made, before anything is printed. It is all in
// headers but for `parse_discriminator`, which is below, so no LLVM library is linked.
//
// LLVM prints `A<B<int>>` and `&f(int)`. Profilers and c++filt print `A<B<int> >` and `&(f(int))`,
// and so does warpfit, since users' patterns are written against that text.
#include "names/kernel_name.hpp"

#include "support/limits.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

#include <llvm/Demangle/DemangleConfig.h>

// The parser goes in our namespace, so that a program can link warpfit and any release of LLVM.
#undef DEMANGLE_NAMESPACE_BEGIN
#undef DEMANGLE_NAMESPACE_END
#define DEMANGLE_NAMESPACE_BEGIN namespace warpfit::detail::itanium {
#define DEMANGLE_NAMESPACE_END }

#include <llvm/Demangle/ItaniumDemangle.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <memory_resource>
#include <type_traits>

namespace warpfit {
namespace detail {

/// Skips the number that tells apart local entities of the same name, if there is one. The Itanium
/// C++ ABI (5.1.6) writes it as `_7` or `__12_`. Old compilers end the name with bare digits.
const char* itanium::parse_discriminator(const char* first, const char* last) {
  const std::string_view rest(first, last);
  const auto after_digits = [&](std::size_t start) {
    return std::min(rest.find_first_not_of("0123456789", start), rest.size());
  };
  if (rest.starts_with("__")) {
    const std::size_t end = after_digits(2);
    return rest.substr(end).starts_with('_') ? first + end + 1 : first;
  }
  if (rest.starts_with('_')) {
    return after_digits(1) > 1 ? first + 2 : first;
  }
  return after_digits(0) == rest.size() ? last : first;
}

namespace {

std::size_t occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) {
    ++count;
  }
  return count;
}

using NodePointer = itanium::Node*;

/// What printing a node would take. It sits in memory just before the node.
struct alignas(std::max_align_t) Extent {
  std::uint64_t bytes = 0; ///< About; and at least one for each node visited.
  std::uint32_t depth = 0;
  std::uint32_t pack = 1; ///< The longest parameter pack within.

  void add(const itanium::Node* child) {
    if (child != nullptr) {
      const Extent& other = reinterpret_cast<const Extent*>(child)[-1];
      bytes += other.bytes;
      depth = std::max(depth, other.depth + 1);
      pack = std::max(pack, other.pack);
    }
  }

  template <class Part>
  void add_part(const Part& part) {
    if constexpr (std::is_convertible_v<Part, const itanium::Node*>) {
      add(part);
    } else if constexpr (std::is_same_v<Part, itanium::NodeArray>) {
      for (const itanium::Node* child : part) {
        add(child);
      }
    } else if constexpr (requires { part.size(); }) {
      bytes += part.size();
    }
  }
};

/// The parser's allocator, which notices when the tree passes the limits.
class Arena {
public:
  std::uint64_t most_bytes = 0;
  bool refused = false;

  // NOLINTBEGIN(readability-identifier-naming): the parser calls these by name.
  template <class Node, class... Parts>
  Node* makeNode(Parts&&... parts) {
    Extent extent = {.bytes = 2};
    (extent.add_part(parts), ...);
    if constexpr (std::is_same_v<Node, itanium::ParameterPack>) {
      extent.pack = std::max({extent.pack, static_cast<std::uint32_t>(parts.size())...});
    } else if constexpr (std::is_same_v<Node, itanium::ParameterPackExpansion> ||
                         std::is_same_v<Node, itanium::SizeofParamPackExpr> ||
                         std::is_same_v<Node, itanium::FoldExpr>) {
      extent.bytes *= extent.pack; // These print their operand once for each element.
    }
    // A forward reference is bound later, so its size is unknown. Only conversion operators use it.
    refused = refused || extent.bytes > most_bytes || extent.depth > limits::mangled_nesting ||
              std::is_same_v<Node, itanium::ForwardTemplateReference>;
    void* memory = memory_.allocate(sizeof(Extent) + sizeof(Node));
    return new (new (memory) Extent(extent) + 1) Node(std::forward<Parts>(parts)...);
  }

  void* allocateNodeArray(std::size_t count) {
    return memory_.allocate((count + 1) * sizeof(void*));
  }
  // NOLINTEND(readability-identifier-naming)

private:
  std::array<std::byte, 16384> first_block_; // Left uninitialised: clearing it would dominate.
  std::pmr::monotonic_buffer_resource memory_{first_block_.data(), first_block_.size()};
};

/// Counts the depth in the functions that every cycle of the grammar passes through.
class Parser : public itanium::AbstractManglingParser<Parser, Arena> {
public:
  explicit Parser(std::string_view name) : Base(name.data(), name.data() + name.size()) {
    ASTAllocator.most_bytes =
        std::min<std::uint64_t>(limits::demangled_bytes, limits::demangled_growth * name.size());
  }

  // NOLINTBEGIN(readability-identifier-naming, bugprone-derived-method-shadowing-base-method)
#define WARPFIT_GUARD(function)                                                                    \
  template <class... Arguments>                                                                    \
  NodePointer function(Arguments... arguments) {                                                   \
    return nested([&] { return Base::function(arguments...); });                                   \
  }
  WARPFIT_GUARD(parseBracedExpr)
  WARPFIT_GUARD(parseEncoding)
  WARPFIT_GUARD(parseExpr)
  WARPFIT_GUARD(parseName)
  WARPFIT_GUARD(parseQualifiedType)
  WARPFIT_GUARD(parseTemplateArg)
  WARPFIT_GUARD(parseTemplateArgs)
  WARPFIT_GUARD(parseType)
  WARPFIT_GUARD(parseUnnamedTypeName)
#undef WARPFIT_GUARD

  NodePointer parsePrefixExpr(std::string_view symbol, itanium::Node::Prec precedence) {
    itanium::Node* only = operand();
    return only == nullptr ? nullptr : make<itanium::PrefixExpr>(symbol, only, precedence);
  }

  NodePointer parseBinaryExpr(std::string_view symbol, itanium::Node::Prec precedence) {
    itanium::Node* left = operand();
    itanium::Node* right = left == nullptr ? nullptr : operand();
    return right == nullptr ? nullptr : make<itanium::BinaryExpr>(left, symbol, right, precedence);
  }
  // NOLINTEND(readability-identifier-naming, bugprone-derived-method-shadowing-base-method)

private:
  using Base = itanium::AbstractManglingParser<Parser, Arena>;

  /// An expression that is printed in parentheses, as in `!(false)`.
  itanium::Node* operand() {
    itanium::Node* inner = parseExpr();
    return inner == nullptr ? nullptr : make<itanium::EnclosingExpr>("", inner);
  }

  template <class Parse>
  itanium::Node* nested(const Parse& parse) {
    ASTAllocator.refused = ASTAllocator.refused || depth_ >= limits::mangled_nesting;
    if (ASTAllocator.refused) {
      return nullptr;
    }
    ++depth_;
    itanium::Node* node = parse();
    --depth_;
    return node;
  }

  int depth_ = 0;
};

/// Whether `text` ends in the keyword, and not in a name such as `my_operator`.
bool ends_in_operator(std::string_view text) {
  constexpr std::string_view keyword = "operator";
  const std::string_view end = text.substr(text.size() - std::min(text.size(), keyword.size() + 1));
  return end.substr(end.find_last_of(" :<(&") + 1) == keyword;
}

/// Puts a space between closing angle brackets. A shift is `operator>>` or has a space before it.
std::string with_spaced_brackets(std::string_view text) {
  std::string spaced;
  spaced.reserve(text.size() + (text.size() / 16));
  std::size_t copied = 0;
  for (auto at = text.find(">>"); at != std::string_view::npos; at = text.find(">>", at + 1)) {
    const std::string_view before = text.substr(0, at);
    if (!before.ends_with(' ') && !ends_in_operator(before)) {
      spaced.append(text.substr(copied, at + 1 - copied)).push_back(' ');
      copied = at + 1;
    }
  }
  return std::move(spaced.append(text.substr(copied)));
}

std::optional<std::string> demangle_itanium(std::string_view name) {
  // Template parameter declarations are the one cycle that the parser does not let us count.
  if (name.size() > 2 * limits::mangled_nesting &&
      occurrences(name, "Tp") + occurrences(name, "Tt") > limits::mangled_nesting) {
    return std::nullopt;
  }
  Parser parser(name);
  const itanium::Node* tree = parser.parse();
  if (tree == nullptr || parser.ASTAllocator.refused) {
    return std::nullopt;
  }
  constexpr std::size_t first_size = 1000;
  itanium::OutputBuffer output(static_cast<char*>(std::malloc(first_size)), first_size);
  tree->print(output);
  const std::unique_ptr<char, void (*)(void*)> text(output.getBuffer(), std::free);
  return with_spaced_brackets({text.get(), output.getCurrentPosition()});
}

} // namespace

StaticName split_static_prefix(std::string_view name) {
  std::string_view rest = name;
  if (!take_prefix(rest, static_prefix)) {
    return {"", name};
  }
  const std::size_t length = take_number<std::size_t>(rest).value_or(0);
  const bool whole =
      length < rest.size() && rest.size() - length > 2 && rest[0] == '_' && rest[length + 1] == '_';
  return whole ? StaticName{rest.substr(1, length), rest.substr(length + 2)} : StaticName{"", name};
}

} // namespace detail

std::string demangle(std::string_view name) {
  const std::string_view mangled = detail::split_static_prefix(name).name;
  if (mangled.starts_with("_Z") && mangled.size() <= detail::limits::mangled_bytes &&
      mangled.find('\0') == std::string_view::npos) {
    if (std::optional<std::string> text = detail::demangle_itanium(mangled)) {
      return std::move(*text);
    }
  }
  return std::string(name);
}

} // namespace warpfit
