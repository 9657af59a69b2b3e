// Every figure that advice promises comes from asking the model about the changed kernel.
#include "plan/planner.hpp"

#include "support/lists.hpp"

namespace warpfit::detail {
namespace {

constexpr double very_low = 0.25;
constexpr double low = 0.5;
constexpr double good_enough = 0.75;
constexpr int fewest_registers = 16; ///< No compiler can be held to fewer.

/// The kernel as its author can change it. Its shared memory is one total, so that a change to
/// either kind reads the same, and an AMD descriptor's padding is gone, as after a recompile.
KernelModel as_written(const Setup& setup) {
  const KernelResources& kernel = *setup.kernel;
  const KernelModel model = setup.model.with(Resource::shared_memory, setup.shared_bytes());
  return kernel.descriptor_vgprs && kernel.registers
             ? model.with(Resource::registers, *kernel.registers)
                   .with(Resource::scalar_registers, kernel.sgprs.value_or(0))
             : model;
}

/// How much a gain in occupancy matters.
Priority urgency_at(double occupancy) {
  if (occupancy < very_low) {
    return Priority::high;
  }
  return occupancy < good_enough ? Priority::medium : Priority::low;
}

struct Adviser {
  const Setup& setup;
  Explanation& explanation;
  const KernelResources& kernel = *setup.kernel;
  const Plan& plan = explanation.plan;
  const Occupancy& now = *plan.occupancy;
  Vocabulary words = words_for(plan);
  KernelModel model = as_written(setup);
  Count registers = model.use(Resource::registers);
  Priority urgency = urgency_at(now.fraction());

  void add(std::string code, Priority priority, Message message) const {
    add_advice(explanation, std::move(code), priority, std::move(message));
  }

  /// "64 registers", "9,216 bytes of shared memory".
  [[nodiscard]] std::string quantity(Resource resource, Count amount) const {
    switch (resource) {
    case Resource::registers: return counted(amount, words.reg);
    case Resource::shared_memory: return counted(amount, "byte") + words.fill(" of {shared}");
    case Resource::scalar_registers: return counted(amount, "SGPR");
    case Resource::tensor_memory: return counted(amount, "column") + " of tensor memory";
    default: return counted(amount, "barrier");
    }
  }

  /// "64 registers (8 fewer)".
  [[nodiscard]] std::string cut_text(Resource resource, Count from, Count to) const {
    return fmt::format("{} ({} fewer)", quantity(resource, to), grouped(from - to));
  }

  /// The most of `resource` that leaves room for `blocks`, whatever the others do.
  [[nodiscard]] Count room_for(Resource resource, int blocks) const {
    return resource == Resource::shared_memory
               ? model.only(Resource::blocks).dynamic_budget(setup.block_size, blocks)
               : model.only(resource).budget(resource, setup.block_size, blocks);
  }

  /// A sentence without its full stop, to follow another, where that cut in registers may spill.
  [[nodiscard]] std::string spill_risk(Count cap) const {
    const std::string risk =
        spills(kernel) ? ". It spills already, and would spill more" : ". That cut may spill";
    return may_spill(kernel, registers, cap) ? risk + "; warpfit sweep shows how much" : "";
  }

  [[nodiscard]] bool would_spill_more(Resource resource) const {
    return (resource == Resource::registers || resource == Resource::scalar_registers) &&
           spills(kernel);
  }

  void target(const Budget& budget) const {
    const bool reachable = budget.registers || budget.dynamic_shared_bytes;
    add(reachable ? "target" : "target_unreachable", Priority::high,
        budget.launch_bounds.empty()
            ? budget.message
            : with_line(budget_clause(budget, plan) + spill_risk(*budget.registers),
                        setup.line_for(*budget.registers, budget.blocks_per_sm)));
  }

  void raise_occupancy() const {
    if (const auto signs = setup.vendor->signs_of_design(setup, plan); !signs.empty()) {
      add("by_design", Priority::info,
          fmt::format("This kernel uses {}. Such kernels are built to run one or two large blocks "
                      "per SM and hide latency within them, so their occupancy is no fault.",
                      listed(signs)));
      return;
    }
    // With no known block size, only what holds at every size is said.
    if (setup.size_chosen && now.fraction() >= good_enough) {
      return;
    }
    if (!setup.size_chosen || plan.occupancy_is_ceiling) {
      level();
    }
    if (grid_is_resident()) {
      return;
    }
    if (!setup.size_chosen) {
      step_up();
      setup.vendor->add_settings(setup, explanation, urgency);
      block_size();
    } else if (plan.block_size_source == BlockSizeSource::launch_bound ||
               registers < setup.model.use(Resource::registers)) {
      step_up(); // A kernel with a launch bound mostly runs at it.
    } else if (plan.occupancy_is_ceiling) {
      std::ranges::for_each(plan.limiters, [&](Resource limiter) { raise_ceiling(limiter); });
    }
  }

