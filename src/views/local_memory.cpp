// A kernel's spills and local arrays, by source line.
#include "views/view.hpp"

#include "os/path.hpp"
#include "support/lists.hpp"

namespace warpfit::detail {
namespace {

constexpr std::size_t most_lines = 10;
constexpr std::size_t most_inlined_lines = 3;

/// The innermost line that the user can change: those of a toolkit's headers come second.
const SourceLine* inlined_line(const LocalMemorySite& site) {
  const SourceLine* own = nullptr;
  for (const SourceLine& line : site.inlined_from) {
    own = os::is_absolute(line.file) ? own : &line;
  }
  return own != nullptr || site.inlined_from.empty() ? own : &site.inlined_from.back();
}

/// The sites that share a line, added up.
struct LineTotal : LocalMemorySite {
  std::vector<LocalMemorySite> inlined; ///< Those from inlined calls, each at its `inlined_line`.
};

/// In loops first, then the largest.
std::vector<LineTotal> totals_by_line(std::span<const LocalMemorySite> sites) {
  std::map<std::tuple<LocalMemoryKind, bool, std::string_view, std::optional<int>>, std::size_t> at;
  std::vector<LineTotal> totals;
  for (const LocalMemorySite& site : sites) {
    const auto [entry, is_new] =
        at.try_emplace({site.kind, site.in_loop, site.file, site.line}, totals.size());
    LineTotal& total = is_new ? totals.emplace_back(LineTotal{site}) : totals[entry->second];
    total.store_bytes += is_new ? 0 : site.store_bytes;
    total.load_bytes += is_new ? 0 : site.load_bytes;
    if (const SourceLine* line = inlined_line(site)) {
      total.inlined.push_back(
          {*line, site.kind, {}, site.store_bytes, site.load_bytes, site.in_loop});
    }
  }
  sort_stably(totals, std::greater<>(), [](const LineTotal& total) {
    return std::pair(total.in_loop, total.store_bytes + total.load_bytes);
  });
  return totals;
}

/// The totals, or why they are unknown. Empty for a kernel that has no local memory to explain.
std::string local_memory_summary(const Kernel& kernel) {
  const bool uses_any = kernel.stack_bytes > 0 || kernel.dynamic_stack || kernel.spill_bytes > 0 ||
                        kernel.least_spill_bytes || !kernel.local_memory.empty();
  if (!uses_any || kernel.vgpr_spills) { // Spills that are counted in registers have no sites.
    return "";
  }
  if (kernel.spill_bytes > 0) {
    return fmt::format("It spills {} of stores{}.", counted(*kernel.spill_bytes, "byte"),
                       kernel.spill_load_bytes
                           ? fmt::format(" and {} of loads", grouped(*kernel.spill_load_bytes))
                           : "");
  }
  if (kernel.least_spill_bytes > 0) {
    return fmt::format("It spills at least {} of stores.",
                       counted(*kernel.least_spill_bytes, "byte"));
  }
  if (!kernel.spill_bytes) {
    return fmt::format("Its spills are unknown: {}.", backend_of(kernel.vendor).why_no_spills);
  }
  return std::ranges::count(kernel.local_memory, LocalMemoryKind::shared_spill,
                            &LocalMemorySite::kind) > 0
             ? "It spills only to shared memory, which its static shared memory includes."
             : "It does not spill: its stack holds local arrays, or the arguments of calls.";
}

Table local_memory_table(const Kernel& kernel, std::vector<LineTotal> lines) {
  Table table{{{"stores", Content::number},
               {"loads", Content::number},
               {"of"},
               {"where"},
               {"", Content::source}}};
  const bool only_spills = std::ranges::all_of(
      lines, [](const LineTotal& line) { return line.kind == LocalMemoryKind::spill; });
  lines.resize(std::min(lines.size(), most_lines));
  for (const LineTotal& line : lines) {
    const std::string_view kind =
        pick(line.kind, {only_spills ? "" : "spill",
                         kernel.spill_bytes ? "other" : "spill or other", "shared spill"});
    table.rows.push_back({grouped(line.store_bytes),
                          grouped(line.load_bytes),
                          std::string(kind),
                          {short_place(line) + (line.in_loop ? ", in a loop" : ""),
                           line.in_loop ? Style::strong : Style::plain},
                          line.text});
    std::vector<LineTotal> inner = totals_by_line(line.inlined);
    inner.resize(std::min(inner.size(), most_inlined_lines));
    for (const LineTotal& part : inner) {
      table.rows.push_back({{fmt::format("({})", grouped(part.store_bytes)), Style::faint},
                            {fmt::format("({})", grouped(part.load_bytes)), Style::faint},
                            "",
                            {"└ " + short_place(part), Style::faint},
                            {part.text, Style::faint}});
    }
  }
  return table;
}

} // namespace

std::string short_place(const SourceLine& place) {
  if (!place.line) {
    return "code without a line";
  }
  const std::size_t cut = place.file.rfind('/', place.file.rfind('/') - 1);
  const bool shortened = os::is_absolute(place.file) && cut > 1 && cut < place.file.size();
  return fmt::format("{}:{}", shortened ? "…" + place.file.substr(cut) : place.file, *place.line);
}

void write_local_memory(const Kernel& kernel, const Explanation& explanation, Page& page) {
  const std::string summary = local_memory_summary(kernel);
  if (summary.empty()) {
    return;
  }
  if (!kernel.has_lines) {
    page.paragraph(summary + (kernel.origin == Origin::log
                                  ? " To see where, explain a binary built with -lineinfo."
                                  : " To see where, build with -lineinfo."));
    return;
  }
  page.paragraph(summary);
  if (explanation.local_memory && !explanation.local_memory->empty()) {
    const std::vector<LineTotal> lines = totals_by_line(*explanation.local_memory);
    const Count hidden = std::ssize(lines) - static_cast<Count>(most_lines);
    page.table(local_memory_table(kernel, lines), 2);
    page.paragraph("Bytes count instructions, however often they run." +
                       (hidden > 0 ? ' ' + rest_text(hidden, "place") : ""),
                   Style::faint);
  }
}

} // namespace warpfit::detail
