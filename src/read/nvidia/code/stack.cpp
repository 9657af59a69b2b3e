// ptxas records a kernel's stack as its deepest call chain, but leaves out what it cannot size:
// `alloca`, and without -rdc or -G every callee's frame if one of them is recursive. No record says
// that it did, so only the code can tell. A function opens its frame by adding a negative constant
// to the stack pointer, and `alloca` subtracts a register from it and then aligns it.
//
// A kernel that uses `alloca` itself also keeps a frame pointer in R2, which its rules for
// unwinding then name. Where no kernel's do, only the code of callees has to be searched.
#include "read/nvidia/code/code.hpp"

#include "os/process.hpp"
#include "read/nvidia/code/instruction.hpp"

#include <algorithm>

namespace warpfit::detail {
namespace {

/// IADD3, IMAD, IADD and VIADD, with a register or a uniform one as the other operand.
constexpr auto register_sums =
    std::to_array<std::uint32_t>({0x210, 0xc10, 0x224, 0x824, 0x235, 0xc35, 0xc36});

/// The toolkits in which that rule was seen. scripts/checks/spills-and-lines tries them.
constexpr std::uint32_t first_observed_toolkit = 124;
constexpr std::uint32_t last_observed_toolkit = 134;

} // namespace

std::optional<bool> has_frame_pointer(const ElfFile& cubin) {
  // A kernel's entry has no return address, finds the frame at R1, and keeps RZ and R1.
  constexpr std::string_view kernel_entry = "\x7c\xff\xff\xff\xff\x0f";
  constexpr std::string_view plain_rules = {
      "\x0c\x81\x80\x80\x28\0\x08\xff\x81\x80\x28\x08\x81\x80\x80\x28\0", 17};
  const ElfSection* section = cubin.find_debug_section(".debug_frame");
  if (section == nullptr || !cubin.data().has(section->offset, section->size)) {
    return std::nullopt;
  }
  Buffer buffer;
  std::optional<bool> found;
  std::string_view rest = cubin.read(*section, buffer).text();
  while (found != true && !(rest = os::from_first(rest, kernel_entry)).empty()) {
    rest.remove_prefix(kernel_entry.size());
    found = !rest.starts_with(plain_rules);
  }
  return found;
}

bool outgrows_stack(CubinFunctions& functions, const CubinFunction& function, Count counted,
                    std::optional<bool> frame_pointer) {
  const std::uint64_t callees_from =
      function.copies.empty() ? UINT64_MAX
                              : std::ranges::min(function.copies, {}, &CodeRange::begin).begin;
  if (frame_pointer == false && function.is_kernel && function.toolkit >= first_observed_toolkit &&
      function.toolkit <= last_observed_toolkit) {
    bool moves = false;
    for_each_matching(functions.outline_of(function, {callees_from, UINT64_MAX}),
                      moves_stack_pointer, [&](std::uint64_t /*at*/) { moves = true; });
    if (!moves) {
      return false;
    }
  }
  const Bytes code = functions.outline_of(function);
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
    outgrows = outgrows || frame_pointer == true;
    for_each_matching(code, is_local_or_return, [&](std::uint64_t at) {
      outgrows = outgrows || Instruction(code, at).access();
    });
  }
  return outgrows;
}

} // namespace warpfit::detail
