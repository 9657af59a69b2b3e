// Which units of a build matter to a GPU, what it loads from each, and how much of the build
// that is.
#pragma once

#include "read/after/pool.hpp"
#include "read/reader.hpp"

#include <warpfit/fits.hpp>

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace warpfit::detail {

using PartKernels = std::vector<const BriefKernel*>;

/// A unit as one GPU sees it.
struct Part {
  const CodeUnit* unit = nullptr;
  const CodeEntry* loaded = nullptr; ///< Null if it loads nothing.
  PartKernels kernels;               ///< Those that it loads, or else those that it lacks.

  [[nodiscard]] bool is_compiled_at_load() const {
    return loaded != nullptr && loaded->kind != CodeKind::binary;
  }
};

/// Whether any GPU could load the entry as it is.
bool is_loadable(const CodeEntry& entry);

inline bool runs(const CodeUnit& unit) { return std::ranges::any_of(unit.entries, is_loadable); }

/// Marks the entries to decode so that `parts_for` can judge `unit` for `gpus`: those that they
/// load, and the newest if any loads none, for the names of the kernels that it then lacks.
void choose_to_judge(const CodeUnit& unit, std::span<const Gpu> gpus, std::vector<bool>& chosen);

/// The parts that count, in a scan that was made with `choose_to_judge`. With `kernels_only`, for
/// a scan whose kernels have been filtered, a unit without any never does. With a `platform`, the
/// units of an image's other platforms are left out. `kernels` have their numbers, and outlive it.
std::vector<Part> parts_for(std::span<const CodeUnit> units, std::span<const BriefKernel> kernels,
                            const Gpu& gpu, bool kernels_only, std::string_view platform = {});

inline bool is_on_platform(const CodeUnit& unit, std::string_view platform) {
  return platform.empty() || unit.platform.empty() || unit.platform == platform;
}

} // namespace warpfit::detail
