// What is taken for an input that nothing supplied, and how a figure that rests on it is marked.
#include "plan/caveats.hpp"

#include "launch/layer.hpp"
#include "support/lists.hpp"

#include <set>

namespace warpfit::detail {
namespace {

struct Assumption {
  std::string_view code;
  std::string_view words;
  /// The truth can only be worse, so it cannot be the reason why a launch fails.
  bool is_best_case = false;
  /// For a figure that rests on it. The first in the table decides.
  Certainty mark = Certainty::known;
};

constexpr auto assumptions = std::to_array<Assumption>({
    {"registers", "{} {register}s", false, Certainty::guess},
    {"dynamic_shared_bytes", "no dynamic {shared}", true, Certainty::ceiling},
    {"static_shared_bytes", "no static {shared}", false, Certainty::ceiling},
    {"doubled_registers", "twice the {register}s that the profile shows", false, Certainty::guess},
    {"rounded_shared_bytes", "that the profile's rounded {shared} is exact", false,
     Certainty::guess},
    {"barriers", "one barrier", true},
    {"launch_bound", "no launch bound", true},
    {"sgprs", "few SGPRs", true},
    {"wave_size", "waves of 32"},
    {"cu_mode", "WGP mode"},
    {"cluster_dims", "clusters of one block (the kernel needs a size: give --cluster)"},
    {"non_portable_cluster", "that the program allows non-portable clusters"},
    {"opt_in", "that the program opts in to large {shared}"},
    {"other_launches", "that launches which this code refuses are meant for other GPUs"},
    {"memory_intensity", "a memory intensity of 1"},
});

bool is_worth_telling(const Assumption& assumption, const Plan& plan) {
  if (assumption.code == "opt_in") {
    return assumes_opt_in(plan);
  }
  return plan.occupancy && rests_on(plan, {assumption.code}) &&
         (plan.problems.empty() || !assumption.is_best_case);
}

} // namespace

bool rests_on(const Plan& plan, std::initializer_list<std::string_view> names) {
  return std::ranges::find_first_of(plan.assumptions, names) != plan.assumptions.end();
}

bool assumes_opt_in(const Plan& plan) {
  // A recorded launch ran. Triton, which gives its kernels a required size, always opts in.
  const BlockSizeSource source = plan.block_size_source;
  return plan.launchable() == true && plan.occupancy->needs_opt_in &&
         plan.dynamic_shared_bytes > 0 && source != BlockSizeSource::profile &&
         source != BlockSizeSource::metadata && source != BlockSizeSource::required &&
         (!plan.layers ||
          resolve({}, plan.layers->layers).opt_in_bytes < plan.dynamic_shared_bytes);
}

bool has_guessed_size(const Plan& plan) {
  return plan.block_size && is_chosen(plan.block_size_source);
}

Certainty certainty_of(const Plan& plan) {
  if (plan.launchable() != true) {
    return Certainty::known;
  }
  if (has_guessed_size(plan)) {
    return plan.occupancy_is_ceiling ? Certainty::ceiling : Certainty::guess;
  }
  const auto marked = std::ranges::find_if(assumptions, [&](const Assumption& assumption) {
    return assumption.mark != Certainty::known && rests_on(plan, {assumption.code});
  });
  return marked != assumptions.end() ? marked->mark : Certainty::known;
}

std::string mark_of(Certainty certainty) { return std::string(pick(certainty, {"", "≤", "~"})); }

std::string assumption_text(std::string_view assumption, Vendor vendor) {
  const auto found = std::ranges::find(assumptions, assumption, &Assumption::code);
  return words_for(vendor).fill(found != assumptions.end() ? found->words : assumption,
                                grouped(assumed_registers));
}

std::string assumptions_note(std::span<const Plan* const> plans, std::string_view hint) {
  const std::set<const Plan*> distinct(plans.begin(), plans.end());
  std::set<std::pair<const Assumption*, Vendor>> told;
  bool bounds = false;
  for (const Plan* plan : distinct) {
    for (const Assumption& assumption : assumptions) {
      if (is_worth_telling(assumption, *plan)) {
        told.emplace(&assumption, plan->vendor);
        bounds = bounds ||
                 (assumption.code == "dynamic_shared_bytes" && !rests_on(*plan, {"registers"}));
      }
    }
  }
  std::vector<std::string> texts;
  for (const auto& [assumption, vendor] : told) {
    add_once(texts, assumption_text(assumption->code, vendor));
  }
  const std::string ending = bounds ? fmt::format(", so they are upper bounds{}", hint) : "";
  const bool is_mixed = bounds && std::ranges::any_of(distinct, [](const Plan* plan) {
                          return plan->occupancy && !rests_on(*plan, {"dynamic_shared_bytes"});
                        });
  const std::string_view subject = is_mixed ? "Some figures" : "Figures";
  return texts.empty() ? "" : fmt::format("{} assume {}{}.", subject, listed(texts), ending);
}

} // namespace warpfit::detail
