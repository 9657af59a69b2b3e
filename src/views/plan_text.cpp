#include "views/view.hpp"

namespace warpfit::detail {

std::string rest_text(Count count, std::string_view noun, std::string_view how) {
  const std::string more =
      noun.empty() ? grouped(count) + " more" : counted(count, "more " + std::string(noun));
  return fmt::format("{}; {}.", more, how);
}

std::string no_shared_note() {
  const Plan plan{.assumptions = {"dynamic_shared_bytes"}, .occupancy = Occupancy{}};
  return assumptions_note(std::array{&plan}, how_to_give_shared);
}

std::string kernels_with_launches(Count kernels, Count launches) {
  return counted(kernels, "kernel") +
         (launches > kernels ? " with " + counted(launches, "launch") : "");
}

std::string gpu_label(const Plan& plan) {
  std::vector<std::string> details;
  if (plan.generic) {
    details.emplace_back("generic");
  }
  if (!plan.gpu_arch.empty() && plan.gpu_arch != plan.gpu) {
    details.push_back(plan.gpu_arch);
  }
  if (plan.provenance == Provenance::provisional) {
    details.emplace_back("provisional limits");
  }
  if (plan.sm_count) {
    details.push_back(counted(*plan.sm_count, words_for(plan).sm));
  }
  const std::string name = plan.gpu.empty() ? "unknown architecture" : plan.gpu;
  return details.empty() ? name : fmt::format("{} ({})", name, join(details, ", "));
}

namespace {

/// "cooperative grid not checked", or nothing.
std::string caveat_marks(const Plan& plan) {
  std::vector<std::string> marks;
  marks.reserve(plan.caveats.size());
  for (const Caveat& caveat : plan.caveats) {
    marks.emplace_back(kind_of(caveat).mark);
  }
  return join(marks, ", ");
}

} // namespace

std::string error_text(const Problem& problem) {
  return problem.error + (problem.other_error.empty() ? "" : " or " + problem.other_error);
}

std::string guess_text(const Plan& plan) {
  std::string_view reason = "the best size";
  if (plan.block_size_source == BlockSizeSource::launch_bound) {
    reason = "its launch bound";
  } else if (plan.block_size_source == BlockSizeSource::compared) {
    reason = "the size compared";
  } else if (!plan.occupancy_is_ceiling || plan.block_size != plan.best_block_size) {
    reason = "the best size for this grid or target";
  }
  return fmt::format("assuming {} per {} ({})", counted(plan.block_size.value_or(0), "thread"),
                     words_for(plan).block, reason);
}

std::string verdict_text(const Plan& plan) {
  if (!plan.occupancy) {
    return "occupancy unknown";
  }
  const std::string marks = plan.caveats.empty() ? "" : " (" + caveat_marks(plan) + ")";
  if (!plan.problems.empty()) {
    const std::string error = error_text(plan.problems.front());
    return (error.empty() ? "cannot launch" : "cannot launch (" + error + ")") + marks;
  }
  if (!plan.occupancy->launchable()) {
    return caveat_marks(plan); // It works, but finds no room beside another kernel.
  }
  const std::string figure = percent(plan.occupancy->fraction());
  if (has_guessed_size(plan)) {
    return fmt::format("{}{} occupancy{}, {}", plan.occupancy_is_ceiling ? "at most " : "", figure,
                       marks, guess_text(plan));
  }
  const Vocabulary words = words_for(plan);
  return fmt::format("{} per {}, {} of {} {}s, {} occupancy{}",
                     counted(plan.occupancy->blocks_per_sm, words.block), words.sm,
                     plan.occupancy->warps_per_sm, plan.occupancy->max_warps_per_sm, words.warp,
                     figure, marks);
}

std::string block_size_text(const Plan& plan) {
  return plan.block_size ? std::to_string(*plan.block_size) + (has_guessed_size(plan) ? "?" : "")
                         : "?";
}

Cell marked(const Cell& cell, Certainty certainty) {
  // A high ceiling is no good news yet.
  const bool is_hopeful = certainty != Certainty::known && cell.style == Style::good;
  return {mark_of(certainty) + cell.text, is_hopeful ? Style::plain : cell.style};
}

std::string guess_legend(std::span<const Plan* const> plans, std::string_view how) {
  const auto guessed =
      std::ranges::find_if(plans, [](auto* plan) { return has_guessed_size(*plan); });
  const auto marks = [&](Certainty mark) {
    return std::ranges::any_of(plans, [&](auto* plan) { return certainty_of(*plan) == mark; });
  };
  std::string best = marks(Certainty::ceiling) ? "≤ marks the best case." : "";
  if (guessed == plans.end()) {
    return best;
  }
  std::vector<std::string> parts = {
      words_for(**guessed).fill("? marks a guessed {block} size."), best,
      marks(Certainty::guess) ? "~ marks a figure that another size would raise." : "",
      std::string(how)};
  std::erase(parts, "");
  return join(parts, " ");
}

Cell occupancy_cell(const Plan& plan) {
  if (!plan.occupancy) {
    return "?";
  }
  if (!plan.problems.empty()) {
    return {"fails", Style::bad};
  }
  const double fraction = plan.occupancy->fraction();
  if (fraction >= 0.75) {
    return {percent(fraction), Style::good};
  }
  return {percent(fraction), fraction < 0.25 ? Style::warning : Style::plain};
}

std::string limit_text(const Plan& plan) {
  return plan.problems.empty()
             ? join(labels_of(plan.limiters, plan.vendor), ", ")
             : "cannot launch: " + replace_all(plan.problems.front().code, "_", " ");
}

std::string marks_of(const Kernel& kernel, const Plan& plan, bool with_origin) {
  std::vector<std::string> marks;
  if (!plan.caveats.empty()) {
    marks.push_back(caveat_marks(plan));
  }
  if (kernel.placeholder) {
    marks.emplace_back("placeholder");
  }
  if (kernel.provisional) {
    marks.emplace_back("provisional");
  }
  if (with_origin && kernel.origin == Origin::compiled_here) {
    marks.emplace_back("compiled here");
  }
  if (kernel.uses_tensor_memory) {
    marks.emplace_back("tensor memory");
  }
  return join(marks, ", ");
}

std::string spill_text(const Kernel& kernel) {
  const Count registers = Count{kernel.vgpr_spills.value_or(0)} + kernel.sgpr_spills.value_or(0);
  if (registers > 0) {
    return counted(registers, "reg");
  }
  return spills(kernel) ? (kernel.spill_bytes ? "" : "≥") + grouped(least_spilled(kernel)) : "";
}

std::string resources_text(const Kernel& kernel) {
  const Vocabulary& words = words_for(kernel.vendor);
  std::vector<std::string> facts{figure_text(kernel.registers) + words.fill(" {register}s")};
  const auto add = [&](const auto& value, std::string_view noun, std::string_view after = "") {
    if (value > 0) {
      facts.push_back(counted(*value, noun) + std::string(after));
    }
  };
  add(kernel.agprs, "AGPR", " among them");
  add(kernel.sgprs, "SGPR");
  add(kernel.static_shared_bytes, "byte", words.fill(" of {shared}"));
  add(kernel.barriers, "barrier");
  add(kernel.stack_bytes, "byte", words.fill(" of {stack}"));
  add(kernel.launch_bound, "thread", " at most");
  if (kernel.cluster_dims) {
    facts.push_back("clusters of " + dims_text(*kernel.cluster_dims));
  }
  if (kernel.wave_size) {
    facts.push_back(fmt::format("wave{}", *kernel.wave_size));
  }
  return join(facts, ", ");
}

std::string template_warning(const Kernel& kernel) {
  return kernel.launcher || parse_stored(kernel.name).arguments().empty()
             ? ""
             : "Bounds hold for every instance of the template: if others run with larger blocks, "
               "make them depend on its parameters.";
}

} // namespace warpfit::detail
