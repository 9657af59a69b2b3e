#include "tools/cuda_driver/library.hpp"

#include <exception>

namespace warpfit::driver {
namespace {

namespace cu = detail::cu;
using Attribute = cu::FunctionAttribute;

/// Refuses what would reach the driver as another number.
template <class T>
T narrowed(Count value, const char* what) {
  if (value < 0 || !std::in_range<T>(value)) {
    throw Error(static_cast<int>(cu::Result::invalid_value),
                fmt::format("the driver cannot be asked about {} of {}", what, value));
  }
  return static_cast<T>(value);
}

template <class T = std::size_t>
T shared_bytes(Count bytes) {
  return narrowed<T>(bytes, "a shared-memory size");
}

std::array<unsigned, 3> sides(const Dim3& dims) {
  const auto side = [](Count length) { return narrowed<unsigned>(length, "a dimension"); };
  return {side(dims.x), side(dims.y), side(dims.z)};
}

/// The driver's callback has no argument for its caller's data, and must not throw. This carries a
/// query in, and an exception out, through the thread that makes the call.
struct Callback {
  const BlockSizeQuery& query;
  std::exception_ptr failure;
};
thread_local Callback* running_callback = nullptr;

std::size_t bytes_for(int block_size) noexcept {
  Callback& own = *running_callback;
  std::size_t bytes = 0;
  try {
    bytes = own.failure ? 0
                        : shared_bytes(own.query.dynamic_shared_bytes) +
                              shared_bytes(own.query.dynamic_shared_for(block_size));
  } catch (...) {
    own.failure = std::current_exception();
  }
  running_callback = &own; // The caller's function may have made a query of its own.
  return bytes;
}

cu::LaunchConfig launch_config(const ClusterQuery& query, const Dim3& cluster) {
  return {sides(query.grid.value_or(cluster)), sides(query.block),
          shared_bytes<unsigned>(query.dynamic_shared_bytes)};
}

} // namespace

Function::Function(const Driver& driver, CUfunc_st* handle)
    : library_(driver.library_), handle_(handle) {}

Function::Function(const Module& module, CUfunc_st* handle)
    : library_(module.library_), module_(module.module_), handle_(handle) {}

Attributes Function::attributes() const {
  const auto get = [&](Attribute attribute) {
    return library_->ask(cu::get_function_attribute, attribute, handle_);
  };
  const auto cluster_side = [&](Attribute attribute) {
    return library_->ask_if_known(cu::get_function_attribute, attribute, handle_, 0);
  };
  Attributes result{.registers = get(Attribute::registers),
                    .static_shared_bytes = get(Attribute::static_shared_bytes),
                    .local_bytes = get(Attribute::local_bytes),
                    .max_block_size = get(Attribute::max_block_size),
                    .max_dynamic_shared_bytes = get(Attribute::max_dynamic_shared_bytes),
                    .carveout_percent = get(Attribute::carveout_percent),
                    .caches_global_loads = get(Attribute::caches_global_loads) != 0,
                    .binary_version = get(Attribute::binary_version)};
  if (const int width = cluster_side(Attribute::cluster_width); width > 0) {
    result.cluster_dims = {width, cluster_side(Attribute::cluster_height),
                           cluster_side(Attribute::cluster_depth)};
  }
  return result;
}

void Function::set_max_dynamic_shared_bytes(Count bytes) const {
  library_->call(cu::set_function_attribute, handle_, Attribute::max_dynamic_shared_bytes,
                 shared_bytes<int>(bytes));
}

void Function::set_carveout_percent(int percent) const {
  library_->call(cu::set_function_attribute, handle_, Attribute::carveout_percent, percent);
}

void Function::allow_non_portable_cluster(bool allowed) const {
  library_->call(cu::set_function_attribute, handle_, Attribute::non_portable_cluster,
                 allowed ? 1 : 0);
}

int Function::blocks_per_sm(int block_size, Count dynamic_shared_bytes) const {
  return library_->ask(cu::active_blocks, handle_, block_size, shared_bytes(dynamic_shared_bytes));
}

int Function::blocks_per_sm(int block_size, Count dynamic_shared_bytes,
                            OccupancyFlags flags) const {
  return library_->ask(cu::active_blocks_with_flags, handle_, block_size,
                       shared_bytes(dynamic_shared_bytes), static_cast<unsigned>(flags));
}

Suggestion Function::best_block_size(const BlockSizeQuery& query) const {
  const std::size_t bytes = shared_bytes(query.dynamic_shared_bytes);
  Callback callback{query};
  running_callback = &callback;
  const cu::SharedCallback function = query.dynamic_shared_for ? &bytes_for : nullptr;
  Suggestion best;
  if (query.flags == OccupancyFlags::none) {
    library_->call(cu::best_block_size, &best.min_grid_size, &best.block_size, handle_, function,
                   bytes, query.max_block);
  } else {
    library_->call(cu::best_block_size_with_flags, &best.min_grid_size, &best.block_size, handle_,
                   function, bytes, query.max_block, static_cast<unsigned>(query.flags));
  }
  if (callback.failure) {
    std::rethrow_exception(callback.failure);
  }
  return best;
}

Count Function::dynamic_shared_budget(int block_size, int blocks) const {
  // The driver takes the blocks first.
  return static_cast<Count>(library_->ask(cu::available_shared, handle_, blocks, block_size));
}

int Function::max_active_clusters(const ClusterQuery& query) const {
  const std::optional<Dim3> cluster = query.cluster ? query.cluster : attributes().cluster_dims;
  if (!cluster) {
    throw Error(static_cast<int>(cu::Result::invalid_cluster_size),
                "the kernel has no __cluster_dims__, so the query needs a cluster");
  }
  const auto [x, y, z] = sides(*cluster);
  cu::LaunchAttribute attribute{cu::LaunchAttributeId::cluster_dims, {x, y, z}};
  cu::LaunchConfig config = launch_config(query, *cluster);
  config.attributes = &attribute;
  config.attribute_count = 1;
  return library_->ask(cu::active_clusters, handle_, &config);
}

int Function::max_cluster_size(const ClusterQuery& query) const {
  // The default grid must not be what limits the answer.
  const Dim3 largest = attributes().cluster_dims.value_or(Dim3{nvidia::largest_cluster_size});
  const cu::LaunchConfig config = launch_config(query, largest);
  return library_->ask(cu::largest_cluster, handle_, &config);
}

} // namespace warpfit::driver
