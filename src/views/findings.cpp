// Lists of kernels with a sentence each, as `diff` and `check` print them for people.
#include "views/view.hpp"

#include "core/diagnostics.hpp"
#include "core/source_places.hpp"

namespace warpfit::detail {
namespace {

/// GitHub refuses a comment of over 65,536 characters. The rest is room for the poster's own text.
constexpr std::size_t most_markdown_bytes = 60'000;
/// More rows than this never fit.
constexpr std::size_t most_markdown_rows = 1000;
/// Each list keeps this many before a more important one gets the rest.
constexpr std::size_t least_rows = 5;
/// Of errors, and of warnings.
constexpr Count most_diagnostics = 8;
constexpr std::size_t least_name_width = 24;
constexpr std::size_t file_width = 32;

/// "sm_80", or "sm_80 on RTX 4090".
std::string target_of(const Finding& finding) {
  const std::string arch = finding.kernel != nullptr ? finding.kernel->arch : "";
  if (arch.empty() || finding.gpu.empty() || arch == finding.gpu) {
    return arch.empty() ? finding.gpu : arch;
  }
  return arch + " on " + finding.gpu;
}

/// Each finding's source line, or else its file without what they all start with, unless they are
/// all in one.
std::vector<std::string> file_labels(const std::vector<Finding>& findings) {
  std::optional<std::string_view> common;
  bool several = false;
  for (const Finding& finding : findings) {
    if (finding.kernel != nullptr) {
      const std::string_view file = finding.kernel->file;
      several = several || (common && file != *common);
      common =
          std::string_view(file.begin(), std::ranges::mismatch(file, common.value_or(file)).in1);
    }
  }
  const std::size_t skipped = common.value_or("").find_last_of("/!") + 1;
  std::vector<std::string> labels;
  for (const Finding& finding : findings) {
    std::string& label = labels.emplace_back();
    if (const Kernel* kernel = finding.kernel; kernel != nullptr && kernel->source_line) {
      label = short_path(definition_place(*kernel), 2 * file_width);
    } else if (kernel != nullptr && several) {
      label = short_path(kernel->file.substr(skipped), file_width);
    }
  }
  return labels;
}

std::string_view name_in(const Finding& finding) {
  if (finding.kernel == nullptr) {
    return "the build";
  }
  return finding.kernel->name.empty() ? last_parts(finding.kernel->file) : finding.kernel->name;
}

Table findings_table(const std::vector<Finding>& findings) {
  const auto files = file_labels(findings);
  Table table{.columns = {{"kernel", Content::name},
                          {"target"},
                          {"occupancy", Content::number},
                          {"details"},
                          {"file", Content::code}},
              .widest_name = 80};
  for (std::size_t i = 0; i < findings.size(); ++i) {
    const Finding& found = findings[i];
    table.rows.push_back(
        {std::string(name_in(found)), target_of(found), found.occupancy, found.message, files[i]});
  }
  return table;
}

/// The sentences are too long for a terminal's table, so each gets a line under its kernel's.
void write_lines(const std::vector<Finding>& findings, Page& page) {
  const auto files = file_labels(findings);
  std::vector<std::string_view> stored;
  std::vector<std::string> endings;
  std::size_t longest = 0;
  for (std::size_t i = 0; i < findings.size(); ++i) {
    stored.push_back(name_in(findings[i]));
    std::vector<std::string> where{target_of(findings[i]), files[i]};
    std::erase(where, "");
    endings.push_back((where.empty() ? "" : " (" + join(where, ", ") + ")") +
                      (findings[i].occupancy.empty() ? "" : ": " + findings[i].occupancy));
    longest = std::max(longest, display_width(terminal_text(endings.back())));
  }
  const std::size_t room = std::min<std::size_t>(page.width(), 120);
  const auto names =
      short_names(stored, std::max(room - std::min(room, longest), least_name_width));
  for (std::size_t i = 0; i < findings.size(); ++i) {
    if (i == 0 || names[i] != names[i - 1] || endings[i] != endings[i - 1]) {
      page.paragraph(names[i] + endings[i]);
    }
    page.item(findings[i].message);
  }
}

/// Libraries hold copies of a kernel, which then read the same and are listed once.
std::vector<Finding> without_copies(const FindingList& list, std::size_t count) {
  const auto same = [](const Finding& a, const Finding& b) {
    return a.kernel != nullptr && b.kernel != nullptr && a.kernel->name == b.kernel->name &&
           a.kernel->file == b.kernel->file && target_of(a) == target_of(b) &&
           a.message == b.message;
  };
  std::vector<Finding> findings;
  for (std::size_t first = 0, next = 1; first < count; first = next++) {
    Finding finding = list.at(first);
    while (next < count && same(finding, list.at(next))) {
      ++next;
    }
    finding.message += next - first > 1 ? fmt::format(" ({} copies)", next - first) : "";
    findings.push_back(std::move(finding));
  }
  return findings;
}

void write_finding_list(const FindingList& list, std::size_t rows, std::string_view how_to_see_all,
                        Page& page) {
  const std::string title =
      fmt::format("{} ({})", list.title, grouped(static_cast<Count>(list.total)));
  const auto write_rows = [&] {
    const std::vector<Finding> findings = without_copies(list, rows);
    page.is_terminal() ? write_lines(findings, page) : page.table(findings_table(findings));
    if (rows < list.total) {
      page.paragraph("… and " +
                         rest_text(static_cast<Count>(list.total - rows), "", how_to_see_all),
                     Style::faint);
    }
  };
  page.gap();
  if (list.folded) {
    page.fold(title, write_rows);
  } else {
    page.paragraph(title, list.style);
    write_rows();
  }
}

/// A comment's reader does not see standard error.
void write_diagnostics(std::span<const Diagnostic> diagnostics, Page& page) {
  for (const Severity severity : {Severity::error, Severity::warning}) {
    const std::string kind = severity == Severity::error ? "error" : "warning";
    Count count = 0;
    for (const Diagnostic& about : diagnostics) {
      if (about.severity == severity && ++count <= most_diagnostics) {
        page.item(capitalised(kind) + ": " + text_of(about).substr(0, 500));
      }
    }
    if (count > most_diagnostics) {
      page.item("… and " + rest_text(count - most_diagnostics, kind));
    }
  }
}

/// `rows` is for each list on a terminal, and for all of them together in Markdown.
void write_finding_page(const FindingsPage& content, std::size_t rows, Page& page) {
  const bool is_comment = !page.is_terminal();
  page.paragraph(content.heading, is_comment ? Style::strong : content.style);
  if (is_comment) {
    write_diagnostics(content.diagnostics, page);
  }
  const std::size_t reserved = std::min(rows, least_rows);
  for (const FindingList& list : content.lists) {
    if (list.listed > 0) {
      const std::size_t share = std::min(std::max(rows, reserved), list.listed);
      write_finding_list(list, share, is_comment ? see_records : content.how_to_see_all, page);
      rows -= is_comment ? std::min(rows, share) : 0;
    }
  }
  page.notes(content.notes);
}

/// How many findings fit in a comment.
std::size_t rows_in_comment(const FindingsPage& content) {
  for (std::size_t rows = most_markdown_rows;;) {
    std::size_t bytes = 0;
    const Writer count = [&](std::string_view piece) { bytes += piece.size(); };
    write_finding_page(content, rows, *markdown_page(count));
    if (bytes <= most_markdown_bytes || rows == 0) {
      return rows;
    }
    // The share that would have fitted, and a little less.
    rows = rows * (most_markdown_bytes / 20 * 19) / bytes;
  }
}

} // namespace

void write_findings(const FindingsPage& content, Page& page) {
  write_finding_page(content, page.is_terminal() ? content.terminal_rows : rows_in_comment(content),
                     page);
}

} // namespace warpfit::detail
