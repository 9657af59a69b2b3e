// A report's table of kernels.
#include "views/report.hpp"

#include "names/pattern.hpp"
#include "plan/planner.hpp"
#include "support/parallel.hpp"

#include <ranges>
#include <unordered_set>

namespace warpfit::detail {
namespace {

constexpr std::size_t table_file_width = 24;
/// The cell of a GPU on which a line has no code.
constexpr std::string_view absent_cell = "–";

/// What stands beside each GPU's percentage, where those alone would mislead.
enum class Resident : std::uint8_t { none, warps, threads };

int warp_size_of(const ReportRow& row) { return row.kernel->wave_size.value_or(32); }

/// What one GPU's code can have and another's not.
struct CellMark {
  std::string_view sign;
  bool (*applies)(const KernelResources&);
  const char* legend;
};
constexpr std::array cell_marks{
    CellMark{"!", spills, "! marks code that spills."},
    CellMark{"*", [](const KernelResources& code) { return code.origin == Origin::compiled_here; },
             "* marks figures that were compiled here, from PTX."}};

/// The columns that a narrow page can spare, the most needed first. Those before `blocks` are
/// spared only where each GPU has a column.
enum class Spare : std::uint8_t {
  never,
  num_warps,
  block_size,
  dynamic,
  stack,
  shared,
  limit,
  blocks,
  file,
  sgprs,
  from,
};

struct KernelColumn {
  std::string title;
  Content kind;
  std::function<Cell(const KernelLine&)> cell;
  Spare spare = Spare::never;
  std::string_view dull = {}; ///< The column is left out if no cell says more than this.
  bool spreads = false;
};

/// Names that one GPU has more than once, as a Triton cache has: their files tell them apart.
std::unordered_set<std::string_view> repeated_names(const Report& report) {
  std::set<std::pair<std::string_view, std::uint32_t>> seen;
  std::unordered_set<std::string_view> repeated;
  for (std::size_t row = 0; row < report.kernels.size(); ++row) {
    if (!seen.emplace(report.kernels[row].name, report.gpu_of.at(row)).second) {
      repeated.insert(report.kernels[row].name);
    }
  }
  return repeated;
}

/// Makes a cell from the text of the row with the least `number` to that of the row with the most.
template <class Number, class Text>
auto range_cell(Number number, Text text) {
  return [=](const KernelLine& line) -> std::string {
    const auto [least, most] = std::ranges::minmax(line, {}, number);
    std::string low = text(least);
    const std::string high = line.size() > 1 ? text(most) : low;
    return low == high ? std::move(low) : (low.empty() ? "0" : low) + "–" + high;
  };
}

template <class Number>
auto figures_cell(Number number, const char* unknown = "?") {
  return range_cell(number, [=](auto& row) { return figure_text(number(row), unknown); });
}

/// Makes a cell of the distinct texts that are not empty, as far as `most` of them.
template <class Text>
auto texts_cell(Text text, std::size_t most, Style style = Style::plain) {
  return [=](const KernelLine& line) {
    std::vector<std::string> found;
    for (const ReportRow& row : line) {
      if (std::string one = text(row); !one.empty() && std::ranges::count(found, one) == 0) {
        found.push_back(found.size() < most ? std::move(one) : std::string(name_gap));
      }
      if (found.size() > most) {
        break;
      }
    }
    return Cell(join(found, "; "), style);
  };
}

/// Its stored name, or its template's.
std::string name_cell(const KernelLine& line) {
  const std::string& first = line.front().kernel->name;
  if (std::ranges::all_of(std::span(line).subspan(1),
                          [&](auto& row) { return row.kernel->name == first; })) {
    return first;
  }
  const KernelName parsed = parse_stored(first);
  return parsed.arguments().empty() ? first : kernel_labels(parsed).group;
}

std::string block_sizes_cell(const KernelLine& line) {
  const auto size = [](auto& row) { return row.plan->block_size; };
  const auto text = [&](auto& row) { return size(row) ? std::to_string(*size(row)) : "?"; };
  const bool guessed =
      std::ranges::any_of(line, [](auto& row) { return has_guessed_size(*row.plan); });
  return range_cell(size, text)(line) + (guessed ? "?" : "");
}

double fraction_or(double unknown, const ReportRow& row) {
  return row.plan->occupancy ? row.plan->occupancy->fraction() : unknown;
}

Cell occupancies_cell(const KernelLine& line) {
  Count failing = 0;
  Certainty certainty = Certainty::known;
  for (const ReportRow& row : line) {
    failing += row.plan->problems.empty() ? 0 : 1;
    certainty = std::max(certainty, certainty_of(*row.plan));
  }
  if (failing > 0) {
    const bool all_fail = failing == std::ssize(line);
    return {all_fail ? "fails" : fmt::format("{} of {} fail", failing, line.size()), Style::bad};
  }
  const auto [least, most] =
      std::ranges::minmax(line, {}, [](auto& row) { return fraction_or(-1, row); });
  Cell cell = occupancy_cell(*least.plan);
  if (const std::string high = line.size() > 1 ? occupancy_cell(*most.plan).text : cell.text;
      high != cell.text) {
    std::erase(cell.text, '%');
    cell.text += "–" + high;
  }
  return marked(cell, certainty);
}

/// The same for one of several GPUs, with what else differs between them.
Cell gpu_cell(KernelLine line, std::size_t gpu, Resident shown) {
  std::erase_if(line, [&](auto& row) { return row.gpu != gpu; });
  if (line.empty()) {
    return {std::string(absent_cell), Style::faint};
  }
  Cell cell = occupancies_cell(line);
  if (shown != Resident::none &&
      std::ranges::all_of(line, [](auto& row) { return row.plan->launchable() == true; })) {
    const auto resident = [=](auto& row) {
      return std::optional(row.plan->occupancy->warps_per_sm *
                           (shown == Resident::threads ? warp_size_of(row) : 1));
    };
    cell.text += " (" + figures_cell(resident)(line) + ")";
  }
  for (const CellMark& mark : cell_marks) {
    if (std::ranges::any_of(line, [&](auto& row) { return mark.applies(*row.kernel); })) {
      cell.text.insert(0, std::string(mark.sign) + " ");
    }
  }
  return cell;
}

/// Of the row with the lowest occupancy.
std::string limit_cell(const KernelLine& line) {
  const ReportRow lowest =
      std::ranges::min(line, {}, [](auto& row) { return fraction_or(2, row); });
  // With every warp slot taken, whatever else ties is no news.
  return fraction_or(0, lowest) >= 1 ? std::string(label_of(Resource::warps, lowest.plan->vendor))
                                     : limit_text(*lowest.plan);
}

std::string registers_text(const ReportRow& row) {
  const Plan& plan = *row.plan;
  return figure_text(row.kernel->registers) +
         (plan.padded_registers ? fmt::format(" ({})", plan.occupancy->allocated_registers) : "");
}

std::string size_source_text(const ReportRow& row) {
  const BlockSizeSource source = row.plan->block_size_source;
  const std::string_view name = source == BlockSizeSource::launch_bound ? "bound" : name_of(source);
  return row.plan->block_size ? replace_all(name, "_", " ") : "";
}

std::string bandwidth_text(const ReportRow& row) {
  const std::optional<double> estimate = row.plan->estimated_bandwidth_gbps;
  return estimate ? fmt::format("{:.0f}", *estimate) : "";
}

/// A file that is named after its kernel, as in a Triton cache, is known by its folder.
std::string file_text(const ReportRow& row) {
  const std::string_view path = row.kernel->file;
  const std::size_t start = path.find_last_of("/!") + 1;
  if (start > 1 && path.substr(start).starts_with(row.kernel->name + ".")) {
    const std::size_t folder = path.find_last_of("/!", start - 2) + 1;
    return short_path(path.substr(folder, start - folder), table_file_width / 2);
  }
  return short_path(path.substr(start), table_file_width);
}

void add_resource_columns(const Vocabulary& words, std::vector<KernelColumn>& columns) {
  using R = const ReportRow&;
  const auto add = [&](std::string_view title, auto cell, Spare spare = Spare::never,
                       std::string_view dull = "") {
    columns.push_back({std::string(title), Content::number, cell, spare, dull});
  };
  const auto stack = [](R r) { return std::pair(r.kernel->dynamic_stack, r.kernel->stack_bytes); };
  const auto stack_text = [](R r) {
    return r.kernel->dynamic_stack ? "dynamic" : figure_text(r.kernel->stack_bytes);
  };
  const auto dynamic = [](R r) {
    const Count bytes = r.plan->dynamic_shared_bytes;
    return bytes > 0 ? std::optional(bytes) : std::nullopt;
  };
  const auto instances = [](auto& line) {
    return grouped(std::max<Count>(instances_in(line).kernels, 1));
  };
  add("instances", instances, Spare::never, "1");
  // These two tell a Triton cache's entries apart. The block size says as much as the first.
  add("num_warps", figures_cell([](R r) { return r.kernel->metadata.num_warps; }, ""),
      Spare::num_warps);
  add("num_stages", figures_cell([](R r) { return r.kernel->metadata.num_stages; }, ""));
  add(words.titles.registers, range_cell([](R r) { return r.kernel->registers; }, registers_text));
  add("SGPRs", figures_cell([](R r) { return r.kernel->sgprs; }), Spare::sgprs, "?");
  add(words.titles.shared, figures_cell([](R r) { return r.kernel->static_shared_bytes; }),
      Spare::shared);
  add("dynamic", figures_cell(dynamic, ""), Spare::dynamic);
  add(words.stack, range_cell(stack, stack_text), Spare::stack, "0");
  add("spills", range_cell([](R r) { return least_spilled(*r.kernel); },
                           [](R r) { return spill_text(*r.kernel); }));
  add(words.titles.block_size, block_sizes_cell, Spare::block_size);
}

void add_occupancy_columns(const Vocabulary& words, std::vector<KernelColumn>& columns) {
  const auto blocks = [](auto& row) {
    return row.plan->occupancy ? std::optional(row.plan->occupancy->blocks_per_sm) : std::nullopt;
  };
  const auto bandwidth = [](auto& row) { return row.plan->estimated_bandwidth_gbps; };
  columns.push_back({"from", Content::text, texts_cell(size_source_text, 2, Style::faint),
                     Spare::from, name_of(BlockSizeSource::option)});
  columns.push_back({words.fill("{block}s"), Content::number, figures_cell(blocks), Spare::blocks});
  columns.push_back({"occupancy", Content::number, occupancies_cell});
  columns.push_back({"rough GB/s", Content::number, range_cell(bandwidth, bandwidth_text)});
}

/// A column for each GPU. Returns the legend of their cells.
std::string add_gpu_columns(std::span<const Gpu> gpus, const KernelLines& lines,
                            const Vocabulary& words, std::vector<KernelColumn>& columns) {
  std::set<int> slots;
  std::set<int> widths;
  std::vector<std::string> legend;
  for (const ReportRow& row : std::views::join(lines)) {
    if (row.plan->occupancy) {
      slots.insert(row.plan->occupancy->max_warps_per_sm);
      widths.insert(warp_size_of(row));
    }
    for (const CellMark& mark : cell_marks) {
      if (mark.applies(*row.kernel)) {
        add_once(legend, mark.legend);
      }
    }
  }
  Resident shown = slots.size() > 1 ? Resident::warps : Resident::none;
  shown = widths.size() > 1 ? Resident::threads : shown;
  if (shown != Resident::none) {
    legend.push_back(fmt::format(
        "In brackets are the resident {}s on each {}, since 100% is not the same on each GPU.",
        shown == Resident::threads ? "thread" : words.warp, words.sm));
  }
  for (std::size_t gpu = 0; gpu < gpus.size(); ++gpu) {
    columns.push_back(
        {.title = gpus[gpu].name + (gpus[gpu].kind == GpuKind::generic ? " (generic)" : ""),
         .kind = Content::number,
         .cell = [=](auto& line) { return gpu_cell(line, gpu, shown); },
         .spreads = true});
  }
  return join(legend, " ");
}

/// Whether two lines have the same cells in all of `columns`.
bool has_lookalikes(std::span<const KernelColumn> columns, const KernelLines& lines) {
  std::unordered_set<std::string> seen;
  return std::ranges::any_of(lines, [&](const KernelLine& line) {
    std::string cells;
    std::ranges::for_each(columns, [&](auto& column) { cells += column.cell(line).text + '\n'; });
    return !seen.insert(cells).second;
  });
}

Table table_of(std::span<const KernelColumn> columns, const KernelLines& lines,
               const ReportOptions& options) {
  Table table{.jobs = options.scan.jobs};
  table.rows.resize(lines.size());
  in_batches(lines.size(), options.scan.jobs, [&](std::size_t at) {
    table.rows[at].reserve(columns.size());
    for (const KernelColumn& column : columns) {
      table.rows[at].push_back(column.cell(lines[at]));
    }
  });
  for (const auto& [title, kind, cell, spare, dull, spreads] : columns) {
    const std::size_t at = table.columns.size();
    const bool needed =
        options.gpus.size() <= 1 && spare > Spare::num_warps && spare < Spare::blocks;
    table.columns.push_back({title, kind, needed ? 0 : static_cast<int>(spare), spreads});
    const auto is_dull = [at, text = dull](auto& row) {
      return row[at].text.empty() || row[at].text == text;
    };
    if (!dull.empty() && std::ranges::all_of(table.rows, is_dull)) {
      std::ranges::for_each(table.rows, [&](auto& row) { row[at].text.clear(); });
    }
  }
  return table;
}

/// Moves a note that every line has out of the last column.
std::string take_common_note(Table& table) {
  const std::string common = table.rows.front().back().text;
  const auto differs = [&](const std::vector<Cell>& row) { return row.back().text != common; };
  if (common.empty() || table.rows.size() < 2 || std::ranges::any_of(table.rows, differs)) {
    return "";
  }
  std::ranges::for_each(table.rows, [](auto& row) { row.back().text.clear(); });
  return "All of these: " + common + ".";
}

void add_legends(const Table& table, std::span<const Plan* const> plans, bool by_gpu,
                 std::vector<std::string>& notes) {
  const auto lacks_code = [](auto& row) {
    return std::ranges::count(row, absent_cell, &Cell::text);
  };
  if (by_gpu && std::ranges::any_of(table.rows, lacks_code)) {
    notes.push_back(std::string(absent_cell) +
                    " means no machine code for that GPU; `warpfit fits` says whether it runs.");
  }
  if (by_gpu && std::ranges::count(plans, false, &Plan::launchable) > 0) {
    notes.emplace_back("`warpfit explain` says why a launch fails, and what cures it.");
  }
  if (std::ranges::any_of(plans, &Plan::padded_registers)) {
    notes.emplace_back("VGPRs in brackets are what the compiler reserved, because of LDS or "
                       "amdgpu_waves_per_eu.");
  }
  if (std::ranges::count(plans, Provenance::provisional, &Plan::provenance) > 0) {
    notes.emplace_back("Some of these architectures' limits are provisional.");
  }
}

} // namespace

Table kernel_table(const Report& report, const KernelLines& lines,
                   std::vector<std::string>& notes) {
  const std::vector<const Plan*> plans = plans_of(lines);
  const Vocabulary& words = words_for(only_vendor(plans, &Plan::vendor));
  const auto varies = [&](std::string Kernel::* member) {
    return std::ranges::any_of(report.kernels, [&](const Kernel& kernel) {
      return kernel.*member != report.kernels.front().*member;
    });
  };
  const bool by_gpu = report.options.gpus.size() > 1;
  std::vector<KernelColumn> columns{{"kernel", Content::name, name_cell}};
  if (!by_gpu && varies(&Kernel::arch)) {
    const auto arch = [](auto& row) { return row.kernel->arch.empty() ? "?" : row.kernel->arch; };
    columns.push_back({"arch", Content::text, texts_cell(arch, 2)});
  }
  const bool has_files = varies(&Kernel::file);
  const Spare spare_file = has_files && has_lookalikes(columns, lines) ? Spare::never : Spare::file;
  add_resource_columns(words, columns);
  if (by_gpu) {
    notes.push_back(add_gpu_columns(report.options.gpus, lines, words, columns));
  } else {
    add_occupancy_columns(words, columns);
  }
  if (has_files) {
    columns.push_back({"file", Content::code, texts_cell(file_text, 1), spare_file});
  }
  const auto marks = [=](auto& row) { return marks_of(*row.kernel, *row.plan, !by_gpu); };
  columns.push_back(
      {by_gpu ? "lowest limited by" : "limited by", Content::text, limit_cell, Spare::limit});
  columns.push_back({"note", Content::text, texts_cell(marks, 3)});

  Table table = table_of(columns, lines, report.options);
  table.name_room = by_gpu ? 30 : table.name_room;
  notes.push_back(take_common_note(table));
  add_legends(table, plans, by_gpu, notes);
  return table;
}

KernelLines kernel_lines(const Report& report, bool group) {
  const bool by_gpu = report.options.gpus.size() > 1;
  const auto repeated = by_gpu ? repeated_names(report) : std::unordered_set<std::string_view>();
  const DistinctNames names(group ? report.kernels : std::span<const Kernel>(),
                            [](const Kernel& kernel) { return &kernel; });
  std::vector<std::string> templates(names.first.size());
  in_batches(templates.size(), report.options.scan.jobs, [&](std::size_t name) {
    templates[name] = kernel_labels(parse_stored(report.kernels[names.first[name]].name)).group;
  });
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> line_of;
  KernelLines lines;
  for (const std::size_t row : rows_for_people(report)) {
    const Kernel& kernel = report.kernels[row];
    std::pair<std::string_view, std::string_view> key{kernel.name, ""};
    if (group) {
      key.first = templates[names.of_kernel[row]];
      key.second = report.options.gpus.empty() ? std::string_view(kernel.arch) : "";
    } else if (repeated.contains(kernel.name)) {
      key.second = kernel.file;
    }
    const std::size_t line =
        group || by_gpu ? line_of.try_emplace(key, lines.size()).first->second : lines.size();
    lines.resize(std::max(lines.size(), line + 1));
    lines[line].push_back({&kernel, report.plans[row].get(),
                           report.gpu_of.empty() ? 0 : report.gpu_of[row],
                           is_further_launch(report, row)});
  }
  return lines;
}

Instances instances_in(const KernelLine& line) {
  std::map<std::size_t, Instances> by_gpu;
  Instances most;
  for (const ReportRow& row : line) {
    Instances& own = by_gpu[row.gpu];
    own.kernels += row.is_further_launch ? 0 : 1;
    ++own.launches;
    most = {std::max(most.kernels, own.kernels), std::max(most.launches, own.launches)};
  }
  return most;
}

std::vector<const Plan*> plans_of(const KernelLines& lines) {
  std::unordered_set<const Plan*> seen;
  std::vector<const Plan*> plans;
  for (const ReportRow& row : std::views::join(lines)) {
    if (seen.insert(row.plan).second) {
      plans.push_back(row.plan);
    }
  }
  return plans;
}

} // namespace warpfit::detail
