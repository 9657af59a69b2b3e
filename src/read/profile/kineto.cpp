// The PyTorch profiler's trace (Kineto): Chrome's trace format, in which a kernel is an event whose
// `cat` is `kernel`, with its launch in `args`. Times are microseconds. The list of devices may
// come after the events, or be missing. All of this was observed in published traces of 2021 to
// 2026.
//
// On ROCm a kernel's event has no registers, and its launch is in the runtime's event with the same
// `correlation`. That one's grid counts threads if it is `hipExtModuleLaunchKernel`, else blocks.

#include "read/profile/formats.hpp"

#include <algorithm>

namespace warpfit::detail {
namespace {

class KinetoTrace final : public JsonFormat {
public:
  explicit KinetoTrace(Recording& recording) : recording_(recording) {
    const std::vector<std::string_view> fields = {"ph",
                                                  "cat",
                                                  "name",
                                                  "ts",
                                                  "dur",
                                                  "args/device",
                                                  "args/correlation",
                                                  "args/registers per thread",
                                                  "args/shared memory",
                                                  "args/kernel_details",
                                                  "args/BeginNs",
                                                  "args/grid/0",
                                                  "args/grid/1",
                                                  "args/grid/2",
                                                  "args/block/0",
                                                  "args/block/1",
                                                  "args/block/2"};
    const auto on_event = std::bind_front(&KinetoTrace::add_event, this);
    const auto on_device = [this](JsonRow row) {
      constexpr std::size_t most = 1024;
      if (listed_.size() < most) {
        listed_.emplace_back(row.begin(), row.end());
      }
      rocm_ |= row[5].integer == 64 || row[1].text.starts_with("AMD") ||
               row[1].text.starts_with("Radeon");
    };
    const auto matters = [this](JsonRow event) { return could_matter(event); };
    rows = {
        {"traceEvents/*", fields, on_event, matters},
        {"*", fields, on_event, matters},
        {"deviceProperties/*",
         {"id", "name", "computeMajor", "computeMinor", "numSms", "warpSize"},
         on_device},
        {"computeProperties/*",
         {"id", "name", "major", "minor", "multiProcessorCount", "warpSize"},
         on_device},
        {"", {"distributedInfo/rank"}, [this](JsonRow row) { recording_.rank = row[0].integer; }},
    };
  }

  bool finish() override {
    if (!rows[0].present && !rows[1].present) {
      return false;
    }
    std::ranges::sort(calls_);
    kernels_.move_to(recording_, std::bind_front(&KinetoTrace::join_call, this));
    if (recording_.launches().empty() && !other_profiler_.empty()) {
      throw ReadError("unsupported", std::string(other_profiler_));
    }
    recording_.vendor = rocm_ ? Vendor::amd : Vendor::nvidia;
    for (const std::vector<JsonValue>& row : listed_) {
      recording_.devices[row[0].integer.value_or(std::ssize(recording_.devices))] =
          (rocm_ ? hip_device : cuda_device)(row[1].text, row[2].integer, row[3].integer,
                                             row[4].integer);
    }
    recording_.when_empty =
        has_launches_
            ? "it shows the calls that launch them, so the GPU's side was not traced. That happens "
              "when another profiler is attached, or the profiling library does not suit the driver"
            : "record it with ProfilerActivity.CUDA among its activities";
    return true;
  }

private:
  /// Places among an event's fields.
  enum Field : std::uint8_t {
    phase,
    cat,
    name,
    start,
    duration,
    device,
    correlation,
    registers,
    shared,
    xla_details,
    rocprof_start,
    grid,
    grid_y,
    grid_z,
    block,
  };

  static bool is_call(std::string_view category) {
    return category == "cuda_runtime" || category == "Runtime";
  }

