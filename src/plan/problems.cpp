// Puts the model's verdict into words. Each cure is found with the other causes set aside, so that
// taking one cure from every problem gives a launch that works.
#include "plan/planner.hpp"

namespace warpfit::detail {
namespace {

// CUDA's errors, without their prefix.
constexpr std::string_view bad_value = "InvalidValue";
constexpr std::string_view bad_shape = "InvalidConfiguration";
constexpr std::string_view no_room = "LaunchOutOfResources";

struct Describer {
  const Setup& setup;
  const Plan& plan;
  const Violation& violation;

  [[nodiscard]] Problem describe() const {
    switch (violation.failure) {
    case Failure::unknown_architecture:
      return refuse("unknown_architecture", "InvalidDevice", "the GPU has no warp slots",
                    "Describe it in full, or use a known one.");
    case Failure::block_size:
      return over("block_size", bad_shape, "a {block} of {asked} threads is over the limit of",
                  use_fewer_threads() + ".");
    case Failure::block_dims:
      return over("block_dims", bad_shape, "the block's z is {asked}; it may be at most",
                  say("Use a z of at most {allowed}, and put the rest in x or y."));
    case Failure::launch_bound: return bound_problem();
    case Failure::required_block_size:
    case Failure::required_block_dims: return required_size_problem();
    case Failure::stack:
      return over("stack", bad_value, "each thread needs {asked} bytes of {stack}; it may have",
                  say("Use at most {allowed} bytes of {stack}: move large local arrays to global "
                      "memory. It is reserved for every thread that the GPU holds, so memory may "
                      "run out sooner."));
    case Failure::registers_of_one_kind:
      return too_many("registers_per_thread", violation.axis == 1 ? "AGPRs" : "VGPRs");
    case Failure::registers_per_thread:
    case Failure::registers_per_block: return register_problem();
    case Failure::shared_memory:
    case Failure::shared_memory_opt_in: return shared_problem();
    case Failure::scalar_registers: return too_many("scalar_registers", "SGPRs");
    case Failure::barriers: return too_many("barriers", "barriers");
    case Failure::tensor_memory: return too_many("tensor_memory", "columns of tensor memory");
    case Failure::grid_dims: return grid_problem();
    case Failure::cooperative_unsupported:
      return refuse("cooperative_unsupported", "NotSupported",
                    "this GPU has no cooperative launch, which came with compute capability 6.0",
                    "Launch the kernel in the ordinary way.");
    case Failure::cooperative_grid: return cooperative_problem();
    default: return setup.vendor->cluster_problem(setup, violation);
    }
  }

  [[nodiscard]] std::string say(std::string_view text) const { return setup.say(text, violation); }

  [[nodiscard]] Problem refuse(const char* code, std::string_view error, std::string clause,
                               Message cure) const {
    std::string own_cure = triton_cure(setup, violation);
    return setup.problem(code, error, std::move(clause),
                         own_cure.empty() ? std::move(cure) : std::move(own_cure));
  }

  /// For a clause that ends in the limit, and by how much it is passed.
  [[nodiscard]] Problem over(const char* code, std::string_view error, const std::string& start,
                             Message cure, const std::string& more = "") const {
    return refuse(code, error, say(start + " {allowed} ({excess} too many)") + more,
                  std::move(cure));
  }

  [[nodiscard]] Problem too_many(const char* code, const std::string& noun) const {
    return over(code, no_room, "the kernel uses {asked} " + noun + "; the limit is",
                say("Use at most {allowed} " + noun + "."));
  }

  /// The largest size that launches; if shared memory or the like rules all out, the largest that
  /// would once that is cured.
  [[nodiscard]] std::string use_fewer_threads() const {
    Count largest = plan.max_block_size.value_or(0);
    for (const Resource kept : {Resource::registers, Resource::blocks}) {
      largest = largest > 0 ? largest : setup.model.only(kept).max_size();
    }
    return "Use at most " + counted(largest > 0 ? largest : violation.allowed, "thread");
  }

  [[nodiscard]] Problem required_size_problem() const {
    const std::string required = "exactly " + dims_text(*setup.kernel->required_block_dims);
    return refuse("required_block_size", bad_value,
                  say("the kernel requires {block}s of " + required + " threads, not ") +
                      dims_text(setup.launch.block),
                  "Use " + required + " threads.");
  }

  [[nodiscard]] Problem bound_problem() const {
    const bool can_raise =
        violation.asked <= setup.model.block_ceiling && !setup.kernel->reconfigures_registers;
    return over("launch_bound", bad_value,
                "a {block} of {asked} threads is over the kernel's launch bound of",
                with_line(use_fewer_threads() + (can_raise ? ", or raise the bound" : ""),
                          can_raise ? bounds_line(*setup.kernel, setup.bound()) : Message()));
  }

