// A profile's text: its lines, the rows of CSV among them, and its numbers.
#include "support/text.hpp"
#include "read/profile/tables.hpp"
#include "support/numbers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <ranges>

namespace warpfit::detail {
namespace {

constexpr std::string_view marks = ".,";
constexpr std::size_t group_digits = 3;

/// Its digits and marks, without the spaces and apostrophes that can only group. Empty if it has
/// anything else.
std::string digits_and_marks(std::string_view text) {
  constexpr std::array<std::string_view, 6> spacers{" ",      "'",      "\u00a0",
                                                    "\u2009", "\u202f", "\u2019"};
  std::string kept;
  for (text = trim(text); !text.empty();) {
    if (const char c = text[0];
        (c >= '0' && c <= '9') || (!kept.empty() && (c == '.' || c == ','))) {
      kept += c;
      text.remove_prefix(1);
    } else if (std::ranges::none_of(spacers, [&](auto one) { return take_prefix(text, one); })) {
      return "";
    }
  }
  return kept;
}

char other_mark(char mark) { return mark == '.' ? ',' : '.'; }

std::optional<char> evident_mark(std::string_view number) {
  const std::size_t last = number.find_last_of(marks);
  if (last == std::string_view::npos) {
    return std::nullopt;
  }
  if (const std::size_t first = number.find_first_of(marks); first != last) {
    return other_mark(number[first]);
  }
  const bool could_group =
      number.size() - last - 1 == group_digits && last <= group_digits && number.front() != '0';
  return could_group ? std::nullopt : std::optional(number[last]);
}

/// The digits before the decimal mark, and those after it.
std::pair<std::string, std::string> parts_of(std::string number, char mark) {
  std::erase(number, other_mark(mark));
  const std::size_t at = std::min(number.find(mark), number.size());
  return {number.substr(0, at), number.substr(std::min(at + 1, number.size()))};
}

/// `units` has each factor with its spellings, between spaces.
double factor_of(std::string_view unit,
                 std::initializer_list<std::pair<double, std::string_view>> units) {
  const std::string word = lower_case(unit.substr(0, unit.find('/')));
  for (const auto& [factor, spellings] : units) {
    if (is_one_of(word, spellings)) {
      return factor;
    }
  }
  return 0;
}

/// A spreadsheet that expects another separator loads each line into one cell, and saves that in
/// quotes. Returns false if the line ends inside quotes.
bool split_row(std::string_view line, char separator, std::vector<std::string>& cells) {
  const bool closed = split_cells(line, separator, cells);
  return closed && cells.size() == 1 && line.starts_with('"')
             ? split_cells(std::string(cells.front()), separator, cells)
             : closed;
}

} // namespace

bool ProfileLines::next() {
  if (!stream_->next_line(raw)) {
    return false;
  }
  ++number;
  if (constexpr std::string_view no_break_space = "\u00a0";
      raw.find(no_break_space) != std::string_view::npos) {
    raw = replace_all(raw, no_break_space, " "); // From a web page.
  }
  clean_.set(raw);
  if (text = clean_.text; !text.empty()) {
    source.assign(clean_.stream).append(clean_.rank);
  }
  if (std::string_view error = text; take_prefix(error, "==ERROR== ")) {
    // What follows a slash is a path.
    recording_->remark(Severity::error, "profiler_error",
                       "the profiler printed an error, so launches may be missing or wrong: " +
                           in_quotes(trim(error.substr(0, error.find_first_of("/\\")))));
  }
  return true;
}

std::size_t Rows::find(const char* names) const {
  for (const auto& [asked, place] : found_) {
    if (asked == names) {
      return place;
    }
  }
  for (const std::string lower = lower_case(names); const auto name : split(lower, '|')) {
    for (std::size_t place = 0; place < titles.size(); ++place) {
      if (titles[place].substr(0, titles[place].find(" (")) == name) {
        return found_.emplace_back(names, place).second;
      }
    }
  }
  return found_.emplace_back(names, SIZE_MAX).second;
}

std::string_view Rows::unit(const char* names) const {
  std::string_view rest = has(names) ? text_after(titles[find(names)], "(") : "";
  return take_until(rest, ")");
}

CsvRows::CsvRows(std::string_view header, ProfileLines* lines)
    : lines_(lines),
      separator_(std::ranges::max({',', ';', '\t'}, {},
                                  [&](char c) { return std::ranges::count(header, c); })),
      prefixed_(lines != nullptr && lines->text != trim(lines->raw)) {
  // Trimming would lose the empty cells at either end of a line with tabs.
  split_row(lower_case(lines != nullptr && !prefixed_ ? lines->raw : header), separator_, titles);
  for (std::string& title : titles) {
    title = std::string(trim(title));
  }
  least_cells_ = titles.size();
}

void CsvRows::need(std::initializer_list<const char*> columns) {
  least_cells_ = 1;
  for (const char* names : columns) {
    least_cells_ = std::max(least_cells_, has(names) ? find(names) + 1 : 0);
  }
}

bool CsvRows::next() {
  const auto is_blank = [](const std::string& cell) { return trim(cell).empty(); };
  while (lines_->next()) {
    const std::string_view line = prefixed_ ? lines_->text : lines_->raw;
    const bool closed = split_row(line, separator_, cells_);
    // Files that were joined repeat their header. nsys stats names each report before its table.
    const bool is_header = lower_case(trim(cells_.front())) == titles.front() &&
                           lower_case(trim(cells_.back())) == titles.back();
    in_other_table_ = !is_header && (in_other_table_ || line.starts_with("Processing ["));
    if (is_header || in_other_table_ || (closed && std::ranges::all_of(cells_, is_blank))) {
      continue;
    }
    // A name with a separator and no quotes would move every later cell.
    const bool is_shifted =
        !line.starts_with('"') &&
        !std::ranges::all_of(cells_ | std::views::drop(titles.size()), is_blank);
    const bool is_whole = closed && cells_.size() >= least_cells_ && !is_shifted;
    if (!lines_->ended() && (is_whole ? may_be_cut(line) : !line.starts_with("=="))) {
      lines_->recording().remark(Severity::error, "truncated",
                                 "the file seems to be cut short inside its last row, which was "
                                 "not read. If that row is whole, add a line end after it");
    } else if (is_whole) {
      return true;
    } else if (const auto separators = std::ranges::count_if(
                   line, [](char c) { return c == ',' || c == ';' || c == '\t'; });
               2 * static_cast<std::size_t>(separators) >= least_cells_) {
      reject(); // The program's own lines have fewer separators.
    }
  }
  if (rejected_ > 0) {
    lines_->recording().remark(
        Severity::error, "unread_rows",
        fmt::format(
            "{} could not be read, the first at line {}; use the file as the profiler wrote it",
            counted(rejected_, "row"), grouped(first_rejected_)));
  }
  return false;
}

/// For a row without a line end. Its last cell is whole if it is not needed, or ends with its quote
/// or with a function's parameters.
bool CsvRows::may_be_cut(std::string_view line) const {
  const std::string_view last = trim(cells_.back());
  const auto closes = [&](char open, char close) {
    return std::ranges::count(last, open) <= std::ranges::count(last, close);
  };
  return cells_.size() <= least_cells_ && !line.ends_with('"') &&
         !(last.ends_with(')') && closes('(', ')') && closes('<', '>'));
}

std::string_view CsvRows::text_at(std::size_t column) const {
  return column < cells_.size() ? trim(cells_[column]) : "";
}

std::optional<Count> CsvRows::count_at(std::size_t column) const {
  return printed_count(text_at(column));
}

std::optional<char> decimal_mark_of(std::string_view text, bool is_whole) {
  const std::string number = digits_and_marks(text);
  const std::optional<char> evident = evident_mark(number);
  const std::size_t at = number.find_first_of(marks);
  return !evident && is_whole && at != std::string_view::npos ? other_mark(number[at]) : evident;
}

std::optional<Count> printed_count(std::string_view text) {
  if (const std::optional<Count> plain = whole_number<Count>(text)) {
    return plain;
  }
  const auto [whole, decimals] =
      parts_of(digits_and_marks(text), decimal_mark_of(text, true).value_or('.'));
  return decimals.find_first_not_of('0') == std::string_view::npos ? whole_number<Count>(whole)
                                                                   : std::nullopt;
}

std::optional<double> printed_real(std::string_view text, char decimal_mark) {
  const std::string number = digits_and_marks(text);
  const auto [whole, decimals] = parts_of(number, evident_mark(number).value_or(decimal_mark));
  const std::optional<Count> before = whole_number<Count>(whole);
  if (!before || decimals.find_first_of(marks) != std::string_view::npos) {
    return std::nullopt;
  }
  double fraction = 0;
  for (std::size_t place = decimals.size(); place > 0; --place) {
    fraction = (fraction + (decimals[place - 1] - '0')) / 10;
  }
  return static_cast<double>(*before) + fraction;
}

double nanoseconds_in(std::string_view unit) {
  return factor_of(unit, {{1, "ns nsecond nsec"},
                          {1e3, "us \u00b5s \u03bcs usecond usec"},
                          {1e6, "ms msecond msec"},
                          {1e9, "s second sec"}});
}

double bytes_in(std::string_view unit) {
  return factor_of(
      unit,
      {{1, "b byte"}, {1e3, "kb kbyte"}, {0x1p10, "kib"}, {1e6, "mb mbyte"}, {0x1p20, "mib"}});
}

Count snapped(Count bytes, Count error, Count step) {
  const Count nearest = saturating_sum(bytes, step / 2) / step * step;
  return std::abs(nearest - bytes) <= error ? nearest : bytes;
}

} // namespace warpfit::detail
