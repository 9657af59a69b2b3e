// A report for people: a table of kernels, after a summary when there are many.
#include "views/report.hpp"

#include "support/lists.hpp"
#include "views/web/web.hpp"

namespace warpfit::detail {
namespace {

/// More lines than this get a summary, and on a terminal only the lowest few are listed.
constexpr std::size_t long_table = 200;
constexpr std::size_t lowest_rows = 20;

/// What a reader of the first line alone must know: "2 cannot launch", "debug build".
std::vector<std::string> headline_facts(const Report& report, const KernelLines& kernels) {
  Count failing = 0;
  std::map<std::string_view, Count> marks;
  for (const KernelLine& kernel : kernels) {
    bool fails = false;
    std::set<std::string_view> own;
    for (const ReportRow& row : kernel) {
      fails = fails || !row.plan->problems.empty();
      for (const Caveat& caveat : row.plan->caveats) {
        own.insert(kind_of(caveat).mark);
      }
    }
    failing += fails ? 1 : 0;
    std::ranges::for_each(own, [&](std::string_view mark) { ++marks[mark]; });
  }
  std::vector<std::string> facts;
  if (failing > 0) {
    facts.push_back(grouped(failing) + " cannot launch" +
                    (report.options.gpus.size() > 1 ? " on one or more" : ""));
  }
  for (const auto& [mark, count] : marks) {
    facts.push_back(std::string(mark) +
                    (count < std::ssize(kernels) ? " (" + grouped(count) + ")" : ""));
  }
  return facts;
}

/// ", on H100 SXM (sm_90, 132 SMs)", and the code's architecture where all have one that differs.
std::string targets_text(const Report& report) {
  const std::vector<Gpu>& gpus = report.options.gpus;
  if (gpus.size() > 1) {
    return ", on " + counted(std::ssize(gpus), "GPU");
  }
  const std::string& arch = report.kernels.front().arch;
  const bool tells = !arch.empty() && (gpus.empty() || gpus.front().arch != arch) &&
                     std::ranges::all_of(report.kernels, [&](auto& k) { return k.arch == arch; });
  return (tells ? ", built for " + arch : "") +
         (gpus.empty() ? "" : ", on " + gpu_label(*report.plans.front()));
}

std::string how_to_see_more(const Report& report, std::size_t lines) {
  std::vector<std::string> flags{"--kernel"};
  if (report.options.gpus.empty()) {
    flags.emplace_back("--gpu");
  }
  if (!report.options.group) {
    flags.emplace_back("--group");
  }
  return fmt::format(
      "To see all {}, use --top all, or --format csv or json. To narrow them, use {}.",
      grouped(static_cast<Count>(lines)), listed(flags, "or"));
}

struct Group {
  Count kernels = 0;
  Count with_stack = 0;
  Count failing = 0;
  std::vector<double> fractions;
  Vendor vendor{};
  Certainty certainty = Certainty::known;
  std::map<Resource, Count> limited_by;
};

/// The commonest limiters, with the share of kernels that each limits.
std::string limiter_shares(const Group& group, std::size_t most) {
  std::vector<std::pair<Resource, Count>> ranked(group.limited_by.begin(), group.limited_by.end());
  sort_stably(ranked, std::greater{}, [](const auto& entry) { return entry.second; });
  std::vector<std::string> parts;
  for (const auto& [resource, count] : ranked) {
    const Count share = ((count * 100) + (group.kernels / 2)) / group.kernels;
    if (parts.size() < most && share > 0) {
      parts.push_back(fmt::format("{} {}%", label_of(resource, group.vendor), share));
    }
  }
  return join(parts, ", ");
}

void write_report_page(const Report& asked, Page& page) {
  const Report& report = asked.uncut ? *asked.uncut : asked;
  if (report.kernels.empty()) {
    if (report.complete) {
      page.paragraph("No kernels with final figures.");
    }
    return;
  }
  page.paragraph(opening_line(report), Style::strong);
  KernelLines lines = kernel_lines(report, report.options.group);
  const std::size_t all = lines.size();
  const std::vector<const Plan*> every_plan = plans_of(lines);
  const bool abridged = all > long_table && !report.options.top && page.is_terminal();
  lines.resize(
      std::min(all, abridged ? lowest_rows
                             : static_cast<std::size_t>(report.options.top.value_or(unlimited))));
  const bool summarised = abridged || lines.size() > long_table;
  if (summarised) {
    page.gap();
    page.table(summary_table(report, page.width() < 110 ? 2 : 3));
  }
  if (lines.size() < all) {
    const std::string count = grouped(std::ssize(lines));
    page.gap();
    page.paragraph(report.options.sort.empty()
                       ? fmt::format("The {} with the lowest occupancy:", count)
                       : fmt::format("The first {} by {}:", count, report.options.sort));
  }
  std::vector<std::string> notes;
  page.gap();
  page.table(kernel_table(report, lines, notes));
  page.gap();
  if (abridged) {
    page.paragraph(how_to_see_more(report, all));
  }
  const std::vector<const Plan*> plans = summarised ? every_plan : plans_of(lines);
  notes.push_back(host_code_note(report, plans));
  notes.push_back(guess_legend(plans, how_to_give_size));
  notes.push_back(assumptions_note(plans, how_to_give_shared));
  page.notes(notes);
  if (!asked.complete) {
    page.paragraph("This report is incomplete: the errors say what it lacks.", Style::bad);
  }
}

} // namespace

std::string opening_line(const Report& report) {
  std::set<std::string_view> files;
  for (const Kernel& kernel : report.kernels) {
    files.insert(files.end(), kernel.file);
  }
  // With several GPUs a kernel is one line, however many of them run it.
  const KernelLines kernels = kernel_lines(report, false);
  Instances shown;
  for (const KernelLine& line : kernels) {
    const Instances own = instances_in(line);
    shown = {shown.kernels + own.kernels, shown.launches + own.launches};
  }
  const std::string count =
      report.matched > report.kernels.size()
          ? grouped(shown.kernels) + " of " + counted(static_cast<Count>(report.matched), "kernel")
          : kernels_with_launches(shown.kernels, shown.launches);
  const std::vector<std::string> facts = headline_facts(report, kernels);
  return fmt::format("{} in {}{}{}", count,
                     files.size() == 1 ? std::string(*files.begin())
                                       : counted(std::ssize(files), "file"),
                     targets_text(report), facts.empty() ? "" : ": " + join(facts, "; "));
}

Table summary_table(const Report& report, std::size_t most_limiters) {
  const bool by_gpu = report.options.gpus.size() > 1;
  std::map<std::string_view, Group> groups;
  for (std::size_t row = 0; row < report.kernels.size(); ++row) {
    const Kernel& kernel = report.kernels[row];
    const Plan& plan = *report.plans[row];
    Group& group = groups[by_gpu ? plan.gpu : kernel.arch];
    group.vendor = plan.vendor;
    ++group.kernels;
    group.certainty = std::max(group.certainty, certainty_of(plan));
    group.with_stack += kernel.stack_bytes > 0 || kernel.dynamic_stack ? 1 : 0;
    group.failing += plan.problems.empty() ? 0 : 1;
    if (plan.occupancy && plan.problems.empty()) {
      group.fractions.push_back(plan.occupancy->fraction());
      for (const Resource resource : plan.limiters) {
        ++group.limited_by[resource];
      }
    }
  }
  Table table{{{by_gpu ? "GPU" : "arch"},
               {report.launch_of.empty() ? "kernels" : "launches", Content::number},
               {"lowest", Content::number},
               {"median", Content::number},
               {"highest", Content::number},
               {"with stack", Content::number},
               {"cannot launch", Content::number},
               {"limited by"}}};
  for (auto& [name, group] : groups) {
    std::ranges::sort(group.fractions);
    const auto at = [&list = group.fractions, mark = mark_of(group.certainty)](std::size_t index) {
      return list.empty() ? "?" : mark + percent(list[index]);
    };
    const std::size_t count = group.fractions.size();
    table.rows.push_back({name.empty() ? "?" : std::string(name),
                          grouped(group.kernels),
                          at(0),
                          at((count - 1) / 2),
                          at(count - 1),
                          grouped(group.with_stack),
                          {group.failing > 0 ? grouped(group.failing) : "", Style::bad},
                          limiter_shares(group, most_limiters)});
  }
  std::ranges::sort(table.rows, arch_less,
                    [](const auto& row) { return std::string_view(row.front().text); });
  return table;
}

} // namespace warpfit::detail

void warpfit::write(const Report& report, const OutputOptions& options, const Writer& out) {
  using namespace detail;
  write_document({.what = "a report",
                  .page = [&](Page& page) { write_report_page(report, page); },
                  .json = [&](JsonWriter& json) { write_report_json(report, json); },
                  .csv = [&](const Writer& to) { write_report_csv(report, to); },
                  .html = [&](const Writer& to) { write_html(report, to); }},
                 options, out);
}
