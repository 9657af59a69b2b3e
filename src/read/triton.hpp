// The launch settings that Triton, and so torch.compile, keeps beside each binary in its cache.
#pragma once

#include "read/member.hpp"
#include "read/sink.hpp"

#include <optional>
#include <string>
#include <vector>

namespace warpfit::detail {

/// For code that does not record its own.
inline constexpr int usual_warp_size = 32;

struct TritonLaunch {
  std::string name; ///< The kernel's; empty if the file does not say.
  KernelMetadata metadata;
  std::optional<Dim3> cluster_dims; ///< Only where the cluster is not one row.
};

/// For code that is not decoded: its metadata is an input all the same.
void note_triton_metadata(const Member& code);

/// Gives it to the kernel that it names.
void join_triton_metadata(const Member& code, std::vector<Kernel>& kernels, Sink& sink);

} // namespace warpfit::detail
