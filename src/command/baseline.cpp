// Updating a baseline: all or nothing, and only from a build that passes.
#include "views/baseline.hpp"
#include "command/commands.hpp"
#include "compare/change.hpp"
#include "io/files.hpp"

namespace warpfit {
namespace {

using namespace detail;

/// A row as a baseline has it, with the result `observed`.
SavedRow saved_row(const Row& row, std::span<const LaunchLayer> launch, const Observed& observed) {
  const LaunchLayer whole = resolve({}, launch);
  std::vector<std::string> from_host_code;
  if (whole.source == BlockSizeSource::host_code) {
    from_host_code.emplace_back("block");
  }
  if (whole.shared_from_host) {
    from_host_code.emplace_back("dynamic_shared");
  }
  return {.kernel = *row.kernel,
          .settings = settings_of(launch),
          .observed = observed,
          .from_host_code = std::move(from_host_code),
          .spill_stores = spill_stores_in(row)};
}

/// Each of a build's rows, with its result. `accepted` has the launches that fail.
std::vector<SavedRow> rows_to_save(std::span<const Row> rows,
                                   const std::vector<CheckViolation>& accepted) {
  std::map<std::string_view, std::set<std::string>> failures;
  for (const CheckViolation& flaw : accepted) {
    if (flaw.code == "cannot_launch" && flaw.kernel && flaw.gpu != flaw.kernel->arch) {
      failures[flaw.kernel->name].insert(flaw.gpu);
    }
  }
  PlanCache planner;
  std::vector<SavedRow> saved;
  saved.reserve(rows.size());
  for (const Row& row : rows) {
    const auto plan = planner.plan(row);
    Observed observed{plan->block_size};
    if (plan->dynamic_shared_bytes > 0) {
      observed.dynamic_shared_bytes = plan->dynamic_shared_bytes;
    }
    if (plan->occupancy) {
      observed.blocks_per_sm = plan->occupancy->blocks_per_sm;
      observed.occupancy = plan->occupancy->fraction();
    }
    saved.push_back(saved_row(row, row.launch->layers, observed));
    saved.back().gpu = row.gpu != nullptr ? row.gpu->name : "";
    if (const auto found = failures.find(row.kernel->name); found != failures.end()) {
      saved.back().cannot_launch_on.assign(found->second.begin(), found->second.end());
    }
  }
  return saved;
}

/// One launch of a saved kernel, to be saved again as it is.
SavedRow row_as_saved(const Row& row, const SavedLaunch& launch) {
  SavedRow saved = saved_row(row, {&launch.layer, 1}, launch.observed);
  saved.gpu = row.saved->gpu.empty() && row.gpu != nullptr && row.gpu->name == row.saved->arch
                  ? row.saved->arch
                  : row.saved->gpu;
  saved.cannot_launch_on = launch.cannot_launch_on;
  if (!launch.is_known) {
    saved.settings.reset();
  }
  return saved;
}

/// The baseline that `path` holds, or nothing if there is no such file. Throws if it may not be
/// replaced.
Listing open_replaceable(const std::string& path, const ReportOptions& options,
                         std::span<const Gpu> further) {
  const os::FileStatus status = path == "-" ? os::FileStatus{} : os::status_of(path);
  const auto refuse = [&](const std::string& reason) {
    return Error(path + ": not updated: " + reason);
  };
  if (!status.error && !status.is_regular()) {
    throw refuse("a baseline is saved to an ordinary file, such as warpfit-baseline.json");
  }
  if (status.error || status.size == 0) {
    return {};
  }
  Buffer scratch;
  const std::string head = decode_text(Blob::open(path).peek(0, 4096, scratch).text());
  if (!starts_like_json(head)) {
    throw refuse("it is not a saved report; name a new file, such as warpfit-baseline.json");
  }
  Listing saved = load_side(std::array{Input{path, std::nullopt}}, options, Severity::warning,
                            further, !further.empty());
  for (const Diagnostic& about : saved.build.diagnostics) {
    // Updating is the cure for a baseline that a merge has broken, or that lacks kernels.
    const bool curable = about.code == "incomplete_report" || about.code == "no_kernels" ||
                         (about.code == "damaged" && contains(head, "\"kernels\""));
    if (!curable) {
      throw refuse(about.message);
    }
  }
  return saved;
}

/// Throws if the baseline at `path` has code that the options' GPUs do not load.
void refuse_to_narrow(const Listing& saved, const std::string& path) {
  std::set<std::string> lost;
  for (const Kernel& kernel : saved.build.saved) {
    lost.insert(kernel.arch);
  }
  for (const std::vector<Row>* rows : {&saved.rows, &saved.left_out}) {
    std::ranges::for_each(*rows, [&](const Row& row) { lost.erase(row.kernel->arch); });
  }
  if (!lost.empty()) {
    throw Error(path + ": not updated: with this --gpu it would lose its " +
                listed({lost.begin(), lost.end()}) +
                " kernels; leave out --gpu, or remove the file first");
  }
}

/// The folder that every input is in, or is, with its final slash.
std::string common_folder(std::span<const Input> inputs) {
  std::optional<std::string> common;
  for (const Input& input : inputs) {
    const bool is_folder = !input.bytes && os::status_of(input.path).is_folder();
    std::string path = os::with_slashes(input.path);
    path += is_folder && !path.ends_with('/') ? "/" : "";
    if (common) {
      path.erase(std::ranges::mismatch(path, *common).in1, path.end());
    }
    common = path.substr(0, path.rfind('/') + 1);
  }
  return common.value_or("");
}

/// Differs once another update has replaced the file.
auto version_of(const std::string& path) {
  const os::FileStatus status = os::status_of(path);
  return std::tuple(status.id, status.size, os::write_time(path));
}

/// Whether `now` is saved as `was` is. Neither a move nor what an older release left out is a
/// change.
bool is_unchanged(SavedRow was, const SavedRow& now, NameChange name) {
  was.kernel.file = now.kernel.file;
  was.kernel.toolkit = now.kernel.toolkit;
  was.kernel.name = name == NameChange::none ? now.kernel.name : was.kernel.name;
  was.spill_stores = now.spill_stores;
  was.observed.dynamic_shared_bytes = now.observed.dynamic_shared_bytes;
  return baseline_line(was).text == baseline_line(now).text;
}

/// The lines of `build`, and those of `saved` that the filter leaves out. Counts what changes.
std::vector<BaselineLine> merged_lines(const Listing& build, const Listing& saved,
                                       const std::string& folder, const ReportOptions& options,
                                       Check& result) {
  std::vector<SavedRow> rows = rows_to_save(build.rows, result.excused);
  std::vector<Row> portable = build.rows;
  std::vector<BaselineLine> lines;
  lines.reserve(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    // Takes out what depends on where the build was made.
    Kernel& kernel = rows[row].kernel;
    kernel.name = portable_name(kernel.name);
    kernel.file.erase(0, kernel.file.starts_with(folder) ? folder.size() : 0);
    portable[row].kernel = &kernel;
    if (!repeats_own(build.rows[row], options)) {
      lines.push_back(baseline_line(rows[row]));
    }
  }
  const Pairing pairing = pair_kernels(saved.rows, portable, options.scan.jobs);
  result.added = without_further(pairing.added, options).size();
  result.removed = without_further(pairing.removed, options).size();
  for (const auto& [was, now, name] : pairing.pairs) {
    if (!is_further(*was, options) &&
        !is_unchanged(row_as_saved(*was, *saved_launch(*was)),
                      rows[static_cast<std::size_t>(now - portable.data())], name)) {
      ++result.changed;
    }
  }
  if (!options.kernel.empty()) {
    add_diagnostics(result.diagnostics, saved.diagnostics);
    result.complete = is_complete(result.diagnostics);
  }
  for (const Row& row : saved.left_out) {
    // A further GPU that was not saved for itself has its kernel's own row again.
    const bool is_copy = is_further(row, options) && row.saved->gpu != row.gpu->name;
    for (const SavedLaunch& launch :
         is_copy ? std::span<const SavedLaunch>() : row.saved->launches) {
      lines.push_back(baseline_line(row_as_saved(row, launch)));
    }
  }
  return lines;
}

/// The new file is gone, or in its place, before the lock is released.
struct Replacement {
  explicit Replacement(const std::string& path)
      : lock(os::lock_folder(os::folder_of(resolved(path)))), file(path) {}

