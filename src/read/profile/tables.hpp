// Rows and numbers, out of whatever a profiler keeps them in: CSV or an SQLite database.
#pragma once

#include "io/text_stream.hpp"
#include "read/log/log.hpp"
#include "read/profile/recording.hpp"

namespace warpfit::detail {

/// A profiler's lines, among those of the program that it ran.
class ProfileLines {
public:
  /// Both outlive this. The recording is told of the profiler's errors, and of rows that are lost.
  ProfileLines(TextStream& stream, Recording& recording)
      : stream_(&stream), recording_(&recording) {}

  /// Returns false at the end.
  bool next();
  /// Whether the line had an ending. The last one has none if the file was cut inside it.
  [[nodiscard]] bool ended() const { return stream_->line_ended(); }
  [[nodiscard]] Recording& recording() const { return *recording_; }

  std::string raw;
  std::string_view text; ///< Without colours and prefixes.
  std::string source;    ///< Which rank or job printed it, where a prefix says so.
  Count number = 0;

private:
  TextStream* stream_;
  Recording* recording_;
  LogLines clean_;
};

/// A table's rows, one at a time. A column is asked for by its titles in any case, with `|` between
/// them, and one that the table lacks is empty. Its place is remembered by the address of `names`,
/// so that text must last as long as this.
class Rows {
public:
  virtual ~Rows() = default;

  /// Returns false at the end.
  virtual bool next() = 0;
  [[nodiscard]] bool has(const char* names) const { return find(names) < titles.size(); }
  [[nodiscard]] std::string_view text(const char* names) const { return text_at(find(names)); }
  [[nodiscard]] std::optional<Count> count(const char* names) const {
    return count_at(find(names));
  }
  [[nodiscard]] std::optional<Dim3> dims(const char* x, const char* y, const char* z) const {
    return dims_of(count(x), count(y), count(z));
  }
  /// What is in brackets after the title: `ns` for `Duration (ns)`.
  [[nodiscard]] std::string_view unit(const char* names) const;

  std::vector<std::string> titles; ///< In lower case.

protected:
  /// Beyond every cell if there is no such column.
  [[nodiscard]] std::size_t find(const char* names) const;

private:
  [[nodiscard]] virtual std::string_view text_at(std::size_t column) const = 0;
  [[nodiscard]] virtual std::optional<Count> count_at(std::size_t column) const = 0;

  mutable std::vector<std::pair<const char*, std::size_t>> found_;
};

/// CSV as profilers write it and as spreadsheets save it: with commas, semicolons or tabs, among
/// lines of the program's own output. Each row is read, or else counted in an error.
class CsvRows final : public Rows {
public:
  /// `header` is the present one of `lines`, which may be null if no row is read.
  CsvRows(std::string_view header, ProfileLines* lines);

  /// A row has to reach each of these columns that exists. Otherwise it needs every column.
  void need(std::initializer_list<const char*> columns);
  bool next() override;
  /// Counts the present row as one that could not be read.
  void reject() { first_rejected_ = rejected_++ == 0 ? lines_->number : first_rejected_; }
  [[nodiscard]] const std::string& source() const { return lines_->source; }

private:
  [[nodiscard]] std::string_view text_at(std::size_t column) const override;
  [[nodiscard]] std::optional<Count> count_at(std::size_t column) const override;
  [[nodiscard]] bool may_be_cut(std::string_view line) const;

  ProfileLines* lines_;
  char separator_;
  bool prefixed_;
  std::size_t least_cells_;
  bool in_other_table_ = false;
  Count rejected_ = 0;
  Count first_rejected_ = 0;
  std::vector<std::string> cells_;
};

/// An SQLite file, opened so that nothing is written, not even beside it. Its views are SQL that
/// the file chose, so the work of reading it is bounded by its size. Everything throws `ReadError`,
/// whose message quotes nothing from the file.
class Database {
public:
  virtual ~Database() = default;

  /// Those that meet `condition`. A table or a view that is not there has no titles and no rows.
  /// With `parts`, it has only the columns whose titles hold one, since a view's others take work.
  [[nodiscard]] virtual std::unique_ptr<Rows>
  rows(const char* table, std::string_view condition = "1",
       std::initializer_list<std::string_view> parts = {}) const = 0;
  [[nodiscard]] bool has(const char* table) const { return !rows(table)->titles.empty(); }
};

/// The file at `path` or, if that is empty, the rest of `stream`. `size` is the file's.
std::unique_ptr<Database> open_database(const std::string& path, std::uint64_t size,
                                        TextStream& stream);

// Numbers as a profiler prints them, in its user's locale: 19,532.5 or 19.532,5 or 19 532,5.

/// A whole number, grouped in any way, and with any decimals zero. Exact to 64 bits.
std::optional<Count> printed_count(std::string_view text);

/// The decimal mark, if the number alone shows it. `1,536` does not, unless it is known to be
/// whole.
std::optional<char> decimal_mark_of(std::string_view text, bool is_whole);

/// `decimal_mark` settles an ambiguous one. Empty for what is not a number, such as `nan`.
std::optional<double> printed_real(std::string_view text, char decimal_mark);

/// How many characters follow its last mark.
inline std::size_t decimals_in(std::string_view number) {
  return number.size() - std::min(number.find_last_of(".,"), number.size() - 1) - 1;
}

/// The nanoseconds in `us`, `usecond` and so on; 0 for another word.
double nanoseconds_in(std::string_view unit);

/// The bytes in `B`, `Kbyte/block`, `MB`, `KiB` and so on; 0 for another word. A K is 1,000.
double bytes_in(std::string_view unit);

/// A size that was printed to within `error` bytes: the multiple of `step` that it could be, if
/// any.
Count snapped(Count bytes, Count error, Count step);

} // namespace warpfit::detail
