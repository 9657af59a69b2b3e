// Turns the tools' records into kernels with the figures that the cubin would give. Three things
// stand between them:
//
// - With separate compilation ptxas reports a kernel before linking, and nvlink again after it.
// - From sm_90 on, nvlink and cuobjdump count the driver's 1 KiB reserve as shared memory, and
//   ptxas does not.
// - A function that is compiled on its own (-rdc, -G, recursion) has its own spills, and no line
//   says which kernels call it. Only their stacks hint at that.

#include "read/log/nvidia.hpp"
#include "support/numbers.hpp"
#include "vendor/nvidia/target.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

namespace warpfit::detail {
namespace {

/// What ptxas has said of one kernel name that nvlink has yet to replace.
struct Unlinked {
  std::multimap<std::string, LogRecord*> builds; ///< By architecture.
  std::string only_arch; ///< Kept for a second program that links the same object.
};

/// Gives `linked` what only ptxas prints: the spills, and the architecture when there is just one.
/// The records that it replaces lose their names.
void link_record(LogRecord& linked, Unlinked& unlinked) {
  auto& [builds, only_arch] = unlinked;
  if (!builds.empty()) {
    only_arch = builds.begin()->first == builds.rbegin()->first ? builds.begin()->first : "";
  }
  linked.arch = linked.arch.empty() ? only_arch : linked.arch;
  std::set<std::array<std::optional<Count>, 3>> frames;
  while (const auto build = builds.extract(linked.arch)) {
    LogRecord& compiled = *build.mapped();
    frames.insert(
        {compiled.frame_bytes, compiled.figures.spill_bytes, compiled.figures.spill_load_bytes});
    compiled.name.clear();
  }
  if (frames.size() == 1 && linked.figures.registers) {
    const auto& [frame, stores, loads] = *frames.begin();
    linked.frame_bytes = frame;
    linked.figures.spill_bytes = stores;
    linked.figures.spill_load_bytes = loads;
  }
}

void apply_links(std::vector<LogRecord>& records) {
  std::map<std::string, Unlinked> by_name;
  for (LogRecord& record : records) {
    if (record.tool == LogTool::ptxas) {
      by_name[record.name].builds.emplace(record.arch, &record);
    } else if (record.tool == LogTool::nvlink) {
      link_record(record, by_name[record.name]);
    }
  }
  std::erase_if(records, [](const LogRecord& record) { return record.name.empty(); });
}

/// The functions that were compiled on their own, and that a kernel may call.
struct Callees {
  std::size_t count = 0;
  Count least_spill = 0;
  const LogRecord* spilling = nullptr; ///< The one that spills most, if any does.

