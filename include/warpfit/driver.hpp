// Asks the installed CUDA driver. Every answer here is the driver's, not the model's. Nothing is
// loaded until a `Driver` is made, and no CUDA header is needed.
//
// Copies of a handle share it, and each keeps alive what it came from, so they can be dropped in
// any order. They may be used from any thread, and leave its current context as it was.
#pragma once

#include <warpfit/cuda/device_limits.hpp>
#include <warpfit/error.hpp>

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

// What cuda.h's CUcontext, CUmodule and CUfunction point to.
// NOLINTBEGIN(readability-identifier-naming)
struct CUctx_st;
struct CUmod_st;
struct CUfunc_st;
// NOLINTEND(readability-identifier-naming)

namespace warpfit::detail {
class DriverLibrary;
} // namespace warpfit::detail

namespace warpfit::driver {

/// A driver call failed, or could not be made. The message names the call and the likely cause.
class Error : public warpfit::Error {
public:
  static constexpr int no_library = -1;   ///< The driver could not be loaded.
  static constexpr int missing_call = -2; ///< It is too old to have this call. The others work.

  Error(int code, const std::string& message) : warpfit::Error(message), code_(code) {}

  /// A `CUresult`, or one of the two above.
  [[nodiscard]] int code() const noexcept { return code_; }

private:
  int code_;
};

struct Device {
  std::string name;
  nvidia::DeviceLimits limits;
  std::optional<double> peak_bandwidth_gbps; ///< From the memory's clock and width.
};

#ifdef _WIN32
inline constexpr const char* default_library = "nvcuda.dll";
#else
inline constexpr const char* default_library = "libcuda.so.1";
#endif

class Driver {
public:
  /// Loads and initialises the driver. `library` is a path, or a name for the dynamic loader.
  explicit Driver(const std::string& library = default_library);

  /// The newest CUDA that it supports, as in `CUDA_VERSION`: 13000 for 13.0.
  [[nodiscard]] int version() const;
  /// The name of the file that was loaded, which ends in the release: `libcuda.so.580.65.06`.
  [[nodiscard]] std::string file_name() const;
  [[nodiscard]] int device_count() const;
  /// Makes no context.
  [[nodiscard]] Device device(int ordinal = 0) const;

private:
  friend class Context;
  friend class Function;
  std::shared_ptr<const detail::DriverLibrary> library_;
};

/// Holds a device's primary context: the one that the CUDA runtime uses too.
class Context {
public:
  explicit Context(const Driver& driver, int ordinal = 0);

  [[nodiscard]] CUctx_st* handle() const;

private:
  friend class Module;
  std::shared_ptr<const detail::DriverLibrary> library_;
};

struct Attributes {
  int registers = 0;
  Count static_shared_bytes = 0;
  Count local_bytes = 0; ///< Per thread.
  int max_block_size = 0;
  Count max_dynamic_shared_bytes = 0; ///< The present limit.
  int carveout_percent = -1;          ///< -1 leaves it to the driver.
  bool caches_global_loads = false;   ///< Compiled with `-dlcm=ca`.
  std::optional<Dim3> cluster_dims;
  int binary_version = 0; ///< What the loaded code was compiled for: 90 for `sm_90` and `sm_90a`.
};

/// `CUoccupancy_flags`.
enum class OccupancyFlags : unsigned { none = 0, disable_caching_override = 1 };

struct BlockSizeQuery {
  Count dynamic_shared_bytes = 0;
  /// More dynamic shared bytes, from the block size. What it throws reaches the caller.
  std::function<Count(int block_size)> dynamic_shared_for;
  int max_block = 0; ///< 0 for no limit.
  OccupancyFlags flags = OccupancyFlags::none;
};

/// Both 0 when no size launches.
struct Suggestion {
  int block_size = 0;
  int min_grid_size = 0;
};

struct ClusterQuery {
  Dim3 block;
  std::optional<Dim3> cluster; ///< Needed unless the kernel has `__cluster_dims__`.
  Count dynamic_shared_bytes = 0;
  std::optional<Dim3> grid; ///< By default, one cluster.
};

class Module;

class Function {
public:
  /// Borrows the caller's own `CUfunction`. The caller keeps it loaded, and its context current.
  Function(const Driver& driver, CUfunc_st* handle);

  [[nodiscard]] CUfunc_st* handle() const { return handle_; }
  [[nodiscard]] Attributes attributes() const;

  // These change the driver's function, and so every copy's answers.
  void set_max_dynamic_shared_bytes(Count bytes) const;
  void set_carveout_percent(int percent) const;
  void allow_non_portable_cluster(bool allowed = true) const;

  [[nodiscard]] int blocks_per_sm(int block_size, Count dynamic_shared_bytes = 0) const;
  [[nodiscard]] int blocks_per_sm(int block_size, Count dynamic_shared_bytes,
                                  OccupancyFlags flags) const;
  [[nodiscard]] Suggestion best_block_size(const BlockSizeQuery& query = {}) const;
  /// The dynamic shared bytes that each of `blocks` resident blocks may have.
  [[nodiscard]] Count dynamic_shared_budget(int block_size, int blocks) const;
  /// The clusters that the whole GPU holds at once.
  [[nodiscard]] int max_active_clusters(const ClusterQuery& query) const;
  /// The most blocks in one cluster on this card. Ignores `query.cluster`. An H100's driver also
  /// ignores the kernel's own cluster size and bound.
  [[nodiscard]] int max_cluster_size(const ClusterQuery& query) const;

private:
  friend class Module;
  Function(const Module& module, CUfunc_st* handle);

  std::shared_ptr<const detail::DriverLibrary> library_;
  std::shared_ptr<CUmod_st> module_; ///< Null when borrowed.
  CUfunc_st* handle_;
};

/// Code loaded on a device.
class Module {
public:
  /// Loads a copy of a cubin, a fatbin or PTX text. The driver trusts the sizes in the image.
  Module(const Context& context, std::span<const std::byte> image);

  [[nodiscard]] CUmod_st* handle() const;
  /// By its stored name, mangled if it is C++.
  [[nodiscard]] Function function(const std::string& name) const;

private:
  friend class Function;
  std::shared_ptr<const detail::DriverLibrary> library_;
  std::shared_ptr<CUmod_st> module_;
};

} // namespace warpfit::driver
