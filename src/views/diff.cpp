// What `warpfit diff` prints.
#include "views/web/web.hpp"

namespace warpfit {
namespace {

using namespace detail;

/// Demangles each distinct name once: a kernel is listed for every architecture.
class Names {
public:
  std::string_view operator()(const Kernel& kernel) {
    const auto [entry, is_new] = demangled_.try_emplace(kernel.name);
    if (is_new) {
      entry->second = demangle(kernel.name);
    }
    return entry->second;
  }

private:
  std::unordered_map<std::string_view, std::string> demangled_;
};

/// What a plan says of the size that was compared.
const std::vector<Field<Plan>>& compared_fields() {
  static const auto fields =
      fields_named(plan_fields(), {"block_size", "dynamic_shared_bytes", "launchable",
                                   "blocks_per_sm", "warps_per_sm", "occupancy", "limiters"});
  return fields;
}

void write_side(std::string_view name, const PlannedKernel& side, ValueWriter& json) {
  json.object(name, [&] {
    json.member("name", side.kernel.name);
    json.member("file", side.kernel.file);
    json.members(resource_fields(), side.kernel);
    json.members(compared_fields(), side.plan);
  });
}

void write_size(std::string_view name, const SizeComparison::Side& side, ValueWriter& json) {
  json.object(name, [&] {
    json.member("block_size", side.block_size);
    json.member("blocks_per_sm", side.blocks_per_sm);
    json.member("warps_per_sm", side.warps_per_sm);
    json.member("occupancy", side.occupancy);
  });
}

/// What JSON and CSV both lead with.
void write_identity(const PlannedKernel& shown, Names& names, ValueWriter& out) {
  out.member("name", shown.kernel.name);
  out.member("demangled", names(shown.kernel));
  out.member_or_null("arch", shown.kernel.arch);
  out.member_or_null("gpu", shown.plan.gpu);
  out.member("file", shown.kernel.file);
}

void write_change(const Change& change, Names& names, ValueWriter& json) {
  write_identity(change.after, names, json);
  json.member("effect", name_of(change.effect));
  json.member("message", change.message);
  json.list("regressions", change.regressions, [&](const auto& found) { json.text(found.code); });
  json.list("differences", change.differences, [&](const auto& found) { json.text(found.field); });
  json.member("block_size_source", change.block_size_source);
  json.objects("sizes", change.sizes, [&](const SizeComparison& size) {
    write_size("before", size.before, json);
    write_size("after", size.after, json);
  });
  write_side("before", change.before, json);
  write_side("after", change.after, json);
}

/// One row for each changed, added and removed kernel.
void write_diff_csv(const Diff& diff, const Writer& out) {
  const std::vector<KernelField> resources = fields_named(
      resource_fields(), {"registers", "static_shared_bytes", "stack_bytes", "spill_bytes",
                          "barriers", "launch_bound", "sgprs", "vgpr_spills", "sgpr_spills"});
  Names names;
  const auto write_row = [&](const DiffRow& entry, CsvRow& row) {
    const auto write_both = [&](const auto& field, auto part) {
      for (const auto& [name, side] : {std::pair("before", entry.before), {"after", entry.after}}) {
        row.key(fmt::format("{}.{}", name, field.name));
        side != nullptr ? field.write(side->*part, row) : row.null();
      }
    };
    static const PlannedKernel blank;
    row.member("effect", entry.effect);
    write_identity(entry.shown() != nullptr ? *entry.shown() : blank, names, row);
    row.member("message", entry.change != nullptr ? entry.change->message : "");
    std::ranges::for_each(resources, [&](auto& one) { write_both(one, &PlannedKernel::kernel); });
    std::ranges::for_each(compared_fields(),
                          [&](auto& one) { write_both(one, &PlannedKernel::plan); });
  };
  write_csv(diff_rows(diff), write_row, out);
}

constexpr std::size_t terminal_rows = 20;

/// A size that warpfit chose is not one at which a kernel "fails".
std::string occupancy_text(const Plan& plan) {
  return plan.occupancy ? percent(plan.occupancy->fraction()) : "?";
}

Finding finding_of(const Change& change) {
  const std::string was = occupancy_text(change.before.plan);
  const std::string now = occupancy_text(change.after.plan);
  return {&change.after.kernel, change.after.plan.gpu, was == now ? now : was + " → " + now,
          change.message};
}

Finding finding_of(const PlannedKernel& entry) {
  const auto& [kernel, plan, gpu, launch] = entry;
  const Vocabulary words = words_for(plan);
  std::vector<std::string> figures{fmt::format("{} {}s", figure_text(kernel.registers), words.reg)};
  if (kernel.static_shared_bytes > 0) {
    figures.push_back(
        fmt::format("{} bytes of {}", figure_text(kernel.static_shared_bytes), words.shared));
  }
  if (kernel.stack_bytes > 0 || kernel.dynamic_stack) {
    figures.push_back(kernel.dynamic_stack ? "a dynamic stack"
                                           : figure_text(kernel.stack_bytes) + " bytes of stack");
  }
  std::string message = join(figures, ", ");
  if (plan.launchable() == false) {
    message += ": " + limit_text(plan);
  } else if (plan.occupancy) {
    message +=
        fmt::format(": {} at {} threads", counted(plan.occupancy->blocks_per_sm, words.block),
                    figure_text(plan.block_size));
  }
  return {&kernel, plan.gpu, occupancy_text(plan), message};
}

template <class Item>
FindingList list_of(std::string title, std::size_t total, std::span<const Item> items,
                    bool folded) {
  return {std::move(title), total, items.size(),
          [items](std::size_t index) { return finding_of(items[index]); }, folded};
}

std::span<const Change> changes_with(const Diff& diff, Effect effect) {
  return std::ranges::equal_range(diff.changed, effect, {}, &Change::effect);
}

std::string outcome_text(const Diff& diff) {
  const DiffCounts& counts = diff.counts;
  std::vector<std::string> parts;
  for (const auto& [count, label] : {std::pair{counts.regressed, "regressed"},
                                     {counts.unknown, "unknown"},
                                     {counts.improved, "improved"},
                                     {counts.neutral, "with the same occupancy"},
                                     {counts.added, "added"},
                                     {counts.removed, "removed"}}) {
    if (count > 0) {
      parts.push_back(grouped(static_cast<Count>(count)) + " " + label);
    }
  }
  const auto unchanged = static_cast<Count>(counts.unchanged);
  // A kernel can regress on one GPU and improve on another, so it counts on each.
  const std::size_t gpus = diff.options.gpus.size();
  const auto repeats = static_cast<Count>(diff.repeats);
  if (parts.empty() && unchanged == 0) {
    return "nothing was compared";
  }
  if (parts.empty() && gpus < 2) {
    return "no change in " + kernels_with_launches(unchanged - repeats, unchanged);
  }
  if (unchanged > 0) {
    parts.push_back(grouped(unchanged) + " unchanged");
  }
  std::vector<std::string> summed_over;
  if (repeats > 0) {
    summed_over.emplace_back("each kernel's launches");
  }
  if (gpus > 1) {
    summed_over.push_back(fmt::format("{} GPUs", gpus));
  }
  return join(parts, ", ") + (summed_over.empty() ? "" : ", summed over " + listed(summed_over));
}

std::string heading_of(const Diff& diff) {
  return fmt::format("{} → {}: {}{}", diff.before_name, diff.after_name, outcome_text(diff),
                     diff.complete ? "" : " (incomplete)");
}

/// Those that do not apply are empty.
std::vector<std::string> notes_of(const Diff& diff) {
  bool is_swept = false;
  bool assumes_none = false;
  for (const Change& change : diff.changed) {
    is_swept = is_swept || change.sizes.size() > 1;
    assumes_none = assumes_none || rests_on(change.after.plan, {"dynamic_shared_bytes"});
  }
  return {is_swept ? "Where nothing gives the block size, each power of two from 64 to 1,024 is "
                     "compared, and any loss counts."
                   : "",
          assumes_none ? no_shared_note() : ""};
}

void write_text(const Diff& diff, Page& out) {
  const DiffCounts& counts = diff.counts;
  const bool adds_worst =
      std::ranges::count(diff.diagnostics, "added_worst", &Diagnostic::code) > 0;
  FindingsPage page{.heading = heading_of(diff),
                    .notes = notes_of(diff),
                    .diagnostics = diff.diagnostics,
                    .terminal_rows = diff.options.top ? SIZE_MAX : terminal_rows,
                    .how_to_see_all = "--top all lists them"};
  page.lists = {
      list_of("Regressed", counts.regressed, changes_with(diff, Effect::regressed), false),
      list_of("Effect unknown", counts.unknown, changes_with(diff, Effect::unknown), false),
      list_of("Improved", counts.improved, changes_with(diff, Effect::improved), true),
      list_of("Same occupancy", counts.neutral, changes_with(diff, Effect::neutral), true),
      list_of("Added", counts.added, std::span(diff.added), !adds_worst),
      list_of("Removed", counts.removed, std::span(diff.removed), true),
  };
  page.lists.front().style = Style::bad;
  write_findings(page, out);
}

/// The regressions, as `check` would give them.
Check as_check(const Diff& diff) {
  Check check{diff.complete, diff.diagnostics};
  for (const Change& change : diff.changed) {
    for (const auto& [code, message] : change.regressions) {
      check.violations.push_back({code, message, change.after.plan.gpu, change.after.kernel});
    }
  }
  return check;
}

} // namespace

std::vector<detail::DiffRow> detail::diff_rows(const Diff& diff) {
  std::vector<DiffRow> rows;
  rows.reserve(diff.changed.size() + diff.added.size() + diff.removed.size());
  for (const Change& change : diff.changed) {
    rows.push_back({name_of(change.effect), &change.before, &change.after, &change});
  }
  for (const PlannedKernel& side : diff.added) {
    rows.push_back({.effect = "added", .after = &side});
  }
  for (const PlannedKernel& side : diff.removed) {
    rows.push_back({.effect = "removed", .before = &side});
  }
  return rows;
}

void detail::write_members(const Diff& diff, ValueWriter& json) {
  Names names;
  write_scan_status(diff.complete, diff.diagnostics, json);
  json.member("before_name", diff.before_name);
  json.member("after_name", diff.after_name);
  json.object("counts", [&] {
    for (const auto& [name, count] : diff_counts) {
      json.member(name, diff.counts.*count);
    }
  });
  json.objects("changed", diff.changed, [&](const Change& one) { write_change(one, names, json); });
  const auto write_entry = [&](const PlannedKernel& entry) {
    write_kernel_members(entry.kernel, names(entry.kernel), json);
    json.members(plan_fields(), entry.plan);
  };
  json.objects("added", diff.added, write_entry);
  json.objects("removed", diff.removed, write_entry);
}

void write(const Diff& diff, const OutputOptions& options, const Writer& out) {
  detail::write_document(
      {.what = "a diff",
       .page = [&](detail::Page& page) { write_text(diff, page); },
       .json = [&](detail::JsonWriter& json) { write_members(diff, json); },
       .csv = [&](const Writer& to) { write_diff_csv(diff, to); },
       .html = [&](const Writer& to) { write_html(diff, to); },
       .sarif = [&](const Writer& to) { write_sarif(as_check(diff), "warning", to); }},
      options, out);
}

} // namespace warpfit
