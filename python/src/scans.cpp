// The commands that read files. Each runs with the interpreter lock released.

#include "bindings.hpp"
#include "columns.hpp"
#include "keywords.hpp"
#include "packing.hpp"
#include "rows.hpp"

#include "command/commands.hpp"

#include <warpfit/check.hpp>
#include <warpfit/config.hpp>
#include <warpfit/diff.hpp>
#include <warpfit/fits.hpp>
#include <warpfit/sweep.hpp>

#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <chrono>
#include <thread>

namespace warpfit::python {

namespace {

/// A command's result, as far as all are alike. `warpfit._results` reads the rest from its members.
struct Answer {
  std::function<void(const OutputOptions&, const Writer&)> write;
  std::function<void(ValueBuilder&)> write_members;
  nb::object diagnostics;
  bool empty = false;                               ///< Nothing at all could be read.
  std::shared_ptr<const Report> report = nullptr;   ///< If it is one.
  std::shared_ptr<const Profile> profile = nullptr; ///< Likewise.
};

} // namespace

std::vector<Input> inputs_from(const nb::list& items) {
  std::vector<Input> inputs;
  for (const nb::handle item : items) {
    Input& input = inputs.emplace_back();
    input.path = bytes_of(item[0]);
    if (const nb::object contents = item[1]; PyMemoryView_Check(contents.ptr())) {
      Py_buffer view{};
      if (PyObject_GetBuffer(contents.ptr(), &view, PyBUF_SIMPLE) != 0) {
        throw nb::python_error();
      }
      input.bytes.emplace(static_cast<const std::byte*>(view.buf),
                          static_cast<std::size_t>(view.len));
      PyBuffer_Release(&view);
    }
    input.metadata = bytes_of(item[2]);
    if (const nb::object answer = item[3]; !answer.is_none()) {
      input.report = nb::cast<const Answer&>(answer).report;
    }
  }
  return inputs;
}

namespace {

/// Lets Ctrl-C stop a scan. Python handles signals only on its main thread, and only when asked.
std::function<void(Count, Count)> signal_poll() {
  using Clock = std::chrono::steady_clock;
  return [caller = std::this_thread::get_id(), last = Clock::now()](Count, Count) mutable {
    if (std::this_thread::get_id() != caller ||
        Clock::now() - last < std::chrono::milliseconds(100)) {
      return;
    }
    const nb::gil_scoped_acquire locked;
    last = Clock::now();
    if (PyErr_CheckSignals() != 0) {
      throw nb::python_error();
    }
  };
}

detail::Request request_from(std::string_view function, const nb::dict& keywords) {
  detail::Request request;
  request.part<ScanOptions>().progress = signal_poll();
  for (const auto [key, value] : keywords) {
    const std::string_view keyword = view_of(key);
    // A profile has its own launches, but every other command takes all of a launch's keywords.
    const detail::OptionSpec* spec = keyword_option(keyword, function);
    if (spec == nullptr && function == "report") { // Its kernels explain themselves.
      spec = keyword_option(keyword, "explain");
    }
    if (function == "profile" && spec != nullptr && !spec->is_for(function)) {
      reject_keyword(function, keyword);
    }
    if (value.is_none() || (keyword == "config" && value.is(Py_False)) ||
        set_function(request.part<LaunchOptions>(), keyword, value)) {
      continue;
    }
    if (spec == nullptr) {
      reject_keyword(function, keyword);
    }
    if (keyword == "gpu") {
      request.part<ReportOptions>().gpus = gpus_from(value);
    } else if (const auto text = option_text(*spec, keyword, value)) {
      set_option(request, *spec, *text);
    }
  }
  return request;
}

template <class Result>
Answer answer_of(const std::shared_ptr<const Result>& result, bool empty) {
  return {
      [result](const OutputOptions& options, const Writer& out) { write(*result, options, out); },
      [result](ValueBuilder& out) { detail::write_members(*result, out); },
      build([&](ValueBuilder& out) { out.value(result->diagnostics); }), empty};
}

nb::object members_of(const Answer& answer) {
  const PausedCollector paused;
  return build_record([&](ValueBuilder& out) {
    detail::write_schema(out);
    answer.write_members(out);
  });
}

nb::list kernel_records(const Answer& answer) {
  std::vector<PlannedRow> rows;
  for (std::size_t row = 0; answer.report && row < answer.report->kernels.size(); ++row) {
    rows.push_back({&answer.report->kernels[row], answer.report->plans[row].get()});
  }
  return records_of(rows);
}

template <class Work>
auto unlocked(Work work) {
  const nb::gil_scoped_release released;
  return std::make_shared<const decltype(work())>(work());
}

nb::tuple with_rows(const std::shared_ptr<const Report>& report, nb::handle source) {
  Answer answer = answer_of(report, report->kernels.empty());
  answer.report = report;
  return nb::make_tuple(std::move(answer), rows_of(report, source));
}

nb::tuple run_unpack(nb::handle packed, const nb::dict& keywords, nb::handle source) {
  auto options = detail::report_options(request_from("report", keywords));
  return with_rows(std::make_shared<const Report>(unpack_report(packed, std::move(options))),
                   source);
}

nb::tuple run_report(const nb::list& items, const nb::dict& keywords, nb::handle source) {
  const auto options = detail::report_options(request_from("report", keywords));
  const std::vector<Input> inputs = inputs_from(items);
  return with_rows(unlocked([&] { return report(inputs, options); }), source);
}

Answer run_fits(const nb::list& items, const nb::dict& keywords) {
  const auto options = detail::fits_options(request_from("fits", keywords));
  const std::vector<Input> inputs = inputs_from(items);
  const auto result = unlocked([&] { return fits(inputs, options); });
  return answer_of(result, result->gpus.empty());
}

Answer run_diagnose(const nb::bytes& text, const nb::dict& keywords) {
  const auto options = detail::diagnose_options(request_from("diagnose", keywords));
  const auto result = unlocked([&] { return diagnose({text.c_str(), text.size()}, options); });
  return answer_of(result, false);
}

Answer run_diff(const nb::list& old_items, const nb::list& new_items, const nb::dict& keywords) {
  const auto options = detail::report_options(request_from("diff", keywords));
  const std::vector<Input> before = inputs_from(old_items);
  const std::vector<Input> after = inputs_from(new_items);
  const auto result = unlocked([&] { return diff(before, after, options); });
  return answer_of(result, result->changed.empty() && result->counts.unchanged == 0);
}

Answer run_check(const nb::list& items, const nb::list& baseline, bool update,
                 const nb::dict& keywords) {
  auto options = detail::check_options(request_from("check", keywords));
  options.baseline = inputs_from(baseline);
  if (update && (options.baseline.size() != 1 || options.baseline.front().bytes)) {
    throw Error("--update-baseline needs one --baseline, the file to write");
  }
  const std::vector<Input> inputs = inputs_from(items);
  const auto result = unlocked([&] {
    return update ? update_baseline(inputs, options.baseline.front().path, options)
                  : check(inputs, options);
  });
  return answer_of(result,
                   result->checked == 0 && result->violations.empty() && result->unchecked.empty());
}

Answer run_sweep(const nb::list& items, const nb::list& flags, const nb::dict& keywords) {
  auto options = detail::sweep_options(request_from("sweep", keywords));
  for (const nb::handle flag : flags) {
    options.compiler_flags.push_back(bytes_of(flag));
  }
  const Input input = inputs_from(items).at(0);
  const auto result = unlocked([&] { return sweep(input, options); });
  return answer_of(result, result->kernels.empty());
}

Answer run_profile(const nb::list& items, const nb::dict& keywords) {
  const auto options = detail::profile_options(request_from("profile", keywords));
  const std::vector<Input> inputs = inputs_from(items);
  const auto result = unlocked([&] { return profile(inputs, options); });
  Answer answer = answer_of(result, result->launches.empty());
  answer.profile = result;
  return answer;
}

/// Each side is a list of inputs, or the answer of `run_profile`.
Answer run_profile_diff(nb::handle older, nb::handle newer, const nb::dict& keywords) {
  const auto options = detail::run_options(request_from("diff", keywords));
  const auto run_of = [&](nb::handle side) {
    if (nb::isinstance<Answer>(side)) {
      if (options.gpu) {
        throw Error("--gpu: a Profile is planned already; give the GPU to profile()");
      }
      return nb::cast<const Answer&>(side).profile;
    }
    const std::vector<Input> inputs = inputs_from(nb::cast<nb::list>(side));
    return unlocked([&] { return detail::read_run(inputs, options); });
  };
  const auto before = run_of(older);
  const auto after = run_of(newer);
  const auto result = unlocked([&] { return diff(*before, *after, options); });
  return answer_of(result, result->kernels.empty());
}

} // namespace

void bind_scans(nb::module_& module) {
  nb::class_<Answer>(module, "Answer")
      .def_ro("diagnostics", &Answer::diagnostics)
      .def_ro("empty", &Answer::empty)
      .def("pack",
           [](const Answer& self) { return self.report ? pack_report(*self.report) : nb::none(); })
      .def("members", members_of)
      .def("kernel_records", kernel_records)
      .def("to_text", [](const Answer& self, std::string_view format) {
        const OutputOptions options = output_options(format);
        return collect_text([&](const Writer& out) { self.write(options, out); });
      });
  module.def("report", run_report);
  module.def("unpack_report", run_unpack);
  module.def("sweep", run_sweep);
  module.def("profile", run_profile);
  module.def("fits", run_fits);
  module.def("diagnose", run_diagnose);
  module.def("diff", run_diff);
  module.def("profile_diff", run_profile_diff);
  module.def("has_profile", [](const nb::list& items) {
    return std::ranges::any_of(inputs_from(items), is_profile);
  });
  module.def("check", run_check);
  module.def("find_config", []() -> nb::object {
    const std::optional<std::string> path = find_config();
    return path ? nb::steal(PyUnicode_DecodeFSDefault(path->c_str())) : nb::none();
  });
}

} // namespace warpfit::python
