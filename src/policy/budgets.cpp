#include "policy/budgets.hpp"

#include "core/kernel_fields.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"
#include "vendor/backend.hpp"

#include <fmt/core.h>

namespace warpfit::detail {
namespace {

constexpr const char* no_registers = "the input gives no register count";

Measure known_or(std::optional<Count> value, std::string_view why_unknown) {
  return value ? Measure{static_cast<double>(*value)} : Measure{std::nullopt, why_unknown};
}

Measure measure_occupancy(const KernelResources& kernel, const Plan& plan) {
  return plan.occupancy ? Measure{plan.occupancy->fraction()}
                        : Measure{{}, why_no_occupancy(kernel)};
}

Measure measure_blocks(const KernelResources& kernel, const Plan& plan) {
  return plan.occupancy ? Measure{plan.occupancy->blocks_per_sm} : measure_occupancy(kernel, plan);
}

Measure measure_registers(const KernelResources& kernel, const Plan& /*plan*/) {
  return known_or(kernel.registers, no_registers);
}

Measure measure_shared(const KernelResources& kernel, const Plan& plan) {
  if (!kernel.static_shared_bytes) {
    return {{}, "the input does not give the static shared memory"};
  }
  return {
      static_cast<double>(saturating_sum(*kernel.static_shared_bytes, plan.dynamic_shared_bytes))};
}

Measure measure_stack(const KernelResources& kernel, const Plan& /*plan*/) {
  const Measure stack = known_or(kernel.stack_bytes, "the input does not give the stack's size");
  return kernel.dynamic_stack ? Measure{stack.value, "the stack's size is not known until run time"}
                              : stack;
}

Measure measure_spills(const KernelResources& kernel, const Plan& /*plan*/) {
  if (!spilled_bytes(kernel) && kernel.least_spill_bytes) {
    return {static_cast<double>(*kernel.least_spill_bytes),
            "the input gives only the least that the spills can be"};
  }
  return known_or(spilled_bytes(kernel), kernel.origin == Origin::binary
                                             ? backend_of(kernel.vendor).why_no_spills
                                             : "the input does not give the spills");
}

/// To a tenth of a percent, unless that would hide how two figures differ.
std::string distinct_percent(double shown, double beside) {
  return percent(shown) != percent(beside) ? percent(shown) : fmt::format("{:.7g}%", shown * 100);
}

Count whole(double value) { return static_cast<Count>(std::min(value, 0x1p62)); }

} // namespace

const std::array<BudgetSpec, budget_count> budget_specs{{
    {"min_occupancy", measure_occupancy, "", "", true},
    {"min_blocks_per_sm", measure_blocks, "{block}", " per {}", true},
    {"max_registers", measure_registers, "{register}", ""},
    {"max_shared", measure_shared, "byte", " of {shared}", true},
    {"max_stack", measure_stack, "byte", " of {stack}"},
    {"max_spills", measure_spills, "byte", " of spills"},
}};

const char* why_no_occupancy(const KernelResources& kernel) {
  return kernel.registers ? "warpfit has no limits for the architecture; use --gpu" : no_registers;
}

std::string BudgetSpec::missed_text(double value, double limit, const Plan& plan) const {
  const Vocabulary words = words_for(plan);
  const std::string found =
      unit.empty() ? distinct_percent(value, limit) + " occupancy"
                   : counted(whole(value), words.fill(unit)) + words.fill(of, words.sm);
  const std::string allowed = unit.empty() ? distinct_percent(limit, value) : grouped(whole(limit));
  if (!is_floor()) {
    return found + ", over the budget of " + allowed;
  }
  const bool is_best = plan.block_size_source == BlockSizeSource::best ||
                       plan.block_size_source == BlockSizeSource::compared;
  return fmt::format("{} at {} threads{}, under the minimum of {}{}{}", found,
                     grouped(plan.block_size.value_or(0)), is_best ? " (the best size)" : "",
                     allowed, plan.limiters.empty() ? "" : "; limited by ",
                     listed(labels_of(plan.limiters, plan.vendor)));
}

} // namespace warpfit::detail
