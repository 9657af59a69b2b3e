// Compilers keep the private names of two source files apart by putting a module id in them. As
// observed in the output of nvcc 12.0 to 13.0 and clang 19:
//
//   nvcc, anonymous namespace   _ZN35_GLOBAL__N__5ed5854a_4_k_cu__Z2goPi4anonEPi
//   nvcc, within a static       _Z3lamIZN33_INTERNAL_5ed5854a_4_k_cu__Z2goPi2sfEPiEUliE_EvS1_T_
//   nvcc -rdc, static kernel    __nv_static_24__5ed5854a_4_k_cu__Z2goPi__Z4statPi
//   clang -fgpu-rdc, HIP        _ZL4statPi.intern.ab25e9e1e350edfa
//   clang -fgpu-rdc, CUDA       _ZL4statPi__intern__259911f6da208beb
//
// nvcc's id is a hash of the path, the file's name after its length, and a symbol or another hash.
// CUB, Thrust and rocPRIM also put their version, and the architectures built for, in an inline
// namespace: CUB_200101_750_800_NS, _V_300300_SM_800, ROCPRIM_400000_NS.
#include "names/stable.hpp"

#include "support/escape.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <array>
#include <optional>

namespace warpfit::detail {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view decimal_digits = "0123456789";
constexpr std::string_view hex_digits = "0123456789abcdef";

/// An identifier's length has at most this many digits here: file names stop at 255 bytes.
constexpr std::size_t max_length_digits = 3;

/// How an identifier that varies starts, and what stands for it.
struct Marker {
  std::string_view start;
  std::string_view replacement;
  bool has_module_id; ///< Otherwise a version follows.
};

constexpr auto markers = std::to_array<Marker>({
    {"_GLOBAL__N_", "_GLOBAL__N_1", true},
    {"_INTERNAL", "_INTERNAL", true},
    {"CUB_", "version", false},
    {"THRUST_", "version", false},
    {"ROCPRIM_", "version", false},
    {"HIPCUB_", "version", false},
    {"_V_", "version", false},
});

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// 0 for no digits.
std::size_t number(std::string_view text) { return whole_number<std::size_t>(text).value_or(0); }

std::size_t end_of_digits(std::string_view text, std::size_t from) {
  return std::min(text.find_first_not_of(decimal_digits, from), text.size());
}

/// 0 for no digits, so that the first lambda comes first.
std::uint32_t place_of(std::string_view text) {
  return text.empty() ? 0 : static_cast<std::uint32_t>(number(text)) + 1;
}

/// The file's name in the module id at the start of `text`: `_`, a hash and `_`, which older
/// toolkits leave out, then the name's length, `_` and the name.
std::optional<std::string_view> file_in(std::string_view text) {
  if (!take_prefix(text, "_")) {
    return std::nullopt;
  }
  text.remove_prefix(text.find_first_not_of(hex_digits) == 8 && text[8] == '_' ? 9 : 0);
  const std::size_t end = text.substr(0, max_length_digits + 1).find('_');
  const std::size_t length = whole_number<std::size_t>(text.substr(0, end)).value_or(npos);
  return end != npos && length < text.size() - end ? std::optional(text.substr(end + 1, length))
                                                   : std::nullopt;
}

/// An identifier that varies, with the length in front of it.
struct Varying {
  std::size_t begin = 0;
  std::size_t end = 0;
  const Marker* marker = nullptr;
  std::string_view file;
};

/// The identifier at `at`, which follows a digit, if it is one that varies.
std::optional<Varying> varying_at(std::string_view name, std::size_t at) {
  const std::string_view text = name.substr(at);
  const auto marker = std::ranges::find_if(
      markers, [&](const Marker& candidate) { return text.starts_with(candidate.start); });
  if (marker == markers.end()) {
    return std::nullopt;
  }
  constexpr std::size_t version_digits = 6;
  const std::string_view rest = text.substr(marker->start.size());
  const auto file = marker->has_module_id ? file_in(rest) : std::nullopt;
  if (marker->has_module_id ? !file : rest.find_first_not_of(decimal_digits) != version_digits) {
    return std::nullopt;
  }
  // The identifier before this one may end in digits, so take the fewest that give enough room.
  const std::size_t least =
      file ? static_cast<std::size_t>(file->data() - text.data()) + file->size()
           : marker->start.size() + version_digits;
  for (std::size_t count = 1; count <= std::min(at, max_length_digits); ++count) {
    const std::size_t length = number(name.substr(at - count, count));
    if (length >= least && length <= text.size()) {
      return Varying{at - count, at + length, &*marker, file.value_or("")};
    }
  }
  return std::nullopt;
}

std::optional<Varying> next_varying(std::string_view name, std::size_t from) {
  for (std::size_t at = from + 1; at < name.size(); ++at) {
    if (is_digit(name[at - 1]) && !is_digit(name[at])) {
      if (auto found = varying_at(name, at); found && found->begin >= from) {
        return found;
      }
    }
  }
  return std::nullopt;
}

/// A name, apart from what relocatable device code puts around it.
struct Unwrapped {
  std::string_view name;
  std::optional<std::string_view> file;
};

Unwrapped unwrap(std::string_view name) {
  if (const StaticName parts = split_static_prefix(name); !parts.module_id.empty()) {
    return {parts.name, file_in(parts.module_id).value_or("")};
  }
  const std::size_t hash = name.find_last_not_of(hex_digits) + 1;
  for (const std::string_view suffix : {".intern.", "__intern__", ".static.", "__static__"}) {
    if (name.size() - hash >= 8 && name.substr(0, hash).ends_with(suffix)) {
      return {name.substr(0, hash - suffix.size()), std::nullopt};
    }
  }
  return {name, std::nullopt};
}

/// `name` with each varying identifier as `rewrite` gives it. An empty result leaves it as it is.
std::string rewritten(std::string_view name, std::string (*rewrite)(const Varying&)) {
  std::string out;
  std::size_t done = 0;
  for (auto part = next_varying(name, 0); part; part = next_varying(name, part->end)) {
    if (const std::string identifier = rewrite(*part); !identifier.empty()) {
      out.append(name.substr(done, part->begin - done)) +=
          std::to_string(identifier.size()) + identifier;
      done = part->end;
    }
  }
  return std::move(out.append(name.substr(done)));
}

std::string blank_id(std::string_view file) {
  return "_00000000_" + std::to_string(file.size()) + "_" + std::string(file) + "_0";
}

} // namespace

