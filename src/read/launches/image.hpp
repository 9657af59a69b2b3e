// A host ELF file as it would be once loaded. An object is linked by itself first, so that objects,
// libraries and programs all look alike.
#pragma once

#include "read/elf.hpp"
#include "read/launches/machine.hpp"
#include "read/launches/runtime.hpp"

#include <unordered_map>

namespace warpfit::detail::launches {

/// Work that may still be done. Not for several threads.
struct Allowance {
  std::uint64_t steps = 0;

  /// Throws `Error` once there is none left.
  void spend(std::uint64_t count) {
    if (count >= steps) {
      steps = 0;
      throw Error("it takes too long to follow");
    }
    steps -= count;
  }
};

struct Section {
  enum class Kind : std::uint8_t {
    code,
    linkage,  ///< The procedure linkage table.
    constant, ///< Read-only data.
    slots,    ///< The global offset table, which only code refers to.
    pointers, ///< Read-only once the loader has filled in its pointers.
    variable,
  };

  Address start = 0;
  Address size = 0;
  Kind kind = Kind::variable;
  std::uint32_t index = 0; ///< In the file.
  Blob data = {};
};

/// A function, or a part of one that the compiler has moved away.
struct Function {
  Address start = 0;
  Address end = 0;
  Address exception_table = 0;
  bool is_part = false;          ///< It starts with a frame, so it is only jumped to.
  bool pushes_arguments = false; ///< An exception may move the stack pointer.
};

/// Where an exception goes from the calls in `[start, end)`.
struct LandingPad {
  Address start = 0;
  Address end = 0;
  Address pad = 0;
};

/// Safe to read from several threads.
class Image {
public:
  /// Throws `Error` if the file is damaged, or of a kind that cannot be followed.
  Image(const ElfFile& file, const ElfSymbols& symbols);

  [[nodiscard]] std::span<const Section> sections() const { return sections_; }
  /// Past all sections and imports.
  [[nodiscard]] std::uint64_t end() const { return end_; }
  [[nodiscard]] const Section* section_at(std::uint64_t address) const;
  [[nodiscard]] bool lies_in(std::uint64_t address, Section::Kind kind) const;
  /// Up to `length` bytes: fewer where the section ends first.
  [[nodiscard]] Bytes read(std::uint64_t address, std::uint64_t length, Buffer& scratch) const;

  [[nodiscard]] std::span<const Function> functions() const { return functions_; }
  /// Null outside the functions that may be decoded.
  [[nodiscard]] const Function* function_at(std::uint64_t address) const;
  [[nodiscard]] const std::unordered_map<Address, KnownFunction>& known() const { return known_; }
  [[nodiscard]] KnownFunction known_at(Address address) const;

  /// 0 unless the symbol is defined in a section that is loaded.
  [[nodiscard]] Address address_of(const ElfSymbol& symbol) const;
  /// What `address` stands for, if it is a slot or an entry of a linkage table. Else itself.
  [[nodiscard]] Address referent(Address address) const;
  /// The address that a slot or read-only data holds at `place`, or 0.
  [[nodiscard]] Address pointer_at(Address place) const;
  /// The address that a constant in the code may be, or 0.
  [[nodiscard]] Address as_address(std::uint64_t constant, bool is_wide) const;
  /// The addresses that data holds when the program starts, by their places.
  [[nodiscard]] const std::unordered_map<Address, Address>& pointers() const { return pointers_; }
  /// Whether its code holds addresses as plain numbers.
  [[nodiscard]] bool is_fixed() const { return is_fixed_; }

private:
  void place_sections(const ElfFile& file);
  void relocate(const ElfFile& file, const ElfSection& table, const ElfSymbols& symbols);
  std::uint64_t symbol_address(const ElfFile& file, const ElfSymbols& symbols, std::uint32_t index,
                               bool of_slot);
  void note_name(Address address, std::string_view name);
  void add_pointer(Address place, Address target);
  void find_pointers_and_linkage(bool has_packed_relocations);
  void find_functions(const ElfFile& file, const ElfSymbols& symbols);

  bool is_object_;
  bool is_fixed_;
  std::vector<Section> sections_;  ///< By their starts.
  std::vector<Address> addresses_; ///< Of the file's sections, by their indices.
  std::vector<Function> functions_;
  std::unordered_map<Address, Address> pointers_;
  std::unordered_map<Address, Address> referents_;
  std::unordered_map<Address, KnownFunction> known_;
  /// Past the last section. An object is put where a constant in its code is unlikely to point.
  Address imports_ = 0x1357'9000;
  std::uint64_t end_ = 0;
  Address offset_table_ = 0;
  Allowance reading_; ///< In bytes. A file needs more only if its sections overlap.
};

/// The functions that `frames`, which is an `.eh_frame` section, describes.
std::vector<Function> read_frames(const Section& frames);

/// In the order of their calls.
std::vector<LandingPad> read_landing_pads(const Image& image, const Function& function);

} // namespace warpfit::detail::launches
