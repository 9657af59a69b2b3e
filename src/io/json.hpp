// JSON of any size, from which the caller picks rows as it streams past.
#pragma once

#include "io/text_stream.hpp"

#include <warpfit/model/common.hpp>

#include <functional>
#include <optional>
#include <vector>

namespace warpfit::detail {

/// The members that belong to other kinds of value are empty.
struct JsonValue {
  enum class Kind : std::uint8_t { null, no, yes, number, text, list, object };

  Kind kind = Kind::null;
  std::optional<Count> integer; ///< Set for `32.0` too.
  std::optional<double> real;   ///< Set for integers too.
  std::string text;
  std::vector<JsonValue> items; ///< A list's elements, or an object's members.
  std::string key;              ///< If it is a member.

  /// Null if there is no such member.
  [[nodiscard]] const JsonValue* find(std::string_view name) const;
  /// A null value if there is no such member.
  [[nodiscard]] const JsonValue& operator[](std::string_view name) const;
  void clear();
};

/// In the order in which the fields were asked for.
using JsonRow = std::span<const JsonValue>;

/// A path is keys joined by `/`. In a list, `*` is every element and a digit is one. An empty path
/// is the document, or the row, itself.
struct JsonRows {
  std::string_view path;                ///< Of each row: `traceEvents/*`.
  std::vector<std::string_view> fields; ///< Within a row: `args/grid/0`.
  std::function<void(JsonRow)> take;
  /// Asked after each field that is text. False drops the row, whose rest is then passed over.
  std::function<bool(JsonRow)> wants = nullptr;
  bool present = false; ///< Set once the document has the list, even an empty one.
};

enum class JsonCare : std::uint8_t {
  strict,
  /// For what profilers write. Words such as `N/A`, stray backslashes and control characters are
  /// tolerated, and in what is not wanted only the brackets are counted, which is much faster.
  lenient,
};

/// Throws `ReadError`, whose message quotes nothing of the document.
void read_json(TextStream& stream, std::span<JsonRows* const> wanted, JsonCare care);

/// The same, strictly, for one kind of row in a text that is at hand.
void read_json(std::string_view text, JsonRows rows);

/// The whole of a small document. Empty if it is not valid.
std::optional<JsonValue> parse_json(std::string_view text);

} // namespace warpfit::detail
