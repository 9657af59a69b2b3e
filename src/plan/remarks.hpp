// The advice that needs no what-if: on the launch's shape, and on local memory.
#pragma once

#include "vendor/kernel_model.hpp"

#include <warpfit/plan.hpp>

#include <vector>

namespace warpfit::detail {

/// On a partly filled warp, and on how the grid fills the GPU. Requires a launch that works.
void add_launch_remarks(const Setup& setup, const Explanation& explanation,
                        std::vector<Advice>& advice);

/// On spills, the stack, and the memory that it reserves.
void add_stack_remarks(const KernelResources& kernel, const Plan& plan,
                       std::vector<Advice>& advice);

/// Whether holding the kernel to `registers`, from `present`, is likely to spill, or to spill more.
bool may_spill(const KernelResources& kernel, Count present, Count registers);

/// "64 bytes", or "at least 64 bytes".
std::string spilled_bytes_text(const KernelResources& kernel);

} // namespace warpfit::detail