  void level() const {
    const std::string figure = (setup.size_chosen ? "at most " : "") + percent(now.fraction());
    if (now.fraction() < low) {
      const bool very = now.fraction() < very_low;
      add(very ? "very_low_occupancy" : "low_occupancy", urgency,
          fmt::format("Occupancy is {0}low ({1}): there are {0}few {2}s to hide latency with.",
                      very ? "very " : "", figure, words.warp));
    } else if (now.fraction() >= good_enough) {
      add("good_occupancy", Priority::low, fmt::format("Occupancy is good enough ({}).", figure));
    }
  }

  /// Whether the whole grid is resident already, so that more room would go unused. Says so where
  /// the occupancy would otherwise call for advice.
  [[nodiscard]] bool grid_is_resident() const {
    const Count room = explanation.resident_blocks.value_or(now.blocks_per_sm);
    const bool resident =
        explanation.grid_size && (setup.launch.cooperative || explanation.grid_size <= room);
    if (resident && now.fraction() < good_enough) {
      add("grid_resident", Priority::info,
          words.fill(
              "The whole grid is resident at once, so room for more {block}s would go unused."));
    }
    return resident;
  }

  /// Only a cut is offered, since using less of a resource cannot cost any launch a block.
  void raise_ceiling(Resource resource) const {
    const auto best_with = [&](Count amount) {
      const KernelModel changed = setup.model.with(resource, amount);
      const int size = changed.best_size(setup.shared, setup.max_block).block_size;
      return changed.occupancy(size, setup.shared(size));
    };
    const Count present = setup.model.use(resource);
    const Count most = largest_fitting(1, present, [&](Count amount) {
      return best_with(amount).warps_per_sm > now.warps_per_sm;
    });
    if (most > 0 && !would_spill_more(resource)) {
      add("reduce_" + std::string(name_of(resource)), urgency,
          fmt::format("{} would raise the ceiling to {}{}.", cut_text(resource, present, most),
                      percent(best_with(most).fraction()),
                      resource == Resource::registers ? spill_risk(most) : ""));
    }
  }

  /// What it takes to fit one more block.
  void step_up() const {
    const Occupancy written = model.occupancy(setup.block_size);
    if (written.blocks_per_sm > now.blocks_per_sm) {
      add("padded_registers", urgency,
          fmt::format("The code uses {}, but the compiler reserved registers for fewer waves, as "
                      "amdgpu_waves_per_eu makes it do. Without that: {}.",
                      counted(registers, words.reg), outcome_text(written, words)));
      return;
    }
    if (plan.padded_registers) {
      add("padded_registers", Priority::low,
          fmt::format("The code uses {}, and the compiler reserved {} because no more waves would "
                      "fit anyway. The reserve shrinks when the real limit moves.",
                      counted(registers, words.reg), now.allocated_registers));
    }
    const std::vector<Resource> limiters = limiters_of(written);
    if (std::ranges::none_of(limiters, [&](Resource one) { return would_spill_more(one); })) {
      cut_all(limiters);
    }
  }

  void cut_all(const std::vector<Resource>& limiters) const {
    const bool tied = limiters.size() > 1;
    const std::string tie = fmt::format("{} each allow {}, so all must move",
                                        capitalised(listed(labels_of(limiters, plan.vendor))),
                                        counted(now.blocks_per_sm, words.block));
    KernelModel changed = model;
    std::vector<std::string> cuts;
    for (const Resource resource : limiters) {
      const Count most =
          model.can_reduce(resource) ? room_for(resource, now.blocks_per_sm + 1) : unreachable;
      if (most < (resource == Resource::registers && model.shares() ? fewest_registers : 0)) {
        if (tied && now.fraction() < 1 && !setup.size_chosen) {
          add("limiters_tie", Priority::low,
              tie + words.fill(", which takes another {block} size."));
        }
        return;
      }
      changed = changed.with(resource, most);
      cuts.push_back(cut_text(resource, model.use(resource), most));
    }
    const Occupancy result = changed.occupancy(setup.block_size);
    const Count cap = changed.use(Resource::registers);
    const std::string clause =
        (tied ? tie + ": " : "") + listed(cuts) + " would fit " + outcome_text(result, words) +
        (setup.size_chosen ? ", if it runs with " + counted(setup.block_size, "thread") : "") +
        spill_risk(cap);
    const bool has_line = cap < registers && !setup.size_chosen;
    add(tied ? "limiters_tie" : "reduce_" + std::string(name_of(limiters.front())), urgency,
        with_line(clause, has_line ? setup.line_for(cap, result.blocks_per_sm) : Message()));
  }