  std::shared_ptr<void> lock;
  os::OutputFile file;
};

} // namespace

PendingUpdate detail::prepare_update(std::span<const Input> inputs, const std::string& path,
                                     const CheckOptions& options) {
  Checker checker(inputs, options);
  Check& result = checker.result;
  result.baseline_name = path;
  const auto version = version_of(path);
  Listing saved = open_replaceable(path, options.report, checker.further());
  const Listing build = checker.load();
  result.diagnostics = build.diagnostics;
  checker.judge(build, &build);
  if (result.passed()) {
    const auto replacement = std::make_shared<Replacement>(path);
    if (version_of(path) != version) {
      // An update of some kernels can be made to the newer file just as well.
      if (options.report.kernel.empty()) {
        throw Error(path + ": not updated: something else changed it meanwhile; run this again");
      }
      saved = open_replaceable(path, options.report, checker.further());
    }
    refuse_to_narrow(saved, path);
    auto lines = merged_lines(build, saved, common_folder(inputs), options.report, result);
    if (result.complete) {
      write_baseline(std::move(lines), path, replacement->file);
      result.baseline_updated = true;
      return {std::move(result), [replacement] { replacement->file.commit(); }};
    }
  }
  result.compared = result.changed = result.added = result.removed = 0;
  result.excused.clear();
  result.diagnostics.push_back({result.complete ? Severity::warning : Severity::error,
                                "not_updated", path,
                                result.complete ? "not updated, as the check failed"
                                                : "not updated, as the check is incomplete"});
  return {std::move(result), {}};
}

Check update_baseline(std::span<const Input> inputs, const std::string& path,
                      const CheckOptions& options) {
  PendingUpdate update = prepare_update(inputs, path, options);
  if (update.commit) {
    update.commit();
  }
  return std::move(update.result);
}

} // namespace warpfit
