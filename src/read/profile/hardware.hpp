// From a profiler's account of a GPU and of a kernel to ours.
#pragma once

#include "read/profile/recording.hpp"

namespace warpfit::detail {

/// From a GPU's name, its compute capability and its multiprocessors, as far as they are known.
RecordedDevice cuda_device(std::string_view name, std::optional<Count> major,
                           std::optional<Count> minor, std::optional<Count> multiprocessors);
/// HIP describes a GPU in the same terms, in which several targets share a version.
RecordedDevice hip_device(std::string_view name, std::optional<Count> major,
                          std::optional<Count> minor, std::optional<Count> multiprocessors);
RecordedDevice device_with_arch(std::string_view name, std::string_view arch,
                                std::optional<Count> multiprocessors);

/// The device with that id, or else the first listed one if all are of the same kind.
RecordedDevice device_of(const Recording& recording, Count id);

/// Goes by the architecture and the multiprocessors, and by the name only where there is nothing
/// else. Empty if the tables have neither.
std::optional<Gpu> gpu_of(const RecordedDevice& device, Vendor vendor);

/// What a whole recording shows about the way in which it counts registers on one architecture.
struct RegisterCounting {
  RegisterCounting(const Recording& recording, const std::string& arch);

  bool one_file = true; ///< Accumulation registers add to the others.
  bool halved = false;
};

/// A sum of shared memory counts as dynamic. `launch` is set if the block is known.
Kernel kernel_of(const LaunchFacts& facts, Vendor vendor, const std::string& arch,
                 const RegisterCounting& counting);

/// The name that the profiler shows, demangled if it was not.
std::string shown_name_of(const LaunchFacts& facts);

/// Whether a profiler would give `profiled`'s registers for `built`, rounding as it does.
bool registers_agree(const KernelResources& profiled, const KernelResources& built);

} // namespace warpfit::detail
