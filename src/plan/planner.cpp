// Completes a launch, choosing the block size if nothing gives one, and asks the model.

#include "plan/planner.hpp"

#include "plan/caveats.hpp"
#include "plan/problems.hpp"

namespace warpfit {
namespace detail {
namespace {

Layout layout_of(const Gpu* gpu, const LaunchOptions& options, bool wgp_mode) {
  const int own = gpu != nullptr ? gpu->sm_count.value_or(0) : 0;
  Layout layout{options.sms.value_or(wgp_mode && own > 1 ? own / 2 : own)};
  if (gpu != nullptr && layout.sm_count == own) {
    layout.gpc_sizes = gpu->gpc_sizes.data();
    layout.gpc_count = static_cast<int>(gpu->gpc_sizes.size());
  }
  return layout;
}

bool launches_at(Setup& setup, int size) {
  setup.set_block({size});
  return setup.model.check(setup.launch, setup.layout).launchable();
}

/// The best size; but where that alone rules out `--blocks-per-sm`, the best that has the warp
/// slots.
BlockSize within_target(const Setup& setup, const BlockSize& best) {
  const int target = setup.options->blocks_per_sm.value_or(1);
  const Occupancy result = setup.model.occupancy(best.block_size, 0);
  if (result.limits.warps >= target) {
    return best;
  }
  const int most = result.max_warps_per_sm / target * setup.model.warp_size();
  const BlockSize smaller_size = setup.model.best_size(setup.shared, most);
  return smaller_size.block_size > 0 ? smaller_size : best;
}

/// The best size at which a cooperative grid is resident, or else the one that comes nearest.
BlockSize for_cooperative_grid(Setup& setup, const Plan& plan) {
  BlockSize fitting;
  BlockSize nearest;
  const int warp_size = setup.model.warp_size();
  const int largest =
      smaller(setup.options->max_block.value_or(unlimited), plan.max_block_size.value_or(0));
  for (int size = largest; size >= warp_size; size = size_below(size, warp_size)) {
    const bool fits = launches_at(setup, size);
    const BlockSize next{
        size, setup.model.occupancy(size, setup.launch.dynamic_shared_bytes).blocks_per_sm};
    fitting = fits && resident_threads(next) > resident_threads(fitting) ? next : fitting;
    nearest = next.blocks_per_sm > nearest.blocks_per_sm ? next : nearest;
  }
  const bool fixed_grid = setup.launch.cooperative && setup.options->grid;
  return fitting.block_size == 0 && fixed_grid ? nearest : fitting;
}

/// A size that warpfit picks must not be the reason why a launch fails. Returns false when no size
/// fits a multiprocessor at all.
bool choose_block(Setup& setup, const BlockSize& best, Plan& plan) {
  const std::optional<int> bound = setup.kernel->launch_bound;
  if (bound && launches_at(setup, *bound)) {
    plan.block_size_source = BlockSizeSource::launch_bound;
    return true;
  }
  if (best.block_size == 0) {
    // Whatever fails at one thread fails at every size.
    plan.block_size_source = bound ? BlockSizeSource::launch_bound : BlockSizeSource::best;
    setup.set_block({bound.value_or(1)});
    return bound.has_value();
  }
  if (launches_at(setup, within_target(setup, best).block_size)) {
    return true;
  }
  const BlockSize chosen = for_cooperative_grid(setup, plan);
  const bool keep_bound = chosen.block_size == 0 && bound && bound == plan.max_block_size;
  plan.block_size_source = keep_bound ? BlockSizeSource::launch_bound : BlockSizeSource::best;
  setup.set_block({keep_bound ? *bound : (chosen.block_size > 0 ? chosen : best).block_size});
  return true;
}

BlockSize find_sizes(const Setup& setup, Plan& plan) {
  const BlockSize best =
      setup.model.best_size(setup.shared, setup.options->max_block.value_or(unlimited));
  if (best.block_size > 0) {
    plan.best_block_size = best.block_size;
    plan.min_grid_size =
        plan.sm_count ? std::optional(best.min_grid_size(*plan.sm_count)) : std::nullopt;
  }
  if (const int largest = setup.model.max_size(setup.shared); largest > 0) {
    plan.max_block_size = largest;
  }
  return best;
}

/// Whether no size keeps more warps resident than `result` has.
bool is_ceiling(const Setup& setup, const Plan& plan, const Occupancy& result) {
  const int best = plan.best_block_size.value_or(0);
  return result.warps_per_sm >= setup.model.occupancy(best, setup.shared(best)).warps_per_sm;
}

/// The block that the launch really has, if anything gave one.
std::optional<Dim3> block_meant(const KernelResources& kernel, const ResolvedLaunch& launch) {
  if (!launch.block || !kernel.required_block_dims) {
    return launch.block;
  }
  const Dim3& given = *launch.block;
  // The launch of a kernel that has __block_size__ passes 1.
  const bool left_to_kernel = kernel.grid_counts_clusters && volume(given) == 1;
  const bool same_count =
      !launch.block_is_shape && given == Dim3{volume(*kernel.required_block_dims)};
  return left_to_kernel || same_count ? *kernel.required_block_dims : given;
}

/// Without an architecture or a register count, only the launch itself is known.
void note_launch(const KernelResources& kernel, const std::optional<Dim3>& given,
                 const DynamicShared& shared, Plan& plan) {
  if (given) {
    plan.block_size = volume(*given);
  } else if (kernel.launch_bound) {
    plan.block_size_source = BlockSizeSource::launch_bound;
    plan.block_size = *kernel.launch_bound;
  }
  plan.dynamic_shared_bytes = shared(clamp_to_int(plan.block_size.value_or(1)));
}

void find_occupancy(const Setup& setup, const Gpu* gpu, Plan& plan) {
  Occupancy result = setup.model.occupancy(setup.block_size, setup.launch.dynamic_shared_bytes);
  plan.problems = find_problems(setup, plan);
  if (!plan.problems.empty()) {
    result.blocks_per_sm = result.warps_per_sm = 0;
  }
  plan.occupancy = result;
  plan.limiters = limiters_of(result);
  setup.model.visit([&](const auto& own) { own.complete(setup, plan); });
  add_caveats(setup, plan);
  plan.occupancy_is_ceiling =
      setup.size_chosen && result.launchable() && is_ceiling(setup, plan, result);
  if (const KernelResources& kernel = *setup.kernel;
      kernel.stack_bytes && !kernel.dynamic_stack && plan.sm_count) {
    const Count threads = Count{result.max_warps_per_sm} * setup.model.warp_size();
    plan.stack_reserved_bytes =
        saturating_product(*kernel.stack_bytes, saturating_product(threads, *plan.sm_count));
  }
  const LaunchOptions& options = *setup.options;
  const std::optional<double> peak =
      options.peak_bandwidth || gpu == nullptr ? options.peak_bandwidth : gpu->peak_bandwidth_gbps;
  if (peak && (options.memory_intensity || options.peak_bandwidth)) {
    plan.estimated_bandwidth_gbps =
        estimated_bandwidth(*peak, result.fraction(), options.memory_intensity.value_or(1));
    if (!options.memory_intensity) {
      plan.assumptions.emplace_back("memory_intensity");
    }
  }
}

void check_request(const KernelResources& kernel, const Gpu* gpu, const LaunchOptions& options) {
  if (gpu != nullptr && gpu->vendor() != kernel.vendor) {
    throw Error(gpu->name + " cannot run the other vendor's code");
  }
  validate_for(options, {gpu, gpu != nullptr ? 1U : 0U});
}

} // namespace

Planned make_plan(const KernelResources& kernel, const Gpu* gpu, const LaunchLayers& layers) {
  const LaunchOptions& options = *layers.options;
  Planned planned;
  Plan& plan = planned.plan;
  plan.gpu = gpu != nullptr ? gpu->name : kernel.arch;
  plan.gpu_arch = gpu != nullptr ? gpu->arch : kernel.arch;
  plan.vendor = kernel.vendor;
  plan.assumptions.reserve(4);
  plan.generic = gpu != nullptr && gpu->kind == GpuKind::generic;
  if (!kernel.registers && registers_of(kernel)) {
    plan.assumptions.emplace_back("registers");
  }
  const ResolvedLaunch resolved = resolve_launch(kernel, layers);
  const DynamicShared shared = resolved.shared.value_or(DynamicShared{});
  const std::optional<Dim3> given = block_meant(kernel, resolved);
  plan.block_size_source = resolved.source;
  if (is_chosen(resolved.source)) {
    plan.assumptions.emplace_back("block_size");
  }
  if (!resolved.shared) {
    plan.assumptions.emplace_back("dynamic_shared_bytes");
  }
  const auto own_limits = gpu != nullptr ? std::nullopt : limits_of(kernel.arch);
  const GpuLimits* limits = own_limits ? &*own_limits : nullptr;
  limits = gpu != nullptr ? &gpu->limits : limits;
  if (limits == nullptr || !registers_of(kernel)) {
    note_launch(kernel, given, shared, plan);
    return planned;
  }

  plan.provenance = std::visit([](const auto& arch) { return arch.provenance; }, *limits);
  if (!kernel.static_shared_bytes) {
    plan.assumptions.emplace_back("static_shared_bytes");
  }
  Setup& setup = planned.setup.emplace(*limits, kernel, options, shared);
  setup.model.visit([&](const auto& own) { own.note_assumptions(kernel, plan); });
  setup.layout = layout_of(gpu, options, plan.wgp_mode);
  plan.sm_count = setup.layout.sm_count > 0 ? std::optional(setup.layout.sm_count) : std::nullopt;
  setup.launch.grid = options.grid.value_or(setup.launch.grid);
  setup.launch.cooperative = options.cooperative || kernel.metadata.cooperative;
  setup.size_chosen = is_chosen(resolved.source);
  setup.largest_block = layers.listed ? layers.listed->largest_block : 0;
  setup.model.change([&](auto& own) { own.set_cluster(resolved.cluster, setup, plan); });

  const BlockSize best = find_sizes(setup, plan);
  if (given) {
    setup.set_block(*given);
  } else if (kernel.origin == Origin::log && !kernel.launch_bound) {
    plan.assumptions.emplace_back("launch_bound"); // Logs do not show one.
  }
  if (given || choose_block(setup, best, plan)) {
    plan.block_size = volume(setup.launch.block);
  }
  plan.dynamic_shared_bytes = setup.launch.dynamic_shared_bytes;
  find_occupancy(setup, gpu, plan);
  return planned;
}

} // namespace detail

Plan plan(const KernelResources& kernel, const Gpu* gpu, const LaunchOptions& options,
          const ConfiguredLaunch& configured) {
  detail::check_request(kernel, gpu, options);
  return detail::make_plan(kernel, gpu, {&options, configured}).plan;
}

Explanation explain(const KernelResources& kernel, const Gpu* gpu, const LaunchOptions& options,
                    const ConfiguredLaunch& configured) {
  detail::check_request(kernel, gpu, options);
  return detail::explain_plan(detail::make_plan(kernel, gpu, {&options, configured}));
}

} // namespace warpfit

namespace warpfit::detail {

std::shared_ptr<const Plan> PlanCache::plan(const KernelResources& kernel, const Gpu* gpu,
                                            const LaunchLayers& layers) {
  const ConfiguredLaunch& rules = layers.configured;
  const Count launch = saturating_product(volume(rules.block.value_or(Dim3{})), 1 << 20) ^
                       rules.dynamic_shared.value_or(0) ^
                       saturating_product(rules.dynamic_shared_per_thread.value_or(0), 1021);
  const std::size_t hash = hash_of(kernel) ^ std::hash<const Gpu*>{}(gpu) ^
                           std::hash<const LaunchOptions*>{}(layers.options) ^
                           std::hash<Count>{}(launch);
  for (auto [entry, end] = entries_.equal_range(hash); entry != end; ++entry) {
    if (const Entry& known = entry->second;
        known.gpu == gpu && known.kernel == kernel && known.layers == layers) {
      return known.plan;
    }
  }
  auto plan = std::make_shared<const Plan>(make_plan(kernel, gpu, layers).plan);
  unchecked_.add(*plan);
  entries_.emplace(hash, Entry{kernel, gpu, layers, plan});
  return plan;
}

} // namespace warpfit::detail
