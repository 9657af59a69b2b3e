// One kernel as the pages show it. Every figure and sentence is made here, so that the JavaScript
// in web/view only lays them out. web/view/types.d.ts describes the same parts.
#include "views/web/web.hpp"

namespace warpfit::detail {
namespace {

template <class Write>
void add_written(View& view, std::string_view name, const Write& write) {
  const std::size_t start = view.json.size();
  append_as(view.json, write);
  view.parts.push_back({name, start, view.json.size() - start});
}

template <class T>
void add_part(View& view, std::string_view name, const T& value) {
  add_written(view, name, [&](ValueWriter& out) { out.value(value); });
}

/// A list of unlike values, which the page takes by position.
template <class... Values>
void write_tuple(ValueWriter& out, const Values&... values) {
  out.begin_list();
  (out.value(values), ...);
  out.end_list();
}

void add_figures(const Kernel& kernel, const Plan& plan, View& view) {
  const auto add = [&](std::string_view name, const auto& value) { add_part(view, name, value); };
  const auto figure = [&](auto member) {
    return plan.occupancy ? std::optional(std::invoke(member, *plan.occupancy)) : std::nullopt;
  };
  add("arch", terminal_text(kernel.arch));
  add("registers", kernel.registers);
  add("padded_registers",
      plan.padded_registers ? figure(&Occupancy::allocated_registers) : std::nullopt);
  add("static_shared_bytes", kernel.static_shared_bytes);
  add("stack_bytes", kernel.stack_bytes);
  add("dynamic_stack", kernel.dynamic_stack);
  add("wave_size", kernel.wave_size);
  add("spills", spill_text(kernel));
  add("spilled_bytes", spilled_bytes(kernel));
  add("marks", marks_of(kernel, plan));
  add("caveats", plan.caveats);
  add("uses", resources_text(kernel));
  add("gpu", terminal_text(plan.gpu));
  add("gpu_label", terminal_text(gpu_label(plan)));
  add("verdict", terminal_text(verdict_text(plan)));
  add("limit", limit_text(plan));
  add("assumptions", assumptions_text(plan));
  add("launchable", plan.launchable());
  add("block_size", plan.block_size);
  add("dynamic_shared_bytes", plan.dynamic_shared_bytes);
  add("blocks_per_sm", figure(&Occupancy::blocks_per_sm));
  add("warps_per_block", figure(&Occupancy::warps_per_block));
  add("warps_per_sm", figure(&Occupancy::warps_per_sm));
  add("max_warps_per_sm", figure(&Occupancy::max_warps_per_sm));
  add("occupancy", figure(&Occupancy::fraction));
  add("percent", occupancy_cell(plan).text);
  add("mark", mark_of(certainty_of(plan)));
  add("block_text", block_size_text(plan));
  add("guess", has_guessed_size(plan) ? guess_text(plan) : "");
}

void add_cards(const Kernel& kernel, const Explanation& explanation, View& view) {
  const Plan& plan = explanation.plan;
  const auto add_list = [&](std::string_view name, const auto& items, auto write_item) {
    add_written(view, name, [&](ValueWriter& out) {
      out.list(items, [&](const auto& item) { write_item(item, out); });
    });
  };
  add_written(view, "sizes", [&](auto& out) { write_table(common_sizes_table(explanation), out); });
  add_list("problems", plan.problems, [](const Problem& problem, ValueWriter& out) {
    out.object([&] {
      out.member("error", error_text(problem));
      out.member("message", problem.message);
      out.member("prose", problem.cure.prose);
      out.member("paste", problem.cure.paste);
    });
  });
  add_list("resources", explanation.resources, [&](const ResourceUse& use, ValueWriter& out) {
    // With no block size there is no use per block.
    if (plan.occupancy && plan.block_size) {
      write_tuple(out, label_of(use.resource, plan.vendor), use.per_block, use.per_sm,
                  plan.occupancy->limits[use.resource], plan.occupancy->limited_by(use.resource));
    }
  });
  add_list("facts", (plan.launchable() == true ? facts_table(explanation) : Table{}).rows,
           [](auto& row, ValueWriter& out) { write_tuple(out, row[0].text, row[1].text); });
  add_list("advice", advice_to_show(explanation), [](const Advice& advice, ValueWriter& out) {
    write_tuple(out, advice.priority, advice.parts.prose, advice.parts.paste);
  });
  add_list("sections", source_sections, [&](const SourceSection& section, ValueWriter& out) {
    out.object([&] {
      out.member("title", section.title);
      out.key("blocks");
      write_blocks([&](Page& page) { section.write(kernel, explanation, page); }, out);
    });
  });
}

/// A curve and its present `x` are two parts, so that kernels which lie on one curve share it.
void add_chart(const Explanation& explanation, Chart Charts::* which, std::string_view curve,
               std::string_view now, View& view) {
  const Chart* chart = explanation.charts ? &((*explanation.charts).*which) : nullptr;
  add_written(view, curve, [&](ValueWriter& out) {
    if (chart == nullptr || chart->points.empty()) {
      out.null();
      return;
    }
    out.list(chart->points, [&](const Chart::Point& point) {
      write_tuple(out, point.x, point.blocks_per_sm, point.occupancy, percent(point.occupancy));
    });
  });
  add_part(view, now, chart != nullptr ? std::optional(chart->present) : std::nullopt);
}

} // namespace

View make_view(const Kernel& kernel, const Explanation& explanation) {
  View view;
  const Vocabulary words = words_for(explanation.plan);
  add_written(view, "words", [&](ValueWriter& out) {
    out.object([&] {
      out.member("block", words.block);
      out.member("warp", words.warp);
      out.member("sm", words.sm);
      out.member("register", words.reg);
      out.member("shared", words.shared);
      out.member("stack", words.stack);
      out.member("shared_title", words.titles.shared);
    });
  });
  add_figures(kernel, explanation.plan, view);
  add_cards(kernel, explanation, view);
  add_chart(explanation, &Charts::block_size, "block_curve", "block_now", view);
  add_chart(explanation, &Charts::registers, "register_curve", "register_now", view);
  add_chart(explanation, &Charts::shared_memory, "shared_curve", "shared_now", view);
  return view;
}

} // namespace warpfit::detail
