// A launch is a stack of layers. Each setting comes from the first layer that has it.

#pragma once

#include "vendor/vendor_model.hpp"

#include <warpfit/config.hpp>
#include <warpfit/report.hpp>

namespace warpfit::detail {

/// A size that warpfit holds fixed, so that several builds of a kernel can be compared at it.
struct PinnedBlock {
  Count size = 0;
  BlockSizeSource source = BlockSizeSource::compared;

  bool operator==(const PinnedBlock&) const = default;
};

/// The layers that do not come from the kernel itself.
struct LaunchLayers {
  const LaunchOptions* options = nullptr; ///< Valid, and outliving any plan's `Setup`.
  ConfiguredLaunch configured;
  std::optional<PinnedBlock> pinned;
  std::optional<ListedLaunch> listed;

  bool operator==(const LaunchLayers&) const = default;
};

/// What the options, and their config if there is one, say of the kernel's launch.
template <class Options>
LaunchLayers layers_for(const Options& options, const Kernel& kernel) {
  return {&options.launch, options.config ? options.config->launch_for(kernel) : ConfiguredLaunch{},
          std::nullopt, kernel.launch};
}

/// Empty means that no layer says anything.
struct ResolvedLaunch {
  BlockSizeSource source = BlockSizeSource::best; ///< Of `block`.
  std::optional<Dim3> block;
  std::optional<DynamicShared> shared;
  std::optional<Dim3> cluster;
  bool block_is_shape = false; ///< As in `LaunchOptions`.
  std::optional<Dim3> grid;    ///< A profile's. It holds only with the same layer's block.
};

/// In order: the options, the config, a profile, a pinned size, what the kernel requires, its
/// metadata.
ResolvedLaunch resolve_launch(const KernelResources& kernel, const LaunchLayers& layers);

/// Whether warpfit picked the size, so that the program may well use another.
inline bool is_chosen(BlockSizeSource source) {
  return source == BlockSizeSource::best || source == BlockSizeSource::launch_bound ||
         source == BlockSizeSource::compared;
}

} // namespace warpfit::detail
