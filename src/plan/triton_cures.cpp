// Triton's users set neither bytes nor launch bounds, but `num_stages`, `num_warps` and the sides
// of their tiles.
#include "plan/planner.hpp"

#include <bit>

namespace warpfit::detail {
namespace {

/// A pipeline keeps a copy of its tiles in shared memory for each stage but one, whose tiles are in
/// registers. Where matrix units read shared memory themselves, it keeps one for every stage. Those
/// are the GPUs with both clusters and large shared memory. Observed in Triton's own figures.
std::string fewer_stages(const Setup& setup, Count allowed) {
  const int unbuffered = setup.largest_cluster > 1 && allowed > 128 * 1024 ? 0 : 1;
  const int stages = setup.kernel->metadata.num_stages.value_or(0);
  const Count room = allowed - setup.kernel->static_shared_bytes.value_or(0);
  const Count copies = stages - unbuffered;
  const Count each = copies > 0 ? divide_up(setup.launch.dynamic_shared_bytes, copies) : 0;
  if (each == 0 || room < each) {
    return fmt::format("Use smaller BLOCK sizes, so that the tiles take at most {}.",
                       counted(larger(room, Count{0}), "byte"));
  }
  const Count fitting = room / each;
  return fmt::format("Use num_stages={}, not {}, which should take {} (an estimate), or smaller "
                     "BLOCK sizes.",
                     fitting + unbuffered, stages, counted(fitting * each, "byte"));
}

} // namespace

std::string triton_cure(const Setup& setup, const Violation& violation) {
  const KernelMetadata& metadata = setup.kernel->metadata;
  // A launch other than the one that Triton recorded is the caller's own.
  if (!metadata.num_warps || metadata.block_size != setup.block_size) {
    return "";
  }
  if (violation.failure == Failure::shared_memory &&
      metadata.dynamic_shared_bytes == setup.launch.dynamic_shared_bytes) {
    return fewer_stages(setup, violation.allowed);
  }
  if (violation.failure == Failure::tensor_memory) {
    return "Use smaller BLOCK sizes for the accumulator, or a lower num_stages.";
  }
  const Count each = larger(setup.block_size / larger(*metadata.num_warps, 1), 1);
  const Count most = setup.model.unbounded_registers().max_size() / each;
  const bool too_many_warps =
      violation.failure == Failure::block_size || violation.failure == Failure::registers_per_block;
  return too_many_warps && most > 0
             ? fmt::format("Use num_warps={} or fewer, not {} (an estimate).",
                           std::bit_floor(static_cast<std::uint64_t>(most)), *metadata.num_warps)
             : "";
}

} // namespace warpfit::detail
