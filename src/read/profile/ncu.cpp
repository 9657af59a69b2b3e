// Nsight Compute's CSV. The details page has a row for each metric, with its launch's `ID`. The raw
// page has a column for each metric, a row of units, and then a row for each launch. In both, the
// columns `Block Size` and `Grid Size` hold shapes. Files of 2020 lack those, and `CC`.
#include "read/profile/formats.hpp"
#include "support/limits.hpp"
#include "support/numbers.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

namespace warpfit::detail {
namespace {

using M = NcuMetric;

struct MetricTitles {
  NcuMetric metric;
  std::string_view name;
  std::string_view label = {};
};

constexpr auto metric_titles = std::to_array<MetricTitles>({
    {M::duration, "gpu__time_duration.sum", "duration"},
    {M::block_size, "launch__block_size", "block size"},
    {M::grid_size, "launch__grid_size", "grid size"},
    {M::registers, "launch__registers_per_thread", "registers per thread"},
    {M::static_shared, "launch__shared_mem_per_block_static", "static shared memory per block"},
    {M::dynamic_shared, "launch__shared_mem_per_block_dynamic", "dynamic shared memory per block"},
    {M::barriers, "launch__barrier_count"},
    {M::cluster_size, "launch__cluster_size", "cluster size"},
    {M::sm_count, "launch__sm_count", "# sms"},
    {M::sm_count, "device__attribute_multiprocessor_count"},
    {M::threads, "launch__thread_count", "threads"},
    {M::waves, "launch__waves_per_multiprocessor", "waves per sm"},
    {M::theoretical_occupancy, "sm__maximum_warps_per_active_cycle_pct", "theoretical occupancy"},
    {M::achieved_occupancy, "sm__warps_active.avg.pct_of_peak_sustained_active",
     "achieved occupancy"},
    {M::gpu_name, "device__attribute_display_name"},
    {M::major, "device__attribute_compute_capability_major"},
    {M::minor, "device__attribute_compute_capability_minor"},
});

bool is_whole(NcuMetric metric, const NcuValue& value) {
  switch (metric) {
  case M::duration: return nanoseconds_in(value.unit) == 1;
  case M::static_shared:
  case M::dynamic_shared: return bytes_in(value.unit) == 1;
  case M::waves:
  case M::theoretical_occupancy:
  case M::achieved_occupancy: return false;
  default: return true;
  }
}

/// Empty if nothing shows it, or the file holds both.
std::optional<char> decimal_mark_in(const std::deque<NcuLaunch>& launches) {
  std::set<char> found;
  for (const NcuLaunch& launch : launches) {
    for (const auto& [metric, value] : launch.metrics) {
      if (const std::optional<char> mark = decimal_mark_of(value.text, is_whole(metric, value))) {
        found.insert(*mark);
      }
    }
  }
  return found.size() == 1 ? std::optional(*found.begin()) : std::nullopt;
}

/// One launch's metrics as numbers. `mark` is the file's decimal mark.
struct NcuFigures : NcuLaunch {
  std::optional<char> mark;

  std::optional<Count> count(NcuMetric metric) { return printed_count(metrics[metric].text); }

  std::optional<double> real(NcuMetric metric) {
    const NcuValue& printed = metrics[metric];
    const std::optional<char> own = decimal_mark_of(printed.text, is_whole(metric, printed));
    // A mark that shows only if the number is taken as whole could be either kind.
    if (!own && !mark && decimal_mark_of(printed.text, true)) {
      throw ReadError("ambiguous_number",
                      in_quotes(printed.text) +
                          " is ambiguous: nothing else in the file shows whether its mark groups "
                          "thousands or starts the decimals; add the rest of the report, or "
                          "export it with --print-units base");
    }
    return printed_real(printed.text, own.value_or(mark.value_or('.')));
  }

