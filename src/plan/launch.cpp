#include "plan/launch.hpp"

namespace warpfit::detail {

ResolvedLaunch resolve_launch(const KernelResources& kernel, const LaunchLayers& layers) {
  const LaunchOptions& options = *layers.options;
  const ConfiguredLaunch& rules = layers.configured;
  const std::optional<ListedLaunch>& listed = layers.listed;
  const KernelMetadata& metadata = kernel.metadata;
  ResolvedLaunch launch;
  const auto take_block = [&](BlockSizeSource source, const Dim3& block, bool is_shape) {
    launch.source = source;
    launch.block = block;
    launch.block_is_shape = is_shape;
  };
  if (options.block) {
    take_block(BlockSizeSource::option, *options.block, options.block_is_shape);
  } else if (listed && !listed->from_profile) {
    take_block(BlockSizeSource::config, listed->block, rules.block_is_shape);
  } else if (rules.block) {
    take_block(BlockSizeSource::config, *rules.block, rules.block_is_shape);
  } else if (listed) {
    take_block(BlockSizeSource::profile, listed->block, true);
    launch.grid = listed->grid;
  } else if (layers.pinned) {
    take_block(layers.pinned->source, {layers.pinned->size}, false);
  } else if (kernel.required_block_dims) {
    take_block(BlockSizeSource::required, *kernel.required_block_dims, false);
  } else if (metadata.block_size) {
    take_block(BlockSizeSource::metadata, {*metadata.block_size}, false);
  }

  // The kinds of dynamic shared memory add up within a layer, and never across layers.
  if (options.dynamic_shared || options.dynamic_shared_per_thread || options.dynamic_shared_for) {
    launch.shared = {options.dynamic_shared.value_or(0),
                     options.dynamic_shared_per_thread.value_or(0),
                     options.dynamic_shared_for ? &options.dynamic_shared_for : nullptr};
  } else if (rules.dynamic_shared || rules.dynamic_shared_per_thread) {
    launch.shared = {rules.dynamic_shared.value_or(0), rules.dynamic_shared_per_thread.value_or(0)};
  } else if (listed && listed->dynamic_shared_bytes) {
    launch.shared = DynamicShared{*listed->dynamic_shared_bytes};
  } else if (metadata.dynamic_shared_bytes) {
    launch.shared = DynamicShared{*metadata.dynamic_shared_bytes};
  }

  if (options.cluster || rules.cluster) {
    launch.cluster = options.cluster ? options.cluster : rules.cluster;
  } else if (listed && listed->cluster) {
    launch.cluster = listed->cluster;
  } else if (kernel.cluster_dims) {
    launch.cluster = kernel.cluster_dims;
  } else if (metadata.cluster_size > 1) {
    launch.cluster = Dim3{metadata.cluster_size.value_or(1)};
  }
  return launch;
}

} // namespace warpfit::detail
