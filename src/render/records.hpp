// What programs read: JSON and CSV, from the same calls.
#pragma once

#include "core/field.hpp"
#include "support/reused.hpp"

#include <warpfit/output.hpp>

#include <string>
#include <utility>
#include <vector>

namespace warpfit::detail {

Fields<Diagnostic> fields_of(Tag<Diagnostic> tag);

/// The member `schema`, with which every document starts.
void write_schema(ValueWriter& out);
/// The members `complete` and `diagnostics`.
void write_scan_status(bool complete, const std::vector<Diagnostic>& diagnostics, ValueWriter& out);

/// Streams JSON. Containers nested less than `open_depth` deep get a line for each element, and
/// deeper ones stay on one line, so that a list of kernels reads and diffs well.
class JsonWriter final : public ValueWriter {
public:
  /// Without `out`, everything stays in `buffer()`.
  explicit JsonWriter(Writer out = {}, int open_depth = 0)
      : out_(std::move(out)), open_depth_(open_depth) {}

  void null() override;
  void boolean(bool value) override;
  void integer(Count value) override;
  void real(double value) override;
  void text(std::string_view value) override;
  void begin_list() override { open('['); }
  void end_list() override { close(']'); }
  void begin_object() override { open('{'); }
  void key(std::string_view name) override;
  void end_object() override { close('}'); }

  /// As `key`, for a name that comes from an input and so needs escaping.
  void text_key(std::string_view name);

  /// Puts text that is JSON already where the next element, or the next members, would go.
  void raw(std::string_view json);

  /// Opens the top-level object, with its `schema`.
  void begin_document();
  /// Closes the top-level object and hands over what is left.
  void end_document();

  [[nodiscard]] std::string& buffer() { return buffer_; }

private:
  void separate();
  void open(char bracket);
  void close(char bracket);
  void new_line();
  void flush();

  Writer out_;
  std::string buffer_;
  int open_depth_;
  int depth_ = 0;
  bool first_ = true;
  bool after_key_ = false;
};

/// The members of one object, as a line of CSV. Null is an empty cell. A list's items are joined
/// with `;`, and an object in a list stands for its first member.
class CsvRow final : public ValueWriter {
public:
  /// With `titles`, the line has the members' names instead: `occupancy`, or `limits.warps`.
  explicit CsvRow(bool titles = false) : titles_(titles) {}

  void null() override { add("", false); }
  void boolean(bool value) override { add(value ? "true" : "false", false); }
  void integer(Count value) override { add(std::to_string(value), false); }
  void real(double value) override;
  void text(std::string_view value) override { add(value, true); }
  void begin_list() override { ++depth_; }
  void end_list() override { close(); }
  void begin_object() override;
  void key(std::string_view name) override;
  void end_object() override { close(); }
  bool begin_field(const FieldInfo& field) override;

  /// Adds text that is one or more cells already.
  void raw(std::string_view cells) { line_.append(cells_++ > 0 ? 1 : 0, ',').append(cells); }

  [[nodiscard]] std::string& buffer() { return line_; }

private:
  void add(std::string_view value, bool untrusted);
  void close();
  void finish_value();

  bool titles_;
  std::string line_;
  std::size_t cells_ = 0;
  int depth_ = 0;
  int member_ = 0;           ///< How many keys the innermost object has had.
  std::string_view columns_; ///< Those of the field being written.
  std::vector<std::pair<std::string_view, std::string>> parts_; ///< Of the value being written.
  std::string_view key_;
};

/// Appends to `text` what `write` puts into a new `JsonWriter` or `CsvRow`.
template <class Form = JsonWriter, class Write>
void append_as(std::string& text, const Write& write) {
  Form form;
  form.buffer().swap(text);
  write(form);
  form.buffer().swap(text);
}

/// The same, as a text of its own.
template <class Form = JsonWriter, class Write>
std::string text_from(const Write& write) {
  const Reused<std::string> spare; // A buffer that has grown already.
  spare->clear();
  append_as<Form>(*spare, write);
  return *spare;
}

/// The line of titles for the members that `write` gives.
template <class Write>
std::string csv_titles(const Write& write) {
  CsvRow titles(true);
  write(titles);
  return titles.buffer() + "\n";
}

/// A table with a row for each of `items`. `write_row` takes one and a `ValueWriter`.
template <class Range, class WriteRow>
void write_csv(const Range& items, WriteRow write_row, const Writer& out) {
  using Item = std::ranges::range_value_t<Range>;
  out(csv_titles([&](CsvRow& row) { write_row(items.empty() ? Item{} : items.front(), row); }));
  for (const Item& item : items) {
    out(text_from<CsvRow>([&](CsvRow& row) { write_row(item, row); }) + "\n");
  }
}

} // namespace warpfit::detail
