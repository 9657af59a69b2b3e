// `--beside`: a launch on a multiprocessor that holds another kernel's blocks already. Whether the
// launch works is decided alone, since a kernel that finds no room waits and does not fail.
#include "plan/planner.hpp"

namespace warpfit::detail {

void put_beside(const GpuLimits& limits, Setup& setup, Plan& plan) {
  if (!setup.options->beside || setup.options->beside->blocks == 0 || !plan.problems.empty()) {
    return;
  }
  const Beside& other = *setup.options->beside;
  const Vocabulary words = words_for(plan);
  Kernel figures = describe_kernel(architecture_gpu(plan.gpu, limits), other.kernel);
  // A guess could take room that is in fact free, and the answer must be an upper bound.
  const bool has_registers = figures.registers.has_value();
  figures.registers = figures.registers.value_or(0);
  figures.cu_mode = setup.kernel->cu_mode;
  const LaunchLayer launch = flags_layer(other.launch);
  const int size = clamp_to_int(launch.threads());
  const KernelModel resident(limits, figures, launch);
  const std::string held = fmt::format("{} of {}", counted(other.blocks, words.block),
                                       counted(launch.threads(), "thread"));
  if (const int most = resident.occupancy(size, launch.shared()(size)).blocks_per_sm;
      most < other.blocks) {
    throw Error(fmt::format("--beside: one {} of the {} holds {} of that kernel, not {}", words.sm,
                            plan.gpu, counted(most, words.block), grouped(other.blocks)));
  }

  const KernelModel alone = setup.model;
  setup.model.put_beside(resident, size, other.blocks, launch.shared()(size));
  const int best = setup.model.best_size(setup.shared, setup.max_block).block_size;
  plan.best_block_size = best > 0 ? std::optional(best) : std::nullopt;
  plan.min_grid_size.reset();
  // A size that warpfit picks must not be the reason why the two cannot share.
  if (setup.size_chosen && best > 0 &&
      (plan.block_size_source == BlockSizeSource::best || !setup.occupancy().launchable())) {
    setup.set_block({best});
    plan.block_size = best;
    plan.block_size_source = BlockSizeSource::best;
    plan.dynamic_shared_bytes = setup.launch.dynamic_shared_bytes;
  }

  if (const Occupancy result = setup.occupancy(); result.launchable()) {
    add_caveat(
        plan, "sharing_upper_bound",
        fmt::format(
            "It may share one {} with the other kernel's {}{}. Order, timing and "
            "the driver decide whether it does. Alone, it would have {}.",
            words.sm, held, has_registers ? "" : words.fill(", whose {register}s are not counted"),
            counted(alone.occupancy(setup.block_size, plan.dynamic_shared_bytes).blocks_per_sm,
                    words.block)));
  } else {
    add_caveat(plan, "cannot_share",
               fmt::format("It cannot share one {0} with the other kernel's {1}, for lack of {2}. "
                           "It has to wait, or run on other {0}s.",
                           words.sm, held, listed(labels_of(limiters_of(result), plan.vendor))));
  }
}

} // namespace warpfit::detail
