// How many blocks of a kernel one NVIDIA multiprocessor holds: docs/reference/model.md.
#ifndef WARPFIT_MODEL_NVIDIA_OCCUPANCY_HPP
#define WARPFIT_MODEL_NVIDIA_OCCUPANCY_HPP

#include "common.hpp"
#include "nvidia_architecture.hpp"

namespace warpfit {
namespace nvidia {

/// Whether global loads are cached in L1, where that splits the multiprocessor in two.
enum class PartitionedCaching : unsigned char {
  off,
  preferred, ///< The driver turns it off when no block would fit.
  forced,    ///< `CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE`.
};

/// A compiled kernel, with the attributes that its program sets on it.
struct Kernel {
  int registers = 32;            ///< Per thread.
  Count static_shared_bytes = 0; ///< As ptxas prints it: without the driver's reserve.
  int barriers = 1;              ///< The highest barrier id plus one.
  int launch_bound = 0;          ///< Threads; 0 for none.
  int required_block_size = 0;   ///< Threads; 0 for none.
  int tensor_memory_columns = 0; ///< 0 for none, or unknown.
  int carveout_percent = -1;     ///< 0 to 100; -1 follows `cache_config`, then takes the largest.
  CacheConfig cache_config = CacheConfig::none;
  PartitionedCaching partitioned_caching = PartitionedCaching::off;
  bool opt_in = true; ///< The program raises the dynamic shared-memory limit when it must.
  /// Built for an `a` target, whose static shared memory may pass 48 KiB with no opt-in.
  bool large_static_shared = false;
  Count stack_bytes = 0;             ///< Per thread.
  Dim3 required_block_dims{0, 1, 1}; ///< For `check_launch`. An `x` of 0 admits any shape.
  bool uses_tensor_memory = false;   ///< Implied by `tensor_memory_columns`.
  bool in_clusters = false;          ///< Launched in clusters, even of one block.
  bool oversized_shared = false;     ///< The program asks for the oversized mode when it must.
};

} // namespace nvidia

namespace detail {

/// The smallest size that the shared memory can be set to and that holds `bytes`.
WARPFIT_FUNCTION int carveout_holding(const nvidia::Architecture& arch, int bytes) {
  for (int i = 0; i < arch.carveouts.count; ++i) {
    if (arch.carveouts.kib[i] * 1024 >= bytes) {
      return arch.carveouts.kib[i] * 1024;
    }
  }
  return arch.shared_per_sm;
}

/// The shared memory that the kernel's settings ask a multiprocessor to have.
WARPFIT_STEP int preferred_shared_bytes(const nvidia::Architecture& arch,
                                        const nvidia::Kernel& kernel) {
  using nvidia::CacheConfig;
  if (kernel.carveout_percent < 0 && kernel.cache_config == CacheConfig::none) {
    return arch.shared_per_sm;
  }
  const bool wants_l1 = kernel.cache_config == CacheConfig::l1;
  const bool wants_equal = kernel.cache_config == CacheConfig::equal;
  if (arch.carveouts.count > 0) {
    Count percent = smaller(kernel.carveout_percent, 100);
    if (percent < 0) {
      percent = wants_equal ? 50 : 100;
      percent = wants_l1 ? 0 : percent;
    }
    return carveout_holding(arch, static_cast<int>(percent * arch.shared_per_sm / 100));
  }
  if (wants_l1 && arch.has(nvidia::feature::l1_trade)) {
    return arch.shared_per_sm - (32 * 1024);
  }
  if (wants_equal && arch.has(nvidia::feature::equal_l1_trade)) {
    return arch.shared_per_sm - (16 * 1024);
  }
  return arch.shared_per_sm;
}

/// The multiprocessor's shared memory once the driver has made room for one block.
WARPFIT_STEP int configured_shared_bytes(const nvidia::Architecture& arch,
                                         const nvidia::Kernel& kernel, int block_bytes) {
  const int preferred = preferred_shared_bytes(arch, kernel);
  return preferred >= block_bytes ? preferred : carveout_holding(arch, block_bytes);
}

/// Whether only the oversized mode, which leaves room for one block, holds `bytes`.
WARPFIT_FUNCTION bool is_oversized(const nvidia::Architecture& arch, const nvidia::Kernel& kernel,
                                   Count bytes) {
  return kernel.oversized_shared && kernel.opt_in && bytes > arch.shared_per_block_opt_in &&
         bytes <= arch.shared_per_block_oversized;
}

/// Fills in everything that shared memory decides. None of it depends on the block size.
WARPFIT_STEP void charge_shared(Occupancy& result, const nvidia::Architecture& arch,
                                const nvidia::Kernel& kernel, Count dynamic_bytes) {
  const Count asked = total_bytes(kernel.static_shared_bytes, dynamic_bytes);
  const Count allocated = round_up(asked + arch.shared_reserved, Count{arch.shared_unit});
  const bool large = asked > arch.shared_per_block;
  const bool exempt = kernel.large_static_shared && dynamic_bytes <= 0;
  const bool possible = asked <= larger(arch.shared_per_block, arch.shared_per_block_opt_in);
  result.allocated_shared_bytes = allocated;
  result.needs_opt_in = large && possible && !exempt;
  if (!possible || (result.needs_opt_in && !kernel.opt_in) || allocated > arch.shared_per_sm) {
    const bool oversized = is_oversized(arch, kernel, asked);
    result.needs_opt_in = result.needs_opt_in || oversized;
    result.limits.shared_memory = oversized ? 1 : 0;
  } else if (allocated > 0) {
    const int bytes = static_cast<int>(allocated);
    result.limits.shared_memory = configured_shared_bytes(arch, kernel, bytes) / bytes;
  }
}

/// Fills in the limits that are counted per block, whatever its size.
WARPFIT_STEP void charge_slots(Limits& limits, const nvidia::Architecture& arch,
                               const nvidia::Kernel& kernel) {
  limits.blocks = kernel.in_clusters && arch.cluster_blocks_per_sm > 0
                      ? smaller(arch.blocks_per_sm, arch.cluster_blocks_per_sm)
                      : arch.blocks_per_sm;
  if (kernel.barriers > nvidia::barriers_per_block) {
    limits.barriers = 0;
  } else if (kernel.barriers > 0) {
    const int shared_out = arch.barriers_per_sm / kernel.barriers;
    limits.barriers = larger(shared_out, unlimited * static_cast<int>(arch.barriers_per_sm == 0));
  }
  if (kernel.tensor_memory_columns > 0) {
    limits.tensor_memory = arch.has(nvidia::feature::tensor_memory)
                               ? arch.tensor_memory_per_sm / kernel.tensor_memory_columns
                               : 0;
  }
}

/// The registers that one warp is given. Requires a count within the architecture's range.
WARPFIT_FUNCTION int registers_per_warp(const nvidia::Architecture& arch, int registers) {
  return round_up(registers * arch.warp_size, arch.register_unit);
}

/// The number of register-file parts over which a block must fit in order to launch.
WARPFIT_FUNCTION int launch_partitions(const nvidia::Architecture& arch) {
  return larger(arch.sub_partitions,
                4 * static_cast<int>(arch.has(nvidia::feature::four_way_launch_check)));
}

/// What a block of `warps` is checked for at launch, against `registers_per_block`.
WARPFIT_STEP Count registers_to_launch(const nvidia::Architecture& arch, int registers, int warps) {
  const Count rounded_warps = round_up(warps, launch_partitions(arch));
  if (arch.has(nvidia::feature::block_registers)) {
    return round_up(rounded_warps * registers * arch.warp_size, Count{arch.register_unit});
  }
  return rounded_warps * registers_per_warp(arch, registers);
}

/// Fills in the register and warp limits, which partitioned caching changes together.
WARPFIT_STEP void charge_threads(Occupancy& result, const nvidia::Architecture& arch,
                                 const nvidia::Kernel& kernel, int block_size) {
  using nvidia::PartitionedCaching;
  const int warps = result.warps_per_block;
  bool halved = kernel.partitioned_caching != PartitionedCaching::off &&
                arch.has(nvidia::feature::partitioned_caching);
  int& by_registers = result.limits.registers;

  if (kernel.registers > arch.registers_per_thread) {
    result.allocated_registers = kernel.registers;
    by_registers = 0;
  } else if (kernel.registers > 0) {
    const Count checked = registers_to_launch(arch, kernel.registers, warps);
    const int per_warp = registers_per_warp(arch, kernel.registers);
    const bool per_block = arch.has(nvidia::feature::block_registers);
    result.allocated_registers = per_block ? kernel.registers : warps_in(per_warp, arch.warp_size);
    if (per_block) {
      by_registers = static_cast<int>(arch.registers_per_sm / checked);
    } else {
      const int held = arch.registers_per_sm / (per_warp * arch.sub_partitions) //
                       * arch.sub_partitions;
      if (halved && held / 2 < warps && checked <= arch.registers_per_block &&
          kernel.partitioned_caching != PartitionedCaching::forced) {
        halved = false;
      }
      by_registers = halved ? held / 2 / warps * 2 : held / warps;
    }
    // A product, not a branch: an autotuner's random kernels would defeat the predictor.
    by_registers *= static_cast<int>(checked <= arch.registers_per_block);
  }

  if (block_size > arch.max_block_size) {
    result.limits.warps = 0;
  } else {
    result.limits.warps = halved ? arch.warps_per_sm / 2 / warps * 2 : arch.warps_per_sm / warps;
  }
}

WARPFIT_FUNCTION int warp_size_of(const nvidia::Architecture& arch,
                                  const nvidia::Kernel& /*kernel*/) {
  return arch.warp_size;
}

WARPFIT_FUNCTION int register_ceiling(const nvidia::Architecture& arch) {
  return arch.registers_per_thread;
}

WARPFIT_FUNCTION int shared_ceiling(const nvidia::Architecture& arch) {
  return larger(larger(arch.shared_per_block, arch.shared_per_block_opt_in),
                arch.shared_per_block_oversized);
}

} // namespace detail

/// How blocks of `block_size` threads fill one multiprocessor. A launch that cannot happen, an
/// unknown architecture or a size below 1 gives 0 blocks.
WARPFIT_STEP Occupancy occupancy(const nvidia::Architecture& arch, const nvidia::Kernel& kernel,
                                 int block_size, Count dynamic_shared_bytes = 0) {
  Occupancy result;
  result.max_warps_per_sm = arch.warps_per_sm;
  if (block_size < 1 || !arch.known()) {
    return result;
  }
  result.warps_per_block = detail::warps_in(block_size, arch.warp_size);
  detail::charge_threads(result, arch, kernel, block_size);
  detail::charge_shared(result, arch, kernel, dynamic_shared_bytes);
  detail::charge_slots(result.limits, arch, kernel);
  detail::settle(result,
                 detail::admits(kernel, block_size) && kernel.stack_bytes <= arch.local_per_thread);
  return result;
}

/// The blocks per multiprocessor that a cooperative launch may count on. It is the driver's own
/// figure, which can be below what is resident.
WARPFIT_FUNCTION int cooperative_blocks_per_sm(const nvidia::Architecture& arch,
                                               const nvidia::Kernel& kernel, int block_size,
                                               Count dynamic_shared_bytes = 0) {
  const int blocks = occupancy(arch, kernel, block_size, dynamic_shared_bytes).blocks_per_sm;
  const bool tensor = kernel.uses_tensor_memory || kernel.tensor_memory_columns > 0;
  return tensor && arch.has(nvidia::feature::tensor_memory)
             ? detail::smaller(blocks, arch.cooperative_tensor_blocks)
             : blocks;
}

} // namespace warpfit

#endif
