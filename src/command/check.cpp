#include "command/commands.hpp"

#include "compare/gate.hpp"
#include "io/files.hpp"
#include "load/coverage.hpp"
#include "os/file.hpp"
#include "read/input.hpp"

#include <warpfit/config.hpp>

namespace warpfit {
namespace detail {
namespace {

void check_coverage(const Build& build, const ReportOptions& options, std::vector<Gpu> gpus,
                    Gate& gate, Check& result) {
  if (!build.saved_inputs.empty()) {
    result.diagnostics.push_back({Severity::error, "unknown_figure", result.config_name,
                                  "a saved report does not show which GPUs are covered; check the "
                                  "build itself"});
    return;
  }
  ReportOptions asked = options;
  asked.gpus = std::move(gpus);
  Fits coverage = fit_build(build, asked, {.config = options.config});
  std::erase_if(coverage.diagnostics, [](const Diagnostic& about) {
    return about.severity == Severity::note || about.code == "unmatched_rule";
  });
  add_diagnostics(result.diagnostics, std::move(coverage.diagnostics));
  for (const GpuFit& fit : coverage.gpus) {
    gate.judge_coverage(fit,
                        allows_gaps(fit, coverage.min_coverage, options.config->allow_partial()));
  }
}

/// Whether `outer` is `inner`, under any name, or is a folder whose scan would read it.
bool reads_too(const Input& outer, const Input& inner, bool inner_is_saved) {
  if (!is_on_disk(outer) || !is_on_disk(inner)) {
    return false;
  }
  if (const os::FileStatus status = os::status_of(outer.path); !status.is_folder()) {
    return status.is_regular() && status.id == os::status_of(inner.path).id;
  }
  return is_inside(outer.path, inner.path) && !inner_is_saved;
}

/// Such a baseline follows the build, so nothing could ever be worse than it.
void refuse_own_baseline(std::span<const Input> inputs, const Build& build,
                         std::span<const Input> baseline, const Build& older_build, Check& result) {
  const auto is_saved = [](const Input& input, const Build& side) {
    return std::ranges::count(side.saved_inputs, shown_name(input)) > 0;
  };
  for (const Input& older : baseline) {
    const auto same = std::ranges::find_if(inputs, [&](const Input& input) {
      return reads_too(input, older, is_saved(older, older_build)) ||
             reads_too(older, input, is_saved(input, build));
    });
    if (same != inputs.end()) {
      result.diagnostics.push_back(
          {Severity::error, "same_build", older.path,
           "the baseline and the build " + in_quotes(same->path) +
               " are the same files, in whole or in part; name an older build or a saved report"});
      return;
    }
  }
}

} // namespace

Checker::Checker(std::span<const Input> inputs, const CheckOptions& options)
    : inputs_(inputs), options_(&options) {
  validate(options.budgets);
  validate(options);
  const ControlSet valid(options);
  if (!options.report.sort.empty() || options.report.top) {
    throw Error("a check cannot be sorted or shortened: it covers every kernel");
  }
  required_ = required_gpus(options.report.config.get());
  result.gpu_count = options.report.gpus.size();
  result.input_name = names_of(inputs);
  result.config_name = options.report.config ? options.report.config->path() : "";
}

std::span<const Gpu> Checker::further() const {
  const bool has_test = ControlSet(*options_).has_budgets() || !result.baseline_name.empty();
  return has_test && options_->report.gpus.empty() ? required_ : std::span<const Gpu>();
}

Listing Checker::load() const {
  Listing build =
      load_side(inputs_, options_->report, Severity::error, required_, !further().empty());
  // The ledger names each kernel that a GPU has no code for.
  std::erase_if(build.diagnostics,
                [](const Diagnostic& about) { return about.code == "partial_coverage"; });
  add_diagnostics(build.diagnostics, idle_filter(build, options_->report, Severity::error));
  return build;
}

Listing Checker::load_baseline() const {
  const CheckOptions& options = *options_;
  const Input& first = options.baseline.front();
  if (!first.bytes && first.path.ends_with(".json") &&
      os::status_of(first.path).error == std::errc::no_such_file_or_directory) {
    return {.diagnostics = {{Severity::error, "no_baseline", first.path,
                             "no such file; add --update-baseline to create it"}}};
  }
  return load_side(options.baseline, options.report, Severity::warning, further(),
                   !further().empty());
}

void Checker::judge(const Listing& build, const Listing* baseline) {
  const ReportOptions& options = options_->report;
  add_diagnostics(
      result.diagnostics,
      unmatched_rules(build, options, {Severity::error, Severity::warning, true, baseline}));
  Ledger ledger(*options_, result);
  std::vector<std::string_view> names = names_in(baseline != nullptr ? baseline->rows : build.rows);
  std::ranges::transform(build.build.kernels, std::back_inserter(names), &Kernel::name);
  std::ranges::transform(build.build.saved, std::back_inserter(names), &Kernel::name);
  add_diagnostics(result.diagnostics, ledger.controls.idle_waivers(names));
  ledger.add_unlisted(build, required_);
  if (!build.rows.empty()) {
    Gate gate(build, baseline, ledger);
    gate.judge_kernels();
    if (!required_.empty()) {
      check_coverage(build.build, options, required_, gate, result);
    }
  }
  ledger.close();
  if ((required_.empty() || build.rows.empty()) && result.checked == 0 &&
      result.violations.empty() && is_complete(result.diagnostics)) {
    result.diagnostics.push_back({Severity::error, "nothing_checked", "",
                                  "no budget or baseline applies to any of these kernels"});
  }
  result.complete = is_complete(result.diagnostics);
}

} // namespace detail

Check check(std::span<const Input> inputs, const CheckOptions& options) {
  using namespace detail;
  Checker checker(inputs, options);
  Check& result = checker.result;
  const Config* config = options.report.config.get();
  if (options.baseline.empty() && !ControlSet(options).has_budgets() &&
      (config == nullptr || config->gpus().empty())) {
    throw Error("nothing to check against: give --baseline, a budget such as --min-occupancy 50%, "
                "or budgets in " +
                (result.config_name.empty() ? "a warpfit.toml" : result.config_name));
  }
  if (options.baseline.empty() && (options.fail_on_added || options.fail_on_removed)) {
    throw Error("--fail-on-added and --fail-on-removed need a --baseline");
  }
  result.baseline_name = names_of(options.baseline);

  Listing baseline;
  Listing build;
  load_both(
      options.baseline, options.report,
      [&] { baseline = options.baseline.empty() ? Listing{} : checker.load_baseline(); },
      [&] { build = checker.load(); });
  result.diagnostics = diagnostics_of(baseline, build);
  refuse_own_baseline(inputs, build.build, options.baseline, baseline.build, result);
  checker.judge(build, baseline.has_kernels() ? &baseline : nullptr);
  return std::move(result);
}

} // namespace warpfit
