#include "views/web/web.hpp"

#include "plan/planner.hpp"
#include "support/parallel.hpp"
#include "views/report.hpp"

#include <warpfit_report_page.hpp>

namespace warpfit::detail {
namespace {

/// About what the table's first column shows on a laptop.
constexpr std::size_t label_width = 56;
/// Views are formatted this many at a time, since before pooling each takes kilobytes.
constexpr std::size_t views_per_batch = 512;
constexpr std::size_t summary_limiters = 3;
/// The overview has every row as an element, unlike the table of kernels.
constexpr std::size_t overview_rows = 500;
constexpr std::size_t overview_label_width = 40;

/// The members `legend`, and `overview`: the table that folds GPUs or instances into one row.
void write_overview(const Report& report, JsonWriter& json) {
  KernelLines lines = kernel_lines(report, report.options.group);
  json.member("legend", guess_legend(plans_of(lines)));
  const std::size_t all = report.options.group || report.options.gpus.size() > 1 ? lines.size() : 0;
  lines.resize(std::min(
      {all, overview_rows, static_cast<std::size_t>(report.options.top.value_or(unlimited))}));
  json.member("overview_note", lines.size() < all ? fmt::format("The first {} of {} rows.",
                                                                grouped(std::ssize(lines)),
                                                                grouped(static_cast<Count>(all)))
                                                  : "");
  std::vector<std::string> notes;
  Table table = lines.empty() ? Table{} : kernel_table(report, lines, notes);
  table.widest_name = overview_label_width;
  json.key("overview");
  write_table(std::move(table), json);
}

bool is_traced(const Report& report, std::size_t row) {
  const auto found = report.causes.find(row);
  return found != report.causes.end() &&
         (found->second.register_peak || found->second.shared_variables);
}

bool same_view(const Kernel& a, const Kernel& b) {
  return static_cast<const KernelResources&>(a) == b && a.local_memory == b.local_memory &&
         a.has_lines == b.has_lines;
}

/// Inside a script element only `</` and `<!` mean anything to HTML. In JSON they can only be in a
/// string, and `JsonWriter` never splits one.
void write_script_text(std::string_view json, const Writer& out) {
  std::size_t written = 0;
  for (std::size_t at = json.find('<'); at != std::string_view::npos; at = json.find('<', at + 1)) {
    if (const std::string_view rest = json.substr(at);
        rest.starts_with("</") || rest.starts_with("<!")) {
      out(json.substr(written, at - written));
      out("\\u003c");
      written = at + 1;
    }
  }
  out(json.substr(written));
}

} // namespace

std::size_t TextPool::add(std::string_view text) {
  const auto found = index_of.find(text);
  return found != index_of.end()
             ? found->second
             : index_of.emplace(texts.emplace_back(text), index_of.size()).first->second;
}

std::size_t PageData::add_value(const std::function<void(ValueWriter&)>& write_value) {
  return values_.add(text_from(write_value));
}

std::size_t PageData::add_file(const Kernel& kernel) {
  const auto [entry, added] = files_.try_emplace(kernel.file);
  if (added) {
    entry->second = add_value([&](ValueWriter& out) { out.text(terminal_text(kernel.file)); });
  }
  return entry->second;
}

std::size_t PageData::add_view(std::function<View()> make) {
  views_.push_back(std::move(make));
  return views_.size() - 1;
}

/// Each is its label, demangled name and stored name; one that repeats the last is left empty.
void PageData::write_names(JsonWriter& json) const {
  const std::vector<std::string_view> stored(names_.texts.begin(), names_.texts.end());
  const std::vector<std::string> labels = short_names(stored, label_width, jobs_);
  std::vector<std::vector<std::string>> names(stored.size());
  in_batches(stored.size(), jobs_, [&](std::size_t at) {
    const std::string demangled = terminal_text(demangle(stored[at]));
    const std::string shown = terminal_text(stored[at]);
    names[at] = {labels[at], demangled == labels[at] ? "" : demangled,
                 shown == demangled ? "" : shown};
  });
  json.member("names", names);
}

void PageData::write_views(JsonWriter& json) {
  std::vector<View> batch;
  json.key("views");
  json.begin_list();
  for (std::size_t first = 0; first < views_.size(); first += views_per_batch) {
    batch.resize(std::min(views_per_batch, views_.size() - first));
    parallel_for(batch.size(), jobs_, [&](std::size_t at) { batch[at] = views_[first + at](); });
    for (const View& view : batch) {
      json.list(view.parts, [&](const View::Part& part) {
        json.value(values_.add(std::string_view(view.json).substr(part.start, part.size)));
      });
    }
  }
  json.end_list();
  batch.resize(1); // Every view has the same parts.
  json.list("parts", batch.front().parts, [&](const View::Part& part) { json.text(part.name); });
}

void PageData::write_members(JsonWriter& json) {
  write_names(json);
  write_views(json);
  json.list("values", values_.texts, [&](std::string_view text) { json.raw(text); });
}

void write_status(bool complete, std::span<const Diagnostic> diagnostics, JsonWriter& json) {
  std::vector<Diagnostic> shown;
  for (const Diagnostic& one : diagnostics) {
    shown.push_back({one.severity, one.code, terminal_text(one.file), terminal_text(one.message)});
  }
  write_scan_status(complete, shown, json);
}

std::vector<std::size_t> write_report_data(const Report& report, JsonWriter& json) {
  const Report& whole = report.uncut ? *report.uncut : report;
  json.member("title", report.kernels.empty() ? "No kernels with final figures"
                                              : terminal_text(opening_line(whole)));
  write_status(report.complete, report.diagnostics, json);
  json.key("summary");
  write_table(whole.kernels.size() > 1 ? summary_table(whole, summary_limiters) : Table{}, json);
  write_overview(whole, json);
  json.member("order", rows_for_people(report));

  PageData data(report.options.scan.jobs);
  std::unordered_map<const Plan*, std::size_t> view_of;
  std::vector<std::size_t> first_rows;
  json.key("rows");
  json.begin_list();
  for (std::size_t row = 0; row < report.kernels.size(); ++row) {
    const Kernel& kernel = report.kernels[row];
    const auto [entry, added] = view_of.try_emplace(report.plans[row].get());
    if (added || is_traced(report, row) || is_traced(report, first_rows[entry->second]) ||
        !same_view(kernel, report.kernels[first_rows[entry->second]])) {
      entry->second = data.add_view(
          [&report, row] { return make_view(report.kernels[row], explain(report, row)); });
      first_rows.push_back(row);
    }
    json.value(std::vector{data.add_name(kernel.name), data.add_file(kernel), entry->second});
  }
  json.end_list();
  data.write_members(json);
  return first_rows;
}

void write_html_page(const std::function<void(JsonWriter&)>& write_data, const Writer& out) {
  constexpr std::string_view data_mark = "{{data}}";
  const std::size_t at = report_page.find(data_mark);
  out(report_page.substr(0, at));
  JsonWriter json([&](std::string_view text) { write_script_text(text, out); });
  json.begin_document();
  write_data(json);
  json.end_document();
  out(report_page.substr(at + data_mark.size()));
}

void write_html(const Report& report, const Writer& out) {
  write_html_page(
      [&](JsonWriter& json) {
        write_report_data(report, json);
        json.member("how_to_give_size", how_to_give_size);
      },
      out);
}

} // namespace warpfit::detail
