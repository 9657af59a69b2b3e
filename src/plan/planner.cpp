// Completes a launch, choosing the block size if nothing gives one, and asks the model.
#include "plan/planner.hpp"

#include <cmath>

namespace warpfit {
namespace detail {
namespace {

/// Cards have some 100 to 300 KB of memory for each thread slot, so this is a tenth of it or more.
constexpr Count large_stack_bytes = Count{32} * 1024;

Layout layout_of(const Gpu* gpu, const LaunchOptions& options, bool wgp_mode) {
  const int own = gpu != nullptr ? gpu->sm_count.value_or(0) : 0;
  Layout layout{options.sms.value_or(wgp_mode && own > 1 ? own / 2 : own)};
  if (gpu != nullptr && layout.sm_count == own) {
    layout.gpc_sizes = gpu->gpc_sizes.data();
    layout.gpc_count = static_cast<int>(gpu->gpc_sizes.size());
  }
  return layout;
}

/// A side of zero is a problem of its own, and the rest of the launch is judged as if it were 1.
Dim3 without_zeros(const Dim3& dims) {
  return {larger(dims.x, Count{1}), larger(dims.y, Count{1}), larger(dims.z, Count{1})};
}

bool launches_at(Setup& setup, int size) {
  setup.set_block({size});
  return setup.model.check(setup.launch, setup.layout).launchable();
}

/// `best`; but where that alone rules out `--blocks-per-sm`, the best size that has the warp slots.
int within_target(const Setup& setup, int best) {
  const int target = setup.options->blocks_per_sm.value_or(1);
  const Occupancy result = setup.model.occupancy(best);
  const int most = result.max_warps_per_sm / target * setup.model.warp_size;
  const int size =
      result.limits.warps < target ? setup.model.best_size(setup.shared, most).block_size : 0;
  return size > 0 ? size : best;
}

/// The best size at which a cooperative grid is resident, or else the one that comes nearest.
int for_cooperative_grid(Setup& setup, const Plan& plan) {
  BlockSize fitting;
  BlockSize nearest;
  const int warp_size = setup.model.warp_size;
  const int largest = smaller(setup.max_block, plan.max_block_size.value_or(0));
  for (int size = largest; size >= warp_size; size = size_below(size, warp_size)) {
    const bool fits = launches_at(setup, size);
    const BlockSize next{size, setup.occupancy().blocks_per_sm};
    fitting = fits && resident_threads(next) > resident_threads(fitting) ? next : fitting;
    nearest = next.blocks_per_sm > nearest.blocks_per_sm ? next : nearest;
  }
  const bool fixed_grid = setup.launch.cooperative && setup.options->grid;
  return (fitting.block_size == 0 && fixed_grid ? nearest : fitting).block_size;
}

/// Sets the block, and says where its size is from. A size that warpfit picks must not be the
/// reason why a launch fails.
BlockSizeSource choose_block(Setup& setup, const Plan& plan) {
  const std::optional<int> bound = setup.kernel->launch_bound;
  const int best = plan.best_block_size.value_or(0);
  if (const std::optional<Count> elements = setup.options->elements; elements && plan.sm_count) {
    const int size =
        setup.model.covering_size(*elements, *plan.sm_count, setup.shared, setup.max_block)
            .block_size;
    if (size < best && launches_at(setup, within_target(setup, size))) {
      return BlockSizeSource::best;
    }
  }
  if (bound && (launches_at(setup, *bound) || best == 0)) {
    return BlockSizeSource::launch_bound;
  }
  // Whatever fails at one thread fails at every size.
  if (launches_at(setup, best > 0 ? within_target(setup, best) : 1) || best == 0) {
    return BlockSizeSource::best;
  }
  const int chosen = for_cooperative_grid(setup, plan);
  const bool keep_bound = chosen == 0 && bound && bound == plan.max_block_size;
  const int otherwise = keep_bound ? *bound : best;
  setup.set_block({chosen > 0 ? chosen : otherwise});
  return keep_bound ? BlockSizeSource::launch_bound : BlockSizeSource::best;
}

/// Settles the block: the one that is `given`, or else warpfit's choice.
void find_sizes(Setup& setup, const std::optional<Dim3>& given, Plan& plan) {
  if (const BlockSize best = setup.model.best_size(setup.shared, setup.max_block);
      best.block_size > 0) {
    plan.best_block_size = best.block_size;
    plan.min_grid_size =
        plan.sm_count ? std::optional(best.min_grid_size(*plan.sm_count)) : std::nullopt;
  }
  if (const int largest = setup.model.max_size(setup.shared); largest > 0) {
    plan.max_block_size = largest;
  }
  if (given) {
    setup.set_block(without_zeros(*given));
  } else {
    plan.block_size_source = choose_block(setup, plan);
  }
  if (given || plan.best_block_size || setup.kernel->launch_bound) {
    plan.block_size = volume(given.value_or(setup.launch.block));
  }
  if (!given && setup.kernel->origin == Origin::log && !setup.kernel->launch_bound) {
    plan.assumptions.emplace_back("launch_bound"); // Logs do not show one.
  }
  plan.dynamic_shared_bytes = setup.launch.dynamic_shared_bytes;
}

/// The block that the launch really has, if anything gave one.
std::optional<Dim3> block_meant(const KernelResources& kernel, const LaunchLayer& launch) {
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

void add_caveats(const Setup& setup, const LaunchLayer& launch, Plan& plan) {
  if (plan.problems.empty() && launch.cooperative && setup.launch.grid.x > 0 && !plan.sm_count) {
    add_caveat(plan, "cooperative_not_checked",
               "The cooperative grid was not checked: " + plan.gpu +
                   " has no multiprocessor count. Name a product, or give --sms.");
  }
  if (setup.kernel->debug_build) {
    add_caveat(plan, "debug_build",
               "This is a debug build (-G). Its registers and stack say little about those of the "
               "optimised build.");
  }
  if (plan.problems.empty() && setup.kernel->stack_bytes >= large_stack_bytes) {
    add_caveat(plan, "large_stack",
               fmt::format("{} bytes of {} are reserved for every thread that the GPU can hold, "
                           "whatever the grid. The launch fails if that much memory is not free.",
                           amount_text(*setup.kernel->stack_bytes), words_for(plan).stack));
  }
  if (!launch.for_another_gpu.empty()) {
    add_caveat(plan, "launch_for_another_gpu", launch.for_another_gpu);
  }
}

void find_occupancy(const Setup& setup, const Gpu* gpu, Plan& plan) {
  Occupancy& result = plan.occupancy.emplace(setup.occupancy());
  if (!plan.problems.empty()) {
    result.blocks_per_sm = result.warps_per_sm = 0;
  }
  plan.limiters = limiters_of(result);
  setup.vendor->complete_plan(setup, plan);
  plan.occupancy_is_ceiling =
      setup.size_chosen && result.launchable() &&
      result.warps_per_sm >= setup.occupancy_at(plan.best_block_size.value_or(0)).warps_per_sm;
  if (const KernelResources& kernel = *setup.kernel;
      kernel.stack_bytes && !kernel.dynamic_stack && plan.sm_count) {
    const Count threads = Count{result.max_warps_per_sm} * setup.model.warp_size;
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

/// Checks a caller's options, and resolves them.
LaunchLayer asked_launch(const KernelResources& kernel, const Gpu* gpu,
                         const LaunchOptions& options, const ConfiguredLaunch& configured) {
  if (gpu != nullptr && gpu->vendor() != kernel.vendor) {
    throw Error(gpu->name + " cannot run the other vendor's code");
  }
  validate_for(options, {gpu, gpu != nullptr ? 1U : 0U});
  const LaunchOptions rules{.block = configured.block,
                            .dynamic_shared = configured.dynamic_shared,
                            .dynamic_shared_per_thread = configured.dynamic_shared_per_thread,
                            .cluster = configured.cluster,
                            .block_is_shape = configured.block_is_shape};
  return resolve(kernel, std::array{flags_layer(options),
                                    LaunchLayer{rules, Rank::rules, BlockSizeSource::config}});
}

} // namespace

Planned make_plan(const KernelResources& kernel, const Gpu* gpu, const LaunchLayer& launch,
                  LaunchRef layers) {
  Planned planned;
  Plan& plan = planned.plan;
  plan.layers = std::move(layers);
  plan.gpu = gpu != nullptr ? gpu->name : kernel.arch;
  plan.gpu_arch = gpu != nullptr ? gpu->arch : kernel.arch;
  plan.vendor = kernel.vendor;
  plan.assumptions.reserve(4);
  plan.generic = gpu != nullptr && gpu->kind == GpuKind::generic;
  if (!kernel.registers && registers_of(kernel)) {
    plan.assumptions.emplace_back("registers");
  }
  const DynamicShared shared = launch.shared();
  const std::optional<Dim3> given = block_meant(kernel, launch);
  plan.block_size_source = launch.source;
  if (is_chosen(launch.source)) {
    plan.assumptions.emplace_back("block_size");
  }
  if (!launch.has_shared()) {
    plan.assumptions.emplace_back("dynamic_shared_bytes");
  }
  const auto own_limits = gpu != nullptr ? std::nullopt : limits_of(kernel.arch);
  const GpuLimits* limits = own_limits ? &*own_limits : nullptr;
  limits = gpu != nullptr ? &gpu->limits : limits;
  if (limits == nullptr || !registers_of(kernel)) {
    note_launch(kernel, given, shared, plan);
    plan.sm_count = launch.ran && gpu != nullptr ? gpu->sm_count : std::nullopt;
    return planned;
  }

  plan.provenance = std::visit([](const auto& arch) { return arch.provenance; }, *limits);
  if (!kernel.static_shared_bytes) {
    plan.assumptions.emplace_back("static_shared_bytes");
  }
  Setup& setup = planned.setup.emplace(Setup{
      .kernel = &kernel,
      .options = &launch,
      .vendor = backend_of(kernel.vendor).planner,
      .model = KernelModel(*limits, kernel, launch),
      .shared = shared,
      .launch = {.grid = launch.grid ? without_zeros(*launch.grid) : Dim3{0},
                 .cooperative = launch.cooperative},
      // A required size is the best, whatever limit was asked for.
      .max_block = kernel.required_block_dims ? unlimited : launch.max_block.value_or(unlimited),
      .size_chosen = is_chosen(launch.source),
      .largest_block = launch.largest_block,
      .cluster_is_what_if = launch.cluster_is_what_if});
  setup.vendor->start(setup, plan);
  setup.layout = layout_of(gpu, launch, plan.wgp_mode);
  plan.sm_count = setup.layout.sm_count > 0 ? std::optional(setup.layout.sm_count) : std::nullopt;
  find_sizes(setup, given, plan);
  add_problems(setup, plan);
  if (launch.ran && !plan.problems.empty()) {
    planned.refusal = std::exchange(plan.problems, {}).front();
  } else {
    put_beside(*limits, setup, plan);
    find_occupancy(setup, gpu, plan);
    add_caveats(setup, launch, plan);
  }
  plan.assumptions.insert(plan.assumptions.end(), launch.assumptions.begin(),
                          launch.assumptions.end());
  return planned;
}

Plan plan_at(const KernelResources& kernel, const Gpu* gpu, const LaunchRef& launch) {
  return make_plan(kernel, gpu, resolve(kernel, launch->layers), launch).plan;
}

Explanation explain_plan(const KernelResources& kernel, const Gpu* gpu, const Plan& plan) {
  return plan.occupancy && plan.layers
             ? explain_plan(
                   make_plan(kernel, gpu, resolve(kernel, plan.layers->layers), plan.layers))
             : Explanation{plan};
}

Plan plan_as_observed(const Observed& observed, const Plan& like) {
  if (!like.occupancy || !observed.blocks_per_sm) {
    return like;
  }
  const int slots = like.occupancy->max_warps_per_sm;
  Plan plan{.gpu = like.gpu,
            .gpu_arch = like.gpu_arch,
            .vendor = like.vendor,
            .wgp_mode = like.wgp_mode,
            .block_size = observed.block_size,
            .block_size_source = BlockSizeSource::option,
            .dynamic_shared_bytes = observed.dynamic_shared_bytes.value_or(0),
            .occupancy = Occupancy{}};
  plan.occupancy->blocks_per_sm = clamp_to_int(*observed.blocks_per_sm);
  plan.occupancy->max_warps_per_sm = slots;
  plan.occupancy->warps_per_sm =
      static_cast<int>(std::lround(std::clamp(observed.occupancy.value_or(1), 0.0, 1.0) * slots));
  if (observed.blocks_per_sm == 0) {
    const std::string clause = "it could not launch when it was saved";
    plan.problems.push_back(
        {.code = "as_saved", .message = capitalised(clause) + ".", .clause = clause});
  }
  return plan;
}

const std::shared_ptr<const Plan>& PlanCache::plan(const KernelResources& kernel, const Gpu* gpu,
                                                   const LaunchRef& launch) {
  const auto is_same = [&](std::uint32_t at) {
    const Entry& known = entries_[at];
    return known.gpu == gpu && known.kernel == kernel &&
           (known.plan->layers == launch || *known.plan->layers == *launch);
  };
  const auto add = [&] {
    entries_.push_back({kernel, gpu, std::make_shared<const Plan>(plan_at(kernel, gpu, launch))});
    unchecked_.add(*entries_.back().plan);
  };
  const std::size_t hash = hash_of(kernel) ^ std::hash<const Gpu*>{}(gpu) ^ hash_of(*launch);
  return entries_[numbering_.number(hash, is_same, add)].plan;
}

} // namespace detail

Plan plan(const KernelResources& kernel, const Gpu* gpu, const LaunchOptions& options,
          const ConfiguredLaunch& configured) {
  return detail::make_plan(kernel, gpu, detail::asked_launch(kernel, gpu, options, configured))
      .plan;
}

Explanation explain(const KernelResources& kernel, const Gpu* gpu, const LaunchOptions& options,
                    const ConfiguredLaunch& configured) {
  return detail::explain_plan(
      detail::make_plan(kernel, gpu, detail::asked_launch(kernel, gpu, options, configured)));
}

} // namespace warpfit
