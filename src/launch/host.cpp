// Launches from a kernel's host code. A program can choose its launch by the GPU that it finds, so
// not every launch in the code is meant for the GPU that is planned for.
#include "launch/sources.hpp"

#include "support/lists.hpp"
#include "support/numbers.hpp"
#include "vendor/backend.hpp"
#include "vendor/kernel_model.hpp"

#include <fmt/core.h>

namespace warpfit::detail {
namespace {

Verdict verdict_on(const GpuLimits& limits, const Kernel& kernel, const LaunchSite& site) {
  return KernelModel(limits, kernel, {.no_opt_in = true})
      .check({.block = site.block_dims.value_or(Dim3{}),
              .cluster = site.cluster_dims.value_or(Dim3{0}),
              .dynamic_shared_bytes = site.dynamic_shared_bytes.value_or(0),
              .non_portable_cluster = true},
             {});
}

bool needs_more_of_gpu(const Verdict& verdict) {
  return verdict.has(Failure::shared_memory) || verdict.has(Failure::cluster_unsupported);
}

/// Another of the unit's targets that has what the launch needs. Empty if there is none.
std::string target_for(const LaunchSite& site, const Kernel& kernel, const CodeUnit* unit) {
  for (const CodeEntry& entry : unit != nullptr ? unit->entries : std::span<const CodeEntry>()) {
    const std::optional<GpuLimits> limits = limits_of(entry.arch);
    if (limits && vendor_of(entry.arch) == kernel.vendor &&
        !needs_more_of_gpu(verdict_on(*limits, kernel, site))) {
      return entry.arch;
    }
  }
  return "";
}

LaunchLayer layer_of_site(const LaunchSite& site, const Verdict& verdict, const Kernel& kernel,
                          const CodeUnit* unit) {
  LaunchLayer layer{{.block = site.block_dims, .cooperative = site.cooperative},
                    Rank::host,
                    BlockSizeSource::host_code};
  const Count bytes = site.dynamic_shared_bytes.value_or(0);
  if (const std::string other = needs_more_of_gpu(verdict) ? target_for(site, kernel, unit) : "";
      !other.empty()) {
    layer.for_another_gpu = fmt::format(
        "The host code launches it with {}, which {} has and this GPU lacks. The program may "
        "choose by GPU, so these figures leave that out.",
        verdict.has(Failure::shared_memory)
            ? counted(bytes, "byte") + words_for(kernel.vendor).fill(" of dynamic {shared}")
            : "clusters",
        other);
    return layer;
  }
  layer.dynamic_shared = site.dynamic_shared_bytes;
  layer.shared_from_host = site.dynamic_shared_bytes.has_value();
  layer.cluster = site.cluster_dims;
  if (const HostLaunches& host = *kernel.host_launches;
      verdict.has(Failure::shared_memory_opt_in)) {
    // Where other files can name the kernel, one of them may opt in.
    layer.no_opt_in = host.opt_in_bytes && host.opt_in_bytes < bytes && !host.exported;
    layer.opt_in_bytes = host.opt_in_bytes.value_or(0);
  }
  return layer;
}

/// The sites that differ. They have blocks only if all of those are known.
std::map<std::pair<LaunchOrder, bool>, LaunchSite> distinct_sites(const Kernel& kernel) {
  const std::vector<LaunchSite>& sites = kernel.host_launches->sites;
  const bool has_blocks =
      !kernel.required_block_dims &&
      std::ranges::count(sites, std::optional<Dim3>(), &LaunchSite::block_dims) == 0;
  std::map<std::pair<LaunchOrder, bool>, LaunchSite> distinct;
  for (const LaunchSite& site : sites) {
    const std::optional<Dim3> block = has_blocks ? site.block_dims : std::nullopt;
    const LaunchOrder order =
        order_of({block.value_or(Dim3{}), site.dynamic_shared_bytes, site.cluster_dims});
    distinct.try_emplace({order, site.cooperative}, site).first->second.block_dims = block;
  }
  // Without the blocks, several launches would be rows that nothing tells apart.
  if (!has_blocks && (distinct.size() != 1 || !sites.front().dynamic_shared_bytes)) {
    distinct.clear();
  }
  return distinct;
}

std::vector<LaunchLayer> host_layers(const Kernel& kernel, const Gpu* gpu, const CodeUnit* unit) {
  if (!kernel.host_launches || kernel.host_launches->doubt != LaunchDoubt::none) {
    return {};
  }
  const std::optional<GpuLimits> limits = gpu != nullptr ? gpu->limits : limits_of(kernel.arch);
  std::vector<LaunchLayer> all;
  std::vector<LaunchLayer> for_this_gpu;
  for (const auto& [order, site] : distinct_sites(kernel)) {
    const Verdict verdict =
        limits && kernel.registers ? verdict_on(*limits, kernel, site) : Verdict();
    const LaunchLayer layer = layer_of_site(site, verdict, kernel, unit);
    add_once(all, layer);
    // CUB has a launch for each architecture, and gives each architecture's code its own bound.
    if (!verdict.has(Failure::launch_bound) && !needs_more_of_gpu(verdict)) {
      for_this_gpu.push_back(layer);
    }
  }
  // A program does not launch the empty stub that it has for a GPU that it does not support.
  if (for_this_gpu.empty() && !kernel.placeholder) {
    return all;
  }
  for (LaunchLayer& layer : for_this_gpu) {
    layer.assumptions.resize(for_this_gpu.size() < all.size() ? 1 : 0, "other_launches");
  }
  return for_this_gpu;
}

} // namespace

Offers from_host(const SourceQuery& query) {
  if (std::ranges::none_of(query.rows,
                           [](const Row& row) { return row.kernel->host_launches != nullptr; })) {
    return {};
  }
  return [rows = query.rows, units = query.units](std::size_t index) {
    const Kernel& kernel = *rows[index].kernel;
    return host_layers(kernel, rows[index].gpu,
                       kernel.unit < units.size() ? &units[kernel.unit] : nullptr);
  };
}

bool even_out_host_launches(LaunchStack& older, const LaunchStack& newer) {
  const auto is_from_host = [](const LaunchLayer& layer) {
    return layer.source == BlockSizeSource::host_code || layer.shared_from_host;
  };
  if (std::ranges::none_of(older.layers, is_from_host) &&
      std::ranges::none_of(newer.layers, is_from_host)) {
    return false;
  }
  const LaunchLayer now = resolve({}, newer.layers);
  const bool block_from_host = now.block && now.source == BlockSizeSource::host_code;
  const LaunchSettings before = settings_of(older.layers);
  for (LaunchLayer& layer : older.layers) {
    const bool is_host = layer.source == BlockSizeSource::host_code;
    // A report saves only how many threads a block has.
    const bool is_count = layer.rank == Rank::saved && layer.block == Dim3{now.threads()};
    if ((is_host && !now.block) || (block_from_host && is_count)) {
      layer.block.reset();
    }
    if (is_host && !now.cluster && !now.cooperative) {
      layer.cluster.reset();
      layer.cooperative = false;
    }
    if (layer.shared_from_host && !now.has_shared()) {
      layer.dynamic_shared.reset();
      layer.no_opt_in = false;
    }
  }
  const LaunchLayer* host = layer_of(newer, Rank::host);
  const LaunchLayer& gained = host != nullptr ? *host : now;
  const bool takes_shared = now.shared_from_host && !resolve({}, older.layers).has_shared();
  const bool takes_rest = host != nullptr || block_from_host;
  older.layers.push_back({{.block = block_from_host ? now.block : std::nullopt,
                           .dynamic_shared = takes_shared ? now.dynamic_shared : std::nullopt,
                           .no_opt_in = takes_shared && gained.no_opt_in,
                           .cluster = takes_rest ? gained.cluster : std::nullopt,
                           .cooperative = takes_rest && gained.cooperative},
                          Rank::host,
                          BlockSizeSource::host_code});
  return settings_of(older.layers) != before;
}

} // namespace warpfit::detail
