// Where the host code launches a kernel, and why that may not be all.
#include "views/view.hpp"

namespace warpfit::detail {
namespace {

constexpr std::size_t most_sites = 8;
constexpr std::size_t function_width = 48;

std::string summary_of(const HostLaunches& host) {
  if (host.doubt != LaunchDoubt::none) {
    return fmt::format("Its launches are unknown, as {}.{}",
                       pick(host.doubt, {"", "the host code stores its address or passes it on",
                                         "some of the host code that uses it cannot be followed",
                                         "another file of the input uses it too",
                                         "several kernels in this file have its name",
                                         "kernels beside it launch kernels themselves"}),
                       host.sites.empty() ? "" : " These are only examples:");
  }
  if (host.sites.empty()) {
    return "The host code in this file never launches it.";
  }
  const bool is_computed = std::ranges::any_of(host.sites, [](const LaunchSite& site) {
    return !site.block_dims || !site.dynamic_shared_bytes;
  });
  return fmt::format("Its launches in the host code{}{}:", host.exported ? " of this file" : "",
                     is_computed ? " (? is not a constant that warpfit can see)" : "");
}

} // namespace

void write_launch_sites(const Kernel& kernel, const Explanation& explanation, Page& page) {
  if (!kernel.host_launches || !explanation.launch_sites) {
    return;
  }
  page.paragraph(summary_of(*kernel.host_launches));
  const Vocabulary words = words_for(explanation.plan);
  Table table{{{std::string(words.block), Content::number},
               {"dynamic", Content::number},
               {"in", Content::code},
               {"at", Content::code},
               {""}}};
  const std::span<const LaunchSite> sites = *explanation.launch_sites;
  for (const LaunchSite& site : sites.first(std::min(sites.size(), most_sites))) {
    std::vector<std::string> remarks;
    if (site.cluster_dims) {
      remarks.push_back("clusters of " + dims_text(*site.cluster_dims));
    }
    if (site.cooperative) {
      remarks.emplace_back("cooperative");
    }
    if (site.block_dims && kernel.launch_bound && volume(*site.block_dims) > kernel.launch_bound) {
      remarks.emplace_back("over this code's launch bound");
    }
    table.rows.push_back({site.block_dims ? dims_text(*site.block_dims) : "?",
                          figure_text(site.dynamic_shared_bytes),
                          short_names({site.function}, function_width).front(),
                          site.line ? short_place({site.file, site.line}) : "",
                          join(remarks, ", ")});
  }
  page.table(std::move(table), 2);
  if (sites.size() > most_sites) {
    page.paragraph(
        fmt::format("And {} more; --format json lists them all.", sites.size() - most_sites),
        Style::faint);
  }
}

std::string host_code_note(const Report& report, std::span<const Plan* const> plans) {
  const auto count =
      std::ranges::count(plans, BlockSizeSource::host_code, &Plan::block_size_source);
  if (count == 0) {
    return "";
  }
  const bool is_exported = std::ranges::any_of(report.kernels, [](const Kernel& kernel) {
    return kernel.host_launches && kernel.host_launches->exported;
  });
  return fmt::format("{} {} sizes are from the host code{}.",
                     count < std::ssize(plans) ? "Some" : "The", words_for(*plans.front()).block,
                     is_exported ? " in each kernel's own file" : "");
}

} // namespace warpfit::detail
