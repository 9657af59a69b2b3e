#include "rows.hpp"

#include "bindings.hpp"
#include "columns.hpp"
#include "packing.hpp"

#include <nanobind/stl/string_view.h>

#include <functional>
#include <optional>
#include <ranges>

namespace warpfit::python {
namespace {

/// What Python knows as `Kernel`.
class Row {
public:
  Row(std::shared_ptr<const Report> report, std::size_t index, nb::handle source)
      : report_(std::move(report)), index_(index), source_(nb::borrow(source)) {}

  [[nodiscard]] nb::object source() const { return source_; }

  [[nodiscard]] const Kernel& kernel() const { return report_->kernels[index_]; }
  [[nodiscard]] const Plan& plan() const { return *report_->plans[index_]; }

  detail::NamedKernel identity() {
    if (!demangled_) {
      demangled_ = demangle(kernel().name);
    }
    return {&kernel(), *demangled_};
  }

  const Explanation& explanation() {
    if (!explanation_) {
      auto found = std::make_shared<const Explanation>(explain(*report_, index_));
      // A caller's function may have let another thread in, which got here first.
      explanation_ = explanation_ ? explanation_ : std::move(found);
    }
    return *explanation_;
  }

  const Causes& causes() { return traced().causes.at(0); }

  /// Causes are apart, since finding them reads the inputs again.
  nb::object to_dict(bool explained, bool with_causes) {
    return build_record([&](ValueBuilder& out) {
      out.members(detail::identity_fields(), identity());
      out.members(detail::resource_fields(), kernel());
      out.members(detail::plan_fields(), plan());
      if (explained) {
        out.members(detail::explanation_fields(), explanation());
      }
      if (with_causes) {
        out.members(detail::cause_fields(), causes());
      }
    });
  }

  nb::str to_text(std::string_view format) {
    const OutputOptions options = output_options(format);
    const Report& report = traced();
    return collect_text([&](const Writer& out) { write_explained(report, options, out); });
  }

  [[nodiscard]] nb::object pack() const { return pack_report(as_report()); }

private:
  [[nodiscard]] Report as_report() const {
    Report alone;
    alone.complete = report_->complete;
    alone.diagnostics = report_->diagnostics;
    alone.kernels = {kernel()};
    if (kernel().unit < report_->units.size()) {
      alone.units = {report_->units[kernel().unit]};
      alone.kernels.front().unit = 0;
    }
    alone.plans = {report_->plans[index_]};
    if (!report_->gpu_of.empty()) {
      alone.gpu_of = {report_->gpu_of[index_]};
    }
    alone.matched = 1;
    alone.options = report_->options;
    return alone;
  }

  const Report& traced() {
    if (!traced_) {
      auto alone = std::make_shared<Report>(as_report());
      const auto known = std::ssize(alone->diagnostics);
      const nb::list items(source_.attr("unchanged_inputs")());
      const std::vector<Input> inputs = inputs_from(items);
      alone->options.python_prefix = view_of(nb::module_::import_("sys").attr("prefix"));
      {
        const nb::gil_scoped_release released;
        find_causes(*alone, inputs);
        alone->causes.try_emplace(0);
      }
      for (const Diagnostic& trouble : std::views::drop(alone->diagnostics, known)) {
        nb::module_::import_("warnings").attr("warn")(to_str(trouble.message));
      }
      traced_ = traced_ ? traced_ : std::move(alone);
    }
    return *traced_;
  }

  std::shared_ptr<const Report> report_;
  std::size_t index_;
  nb::object source_;
  std::optional<std::string> demangled_;
  std::shared_ptr<const Explanation> explanation_;
  std::shared_ptr<const Report> traced_; ///< Of this kernel alone, with its causes.
};

std::vector<PlannedRow> planned_rows(const nb::list& items) {
  std::vector<PlannedRow> rows;
  for (const nb::handle item : items) {
    const Row& row = nb::cast<const Row&>(item);
    rows.push_back({&row.kernel(), &row.plan()});
  }
  return rows;
}

} // namespace

nb::list rows_of(const std::shared_ptr<const Report>& report, nb::handle source) {
  nb::list rows;
  for (std::size_t index = 0; index < report->kernels.size(); ++index) {
    rows.append(Row(report, index, source));
  }
  return rows;
}

void bind_rows(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<Row> type(module, "Kernel",
                       "A kernel of a report, with its plan. Its attributes are the fields of "
                       "`warpfit explain --format json`.");
  add_properties(type, detail::identity_fields(), std::mem_fn(&Row::identity));
  add_properties(type, detail::resource_fields(), std::mem_fn(&Row::kernel));
  add_properties(type, detail::plan_fields(), std::mem_fn(&Row::plan));
  add_properties(type, detail::explanation_fields(), std::mem_fn(&Row::explanation));
  add_properties(type, detail::cause_fields(), std::mem_fn(&Row::causes));
  type.def("_figures", [](Row& self) { return self.to_dict(true, false); });
  type.def(
      "to_dict", [](Row& self, bool explained) { return self.to_dict(explained, explained); },
      nb::kw_only(), "explained"_a = false,
      "The fields that `warpfit report` gives; with `explained`, those of `warpfit explain`.");
  type.def("to_text", &Row::to_text, "format"_a = "table",
           "What `warpfit explain --format FORMAT` prints for this kernel.");
  type.def("_pack", &Row::pack);
  type.def("_source", &Row::source);
  add_headline(type);
  add_python_methods(type);
  module.def("columns_of", [](const nb::list& rows) { return columns_of(planned_rows(rows)); });
  module.def("records_of", [](const nb::list& rows) { return records_of(planned_rows(rows)); });
}

} // namespace warpfit::python
