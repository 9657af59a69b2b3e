// How many workgroups of a kernel one AMD CU or WGP holds: docs/reference/amd-model.md.
#ifndef WARPFIT_MODEL_AMD_OCCUPANCY_HPP
#define WARPFIT_MODEL_AMD_OCCUPANCY_HPP

#include "amd_architecture.hpp"
#include "common.hpp"

namespace warpfit {
namespace amd {

/// A compiled kernel. The members that NVIDIA's has too keep the same names.
struct Kernel {
  int registers = 32;                ///< VGPRs per thread, AGPRs included: see `total_vgprs`.
  Count static_shared_bytes = 0;     ///< LDS per workgroup.
  int sgprs = 0;                     ///< As `.sgpr_count`: without the trap handler's.
  int wave_size = 0;                 ///< 32 or 64; 0 for the target's default.
  bool cu_mode = false;              ///< Ignored where there are no WGPs.
  int launch_bound = 0;              ///< Threads; 0 for none.
  int required_block_size = 0;       ///< Threads; 0 for none.
  Dim3 required_block_dims{0, 1, 1}; ///< For `check_launch`. An `x` of 0 admits any shape.
  int vgprs = 0;                     ///< Those of `registers` that are not AGPRs; 0 if unknown.
  int agprs = 0;                     ///< Those that are; 0 if unknown.
};

/// What a thread is charged for the VGPRs and AGPRs that compiler remarks print apart.
WARPFIT_FUNCTION int total_vgprs(const Architecture& arch, int vgprs, int agprs) {
  if (arch.agprs == Agprs::unified && agprs > 0) {
    const Count total = detail::round_up(Count{vgprs}, Count{4}) + agprs;
    return static_cast<int>(detail::smaller(total, Count{unlimited}));
  }
  return detail::larger(vgprs, agprs);
}

/// The unit that `kernel` fills: `arch` in the kernel's wave size and mode.
WARPFIT_FUNCTION Architecture unit_for(Architecture arch, const Kernel& kernel) {
  if (kernel.wave_size == 64 && arch.wave_size == 32) {
    arch.wave_size = 64;
    arch.vgprs_per_simd /= 2;
    arch.vgpr_granule = detail::larger(arch.vgpr_granule / 2, 1);
  }
  if (kernel.cu_mode && arch.has_wgp) {
    arch.has_wgp = false;
    arch.simds_per_unit = detail::larger(arch.simds_per_unit / 2, 1);
    arch.lds_per_unit /= 2;
    arch.barriers_per_unit /= 2;
  }
  return arch;
}

} // namespace amd

namespace detail {

/// Requires a count within the architecture's range. Even a kernel that uses none takes a granule.
WARPFIT_FUNCTION int allocated_vgprs(const amd::Architecture& unit, int registers) {
  return round_up(larger(registers, 1), unit.vgpr_granule);
}

/// SGPRs come in sixteens, and the trap handler takes another sixteen.
WARPFIT_FUNCTION int allocated_sgprs(int sgprs) { return round_up(larger(sgprs, 1), 16) + 16; }

WARPFIT_FUNCTION int waves_by_vgprs(const amd::Architecture& unit, int registers) {
  return registers > unit.vgprs_per_thread ? 0
                                           : unit.vgprs_per_simd / allocated_vgprs(unit, registers);
}

/// Whether the kernel has more VGPRs, or more AGPRs, than instructions can name. Neither kind is
/// taken to pass the total, so lowering `registers` alone lowers them too.
WARPFIT_FUNCTION bool has_too_many_of_one_kind(const amd::Architecture& unit,
                                               const amd::Kernel& kernel) {
  return unit.agprs == amd::Agprs::unified &&
         smaller(larger(kernel.vgprs, kernel.agprs), kernel.registers) > unit.registers_of_one_kind;
}

WARPFIT_FUNCTION int waves_by_sgprs(const amd::Architecture& unit, int sgprs) {
  if (sgprs > amd::max_sgprs) {
    return 0;
  }
  return unit.sgprs_per_simd > 0 ? unit.sgprs_per_simd / allocated_sgprs(sgprs) : unlimited;
}

/// Whole workgroups of `waves` that fit when each SIMD holds `waves_per_simd`.
WARPFIT_FUNCTION int workgroups_in(const amd::Architecture& unit, int waves_per_simd, int waves) {
  return waves_per_simd == unlimited ? unlimited : waves_per_simd * unit.simds_per_unit / waves;
}

WARPFIT_FUNCTION int workgroups_by_lds(const amd::Architecture& unit, Count bytes, int granule) {
  if (bytes > unit.lds_per_workgroup) {
    return 0;
  }
  return bytes > 0 ? unit.lds_per_unit / round_up(static_cast<int>(bytes), granule) : unlimited;
}

WARPFIT_FUNCTION int warp_size_of(const amd::Architecture& arch, const amd::Kernel& kernel) {
  return amd::unit_for(arch, kernel).wave_size;
}

WARPFIT_FUNCTION int register_ceiling(const amd::Architecture& arch) {
  return arch.vgprs_per_thread;
}

WARPFIT_FUNCTION int shared_ceiling(const amd::Architecture& arch) {
  return arch.lds_per_workgroup;
}

} // namespace detail

/// How whole workgroups of `block_size` threads fill one CU or WGP. A launch that cannot happen, an
/// unknown target or a size below 1 gives 0 blocks.
WARPFIT_FUNCTION Occupancy occupancy(const amd::Architecture& arch, const amd::Kernel& kernel,
                                     int block_size, Count dynamic_shared_bytes = 0) {
  const amd::Architecture unit = amd::unit_for(arch, kernel);
  Occupancy result;
  result.max_warps_per_sm = unit.waves_per_simd * unit.simds_per_unit;
  if (block_size < 1 || !unit.known()) {
    return result;
  }
  const int waves = detail::warps_in(block_size, unit.wave_size);
  const Count lds = detail::total_bytes(kernel.static_shared_bytes, dynamic_shared_bytes);
  result.warps_per_block = waves;
  result.allocated_registers = kernel.registers > unit.vgprs_per_thread
                                   ? kernel.registers
                                   : detail::allocated_vgprs(unit, kernel.registers);
  result.allocated_shared_bytes = detail::round_up(lds, Count{unit.lds_granule});

  Limits& limits = result.limits;
  limits.warps = block_size > unit.max_block_size ? 0 : result.max_warps_per_sm / waves;
  limits.registers =
      detail::has_too_many_of_one_kind(unit, kernel)
          ? 0
          : detail::workgroups_in(unit, detail::waves_by_vgprs(unit, kernel.registers), waves);
  limits.scalar_registers =
      detail::workgroups_in(unit, detail::waves_by_sgprs(unit, kernel.sgprs), waves);
  limits.shared_memory = detail::workgroups_by_lds(unit, lds, unit.lds_granule);
  limits.barriers = waves > 1 ? unit.barriers_per_unit : unlimited;
  detail::settle(result, detail::admits(kernel, block_size));
  return result;
}

/// The workgroups per CU or WGP that a cooperative launch may count on. It is bounded by HIP's own
/// count of wave slots, which can be below what is resident.
WARPFIT_FUNCTION int cooperative_blocks_per_sm(const amd::Architecture& arch,
                                               const amd::Kernel& kernel, int block_size,
                                               Count dynamic_shared_bytes = 0) {
  const Occupancy result = occupancy(arch, kernel, block_size, dynamic_shared_bytes);
  if (!result.launchable() || arch.hip_waves_per_simd <= 0) {
    return result.blocks_per_sm;
  }
  return detail::smaller(result.blocks_per_sm,
                         detail::workgroups_in(amd::unit_for(arch, kernel), arch.hip_waves_per_simd,
                                               result.warps_per_block));
}

/// The "Occupancy [waves/SIMD]" that LLVM 23 prints for a fixed workgroup size. It knows nothing of
/// dynamic LDS and never rounds registers to whole workgroups, so it can exceed what is resident.
WARPFIT_FUNCTION int compiler_waves_per_simd(const amd::Architecture& arch,
                                             const amd::Kernel& kernel, int block_size) {
  using detail::smaller;
  const amd::Architecture unit = amd::unit_for(arch, kernel);
  if (block_size < 1 || !unit.known()) {
    return 0;
  }
  const int waves = detail::warps_in(block_size, unit.wave_size);
  const int workgroups = smaller(
      smaller(detail::workgroups_in(unit, unit.waves_per_simd, waves),
              waves > 1 ? unit.barriers_per_unit : unlimited),
      detail::workgroups_by_lds(unit, kernel.static_shared_bytes, unit.compiler_lds_granule));
  const int by_registers = smaller(detail::waves_by_vgprs(unit, kernel.registers),
                                   detail::waves_by_sgprs(unit, kernel.sgprs));
  const int by_workgroups = detail::divide_up(workgroups * waves, unit.simds_per_unit);
  return detail::larger(smaller(smaller(unit.waves_per_simd, by_registers), by_workgroups), 1);
}

} // namespace warpfit

#endif