  [[nodiscard]] Problem register_problem() const {
    const KernelResources& kernel = *setup.kernel;
    const Vocabulary& words = words_for(plan.vendor);
    const KernelModel alone = setup.model.unbounded_registers();
    const Count registers = alone.use(Resource::registers);
    const Count budget = alone.budget(Resource::registers, setup.bound());
    const std::string fewer =
        "at most " + counted(budget > 0 ? budget : violation.allowed, words.reg);
    if (violation.failure == Failure::registers_per_thread) {
      return over("registers_per_thread", no_room,
                  "the kernel has {asked} {register}s per thread; the limit is",
                  "Use " + fewer + ". A compiler never gives more: it spills the rest.");
    }
    const bool can_shrink = !kernel.required_block_dims && alone.max_size() > 0;
    // With fewer registers, `setmaxnreg` could wait for ever.
    const bool can_cut = budget > 0 && (!can_shrink || !kernel.reconfigures_registers);
    std::string cure = can_shrink ? use_fewer_threads() : "Use ";
    if (can_cut) {
      cure += (can_shrink ? ", or " : "") + fewer +
              (may_spill(kernel, registers, budget) ? ", which may spill" : "");
    }
    return over("registers_per_block", no_room,
                fmt::format("{} at {} need {{asked}} {}",
                            counted(smaller(setup.block_size, alone.block_ceiling), "thread"),
                            counted(registers, words.reg), words.register_room),
                with_line(cure, can_cut ? setup.line_for(budget, 0) : Message()),
                budget > 0 && kernel.callee_registers > budget
                    ? ". It calls " + setup.callee_text() + ", so only -maxrregcount can lower them"
                    : "");
  }

  [[nodiscard]] Problem shared_problem() const {
    const Count fixed = setup.model.use(Resource::shared_memory);
    const Count dynamic = setup.launch.dynamic_shared_bytes;
    std::string asked = "the {block} asks for {asked} bytes of {shared}";
    if (fixed > 0 && dynamic > 0) {
      asked += fmt::format(" ({} static, {} dynamic)", amount_text(fixed), amount_text(dynamic));
    }
    // With --no-opt-in, getting under the hardware's limit would only meet the lower one.
    const Count most = smaller(violation.allowed, setup.allowed_shared);
    std::string cure =
        fixed > most || dynamic == 0
            ? "Use at most " + counted(most, "byte") + " of {shared} in all"
            : "Use at most " + counted(most - fixed, "byte") + " of dynamic {shared}";
    if (!setup.shared.constant() && plan.max_block_size.value_or(unlimited) < setup.block_size) {
      cure += ", or at most " + counted(*plan.max_block_size, "thread");
    }
    if (violation.failure == Failure::shared_memory) {
      return over("shared_memory", bad_value, asked + "; the most it can have is", say(cure + "."));
    }
    const bool movable = fixed > most && dynamic == 0;
    return over("shared_memory_opt_in", bad_value, asked + "; without opting in it may have",
                {say(cure + (movable ? ", or make it dynamic and opt in" : ", or opt in")),
                 setup.vendor->opt_in_line(setup, movable ? fixed : dynamic)});
  }

  [[nodiscard]] Problem grid_problem() const {
    const Count step = larger(side(setup.launch.cluster, violation.axis), Count{1});
    return over("grid_dims", bad_shape, "the grid's {axis} is {asked}; it may be at most",
                say("Use a grid whose {axis} is at most " +
                    grouped(violation.allowed / step * step) + ", and loop over the rest."));
  }

  [[nodiscard]] Problem cooperative_problem() const {
    const Vocabulary words = words_for(plan);
    std::string clause =
        say("a cooperative grid must be resident all at once: it has {asked} {block}s, and "
            "{allowed} of " +
            grouped(setup.block_size) + " threads fit ({excess} too many)");
    if (const int most = setup.cooperative_blocks(); most < setup.occupancy().blocks_per_sm) {
      clause += fmt::format(". For this kernel the runtime counts only {} per {}", most, words.sm);
    }
    const bool is_bound = setup.cluster_size() > 1 && setup.layout.gpc_count == 0;
    return refuse("cooperative_grid", "CooperativeLaunchTooLarge", clause,
                  fmt::format("Use a grid of at most {}{}, and loop over the rest.",
                              counted(violation.allowed, words.block),
                              is_bound ? " (an upper bound: the card may hold fewer)" : ""));
  }
};

} // namespace

void add_problems(const Setup& setup, Plan& plan) {
  for (const auto& [code, noun, dims] :
       {std::tuple("block_dims", words_for(plan.vendor).block, setup.options->block),
        {"grid_dims", "grid", setup.options->grid}}) {
    if (dims && volume(*dims) == 0) {
      plan.problems.push_back(setup.problem(
          code, bad_shape, fmt::format("the {} of {} has a side of zero", noun, dims_text(*dims)),
          "Skip the launch when there is no work, and round a division up."));
    }
  }
  for (const Violation& violation : setup.model.check(setup.launch, setup.layout)) {
    plan.problems.push_back(Describer{setup, plan, violation}.describe());
  }
  setup.vendor->add_problems(setup, plan);
}

} // namespace warpfit::detail
