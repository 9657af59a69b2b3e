// Two runs, in each form.
#include "views/profile/profile.hpp"

#include <ranges>

namespace warpfit {
namespace detail {
namespace {

constexpr std::size_t rows_on_a_screen = 12;

std::string signed_time(Count ns) {
  const char* const sign = ns > 0 ? "+" : "-";
  return ns == 0 ? "0" : sign + duration_text(std::abs(ns));
}

std::string diff_headline(const ProfileDiff& diff) {
  const std::string start = diff.complete ? "" : "Incomplete: ";
  if (!diff.before_total_ns || !diff.after_total_ns) {
    return start + "One of the runs has no times, so only the launches are compared.";
  }
  const Count before = *diff.before_total_ns;
  const Count change = *diff.after_total_ns - before;
  return fmt::format("{}Kernels took {} before and {} after{}.", start, duration_text(before),
                     duration_text(*diff.after_total_ns),
                     before > 0 ? fmt::format(" ({:+.1f}%)", 100 * ratio(change, before)) : "");
}

void write_diff_page(const ProfileDiff& diff, std::size_t most_rows, Page& page) {
  if (diff.kernels.empty()) {
    return;
  }
  page.paragraph(diff_headline(diff), Style::strong);
  if (diff.before_gpus != diff.after_gpus && !diff.before_gpus.empty() &&
      !diff.after_gpus.empty()) {
    page.paragraph(fmt::format("The first ran on the {}, and the second on the {}.",
                               listed(diff.before_gpus), listed(diff.after_gpus)));
  }
  if (diff.calls_ratio) {
    page.paragraph(fmt::format("The runs seem to differ in length: a typical kernel has {:.2f} "
                               "times as many calls in the second.",
                               *diff.calls_ratio),
                   Style::warning);
  }
  Table table{.columns = {{"change", Content::number},
                          {"before", Content::number},
                          {"after", Content::number},
                          {"calls", Content::number, 1},
                          {"kernel", Content::name},
                          {"what changed"}},
              .name_room = 30,
              .widest_name = 60};
  const auto time = [](const std::optional<KernelRun>& run) -> std::string {
    if (!run) {
      return "";
    }
    return run->total_ns ? duration_text(*run->total_ns) : "?";
  };
  for (const TimeChange& one : diff.kernels | std::views::take(most_rows)) {
    const std::string calls = grouped((one.after ? one.after : one.before)->calls);
    const bool calls_differ = one.before && one.after && one.before->calls != one.after->calls;
    table.rows.push_back({one.change_ns ? signed_time(*one.change_ns) : "?", time(one.before),
                          time(one.after),
                          calls_differ ? grouped(one.before->calls) + " → " + calls : calls,
                          std::string(name_or_none(one.demangled)), one.message});
  }
  page.gap();
  page.table(std::move(table));
  if (diff.kernels.size() > most_rows) {
    page.paragraph(rest_text(static_cast<Count>(diff.kernels.size() - most_rows), "kernel",
                             "--top all lists them"),
                   Style::faint);
  }
}

} // namespace
} // namespace detail

void detail::write_members(const ProfileDiff& diff, ValueWriter& json) {
  write_scan_status(diff.complete, diff.diagnostics, json);
  json.members(profile_diff_fields(), diff);
  json.member("kernels", diff.kernels);
}

void write(const ProfileDiff& diff, const OutputOptions& options, const Writer& out) {
  using namespace detail;
  const auto page = [&](Page& to) {
    const bool whole = diff.top || options.format == Format::html;
    write_diff_page(diff, whole ? diff.kernels.size() : rows_on_a_screen, to);
  };
  const auto write_row = [](const TimeChange& change, ValueWriter& to) {
    to.members(fields_of(Tag<TimeChange>{}), change);
  };
  const std::string title = diff.before_name + " → " + diff.after_name;
  write_document({.what = "a comparison of profiles",
                  .page = page,
                  .json = [&](JsonWriter& json) { write_members(diff, json); },
                  .csv = [&](const Writer& to) { write_csv(diff.kernels, write_row, to); },
                  .html = [&](const Writer& to) { write_static_html(title, page, to); }},
                 options, out);
}

} // namespace warpfit
