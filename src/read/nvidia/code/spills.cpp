// Since 12.6, ptxas lists a function's spills in its annotations: pairs of a kind, which is 1, and
// an instruction's offset. The bytes are the widths of those instructions. Two things are missing:
//
// - A record's length has 16 bits, and wraps silently at 8,192 entries.
// - A callee that follows the calling convention saves registers on entry and restores them before
//   it returns. ptxas counts those as spills, but does not list them.
#include "read/nvidia/code/code.hpp"
#include "read/nvidia/code/instruction.hpp"
#include "support/lists.hpp"

#include <algorithm>
#include <map>

namespace warpfit::detail {
namespace {

constexpr std::uint32_t first_listing_toolkit = 126;
constexpr std::uint32_t spill_annotation = 1;
constexpr std::uint64_t wrapping_entries = 8192;

/// Calls `visit` for each local access in `code`, which starts at `start` in its function.
template <class Visit>
void for_each_local_access(Bytes code, std::uint64_t start,
                           const std::vector<std::uint32_t>& listed, const Visit& visit) {
  for_each_matching(code, is_local_or_return, [&](std::uint64_t at) {
    const Instruction instruction(code, at);
    if (const auto access = instruction.access()) {
      visit(instruction, *access, std::ranges::binary_search(listed, start + at));
    }
  });
}

bool returns(Bytes code) {
  for (std::uint64_t at = code.size() / instruction_bytes; at > 0; --at) {
    if (Instruction(code, (at - 1) * instruction_bytes).opcode() == Opcode::ret) {
      return true;
    }
  }
  return false;
}

/// A save is a store to a fixed slot of the stack that is loaded again. An array's element can look
/// the same. Then the spills are given as a lower bound, which is still true.
bool may_save_registers(Bytes callee, std::uint64_t start,
                        const std::vector<std::uint32_t>& listed) {
  struct Slot {
    bool stored = false;
    bool loaded = false;
    bool unlisted = false;
  };
  std::map<std::uint32_t, Slot> slots;
  for_each_local_access(callee, start, listed,
                        [&](const Instruction& instruction, MemoryAccess access, bool is_listed) {
                          if (const auto place = instruction.stack_slot()) {
                            Slot& slot = slots[*place];
                            (access.stores ? slot.stored : slot.loaded) = true;
                            slot.unlisted = slot.unlisted || !is_listed;
                          }
                        });
  const bool restores = !slots.empty() && returns(callee);
  return std::ranges::any_of(slots, [&](const auto& entry) {
    return entry.second.unlisted && entry.second.stored && (entry.second.loaded || !restores);
  });
}

bool may_have_wrapped(Bytes code, const std::vector<std::uint32_t>& listed) {
  std::uint64_t unlisted = 0;
  if (code.size() / instruction_bytes >= listed.size() + wrapping_entries) {
    for_each_local_access(code, 0, listed, [&](const Instruction&, MemoryAccess, bool is_listed) {
      unlisted += is_listed ? 0 : 1;
    });
  }
  return unlisted >= wrapping_entries;
}

/// Empty if something that is listed is no known load or store.
std::optional<Spills> add_up(Bytes code, const std::vector<std::uint32_t>& listed) {
  Spills spills;
  for (const std::uint32_t offset : listed) {
    const auto access = offset % instruction_bytes == 0 && code.has(offset, instruction_bytes)
                            ? Instruction(code, offset).access()
                            : std::nullopt;
    if (!access || access->bytes == 0) {
      return std::nullopt;
    }
    // ptxas counts what it spills to shared memory as shared memory.
    (access->stores ? spills.store_bytes : spills.load_bytes) += access->shared ? 0 : access->bytes;
  }
  return spills;
}

} // namespace

bool lists_spills(const CubinFunction& function) {
  return function.toolkit >= first_listing_toolkit;
}

std::vector<std::uint32_t> listed_spills(const CubinFunction& function) {
  const std::vector<std::uint32_t>& words = function.spill_record;
  std::vector<std::uint32_t> offsets;
  // Another kind of annotation has an unknown length, so nothing after one can be read.
  for (std::size_t at = 0; at + 1 < words.size() && words[at] == spill_annotation; at += 2) {
    offsets.push_back(words[at + 1]);
  }
  sort_distinct(offsets);
  return offsets;
}

Spills spills_of(CubinFunctions& functions, const CubinFunction& function, int sm) {
  // A frame does not count the saves of a recursive callee inside the function.
  if (!function.has_frame && !function.has_spill_record && function.copies.empty()) {
    return {};
  }
  if (sm < first_decoded_sm || (function.has_frame && !lists_spills(function))) {
    return {.exact = false};
  }
  const std::vector<std::uint32_t> listed = listed_spills(function);
  Spills spills;
  const bool can_wrap = function.has_frame && functions.cubin().section(function.section).size >=
                                                  wrapping_entries * instruction_bytes;
  if (function.has_spill_record || can_wrap || !function.is_kernel) {
    Bytes code = functions.outline_of(function);
    std::optional<Spills> sum = add_up(code, listed);
    if (!sum) { // An outline lacks spills to shared memory, which are rare.
      code = functions.code_of(function);
      sum = add_up(code, listed);
    }
    if (!sum) {
      throw Error("its list of spills names an instruction that is no known load or store");
    }
    spills = *sum;
    spills.exact = 2 * listed.size() == function.spill_record.size() &&
                   !may_have_wrapped(code, listed) &&
                   (function.is_kernel || !may_save_registers(code, 0, listed));
  }
  for (const CodeRange& copy : function.copies) {
    spills.exact = spills.exact &&
                   !may_save_registers(functions.outline_of(function, copy), copy.begin, listed);
  }
  return spills;
}

} // namespace warpfit::detail