std::string stable_name(std::string_view name) {
  return rewritten(unwrap(name).name,
                   [](const Varying& part) { return std::string(part.marker->replacement); });
}

std::string portable_name(std::string_view name) {
  const auto [inner, file] = unwrap(name);
  const std::string id = blank_id(file.value_or(""));
  return (file ? std::string(static_prefix) + std::to_string(id.size()) + "_" + id + "_" : "") +
         rewritten(inner, [](const Varying& part) {
           return part.marker->has_module_id ? std::string(part.marker->start) + blank_id(part.file)
                                             : "";
         });
}

std::string_view source_of(std::string_view name) {
  if (const std::optional<std::string_view> file = unwrap(name).file) {
    return *file;
  }
  for (auto part = next_varying(name, 0); part; part = next_varying(name, part->end)) {
    if (part->marker->has_module_id) {
      return part->file;
    }
  }
  return {};
}

std::string comparable_name(std::string_view name) {
  // JSON cannot hold invalid UTF-8, so a saved report has such bytes escaped.
  const bool ascii = std::ranges::all_of(name, [](unsigned char c) { return c < 0x80; });
  return ascii ? stable_name(name) : stable_name(terminal_text(name));
}

// In the Itanium ABI (5.1.8, "Closure Types") a lambda is `Ul`, its parameters, `E`, a number and
// `_`. The first of a function has no number, the second has 0. Clang names one that no other file
// can see `$_0`.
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

} // namespace warpfit::detail
