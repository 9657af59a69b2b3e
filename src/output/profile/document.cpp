// A profile in each of its forms.
#include "output/document.hpp"
#include "output/html/data.hpp"
#include "output/profile/fields.hpp"
#include "output/profile/html.hpp"
#include "output/profile/text.hpp"
#include "output/views/explain.hpp"
#include "support/numbers.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace warpfit {
namespace detail {
namespace {

/// With the findings, one screen.
constexpr TableExtent first_screen{.kernels = 8, .launches_each = 3, .least_share = 0.02};
/// A profile of no more launches than this is shown whole.
constexpr std::size_t few_launches = 16;
constexpr std::size_t most_in_depth = 3;
constexpr std::size_t narrowest_name = 18;
constexpr std::size_t widest_name = 60;

/// Calls `group(fields, item)` for each group of a launch's fields.
template <class Group>
void for_each_launch_group(const ProfiledLaunch& launch, Group group) {
  group(identity_fields(), NamedKernel{&launch.kernel, launch.demangled});
  group(resource_fields(), launch.kernel);
  group(plan_fields(), launch.plan);
  group(launch_fields(), launch);
}

void write_profile_json(const Profile& profile, JsonWriter& json) {
  json.scan_status(profile.complete, profile.diagnostics);
  json.members(profile_fields(), profile);
  json.key("findings");
  json.list(profile.findings, [&](const ProfileFinding& finding) {
    json.object([&] { json.members(finding_fields(), finding); });
  });
  json.key("launches");
  json.list(profile.launches, [&](const ProfiledLaunch& launch) {
    json.object([&] {
      for_each_launch_group(launch,
                            [&](auto fields, const auto& item) { json.members(fields, item); });
    });
  });
}

void write_profile_csv(const Profile& profile, const Writer& out) {
  CsvRow row;
  for_each_launch_group({}, [&](auto fields, const auto& /*item*/) { row.titles(fields); });
  out(row.take_line());
  for (const ProfiledLaunch& launch : profile.launches) {
    for_each_launch_group(launch, [&](auto fields, const auto& item) { row.cells(fields, item); });
    out(row.take_line());
  }
}

/// Gives up the least needed columns, and then narrows the names.
LaunchTable fitted_table(const Profile& profile, TableExtent extent, std::size_t width) {
  extent.name_width = narrowest_name;
  Table narrow = launch_table(profile, extent).table;
  std::vector<std::string> dropped;
  for (const std::string& title : dispensable_launch_columns(profile)) {
    if (narrow.width() > width) {
      narrow.drop_column(dropped.emplace_back(title));
    }
  }
  extent.name_width =
      std::min(narrowest_name + width - std::min(width, narrow.width()), widest_name);
  LaunchTable fitted = launch_table(profile, extent);
  for (const std::string& title : dropped) {
    fitted.table.drop_column(title);
  }
  return fitted;
}

void write_ranking(const Profile& profile, Page& page) {
  const bool whole = profile.options.top || profile.launches.size() <= few_launches;
  const LaunchTable listed = fitted_table(profile, whole ? TableExtent{} : first_screen,
                                          page.markdown() ? 1000 : page.width());
  page.gap();
  page.table(listed.table);
  if (listed.hidden_kernels > 0) {
    page.paragraph(fmt::format("{}{}; --top all lists every launch, and --kernel opens one.",
                               counted(listed.hidden_kernels, "more kernel"),
                               profile.total_ns > 0
                                   ? ", with " + percent(listed.hidden_share) + " of the time"
                                   : ""),
                   Style::faint);
  } else if (listed.hides_launches) {
    page.paragraph("--top all lists every launch, and --kernel opens one.", Style::faint);
  }
}

void write_findings_of(const Profile& profile, Page& page) {
  if (profile.findings.empty()) {
    return;
  }
  page.gap();
  page.paragraph("Worth a look", Style::strong);
  for (const ProfileFinding& finding : profile.findings) {
    page.item(finding.message);
  }
  page.paragraph("These are leads to measure: occupancy does not predict speed.", Style::faint);
}

void write_in_depth(const Profile& profile, Page& page) {
  const std::size_t count =
      std::min(profile.launches.size(), profile.options.top ? SIZE_MAX : most_in_depth);
  for (std::size_t index = 0; index < count; ++index) {
    const ProfiledLaunch& launch = profile.launches[index];
    page.title(launch.demangled);
    page.paragraph(launch_summary(profile, launch));
    page.paragraph(resources_text(launch.kernel));
    page.gap();
    write_explanation(explain(profile, index), index == 0 ? ChartChoice::all : ChartChoice::none,
                      page);
    if (const std::string assumed = assumptions_text(launch.plan); !assumed.empty()) {
      page.gap();
      page.paragraph(assumed, Style::faint);
    }
  }
  if (count < profile.launches.size()) {
    page.gap();
    page.paragraph(rest_text(static_cast<Count>(profile.launches.size() - count), "shape",
                             "--top all shows each in depth"),
                   Style::faint);
  }
}

void write_profile_page(const Profile& profile, Page& page) {
  if (profile.launches.empty()) {
    return;
  }
  page.paragraph(profile_headline(profile), Style::strong);
  for (const std::string& remark : profile_remarks(profile)) {
    page.paragraph(remark);
  }
  if (profile.options.kernel.empty() || profile.launches.size() > 1) {
    write_ranking(profile, page);
  }
  write_findings_of(profile, page);
  if (!profile.options.kernel.empty()) {
    write_in_depth(profile, page);
  }
}

} // namespace
} // namespace detail

void write(const Profile& profile, const OutputOptions& options, const Writer& out) {
  using namespace detail;
  write_document({.what = "a profile",
                  .page = [&](Page& page) { write_profile_page(profile, page); },
                  .json = [&](JsonWriter& json) { write_profile_json(profile, json); },
                  .csv = [&](const Writer& to) { write_profile_csv(profile, to); },
                  .html =
                      [&](const Writer& to) {
                        write_html_page(
                            [&](JsonWriter& json) { write_profile_data(profile, json); }, to);
                      }},
                 options, out);
}

} // namespace warpfit
