// Every reason why a launch fails, each with what was asked and what is allowed. The cures are in
// block_size.hpp and budget.hpp.
#ifndef WARPFIT_MODEL_VERDICT_HPP
#define WARPFIT_MODEL_VERDICT_HPP

#include "amd_occupancy.hpp"
#include "common.hpp"
#include "grid.hpp"
#include "nvidia_occupancy.hpp"

namespace warpfit {

/// A whole launch.
struct Launch {
  Dim3 block;
  Dim3 grid{0, 1, 1};    ///< An `x` of 0 leaves the grid unchecked.
  Dim3 cluster{0, 1, 1}; ///< An `x` of 0 is a launch without clusters.
  Count dynamic_shared_bytes = 0;
  bool cooperative = false;
  bool non_portable_cluster = false; ///< The program allows clusters of more than 8 blocks.
};

enum class Failure : unsigned char {
  unknown_architecture,
  block_size,
  block_dims,
  launch_bound,
  required_block_size,
  registers_per_thread,
  registers_per_block,
  scalar_registers,
  shared_memory,
  shared_memory_opt_in,
  barriers,
  tensor_memory,
  grid_dims,
  cooperative_unsupported,
  cooperative_grid,
  cluster_unsupported,
  cluster_size,
  cluster_non_portable,
  cluster_grid,
  stack,
  required_block_dims,   ///< The right number of threads, in another shape.
  registers_of_one_kind, ///< AMD: `axis` is 0 for VGPRs and 1 for AGPRs.
};

struct Violation {
  Failure failure = Failure::unknown_architecture;
  Count asked = 0;
  Count allowed = 0; ///< For `cluster_grid`, what `asked` must be a multiple of.
  int axis = 0;      ///< 0 to 2, where a dimension is concerned.
};

/// The violations of one launch; none if it launches.
class Verdict {
public:
  [[nodiscard]] WARPFIT_FUNCTION bool launchable() const { return count_ == 0; }
  [[nodiscard]] WARPFIT_FUNCTION const Violation* begin() const { return &violations_[0]; }
  [[nodiscard]] WARPFIT_FUNCTION const Violation* end() const { return begin() + count_; }

  [[nodiscard]] WARPFIT_FUNCTION bool has(Failure failure) const {
    for (int i = 0; i < count_; ++i) {
      if (violations_[i].failure == failure) {
        return true;
      }
    }
    return false;
  }

