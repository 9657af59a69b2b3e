// The CSV files of rocprof, rocprofv2, rocprof-compute and rocprofv3: one row for each dispatch, or
// for each of its counters. Each generation renamed the columns. Grids count threads, times are
// nanoseconds, and `LDS_Block_Size` is only the static LDS, except from `rocpd convert`, which adds
// a `Guid`. The GPU is in another file.
//
// rocprofv3's JSON: under `rocprofiler-sdk-tool`, one object for each process, with its agents, its
// kernels' symbols and its dispatches. A symbol has the registers and the static LDS; a dispatch
// has the whole LDS, and a grid that counts threads. Observed in published files.
//
// rocpd, rocprofv3's SQLite database. Its tables' names end in a UUID, so only its views are read.
// A grid counts threads, and `lds_size` is the whole LDS. One schema was observed; the other names
// of its columns are from data_views.sql in ROCm/rocm-systems. In the oldest, only the symbols have
// the registers.
#include "os/file.hpp"
#include "os/path.hpp"
#include "read/profile/formats.hpp"
#include "support/numbers.hpp"

#include <fmt/core.h>

namespace warpfit::detail {
namespace {

constexpr const char* how_to_record = "record it with rocprofv3 --kernel-trace";

void read_agents(const std::string& path, Recording& recording) {
  if (!os::status_of(path).is_regular()) {
    return;
  }
  TextStream stream(Blob::open(path));
  ProfileLines lines(stream, recording);
  lines.next();
  CsvRows rows(lines.text, &lines);
  const char* const id = "logical_node_id|node_id";
  const char* const arch = "gpu_arch|gpu_soc|name";
  const char* const name = "product_name|gpu_model";
  const char* const units = "cu_count|cu_per_gpu|numcu";
  for (rows.need({id, arch, name, units}); rows.next();) {
    if (rows.text(arch).starts_with("gfx")) {
      recording.devices[rows.count(id).value_or(-1)] =
          device_with_arch(rows.text(name), rows.text(arch), rows.count(units));
    }
  }
}

/// What a kernel's symbol adds to each of its dispatches.
struct KernelSymbol {
  std::string mangled;
  std::optional<Count> vgprs, agprs, sgprs, static_lds;

  bool operator==(const KernelSymbol&) const = default;

  void complete(LaunchFacts& facts) const {
    facts.mangled = mangled;
    facts.static_shared_bytes = facts.static_shared_bytes ? facts.static_shared_bytes : static_lds;
    if (!facts.registers) {
      facts.registers = vgprs;
      facts.accumulation_registers = agprs;
      facts.scalar_registers = sgprs;
    }
  }
};

class RocprofProcesses final : public JsonFormat {
public:
  explicit RocprofProcesses(Recording& recording) {
    const auto add_agent = [&recording](JsonRow row) {
      if (constexpr Count gpu = 2; row[0].integer && row[1].integer == gpu) {
        recording.devices[*row[0].integer] =
            device_with_arch(row[2].text, row[3].text, row[4].integer);
      }
    };
    const auto add_symbol = [this](JsonRow row) {
      symbols_[row[0].integer.value_or(-1)] = {row[1].text, row[2].integer, row[3].integer,
                                               row[4].integer, row[5].integer};
    };
    // Symbols may come later, so a dispatch waits until its process ends.
    const auto add_dispatch = [this](JsonRow row) {
      dispatches_.add(row[0].integer.value_or(-1),
                      {.device = row[1].integer.value_or(0),
                       .grid = grid_in_blocks(dims_at(row, 8), dims_at(row, 5)),
                       .block = dims_at(row, 5),
                       .total_shared_bytes = row[4].integer},
                      row[2].integer, elapsed(row[2].integer, row[3].integer));
    };
    const auto end_process = [this, &recording](JsonRow /*row*/) {
      recording.vendor = Vendor::amd;
      recording.when_empty = how_to_record;
      dispatches_.move_to(recording,
                          [&](Count id, LaunchFacts& facts) { symbols_[id].complete(facts); });
      symbols_.clear();
    };
    rows = {
        {"rocprofiler-sdk-tool/*", {}, end_process},
        {"rocprofiler-sdk-tool/*/agents/*",
         {"id/handle", "type", "product_name", "name", "cu_count"},
         add_agent},
        {"rocprofiler-sdk-tool/*/kernel_symbols/*",
         {"kernel_id", "kernel_name", "arch_vgpr_count", "accum_vgpr_count", "sgpr_count",
          "group_segment_size"},
         add_symbol},
        {"rocprofiler-sdk-tool/*/buffer_records/kernel_dispatch/*",
         {"dispatch_info/kernel_id", "dispatch_info/agent_id/handle", "start_timestamp",
          "end_timestamp", "dispatch_info/group_segment_size", "dispatch_info/workgroup_size/x",
          "dispatch_info/workgroup_size/y", "dispatch_info/workgroup_size/z",
          "dispatch_info/grid_size/x", "dispatch_info/grid_size/y", "dispatch_info/grid_size/z"},
         add_dispatch}};
  }

