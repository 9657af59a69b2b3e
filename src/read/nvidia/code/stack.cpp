// ptxas records a kernel's stack as its deepest call chain, but leaves out what it cannot size:
// `alloca`, and without -rdc or -G every callee's frame if one of them is recursive. No record says
// that it did, so only the code can tell. A function opens its frame by adding a negative constant
// to the stack pointer, and `alloca` subtracts a register from it and then aligns it.
#include "read/nvidia/code/code.hpp"

#include "read/nvidia/code/instruction.hpp"

#include <algorithm>

namespace warpfit::detail {
namespace {

/// IADD3, IMAD, IADD and VIADD, with a register or a uniform one as the other operand.
constexpr auto register_sums =
    std::to_array<std::uint32_t>({0x210, 0xc10, 0x224, 0x824, 0x235, 0xc35, 0xc36});

} // namespace

bool outgrows_stack(CubinFunctions& functions, const CubinFunction& function, Count counted) {
  const Bytes code = functions.outline_of(function);
  const std::uint64_t callees_from =
      function.copies.empty() ? code.size()
                              : std::ranges::min(function.copies, {}, &CodeRange::begin).begin;
  bool allocates = false;
  bool aligns = false;
  std::array<Count, 2> frames{}; // Its own, and the largest of a callee inside it.
  for_each_matching(code, moves_stack_pointer, [&](std::uint64_t at) {
    const Instruction instruction(code, at);
    const Opcode opcode = instruction.opcode();
    if (opcode == Opcode::iadd3_constant || opcode == Opcode::iadd_constant ||
        opcode == Opcode::viadd_constant) {
      Count& frame = frames.at(at < callees_from ? 0 : 1);
      frame = std::max(frame, -Count{static_cast<std::int32_t>(instruction.bits(32, 32))});
    }
    aligns = aligns || opcode == Opcode::lop3_constant;
    allocates = allocates || std::ranges::count(register_sums, instruction.bits(0, 12)) > 0;
  });
  bool outgrows = allocates && aligns;
  if (frames[0] + frames[1] > counted) {
    // Code that was written by hand and has no stack may use R1 for anything.
    for_each_matching(code, is_local_or_return, [&](std::uint64_t at) {
      outgrows = outgrows || Instruction(code, at).access();
    });
  }
  return outgrows;
}

} // namespace warpfit::detail
