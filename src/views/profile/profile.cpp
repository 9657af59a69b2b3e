// A profile in each of its forms.
#include "views/profile/profile.hpp"

#include "views/web/web.hpp"

namespace warpfit {
namespace detail {
namespace {

/// With the findings, one screen.
constexpr TableExtent first_screen{.kernels = 8, .launches_each = 3, .least_share = 0.02};
/// A profile of no more launches than this is shown whole.
constexpr std::size_t few_launches = 16;
constexpr std::size_t few_files = 8;
constexpr std::size_t most_in_depth = 3;

void write_profiled(const ProfiledLaunch& launch, ValueWriter& out) {
  for (const auto& field : identity_fields()) {
    if (out.begin_field(field)) {
      const bool in_several = field.name == "file" && launch.kernel.file.empty();
      in_several ? out.null() : field.write({&launch.kernel, launch.demangled}, out);
    }
  }
  out.members(resource_fields(), launch.kernel);
  out.members(plan_fields(), launch.plan);
  out.members(launch_fields(), launch);
}

void write_ranking(const Profile& profile, Page& page) {
  const bool whole = profile.options.top || profile.launches.size() <= few_launches;
  const LaunchTable listed = launch_table(profile, whole ? TableExtent{} : first_screen);
  page.gap();
  page.table(listed.table);
  const std::string share =
      profile.total_ns > 0 ? ", with " + percent(listed.hidden_share) + " of the time" : "";
  const std::string more =
      listed.hidden_kernels > 0 ? counted(listed.hidden_kernels, "more kernel") + share + "; " : "";
  if (!more.empty() || listed.hides_launches) {
    page.paragraph(more + "--top all lists every launch, and --kernel opens one.", Style::faint);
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
    page.notes({assumptions_text(launch.plan)});
  }
  if (count < profile.launches.size()) {
    page.notes({rest_text(static_cast<Count>(profile.launches.size() - count), "shape",
                          "--top all shows each in depth")});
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
  if (const std::size_t count = profile.files.size(); count > 1 && profile.options.kernel.empty()) {
    const std::size_t shown = profile.options.top == unlimited ? count : std::min(count, few_files);
    page.gap();
    page.table(files_table(profile, shown));
    page.paragraph(shown < count ? rest_text(static_cast<Count>(count - shown), "file",
                                             "none of them computes for longer")
                                 : "",
                   Style::faint);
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

void write_members(const Profile& profile, ValueWriter& json) {
  write_scan_status(profile.complete, profile.diagnostics, json);
  json.members(profile_fields(), profile);
  json.member("findings", profile.findings);
  json.objects("launches", profile.launches, [&](auto& launch) { write_profiled(launch, json); });
}

} // namespace detail

void write(const Profile& profile, const OutputOptions& options, const Writer& out) {
  using namespace detail;
  write_document({.what = "a profile",
                  .page = [&](Page& page) { write_profile_page(profile, page); },
                  .json = [&](JsonWriter& json) { write_members(profile, json); },
                  .csv = [&](const Writer& to) { write_csv(profile.launches, write_profiled, to); },
                  .html = [&](const Writer& to) { write_html(profile, to); }},
                 options, out);
}

} // namespace warpfit