  bool finish() override { return rows.front().present; }

private:
  WaitingCalls dispatches_;
  std::map<Count, KernelSymbol> symbols_;
};

/// A spreadsheet keeps 15 digits. If both timestamps have only zeros after those, the nanoseconds
/// that they were rounded to; otherwise 1.
Count spreadsheet_step(std::optional<Count> start, std::optional<Count> end) {
  Count step = 1;
  while (end.value_or(0) / step >= 1'000'000'000'000'000) {
    step *= 10;
  }
  return start && end && *start % step == 0 && *end % step == 0 ? step : 1;
}

/// Also warns of timestamps that were rounded to `step`, or that end in an exponent.
bool times_are_lost(Count step, std::string_view end, Recording& recording) {
  const bool is_lost = step >= 1000 || contains_any(end, {"E+", "e+"});
  if (is_lost || step >= 100) {
    recording.remark(Severity::warning, "rounded_times",
                     fmt::format("its timestamps were rounded, as a spreadsheet does on saving, so "
                                 "the times are {}; use the file that rocprof wrote",
                                 is_lost ? "lost" : "only good to 100 ns"));
  }
  return is_lost;
}

} // namespace

void read_rocprof_csv(CsvRows& rows, Recording& recording) {
  recording.vendor = Vendor::amd;
  const char* const name = "kernelname|kernel_name";
  const char* const block = "workgroup_size_x|workgroup_size|wgr";
  const char* const grid = "grid_size_x|grid_size|grd";
  const char* const vgprs = "arch_vgpr|vgpr_count|vgpr";
  const char* const agprs = "accum_vgpr|accum_vgpr_count";
  const char* const sgprs = "sgpr|sgpr_count";
  const char* const end = "end_timestamp|endns";
  const bool is_static = rows.has("lds_block_size") && !rows.has("guid");
  const char* const lds =
      is_static ? "lds_block_size" : "lds|lds_per_workgroup|group_segment_size|lds_block_size";
  const auto dims = [&](const char* x, const char* y, const char* z) {
    return rows.has(y) ? rows.dims(x, y, z) : dims_of(rows.count(x));
  };
  std::optional<Count> last_dispatch;
  Count step = largest_count; // It takes only one row that is not round to show that none is.
  rows.need({name, block, "workgroup_size_z", grid, "grid_size_z", vgprs, agprs, sgprs, lds, end});
  while (rows.next()) {
    const std::string_view agent = rows.text("agent_id|gpu_id|gpu-id"); // `4`, or `Agent 4`.
    LaunchFacts facts{.name = rows.text(name),
                      .device = printed_count(agent.substr(agent.rfind(' ') + 1)).value_or(0),
                      .block = dims(block, "workgroup_size_y", "workgroup_size_z"),
                      .registers = rows.count(vgprs),
                      .accumulation_registers = rows.count(agprs),
                      .scalar_registers = rows.count(sgprs),
                      .wave_size = rows.count("wave_size")};
    facts.grid = grid_in_blocks(dims(grid, "grid_size_y", "grid_size_z"), facts.block);
    (is_static ? facts.static_shared_bytes : facts.total_shared_bytes) = rows.count(lds);
    // A row of totals from a spreadsheet has numbers, but no name.
    if (!facts.block || (rows.has(grid) && !facts.grid) || facts.name.empty()) {
      rows.reject();
      continue;
    }
    const auto dispatch = rows.has("counter_name") ? rows.count("dispatch_id") : std::nullopt;
    if (dispatch && std::exchange(last_dispatch, dispatch) == dispatch) {
      continue;
    }
    const std::optional<Count> start = rows.count("start_timestamp|beginns");
    step = std::min(step, spreadsheet_step(start, rows.count(end)));
    const bool is_lost = times_are_lost(step, rows.text(end), recording);
    recording.add_call(facts, start, is_lost ? std::nullopt : elapsed(start, rows.count(end)));
  }
}

void read_rocprof_agents(const std::string& path, Recording& recording) try {
  for (const std::string_view kind : {"kernel_trace", "counter_collection"}) {
    if (const std::size_t at = path.rfind(kind); at != std::string::npos) {
      read_agents(path.substr(0, at) + "agent_info.csv", recording);
    }
  }
  if (recording.devices.empty()) {
    read_agents(os::path_in(os::folder_of(path), "sysinfo.csv"), recording);
  }
} catch (const ReadError& error) {
  recording.remark(
      Severity::warning, "unknown_gpu",
      fmt::format("the file beside it that names the GPU was not read: {}", error.what()));
}

std::unique_ptr<JsonFormat> rocprof_json_format(Recording& recording) {
  return std::make_unique<RocprofProcesses>(recording);
}

void read_rocpd(const Database& database, Recording& recording) {
  recording.vendor = Vendor::amd;
  recording.when_empty = how_to_record;
  for (const auto row = database.rows("rocpd_info_agent"); row->next();) {
    if (row->count("absolute_index") && row->text("name").starts_with("gfx")) {
      // The rest of its description is JSON.
      std::string_view units =
          trim(text_after(text_after(row->text("extdata"), "\"cu_count\""), ":"));
      recording.devices[*row->count("absolute_index")] =
          device_with_arch(row->text("product_name"), row->text("name"), take_number<Count>(units));
    }
  }
  // By the name that is shown, with its id and with none. Empty where that stands for several.
  std::map<std::pair<std::string, std::optional<Count>>, KernelSymbol> symbols;
  for (const auto row = database.rows("rocpd_info_kernel_symbol"); row->next();) {
    const KernelSymbol own{std::string(row->text("kernel_name")), row->count("arch_vgpr_count"),
                           row->count("accum_vgpr_count"), row->count("sgpr_count")};
    const std::string name(row->text("display_name"));
    for (const std::optional<Count> id : {row->count("id"), {}}) {
      KernelSymbol& known = symbols.try_emplace({name, id}, own).first->second;
      known = known == own ? own : KernelSymbol{known.mangled == own.mangled ? own.mangled : ""};
    }
  }
  const auto call = database.rows("kernels", "1",
                                  {"name", "agent_abs", "kernel_id", "start", "duration",
                                   "workgroup_", "grid_", "gpr_count", "lds_"});
  while (call->next()) {
    LaunchFacts facts{.name = call->text("name"),
                      .device = call->count("agent_abs_index|agent_absolute_index").value_or(0),
                      .block = call->dims("workgroup_x", "workgroup_y", "workgroup_z"),
                      .registers = call->count("vgpr_count|arch_vgpr_count"),
                      .accumulation_registers = call->count("accum_vgpr_count"),
                      .scalar_registers = call->count("sgpr_count"),
                      .static_shared_bytes = call->count("static_lds_size|static_lds_block_size"),
                      .total_shared_bytes = call->count("lds_size|lds_block_size")};
    facts.grid = grid_in_blocks(call->dims("grid_x", "grid_y", "grid_z"), facts.block);
    const std::string name(facts.name);
    const auto by_id = symbols.find({name, call->count("kernel_id")});
    (by_id != symbols.end() ? by_id->second : symbols[{name, {}}]).complete(facts);
    recording.add_call(facts, call->count("start"), call->count("duration"));
  }
}

} // namespace warpfit::detail
