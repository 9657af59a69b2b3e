// Fits a table to a width. Spare columns go first, then the last column wraps. If names still lack
// the room to differ, each gets a line of its own. No other column is ever dropped.
#include "render/page.hpp"

#include "names/labels.hpp"
#include "support/escape.hpp"

#include <numeric>

namespace warpfit::detail {
namespace {

/// With less than this beside the figures, names go above them.
constexpr std::size_t scant_name_width = 18;
/// With less than this, lines of source are left out.
constexpr std::size_t scant_source_width = 16;
/// The last column wraps, but is never squeezed below this.
constexpr std::size_t least_last_width = 13;

template <class Test>
void drop_columns(Table& table, Test test) {
  std::vector<std::size_t> kept;
  for (std::size_t at = 0; at < table.columns.size(); ++at) {
    if (!test(at)) {
      kept.push_back(at);
    }
  }
  const auto keep = [&](auto& items) {
    for (std::size_t at = 0; at < kept.size(); ++at) {
      if (kept[at] != at) {
        items[at] = std::move(items[kept[at]]);
      }
    }
    items.erase(items.begin() + std::ssize(kept), items.end());
  };
  keep(table.columns);
  std::ranges::for_each(table.rows, keep);
}

/// The column of names or of source, which takes the room that the others leave.
std::size_t elastic_column(const Table& table) {
  const auto found = std::ranges::find_if(table.columns, [](const Column& column) {
    return column.kind == Content::name || column.kind == Content::source;
  });
  return static_cast<std::size_t>(found - table.columns.begin());
}

/// That room, which is negative if the others do not fit. The last column may be `squeezed`.
Count room_in(const Table& table, std::size_t width, bool squeezed = false) {
  std::vector<std::size_t> widths = column_widths(table);
  if (squeezed && table.columns.back().kind == Content::text) {
    widths.back() = std::min(widths.back(), least_last_width);
  }
  const std::size_t taken =
      std::reduce(widths.begin(), widths.end()) + (column_gap * (widths.size() - 1));
  return static_cast<Count>(width) - static_cast<Count>(taken);
}

void drop_spare_columns(Table& table, std::size_t width, Count wanted) {
  while (room_in(table, width) < wanted) {
    const auto least_use = std::ranges::max_element(table.columns, {}, &Column::spare);
    if (least_use->spare == 0) {
      return;
    }
    const auto index = static_cast<std::size_t>(least_use - table.columns.begin());
    drop_columns(table, [&](std::size_t at) { return at == index; });
  }
}

/// Makes one column of the last two, if both are text, so that they wrap together.
void join_last_columns(Table& table) {
  const std::size_t last = table.columns.size() - 1;
  if (last > 1 && table.columns[last].kind == Content::text &&
      table.columns[last - 1].kind == Content::text) {
    for (auto& row : table.rows) {
      std::string& text = row[last - 1].text;
      text += (text.empty() || row[last].text.empty() ? "" : "; ") + row[last].text;
    }
    drop_columns(table, [&](std::size_t at) { return at == last; });
  }
}

/// Returns the width that `names` may have.
std::size_t make_room_for(const std::vector<std::string_view>& names, Table& table,
                          std::size_t width) {
  std::size_t longest = table.columns[elastic_column(table)].title.size();
  for (const std::string& label : short_names(names, table.name_room)) {
    longest = std::max(longest, display_width(label));
  }
  const auto wanted = static_cast<Count>(longest);
  const auto enough = static_cast<Count>(std::min(longest, scant_name_width));
  drop_spare_columns(table, width, wanted);
  if (room_in(table, width) < wanted) {
    join_last_columns(table);
  }
  const Count room = std::max(room_in(table, width), std::min(room_in(table, width, true), enough));
  table.names_above =
      room < enough || (room < wanted && !differ_within(names, static_cast<std::size_t>(room)));
  return table.names_above ? width : static_cast<std::size_t>(room);
}

std::string cut_source(std::string line, std::size_t room) {
  std::ranges::replace(line, '\t', ' ');
  line = room < scant_source_width ? "" : terminal_text(line);
  return display_width(line) <= room ? line : std::string(first_columns(line, room - 1)) + "…";
}

/// `texts` are the cells of its elastic column, which is empty meanwhile.
Table narrowed(Table table, std::span<const std::string> texts, std::size_t width) {
  std::vector<std::string> shown;
  if (std::ranges::count(table.columns, Content::name, &Column::kind) > 0) {
    const std::vector<std::string_view> names(texts.begin(), texts.end());
    const std::size_t room =
        width == any_width ? table.widest_name : make_room_for(names, table, width);
    shown = short_names(names, room, table.jobs);
  } else {
    constexpr std::size_t widest = 200;
    if (width != any_width) {
      drop_spare_columns(table, width, 0);
    }
    const Count room = std::max(room_in(table, width == any_width ? widest : width), Count{0});
    for (const std::string& text : texts) {
      shown.push_back(cut_source(text, static_cast<std::size_t>(room)));
    }
  }
  const std::size_t elastic = elastic_column(table);
  for (std::size_t row = 0; row < shown.size(); ++row) {
    table.rows[row][elastic].text = std::move(shown[row]);
  }
  return table;
}

/// The table with only `count` of its series, from the `first`.
Table part_of(Table table, std::size_t first, std::size_t count) {
  const auto series = std::ranges::find(table.columns, true, &Column::spreads);
  first += static_cast<std::size_t>(series - table.columns.begin());
  drop_columns(table, [&](std::size_t at) {
    return table.columns[at].spreads && (at < first || at >= first + count);
  });
  return table;
}

/// How many of the series, from the `first`, fit beside the columns that cannot be spared.
std::size_t series_that_fits(Table table, std::size_t first, std::size_t left, std::size_t width) {
  drop_columns(table, [&](std::size_t at) { return table.columns[at].spare > 0; });
  std::size_t count = 1;
  while (count < left && room_in(part_of(table, first, count + 1), width, true) >= 0) {
    ++count;
  }
  return count;
}

} // namespace

std::vector<std::size_t> column_widths(const Table& table) {
  std::vector<std::size_t> widths;
  widths.reserve(table.columns.size());
  for (const Column& column : table.columns) {
    widths.push_back(column.kind == Content::name ? 0 : display_width(terminal_text(column.title)));
  }
  for (const auto& row : table.rows) {
    for (std::size_t at = 0; at < row.size(); ++at) {
      widths.at(at) = std::max(widths.at(at), display_width(terminal_text(row[at].text)));
    }
  }
  return widths;
}

std::vector<Table> fit_table(Table table, std::size_t width) {
  drop_columns(table, [&](std::size_t at) {
    return std::ranges::all_of(table.rows, [&](auto& row) { return row.at(at).text.empty(); });
  });
  if (table.columns.empty()) {
    return {};
  }
  std::vector<std::string> texts;
  if (const std::size_t elastic = elastic_column(table); elastic < table.columns.size()) {
    for (auto& row : table.rows) {
      texts.push_back(std::exchange(row[elastic].text, ""));
    }
  }
  const auto series =
      static_cast<std::size_t>(std::ranges::count(table.columns, true, &Column::spreads));
  std::vector<Table> parts;
  if (series == 0 || width == any_width) {
    parts.push_back(narrowed(std::move(table), texts, width));
    return parts;
  }
  for (std::size_t first = 0, count = 0; first < series; first += count) {
    count = series_that_fits(table, first, series - first, width);
    parts.push_back(narrowed(part_of(table, first, count), texts, width));
  }
  return parts;
}

} // namespace warpfit::detail
