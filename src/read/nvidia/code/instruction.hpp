// The few instructions that warpfit knows. From sm_70 on, each is one little-endian number of 128
// bits, with its opcode in bits 0 to 11 and its guard in 12 to 15. NVIDIA documents none of this:
// it was observed from sm_70 to sm_121, and is checked against nvdisasm.
#pragma once

#include "io/bytes.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

namespace warpfit::detail {

inline constexpr int first_decoded_sm = 70;
inline constexpr std::uint64_t instruction_bytes = 16;

enum class Opcode : std::uint16_t {
  stl = 0x387,
  sts = 0x388,
  bra_uniform = 0x547,
  tensor_memory_alloc = 0x5e3, ///< UTCATOMSWS.FIND_AND_SET.
  iadd3_constant = 0x810,
  lop3_constant = 0x812,
  iadd_constant = 0x835,
  viadd_constant = 0x836,
  umov_constant = 0x882,
  call_relative = 0x944,
  bra = 0x947,
  exit = 0x94d,
  ret = 0x950,
  ldl = 0x983,
  lds = 0x984,
  stl_uniform = 0x987, ///< These two add a uniform register to the address.
  sts_uniform = 0x988,
  usetmaxreg = 0x9c8,
};

/// A load or a store.
struct MemoryAccess {
  bool stores = false;
  bool shared = false; ///< Otherwise local.
  int bytes = 0;       ///< 0 for a width that is not known.
};

class Instruction {
public:
  /// Throws if `code` ends first.
  Instruction(Bytes code, std::uint64_t offset)
      : offset_(offset), low_(code.u64(offset)), high_(code.u64(offset + 8)) {}

  /// Up to 32 bits, all in one half.
  [[nodiscard]] std::uint32_t bits(unsigned first, unsigned count) const {
    return static_cast<std::uint32_t>(((first < 64 ? low_ : high_) >> (first % 64)) &
                                      ((std::uint64_t{1} << count) - 1));
  }

  [[nodiscard]] Opcode opcode() const { return static_cast<Opcode>(bits(0, 12)); }
  [[nodiscard]] bool guarded() const { return bits(12, 4) != always; }
  /// A branch, an exit and a return have a second predicate.
  [[nodiscard]] bool conditional() const { return guarded() || bits(87, 4) != always; }
  [[nodiscard]] std::uint32_t destination() const { return bits(16, 8); }

  [[nodiscard]] std::optional<MemoryAccess> access() const {
    static constexpr std::array<int, 8> widths = {1, 1, 2, 2, 4, 8, 16, 0};
    const auto of = [&](bool stores, bool shared) {
      return MemoryAccess{stores, shared, widths.at(bits(73, 3))};
    };
    switch (opcode()) {
    case Opcode::stl:
    case Opcode::stl_uniform: return of(true, false);
    case Opcode::ldl: return of(false, false);
    case Opcode::sts:
    case Opcode::sts_uniform: return of(true, true);
    case Opcode::lds: return of(false, true);
    default: return std::nullopt;
    }
  }

  /// For an access at a fixed distance from the stack pointer, R1: that distance.
  [[nodiscard]] std::optional<std::uint32_t> stack_slot() const {
    return bits(24, 8) == 1 ? std::optional(bits(40, 24)) : std::nullopt;
  }

  /// The offset that a branch or a relative call goes to. It can lie outside the code.
  [[nodiscard]] std::uint64_t target(int sm) const {
    constexpr std::uint64_t sign = std::uint64_t{1} << 47U;
    std::uint64_t words = (((std::uint64_t{bits(64, 18)} << 30U) | bits(34, 30)) ^ sign) - sign;
    if (sm >= 90) {
      words = (words << 8U) | bits(16, 8);
    }
    return offset_ + instruction_bytes + (4 * words);
  }

private:
  static constexpr std::uint32_t always = 7;

  std::uint64_t offset_;
  std::uint64_t low_;
  std::uint64_t high_;
};

/// Calls `visit` with the offset of each instruction whose first 32 bits `match`.
template <class Match, class Visit>
void for_each_matching(Bytes code, const Match& match, const Visit& visit) {
  // Eight at a time, with one branch for all of them: few match, and those come in runs.
  constexpr std::uint64_t step = 8 * instruction_bytes;
  const auto visit_matches = [&](Bytes part, std::uint64_t start) {
    for (std::uint64_t at = 0; part.has(at, instruction_bytes); at += instruction_bytes) {
      if (match(part.u32(at))) {
        visit(start + at);
      }
    }
  };
  std::uint64_t start = 0;
  for (; code.has(start, step); start += step) {
    const Bytes part = code.slice(start, step);
    const unsigned any = [&]<unsigned... Index>(std::integer_sequence<unsigned, Index...>) {
      return (static_cast<unsigned>(match(part.u32(Index * instruction_bytes))) | ...);
    }(std::make_integer_sequence<unsigned, 8>());
    if (any != 0) {
      visit_matches(part, start);
    }
  }
  visit_matches(code.from(start), start);
}

/// Whether it has R1 where arithmetic has its result and its first operand.
inline constexpr auto moves_stack_pointer = [](std::uint32_t start) {
  return start >> 16U == 0x0101;
};

template <Opcode... Any>
inline const auto has_opcode = [](std::uint32_t start) {
  static constexpr auto table = [] {
    std::array<bool, 4096> found{};
    // NOLINTNEXTLINE(modernize-avoid-c-style-cast): Clang sees one in each argument.
    for (const Opcode opcode : {Any...}) {
      found.at(static_cast<std::size_t>(opcode)) = true;
    }
    return found;
  }();
  return table.at(start % table.size());
};

inline const auto is_local_or_return =
    has_opcode<Opcode::stl, Opcode::stl_uniform, Opcode::ldl, Opcode::ret>;

} // namespace warpfit::detail
