// What `warpfit explain` prints: one plan in depth.
#include "views/web/web.hpp"

#include "core/source_places.hpp"
#include "plan/planner.hpp"

#include <ranges>

namespace warpfit::detail {
namespace {

Table resources_table(const Explanation& explanation) {
  const Plan& plan = explanation.plan;
  const Vocabulary words = words_for(plan);
  Table table{
      {{"resource"},
       {fmt::format("per {}", words.block), Content::number},
       {fmt::format("{} {}", is_beside(plan) ? "left per" : "per", words.sm), Content::number},
       {"allows", Content::number},
       {""}}};
  for (const ResourceUse& use : explanation.resources) {
    const bool limits = plan.occupancy->limited_by(use.resource);
    table.rows.push_back(
        {{std::string(label_of(use.resource, plan.vendor)), limits ? Style::strong : Style::plain},
         grouped(use.per_block),
         grouped(use.per_sm),
         grouped(plan.occupancy->limits[use.resource]),
         {limits ? "◀ limit" : "", Style::warning}});
  }
  return table;
}

std::string block_text(const Plan& plan) {
  const std::string_view source =
      pick(plan.block_size_source, {"", " (from the config)", " (required by the kernel)",
                                    " (from its metadata)", " (assumed)", " (assumed)",
                                    " (assumed)", " (from the profile)", " (from the host code)"});
  return counted(*plan.block_size, "thread") + std::string(source) +
         (plan.dynamic_shared_bytes > 0
              ? fmt::format(", {} of dynamic {}", counted(plan.dynamic_shared_bytes, "byte"),
                            words_for(plan).shared)
              : "");
}

std::string best_text(const Explanation& explanation) {
  const Plan& plan = explanation.plan;
  std::vector<std::string> ties;
  for (const int size : explanation.best_block_sizes) {
    if (size != plan.best_block_size) {
      ties.push_back(std::to_string(size));
    }
  }
  return counted(*plan.best_block_size, "thread") +
         (plan.min_grid_size ? ", in a grid of at least " + grouped(*plan.min_grid_size) : "") +
         (ties.empty() ? "" : "; as good: " + join(ties, ", "));
}

std::string grid_text(const Explanation& explanation) {
  const Vocabulary words = words_for(explanation.plan);
  std::string text = counted(*explanation.grid_size, words.block);
  if (const auto& fit = explanation.grid) {
    text += fmt::format(", {:.2f} {}s, {} of slots idle", fit->waves, words.round,
                        percent(fit->tail_waste));
    if (fit->tail_waste > 0) {
      text += fmt::format("; full at {}{}",
                          fit->full_grid_below > 0 ? grouped(fit->full_grid_below) + " or " : "",
                          grouped(fit->full_grid_above));
    }
  }
  return text;
}

std::string whole_gpu_text(const Explanation& explanation) {
  const std::optional<Count> cooperative = explanation.max_cooperative_grid;
  const bool bound = explanation.max_active_clusters && !explanation.max_active_clusters_exact;
  const std::string text =
      fmt::format("{}{} at once: the persistent ", bound ? "at most " : "",
                  counted(*explanation.resident_blocks, words_for(explanation.plan).block));
  if (cooperative == explanation.resident_blocks) {
    return text + "or cooperative grid";
  }
  return text + "grid" +
         (cooperative ? "; a cooperative one may have " + grouped(*cooperative) : "");
}

bool uses_shared_memory(const Explanation& explanation) {
  return explanation.charts && explanation.charts->shared_memory.present > 0;
}

void write_heading(const Kernel& kernel, Page& page) {
  const KernelName name = parse_stored(kernel.name);
  const std::optional<Functor> functor = functor_of(plain_name(name));
  page.title(functor ? fmt::format("{}, run by {}", functor->label,
                                   omitting(omit::versions, name.qualified()))
                     : name.text());
  page.paragraph(fmt::format("{} code {} {}{}", kernel.arch.empty() ? "Its" : kernel.arch,
                             kernel.origin == Origin::compiled_here ? "compiled here from" : "in",
                             kernel.file,
                             kernel.source_line ? ", defined at " + definition_place(kernel) : ""),
                 Style::faint);
  page.paragraph(resources_text(kernel));
  page.gap();
}

void write_explained_page(const Report& report, ChartChoice charts, Page& page) {
  std::vector<const Plan*> plans;
  bool guessed = false;
  for (const std::size_t row : rows_for_people(report)) {
    write_heading(report.kernels[row], page);
    write_explanation(explain(report, row), charts, page, &report.kernels[row]);
    plans.push_back(report.plans[row].get());
    guessed = guessed || has_guessed_size(*plans.back());
  }
  page.notes({guessed ? fmt::format("The block size is not in the input, and advice needs it. {}",
                                    how_to_give_size)
                      : "",
              assumptions_note(plans, how_to_give_shared)});
}

} // namespace

std::string clusters_text(const Explanation& explanation) {
  return grouped(*explanation.max_active_clusters) +
         (explanation.max_active_clusters_exact ? "" : " (an upper bound)");
}

void write_verdict(const Plan& plan, Page& page) {
  page.paragraph(gpu_label(plan) + ": " + verdict_text(plan),
                 plan.problems.empty() ? Style::strong : Style::bad);
  for (const Problem& problem : plan.problems) {
    const bool own_error = !problem.error.empty() && problem.error != plan.problems.front().error;
    page.item(own_error ? fmt::format("{} ({})", problem.message, error_text(problem))
                        : problem.message);
    page.item(problem.cure, Style::strong);
  }
  for (const Caveat& caveat : plan.caveats) {
    page.item(caveat.parts, Style::warning);
  }
}

void write_charts(const Explanation& explanation, ChartChoice choice, Page& page) {
  if (!explanation.charts || choice == ChartChoice::none) {
    return;
  }
  const Charts& charts = *explanation.charts;
  const Occupancy& present = *explanation.plan.occupancy;
  const Vocabulary words = words_for(explanation.plan);
  const std::size_t width = page.width() - 16;
  const auto draw = [&](const Chart& chart, const std::string& title, bool stepped) {
    // When something else stops the launch, a chart would be empty.
    if (std::ranges::any_of(chart.points, [](auto& point) { return point.warps_per_sm > 0; })) {
      page.drawing(draw_chart(chart, present, title, stepped, width));
    }
  };
  draw(charts.block_size, fmt::format("threads per {}", words.block), false);
  const Plan& plan = explanation.plan;
  const std::string at =
      has_guessed_size(plan) ? ", assuming " + counted(*plan.block_size, "thread") : "";
  draw(charts.registers, fmt::format("{}s per thread{}", words.reg, at), true);
  draw(charts.shared_memory, fmt::format("bytes of {} per {}{}", words.shared, words.block, at),
       true);
}

Table facts_table(const Explanation& explanation) {
  const Plan& plan = explanation.plan;
  const Vocabulary words = words_for(plan);
  Table table{{{""}, {""}}};
  const auto add = [&](std::string_view label, const std::string& text) {
    table.rows.push_back({{std::string(label), Style::faint}, text});
  };
  // What follows from a guessed size is in `common_sizes_table`, beside what other sizes give.
  const bool guessed = has_guessed_size(plan);
  if (!guessed || plan.dynamic_shared_bytes > 0 || explanation.grid_size) {
    add(words.block, block_text(plan));
  }
  if (!guessed && !is_beside(plan) && !explanation.register_rounding.empty()) {
    add("registers", explanation.register_rounding);
  }
  if (plan.best_block_size) {
    add("best size", best_text(explanation));
  }
  add("largest size", counted(plan.max_block_size.value_or(0), "thread"));
  if (explanation.grid_size) {
    add("grid", grid_text(explanation));
  }
  if (explanation.resident_blocks && !guessed) {
    add("whole GPU", whole_gpu_text(explanation));
  }
  if (explanation.max_active_clusters && !guessed) {
    add("clusters at once", clusters_text(explanation));
  }
  if (const auto carveout = explanation.budget->carveout_percent;
      carveout && *carveout < 100 && uses_shared_memory(explanation)) {
    add("carveout",
        fmt::format("{}% is enough{}, and leaves the most for L1", *carveout,
                    rests_on(plan, {"dynamic_shared_bytes"}) ? " without dynamic shared memory"
                                                             : ""));
  }
  if (plan.compiler_waves_per_simd && !guessed) {
    add("LLVM's figure", counted(*plan.compiler_waves_per_simd, "wave") + " per SIMD");
  }
  if (plan.estimated_bandwidth_gbps) {
    add("bandwidth", fmt::format("{:.0f} GB/s, a rough estimate: peak × occupancy × intensity",
                                 *plan.estimated_bandwidth_gbps));
  }
  return table;
}

Table common_sizes_table(const Explanation& explanation) {
  const Plan& plan = explanation.plan;
  const Vocabulary words = words_for(plan);
  Table table{{{"threads", Content::number},
               {"occupancy", Content::number},
               {fmt::format("{}s per {}", words.block, words.sm), Content::number},
               {"whole GPU", Content::number},
               {"limited by"}}};
  for (const SizeOutcome& size : explanation.common_sizes) {
    const bool fails = size.blocks_per_sm == 0;
    const Style style = size.block_size == plan.block_size ? Style::strong : Style::plain;
    table.rows.push_back(
        {{grouped(size.block_size), style},
         fails ? Cell(is_beside(plan) ? "no room" : "fails", Style::bad)
               : Cell(percent(size.occupancy), style),
         fails ? "" : grouped(size.blocks_per_sm),
         figure_text(size.resident_blocks, ""),
         size.limiters.empty() ? "the grid" : join(labels_of(size.limiters, plan.vendor), ", ")});
  }
  return table;
}

std::vector<Advice> advice_to_show(const Explanation& explanation) {
  std::vector<Advice> advice = explanation.advice;
  std::erase_if(advice, [&](const Advice& one) {
    return std::ranges::count(explanation.plan.caveats, one.message, &Caveat::message) > 0;
  });
  return advice;
}

void write_explanation(const Explanation& explanation, ChartChoice charts, Page& page,
                       const Kernel* kernel) {
  write_verdict(explanation.plan, page);
  if (explanation.plan.launchable() == true) {
    page.gap();
    page.table(explanation.common_sizes.empty() ? resources_table(explanation)
                                                : common_sizes_table(explanation),
               2);
    page.gap();
    page.table(facts_table(explanation), 2);
  }
  if (kernel != nullptr) {
    page.gap();
    write_launch_sites(*kernel, explanation, page);
    for (const SourceSection& section : source_sections) {
      page.gap();
      section.write(*kernel, explanation, page);
    }
  }
  page.gap();
  bool offers_bounds = false;
  for (const Advice& advice : advice_to_show(explanation)) {
    page.item(advice.parts, advice.priority == Priority::info ? Style::faint : Style::plain);
    offers_bounds = offers_bounds || advice.parts.paste.starts_with("__launch_bounds__");
  }
  if (kernel != nullptr && offers_bounds) {
    page.item(template_warning(*kernel), Style::faint);
  }
  write_charts(explanation, charts, page);
}

void write_calculation(const Calculation& result, ValueWriter& out) {
  if (result.kernel.origin == Origin::numbers) {
    out.members(resource_fields(), result.kernel);
  } else {
    write_kernel_members(result.kernel, demangle(result.kernel.name), out);
  }
  out.members(plan_fields(), result.explanation.plan);
  out.members(explanation_fields(), result.explanation);
  if (result.kernel.origin != Origin::numbers) {
    out.members(cause_fields(), result.explanation.causes);
  }
}

} // namespace warpfit::detail

void warpfit::write_explained(const Report& report, const OutputOptions& options,
                              const Writer& out) {
  using namespace detail;
  const auto write_row = [&](std::size_t row, ValueWriter& to) {
    write_calculation(row < report.kernels.size()
                          ? Calculation{report.kernels[row], explain(report, row)}
                          : Calculation{},
                      to);
  };
  const auto rows = std::views::iota(std::size_t{0}, report.kernels.size());
  const auto write_json = [&](JsonWriter& json) {
    write_scan_status(report.complete, report.diagnostics, json);
    json.objects("kernels", rows, [&](std::size_t row) { write_row(row, json); });
  };
  const ChartChoice charts = options.charts ? ChartChoice::all : ChartChoice::none;
  write_document({.what = "a report",
                  .page = [&](Page& page) { write_explained_page(report, charts, page); },
                  .json = write_json,
                  .json_depth = 4,
                  .csv = [&](const Writer& to) { write_csv(rows, write_row, to); },
                  .html = [&](const Writer& to) { write_html(report, to); }},
                 options, out);
}
