// What `warpfit gpus` prints.
#include "views/view.hpp"

#include "gpu/device_file.hpp"

namespace warpfit {
namespace {

using namespace detail;

/// A table for each run of GPUs of one vendor and one kind.
void write_list(std::span<const Gpu> gpus, Page& page) {
  Table table;
  for (auto gpu = gpus.begin(); gpu != gpus.end(); ++gpu) {
    const Backend& backend = backend_of(gpu->vendor());
    const std::optional<double> bandwidth = gpu->peak_bandwidth_gbps;
    std::vector<Cell>& row = table.rows.emplace_back();
    table.columns.clear();
    const auto add = [&](std::string title, std::string text, Content kind = Content::number) {
      table.columns.push_back({std::move(title), kind});
      row.emplace_back(std::move(text));
    };
    add("name", gpu->name, Content::text);
    add("arch", gpu->arch == gpu->name ? "" : gpu->arch, Content::text);
    add(std::string(backend.words.sm) + "s", figure_text(gpu->sm_count, ""));
    for (const auto& [title, text] : backend.device_keys->summary(gpu->limits)) {
      add(title, text);
    }
    add("GB/s", bandwidth ? fmt::format("{:.0f}", *bandwidth) : "");
    add("figures from", std::string(name_of(gpu->provenance)), Content::text);
    if (gpu + 1 == gpus.end() || gpu[1].kind != gpu->kind || gpu[1].vendor() != backend.vendor) {
      const char* const noun = gpu->kind == GpuKind::architecture ? " architectures" : " GPUs";
      page.gap();
      page.paragraph(gpu->kind == GpuKind::generic ? "Generic presets"
                                                   : std::string(backend.label) + noun,
                     Style::strong);
      page.table(std::exchange(table, {}), 2);
    }
  }
  page.notes({"`warpfit gpus NAME` shows every limit of one, and its source."});
}

void write_one(const Gpu& gpu, Page& page) {
  std::vector<std::string> facts{gpu.kind == GpuKind::generic ? "a generic preset" : gpu.arch};
  std::erase(facts, "");
  std::erase(facts, gpu.name);
  if (gpu.sm_count) {
    facts.push_back(counted(*gpu.sm_count, words_for(gpu.vendor()).sm));
  }
  if (gpu.peak_bandwidth_gbps) {
    facts.push_back(fmt::format("{:.0f} GB/s", *gpu.peak_bandwidth_gbps));
  }
  page.paragraph(gpu.name + (facts.empty() ? "" : ": " + join(facts, ", ")), Style::strong);
  Table table{{{"limit", Content::code}, {"value", Content::number}, {"meaning"}}, {}};
  std::vector<std::string> lists;
  for (const DeviceLimit& limit : device_limits(gpu)) {
    std::string text = limit_text(limit);
    std::erase(text, '"');
    if (!text.starts_with('[')) {
      const bool absent = limit.value == decltype(limit.value)(std::optional<int>());
      table.rows.push_back({std::string(limit.key),
                            absent ? "-" : text,
                            {std::string(limit.meaning), Style::faint}});
    } else if (text != "[]") {
      lists.push_back(fmt::format("{}: {}", limit.key, text.substr(1, text.size() - 2)));
    }
  }
  page.gap();
  page.table(table, 2);
  page.gap();
  if (!gpu.aliases.empty()) {
    lists.push_back("also called: " + join(gpu.aliases, ", "));
  }
  lists.push_back(fmt::format("{}: {}", name_of(gpu.provenance), gpu.source));
  const Gpu row = architecture_gpu(gpu.arch, gpu.limits);
  if (!row.source.empty() && row.source != gpu.source) {
    lists.push_back(fmt::format("limits, {}: {}", name_of(row.provenance), row.source));
  }
  for (const std::string& line : lists) {
    page.item(line);
  }
}

void write_gpu(const Gpu& gpu, ValueWriter& out) { out.members(gpu_fields(), gpu); }

} // namespace

void write(std::span<const Gpu> gpus, const OutputOptions& options, const Writer& out) {
  const auto page = [&](Page& to) {
    gpus.size() == 1 ? write_one(gpus.front(), to) : write_list(gpus, to);
  };
  const auto json = [&](JsonWriter& to) {
    to.objects("gpus", gpus, [&](const Gpu& gpu) { write_gpu(gpu, to); });
  };
  write_document({.what = "a list of GPUs",
                  .page = page,
                  .json = json,
                  .csv = [&](const Writer& to) { write_csv(gpus, write_gpu, to); }},
                 options, out);
}

} // namespace warpfit
