#include "views/fields.hpp"

#include "gpu/device_file.hpp"
#include "vendor/backend.hpp"

namespace warpfit::detail {

// The overloads of `fields_of` are found through their argument, which an unnamed namespace
// prevents. NOLINTBEGIN(misc-use-anonymous-namespace,misc-use-internal-linkage)

Fields<Problem> fields_of(Tag<Problem> /*tag*/) {
  static constexpr std::array table{
      field<Problem, &Problem::code>("code", "A stable word."),
      field<Problem, unless_empty<&Problem::error>>("error", "The CUDA or HIP error."),
      field<Problem, &Problem::message>("message", "What is exceeded."),
      field<Problem, &Problem::fix>("fix", "What cures it."),
      field<Problem, unless_empty<&Problem::other_error>>(
          "other_error", "What other versions and APIs return instead."),
  };
  return table;
}

Fields<Caveat> fields_of(Tag<Caveat> /*tag*/) {
  static constexpr std::array table{
      field<Caveat, &Caveat::code>("code", "A stable word."),
      field<Caveat, &Caveat::message>("message", "For people."),
  };
  return table;
}

static Fields<SourceLine> fields_of(Tag<SourceLine> /*tag*/) {
  static constexpr std::array table{
      field<SourceLine, &SourceLine::file>("file", "Within the repository, relative to it."),
      field<SourceLine, &SourceLine::line>("line", "From 1."),
      field<SourceLine, unless_empty<&SourceLine::text>>(
          "text", "The line, if the file is at hand and unchanged."),
  };
  return table;
}

static Fields<LocalMemorySite> fields_of(Tag<LocalMemorySite> /*tag*/) {
  using S = LocalMemorySite;
  static constexpr std::array table{
      field<S, &S::kind>("kind", "A `shared_spill` went to shared memory instead."),
      field<S, unless_empty<&S::file>>("file", "In the kernel or callee itself."),
      field<S, &S::line>("line", "Null for code that has none."),
      field<S, unless_empty<&S::text>>("text", "The line, if the file is at hand and unchanged."),
      field<S, &S::inlined_from>("inlined_from", "The calls inlined there, the innermost last."),
      field<S, &S::store_bytes>("store_bytes", "Of the instructions, however often they run."),
      field<S, &S::load_bytes>("load_bytes", "Likewise."),
      field<S, &S::in_loop>("in_loop", "A loop that was unrolled whole is none."),
  };
  return table;
}

static std::optional<std::string> function_of(const LaunchSite& site) {
  return site.function.empty() ? std::nullopt : std::optional(demangle(site.function));
}

static Fields<LaunchSite> fields_of(Tag<LaunchSite> /*tag*/) {
  using S = LaunchSite;
  static constexpr std::array table{
      field<S, function_of>("function", "Demangled. Null if the file has no symbol for it."),
      field<S, unless_empty<&S::file>>("file", "Null unless the host code has line tables."),
      field<S, &S::line>("line", "Likewise."),
      field<S, &S::block_dims>("block_dims", "Null unless it is a constant."),
      field<S, &S::dynamic_shared_bytes>("dynamic_shared_bytes", "Likewise."),
      field<S, &S::cluster_dims>("cluster_dims", "Likewise."),
      field<S, &S::cooperative>("cooperative", "Whether it is known to be."),
  };
  return table;
}

static Fields<LineRegisters> fields_of(Tag<LineRegisters> /*tag*/) {
  using L = LineRegisters;
  static constexpr std::array table{
      field<L, &L::registers>("registers", "How many."),
      field<L, unless_empty<&L::file>>("file", "Within the repository, relative to it."),
      field<L, &L::line>("line", "Null for code that has none."),
      field<L, unless_empty<&L::text>>("text", "The line, if the file is at hand and unchanged."),
  };
  return table;
}

static Fields<RegisterPeak> fields_of(Tag<RegisterPeak> /*tag*/) {
  using P = RegisterPeak;
  static constexpr std::array table{
      field<P, &P::live>("live", "The registers that are in use there."),
      field<P, unless_empty<&P::file>>("file", "Within the repository, relative to it."),
      field<P, &P::line>("line", "Null for code that has none."),
      field<P, &P::in_loop>("in_loop", "A loop that was unrolled whole is none."),
      field<P, &P::holders>("holders", "The lines that wrote those registers, the largest first."),
      field<P, &P::by_line>("by_line", "The most that are in use on each line of that file."),
  };
  return table;
}

static Fields<SharedVariable> fields_of(Tag<SharedVariable> /*tag*/) {
  using V = SharedVariable;
  static constexpr std::array table{
      field<V, &V::name>("name", "As in the source."),
      field<V, &V::bytes>("bytes", "Without padding."),
      field<V, &V::offset>("offset", "Null unless the variables add up to the binary's total."),
  };
  return table;
}

static Fields<Budget> fields_of(Tag<Budget> /*tag*/) {
  static constexpr std::array table{
      field<Budget, &Budget::blocks_per_sm>("blocks_per_sm", "The target."),
      field<Budget, &Budget::registers>(
          "registers", "The most that keep it. Null when another resource prevents it."),
      field<Budget, &Budget::dynamic_shared_bytes>("dynamic_shared_bytes", "Likewise."),
      field<Budget, &Budget::prevented_by>("prevented_by",
                                           "The resources that allow fewer blocks today."),
      field<Budget, &Budget::carveout_percent>(
          "carveout_percent",
          "Selects the smallest carveout that loses no block. Null for an assumed block size."),
      field<Budget, unless_empty<&Budget::launch_bounds>>(
          "launch_bounds", "The line that asks for those registers, on this architecture. Null for "
                           "an assumed block size."),
      field<Budget, &Budget::message>("message", "All of it, as a sentence."),
  };
  return table;
}

static std::optional<Count> full_grid_below(const GridFit& fit) {
  return fit.full_grid_below > 0 ? std::optional(fit.full_grid_below) : std::nullopt;
}

static Fields<GridFit> fields_of(Tag<GridFit> /*tag*/) {
  static constexpr std::array table{
      field<GridFit, &GridFit::blocks_per_wave>("blocks_per_wave",
                                                "The blocks that are resident at once."),
      field<GridFit, &GridFit::last_wave_blocks>("last_wave_blocks", "Those of the last wave."),
      field<GridFit, &GridFit::tail_waste>("waste", "Idle slots over all slots of all waves."),
      field<GridFit, full_grid_below>("full_grid_below",
                                      "The nearest smaller grid of whole waves."),
      field<GridFit, &GridFit::full_grid_above>("full_grid_above", "The nearest larger one."),
  };
  return table;
}

static Fields<ResourceUse> fields_of(Tag<ResourceUse> /*tag*/) {
  static constexpr std::array table{
      field<ResourceUse, &ResourceUse::resource>("resource", "Which one."),
      field<ResourceUse, &ResourceUse::per_block>("per_block", "What a block takes of it."),
      field<ResourceUse, &ResourceUse::per_sm>("per_sm", "What a multiprocessor has."),
  };
  return table;
}

static Fields<Advice> fields_of(Tag<Advice> /*tag*/) {
  static constexpr std::array table{
      field<Advice, &Advice::code>("code", "A stable word."),
      field<Advice, &Advice::priority>("priority", "How much it matters."),
      field<Advice, &Advice::message>("message", "For people."),
  };
  return table;
}

static Fields<SizeOutcome> fields_of(Tag<SizeOutcome> /*tag*/) {
  static constexpr std::array table{
      field<SizeOutcome, &SizeOutcome::block_size>("block_size", "Threads."),
      field<SizeOutcome, &SizeOutcome::blocks_per_sm>("blocks_per_sm", "0 where it cannot launch."),
      field<SizeOutcome, &SizeOutcome::occupancy>("occupancy", "0 to 1."),
      field<SizeOutcome, &SizeOutcome::limiters>("limiters", "What stops the next block."),
      field<SizeOutcome, &SizeOutcome::resident_blocks>("resident_blocks", "On the whole GPU."),
  };
  return table;
}

static Fields<Chart::Point> fields_of(Tag<Chart::Point> /*tag*/) {
  static constexpr std::array table{
      field<Chart::Point, &Chart::Point::x>("x", "The quantity."),
      field<Chart::Point, &Chart::Point::blocks_per_sm>("blocks_per_sm", "Resident blocks."),
      field<Chart::Point, &Chart::Point::warps_per_sm>("warps_per_sm", "Resident warps."),
      field<Chart::Point, &Chart::Point::occupancy>("occupancy", "0 to 1."),
  };
  return table;
}

static Fields<Chart> fields_of(Tag<Chart> /*tag*/) {
  static constexpr std::array table{
      field<Chart, &Chart::present>("present", "This launch's own `x`."),
      field<Chart, &Chart::points>("points", "By rising `x`."),
  };
  return table;
}

static Fields<Charts> fields_of(Tag<Charts> /*tag*/) {
  static constexpr std::array table{
      field<Charts, &Charts::block_size>("block_size", "By threads in a block."),
      field<Charts, &Charts::registers>("registers", "By registers. A point holds up to the next."),
      field<Charts, &Charts::shared_memory>(
          "shared_memory", "By static and dynamic bytes. A point holds up to the next."),
  };
  return table;
}

// NOLINTEND(misc-use-anonymous-namespace,misc-use-internal-linkage)

namespace {

/// A member of a part that may be absent, and is then unknown.
template <auto Part, auto Member>
constexpr auto within = [](const auto& item) {
  const auto& part = item.*Part;
  return part ? std::optional(std::invoke(Member, *part)) : std::nullopt;
};

template <auto Member>
constexpr auto figure = within<&Plan::occupancy, Member>;

std::optional<int> warps_per_block(const Plan& plan) {
  return plan.block_size ? figure<&Occupancy::warps_per_block>(plan) : std::nullopt;
}

void write_limits(const Plan& plan, ValueWriter& out) {
  if (!plan.occupancy) {
    out.null();
    return;
  }
  out.begin_object();
  for (const Resource resource : all_resources) {
    const int blocks = plan.occupancy->limits[resource];
    if (blocks != unlimited ||
        std::ranges::count(backend_of(plan.vendor).listed_resources, resource) > 0) {
      out.member(name_of(resource), blocks == unlimited ? std::nullopt : std::optional(blocks));
    }
  }
  out.end_object();
}

std::optional<bool> clusters_exact(const Explanation& e) {
  return e.max_active_clusters ? std::optional(e.max_active_clusters_exact) : std::nullopt;
}

std::optional<std::vector<int>> known_gpc_sizes(const Gpu& gpu) {
  return gpu.gpc_sizes.empty() ? std::nullopt : std::optional(gpu.gpc_sizes);
}

void write_gpu_limits(const Gpu& gpu, ValueWriter& out) {
  out.begin_object();
  for (const DeviceLimit& limit : device_limits(gpu)) {
    out.key(limit.key);
    std::visit([&](const auto& value) { out.value(value); }, limit.value);
  }
  out.end_object();
}

// clang-format off
constexpr auto plan_table = std::to_array<Field<Plan>>({
  field<Plan, unless_empty<&Plan::gpu>>("gpu",
      "The GPU that was asked for, or else the kernel's architecture."),
  field<Plan, unless_empty<&Plan::gpu_arch>>("gpu_arch",
      "The architecture whose limits were used; null for a preset."),
  field<Plan, &Plan::provenance>("provenance", "Where those limits come from."),
  field<Plan, &Plan::generic>("generic", "The GPU is a preset, not real hardware."),
  field<Plan, &Plan::sm_count>("sm_count", "Multiprocessors; on AMD, CUs or WGPs."),
  field<Plan, &Plan::block_size>("block_size",
      "Threads. Null when warpfit had to choose a size, and none launches."),
  field<Plan, &Plan::block_size_source>("block_size_source", "What gave the block size."),
  field<Plan, &Plan::dynamic_shared_bytes>("dynamic_shared_bytes", "Per block."),
  field<Plan, &Plan::assumptions>("assumptions", "The inputs that nothing supplied, by name."),
  field<Plan, warps_per_block>("warps_per_block", "Warps; on AMD, waves."),
  field<Plan, figure<&Occupancy::max_warps_per_sm>>("max_warps_per_sm",
      "The multiprocessor's warp slots."),
  field<Plan, figure<&Occupancy::allocated_registers>>("allocated_registers",
      "Per thread, after rounding."),
  field<Plan, &Plan::padded_registers>("padded_registers",
      "AMD: the compiler reserved more registers than the code uses."),
  field<Plan, figure<&Occupancy::allocated_shared_bytes>>("allocated_shared_bytes",
      "Per block, with the driver's reserve, after rounding."),
  field<Plan, &Plan::launchable>("launchable", "Null when occupancy is unknown."),
  field<Plan, &Plan::problems>("problems", "Why it cannot launch."),
  field<Plan, figure<&Occupancy::blocks_per_sm>>("blocks_per_sm",
      "Resident blocks; 0 when it cannot launch."),
  field<Plan, figure<&Occupancy::warps_per_sm>>("warps_per_sm", "Resident warps."),
  field<Plan, figure<&Occupancy::fraction>>("occupancy", "Resident warps over warp slots, 0 to 1."),
  {{"limits", "The blocks that each resource alone allows; null is unlimited.",
      write_type<std::optional<AnyObject>>,
      "warps registers shared_memory blocks barriers scalar_registers tensor_memory"},
      write_limits},
  field<Plan, &Plan::limiters>("limiters", "The resources whose limit equals `blocks_per_sm`."),
  field<Plan, figure<&Occupancy::needs_opt_in>>("needs_opt_in",
      "The launch needs the large shared-memory attribute."),
  field<Plan, &Plan::best_block_size>("best_block_size",
      "The size with the most resident threads, whatever `--block` says."),
  field<Plan, &Plan::min_grid_size>("min_grid_size", "The grid that fills the GPU at that size."),
  field<Plan, &Plan::max_block_size>("max_block_size", "The largest size that launches."),
  field<Plan, &Plan::compiler_waves_per_simd>("compiler_waves_per_simd",
      "AMD: the figure that LLVM prints, which ignores whole workgroups."),
  field<Plan, &Plan::estimated_bandwidth_gbps>("estimated_bandwidth_gbps",
      "Rough; only with `--memory-intensity` or `--peak-bandwidth`."),
  field<Plan, &Plan::caveats>("caveats",
      "Why a launch that is not refused may still fail, hang or differ."),
  field<Plan, &Plan::stack_reserved_bytes>("stack_reserved_bytes",
      "Stack per thread times the threads that the whole GPU can hold."),
  field<Plan, &Plan::occupancy_is_ceiling>("occupancy_is_ceiling",
      "warpfit chose the block size, and no other keeps more warps resident."),
});

constexpr auto explanation_table = std::to_array<Field<Explanation>>({
  field<Explanation, &Explanation::resources>("resources",
      "Those that limit this kernel, the tightest first.", "-"),
  field<Explanation, &Explanation::best_block_sizes>("best_block_sizes",
      "Every size that ties with the best."),
  field<Explanation, &Explanation::budget>("budget",
      "The most of each resource that keeps a number of blocks resident.",
      "blocks_per_sm registers dynamic_shared_bytes"),
  field<Explanation, &Explanation::grid_size>("grid_size", "In blocks."),
  field<Explanation, within<&Explanation::grid, &GridFit::waves>>("waves",
      "How many times the grid fills the GPU."),
  field<Explanation, &Explanation::grid>("tail", "How the last wave fills it.",
      "last_wave_blocks waste full_grid_below full_grid_above"),
  field<Explanation, &Explanation::max_cooperative_grid>("max_cooperative_grid",
      "The largest cooperative grid, in blocks. It can be below `resident_blocks`."),
  field<Explanation, &Explanation::max_active_clusters>("max_active_clusters",
      "The clusters resident on the whole GPU."),
  field<Explanation, clusters_exact>("max_active_clusters_exact",
      "Otherwise that is an upper bound: the GPC layout is unknown."),
  field<Explanation, &Explanation::advice>("advice", "The most important first."),
  field<Explanation, &Explanation::charts>("charts",
      "Occupancy against each of three quantities.", "-"),
  field<Explanation, &Explanation::resident_blocks>("resident_blocks",
      "The blocks resident on the whole GPU: a persistent grid's size."),
  field<Explanation, &Explanation::common_sizes>("common_sizes",
      "Where warpfit chose the block size: the usual sizes and its choice.", "-"),
  field<Explanation, &Explanation::local_memory>("local_memory",
      "Where it uses local memory: in loops first, then the largest. Null without line tables.",
      "-"),
  field<Explanation, &Explanation::launch_sites>("launch_sites",
      "Where its file's host code launches it. Null where that was not read.", "-"),
  field<Explanation, &Explanation::launch_doubt>("launch_doubt",
      "Why it may have other launches, so that `launch_sites` are only examples.", "-"),
});

constexpr auto cause_table = std::to_array<Field<Causes>>({
  field<Causes, &Causes::register_peak>("register_peak",
      "NVIDIA: where most registers are in use. It needs `-lineinfo` and nvdisasm.", "-"),
  field<Causes, &Causes::shared_variables>("shared_variables",
      "NVIDIA: static shared memory, the largest first. It needs `-lineinfo` or PTX.", "-"),
});

constexpr auto gpu_table = std::to_array<Field<Gpu>>({
  field<Gpu, &Gpu::name>("name", "For an architecture, the same as `arch`."),
  field<Gpu, unless_empty<&Gpu::arch>>("arch", "Null for a preset."),
  field<Gpu, &Gpu::vendor>("vendor", "Whose it is."),
  field<Gpu, &Gpu::kind>("kind", "What it stands for."),
  field<Gpu, &Gpu::sm_count>("sm_count", "Multiprocessors; on AMD, CUs."),
  field<Gpu, &Gpu::peak_bandwidth_gbps>("peak_bandwidth_gbps", "Of its memory."),
  field<Gpu, known_gpc_sizes>("gpc_sizes", "Multiprocessors in each GPC."),
  {{"limits", "The keys of a device file.", write_type<AnyObject>,
      "max_block_size warps_per_sm blocks_per_sm registers_per_sm shared_per_sm "
      "shared_per_block_opt_in waves_per_simd vgprs_per_simd lds_per_unit"}, write_gpu_limits},
  field<Gpu, &Gpu::provenance>("provenance", "What kind of source its figures have."),
  field<Gpu, &Gpu::source>("source", "Where they come from."),
  field<Gpu, &Gpu::aliases>("aliases", "Other names that find it."),
  field<Gpu, unless_empty<&Gpu::note>>("note", "Which variant was taken for a shared name."),
});
// clang-format on

} // namespace

Fields<Plan> plan_fields() { return plan_table; }
Fields<Explanation> explanation_fields() { return explanation_table; }
Fields<Causes> cause_fields() { return cause_table; }
Fields<Gpu> gpu_fields() { return gpu_table; }

void write_kernel_members(const Kernel& kernel, std::string_view demangled, ValueWriter& out) {
  out.members(identity_fields(), NamedKernel{&kernel, demangled});
  out.members(resource_fields(), kernel);
}

} // namespace warpfit::detail
