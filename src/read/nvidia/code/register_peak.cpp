// `nvdisasm -lrm narrow` ends each instruction with the number of live registers, and a column for
// each: `^` written, `v` read, `x` both, `:` alive. The header spells their numbers downwards.
//
//                                        // |   0000 |
//                                        // | # 0123 |
//   /*0030*/  IMAD R0, R0, c[0][0], R3 ; // | 3 x: v |
//
// It prints no source lines in this mode, so those and the control flow come from the cubin.
#include "read/line_table.hpp"
#include "read/nvidia/code/flow.hpp"
#include "read/nvidia/code/instruction.hpp"
#include "read/nvidia/nvidia.hpp"
#include "support/lists.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace warpfit::detail {
namespace {

struct LiveRow {
  std::string_view marks; ///< One for each register that the function uses.
  int live = 0;
};

/// A row for each of the `count` instructions of `function`. A call's is left empty: nvdisasm takes
/// it to write every register that a callee may, which the compiler knows to be fewer.
std::vector<LiveRow> live_rows(std::string_view listing, std::string_view function,
                               std::size_t count) {
  listing = text_after(listing, "\t.text." + std::string(function) + ",");
  listing = take_until(listing, "\t.section\t");
  std::vector<LiveRow> rows(count);
  std::optional<std::size_t> first_mark;
  while (!listing.empty()) {
    std::string_view table = take_until(listing, "\n");
    std::string_view code = trim(take_until(table, "// |"));
    table = take_until(table, "|");
    if (code.empty() && contains(table, "# ")) {
      first_mark = table.find('#') + 2;
    } else if (first_mark && take_prefix(code, "/*")) {
      const std::uint64_t index =
          take_number<std::uint64_t>(code, 16).value_or(UINT64_MAX) / instruction_bytes;
      const std::string_view marks = table.substr(std::min(*first_mark, table.size()));
      const int live = whole_number<int>(trim(table.substr(0, *first_mark))).value_or(0);
      if (index >= count || marks.size() > 300 || !consists_of(marks, " ^vx:") ||
          std::ssize(marks) - std::ranges::count(marks, ' ') != live) {
        throw Error("its table of live registers has a row of an unknown form");
      }
      rows[static_cast<std::size_t>(index)] =
          contains(code, " CALL") ? LiveRow{} : LiveRow{marks, live};
    }
  }
  if (std::ranges::none_of(rows, &LiveRow::live)) {
    throw Error("it printed no table of live registers");
  }
  return rows;
}

class PeakFinder {
public:
  PeakFinder(CubinFunctions& functions, const CubinFunction& function, const LineTable& lines,
             std::string_view listing)
      : function_(&function), lines_(&lines), code_(functions.code_of(function)) {
    const FlowGraph graph(code_, function, cubin_header_target(functions.cubin().header()).sm);
    rows_ = live_rows(listing, functions.name_of(function), graph.size());
    in_loop_ = instructions_in_loops(graph);
    before_.resize(graph.size());
    for (std::size_t from = 0; from < graph.size(); ++from) {
      for (std::size_t edge = graph.first_edge[from]; edge < graph.first_edge[from + 1]; ++edge) {
        before_[graph.edges[edge]].push_back(from);
      }
    }
    for (const auto& [call, callee] : graph.calls) {
      if (const std::uint64_t start = graph.callee_starts[callee]; start < before_.size()) {
        before_[static_cast<std::size_t>(start)].push_back(call);
      }
    }
    // The counts in ptxas's own routines, such as for division, are padded.
    for (std::size_t at = 0; at < rows_.size(); ++at) {
      const auto holds = [offset = at * instruction_bytes](const CodeRange& routine) {
        return routine.begin <= offset && offset < routine.end;
      };
      rows_[at].live = std::ranges::any_of(function.routines, holds) ? 0 : rows_[at].live;
    }
  }

  [[nodiscard]] RegisterPeak find() const {
    std::size_t top = 0;
    for (std::size_t at = 0; at < rows_.size(); ++at) {
      top = std::pair(rows_[at].live, in_loop_[at]) > std::pair(rows_[top].live, in_loop_[top])
                ? at
                : top;
    }
    const Calls here = calls_at(top);
    // A holder's line is in the function that is still running at the peak, and not in a helper
    // that has returned. `depth` is that function's place among the calls.
    struct Holder {
      LineRegisters place;
      std::size_t depth = 0;
    };
    std::map<std::pair<std::uint32_t, int>, Holder> by_line;
    for (std::size_t column = 0; column < rows_[top].marks.size(); ++column) {
      if (rows_[top].marks[column] == ' ') {
        continue;
      }
      const Calls calls = calls_at(writer_of(column, top));
      const auto same = std::ranges::mismatch(calls, here, {}, key_of, key_of).in1 - calls.begin();
      const std::size_t depth = users_depth(calls, static_cast<std::size_t>(same));
      Holder& holder = by_line[calls.empty() ? key_of(nullptr) : key_of(calls[depth])];
      holder = {{line_in(calls, depth), holder.place.registers + 1}, depth};
    }
    RegisterPeak peak{{}, rows_[top].live, in_loop_[top]};
    int most = 0;
    for (const auto& [key, holder] : by_line) {
      peak.holders.push_back(holder.place);
      if (holder.place.registers > std::exchange(most, std::max(most, holder.place.registers))) {
        static_cast<SourceLine&>(peak) = line_in(here, users_depth(here, holder.depth));
      }
    }
    sort_stably(peak.holders, std::greater<>(), &LineRegisters::registers);
    peak.by_line = along_source(peak.file);
    return peak;
  }

private:
  using Calls = std::vector<const LineRow*>; ///< An instruction's lines, the outermost first.

