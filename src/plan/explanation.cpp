// A plan in depth: what each resource costs, the budget, the whole GPU and the charts.
#include "plan/planner.hpp"
#include "support/lists.hpp"

#include <set>

namespace warpfit::detail {
namespace {

std::vector<ResourceUse> resource_uses(const KernelModel& model, const Occupancy& result) {
  std::vector<ResourceUse> uses;
  for (const Resource resource : all_resources) {
    if (result.limits[resource] != unlimited) {
      uses.push_back(model.resource_use(resource, result));
    }
  }
  sort_stably(uses, {}, [&](const ResourceUse& use) { return result.limits[use.resource]; });
  return uses;
}

Budget find_budget(const Setup& setup, const Plan& plan) {
  const KernelModel& model = setup.model;
  const int size = setup.block_size;
  const Count dynamic = setup.launch.dynamic_shared_bytes;
  const Occupancy present = setup.occupancy();
  Budget budget;
  const int target = budget.blocks_per_sm =
      setup.options->blocks_per_sm.value_or(std::max(present.blocks_per_sm, 1));
  if (const Count most = model.budget(Resource::registers, size, target, dynamic); most > 0) {
    budget.registers = static_cast<int>(most);
    // A bound for a guessed size would refuse the real one.
    budget.launch_bounds = setup.size_chosen ? "" : setup.line_for(most, target).paste;
  }
  if (const Count most = model.dynamic_budget(size, target); most >= 0) {
    budget.dynamic_shared_bytes = most;
  }
  for (const Resource resource : all_resources) {
    if (present.limits[resource] < target) {
      budget.prevented_by.push_back(resource);
    }
  }
  budget.message = budget_clause(budget, plan) + ".";
  return budget;
}

/// These hold even where the grid or the cluster is what stops the launch: they are its cure.
void fill_whole_gpu(const Setup& setup, Explanation& explanation) {
  if (setup.launch.grid.x > 0 && explanation.plan.block_size) {
    explanation.grid_size = volume(setup.launch.grid);
  }
  if (setup.layout.sm_count == 0) {
    return;
  }
  const Count size = setup.cluster_size();
  const auto on_gpu = [&](int blocks_per_sm) {
    return size <= setup.largest_cluster ? resident_blocks(setup.layout, blocks_per_sm, size) : 0;
  };
  const Count resident = on_gpu(setup.occupancy().blocks_per_sm);
  explanation.resident_blocks = resident;
  explanation.max_cooperative_grid = on_gpu(setup.cooperative_blocks());
  if (setup.launch.cluster.x > 0) {
    explanation.max_active_clusters = resident / size;
    explanation.max_active_clusters_exact =
        setup.layout.gpc_count > 0 || size == 1 || resident == 0;
  }
  const Count usable = setup.launch.cooperative ? *explanation.max_cooperative_grid : resident;
  if (explanation.grid_size && explanation.plan.problems.empty() && usable > 0) {
    explanation.grid = grid_fit(*explanation.grid_size, usable);
  }
}

/// The sizes that programs mostly use, as far as the kernel admits them, the chosen and the best.
std::vector<SizeOutcome> common_sizes(Setup setup, const Plan& plan) {
  const int largest = std::min(
      {setup.kernel->launch_bound.value_or(unlimited), setup.max_block, setup.model.block_ceiling});
  std::set<int> sizes{setup.block_size, plan.best_block_size.value_or(setup.block_size)};
  for (int size = 64; size <= largest; size *= 2) {
    sizes.insert(size);
  }
  std::vector<SizeOutcome> outcomes;
  for (const int size : sizes) {
    setup.set_block({size});
    const Occupancy result = setup.occupancy();
    SizeOutcome& outcome = outcomes.emplace_back(SizeOutcome{size});
    if (!result.launchable()) {
      outcome.limiters = limiters_of(result);
    } else if (setup.model.check(setup.launch, setup.layout).launchable()) {
      outcome = {size, result.blocks_per_sm, result.fraction(), limiters_of(result)};
      if (setup.layout.sm_count > 0) {
        outcome.resident_blocks =
            resident_blocks(setup.layout, result.blocks_per_sm, setup.cluster_size());
      }
    }
  }
  return outcomes;
}

/// The steps of a falling function. `last_with(blocks)` is the last `x` that keeps `blocks`.
template <class At, class LastWith>
Chart step_chart(Count first, Count last, Count present, At at, LastWith last_with) {
  Chart chart{{}, present};
  for (Count x = first; x < last;) {
    const Occupancy result = at(x);
    chart.points.push_back({x, result.blocks_per_sm, result.warps_per_sm, result.fraction()});
    x = result.launchable() ? std::max(last_with(result.blocks_per_sm), x) + 1 : last;
  }
  chart.points.push_back(
      {last, at(last).blocks_per_sm, at(last).warps_per_sm, at(last).fraction()});
  return chart;
}

Chart block_size_chart(const Setup& setup) {
  const KernelModel& model = setup.model;
  std::vector<int> sizes{model.block_ceiling, smaller(setup.block_size, model.block_ceiling)};
  for (int size = model.warp_size; size < model.block_ceiling; size += model.warp_size) {
    sizes.push_back(size);
  }
  sort_distinct(sizes);
  Chart chart{{}, volume(setup.launch.block)};
  for (const int size : sizes) {
    const Occupancy result = setup.occupancy_at(size);
    chart.points.push_back({size, result.blocks_per_sm, result.warps_per_sm, result.fraction()});
  }
  return chart;
}

/// Where no size launches, the charts take the one that would be best once shared memory fits.
Setup at_usual_size(Setup setup) {
  for (const Resource kept : {Resource::blocks, Resource::registers}) {
    const int size = setup.model.only(kept).best_size({}, setup.max_block).block_size;
    setup.set_block({size > 0 ? size : setup.block_size});
  }
  return setup;
}

Charts make_charts(const Setup& setup) {
  const KernelModel& model = setup.model;
  const KernelModel all_dynamic = setup.all_dynamic();
  const int size = setup.block_size;
  const Count dynamic = setup.launch.dynamic_shared_bytes;
  const Count registers = model.use(Resource::registers);
  // A generic preset lets one thread have the whole file, which would flatten the chart.
  const Count last_register =
      std::min<Count>(model.register_ceiling, std::max<Count>(registers, setup.usual_registers));
  return {block_size_chart(setup),
          step_chart(
              1, last_register, registers,
              [&](Count x) { return model.with(Resource::registers, x).occupancy(size, dynamic); },
              [&](int blocks) { return model.budget(Resource::registers, size, blocks, dynamic); }),
          step_chart(
              0, model.shared_ceiling, setup.shared_bytes(),
              [&](Count x) { return all_dynamic.occupancy(size, x); },
              [&](int blocks) { return all_dynamic.dynamic_budget(size, blocks); })};
}

} // namespace

Explanation explain_plan(Planned planned) {
  Explanation explanation{std::move(planned.plan)};
  if (!planned.setup) {
    return explanation;
  }
  Setup& setup = *planned.setup;
  // Nothing says how many multiprocessors another kernel holds.
  setup.layout = setup.model.shares() ? Layout{} : setup.layout;
  const Plan& plan = explanation.plan;
  if (plan.best_block_size) {
    explanation.best_block_sizes = setup.model.best_sizes(setup.shared, setup.max_block);
  }
  explanation.resources = resource_uses(setup.model, *plan.occupancy);
  explanation.budget = find_budget(setup, plan);
  explanation.charts = make_charts(plan.block_size ? setup : at_usual_size(setup));
  fill_whole_gpu(setup, explanation);
  if (setup.size_chosen && plan.problems.empty()) {
    explanation.common_sizes = common_sizes(setup, plan);
  }
  setup.vendor->complete_explanation(setup, explanation);
  advise(setup, explanation);
  return explanation;
}

} // namespace warpfit::detail
