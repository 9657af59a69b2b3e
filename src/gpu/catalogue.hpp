#pragma once

#include "vendor/backend.hpp"

namespace warpfit::detail {

/// A product, an architecture or a preset. Throws `Error` with near matches.
Gpu find_known_gpu(std::string_view name);

inline std::optional<Gpu> gpu_if_known(std::string_view name) try {
  return find_known_gpu(name);
} catch (const Error&) {
  return std::nullopt;
}

/// The figures that an answer depends on, of those in which the variants of a GPU can differ.
struct FiguresUsed {
  bool sm_count = true;
  bool bandwidth = true;
};
/// A plan shows its count of multiprocessors. A verdict depends on that only through a grid.
FiguresUsed figures_used(const LaunchOptions& launch, bool shows_plans = true);

/// Adds each GPU's `note`, with only those variants that would give another answer, and says which
/// config file is in use.
void note_choices(std::span<const Gpu> gpus, FiguresUsed used, const Config* config,
                  std::vector<Diagnostic>& diagnostics);

/// The names in a list: between commas or CMake's semicolons, or architectures between spaces.
std::vector<std::string_view> split_gpu_names(std::string_view list);

/// A unit for each vendor in a list of targets, in any spelling that `--gpu` or a compiler takes.
/// Throws `Error`, naming the target, if one is unknown.
std::vector<CodeUnit> units_built_for(std::string_view list);

/// N for `local:N`, and 0 for `local`; empty for any other name. Throws `Error` for a bad N.
std::optional<int> local_ordinal(std::string_view name);

} // namespace warpfit::detail