  void block_size() const {
    const std::vector<int>& sizes = explanation.best_block_sizes;
    // The nearest of the best sizes is the least change to the kernel.
    const auto nearest = std::ranges::min_element(
        sizes, {}, [&](int size) { return std::abs(size - setup.block_size); });
    const Occupancy result = nearest != sizes.end() ? setup.occupancy_at(*nearest) : now;
    if (result.warps_per_sm > now.warps_per_sm) {
      const bool same_shared = setup.shared.constant() && setup.shared_bytes() > 0;
      add("better_block_size", urgency,
          fmt::format("{} per {} would fit {}{}.", counted(*nearest, "thread"), words.block,
                      outcome_text(result, words),
                      same_shared ? words.fill(", if its {shared} stays the same") : ""));
    }
  }

  /// The compiler spills rather than use more registers than these. It keeps to the hardware's
  /// limit, and to what lets the largest block that it compiles for launch.
  [[nodiscard]] Count most_registers() const {
    const int usual = kernel.origin == Origin::binary ? setup.default_bound : 1;
    const int bound =
        kernel.required_block_dims ? setup.block_size : kernel.launch_bound.value_or(usual);
    const Count most = smaller(model.only(Resource::registers).budget(Resource::registers, bound),
                               Count{kernel.register_bound.value_or(unlimited)});
    return most >= registers && !model.shares() ? most : model.register_ceiling;
  }

  /// How much more of a resource the kernel can take before it loses a block.
  void margin(Resource resource) const {
    const bool is_shared = resource == Resource::shared_memory;
    if (!model.can_reduce(resource) || (is_shared && model.use(resource) == 0)) {
      return;
    }
    const Count held_to = resource == Resource::registers ? most_registers() : unlimited;
    const Count most = smaller(room_for(resource, now.blocks_per_sm), held_to);
    const Count spare = most - model.use(resource);
    const Occupancy after = is_shared ? setup.all_dynamic().occupancy(setup.block_size, most + 1)
                                      : model.with(resource, most + 1).occupancy(setup.block_size);
    // Barriers and SGPRs have small hard limits, which are no news until they cost a block.
    const bool is_news = resource == Resource::registers || is_shared || after.launchable();
    if (most < unlimited && spare >= 0 && is_news) {
      const std::string beyond =
          after.launchable() ? outcome_text(after, words) : "it cannot launch";
      add(std::string(name_of(resource)) + "_margin", Priority::info,
          fmt::format("Up to {} ({}) keep {}; past that, {}.", quantity(resource, most),
                      spare > 0 ? grouped(spare) + " more" : "none to spare",
                      counted(now.blocks_per_sm, words.block),
                      most == held_to ? "it spills" : beyond));
    }
  }
};

} // namespace

std::string budget_clause(const Budget& budget, const Plan& plan) {
  const Vocabulary words = words_for(plan);
  const std::string target = fmt::format(
      "{}{} per {}", counted(budget.blocks_per_sm, words.block),
      has_guessed_size(plan) ? " of " + counted(*plan.block_size, "thread") + " (an assumed size)"
                             : "",
      words.sm);
  std::vector<std::string> parts;
  if (budget.registers) {
    parts.push_back(counted(*budget.registers, words.reg));
  }
  if (const std::optional<Count> bytes = budget.dynamic_shared_bytes) {
    parts.push_back(counted(*bytes, "byte") + words.fill(" of dynamic {shared}"));
  }
  if (!parts.empty()) {
    return fmt::format("For {}, use at most {}", target, join(parts, " and at most "));
  }
  for (const Resource resource : budget.prevented_by) {
    parts.push_back(fmt::format("{} (room for {})", label_of(resource, plan.vendor),
                                plan.occupancy->limits[resource]));
  }
  return fmt::format("{} cannot be reached: the target is prevented by {}", target,
                     parts.empty() ? words.fill("the {block} size") : listed(parts));
}

void advise(const Setup& setup, Explanation& explanation) {
  const Adviser adviser{setup, explanation};
  if (setup.options->blocks_per_sm) {
    adviser.target(*explanation.budget);
  }
  if (setup.model.shares()) {
    adviser.step_up(); // The other steps are for a kernel that has the multiprocessor to itself.
  }
  if (adviser.now.launchable()) {
    setup.vendor->add_requirements(setup, explanation);
    if (!setup.model.shares()) {
      adviser.raise_occupancy();
    }
    // These hold for one block size only, and would mislead a program that uses another.
    if (!setup.size_chosen) {
      add_launch_remarks(setup, explanation);
      for (const Resource resource : {Resource::registers, Resource::shared_memory,
                                      Resource::scalar_registers, Resource::barriers}) {
        adviser.margin(resource);
      }
    }
    add_code_remarks(*setup.kernel, explanation);
    setup.vendor->add_notes(setup, explanation);
  }
  sort_stably(explanation.advice, {}, &Advice::priority);
}

} // namespace warpfit::detail
