// What `warpfit diff` prints.

#include <warpfit/diff.hpp>

#include "output/csv_row.hpp"
#include "output/document.hpp"
#include "output/fields.hpp"
#include "output/findings.hpp"
#include "output/html/data.hpp"
#include "output/json_writer.hpp"
#include "output/plan_text.hpp"
#include "output/sarif.hpp"
#include "plan/caveats.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"
#include "vendor/backend.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

namespace warpfit {
namespace {

using namespace detail;

/// Demangles each distinct name once: a kernel is listed for every architecture.
class Names {
public:
  NamedKernel operator()(const Kernel& kernel) {
    const auto [entry, is_new] = demangled_.try_emplace(kernel.name);
    if (is_new) {
      entry->second = demangle(kernel.name);
    }
    return {&kernel, entry->second};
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

void write_side(std::string_view name, const PlannedKernel& side, JsonWriter& json) {
  json.key(name);
  json.object([&] {
    json.member("name", side.kernel.name);
    json.member("file", side.kernel.file);
    json.members(resource_fields(), side.kernel);
    json.members(std::span(compared_fields()), side.plan);
  });
}

void write_size(std::string_view name, const SizeComparison::Side& side, JsonWriter& json) {
  json.key(name);
  json.object([&] {
    json.member("block_size", side.block_size);
    json.member("blocks_per_sm", side.blocks_per_sm);
    json.member("warps_per_sm", side.warps_per_sm);
    json.member("occupancy", side.occupancy);
  });
}

/// What JSON and CSV both lead with.
void write_identity(const PlannedKernel& shown, Names& names, ValueWriter& out) {
  out.member("name", shown.kernel.name);
  out.member("demangled", names(shown.kernel).demangled);
  out.key("arch");
  out.text_or_null(shown.kernel.arch);
  out.key("gpu");
  out.text_or_null(shown.plan.gpu);
  out.member("file", shown.kernel.file);
}

void write_change(const Change& change, Names& names, JsonWriter& json) {
  write_identity(change.after, names, json);
  json.member("effect", name_of(change.effect));
  json.member("message", change.message);
  json.key("regressions");
  json.list(change.regressions, [&](const Regression& found) { json.text(found.code); });
  json.key("differences");
  json.list(change.differences, [&](const Difference& found) { json.text(found.field); });
  json.key("block_size_source");
  json.text_or_null(change.block_size_source ? name_of(*change.block_size_source) : "");
  json.key("sizes");
  json.list(change.sizes, [&](const SizeComparison& size) {
    json.object([&] {
      write_size("before", size.before, json);
      write_size("after", size.after, json);
    });
  });
  write_side("before", change.before, json);
  write_side("after", change.after, json);
}

void write_counts(const DiffCounts& counts, JsonWriter& json) {
  json.member("regressed", counts.regressed);
  json.member("unknown", counts.unknown);
  json.member("improved", counts.improved);
  json.member("neutral", counts.neutral);
  json.member("added", counts.added);
  json.member("removed", counts.removed);
  json.member("unchanged", counts.unchanged);
}

class CsvDiff {
public:
  explicit CsvDiff(const Writer& out) : out_(&out) {
    for (const std::string_view title :
         {"effect", "name", "demangled", "arch", "gpu", "file", "message"}) {
      row_.text(title);
    }
    for_each_figure([&](const auto& field, auto /*part*/) {
      row_.text("before." + std::string(field.name));
      row_.text("after." + std::string(field.name));
    });
    (*out_)(row_.take_line());
  }

  /// One side may be null.
  void add(std::string_view effect, std::string_view message, const PlannedKernel* before,
           const PlannedKernel* after) {
    row_.text(effect);
    write_identity(after != nullptr ? *after : *before, names_, row_);
    row_.text(message);
    for_each_figure([&](const auto& field, auto part) {
      for (const PlannedKernel* side : {before, after}) {
        side != nullptr ? field.write(side->*part, row_) : row_.null();
      }
    });
    (*out_)(row_.take_line());
  }

private:
  template <class Visit>
  void for_each_figure(Visit visit) const {
    for (const auto& field : resources_) {
      visit(field, &PlannedKernel::kernel);
    }
    for (const auto& field : compared_fields()) {
      visit(field, &PlannedKernel::plan);
    }
  }

  const Writer* out_;
  std::vector<KernelField> resources_ = fields_named(
      resource_fields(), {"registers", "static_shared_bytes", "stack_bytes", "spill_bytes",
                          "barriers", "launch_bound", "sgprs", "vgpr_spills", "sgpr_spills"});
  Names names_;
  CsvRow row_;
};

void write_diff_json(const Diff& diff, JsonWriter& json) {
  Names names;

  json.scan_status(diff.complete, diff.diagnostics);
  json.member("before_name", diff.before_name);
  json.member("after_name", diff.after_name);
  json.key("counts");
  json.object([&] { write_counts(diff.counts, json); });
  json.key("changed");
  json.list(diff.changed,
            [&](const Change& change) { json.object([&] { write_change(change, names, json); }); });
  for (const auto& [name, list] :
       {std::pair{"added", &diff.added}, std::pair{"removed", &diff.removed}}) {
    json.key(name);
    json.list(*list, [&](const PlannedKernel& entry) {
      json.object([&] {
        json.members(identity_fields(), names(entry.kernel));
        json.members(resource_fields(), entry.kernel);
        json.members(plan_fields(), entry.plan);
      });
    });
  }
}

/// One row for each changed, added and removed kernel.
void write_diff_csv(const Diff& diff, const Writer& out) {
  CsvDiff csv(out);
  for (const Change& change : diff.changed) {
    csv.add(name_of(change.effect), change.message, &change.before, &change.after);
  }
  for (const PlannedKernel& entry : diff.added) {
    csv.add("added", "", nullptr, &entry);
  }
  for (const PlannedKernel& entry : diff.removed) {
    csv.add("removed", "", &entry, nullptr);
  }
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
FindingList list_of(std::string title, std::size_t total, std::span<const Item> items) {
  return {std::move(title), Style::strong, true, total, items.size(), [items](std::size_t index) {
            return finding_of(items[index]);
          }};
}

std::span<const Change> changes_with(const Diff& diff, Effect effect) {
  return std::ranges::equal_range(diff.changed, effect, {}, &Change::effect);
}

std::string heading_of(const Diff& diff) {
  const DiffCounts& counts = diff.counts;
  std::vector<std::string> parts;
  for (const auto& [count, label] : {std::pair{counts.regressed, "regressed"},
                                     {counts.unknown, "unknown"},
                                     {counts.improved, "improved"},
                                     {counts.neutral, "changed harmlessly"},
                                     {counts.added, "added"},
                                     {counts.removed, "removed"}}) {
    if (count > 0) {
      parts.push_back(grouped(static_cast<Count>(count)) + " " + label);
    }
  }
  const auto unchanged = static_cast<Count>(counts.unchanged);
  if (unchanged > 0) {
    parts.push_back(parts.empty() ? "no change in " + counted(unchanged, "kernel")
                                  : grouped(unchanged) + " unchanged");
  }
  return fmt::format("{} → {}: {}{}", diff.before_name, diff.after_name,
                     parts.empty() ? "nothing was compared" : join(parts, ", "),
                     diff.complete ? "" : " (incomplete)");
}

std::vector<std::string> notes_of(const Diff& diff) {
  const auto is_swept = [](const Change& change) { return change.sizes.size() > 1; };
  const auto assumes_none = [](const Change& change) {
    return rests_on(change.after.plan, {"dynamic_shared_bytes"});
  };
  std::vector<std::string> notes;
  if (std::ranges::any_of(diff.changed, is_swept)) {
    notes.emplace_back("Where nothing gives the block size, each power of two from 64 to 1,024 is "
                       "compared, and any loss counts.");
  }
  if (std::ranges::any_of(diff.changed, assumes_none)) {
    notes.emplace_back("Where nothing gives the dynamic shared memory, figures assume none and are "
                       "upper bounds.");
  }
  return notes;
}

void write_text(const Diff& diff, Page& out) {
  const DiffCounts& counts = diff.counts;
  FindingsPage page;
  page.heading = heading_of(diff);
  page.lists = {
      list_of("Regressed", counts.regressed, changes_with(diff, Effect::regressed)),
      list_of("Effect unknown", counts.unknown, changes_with(diff, Effect::unknown)),
      list_of("Improved", counts.improved, changes_with(diff, Effect::improved)),
      list_of("Changed harmlessly", counts.neutral, changes_with(diff, Effect::neutral)),
      list_of("Added", counts.added, std::span(diff.added)),
      list_of("Removed", counts.removed, std::span(diff.removed)),
  };
  page.lists.front().style = Style::bad;
  const auto warns = [&](std::string_view code) {
    return std::ranges::count(diff.diagnostics, code, &Diagnostic::code) > 0;
  };
  page.lists[0].folded = page.lists[1].folded = false;
  page.lists[4].folded = !warns("added_worst");
  page.notes = notes_of(diff);
  page.diagnostics = &diff.diagnostics;
  page.terminal_rows = diff.options.top ? SIZE_MAX : terminal_rows;
  page.how_to_see_all = "--top all lists them";
  write_findings(page, out);
}

/// The regressions, as `check` would give them.
Check as_check(const Diff& diff) {
  Check check;
  check.complete = diff.complete;
  check.diagnostics = diff.diagnostics;
  for (const Change& change : diff.changed) {
    for (const Regression& regression : change.regressions) {
      CheckViolation& violation = check.violations.emplace_back();
      violation.code = regression.code;
      violation.message = regression.message;
      violation.gpu = change.after.plan.gpu;
      violation.kernel = change.after.kernel;
    }
  }
  return check;
}

} // namespace

void write(const Diff& diff, const OutputOptions& options, const Writer& out) {
  detail::write_document(
      {.what = "a diff",
       .page = [&](detail::Page& page) { write_text(diff, page); },
       .json = [&](detail::JsonWriter& json) { write_diff_json(diff, json); },
       .csv = [&](const Writer& to) { write_diff_csv(diff, to); },
       .html = [&](const Writer& to) { write_html(diff, to); },
       .sarif = [&](const Writer& to) { write_sarif(as_check(diff), "warning", to); }},
      options, out);
}

} // namespace warpfit