  /// Two decimals of a Kbyte turn 32,768 into 32,770. Adds how far off it may be to `rounding`.
  std::optional<Count> bytes(NcuMetric metric, Count& rounding) {
    const auto& [unit_name, text] = metrics[metric];
    const double unit = bytes_in(unit_name);
    const std::optional<Count> read = scaled(real(metric), unit);
    if (!read || unit == 1 || (unit < 2000 && decimals_in(text) > 2)) {
      return read;
    }
    const Count error = std::llround(unit / 200);
    rounding += error;
    return snapped(*read, error, 128);
  }

  RecordedDevice device() {
    const std::string& gpu = metrics[M::gpu_name].text;
    const RecordedDevice own =
        cuda_device(gpu, count(M::major), count(M::minor), count(M::sm_count));
    const std::size_t dot = capability.find_first_of(".,");
    return !own.arch.empty()
               ? own
               : cuda_device(gpu, printed_count(capability.substr(0, dot)),
                             dot == std::string::npos ? 0
                                                      : printed_count(capability.substr(dot + 1)),
                             own.sm_count);
  }

  LaunchTally tally() {
    LaunchTally sum =
        LaunchTally::once(scaled(real(M::duration), nanoseconds_in(metrics[M::duration].unit)));
    sum.calls = calls;
    sum.timed_calls *= calls;
    sum.total_ns = saturating_product(sum.total_ns, calls);
    if (const std::optional<double> percentage = real(M::achieved_occupancy)) {
      sum.measured_calls = calls;
      sum.measured_occupancy_sum = *percentage / 100 * static_cast<double>(calls);
    }
    if (const std::optional<double> percentage = real(M::theoretical_occupancy)) {
      sum.profiler_occupancy = *percentage / 100;
    }
    return sum;
  }
};

constexpr const char* name_column = "kernel name|function name";

NcuLaunch launch_in(const CsvRows& rows) {
  return {std::string(rows.text(name_column)), std::string(rows.text("cc")),
          ncu_dims(rows.text("grid size")), ncu_dims(rows.text("block size")),
          std::max<Count>(rows.count("invocations").value_or(1), 1)};
}

/// Ranks mix their rows, and a spreadsheet may have sorted them.
void read_details(CsvRows& rows, std::deque<NcuLaunch>& launches) {
  const char* const value = "metric value|average";
  std::map<std::string, NcuLaunch*> by_key;
  const NcuLaunch* last = nullptr;
  for (rows.need({value}); rows.next();) {
    if (rows.text(name_column).empty()) {
      rows.reject();
      continue;
    }
    std::string key = rows.source(); // A summary has no ids.
    for (const char* column : {"process id", "id", name_column, "grid size", "block size"}) {
      key.append(rows.text(column)).append("\n");
    }
    const std::optional<NcuMetric> metric = ncu_metric(rows.text("metric name"));
    NcuLaunch*& launch = by_key[key];
    // Files that were joined use their ids again.
    if (launch == nullptr || (metric && launch != last && launch->metrics.contains(*metric))) {
      launch = &add_ncu_launch(launch_in(rows), launches);
    }
    if (metric) {
      launch->metrics[*metric] = {std::string(rows.text("metric unit")),
                                  std::string(rows.text(value))};
      last = launch;
    }
  }
}

void read_raw(CsvRows& rows, std::deque<NcuLaunch>& launches) {
  std::map<NcuMetric, const char*> columns;
  for (const std::string& title : rows.titles) {
    if (const auto metric = ncu_metric(title);
        metric && title != "grid size" && title != "block size") {
      columns[*metric] = title.c_str();
    }
  }
  std::map<NcuMetric, std::string> units;
  while (rows.next()) {
    if (!rows.text(name_column).empty()) {
      NcuLaunch& launch = add_ncu_launch(launch_in(rows), launches);
      for (const auto& [metric, column] : columns) {
        launch.metrics[metric] = {units[metric], std::string(rows.text(column))};
      }
    } else if (rows.text("id").empty()) {
      for (const auto& [metric, column] : columns) {
        units[metric] = rows.text(column);
      }
    } else {
      rows.reject();
    }
  }
}

} // namespace

std::optional<NcuMetric> ncu_metric(std::string_view title) {
  const std::string lower = lower_case(title);
  const auto found = std::ranges::find_if(
      metric_titles, [&](auto& row) { return row.name == lower || row.label == lower; });
  return found != metric_titles.end() && !lower.empty() ? std::optional(found->metric)
                                                        : std::nullopt;
}

std::optional<Dim3> ncu_dims(std::string_view text) {
  const bool closed = text.ends_with(')') && take_prefix(text, "(");
  const std::vector<std::string_view> sides = split(text.substr(0, text.size() - 1), ',');
  return closed && sides.size() == 3
             ? dims_of(printed_count(sides[0]), printed_count(sides[1]), printed_count(sides[2]))
             : std::nullopt;
}

NcuLaunch& add_ncu_launch(NcuLaunch launch, std::deque<NcuLaunch>& launches) {
  if (std::ssize(launches) == limits::distinct_launches) {
    throw_over_limit("Nsight Compute's output may have at most " +
                     grouped(limits::distinct_launches) + " launches");
  }
  return launches.emplace_back(std::move(launch));
}

void remark_cut_launch(Recording& recording) {
  recording.remark(Severity::error, "truncated",
                   "the text seems to be cut short inside its last launch; give it whole");
}

void record_ncu_launches(std::deque<NcuLaunch> launches, Recording& recording) {
  // Every launch has the same sections.
  for (const M metric : {M::duration, M::registers, M::static_shared, M::dynamic_shared}) {
    if (launches.size() > 1 && launches[launches.size() - 2].metrics.contains(metric) &&
        !launches.back().metrics.contains(metric)) {
      remark_cut_launch(recording);
    }
  }
  recording.sampled = true;
  recording.when_empty = "Nsight Compute has to print its Launch Statistics section";
  const std::optional<char> mark = decimal_mark_in(launches);
  std::map<std::tuple<std::string, std::string, std::optional<int>>, Count> device_ids;
  for (NcuLaunch& printed : launches) {
    NcuFigures launch{std::move(printed), mark};
    if (launch.name.empty() && !launch.metrics.contains(M::registers) &&
        !launch.metrics.contains(M::block_size)) {
      continue; // Stray lines, as from the program's own output.
    }
    RecordedDevice device = launch.device();
    if (device.arch.empty() && !launch.capability.empty()) {
      device.arch = "unreadable"; // So that no other is taken for it.
      recording.remark(Severity::error, "damaged",
                       in_quotes(launch.capability) +
                           " is not a compute capability, so the GPU is not known; a spreadsheet "
                           "may have taken the CC for a date");
    }
    const Count id =
        device_ids.try_emplace({device.name, device.arch, device.sm_count}, std::ssize(device_ids))
            .first->second;
    recording.devices[id] = device;
    LaunchFacts facts{.name = launch.name,
                      .device = id,
                      .grid = launch.grid ? launch.grid : dims_of(launch.count(M::grid_size)),
                      .block = launch.block ? launch.block : dims_of(launch.count(M::block_size)),
                      .cluster = dims_of(launch.count(M::cluster_size)),
                      .registers = launch.count(M::registers),
                      .barriers = launch.count(M::barriers)};
    if (facts.cluster && facts.grid) {
      facts.grid = Dim3{volume(*facts.grid)}; // Only the cluster's size is known, not its shape.
    }
    facts.static_shared_bytes = launch.bytes(M::static_shared, facts.shared_rounding_bytes);
    facts.dynamic_shared_bytes = launch.bytes(M::dynamic_shared, facts.shared_rounding_bytes);
    if (facts.shared_rounding_bytes > 0) {
      recording.remark(Severity::note, "rounded_shared",
                       "its shared memory is rounded to 10 bytes, and is taken as the multiple of "
                       "128 within that, if any; ncu --print-units base gives exact bytes");
    }
    recording.add(facts, launch.tally());
  }
}

void read_ncu_csv(CsvRows& rows, Recording& recording) {
  std::deque<NcuLaunch> launches;
  (rows.has("metric unit") ? read_details : read_raw)(rows, launches);
  record_ncu_launches(std::move(launches), recording);
}

} // namespace warpfit::detail