  void add(const LogRecord& function) {
    const Count spill = function.figures.spill_bytes.value_or(0);
    least_spill = count++ == 0 ? spill : std::min(least_spill, spill);
    if (spill > (spilling != nullptr ? spilling->figures.spill_bytes : 0)) {
      spilling = &function;
    }
  }
};

/// One run of ptxas.
struct PtxasRun {
  /// Set where a kernel's stack includes its callees', so that no linking is left.
  std::optional<Callees> whole_program;
  Count deepest_stack = 0;
  /// A function's frame is larger than that. ptxas does not count a callee that is recursive or not
  /// linked yet, and does not say which kernel calls it.
  bool has_uncounted_frame = false;
};

Kernel kernel_of(const LogRecord& record, const PtxasRun& run) {
  const LogFigures& figures = record.figures;
  const bool of_ptxas = record.tool == LogTool::ptxas;
  Kernel kernel;
  kernel.name = record.name;
  kernel.arch = record.arch;
  kernel.registers = figures.registers;
  kernel.barriers = figures.barriers;
  kernel.static_shared_bytes = figures.shared_bytes && !of_ptxas
                                   ? without_stored_reserve(*figures.shared_bytes, record.arch)
                                   : figures.shared_bytes;
  if (!of_ptxas || figures.stack_bytes != 0 || !run.has_uncounted_frame) {
    kernel.stack_bytes = figures.stack_bytes;
  }
  kernel.logged_without_reserve = of_ptxas && record.arch.empty();
  kernel.dynamic_stack = record.dynamic_stack;
  return kernel;
}

/// Sets a kernel's spills with those of its callees, or else a lower bound. Returns a function
/// whose spills may be missing from them, or null.
const LogRecord* set_spills(const LogRecord& record, const Callees& callees, bool is_whole_program,
                            Kernel& kernel) {
  LogFigures figures = record.figures;
  const bool calls = record.dynamic_stack || record.has_callee_frames();
  // A callee that spills has a frame, which a final stack would show.
  const bool may_call = figures.spill_bytes && record.frame_bytes &&
                        (calls || (record.tool != LogTool::nvlink && !is_whole_program));
  if (may_call && is_whole_program && callees.count == 1 && callees.spilling != nullptr) {
    figures.add_spills(callees.spilling->figures);
  } else if (may_call && (callees.spilling != nullptr || (calls && callees.count == 0))) {
    kernel.least_spill_bytes = *figures.spill_bytes + (is_whole_program ? callees.least_spill : 0);
    return callees.spilling;
  }
  kernel.spill_bytes = figures.spill_bytes;
  kernel.spill_load_bytes = figures.spill_load_bytes;
  return nullptr;
}

void explain_assumptions(const Log& log, const std::vector<LogRecord>& records) {
  const auto is_unplaced = [](const LogRecord& record) {
    return record.arch.empty() && record.tool != LogTool::ptxas;
  };
  if (std::ranges::any_of(records, is_unplaced)) {
    log.say(Severity::warning, "unknown_architecture",
            "the log names no architecture; give one with --gpu. The code is then assumed to be "
            "built for it, and from sm_90 on the driver's 1 KiB is taken out of the shared memory "
            "that the log shows");
  }
  const auto has_reserve = [](const LogRecord& record) {
    const Count bytes = record.figures.shared_bytes.value_or(0);
    return record.tool == LogTool::cuobjdump && without_stored_reserve(bytes, record.arch) != bytes;
  };
  if (std::ranges::any_of(records, has_reserve)) {
    log.say(Severity::note, "assumed_linked",
            "from sm_90 on, cuobjdump counts the driver's 1 KiB as shared memory, so that was "
            "taken out. This assumes linked code: for an -rdc object, add it back");
  }
}

} // namespace

std::vector<Kernel> kernels_from(const Log& log, std::vector<LogRecord> records,
                                 const std::vector<LogRecord>& functions, bool interleaved) {
  apply_links(records);
  explain_assumptions(log, records);
  std::map<std::size_t, PtxasRun> runs;
  for (const LogRecord& record : records) {
    PtxasRun& run = runs[record.compile];
    run.deepest_stack = std::max(run.deepest_stack, record.figures.stack_bytes.value_or(0));
    if (record.tool == LogTool::ptxas && record.has_callee_frames()) {
      run.whole_program = Callees{};
    }
  }
  Callees linkable;
  for (const LogRecord& function : functions) {
    PtxasRun& run = runs[function.compile];
    run.has_uncounted_frame |= function.figures.stack_bytes > run.deepest_stack;
    (run.whole_program ? *run.whole_program : linkable).add(function);
  }
  std::vector<Kernel> kernels;
  kernels.reserve(records.size());
  const LogRecord* untied = nullptr;
  for (const LogRecord& record : records) {
    const PtxasRun& run = runs[record.compile];
    const LogRecord* function =
        set_spills(record, run.whole_program.value_or(linkable), run.whole_program.has_value(),
                   kernels.emplace_back(kernel_of(record, run)));
    untied = untied != nullptr ? untied : function;
  }
  if (untied != nullptr && !interleaved) {
    log.say(Severity::warning, "callee_spills",
            fmt::format("{} spills {} bytes, and the log does not say which kernels call it, so "
                        "the spills of those that might are unknown",
                        untied->name.empty() ? "a device function"
                                             : "the function " + shown_function(untied->name),
                        grouped(untied->figures.spill_bytes.value_or(0))));
  }
  return kernels;
}

} // namespace warpfit::detail
