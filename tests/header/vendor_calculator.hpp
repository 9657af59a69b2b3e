// Asks the installed cuda_occupancy.h the questions that the model answers. Its device comes from
// the data file, not from the model's table.
#pragma once

#include "common/csv.hpp"

#include <warpfit/model.hpp>

#include <cuda_occupancy.h>

#include <vector>

namespace warpfit::test {

inline cudaOccDeviceProp vendor_device(const CsvRecord& row) {
  cudaOccDeviceProp device;
  device.computeMajor = row.sm() / 10;
  device.computeMinor = row.sm() % 10;
  device.maxThreadsPerBlock = row.number("max_block_size");
  device.maxThreadsPerMultiprocessor = row.number("warps_per_sm") * 32;
  device.regsPerBlock = row.number("registers_per_block");
  device.regsPerMultiprocessor = row.number("registers_per_sm");
  device.warpSize = 32;
  device.sharedMemPerBlock = std::stoul(row.text("shared_per_block"));
  device.sharedMemPerMultiprocessor = std::stoul(row.text("shared_per_sm"));
  device.sharedMemPerBlockOptin = std::stoul(row.text("shared_per_block_opt_in"));
  device.reservedSharedMemPerBlock = std::stoul(row.text("shared_reserved"));
  device.numSms = 7;
  return device;
}

struct VendorKernel {
  cudaOccFuncAttributes attributes;
  cudaOccDeviceState state;

  VendorKernel(const cudaOccDeviceProp& device, const nvidia::Kernel& kernel) {
    const auto fixed = static_cast<std::size_t>(kernel.static_shared_bytes);
    const std::size_t most = device.sharedMemPerBlockOptin;
    attributes.maxThreadsPerBlock = kernel.launch_bound > 0 ? kernel.launch_bound : 1024;
    attributes.numRegs = kernel.registers;
    attributes.sharedSizeBytes = fixed;
    attributes.numBlockBarriers = kernel.barriers;
    attributes.partitionedGCConfig = cudaOccPartitionedGCConfig(kernel.partitioned_caching);
    attributes.shmemLimitConfig = kernel.opt_in ? FUNC_SHMEM_LIMIT_OPTIN : FUNC_SHMEM_LIMIT_DEFAULT;
    attributes.maxDynamicSharedSizeBytes = fixed < most ? most - fixed : 0;
    state.cacheConfig = cudaOccCacheConfig(kernel.cache_config);
    state.carveoutConfig = kernel.carveout_percent;
  }
};

/// -1 blocks if the header refuses the question.
inline cudaOccResult vendor_occupancy(const cudaOccDeviceProp& device, const nvidia::Kernel& kernel,
                                      int block_size, Count dynamic_bytes) {
  const VendorKernel asked(device, kernel);
  cudaOccResult result{};
  if (cudaOccMaxActiveBlocksPerMultiprocessor(
          &result, &device, &asked.attributes, &asked.state, block_size,
          static_cast<std::size_t>(dynamic_bytes)) != CUDA_OCC_SUCCESS) {
    result.activeBlocksPerMultiprocessor = -1;
  }
  return result;
}

struct KnownDevice {
  cudaOccDeviceProp device;
  nvidia::Architecture arch;
};

/// Every architecture that both know.
inline std::vector<KnownDevice> known_devices() {
  std::vector<KnownDevice> devices;
  for (const CsvRecord& row : read_data("nvidia_architectures.csv")) {
    KnownDevice known{vendor_device(row), nvidia::architecture(row.sm())};
    const cudaOccResult probe = vendor_occupancy(known.device, {}, 32, 0);
    // The header of CUDA 13.5 halves the barriers of 10.3; docs/reference/model.md has the dispute.
    if (row.sm() == 103 && probe.blockLimitBarriers == 32) {
      known.arch.barriers_per_sm = 32;
    }
    if (probe.activeBlocksPerMultiprocessor > 0) {
      devices.push_back(known);
    }
    if (row.sm() == 110) {
      known.device.computeMajor = 10;
      known.device.computeMinor = 1;
      devices.push_back({known.device, nvidia::architecture(101)});
    }
  }
  return devices;
}

} // namespace warpfit::test