  static std::pair<std::uint32_t, int> key_of(const LineRow* row) {
    return row != nullptr ? std::pair(row->file, row->line) : std::pair(LineRow::none, 0);
  }

  [[nodiscard]] Calls calls_at(std::optional<std::size_t> index) const {
    Calls calls =
        index ? lines_->chain_at({function_->section, *index * instruction_bytes}) : Calls();
    std::ranges::reverse(calls);
    return calls;
  }

  /// The nearest of the user's own lines at or above `depth`, or else below it.
  [[nodiscard]] std::size_t users_depth(const Calls& calls, std::size_t depth) const {
    std::optional<std::size_t> found;
    for (std::size_t at = 0; at < calls.size() && (at <= depth || !found); ++at) {
      found = lines_->is_users(*calls[at]) ? at : found;
    }
    return found.value_or(std::min(depth, std::max<std::size_t>(calls.size(), 1) - 1));
  }

  [[nodiscard]] SourceLine line_in(const Calls& calls, std::size_t depth) const {
    return calls.empty() ? SourceLine{} : lines_->line_of(*calls[depth]);
  }

  /// The instruction whose value the register has at `start`. Of several, one in a loop is taken:
  /// an accumulator is held by its sum, and not by its zeroing.
  [[nodiscard]] std::optional<std::size_t> writer_of(std::size_t column, std::size_t start) const {
    std::optional<std::size_t> nearest;
    std::vector<bool> seen(rows_.size());
    std::vector<std::size_t> queue{start};
    for (std::size_t next = 0; next < queue.size(); ++next) {
      const std::size_t at = queue[next];
      const std::string_view marks = rows_[at].marks;
      const bool writes = column < marks.size() && (marks[column] == '^' || marks[column] == 'x');
      if (writes && in_loop_[at]) {
        return at;
      }
      nearest = writes && !nearest ? at : nearest;
      // A write under a predicate may leave the older value.
      if (!writes || Instruction(code_, at * instruction_bytes).guarded()) {
        for (const std::size_t earlier : before_[at]) {
          if (!seen[earlier]) {
            seen[earlier] = true;
            queue.push_back(earlier);
          }
        }
      }
    }
    return nearest;
  }

  [[nodiscard]] std::vector<LineRegisters> along_source(const std::string& file) const {
    std::map<std::pair<std::uint32_t, int>, std::pair<const LineRow*, int>> most;
    for (std::size_t at = 0; at < rows_.size(); ++at) {
      for (const LineRow* row : rows_[at].live > 0 ? calls_at(at) : Calls()) {
        auto& entry = most[key_of(row)];
        entry = {row, std::max(entry.second, rows_[at].live)};
      }
    }
    std::vector<LineRegisters> found;
    for (const auto& [key, entry] : most) {
      if (SourceLine place = lines_->line_of(*entry.first); place.file == file) {
        found.push_back({std::move(place), entry.second});
      }
    }
    return found;
  }

  const CubinFunction* function_;
  const LineTable* lines_;
  Bytes code_;
  std::vector<LiveRow> rows_;
  std::vector<bool> in_loop_;
  std::vector<std::vector<std::size_t>> before_; ///< What can come just before each instruction.
};

/// The kernel's function, or else the callee in another section that its registers come from.
const CubinFunction& hungriest_function(CubinFunctions& functions, const Kernel& kernel) {
  for (std::uint32_t index = 0; index < functions.size(); ++index) {
    if (functions.name_of(functions.at(index)) == kernel.name) {
      const CubinFunction& callee =
          functions.at(std::ranges::max(functions.reachable_from(index), {},
                                        [&](auto one) { return functions.at(one).registers; }));
      return callee.registers >= kernel.registers ? callee : functions.at(index);
    }
  }
  throw Error("the cubin has no code for " + in_quotes(kernel.name));
}

} // namespace

std::map<std::string, RegisterPeak>
register_peaks(const OpenCubin& opened, std::span<const Kernel> kernels, const LifeRanges& list) {
  std::map<std::string, RegisterPeak> peaks;
  const ElfSection* section = opened.elf.find_debug_section(".debug_line");
  if (section == nullptr) {
    throw Error("the cubin has no line table");
  }
  with_functions(opened, [&](CubinFunctions& functions) {
    const LineTable lines(opened.elf, *section);
    std::vector<const CubinFunction*> traced;
    std::vector<std::uint32_t> symbols;
    for (const Kernel& kernel : kernels) {
      traced.push_back(&hungriest_function(functions, kernel));
      symbols.push_back(traced.back()->symbol);
    }
    const std::string listing = list(symbols);
    for (std::size_t at = 0; at < symbols.size(); ++at) {
      peaks[kernels[at].name] = PeakFinder(functions, *traced[at], lines, listing).find();
    }
  });
  return peaks;
}

} // namespace warpfit::detail
