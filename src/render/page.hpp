// What people read. A view tells a page of its paragraphs, lists and tables, and the page lays them
// out for one medium. All that it is given is untrusted text, which it escapes.
#pragma once

#include "core/field.hpp"

#include <warpfit/output.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace warpfit::detail {

/// Colour never carries a meaning that the text does not.
enum class Style : std::uint8_t { plain, strong, faint, good, warning, bad };

template <>
inline constexpr auto enum_names<Style> =
    std::to_array<std::string_view>({"plain", "strong", "faint", "good", "warning", "bad"});

enum class Content : std::uint8_t {
  text,   ///< In the last column, it wraps.
  number, ///< Aligned to the right.
  code,
  name,   ///< Kernels' names, which are shortened to the room that is left.
  source, ///< Lines of source, which are cut to the room that is left.
};

struct Column {
  std::string title;
  Content kind = Content::text;
  /// Above 0, a narrow page can do without it. The highest goes first.
  int spare = 0;
  /// One of a series, such as a column for each GPU, which may go on in further tables.
  bool spreads = false;
};

struct Cell {
  // Implicit, so that a row reads as a list of texts.
  Cell(std::string value, Style look = Style::plain) : text(std::move(value)), style(look) {}
  Cell(const char* value) : text(value) {}

  std::string text;
  Style style = Style::plain;
};

/// A column whose cells are all empty is not shown.
struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;
  std::size_t name_room = 40;    ///< Names get this much, if they need it, before a spare column.
  std::size_t widest_name = 100; ///< On a page that has no width.
  bool names_above = false;      ///< Set by `fit_table`: each name is on a line above its row.
  int jobs = 1;                  ///< The threads that may shorten its names, as in `ScanOptions`.
};

inline constexpr std::size_t any_width = SIZE_MAX;
inline constexpr std::size_t column_gap = 2;

/// The table as it is shown in `width` terminal columns: one table, or several if it spreads.
std::vector<Table> fit_table(Table table, std::size_t width);

/// The terminal columns that each of its own takes.
std::vector<std::size_t> column_widths(const Table& table);

class Page {
public:
  explicit Page(std::size_t width = any_width) : width_(width) {}
  Page(const Page&) = delete;
  Page(Page&&) = delete;
  Page& operator=(const Page&) = delete;
  Page& operator=(Page&&) = delete;
  virtual ~Page() = default;

  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] bool is_terminal() const { return width_ != any_width; }

  /// A kernel's name, as a heading.
  virtual void title(std::string_view text) { put_paragraph(text, Style::strong); }
  /// Our own drawing, with its lines kept.
  virtual void drawing(std::string_view /*text*/) {}
  /// A table whose first column is drawn as bars. Only a web page has room for it.
  virtual void bars(const Table& /*table*/) {}
  /// Separates what follows from what came before, if anything did.
  virtual void gap() {}
  /// A heading and what `write` adds. Where it can be, that is hidden until it is clicked.
  virtual void fold(const std::string& heading, const std::function<void()>& write);

  /// Each of these three leaves out what is empty.
  void paragraph(std::string_view text, Style style = Style::plain);
  void item(const Message& message, Style style = Style::plain);
  void table(Table table, std::size_t indent = 0);

  /// A gap, and then faint paragraphs.
  void notes(const std::vector<std::string>& texts);

private:
  virtual void put_paragraph(std::string_view text, Style style) = 0;
  virtual void put_item(const Message& message, Style style) = 0;
  virtual void put_table(const Table& table, std::size_t indent) = 0;

  std::size_t width_;
};

using WritePage = std::function<void(Page&)>;

// `out` outlives each page.
std::unique_ptr<Page> terminal_page(const OutputOptions& options, const Writer& out);
std::unique_ptr<Page> markdown_page(const Writer& out);
/// One HTML file that needs nothing else and has no script. Its first paragraph is its heading.
void write_static_html(std::string_view title, const WritePage& write, const Writer& out);
/// A list of blocks, or one table, as web/view/text.js shows them.
void write_blocks(const WritePage& write, ValueWriter& out);
void write_table(Table table, ValueWriter& out);

/// Lines of block characters that show occupancy against one quantity, with the present point
/// marked beneath. `stepped` says whether a point holds up to the next, or from the one before.
std::string draw_chart(const Chart& chart, const Occupancy& present, std::string_view title,
                       bool stepped, std::size_t width);

} // namespace warpfit::detail
