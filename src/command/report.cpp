#include <warpfit/report.hpp>

#include "core/diagnostics.hpp"
#include "core/options.hpp"
#include "launch/layer.hpp"
#include "load/build.hpp"
#include "plan/planner.hpp"
#include "support/numbers.hpp"
#include "support/parallel.hpp"
#include "tools/causes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>

namespace warpfit {
namespace {

using namespace detail;

/// Kernels that can share a plan have the same registers, and so go to the same thread.
void plan_rows(std::span<const Row> rows, Report& report) {
  const int jobs = report.options.scan.jobs;
  std::vector<UncheckedTally> tallies(std::clamp<std::size_t>(
      rows.size() / batch_size, 1, static_cast<std::size_t>(thread_count(jobs))));
  report.plans.resize(rows.size());
  parallel_for(tallies.size(), jobs, [&](std::size_t share) {
    PlanCache planner;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const auto registers = static_cast<std::size_t>(rows[row].kernel->registers.value_or(0));
      if ((registers + (registers / 2) + (registers / 8)) % tallies.size() == share) {
        report.plans[row] = planner.plan(rows[row]);
      }
    }
    tallies[share] = planner.unchecked();
  });
  UncheckedTally unchecked;
  for (UncheckedTally& tally : tallies) {
    unchecked.merge(tally);
  }
  add_diagnostics(report.diagnostics, unchecked.diagnostics(Severity::warning));
}

/// Whether the rows go through all the kernels that were read, in their order.
bool follows_kernels(const Listing& listing) {
  const std::vector<Kernel>& read = listing.build.kernels;
  std::size_t seen = 0;
  for (const Row& row : listing.rows) {
    if (seen < read.size() && row.kernel == &read[seen]) {
      ++seen;
    } else if (seen == 0 || row.kernel != &read[seen - 1]) {
      return false;
    }
  }
  return seen == read.size();
}

/// For such rows: repeats each kernel for its launches, from the end so that none is overwritten.
void spread_in_place(std::span<const Row> rows, std::vector<Kernel>& kernels) {
  std::vector<bool> is_first(rows.size(), true);
  for (std::size_t row = 1; row < rows.size(); ++row) {
    is_first[row] = rows[row].kernel != rows[row - 1].kernel;
  }
  std::size_t left = kernels.size();
  kernels.resize(rows.size());
  for (std::size_t row = rows.size(); row-- > 0;) {
    if (!is_first[row]) {
      kernels[row] = kernels[left - 1];
    } else if (--left != row) {
      kernels[row] = std::move(kernels[left]);
    }
    if (rows[row].launch->layers.size() > 1) {
      kernels[row] = with_listed_launch(std::move(kernels[row]), rows[row]);
    }
  }
}

/// A library has a hundred thousand kernels, so each is moved to the last row that has it.
void take_kernels(Listing listing, Report& report) {
  for (const Row& row : listing.rows) {
    if (const auto gpu = gpu_index(row, report.options)) {
      report.gpu_of.push_back(static_cast<std::uint32_t>(*gpu));
    }
  }
  if (std::ranges::any_of(listing.rows, &Row::place)) {
    std::ranges::transform(listing.rows, std::back_inserter(report.launch_of), &Row::place);
  }
  if (follows_kernels(listing)) {
    spread_in_place(listing.rows, listing.build.kernels);
    report.kernels = std::move(listing.build.kernels);
    return;
  }
  std::unordered_map<const Kernel*, const Row*> last_rows;
  for (const Row& row : listing.rows) {
    last_rows[row.kernel] = &row;
  }
  make_room(report.kernels, listing.rows.size(), report.options.scan.jobs);
  for (const Row& row : listing.rows) {
    auto& kernel = const_cast<Kernel&>(*row.kernel); // NOLINT(*-const-cast): `listing` owns it.
    report.kernels.push_back(
        with_listed_launch(last_rows[&kernel] == &row ? std::move(kernel) : Kernel(kernel), row));
  }
}

void warn_of_unknowns(Report& report) {
  std::map<std::array<std::string, 3>, Count> unplanned; // By code, cause and advice.
  for (std::size_t row = 0; row < report.kernels.size(); ++row) {
    const Kernel& kernel = report.kernels[row];
    if (report.plans[row]->occupancy || is_further_launch(report, row)) {
      continue;
    }
    if (!kernel.registers) {
      ++unplanned[{"unknown_registers", "the input gives no register count"}];
    } else if (kernel.arch.empty()) {
      ++unplanned[{"no_architecture", "the input names no architecture", "; give --gpu"}];
    } else {
      ++unplanned[{"unknown_architecture", "warpfit has no row for " + kernel.arch,
                   "; a device file can describe it"}];
    }
  }
  for (const auto& [key, count] : unplanned) {
    const auto& [code, cause, advice] = key;
    const std::string fact =
        fmt::format("no occupancy for {}: {}", counted(count, "kernel"), cause);
    report.diagnostics.push_back({Severity::warning, code, "", fact + advice, fact});
  }
}

/// Whether the first `kept` rows would pass for all that it has of files, architectures or
/// failures.
bool hides_a_kind(const Report& report, std::size_t kept) {
  for (std::size_t row = kept; row < report.kernels.size(); ++row) {
    const Kernel& kernel = report.kernels[row];
    if (kernel.arch != report.kernels.front().arch || kernel.file != report.kernels.front().file ||
        !report.plans[row]->problems.empty()) {
      return true;
    }
  }
  return false;
}

void validate_report(const ReportOptions& options) {
  validate(options);
  if (!options.sort.empty()) {
    check_sort_key(options.sort);
  }
  const LaunchOptions& launch = options.launch;
  if (launch.memory_intensity && !launch.peak_bandwidth &&
      std::ranges::none_of(options.gpus, [](auto& gpu) { return gpu.peak_bandwidth_gbps > 0; })) {
    throw Error("--memory-intensity needs --peak-bandwidth, or a --gpu whose bandwidth is known");
  }
}

} // namespace

