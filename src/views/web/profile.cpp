// What web/view/profile_view.js shows.
#include "views/web/web.hpp"

#include "profile/profile.hpp"
#include "views/profile/profile.hpp"

namespace warpfit::detail {
namespace {

/// What a browser shows without delay. `--top all` lifts it.
constexpr TableExtent page_extent{.kernels = 300, .launches_each = 12};

void write_launch(const Profile& profile, std::size_t index, const std::string& label,
                  PageData& data, JsonWriter& json) {
  const ProfiledLaunch& launch = profile.launches[index];
  const bool launches = launch.plan.launchable() == true;
  json.object([&] {
    json.member("label", label);
    json.member("name", data.add_value([&](ValueWriter& out) {
      out.text(terminal_text(launch.demangled.empty() ? label : launch.demangled));
    }));
    json.member("kind", warpfit::name_of(launch.kind));
    json.member("share", launch.time_share);
    json.member("occupancy",
                launches ? std::optional(launch.plan.occupancy->fraction()) : std::nullopt);
    json.member("measured", launch.moved ? std::nullopt : launch.measured_occupancy);
    json.member("summary", launch_summary(profile, launch));
    json.member("view", data.add_view([&, index] {
      return make_view(launch.kernel, explain(profile, index));
    }));
  });
}

} // namespace

void write_profile_data(const Profile& profile, JsonWriter& json) {
  const LaunchTable listed =
      launch_table(profile, profile.options.top ? TableExtent{} : page_extent);
  std::vector<std::size_t> launches = listed.launch_of_row; // Those that the page has.
  sort_distinct(launches);

  json.member("profile", true);
  json.member("title", terminal_text(profile.input_name));
  write_status(profile.complete, profile.diagnostics, json);
  json.member("headline", profile.launch_count > 0 ? terminal_text(profile_headline(profile)) : "");
  json.list("remarks", profile_remarks(profile),
            [&](const std::string& text) { json.text(terminal_text(text)); });
  json.list("findings", profile.findings,
            [&](const ProfileFinding& finding) { json.text(terminal_text(finding.message)); });
  json.key("files");
  write_table(files_table(profile, profile.files.size()), json);
  json.key("table");
  write_table(listed.table, json);
  json.member("rest", listed.hidden_kernels > 0 || listed.hides_launches
                          ? "The shortest launches are left out; --top all lists them."
                          : "");
  json.list("launch_of_row", listed.launch_of_row, [&](std::size_t launch) {
    json.value(std::ranges::lower_bound(launches, launch) - launches.begin());
  });

  PageData data(profile.options.scan.jobs);
  const std::vector<std::string> labels = launch_labels(profile, listed.table.widest_name);
  json.list("launches", launches,
            [&](std::size_t launch) { write_launch(profile, launch, labels[launch], data, json); });
  data.write_members(json);
}

void write_html(const Profile& profile, const Writer& out) {
  write_html_page([&](JsonWriter& json) { write_profile_data(profile, json); }, out);
}

} // namespace warpfit::detail
