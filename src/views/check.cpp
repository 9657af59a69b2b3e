// What `warpfit check` prints.
#include "views/view.hpp"

#include "names/counter.hpp"

namespace warpfit {
namespace {

using namespace detail;
using V = CheckViolation;

/// A CI log may be long, but not so long that it is cut off.
constexpr std::size_t most_violation_rows = 200;
constexpr std::size_t most_unchecked_rows = 5;

/// What a violation and an unchecked entry both lead with. `name` is null for the build as a whole,
/// and for code whose kernels are not known.
void write_subject(const V& found, bool with_demangled, ValueWriter& out) {
  static const Kernel none;
  const Kernel& kernel = found.kernel ? *found.kernel : none;
  out.member("code", found.code);
  out.member_or_null("name", kernel.name);
  if (with_demangled) {
    out.member_or_null("demangled", demangle(kernel.name));
  }
  out.member_or_null("arch", kernel.arch);
  out.member_or_null("file", kernel.file);
  out.member_or_null("gpu", found.gpu);
}

void write_violation(const V& found, ValueWriter& out) {
  write_subject(found, true, out);
  out.member("message", found.message);
  for (const auto& [key, value] : {std::pair("limit", found.limit), {"actual", found.actual}}) {
    out.key(key);
    const bool is_whole = value && found.code != "min_occupancy";
    is_whole ? out.integer(static_cast<Count>(std::min(*value, 0x1p62))) : out.value(value);
  }
  out.member("config_line", found.config_line);
  out.member_or_null("reason", found.reason);
}

/// What a bare "Passed" would hide.
std::string reservations(const Check& check) {
  std::set<std::string_view> unlaunchable;
  std::set<std::string_view> let_through;
  for (const V& flaw : check.excused) {
    if (flaw.kernel && flaw.code == "cannot_launch") {
      unlaunchable.insert(flaw.kernel->name);
    } else if (flaw.kernel && !flaw.reason.empty()) {
      let_through.insert(flaw.kernel->name);
    }
  }
  std::vector<std::string> parts;
  if (!unlaunchable.empty()) {
    parts.push_back(counted(std::ssize(unlaunchable), "kernel") + " that cannot launch");
  }
  if (!let_through.empty()) {
    parts.push_back(grouped(std::ssize(let_through)) + " waived or tolerated");
  }
  if (std::ranges::any_of(check.excused, [](const V& flaw) { return !flaw.kernel; })) {
    parts.emplace_back("gaps that the config accepts");
  }
  return parts.empty() ? "" : ", with " + listed(parts);
}

std::string heading_of(const Check& check) {
  const auto number = [](std::size_t count) { return grouped(static_cast<Count>(count)); };
  const std::string kernels = counted(static_cast<Count>(check.checked - check.repeats), "kernel");
  const std::string gpus = check.gpu_count > 1 ? ", on " + number(check.gpu_count) + " GPUs" : "";
  if (check.baseline_updated) {
    return fmt::format("Passed{}: saved {} to {}{} ({} changed, {} added, {} dropped)",
                       reservations(check), kernels, check.baseline_name, gpus,
                       number(check.changed), number(check.added), number(check.removed));
  }
  const std::string scope =
      fmt::format("{} checked in {}{}{}", kernels, check.input_name, gpus,
                  check.compared > 0 ? ", against " + check.baseline_name : "");
  if (!check.complete) {
    return (check.violations.empty() ? "Incomplete, so not passed: " : "Failed, and incomplete: ") +
           scope +
           (check.unchecked.empty()
                ? ""
                : "; " + number(count_kernels(check.unchecked)) + " not checked");
  }
  return (check.passed() ? "Passed" + reservations(check) : "Failed") + ": " + scope;
}

FindingList violation_list(std::string title, std::vector<const V*> items) {
  const std::size_t count = items.size();
  return {std::move(title), count, count, [items = std::move(items)](std::size_t index) {
            const V& found = *items[index];
            return Finding{found.kernel ? &*found.kernel : nullptr, found.kernel ? found.gpu : "",
                           "",
                           found.message + (found.reason.empty() ? "" : " (" + found.reason + ")")};
          }};
}

void write_text(const Check& check, Page& out) {
  FindingsPage page{.heading = heading_of(check),
                    .style = check.passed() ? Style::good : Style::bad,
                    .diagnostics = check.diagnostics,
                    .terminal_rows = most_violation_rows};
  std::vector<const V*> violations = worst_first(check.violations);
  if (violations.size() <= most_violation_rows) {
    std::ranges::sort(violations); // As they were found, which keeps each kernel's together.
  }
  page.lists.push_back(violation_list("Violations", std::move(violations)));
  // An error gives each reason that many kernels share, and its cure.
  page.lists.push_back({"Not checked", check.unchecked.size(),
                        std::min(check.unchecked.size(), most_unchecked_rows), [&](std::size_t at) {
                          const V& entry = check.unchecked[at];
                          return Finding{&*entry.kernel, entry.gpu, "", entry.reason};
                        }});
  std::vector<const V*> waived;
  for (const V& flaw : check.excused) {
    if (!flaw.reason.empty()) {
      waived.push_back(&flaw);
    }
  }
  if (const Count recorded = std::ssize(check.excused) - std::ssize(waived); recorded > 0) {
    page.notes.push_back(
        fmt::format("Excused, as the baseline is no better: {}; --format json lists them.",
                    counted(recorded, "flaw")));
  }
  page.lists.push_back(violation_list("Waived or tolerated", std::move(waived)));
  if (!out.is_terminal() && !check.baseline_updated && check.added + check.removed > 0) {
    page.notes.push_back(fmt::format("Since the baseline: {} added, {} removed.",
                                     counted(static_cast<Count>(check.added), "kernel"),
                                     grouped(static_cast<Count>(check.removed))));
  }
  const auto about_kernel = [](const V& found) { return found.kernel.has_value(); };
  if (check.compared > 0 && !check.baseline_updated &&
      std::ranges::any_of(check.violations, about_kernel)) {
    page.notes.emplace_back("If this is intended, accept it with --update-baseline.");
  }
  page.notes.push_back(check.assumptions.empty() ? "" : no_shared_note());
  write_findings(page, out);
}

} // namespace

void detail::write_members(const Check& check, ValueWriter& json) {
  json.member("passed", check.passed());
  write_scan_status(check.complete, check.diagnostics, json);
  json.member("checked", check.checked);
  json.member("compared", check.compared);
  json.member("baseline_updated", check.baseline_updated);
  json.member("changed", check.changed);
  json.member("added", check.added);
  json.member("removed", check.removed);
  json.objects("violations", check.violations, [&](const V& one) { write_violation(one, json); });
  json.objects("excused", check.excused, [&](const V& one) { write_violation(one, json); });
  json.objects("unchecked", check.unchecked, [&](const V& one) {
    write_subject(one, false, json);
    json.member("reason", one.message);
  });
  json.member("assumptions", check.assumptions);
}

void write(const Check& check, const OutputOptions& options, const Writer& out) {
  detail::write_document(
      {.what = "a check",
       .page = [&](detail::Page& page) { write_text(check, page); },
       .json = [&](detail::JsonWriter& json) { write_members(check, json); },
       .csv = [&](const Writer& to) { write_csv(check.violations, write_violation, to); },
       .sarif = [&](const Writer& to) { write_sarif(check, "error", to); }},
      options, out);
}

} // namespace warpfit
