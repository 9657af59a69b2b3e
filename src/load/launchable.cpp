// Whether the kernels that a GPU loads can launch there.
#include "load/coverage.hpp"

#include "core/diagnostics.hpp"
#include "names/labels.hpp"
#include "plan/planner.hpp"
#include "support/lists.hpp"

#include <ranges>

namespace warpfit::detail {
namespace {

/// What a compiler may give a kernel that has no launch bound.
constexpr int most_registers = 255;
constexpr Count most_static_shared = Count{48} * 1024;

/// A block size that nobody asked for fails only if every size does.
bool fails_for_certain(const Plan& plan) {
  const bool smaller_would_do = plan.max_block_size && plan.max_block_size < plan.block_size;
  return !plan.problems.empty() && !(is_chosen(plan.block_size_source) && smaller_would_do);
}

/// The most that a compiler could make of a kernel whose figures are unknown.
KernelResources greediest(KernelResources kernel, const Plan& plan) {
  if (!is_chosen(plan.block_size_source) && !kernel.launch_bound && !kernel.required_block_dims) {
    kernel.registers = most_registers;
  }
  // Triton has no static shared memory, and a profile's figure may include it.
  if (!kernel.static_shared_bytes && plan.dynamic_shared_bytes > 0 && !kernel.metadata.block_size &&
      plan.block_size_source != BlockSizeSource::profile) {
    kernel.static_shared_bytes = most_static_shared;
  }
  return kernel;
}

/// What holds for all kernels that have the same figures and launches.
struct Outcome {
  const Kernel* kernel = nullptr;
  std::vector<std::pair<const Row*, std::shared_ptr<const Plan>>> failures;
  bool is_undecided = false; ///< A launch depends on figures which are unknown.
};

Outcome try_launches(std::span<const Row> rows, const Gpu& gpu, PlanCache& plans, Fits& result) {
  Outcome outcome;
  for (const Row& row : rows) {
    KernelResources resources = as_built_for(*row.kernel, gpu);
    // Unknown registers are taken at their least, so that a failure does not depend on them.
    resources.registers = resources.registers.value_or(1);
    const auto& plan = plans.plan(resources, &gpu, row.launch);
    if (rests_on(*plan, {"dynamic_shared_bytes"})) {
      add_once(result.assumptions, "dynamic_shared_bytes");
    }
    if (assumes_opt_in(*plan)) {
      add_once(result.assumptions, "opt_in");
    }
    if (!row.kernel->registers && plan->launchable() == true &&
        !plans.plan(greediest(resources, *plan), &gpu, row.launch)->problems.empty()) {
      outcome.is_undecided = true;
    }
    if (fails_for_certain(*plan)) {
      outcome.failures.emplace_back(&row, plan);
    }
  }
  return outcome;
}

/// A later link can raise the figures of code that the user may be building.
void warn_if_provisional(const Part& part, std::vector<Diagnostic>& diagnostics) {
  const auto is_provisional = [](const BriefKernel* kernel) {
    return kernel->like->provisional && kernel->like->registers;
  };
  if (part.unit->package.empty() && std::ranges::any_of(part.kernels, is_provisional) &&
      std::ranges::count(diagnostics, "provisional", &Diagnostic::code) == 0) {
    diagnostics.push_back({Severity::warning, "provisional", part.unit->file,
                           "some of its code is not device-linked yet. Linking can raise its "
                           "registers and shared memory, so check launches on the linked file"});
  }
}

} // namespace

void check_launches(std::span<const Part> parts, std::span<const Row> rows, GpuFit& fit,
                    Fits& result) {
  PlanCache plans;
  std::vector<Outcome> outcomes;
  Numbering numbering;
  std::optional<Kernel> first_undecided;
  std::size_t undecided = 0;
  for (const Part& part : std::views::filter(parts, &Part::loaded)) {
    warn_if_provisional(part, result.diagnostics);
    for (const BriefKernel* kernel : part.kernels) {
      const auto add = [&] {
        const auto its_rows = std::ranges::equal_range(rows, kernel->like, {}, &Row::kernel);
        outcomes.push_back(try_launches(its_rows, fit.gpu, plans, result));
        outcomes.back().kernel = kernel->like;
      };
      const std::uint32_t number = numbering.number(
          std::hash<const Kernel*>()(kernel->like),
          [&](std::uint32_t at) { return outcomes[at].kernel == kernel->like; }, add);
      const Outcome& outcome = outcomes[number];
      for (const auto& [row, plan] : outcome.failures) {
        Kernel failing = with_listed_launch(kernel->whole(part.unit->file), *row);
        failing.static_shared_bytes = as_built_for(failing, fit.gpu).static_shared_bytes;
        const bool is_repeat = row != outcome.failures.front().first;
        fit.unlaunchable.push_back({std::move(failing), *plan, is_repeat});
      }
      undecided += outcome.is_undecided ? 1 : 0;
      if (undecided != 0 && !first_undecided) {
        first_undecided = kernel->whole(part.unit->file);
      }
    }
  }
  if (first_undecided) {
    result.diagnostics.push_back(
        {Severity::error, "unknown_registers", first_undecided->file,
         "whether " + some_kernels(undecided, *first_undecided) + " can launch on " + fit.gpu.name +
             " in that way depends on registers or static shared memory that are not "
             "known; warpfit report --gpu compiles PTX and says"});
  }
  add_diagnostics(result.diagnostics, plans.unchecked().diagnostics(Severity::error));
}

} // namespace warpfit::detail
