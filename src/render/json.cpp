#include "render/records.hpp"

#include "support/escape.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

namespace warpfit::detail {
namespace {

constexpr int schema = 1;
constexpr std::size_t flush_bytes = std::size_t{64} * 1024;

} // namespace

Fields<Diagnostic> fields_of(Tag<Diagnostic> /*tag*/) {
  static constexpr std::array table{
      field<Diagnostic, &Diagnostic::severity>("severity",
                                               "An error leaves the result incomplete."),
      field<Diagnostic, &Diagnostic::code>("code", "A stable word."),
      field<Diagnostic, unless_empty<&Diagnostic::file>>("file", "Null when no file is concerned."),
      field<Diagnostic, &Diagnostic::message>("message", "For people."),
  };
  return table;
}

void write_schema(ValueWriter& out) { out.member("schema", schema); }

void write_scan_status(bool complete, const std::vector<Diagnostic>& diagnostics,
                       ValueWriter& out) {
  out.member("complete", complete);
  out.member("diagnostics", diagnostics);
}

[[gnu::flatten]] void JsonWriter::null() { raw("null"); }

[[gnu::flatten]] void JsonWriter::boolean(bool value) {
  raw(value ? std::string_view("true") : std::string_view("false"));
}

[[gnu::flatten]] void JsonWriter::integer(Count value) {
  std::array<char, 24> digits{};
  const auto written = std::to_chars(digits.data(), std::to_address(digits.end()), value);
  raw({digits.data(), written.ptr});
}

void JsonWriter::real(double value) {
  if (!std::isfinite(value)) {
    null();
    return;
  }
  // A point keeps a field's type the same in every row.
  const std::string number = fmt::format("{}", value);
  raw(number.find_first_of(".e") == std::string::npos ? number + ".0" : number);
}

void JsonWriter::text(std::string_view value) {
  separate();
  append_json_string(buffer_, value);
}

[[gnu::flatten]] void JsonWriter::key(std::string_view name) {
  // Keys are most of a report, so one that follows on the same line is a single append.
  std::array<char, 64> joined; // NOLINT(cppcoreguidelines-pro-type-member-init)
  if (!first_ && (depth_ == 0 || depth_ > open_depth_) && name.size() + 6 <= joined.size()) {
    auto* end = std::ranges::copy(std::string_view(", \""), joined.data()).out;
    end = std::ranges::copy(std::string_view("\": "), std::ranges::copy(name, end).out).out;
    buffer_.append(joined.data(), static_cast<std::size_t>(end - joined.data()));
  } else {
    separate();
    buffer_.append(1, '"').append(name).append("\": ");
  }
  after_key_ = true;
}

void JsonWriter::text_key(std::string_view name) {
  text(name);
  buffer_ += ": ";
  after_key_ = true;
}

[[gnu::flatten]] void JsonWriter::raw(std::string_view json) {
  separate();
  if (out_ && json.size() > flush_bytes) {
    flush();
    out_(json);
  } else {
    buffer_ += json;
  }
}

void JsonWriter::begin_document() {
  begin_object();
  write_schema(*this);
}

void JsonWriter::end_document() {
  end_object();
  buffer_ += '\n';
  flush();
}

void JsonWriter::separate() {
  if (buffer_.size() > flush_bytes) {
    flush();
  }
  const bool first = std::exchange(first_, false);
  if (std::exchange(after_key_, false)) {
    return;
  }
  if (depth_ > 0 && depth_ <= open_depth_) {
    buffer_.append(first ? 0 : 1, ',');
    new_line();
  } else if (!first) {
    buffer_ += ", ";
  }
}

void JsonWriter::open(char bracket) {
  separate();
  buffer_ += bracket;
  ++depth_;
  first_ = true;
}

void JsonWriter::close(char bracket) {
  --depth_;
  if (!first_ && depth_ < open_depth_) {
    new_line();
  }
  buffer_ += bracket;
  first_ = false;
}

void JsonWriter::new_line() {
  buffer_.append(1, '\n').append(static_cast<std::size_t>(depth_) * 2, ' ');
}

void JsonWriter::flush() {
  if (out_) {
    out_(buffer_);
    buffer_.clear();
  }
}

} // namespace warpfit::detail
