// Nsight Systems' SQLite export. A kernel is a row of CUPTI_ACTIVITY_KIND_KERNEL, in nanoseconds
// and bytes, whose names are ids in StringIds. Tables and columns come and go between versions, and
// one that would be empty is left out. Observed in published exports of 2022 to 2026.
//
// The CSV of `nsys stats -r cuda_gpu_trace`: a row for each kernel or copy, with each column's unit
// in its title. Shared memory is in millions of bytes to three decimals, unless `-f csv:mem=B` was
// given. The GPU has only its name, as in `Tesla T4 (0)`. Observed in published files.
#include "read/profile/formats.hpp"

#include <cmath>

namespace warpfit::detail {
namespace {

std::optional<Count> in_base_units(std::string_view text, double factor) {
  const std::optional<Count> whole = factor == 1 ? printed_count(text) : std::nullopt;
  // Fractions are never grouped, so any mark is the decimal one.
  return whole ? whole : scaled(printed_real(text, contains(text, ",") ? ',' : '.'), factor);
}

Count device_named(std::string_view label, Recording& recording) {
  const std::string_view name = label.substr(0, label.rfind(" ("));
  std::string_view number = text_after(label.substr(name.size()), "(");
  const Count id = printed_count(take_until(number, ")")).value_or(0);
  if (!recording.devices.contains(id)) {
    recording.devices[id].name = name;
  }
  return id;
}

} // namespace

void read_nsys_database(const Database& database, Recording& recording) {
  recording.when_empty = "record it with nsys profile --trace=cuda, and with "
                         "--cuda-graph-trace=node if the program uses CUDA graphs";
  if (database.rows("CUPTI_ACTIVITY_KIND_GRAPH_TRACE")->next()) {
    recording.remark(Severity::warning, "graphs_not_traced",
                     "the kernels inside its CUDA graphs were not recorded, and are missing here; "
                     "profile with --cuda-graph-trace=node");
  }
  for (const auto row = database.rows("TARGET_INFO_GPU"); row->next();) {
    recording.devices[row->count("id").value_or(0)] =
        cuda_device(row->text("name"), row->count("computeMajor"), row->count("computeMinor"),
                    row->count("smCount"));
  }
  // A process numbers only the GPUs that it can see.
  std::map<std::pair<std::optional<Count>, std::optional<Count>>, std::optional<Count>> gpu_ids;
  for (const auto row = database.rows("TARGET_INFO_CUDA_DEVICE"); row->next();) {
    gpu_ids[{row->count("pid"), row->count("cudaId")}] = row->count("gpuId");
  }
  // Only those that kernels name are read: the rest is paths, and all that the program printed.
  std::map<Count, std::string> strings;
  const auto string_of = [&](std::optional<Count> id) -> std::string_view {
    const auto [known, is_new] = strings.try_emplace(id.value_or(-1));
    if (is_new) {
      const auto row = database.rows("StringIds", "id = " + std::to_string(known->first));
      known->second = row->next() ? row->text("value") : "";
    }
    return known->second;
  };
  for (const auto row = database.rows("CUPTI_ACTIVITY_KIND_KERNEL"); row->next();) {
    constexpr Count pid_range = 0x1000000; // The second such digit of a global id.
    const Count pid = row->count("globalPid").value_or(0) / pid_range % pid_range;
    const Count device = row->count("deviceId").value_or(0);
    const auto mapped = gpu_ids.find({pid, device});
    recording.add_call(
        {.name = string_of(row->count("demangledName")),
         .mangled = string_of(row->count("mangledName")),
         .device = mapped != gpu_ids.end() ? mapped->second.value_or(device) : device,
         .grid = row->dims("gridX", "gridY", "gridZ"),
         .block = row->dims("blockX", "blockY", "blockZ"),
         .cluster = row->dims("clusterX", "clusterY", "clusterZ"),
         .registers = row->count("registersPerThread"),
         .static_shared_bytes = row->count("staticSharedMemory"),
         .dynamic_shared_bytes = row->count("dynamicSharedMemory")},
        row->count("start"), elapsed(row->count("start"), row->count("end")));
  }
}

void read_nsys_csv(CsvRows& rows, Recording& recording) {
  recording.when_empty = "if the program uses CUDA graphs, record it with --cuda-graph-trace=node";
  const auto time_unit = [&](const char* column) {
    return rows.unit(column).empty() ? 1 : nanoseconds_in(rows.unit(column));
  };
  const double start_unit = time_unit("Start");
  const double duration_unit = time_unit("Duration");
  const double size_unit = bytes_in(rows.unit("StcSMem"));
  const Count rounding = std::llround(std::floor(size_unit / 2000));
  const auto size = [&](const char* column) {
    const std::optional<Count> bytes = in_base_units(rows.text(column), size_unit);
    return bytes ? std::optional(snapped(*bytes, rounding, 1024)) : std::nullopt;
  };
  for (rows.need({"Name", "Device", "DymSMem", "Reg/Trd"}); rows.next();) {
    LaunchFacts facts{.name = rows.text("Name"),
                      .grid = rows.dims("GrdX", "GrdY", "GrdZ"),
                      .block = rows.dims("BlkX", "BlkY", "BlkZ"),
                      .registers = rows.count("Reg/Trd"),
                      .static_shared_bytes = size("StcSMem"),
                      .dynamic_shared_bytes = size("DymSMem"),
                      .shared_rounding_bytes = 2 * rounding};
    const bool lacks_name = facts.name.empty() && rows.has("Name");
    if (facts.grid && facts.block && !lacks_name) {
      facts.device = device_named(rows.text("Device"), recording);
      recording.add_call(facts, in_base_units(rows.text("Start"), start_unit),
                         in_base_units(rows.text("Duration"), duration_unit));
    } else if (lacks_name || rows.count("GrdX") || facts.registers) {
      rows.reject(); // A copy has a name, and nothing of a launch.
    }
  }
  if (rounding > 0) {
    recording.remark(Severity::note, "rounded_shared",
                     "its shared memory is rounded; nsys stats -f csv:mem=B gives exact bytes");
  }
}

} // namespace warpfit::detail