  WARPFIT_FUNCTION void add(const Violation& violation) {
    if (count_ < capacity) {
      violations_[count_++] = violation;
    }
  }

private:
  static constexpr int capacity = 24; // More than can fail at once.
  int count_ = 0;
  Violation violations_[capacity] = {};
};

namespace detail {

WARPFIT_FUNCTION Count side(const Dim3& dims, int axis) {
  if (axis == 0) {
    return dims.x;
  }
  return axis == 1 ? dims.y : dims.z;
}

WARPFIT_FUNCTION int clamp_to_int(Count value) {
  return static_cast<int>(smaller(value, Count{unlimited}));
}

/// Records a violation if `asked` is over `allowed`, and says whether it is.
WARPFIT_FUNCTION bool exceeds(Verdict& verdict, Failure failure, Count asked, Count allowed,
                              int axis = 0) {
  if (asked > allowed) {
    verdict.add({failure, asked, allowed, axis});
  }
  return asked > allowed;
}

template <class Arch, class Kernel>
WARPFIT_FUNCTION void check_block(Verdict& verdict, const Arch& arch, const Kernel& kernel,
                                  const Dim3& block, Count thread_slots) {
  const Count threads = volume(block);
  exceeds(verdict, Failure::block_size, threads, smaller(Count{arch.max_block_size}, thread_slots));
  if (kernel.launch_bound > 0) {
    exceeds(verdict, Failure::launch_bound, threads, kernel.launch_bound);
  }
  if (kernel.required_block_size > 0 && threads != kernel.required_block_size) {
    verdict.add(Violation{Failure::required_block_size, threads, kernel.required_block_size});
  } else if (kernel.required_block_dims.x > 0 && block != kernel.required_block_dims) {
    verdict.add(
        Violation{Failure::required_block_dims, threads, volume(kernel.required_block_dims)});
  }
}

WARPFIT_FUNCTION void check_resources(Verdict& verdict, const nvidia::Architecture& arch,
                                      const nvidia::Kernel& kernel, const Launch& launch,
                                      const Occupancy& result) {
  if (!exceeds(verdict, Failure::registers_per_thread, kernel.registers,
               arch.registers_per_thread) &&
      result.limits.registers == 0) {
    const Count asked = registers_to_launch(arch, kernel.registers, result.warps_per_block);
    const int whole = smaller(arch.registers_per_block, arch.registers_per_sm);
    // Only forced partitioned caching refuses a block that is within the whole limit.
    verdict.add({Failure::registers_per_block, asked, asked > whole ? whole : whole / 2});
  }
  if (result.limits.shared_memory == 0) {
    const Count asked = total_bytes(kernel.static_shared_bytes, launch.dynamic_shared_bytes);
    const int room = (arch.shared_per_sm / arch.shared_unit * arch.shared_unit) //
                     - arch.shared_reserved;
    const int usual = smaller(larger(arch.shared_per_block, arch.shared_per_block_opt_in), room);
    const int oversized = kernel.oversized_shared ? arch.shared_per_block_oversized : 0;
    if (!exceeds(verdict, Failure::shared_memory, asked, larger(usual, oversized))) {
      verdict.add({Failure::shared_memory_opt_in, asked, arch.shared_per_block});
    }
  }
  if (result.limits.barriers == 0) {
    const int on_sm = arch.barriers_per_sm > 0 ? arch.barriers_per_sm : unlimited;
    verdict.add(
        {Failure::barriers, kernel.barriers, smaller(on_sm, int{nvidia::barriers_per_block})});
  }
  if (result.limits.tensor_memory == 0) {
    verdict.add({Failure::tensor_memory, kernel.tensor_memory_columns,
                 arch.has(nvidia::feature::tensor_memory) ? arch.tensor_memory_per_sm : 0});
  }
  exceeds(verdict, Failure::stack, kernel.stack_bytes, arch.local_per_thread);
}

WARPFIT_FUNCTION void check_cluster(Verdict& verdict, const nvidia::Architecture& arch,
                                    const Launch& launch, const Layout& layout) {
  const Count size = volume(launch.cluster);
  int largest = arch.largest_cluster;
  while (layout.sm_count > 0 && largest > 1 && active_clusters(layout, 1, largest) == 0) {
    --largest;
  }
  if (!exceeds(verdict, Failure::cluster_size, size, largest) && !launch.non_portable_cluster) {
    exceeds(verdict, Failure::cluster_non_portable, size, nvidia::portable_cluster_size);
  }
  for (int axis = 0; axis < 3 && launch.grid.x > 0; ++axis) {
    const Count step = larger(side(launch.cluster, axis), Count{1});
    if (side(launch.grid, axis) % step != 0) {
      verdict.add({Failure::cluster_grid, side(launch.grid, axis), step, axis});
    }
  }
}

WARPFIT_FUNCTION void check_cooperative(Verdict& verdict, const Launch& launch,
                                        const Layout& layout, int blocks_per_sm) {
  const Count most =
      resident_blocks(layout, blocks_per_sm, larger(volume(launch.cluster), Count{1}));
  if (most > 0) {
    exceeds(verdict, Failure::cooperative_grid, volume(launch.grid), most);
  }
}

/// Adds the reason if not.
template <class Architecture>
WARPFIT_FUNCTION bool can_be_judged(Verdict& verdict, const Architecture& arch, Count threads) {
  if (!arch.known() || threads < 1) {
    verdict.add({arch.known() ? Failure::block_size : Failure::unknown_architecture, threads,
                 arch.max_block_size});
  }
  return arch.known() && threads >= 1;
}

} // namespace detail

/// Checks a launch. Without a `layout`, what depends on the size of the GPU is not checked.
WARPFIT_FUNCTION Verdict check_launch(const nvidia::Architecture& arch,
                                      const nvidia::Kernel& kernel, const Launch& launch,
                                      const Layout& layout = {}) {
  namespace feature = nvidia::feature;
  using detail::exceeds;
  Verdict verdict;
  const Count threads = volume(launch.block);
  if (!detail::can_be_judged(verdict, arch, threads)) {
    return verdict;
  }
  detail::check_block(verdict, arch, kernel, launch.block,
                      Count{arch.warps_per_sm} * arch.warp_size);
  exceeds(verdict, Failure::block_dims, launch.block.z, 64, 2);

  // An oversized block is judged at the largest size, so that each cause is reported once.
  const int judged = detail::smaller(detail::clamp_to_int(threads), arch.max_block_size);
  const Occupancy result = occupancy(arch, kernel, judged, launch.dynamic_shared_bytes);
  detail::check_resources(verdict, arch, kernel, launch, result);

  const Dim3 most{arch.has(feature::narrow_grid) ? 65535 : 0x7fffffff, 65535,
                  arch.has(feature::flat_grid) ? 1 : 65535};
  for (int axis = 0; axis < 3; ++axis) {
    exceeds(verdict, Failure::grid_dims, detail::side(launch.grid, axis), detail::side(most, axis),
            axis);
  }
  if (launch.cluster.x > 0 && arch.has(feature::clusters)) {
    detail::check_cluster(verdict, arch, launch, layout);
  } else {
    exceeds(verdict, Failure::cluster_unsupported, volume(launch.cluster), 1);
  }
  if (launch.cooperative && !arch.has(feature::cooperative_launch)) {
    verdict.add({Failure::cooperative_unsupported, 1, 0});
  } else if (launch.cooperative) {
    nvidia::Kernel launched = kernel;
    launched.in_clusters = kernel.in_clusters || launch.cluster.x > 0;
    detail::check_cooperative(
        verdict, launch, layout,
        cooperative_blocks_per_sm(arch, launched, judged, launch.dynamic_shared_bytes));
  }
  return verdict;
}

/// Checks a launch. `layout` counts the units that the kernel fills: WGPs in WGP mode, else CUs.
WARPFIT_FUNCTION Verdict check_launch(const amd::Architecture& arch, const amd::Kernel& kernel,
                                      const Launch& launch, const Layout& layout = {}) {
  using detail::exceeds;
  Verdict verdict;
  const Count threads = volume(launch.block);
  if (!detail::can_be_judged(verdict, arch, threads)) {
    return verdict;
  }
  const amd::Architecture unit = amd::unit_for(arch, kernel);
  const int judged = detail::smaller(detail::clamp_to_int(threads), arch.max_block_size);
  const Occupancy result = occupancy(arch, kernel, judged, launch.dynamic_shared_bytes);
  detail::check_block(verdict, arch, kernel, launch.block,
                      Count{result.max_warps_per_sm} * unit.wave_size);

  // Registers are counted per lane of the fullest SIMD.
  const Count waves_on_simd = detail::divide_up(result.warps_per_block, unit.simds_per_unit);
  if (!exceeds(verdict, Failure::registers_per_thread, kernel.registers, unit.vgprs_per_thread)) {
    exceeds(verdict, Failure::registers_per_block, waves_on_simd * result.allocated_registers,
            unit.vgprs_per_simd);
    if (detail::has_too_many_of_one_kind(unit, kernel)) {
      verdict.add({Failure::registers_of_one_kind, detail::larger(kernel.vgprs, kernel.agprs),
                   unit.registers_of_one_kind, kernel.agprs >= kernel.vgprs ? 1 : 0});
    }
  }
  if (result.limits.scalar_registers == 0) {
    const Count share = unit.sgprs_per_simd / waves_on_simd / 16 * 16;
    verdict.add({Failure::scalar_registers, kernel.sgprs,
                 unit.sgprs_per_simd > 0 ? detail::smaller(share - 16, Count{amd::max_sgprs})
                                         : Count{amd::max_sgprs}});
  }
  exceeds(verdict, Failure::shared_memory,
          detail::total_bytes(kernel.static_shared_bytes, launch.dynamic_shared_bytes),
          detail::smaller(unit.lds_per_workgroup,
                          unit.lds_per_unit / unit.lds_granule * unit.lds_granule));

  // A dispatch packet holds each side of the grid as a 32-bit count of threads.
  for (int axis = 0; axis < 3; ++axis) {
    exceeds(verdict, Failure::grid_dims, detail::side(launch.grid, axis),
            0xffffffffLL / detail::smaller(detail::side(launch.block, axis), Count{judged}), axis);
  }
  exceeds(verdict, Failure::cluster_unsupported, volume(launch.cluster), 1);
  if (launch.cooperative) {
    detail::check_cooperative(
        verdict, launch, layout,
        cooperative_blocks_per_sm(arch, kernel, judged, launch.dynamic_shared_bytes));
  }
  return verdict;
}

} // namespace warpfit

#endif
