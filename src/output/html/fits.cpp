// The answer of `warpfit fits` as a page. It is only text and tables, so it has no script.

#include "output/views/fits.hpp"

#include "core/diagnostics.hpp"
#include "core/enum_names.hpp"
#include "support/escape.hpp"

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace warpfit::detail {
namespace {

constexpr std::string_view fits_page_start = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>warpfit fits</title>
<style>
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif; }
body { max-width: 72rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.35rem; }
div { overflow-x: auto; margin: 1.5rem 0; }
table { border-collapse: collapse; white-space: nowrap; font-variant-numeric: tabular-nums; }
th, td { padding: 0.25rem 0.75rem; text-align: left; border-bottom: 1px solid #8884; }
.number { text-align: right; }
.strong, p.bad { font-weight: 600; }
.faint { opacity: 0.75; }
td.good { background: #2a84; }
td.warning { background: #eb24; }
td.bad { background: #e446; font-weight: 600; }
</style>
)";

std::string html_text(std::string_view text) {
  std::string escaped;
  for (const char letter : terminal_text(text)) {
    const bool special = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
    escaped += special ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return escaped;
}

std::string html_element(std::string_view tag, std::string_view text, Style style,
                         bool is_number = false) {
  return fmt::format("<{0} class=\"{1}{2}\">{3}</{0}>", tag,
                     pick(style, {"plain", "strong", "faint", "good", "warning", "bad"}),
                     is_number ? " number" : "", html_text(text));
}

void write_html_table(const Table& table, const Writer& out) {
  const auto is_number = [&](std::size_t at) {
    return table.columns.at(at).kind == Column::Kind::number;
  };
  out("<div><table>\n<tr>");
  for (std::size_t at = 0; at < table.columns.size(); ++at) {
    out(html_element("th", table.columns[at].title, Style::plain, is_number(at)));
  }
  for (const auto& row : table.rows) {
    out("</tr>\n<tr>");
    for (std::size_t at = 0; at < row.size(); ++at) {
      out(html_element("td", row[at].text, row[at].text.empty() ? Style::plain : row[at].style,
                       is_number(at)));
    }
  }
  out("</tr>\n</table></div>\n");
}

} // namespace

void write_fits_html(const Fits& result, const Writer& out) {
  out(fits_page_start);
  const std::vector<FitsPart> parts = fits_parts(result, 0);
  for (const FitsPart& part : parts) {
    if (!part.table.rows.empty()) {
      write_html_table(part.table, out);
    } else {
      out(html_element(&part == &parts.front() ? "h1" : "p", part.paragraph + part.item,
                       part.style));
      out("\n");
    }
  }
  for (const Diagnostic& about : result.diagnostics) {
    out(html_element("p", fmt::format("{}: {}", name_of(about.severity), text_of(about)),
                     about.severity == Severity::error ? Style::bad : Style::faint));
    out("\n");
  }
  out("</html>\n");
}

} // namespace warpfit::detail
