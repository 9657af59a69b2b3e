#include "read/profile/csv.hpp"

#include "read/profile/printed_number.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace warpfit::detail {

CsvHeader::CsvHeader(std::string_view line) {
  separator_ = std::ranges::max({',', ';', '\t'}, {},
                                [&](char mark) { return std::ranges::count(line, mark); });
  split_cells(line, separator_, titles_);
  for (std::string& title : titles_) {
    title = lower_case(trim(title));
  }
}

CsvColumn CsvHeader::find(std::initializer_list<std::string_view> names) const {
  for (const std::string_view name : names) {
    const auto found = std::ranges::find_if(
        titles_, [&](std::string_view title) { return title.substr(0, title.find(" (")) == name; });
    if (found != titles_.end()) {
      return static_cast<std::size_t>(found - titles_.begin());
    }
  }
  return std::nullopt;
}

std::string_view CsvHeader::unit(CsvColumn column) const {
  const std::string_view title = column ? std::string_view(titles_[*column]) : "";
  const std::size_t open = title.find('(');
  return open != std::string_view::npos && title.ends_with(')')
             ? title.substr(open + 1, title.size() - open - 2)
             : "";
}

bool CsvRows::next() {
  while (stream_->next_line(line_)) {
    const bool closed = split_cells(line_, header_->separator(), cells_);
    const bool whole = closed && cells_.size() >= least_cells_;
    if (!whole && !stream_->line_ended() && !trim(line_).empty() &&
        (cells_.size() > 1 || line_.starts_with('"'))) {
      throw ReadError("truncated", "the file is cut short: it ends inside a row, so launches may "
                                   "be missing; copy or record it again");
    }
    // Files that were joined repeat their header.
    if (whole && lower_case(trim(cells_.back())) + lower_case(trim(cells_.front())) !=
                     header_->titles().back() + header_->titles().front()) {
      return true;
    }
  }
  return false;
}

std::string_view CsvRows::text(CsvColumn column) const {
  return column && *column < cells_.size() ? trim(cells_[*column]) : "";
}

std::optional<Count> CsvRows::count(CsvColumn column) const { return printed_count(text(column)); }

} // namespace warpfit::detail
