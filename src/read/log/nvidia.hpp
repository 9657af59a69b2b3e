// Saved output of `ptxas -v`, `nvcc --resource-usage`, nvlink, the JIT linker and
// `cuobjdump -res-usage`. Lines are joined into records, and records become kernels.
#pragma once

#include "read/log/log.hpp"

namespace warpfit::detail {

enum class LogTool : std::uint8_t { ptxas, nvlink, cuobjdump };

struct LogFigures {
  std::optional<Count> registers;
  std::optional<Count> barriers;
  std::optional<Count> shared_bytes;
  std::optional<Count> stack_bytes;
  std::optional<Count> spill_bytes;
  std::optional<Count> spill_load_bytes;

  /// A sum is unknown if either part is.
  void add_spills(const LogFigures& more) {
    for (const auto figure : {&LogFigures::spill_bytes, &LogFigures::spill_load_bytes}) {
      std::optional<Count>& sum = this->*figure;
      sum = sum && more.*figure ? std::optional(*sum + *(more.*figure)) : std::nullopt;
    }
  }
};

struct NvidiaLogLine {
  enum class Kind : std::uint8_t {
    other,
    function,      ///< Opens a record: `name`, and `arch` if the line has one.
    usage,         ///< Closes it: `figures`.
    device_usage,  ///< Closes it, and shows that it was no kernel's.
    frame_heading, ///< ptxas: the next `frame` is that of `name`, which may be a device function.
    frame,         ///< ptxas: stack and spill `figures`.
    unknown_stack, ///< A warning that the stack of `name` has no fixed size.
    spill_warning, ///< ptxas: the spill `figures` of `name`, which may be a device function.
    compile,       ///< ptxas: the account of another file or architecture starts.
    section,       ///< cuobjdump: the next listing is of `arch`.
    listing,       ///< cuobjdump: a cubin's functions follow.
  };
  Kind kind = Kind::other;
  LogTool tool = LogTool::ptxas;
  bool damaged = false;   ///< It starts as its kind does, but is cut short or mixed with another.
  bool may_go_on = false; ///< It would look the same if more had been cut off.
  bool bare = false;      ///< Nothing before its words shows that a tool printed it.
  std::string_view name;
  std::string_view arch;
  LogFigures figures;
};

/// `text` is one of `LogLines`. The result's views point into it.
NvidiaLogLine parse_nvidia_log_line(std::string_view text);

/// What one tool reported of one kernel, or of a device function.
struct LogRecord {
  LogTool tool = LogTool::ptxas;
  std::string name;
  std::string arch; ///< Empty if the tool did not say.
  /// As printed, but the spills include those of the functions that were copied into the kernel.
  /// All unknown if its lines were interleaved or damaged.
  LogFigures figures;
  std::size_t compile = 0;          ///< Which run of ptxas reported it.
  std::optional<Count> frame_bytes; ///< Its own part of the stack.
  bool dynamic_stack = false;

  /// Whether its stack holds more than its own frame.
  [[nodiscard]] bool has_callee_frames() const {
    return frame_bytes && figures.stack_bytes > frame_bytes;
  }
};

/// The kernels, with the figures that their cubins would give. `functions` have a frame or spills,
/// and the log ties them to no kernel. That is warned of, unless lines were `interleaved`.
std::vector<Kernel> kernels_from(const Log& log, std::vector<LogRecord> records,
                                 const std::vector<LogRecord>& functions, bool interleaved);

} // namespace warpfit::detail
