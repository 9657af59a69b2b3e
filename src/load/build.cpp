#include "load/build.hpp"

#include "core/diagnostics.hpp"
#include "names/pattern.hpp"
#include "os/file.hpp"
#include "read/input.hpp"
#include "support/parallel.hpp"

#include <iterator>

namespace warpfit::detail {
namespace {

/// Enough to get past a byte-order mark and some blank lines.
constexpr std::uint64_t head_bytes = 256;

bool is_saved_report(const Input& input, const Blob& data, Buffer& scratch) {
  return input.report || starts_like_json(data.peek(0, head_bytes, scratch).text());
}

/// False for a pipe, which a look would use up.
bool is_surely_saved(const Input& input) {
  if (!input.bytes && !(is_on_disk(input) && os::status_of(input.path).is_regular())) {
    return false;
  }
  try {
    Buffer scratch;
    return is_saved_report(input, open_input(input), scratch);
  } catch (const ReadError&) {
    return false;
  }
}

/// Tells saved reports from the inputs to scan. A pipe can be read only once, so it is held here.
class SortedInputs {
public:
  void add(const Input& input) {
    const os::FileStatus status = is_on_disk(input) ? os::status_of(input.path) : os::FileStatus{};
    if (status.error || status.is_folder()) {
      binaries.push_back(input);
      return;
    }
    Blob data = open_input(input);
    Buffer& scratch = scratch_.emplace_back();
    if (is_saved_report(input, data, scratch)) {
      reports.emplace_back(&input, std::move(data));
    } else if (input.bytes || status.is_regular()) {
      binaries.push_back(input);
    } else {
      binaries.push_back({shown_name(input), data.read_all(scratch).span()});
      pipes_.push_back(std::move(data));
    }
  }

  std::vector<Input> binaries;
  std::vector<std::pair<const Input*, Blob>> reports;

private:
  std::vector<Blob> pipes_;
  std::deque<Buffer> scratch_;
};

} // namespace

Build load_build(std::span<const Input> inputs, const ReportOptions& options,
                 const Reading& reading) {
  validate_for(options.launch, options.gpus);
  if (!options.kernel.empty()) {
    kernel_filter(options.kernel);
  }
  Build build{names_of(inputs)};
  SortedInputs sorted;
  std::vector<Diagnostic> unopened;
  for (const Input& input : inputs) {
    try {
      reading.saved_reports ? sorted.add(input) : sorted.binaries.push_back(input);
    } catch (const ReadError& error) {
      unopened.push_back({Severity::error, error.code(), shown_name(input), error.what()});
    }
  }
  ScanOptions how = scan_options_for(options, reading, build);
  if (sorted.binaries.empty()) {
    how.progress = nullptr; // The other side of a comparison may be reporting its own.
  }
  Scan found = scan(sorted.binaries, how);
  build.units = std::move(found.units);
  build.compilers = std::move(found.compilers);
  build.kernels = std::move(found.kernels);
  build.pool = options.scan.pool;
  build.diagnostics = std::move(found.diagnostics);
  place_in_repository(build.kernels);
  if (!options.gpus.empty()) {
    // PTX that a GPU would compile gets a diagnostic of its own, and the rest does not matter.
    std::erase_if(build.diagnostics, [](const Diagnostic& note) { return note.code == "ptx"; });
  }
  add_diagnostics(build.diagnostics, std::move(unopened));
  for (const auto& [input, data] : sorted.reports) {
    build.saved_inputs.push_back(shown_name(*input));
    add_saved_report(*input, data, options, build);
  }
  return build;
}

Listing load_side(std::span<const Input> inputs, const ReportOptions& options,
                  Severity unmatched_launches, std::span<const Gpu> covered, bool judges_covered) {
  Listing side = list_kernels(load_build(inputs, options,
                                         {.saved_reports = true,
                                          .names = true,
                                          .covered = covered,
                                          .judges_covered = judges_covered}),
                              options, {Severity::error, unmatched_launches, false},
                              covered.first(judges_covered ? covered.size() : 0));
  if (!side.has_kernels() && side.unlisted.empty() && is_complete(side.diagnostics)) {
    side.diagnostics.push_back(
        {Severity::error, "no_kernels", side.build.name, "no kernels were found"});
  }
  return side;
}

void load_both(std::span<const Input> older, const ReportOptions& options,
               const std::function<void()>& load_older, const std::function<void()>& load_newer) {
  if (!older.empty() && std::ranges::all_of(older, is_surely_saved)) {
    parallel_for(2, planning_jobs(options),
                 [&](std::size_t side) { side == 0 ? load_newer() : load_older(); });
  } else {
    load_older();
    load_newer();
  }
}

std::vector<Diagnostic> diagnostics_of(const Listing& before, const Listing& after) {
  std::vector<Diagnostic> all;
  std::ranges::copy_if(before.diagnostics, std::back_inserter(all),
                       [](const Diagnostic& about) { return about.severity != Severity::note; });
  add_diagnostics(all, after.diagnostics);
  return all;
}

} // namespace warpfit::detail
