// Prose and tables, laid out for a terminal or as Markdown. Everything given to a page is treated
// as untrusted text and escaped for the format.
#pragma once

#include <warpfit/output.hpp>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace warpfit::detail {

/// Colour on a terminal. It never carries a meaning that the text does not.
enum class Style : std::uint8_t { plain, strong, faint, good, warning, bad };

struct Column {
  enum class Kind : std::uint8_t {
    text,
    number, ///< Aligned to the right.
    code,   ///< A code span in Markdown.
  };
  std::string title;
  Kind kind = Kind::text;
};

struct Cell {
  // Implicit, so that a row reads as a list of texts.
  Cell(std::string value, Style look = Style::plain) : text(std::move(value)), style(look) {}
  Cell(const char* value) : text(value) {}

  std::string text;
  Style style = Style::plain;
};

struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;
  // On a terminal:
  bool wraps = false;       ///< The last column's text goes on below itself where it does not fit.
  bool names_above = false; ///< A row's first cell is on a line of its own, above the rest.

  /// The terminal columns that it takes, with the gaps between.
  [[nodiscard]] std::size_t width() const;
  /// Removes the columns in which every cell is empty.
  void drop_empty_columns();
  /// Removes the column of that title, if there is one.
  void drop_column(std::string_view title);
};

class Page {
public:
  /// Markdown if `options` says so, and otherwise for a terminal. `out` outlives the page.
  Page(const OutputOptions& options, const Writer& out);

  [[nodiscard]] bool markdown() const { return markdown_; }
  [[nodiscard]] std::size_t width() const { return width_; }

  /// A name, on lines of its own.
  void title(std::string_view text);
  /// Wrapped to the width.
  void paragraph(std::string_view text, Style style = Style::plain);
  /// One of a list, indented. Text after a colon and two spaces is code, and is broken only
  /// where no line could hold it.
  void item(std::string_view text, Style style = Style::plain);
  void table(const Table& table, std::size_t indent = 0);
  /// Our own drawing, with its lines kept.
  void drawing(std::string_view text);
  /// Markup or finished text of our own, as it is.
  void raw(std::string_view text);
  /// Separates what follows from what came before, if anything did.
  void gap();

private:
  void emit(std::string_view text);
  void wrap(std::string_view text, std::string_view code, std::size_t indent, Style style);
  void table_row(const Table& table, const std::vector<Cell>& row,
                 const std::vector<std::size_t>& widths, std::size_t indent);
  void markdown_table(const Table& table);
  [[nodiscard]] std::string styled(const std::string& text, Style style) const;

  const Writer* out_;
  std::size_t width_;
  bool markdown_;
  bool color_;
  bool started_ = false;
  bool gap_ = false;
  bool in_list_ = false;
};

/// Ends a list that was cut short: "7 more files; --format json lists them all."
std::string rest_text(Count count, std::string_view noun = "",
                      std::string_view how = "--format json lists them all");

} // namespace warpfit::detail