  /// As far as the event has been read. Most are the CPU's, and show that in their first bytes.
  bool could_matter(JsonRow event) {
    const std::string_view category = event[cat].text;
    const std::string_view called = event[name].text;
    if (!event[phase].text.empty() && std::string_view(event[phase].text) != "X") {
      return false;
    }
    if (is_call(category)) {
      has_launches_ = has_launches_ || contains(called, "Launch");
      return called.empty() || called.starts_with("hip");
    }
    // PyTorch's other categories start with another small letter.
    return category.empty() || category[0] == 'k' || category[0] < 'a' || category[0] > 'z';
  }

  void add_event(JsonRow event) {
    if (event[phase].text.empty()) {
      return;
    }
    // Only a kernel has both a device and a block, however its category is spelt.
    const std::string_view category = event[cat].text;
    if (category == "kernel" || category == "Kernel" || category == "KernelExecution" ||
        (event[device].integer && event[block].integer)) {
      add_kernel(event);
    } else if (is_call(category) && event[name].text.starts_with("hip")) {
      add_hip_call(event);
    } else if (!event[xla_details].text.empty()) {
      other_profiler_ = about_xla_profiles;
    } else if (!event[rocprof_start].text.empty()) {
      other_profiler_ = "this is the JSON of rocprof's first version, which holds no launches; "
                        "give the CSV that it wrote beside it, such as results.csv";
    }
  }

  void add_kernel(JsonRow event) {
    constexpr double microsecond = 1000;
    const std::optional<Count> duration_ns = scaled(event[duration].real, microsecond);
    const LaunchFacts facts{.name = event[name].text,
                            .device = event[device].integer.value_or(0),
                            .grid = dims_at(event, grid),
                            .block = dims_at(event, block),
                            .registers = event[registers].integer,
                            .total_shared_bytes = event[shared].integer};
    // A whole number of microseconds since 1970 is too long for a double's nanoseconds.
    const std::optional<Count> start_ns = event[start].integer >= 0
                                              ? saturating_product(*event[start].integer, 1000)
                                              : scaled(event[start].real, microsecond);
    if (facts.registers) {
      recording_.add_call(facts, start_ns, duration_ns);
    } else {
      kernels_.add(event[correlation].integer.value_or(-1), facts, start_ns, duration_ns);
    }
  }

  void add_hip_call(JsonRow event) {
    rocm_ = true;
    LaunchFacts facts{.grid = dims_at(event, grid),
                      .block = dims_at(event, block),
                      .dynamic_shared_bytes = event[shared].integer};
    if (!facts.block || !event[correlation].integer) {
      return;
    }
    if (const std::string& call = event[name].text;
        call == "hipExtModuleLaunchKernel" || call == "hipHccModuleLaunchKernel") {
      facts.grid = grid_in_blocks(facts.grid, facts.block);
    }
    calls_.emplace_back(*event[correlation].integer, asked_.add(facts, {}));
  }

  void join_call(Count id, LaunchFacts& facts) const {
    if (rocm_) {
      // Nothing in the kernel's own event says what its grid and its bytes count.
      facts.grid.reset();
      facts.total_shared_bytes.reset();
    }
    const auto call = std::ranges::lower_bound(calls_, std::pair(id, std::size_t{0}));
    if (call != calls_.end() && call->first == id) {
      const LaunchFacts& asked = asked_.launches()[call->second].facts;
      facts.grid = asked.grid;
      facts.block = asked.block;
      facts.dynamic_shared_bytes = asked.dynamic_shared_bytes;
    }
  }

  Recording& recording_;
  WaitingCalls kernels_;
  Recording asked_;
  std::deque<std::pair<Count, std::size_t>> calls_; ///< A correlation, and a place in `asked_`.
  std::string_view other_profiler_;
  bool has_launches_ = false;
  std::vector<std::vector<JsonValue>> listed_;
  bool rocm_ = false;
};

} // namespace

std::unique_ptr<JsonFormat> kineto_format(Recording& recording) {
  return std::make_unique<KinetoTrace>(recording);
}

} // namespace warpfit::detail
