#include "output/page.hpp"

#include "core/enum_names.hpp"
#include "support/escape.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace warpfit::detail {
namespace {

constexpr std::size_t column_gap = 2;
/// Narrower than this, a column's words would not fit it.
constexpr std::size_t least_wrapped = 8;
constexpr int narrowest = 40;
/// Prose is hard to read much wider than this, however wide the terminal.
constexpr std::size_t widest_prose = 120;

std::vector<std::size_t> column_widths(const Table& table) {
  std::vector<std::size_t> widths;
  widths.reserve(table.columns.size());
  for (const Column& column : table.columns) {
    widths.push_back(display_width(terminal_text(column.title)));
  }
  for (const auto& row : table.rows) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      widths.at(i) = std::max(widths.at(i), display_width(terminal_text(row[i].text)));
    }
  }
  return widths;
}

/// Lines of at most `width`, broken at spaces. A longer word is broken after a slash, an underscore
/// or the like, and is left whole if it has none.
std::vector<std::string> lines_of(std::string_view text, std::size_t width) {
  std::vector<std::string> lines;
  while (!text.empty()) {
    const std::string_view head = first_columns(text, width);
    std::size_t end = head.size() == text.size() ? text.size() : text.rfind(' ', head.size());
    if (end == std::string_view::npos || end == 0) {
      end = head.find_last_of("/!_:<(,") + 1;
    }
    end = end > 0 ? end : std::min(text.find(' ', 1), text.size());
    lines.emplace_back(trim(text.substr(0, end)));
    text = trim(text.substr(end));
  }
  return lines;
}

} // namespace

std::size_t Table::width() const {
  std::size_t total = 0;
  for (const std::size_t column : column_widths(*this)) {
    total += column + column_gap;
  }
  return total - std::min(total, column_gap);
}

void Table::drop_empty_columns() {
  for (auto index = std::ssize(columns) - 1; index >= 0; --index) {
    const auto is_empty = [&](const auto& row) {
      return row.at(static_cast<std::size_t>(index)).text.empty();
    };
    if (std::ranges::all_of(rows, is_empty)) {
      columns.erase(columns.begin() + index);
      for (auto& row : rows) {
        row.erase(row.begin() + index);
      }
    }
  }
}

void Table::drop_column(std::string_view title) {
  const auto index = std::ranges::find(columns, title, &Column::title) - columns.begin();
  if (index < std::ssize(columns)) {
    columns.erase(columns.begin() + index);
    for (auto& row : rows) {
      row.erase(row.begin() + index);
    }
  }
}

std::string rest_text(Count count, std::string_view noun, std::string_view how) {
  return fmt::format(
      "{}; {}.",
      noun.empty() ? grouped(count) + " more" : counted(count, "more " + std::string(noun)), how);
}

Page::Page(const OutputOptions& options, const Writer& out)
    : out_(&out), width_(static_cast<std::size_t>(std::max(options.width, narrowest))),
      markdown_(options.format == Format::markdown), color_(options.color && !markdown_) {}

void Page::title(std::string_view text) {
  gap();
  if (markdown_) {
    emit("### " + markdown_code(text) + "\n");
    return;
  }
  for (const std::string& line : lines_of(terminal_text(text), width_)) {
    emit(styled(line, Style::strong) + "\n");
  }
}

void Page::paragraph(std::string_view text, Style style) {
  if (!markdown_) {
    wrap(text, "", 0, style);
    return;
  }
  gap();
  const bool strong = style == Style::strong || style == Style::bad;
  emit(fmt::format("{1}{0}{1}\n", markdown_text(text), strong ? "**" : ""));
}

void Page::item(std::string_view text, Style style) {
  const std::size_t split_at = text.rfind(":  ");
  const bool has_code = split_at != std::string_view::npos;
  const std::string_view prose = has_code ? text.substr(0, split_at + 1) : text;
  const std::string_view code = has_code ? text.substr(split_at + 3) : "";
  if (!markdown_) {
    wrap(prose, code, 2, style);
    return;
  }
  gap_ = gap_ || (started_ && !in_list_);
  emit("- " + markdown_text(prose) + (has_code ? " " + markdown_code(code) : "") + "\n");
  in_list_ = true;
}

