// What `warpfit sweep` prints.
#include "views/view.hpp"

namespace warpfit {
namespace detail {
namespace {

/// Empty where the kernel is best as it is written.
std::string_view best_line(const KernelSweep& sweep) {
  return sweep.best ? sweep.steps.at(*sweep.best).launch_bounds : std::string_view();
}

void write_step(const SweepStep& step, ValueWriter& json) {
  json.member("register_cap", step.register_cap);
  json.member_or_null("launch_bounds", step.launch_bounds);
  json.member("spills_to_shared", step.spills_to_shared);
  json.member("code_bytes", step.kernel.code_bytes);
  json.members(resource_fields(), step.kernel);
  json.members(plan_fields(), step.plan);
}

void write_sweep_csv(const Sweep& result, const Writer& out) {
  std::vector<std::pair<SweepStep, bool>> steps;
  for (const KernelSweep& sweep : result.kernels) {
    for (const SweepStep& step : sweep.steps) {
      steps.emplace_back(step, sweep.estimate);
    }
  }
  const auto write_row = [](const std::pair<SweepStep, bool>& entry, ValueWriter& row) {
    const auto& [step, estimate] = entry;
    row.members(identity_fields(), NamedKernel{&step.kernel, demangle(step.kernel.name)});
    row.member("register_cap", step.register_cap);
    row.members(resource_fields(), step.kernel);
    row.members(plan_fields(), step.plan);
    row.member_or_null("launch_bounds", step.launch_bounds);
    row.member("estimate", estimate);
  };
  write_csv(steps, write_row, out);
}

std::vector<Cell> row_of(const SweepStep& step) {
  const std::optional<Occupancy>& occupancy = step.plan.occupancy;
  return {step.register_cap ? grouped(*step.register_cap) : "none",
          figure_text(step.kernel.registers),
          occupancy ? grouped(occupancy->blocks_per_sm) : "?",
          occupancy_cell(step.plan),
          {figure_text(spilled_bytes(step.kernel)),
           spills(step.kernel) ? Style::warning : Style::plain},
          {step.spills_to_shared ? "yes" : "", Style::warning},
          figure_text(step.kernel.stack_bytes),
          limit_text(step.plan),
          step.launch_bounds};
}

Message sweep_verdict(const KernelSweep& sweep) {
  const SweepStep& written = sweep.steps.at(0);
  const Vocabulary words = words_for(written.plan);
  if (sweep.best > 0U) {
    const SweepStep& best = sweep.steps.at(*sweep.best);
    const std::string size =
        best.plan.block_size_source == BlockSizeSource::best
            ? ", if it never runs with over " + counted(*best.plan.block_size, "thread")
            : "";
    return with_line(fmt::format("{} without spills, at {}{}",
                                 sweep.estimate ? "Estimated best" : "Best",
                                 counted(best.plan.occupancy->blocks_per_sm, words.block), size),
                     {best.before_pasting, best.launch_bounds});
  }
  if (written.kernel.reconfigures_registers) {
    return "Not swept: under other bounds, setmaxnreg could wait for ever.";
  }
  if (sweep.steps.size() == 1) {
    return words.fill("No {register} cap was found that gains a {block} of this size.");
  }
  if (spills(written.kernel)) {
    return "It spills as it is written, and under every bound that was tried.";
  }
  return fmt::format("No cap gains a {} without spills{}.", words.block,
                     sweep.estimate ? ", by this estimate; its source may do better" : "");
}

Message other_size_verdict(const KernelSweep& sweep) {
  const SweepStep& other = *sweep.other_size;
  const Vocabulary words = words_for(other.plan);
  return with_line(
      fmt::format(
          "{} per {}{} would keep {} resident, not {}, with no {}spills. The size must suit the "
          "kernel's code and its launch",
          counted(*other.plan.block_size, "thread"), words.block,
          other.register_cap
              ? ", at " + counted(other.kernel.registers.value_or(0), words.reg) + ","
              : "",
          counted(other.plan.occupancy->warps_per_sm, words.warp),
          sweep.steps.at(sweep.best.value_or(0)).plan.occupancy.value_or(Occupancy{}).warps_per_sm,
          spilled_bytes(other.kernel) == 0 ? "" : "more "),
      {other.before_pasting, other.launch_bounds});
}

void write_kernel(const KernelSweep& sweep, const std::string& name, Page& page) {
  const Plan& plan = sweep.steps.at(0).plan;
  page.title(name);
  const Vocabulary words = words_for(plan);
  const bool chosen = plan.block_size_source == BlockSizeSource::best;
  page.paragraph(
      gpu_label(plan) +
      (plan.block_size ? words.fill(", {block}s of ") + counted(*plan.block_size, "thread") : "") +
      (plan.block_size && chosen ? " (the best size as written; set yours with --block)" : ""));
  Table table{{{"cap", Content::number},
               {words.fill("{register}s"), Content::number},
               {words.fill("{block}s"), Content::number},
               {"occupancy", Content::number},
               {"spill bytes", Content::number},
               {"to shared"},
               {words.fill("{stack} bytes"), Content::number, 1},
               {"limited by", Content::text, 2},
               {"ask for it with", Content::code}}};
  std::ranges::transform(sweep.steps, std::back_inserter(table.rows), row_of);
  page.table(table, 2);
  if (!best_line(sweep).empty()) {
    page.item(template_warning(sweep.steps.at(0).kernel), Style::warning);
  }
  page.item(sweep_verdict(sweep), Style::strong);
  page.item(sweep.other_size ? other_size_verdict(sweep) : "");
}

void write_page(const Sweep& result, Page& page) {
  std::vector<std::string_view> stored;
  bool assumes_none = false;
  for (const KernelSweep& sweep : result.kernels) {
    stored.emplace_back(sweep.steps.at(0).kernel.name);
    assumes_none = assumes_none || rests_on(sweep.steps.at(0).plan, {"dynamic_shared_bytes"});
  }
  if (stored.empty()) {
    return;
  }
  const KernelSweep& first = result.kernels.front();
  page.paragraph(
      fmt::format(
          "{} by {}{}.{} Each line is for one architecture. More blocks need not be faster: time "
          "the candidates.",
          first.estimate ? "Estimates, from PTX recompiled at each cap" : "Recompiled from source",
          result.compiler, assumes_none ? ", assuming no dynamic shared memory" : "",
          first.estimate ? " Bounds change the PTX too, so sweep the .cu file for true figures."
                         : ""),
      first.estimate ? Style::warning : Style::faint);
  const std::vector<std::string> names = short_names(stored, page.width());
  for (std::size_t index = 0; index < names.size(); ++index) {
    write_kernel(result.kernels[index], names[index], page);
  }
}

} // namespace

void write_members(const Sweep& result, ValueWriter& json) {
  write_scan_status(result.complete, result.diagnostics, json);
  json.member_or_null("compiler", result.compiler);
  json.objects("kernels", result.kernels, [&](const KernelSweep& sweep) {
    const SweepStep& first = sweep.steps.at(0);
    json.member("name", first.kernel.name);
    json.member("demangled", demangle(first.kernel.name));
    json.member("file", first.kernel.file);
    json.member("gpu", first.plan.gpu);
    json.member("estimate", sweep.estimate);
    json.member_or_null("best", best_line(sweep));
    json.objects("steps", sweep.steps, [&](const SweepStep& step) { write_step(step, json); });
    json.key("other_size");
    sweep.other_size ? json.object([&] { write_step(*sweep.other_size, json); }) : json.null();
  });
}

} // namespace detail

void write(const Sweep& result, const OutputOptions& options, const Writer& out) {
  detail::write_document(
      {.what = "a sweep",
       .page = [&](detail::Page& page) { detail::write_page(result, page); },
       .json = [&](detail::JsonWriter& json) { detail::write_members(result, json); },
       .json_depth = 4,
       .csv = [&](const Writer& to) { detail::write_sweep_csv(result, to); }},
      options, out);
}

} // namespace warpfit
