// What the analysis needs from a machine: its code as simple steps, and its calling convention.
// Only x86_64.cpp knows how instructions are encoded.
#pragma once

#include "io/bytes.hpp"

#include <array>
#include <cstdint>
#include <vector>

namespace warpfit::detail::launches {

/// Where something is once the file is loaded. Files with code past 4 GiB are not read.
using Address = std::uint32_t;

/// A register of 64 bits. A vector register is two of them.
using Register = std::uint8_t;

/// The kinds of address through which a kernel can be launched.
enum class Watch : std::uint8_t {
  none,
  kernel, ///< It is registered, or is the function that a registered word points to.
  stub,   ///< A function that may launch with the configuration that its caller pushed.
  handle, ///< A variable that may hold the runtime's handle of a kernel.
};

struct Operand {
  enum class Kind : std::uint8_t { unknown, constant, in_register, in_memory };

  Kind kind = Kind::unknown;
  std::uint8_t bytes = 8;
  Register base = 0; ///< The register itself, unless it is in memory.
  Register index = 0;
  std::uint8_t scale = 0;
  std::uint64_t value = 0; ///< The constant, or what is added to `base + index * scale`.
};

enum class Op : std::uint8_t {
  move,        ///< Fills the rest of `to` with zeros.
  move_signed, ///< Fills it with the sign.
  move_if,
  set_if,
  locate, ///< `to` gets the address of `from`.
  add,
  subtract,
  multiply,
  bit_and,
  bit_or,
  shift_left,
  shift_right,
  mix,       ///< `to` becomes something unknown that is made of itself and `from`.
  overwrite, ///< `to` is memory whose length is in `from`. It becomes unknown.
  compare,   ///< Sets the conditions.
  jump,      ///< To the address in `from`, as do the next two.
  jump_if,
  call,
  leave, ///< Returns to the caller.
  stop,  ///< Nothing runs after it.
};

/// An instruction is one or more of these.
struct Step {
  static constexpr std::uint32_t none = UINT32_MAX;

  Op op = Op::stop;
  Operand to = {};
  Operand from = {};
  std::uint8_t condition = 0;     ///< A bit of what `conditions_of` gives.
  bool spoils_conditions = false; ///< They are unknown afterwards.
  Address address = 0;
  Address reference = 0; ///< What `from` refers to, if it holds an address. Else 0.

  // These are filled in once the whole function is decoded.
  std::uint32_t target = none;      ///< The step that a direct jump leads to.
  std::uint32_t landing_pad = none; ///< The step that runs if a call throws.
  std::uint32_t order = 0;          ///< Loops aside, lower than that of every step after it.
  Watch watch = Watch::none;        ///< What kind of address `reference` is.
  bool joins_paths = false;         ///< See trace.cpp.
  bool matters = false;             ///< It can lead to a reference to a kernel.
};

class Image;

namespace machine {

inline constexpr std::uint16_t elf_machine = 62;

// The System V convention. Registers 0 to 15 are the general ones, in the order of their encoding.
inline constexpr Register result = 0;
inline constexpr Register stack_pointer = 4;
inline constexpr Register first_vector = 16;
inline constexpr Register untracked = 48; ///< Stands for all other registers.
inline constexpr Register conditions = 49;
inline constexpr Register temporary = 50;
inline constexpr Register zero = 51; ///< Always 0. It is the base or index that an address lacks.
inline constexpr std::size_t register_count = 52;
inline constexpr std::array<Register, 6> arguments = {7, 6, 2, 1, 8, 9};
inline constexpr std::array<Register, 6> preserved = {3, 5, 12, 13, 14, 15};
inline constexpr std::uint64_t preserved_mask = 0xf038; ///< Those, and the stack pointer.
inline constexpr std::array<Register, 4> returned = {0, 2, first_vector, first_vector + 2};
inline constexpr std::uint64_t return_address_bytes = 8;

/// Appends the steps of `code`, which is at `start`. Throws `Error` for an invalid instruction.
void decode(Bytes code, Address start, const Image& image, std::vector<Step>& steps);

/// One bit for each condition that is sure to hold when `a` is compared with `b`. The opposite of a
/// condition differs from it in the lowest bit of its number.
std::uint64_t conditions_of(std::int64_t a, std::int64_t b);

struct Reference {
  Address target = 0;
  Address source = 0;

  auto operator<=>(const Reference&) const = default;
};

/// Appends what `code` may refer to, except by jumps within itself. It does not decode, so it is
/// fast and finds too much. `code` is one function, or else what lies between two.
void scan(Bytes code, Address start, const Image& image, std::vector<Reference>& found);

/// The slot that the entry of a procedure linkage table at `start` jumps through, or 0.
Address linkage_slot(Bytes entry, Address start);

/// What a relocation puts in its place.
struct RelocationKind {
  std::uint8_t bytes = 0; ///< 0 if it never refers to a function, as for thread-local data.
  bool relative = false;  ///< To the place itself.
  bool to_slot = false;   ///< It refers to a slot that holds the symbol's address.
};

/// Throws `Error` for a type that is not known.
RelocationKind relocation_kind(std::uint32_t type);

} // namespace machine
} // namespace warpfit::detail::launches
