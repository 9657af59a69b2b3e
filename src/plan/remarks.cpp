#include "plan/planner.hpp"

namespace warpfit::detail {
namespace {

/// Idle slots in the last wave below this share of the whole are not worth a change.
constexpr double notable_waste = 0.1;

/// Reserved stacks of this many bytes are a large part of any card's memory.
constexpr Count notable_reserve = Count{1} << 30;

/// "206 MiB", "1.5 GiB".
std::string memory_text(Count bytes) {
  const double mib = static_cast<double>(bytes) / (1 << 20);
  return mib < 1000 ? fmt::format("{:.3g} MiB", mib) : fmt::format("{:.1f} GiB", mib / 1024);
}

void remark_on_grid(const GridFit& fit, const Vocabulary& words, Explanation& explanation) {
  const std::string blocks = counted(*explanation.grid_size, words.block);
  const Count whole = fit.full_grid_below / fit.blocks_per_wave;
  if (whole == 0) {
    add_advice(explanation, "small_grid", fit.tail_waste > 0.5 ? Priority::high : Priority::low,
               fmt::format("A grid of {} fills {} of the GPU; {} would fill it.", blocks,
                           percent(fit.waves), grouped(fit.full_grid_above)));
  } else {
    add_advice(explanation, "tail", Priority::medium,
               fmt::format("{0} are {1:.2f} {2}s: the last {2} runs {3} of {4} slots. {5} would be "
                           "{6} full {2}{7}.",
                           blocks, fit.waves, words.round, grouped(fit.last_wave_blocks),
                           grouped(fit.blocks_per_wave), grouped(fit.full_grid_below),
                           whole == 1 ? "one" : grouped(whole), whole == 1 ? "" : "s"));
  }
}

} // namespace

void add_launch_remarks(const Setup& setup, Explanation& explanation) {
  const Plan& plan = explanation.plan;
  const int warp_size = setup.model.warp_size;
  const int whole = plan.occupancy->warps_per_block * warp_size;
  if (const int idle = whole - setup.block_size;
      idle > 0 && !setup.kernel->reconfigures_registers) {
    const bool can_grow = whole <= plan.max_block_size || whole == warp_size;
    add_advice(explanation, "partial_warp", idle * 10 > whole ? Priority::medium : Priority::low,
               fmt::format("The last {0} has {1} of its {2} threads, and costs as much as a full "
                           "one. Use a multiple of {2}, such as {3}.",
                           words_for(plan).warp, warp_size - idle, warp_size,
                           can_grow ? whole : whole - warp_size));
  }
  // A cooperative grid that reaches an upper bound may be refused.
  const bool is_risky = setup.launch.cooperative && explanation.max_active_clusters &&
                        !explanation.max_active_clusters_exact;
  if (explanation.grid && explanation.grid->tail_waste >= notable_waste && !is_risky) {
    remark_on_grid(*explanation.grid, words_for(plan), explanation);
  }
}

void add_code_remarks(const KernelResources& kernel, Explanation& explanation) {
  std::vector<std::string> counts;
  for (const auto& [count, noun] :
       {std::pair(kernel.vgpr_spills, "VGPR"), {kernel.sgpr_spills, "SGPR"}}) {
    if (count > 0) {
      counts.push_back(counted(*count, noun));
    }
  }
  if (spills(kernel)) {
    add_advice(explanation, "spills", Priority::medium,
               fmt::format("Each thread spills {}; fewer registers would spill more.",
                           counts.empty() ? spilled_bytes_text(kernel) : listed(counts)));
  }
  if (kernel.stack_bytes > 0 || kernel.dynamic_stack) {
    const std::optional<Count> reserved = explanation.plan.stack_reserved_bytes;
    const std::string text =
        "Each thread uses " +
        (kernel.dynamic_stack ? "{stack} whose size is known only at run time"
                              : counted(*kernel.stack_bytes, "byte") + " of {stack}") +
        ", for local arrays, calls or spills. It costs no occupancy, but lives in device memory" +
        (reserved ? ": {} for all the threads that this GPU can hold, whatever the grid." : ".");
    add_advice(explanation, "stack",
               reserved >= notable_reserve ? Priority::high : Priority::medium,
               words_for(kernel.vendor).fill(text, memory_text(reserved.value_or(0))));
  }
  if (kernel.provisional) {
    add_advice(explanation, "provisional", Priority::medium,
               "This code is not device-linked yet. Linking can raise its registers, shared memory "
               "and barriers, so check the linked binary.");
  }
}

bool may_spill(const KernelResources& kernel, Count now, Count cap) {
  // A stack may be spills that the input does not count.
  const bool strained = spills(kernel) || (kernel.stack_bytes > 0 && !spilled_bytes(kernel));
  return cap < now && (strained || (now - cap) * 8 > now);
}

bool is_held_back(const KernelResources& kernel, const Explanation& explanation,
                  Resource resource) {
  const std::optional<Occupancy>& now = explanation.plan.occupancy;
  const auto loses = [&](const SizeOutcome& size) {
    return size.block_size >= 128 && size.block_size <= 512 && size.occupancy < 1 &&
           std::ranges::count(size.limiters, resource) > 0;
  };
  return (now && now->fraction() < 1 && now->limited_by(resource)) ||
         std::ranges::any_of(explanation.common_sizes, loses) ||
         (resource == Resource::registers && spills(kernel));
}

std::string spilled_bytes_text(const KernelResources& kernel) {
  return (spilled_bytes(kernel) ? "" : "at least ") + counted(least_spilled(kernel), "byte");
}

} // namespace warpfit::detail
