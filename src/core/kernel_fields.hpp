// The one table of a kernel's fields. JSON, CSV, Python, saved reports, `diff`, `--sort` and the
// plan cache all read it.

#pragma once

#include "core/field.hpp"

#include <warpfit/kernel.hpp>

#include <cstdint>
#include <map>
#include <string>
#include <variant>

namespace warpfit::detail {

/// What `calc` takes when it is given no register count.
inline constexpr int assumed_registers = 32;

/// The kernel's own count; for numbers that lack one, the assumed count; otherwise unknown.
inline std::optional<int> registers_of(const KernelResources& kernel) {
  return kernel.registers || kernel.origin != Origin::numbers ? kernel.registers
                                                              : assumed_registers;
}

/// Spills per thread, also where the compiler counts them in registers.
std::optional<Count> spilled_bytes(const KernelResources& kernel);

/// The same, or else what it is known to spill at least.
inline Count least_spilled(const KernelResources& kernel) {
  return spilled_bytes(kernel).value_or(kernel.least_spill_bytes.value_or(0));
}

/// Whether it is known to spill.
inline bool spills(const KernelResources& kernel) {
  return least_spilled(kernel) > 0 || kernel.vgpr_spills > 0 || kernel.sgpr_spills > 0;
}

/// What a launch came to when a report or a baseline was saved.
struct Observed {
  std::optional<Count> block_size;
  std::optional<Count> dynamic_shared_bytes;
  std::optional<Count> blocks_per_sm; ///< Empty if its occupancy was unknown.
  std::optional<double> occupancy;

  bool operator==(const Observed&) const = default;
};

/// Launch options by keyword, as they would be typed: `block` is `16x16`, and a switch is empty.
/// This is the form in which a launch is saved and compared.
using LaunchSettings = std::map<std::string, std::string>;

/// A value as a saved report holds it. `AnyObject` also stands for what no field can be.
using SavedValue =
    std::variant<std::monostate, bool, Count, std::string, std::vector<Count>, AnyObject>;

/// Stores a saved value. Throws `Error` with the rest of a sentence about it: "is not text".
using ReadField = void (*)(Kernel&, SavedValue&);

/// What an empty value means.
enum class Empty : std::uint8_t {
  unknown,
  borrowed, ///< Unknown too, but plans need one, so a comparison lends it the other side's.
  none,     ///< The kernel has none; though a log cannot tell, and so borrows.
};

/// What a field means to a comparison and to `--sort`.
struct FieldMeaning {
  /// How a diff words a change, with `{}` for "64 → 65" and the vocabulary's names for the vendor's
  /// words. A switch has its two directions, as "on|off". Empty: only its effect on the plan shows.
  std::string_view change;
  int mention = 99; ///< Where a diff's sentence has it, the lowest first.
  Empty empty = Empty::unknown;
  std::optional<Resource> resource; ///< The limit on resident blocks that it can move.
  std::string_view flaw;            ///< Where more is a regression in itself, that one's code.
  std::string_view follows;         ///< The field that it pads, and only echoes when both change.
  std::string_view sort_name;       ///< Set where more is worse: `--sort` takes it, and the name.
  /// The figure that is sorted on, where that is not the value itself.
  std::optional<Count> (*rank)(const KernelResources&) = nullptr;
};

struct KernelField : Field<KernelResources> {
  FieldMeaning meaning;
  ReadField read;
  SavedValue (*get)(const KernelResources&);
  void (*copy)(KernelResources& to, const KernelResources& from);
};

/// A kernel's identity. Whoever holds many kernels demangles each distinct name once.
struct NamedKernel {
  const Kernel* kernel;
  std::string_view demangled;
};

struct IdentityField : Field<NamedKernel> {
  ReadField read; ///< Null for one that follows from the others.
};

/// A kernel's flat object is its identity, its resources and its plan.
std::span<const IdentityField> identity_fields();
/// The identity starts with this many fields that follow from the name alone.
inline constexpr std::size_t name_field_count = 2;
std::span<const KernelField> resource_fields();
/// The members of the resource named `metadata`.
std::span<const KernelField> metadata_fields();

/// Covers every number that a file can vary freely, so that no input makes the buckets long.
std::size_t hash_of(const KernelResources& kernel);

} // namespace warpfit::detail
