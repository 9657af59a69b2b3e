// warpfit._core: translates Python's arguments and results. The library does all the work.

#include "bindings.hpp"
#include "values.hpp"

#include "core/options.hpp"
#include "support/escape.hpp"

#include <warpfit/version.hpp>

#include <nanobind/stl/string_view.h>

#include <deque>

namespace warpfit::python {
namespace {

void translate_error(const std::exception_ptr& thrown, void* type) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    PyErr_SetString(static_cast<PyObject*>(type), detail::terminal_text(error.what()).c_str());
  }
}

template <class Options>
nb::list keywords_of() {
  nb::list keywords;
  for (const detail::OptionSpec& spec : detail::option_specs()) {
    if (spec.in<Options>() != nullptr) {
      keywords.append(to_str(spec.keyword()));
    }
  }
  return keywords;
}

/// As much of a plan as its marks depend on. A row without a plan's fields gets no marks.
Plan plan_in(nb::handle row) {
  const auto get = [&](const char* name) { return row.attr("get")(name); };
  Plan plan;
  const nb::object source = get("block_size_source");
  if (!source.is_none() && !get("assumptions").is_none()) {
    const auto& sources = detail::enum_names<BlockSizeSource>;
    plan.block_size_source =
        static_cast<BlockSizeSource>(std::ranges::find(sources, view_of(source)) - sources.begin());
    plan.vendor =
        get("vendor").equal(to_str(detail::name_of(Vendor::amd))) ? Vendor::amd : Vendor::nvidia;
    plan.block_size = get("block_size").is_none()
                          ? std::nullopt
                          : std::optional(nb::cast<Count>(get("block_size")));
    plan.occupancy = get("launchable").is(Py_True) ? std::optional(Occupancy{}) : std::nullopt;
    plan.occupancy_is_ceiling = get("occupancy_is_ceiling").is(Py_True);
    for (const nb::handle assumption : get("assumptions")) {
      plan.assumptions.push_back(view_of(assumption));
    }
  }
  return plan;
}

/// What the command's tables put after each row's block size and before its occupancy, and the
/// legend of those marks.
nb::tuple marks_of(const nb::sequence& rows) {
  std::deque<Plan> plans;
  std::vector<const Plan*> all;
  nb::list marks;
  for (const nb::handle row : rows) {
    const Plan& plan = *all.emplace_back(&plans.emplace_back(plan_in(row)));
    marks.append(nb::make_tuple(detail::has_guessed_size(plan) ? "?" : "",
                                to_str(detail::mark_of(detail::certainty_of(plan)))));
  }
  return nb::make_tuple(marks, to_str(detail::guess_legend(all, "Give the real one with block=.")));
}

void bind(nb::module_& module) {
  // A caller's function can keep a result alive through its own globals, which is no fault.
  nb::set_leak_warnings(false);
  nb::object error_type = nb::module_::import_("warpfit._errors").attr("Error");
  nb::register_exception_translator(translate_error, error_type.release().ptr());

  module.attr("version") = WARPFIT_VERSION;
  module.attr("formats") = build([](ValueBuilder& out) {
    out.list(detail::enum_names<Format>, [&](std::string_view name) { out.text(name); });
  });
  module.attr("launch_keywords") = keywords_of<LaunchOptions>();
  module.attr("budget_keywords") = keywords_of<Budgets>();
  module.def("terminal_text",
             [](std::string_view text) { return to_str(detail::terminal_text(text)); });
  module.def("short_names", [](const nb::list& names, std::size_t width) {
    std::vector<std::string_view> whole;
    whole.reserve(names.size());
    for (const nb::handle name : names) {
      whole.push_back(view_of(name));
    }
    return build([&](ValueBuilder& out) { out.value(detail::short_names(whole, width)); });
  });
  module.def("percent", [](double fraction) { return to_str(detail::percent(fraction)); });
  module.def("marks_of", marks_of);
  bind_gpus(module);
  bind_calc(module);
  bind_batch(module);
  bind_rows(module);
  bind_frames(module);
  bind_scans(module);
}

} // namespace
} // namespace warpfit::python

NB_MODULE(_core, module) { warpfit::python::bind(module); } // NOLINT: nanobind's own code.
