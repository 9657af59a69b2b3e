// A report as JSON or CSV. Libraries have tens of thousands of rows but far fewer distinct names
// and plans, so those parts of a row are formatted once each, and the rest in parallel.
#include "views/report.hpp"

#include "names/pattern.hpp"
#include "support/parallel.hpp"

namespace warpfit::detail {
namespace {

constexpr std::size_t rows_per_chunk = 128;
constexpr std::size_t spare_bytes = 64;

/// Which rows share their resources and plan, in the form of `DistinctNames`.
struct DistinctPlans {
  explicit DistinctPlans(const Report& report) {
    Numbering numbering;
    of_kernel.reserve(report.kernels.size());
    for (std::uint32_t row = 0; row < report.kernels.size(); ++row) {
      // A caller may have built the report, and shared a plan between unlike kernels.
      const auto is_same = [&](std::uint32_t at) {
        return report.plans[first[at]] == report.plans[row] &&
               static_cast<const KernelResources&>(report.kernels[row]) ==
                   report.kernels[first[at]];
      };
      of_kernel.push_back(numbering.number(std::hash<const Plan*>()(report.plans[row].get()),
                                           is_same, [&] { first.push_back(row); }));
    }
  }

  std::vector<std::uint32_t> first;
  std::vector<std::uint32_t> of_kernel;
};

/// What `write` gives for the `first` row of each distinct value.
template <class Form, class Write>
std::vector<std::string> shared_texts(std::span<const std::uint32_t> first, int jobs, Write write) {
  std::vector<std::string> texts(first.size());
  in_batches(texts.size(), jobs, [&](std::size_t at) {
    // Neighbours are about as long, so the text is written in place and seldom has to grow.
    texts[at].reserve(at % batch_size > 0 ? texts[at - 1].size() + spare_bytes : 0);
    append_as<Form>(texts[at], [&](Form& out) { write(first[at], out); });
  });
  return texts;
}

/// What stands around a row's members, and between two rows of one chunk.
struct Punctuation {
  std::string_view open, close, between;
};

/// Formats chunks of rows in parallel and hands them to `emit` in order, one call at a time.
template <class Form>
void stream_rows(const Report& report, const Punctuation& marks, const Writer& emit) {
  const std::vector<Kernel>& kernels = report.kernels;
  const int jobs = kernels.size() > batch_size ? report.options.scan.jobs : 1;
  std::optional<DistinctNames> names;
  std::optional<DistinctPlans> plans;
  parallel_for(2, jobs, [&](std::size_t task) {
    if (task == 0) {
      names.emplace(kernels, [](auto& kernel) { return &kernel; });
    } else {
      plans.emplace(report);
    }
  });
  const auto name_texts = shared_texts<Form>(names->first, jobs, [&](std::size_t row, Form& out) {
    out.members(identity_fields().first(name_field_count),
                NamedKernel{&kernels[row], demangle(kernels[row].name)});
  });
  const auto plan_texts = shared_texts<Form>(plans->first, jobs, [&](std::size_t row, Form& out) {
    out.members(resource_fields(), kernels[row]);
    out.members(plan_fields(), *report.plans[row]);
  });
  const auto format_chunk = [&](std::size_t chunk, std::string& text) {
    const std::size_t first = chunk * rows_per_chunk;
    for (std::size_t row = first; row < std::min(kernels.size(), first + rows_per_chunk); ++row) {
      text.append(row > first ? marks.between : "").append(marks.open);
      append_as<Form>(text, [&](Form& out) {
        out.raw(name_texts[names->of_kernel[row]]);
        out.members(identity_fields().subspan(name_field_count), NamedKernel{&kernels[row], {}});
        out.raw(plan_texts[plans->of_kernel[row]]);
      });
      text += marks.close;
    }
  };
  stream_in_order(divide_up(kernels.size(), rows_per_chunk), jobs, format_chunk, emit);
}

} // namespace

void write_members(const Report& report, ValueWriter& json) {
  write_scan_status(report.complete, report.diagnostics, json);
  json.member("matched", std::max(report.matched, report.kernels.size()));
}

void write_report_json(const Report& report, JsonWriter& document) {
  write_members(report, document);
  document.key("kernels");
  document.begin_list();
  stream_rows<JsonWriter>(report, {"{", "}", ",\n    "},
                          [&](std::string_view text) { document.raw(text); });
  document.end_list();
}

void write_report_csv(const Report& report, const Writer& out) {
  out(csv_titles([](CsvRow& titles) {
    write_kernel_members({}, "", titles);
    titles.members(plan_fields(), Plan{});
  }));
  stream_rows<CsvRow>(report, {.close = "\n"}, out);
}

} // namespace warpfit::detail
