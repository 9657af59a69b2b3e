// What changed between two builds: what `warpfit diff` prints.
#pragma once

#include <warpfit/output.hpp>
#include <warpfit/report.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpfit {

/// A kernel of one build, and the launch at which it is shown.
struct PlannedKernel {
  Kernel kernel;
  Plan plan;
  std::optional<std::size_t>
      gpu;                 ///< Internal: index into the options' `gpus`; empty when there are none.
  ConfiguredLaunch launch; ///< Internal: the config's, with the block size that was compared.
};

/// What a change amounts to, the worst first.
enum class Effect : std::uint8_t {
  regressed, ///< Lost its launch, lost warps at some size, or gained stack or spills.
  unknown,   ///< Nothing got worse, but occupancy is unknown or fewer block sizes launch.
  improved,
  neutral,
};

/// A figure that both sides know and that differs.
struct Difference {
  std::string_view field; ///< `registers`, `static_shared_bytes`, ...
  std::string message;    ///< "64 → 65 registers".
};

/// Both sides at one block size. A side that the size does not fit has 0 blocks.
struct SizeComparison {
  struct Side {
    Count block_size = 0; ///< The same on both, unless each build requires its own.
    int blocks_per_sm = 0;
    int warps_per_sm = 0;
    double occupancy = 0;
  };
  Side before;
  Side after;
};

/// One way in which a kernel got worse.
struct Regression {
  /// `cannot_launch`, `warps_lost`, `stack_gained` or `spills_gained`.
  std::string_view code;
  std::string message;
};

/// A kernel that is in both builds, and differs.
struct Change {
  PlannedKernel before; ///< Both are planned at the block size that `message` names first.
  PlannedKernel after;
  Effect effect = Effect::neutral;
  std::string message; ///< Cause and effect: "64 → 65 registers: 4 → 3 blocks at 256 threads".
  std::vector<Difference> differences;
  std::vector<Regression> regressions;
  /// What gave the block size. Empty when nothing did, so that powers of two were compared.
  std::optional<BlockSizeSource> block_size_source;
  std::vector<SizeComparison> sizes; ///< Rising. Empty if no size can be compared.
};

/// Kernels by outcome, before `top` shortened the lists. One with several launches counts for each.
struct DiffCounts {
  std::size_t regressed = 0;
  std::size_t unknown = 0;
  std::size_t improved = 0;
  std::size_t neutral = 0;
  std::size_t added = 0;
  std::size_t removed = 0;
  std::size_t unchanged = 0;
};

struct Diff {
  bool complete = true; ///< False when any diagnostic is an error.
  std::vector<Diagnostic> diagnostics;
  std::string before_name; ///< The inputs' paths.
  std::string after_name;
  std::vector<Change> changed;        ///< The worst first.
  std::vector<PlannedKernel> added;   ///< The lowest occupancy first.
  std::vector<PlannedKernel> removed; ///< Likewise.
  DiffCounts counts;
  ReportOptions options; ///< What was asked.
  /// Internal: how many of `counts` are a kernel's second launch or a later one.
  std::size_t repeats = 0;
};

/// Compares two builds. An input is anything that `scan` reads, or a saved JSON report. Both sides
/// get the launch that `options` and its config give the newer one, unless a saved report recorded
/// another. Throws `Error` for a bad option, `sort` among them; trouble with an input is a
/// diagnostic.
Diff diff(std::span<const Input> before, std::span<const Input> after,
          const ReportOptions& options = {});

/// One of the diff's kernels in depth, at the launch that its plan has.
Explanation explain(const Diff& diff, const PlannedKernel& kernel);

std::string_view name_of(Effect effect);

/// What `warpfit diff` prints. The Markdown fits in a GitHub comment, however large the diff.
void write(const Diff& diff, const OutputOptions& options, const Writer& out);

} // namespace warpfit