Report report(std::span<const Input> inputs, const ReportOptions& options) {
  validate_report(options);
  Report result{.options = options};
  Listing listing = list_kernels(load_build(inputs, options), result.options);
  result.diagnostics = listing.diagnostics;
  add_diagnostics(result.diagnostics, idle_filter(listing, options, Severity::warning, true));
  add_diagnostics(result.diagnostics, unmatched_rules(listing, options));
  result.complete = is_complete(result.diagnostics);
  plan_rows(listing.rows, result);
  result.units = std::move(listing.build.units);
  take_kernels(std::move(listing), result);
  warn_of_unknowns(result);

  result.matched = result.kernels.size();
  const bool shortened = options.top && options.top != unlimited;
  if (shortened || !options.sort.empty()) {
    auto rows = sorted_rows(result, options.sort.empty() ? "occupancy" : options.sort);
    keep_rows(result, rows);
    rows.resize(std::min(rows.size(), static_cast<std::size_t>(options.top.value_or(unlimited))));
    std::iota(rows.begin(), rows.end(), 0);
    if (shortened && (options.group || options.gpus.size() > 1 || !result.launch_of.empty() ||
                      hides_a_kind(result, rows.size()))) {
      std::vector<Kernel> all = std::exchange(result.kernels, {});
      const auto uncut = std::make_shared<Report>(result);
      result.kernels.assign(all.begin(), all.begin() + std::ssize(rows));
      uncut->kernels = std::move(all);
      result.uncut = uncut;
    }
    keep_rows(result, rows);
  }
  return result;
}

void find_causes(Report& report, std::span<const Input> inputs, bool only_limits) {
  read_causes(report, inputs, rows_for_people(report), [&](WantedCauses& wanted) {
    if (only_limits) {
      const Explanation found = explain(report, wanted.row);
      wanted.registers &= is_held_back(report.kernels[wanted.row], found, Resource::registers);
      wanted.shared &= is_held_back(report.kernels[wanted.row], found, Resource::shared_memory);
    }
  });
  for (auto& [row, causes] : report.causes) {
    if (causes.register_peak) {
      place_with_text(*causes.register_peak);
    }
  }
}

Explanation explain(const Report& report, std::size_t index) {
  const Kernel& kernel = report.kernels.at(index);
  const Gpu* gpu = report.gpu_of.empty() ? nullptr : &report.options.gpus.at(report.gpu_of[index]);
  Explanation explanation = explain_plan(kernel, gpu, *report.plans.at(index));
  explanation.local_memory = sites_with_text(kernel);
  if (kernel.host_launches) {
    explanation.launch_sites = placed_in_repository(kernel.host_launches->sites);
    explanation.launch_doubt = kernel.host_launches->doubt;
  }
  if (const auto found = report.causes.find(index); found != report.causes.end()) {
    explanation.causes = found->second;
  }
  return explanation;
}

} // namespace warpfit