void Page::wrap(std::string_view text, std::string_view code, std::size_t indent, Style style) {
  const std::size_t width = std::min(width_, widest_prose);
  std::string line(indent, ' ');
  bool empty = true;
  const auto add = [&](const std::string& word, std::string_view space) {
    if (!empty && display_width(line) + space.size() + display_width(word) > width) {
      emit(styled(line, style) + "\n");
      line.assign(indent * 2, ' ');
      empty = true;
    }
    line.append(std::exchange(empty, false) ? "" : space).append(word);
  };
  // A piece that no line could hold is broken, each part starting a line.
  const auto add_whole = [&](std::string_view piece, std::string_view space) {
    const std::string shown = terminal_text(piece);
    if (display_width(shown) + (indent * 2) <= width_) {
      add(shown, space);
      return;
    }
    for (const std::string& part : lines_of(shown, width_ - (indent * 2))) {
      add(part, std::string(width, ' '));
    }
  };
  for (const std::string_view word : split(text, ' ')) {
    add_whole(word, " ");
  }
  if (!code.empty()) {
    add_whole(code, "  ");
  }
  emit(styled(line, style) + "\n");
}

void Page::table_row(const Table& table, const std::vector<Cell>& row,
                     const std::vector<std::size_t>& widths, std::size_t indent) {
  std::string line;
  std::size_t owed = indent; // Spaces are written only before text, so that no line ends in any.
  std::size_t start = indent;
  for (std::size_t i = table.names_above ? 1 : 0; i < row.size(); ++i) {
    std::string text = terminal_text(row[i].text);
    const std::size_t padding = widths[i] - display_width(text);
    const bool right = table.columns[i].kind == Column::Kind::number;
    owed += right ? padding : 0;
    if (table.wraps && i + 1 == row.size() && start + least_wrapped <= width_) {
      text = join(lines_of(text, width_ - start), "\n" + std::string(start, ' '));
    }
    if (!text.empty()) {
      line.append(std::exchange(owed, 0), ' ').append(styled(text, row[i].style));
    }
    owed += column_gap + (right ? 0 : padding);
    start += widths[i] + column_gap;
  }
  if (!line.empty()) {
    emit(line + "\n");
  }
}

void Page::table(const Table& table, std::size_t indent) {
  if (markdown_) {
    markdown_table(table);
    return;
  }
  const std::vector<std::size_t> widths = column_widths(table);
  const std::size_t rest_indent = indent + (table.names_above ? column_gap : 0);
  std::vector<Cell> titles;
  titles.reserve(table.columns.size());
  for (const Column& column : table.columns) {
    titles.emplace_back(column.title, Style::faint);
  }
  table_row(table, titles, widths, rest_indent);
  for (const auto& row : table.rows) {
    if (table.names_above) {
      emit(std::string(indent, ' ') + styled(terminal_text(row.front().text), Style::strong) +
           "\n");
    }
    table_row(table, row, widths, rest_indent);
  }
}

void Page::markdown_table(const Table& table) {
  gap();
  std::string titles = "|";
  std::string rule = "|";
  for (const Column& column : table.columns) {
    titles += " " + markdown_text(column.title) + " |";
    rule += column.kind == Column::Kind::number ? "--:|" : "---|";
  }
  emit(titles + "\n" + rule + "\n");
  for (const auto& row : table.rows) {
    std::string line = "|";
    for (std::size_t i = 0; i < row.size(); ++i) {
      const bool code = table.columns.at(i).kind == Column::Kind::code;
      line += " " + (code ? markdown_code(row[i].text) : markdown_text(row[i].text)) + " |";
    }
    emit(line + "\n");
  }
}

void Page::drawing(std::string_view text) {
  gap();
  emit(markdown_ ? fmt::format("```text\n{}```\n", text) : std::string(text));
}

void Page::raw(std::string_view text) { (*out_)(text); }

void Page::gap() { gap_ = started_; }

void Page::emit(std::string_view text) {
  if (std::exchange(gap_, false)) {
    (*out_)("\n");
  }
  started_ = true;
  in_list_ = false;
  (*out_)(text);
}

std::string Page::styled(const std::string& text, Style style) const {
  if (!color_ || style == Style::plain) {
    return text;
  }
  return fmt::format("\x1b[{}m{}\x1b[0m", pick(style, {"0", "1", "2", "32", "33", "31"}), text);
}

} // namespace warpfit::detail
