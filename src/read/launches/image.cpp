#include "read/launches/image.hpp"

#include <algorithm>
#include <unordered_set>

namespace warpfit::detail::launches {
namespace {

using Kind = Section::Kind;

constexpr std::uint64_t flag_writable = 0x1;
constexpr std::uint64_t flag_in_group = 0x200;
constexpr std::uint64_t flag_thread_local = 0x400;
constexpr std::uint32_t section_packed_relocations = 19;

/// Longer than any name that is known.
constexpr std::size_t longest_name = 80;

Kind kind_of(const ElfSection& section, std::string_view name) {
  if ((section.flags & elf::flag_executable) != 0) {
    return name.starts_with(".plt") ? Kind::linkage : Kind::code;
  }
  if (name.starts_with(".got")) {
    return Kind::slots;
  }
  if (name.starts_with(".data.rel.ro") || name.starts_with(".ldata.rel.ro")) {
    return Kind::pointers;
  }
  return (section.flags & flag_writable) != 0 ? Kind::variable : Kind::constant;
}

Address checked_address(std::uint64_t start, std::uint64_t size) {
  if (!in_bounds(start, size, UINT32_MAX)) {
    throw Error("the file is too large");
  }
  return static_cast<Address>(start);
}

} // namespace

Image::Image(const ElfFile& file, const ElfSymbols& symbols)
    : is_object_(file.header().type == elf::type_relocatable),
      is_fixed_(is_object_ || file.header().type == elf::type_executable),
      reading_{(3 * file.data().size()) + 1} {
  place_sections(file);
  const ElfSymbols dynamic(file, file.find_type(elf::section_dynsym));
  for (const ElfSection& table : file.sections()) {
    // A program may keep its objects' relocations too, in tables that are not loaded.
    if (table.type == elf::section_rela && (is_object_ || (table.flags & elf::flag_alloc) != 0)) {
      relocate(file, table, is_object_ ? symbols : dynamic);
    }
  }
  end_ = imports_ + (16 * std::max(symbols.size(), dynamic.size()));
  find_pointers_and_linkage(file.find_type(section_packed_relocations) != nullptr);
  find_functions(file, symbols);
}

void Image::place_sections(const ElfFile& file) {
  for (const ElfSection& section : file.sections()) {
    const auto index = static_cast<std::uint32_t>(addresses_.size());
    const std::string_view name = file.name(section, 32);
    addresses_.push_back(0);
    // Thread-local zeros take no addresses. GPU code can be larger than the rest, and holds none.
    const bool is_local_zeros =
        (section.flags & flag_thread_local) != 0 && section.type == elf::section_nobits;
    if ((section.flags & elf::flag_alloc) == 0 || section.size == 0 || is_local_zeros ||
        holds_gpu_code(name)) {
      continue;
    }
    const Address size = checked_address(section.size, 32);
    const Address start = checked_address(is_object_ ? imports_ : section.address, size + 32);
    sections_.push_back({start, size, kind_of(section, name), index, file.contents(section)});
    reading_.spend(sections_.back().data.size());
    addresses_.back() = start;
    imports_ = std::max(imports_, (start + size + 31) & ~15U);
    if (name == ".got.plt" || (name == ".got" && offset_table_ == 0)) {
      offset_table_ = start;
    }
  }
  std::ranges::sort(sections_, {}, &Section::start);
}

void Image::relocate(const ElfFile& file, const ElfSection& table, const ElfSymbols& symbols) {
  const Address base = is_object_ ? addresses_[&file.section(table.info) - &file.section(0)] : 0;
  const auto changed = std::ranges::lower_bound(sections_, base, {}, &Section::start);
  if (is_object_ && base == 0) {
    return;
  }
  // Only an object's bytes are changed. Elsewhere a relocation only fills in a pointer.
  Buffer patched;
  Buffer scratch;
  const Bytes before = is_object_ ? changed->data.read_all(scratch) : Bytes();
  const std::span<std::byte> bytes = patched.reset(before.size());
  std::ranges::copy(before.span(), bytes.begin());
  reading_.spend(table.size + before.size());
  for (const ElfRelocation& relocation : read_relocations(file, table)) {
    const machine::RelocationKind kind = machine::relocation_kind(relocation.type);
    const auto place = static_cast<Address>(base + relocation.offset);
    const std::uint64_t value = symbol_address(file, symbols, relocation.symbol, kind.to_slot) +
                                relocation.addend - (kind.relative ? place : 0);
    if (kind.bytes == 8 && (!is_object_ || changed->kind != Kind::code)) {
      add_pointer(place, static_cast<Address>(value));
    }
    for (unsigned at = 0; at < kind.bytes && before.has(relocation.offset, kind.bytes); ++at) {
      bytes[static_cast<std::size_t>(relocation.offset) + at] = std::byte(value >> (8 * at));
    }
  }
  if (is_object_) {
    changed->data = Blob::own(std::move(patched));
  }
}

std::uint64_t Image::symbol_address(const ElfFile& file, const ElfSymbols& symbols,
                                    std::uint32_t index, bool of_slot) {
  if (index == 0) {
    return 0;
  }
  // Each symbol has two addresses past the last section: one as an import, and one for its slot.
  const Address own = checked_address(imports_ + (16 * std::uint64_t{index}), 16);
  const ElfSymbol symbol = symbols.at(index);
  // Another object may replace a weak definition. One in a group, such as an inline function, can
  // only be replaced by its equal.
  const bool is_import =
      symbol.section == 0 ||
      (is_object_ && symbol.is_weak && (file.section(symbol.section).flags & flag_in_group) == 0);
  const Address address = is_import ? own : address_of(symbol);
  if (is_import) {
    note_name(own, symbols.name(symbol, longest_name));
  }
  if (of_slot) {
    referents_[own + 8] = address;
  }
  return of_slot ? own + 8 : address;
}

void Image::note_name(Address address, std::string_view name) {
  if (const KnownFunction known = known_function(name); known.role != Role::none) {
    known_[address] = known;
  }
}

void Image::add_pointer(Address place, Address target) {
  if (lies_in(place, Kind::slots)) {
    referents_.emplace(place, target);
  } else if (section_at(target) != nullptr) {
    pointers_.emplace(place, target);
  }
}

void Image::find_pointers_and_linkage(bool has_packed_relocations) {
  // A program at a fixed address needs no relocations, and packed ones leave each pointer in place.
  const bool is_fixed_program = is_fixed_ && !is_object_;
  Buffer buffer;
  for (const Section& section : sections_) {
    const bool may_have_pointers = (is_fixed_program && section.kind >= Kind::constant) ||
                                   (has_packed_relocations && section.kind > Kind::constant);
    const Bytes data = may_have_pointers ? section.data.read_all(buffer) : Bytes();
    for (Address at = 0; data.has(at, 8); at += is_fixed_program ? 1 : 8) {
      if (data.u64(at) - 1 < imports_) {
        add_pointer(section.start + at, data.u32(at));
      }
    }
  }
  for (const Section& section : sections_) {
    const Bytes code = section.kind == Kind::linkage ? section.data.read_all(buffer) : Bytes();
    for (Address at = 0; at < code.size(); at += 8) {
      const Address slot = machine::linkage_slot(code.from(at), section.start + at);
      if (referent(slot) != slot) {
        referents_[section.start + at] = referent(slot);
      }
    }
  }
}

void Image::find_functions(const ElfFile& file, const ElfSymbols& symbols) {
  for (const Section& section : sections_) {
    if (file.name(file.section(section.index), 32) == ".eh_frame") {
      std::ranges::copy(read_frames(section), std::back_inserter(functions_));
    }
  }
  std::unordered_set<Address> of_runtime;
  std::vector<Address> named;
  for (std::uint64_t index = 0; index < symbols.size(); ++index) {
    const ElfSymbol symbol = symbols.at(index);
    if (symbol.type != elf::symbol_function || symbol.section == 0) {
      continue;
    }
    const std::string_view name = symbols.name(symbol, longest_name);
    if (belongs_to_closed_library(name)) {
      throw Error("it holds a library that may not be decoded");
    }
    note_name(address_of(symbol), name);
    named.push_back(address_of(symbol));
    if (belongs_to_runtime(name)) {
      of_runtime.insert(address_of(symbol));
    }
  }
  // Where the runtime is linked in, a function without a name may be one of its own.
  const bool has_runtime = std::ranges::any_of(
      of_runtime, [&](Address address) { return known_at(address).role == Role::registers; });
  std::ranges::sort(named);
  std::erase_if(functions_, [&](const Function& function) {
    return function.end <= function.start || !lies_in(function.start, Kind::code) ||
           section_at(function.end - 1) != section_at(function.start) ||
           (has_runtime && (of_runtime.contains(function.start) ||
                            !std::ranges::binary_search(named, function.start)));
  });
  std::ranges::stable_sort(functions_, {}, &Function::start);
  const auto overlap = [](const Function& a, const Function& b) { return b.start < a.end; };
  functions_.erase(std::ranges::unique(functions_, overlap).begin(), functions_.end());
}

const Section* Image::section_at(std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(sections_, address, {}, &Section::start);
  const bool is_inside = after != sections_.begin() && address - after[-1].start < after[-1].size;
  return is_inside ? &after[-1] : nullptr;
}

bool Image::lies_in(std::uint64_t address, Kind kind) const {
  const Section* section = section_at(address);
  return section != nullptr && section->kind == kind;
}

Bytes Image::read(std::uint64_t address, std::uint64_t length, Buffer& scratch) const {
  const Section* section = section_at(address);
  return section != nullptr ? section->data.peek(address - section->start, length, scratch)
                            : Bytes();
}

const Function* Image::function_at(std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(functions_, address, {}, &Function::start);
  return after != functions_.begin() && address < after[-1].end ? &after[-1] : nullptr;
}

KnownFunction Image::known_at(Address address) const {
  const auto found = known_.find(address);
  return found != known_.end() ? found->second : KnownFunction{};
}

Address Image::address_of(const ElfSymbol& symbol) const {
  const Address section = symbol.section < addresses_.size() ? addresses_[symbol.section] : 0;
  return section != 0 ? static_cast<Address>(symbol.value) + (is_object_ ? section : 0) : 0;
}

Address Image::referent(Address address) const {
  // Most addresses are of code or data, and this test is quicker than the search.
  if (address < imports_ && !lies_in(address, Kind::slots) && !lies_in(address, Kind::linkage)) {
    return address;
  }
  const auto found = referents_.find(address);
  return found != referents_.end() ? found->second : address;
}

Address Image::pointer_at(Address place) const {
  if (const auto word = pointers_.find(place); word != pointers_.end()) {
    return lies_in(place, Kind::variable) ? 0 : word->second;
  }
  return referent(place) != place ? referent(place) : 0;
}

Address Image::as_address(std::uint64_t constant, bool is_wide) const {
  if (is_fixed_ && section_at(constant) != nullptr) {
    return static_cast<Address>(constant);
  }
  // Code for the large model holds distances from the global offset table.
  const std::uint64_t address = offset_table_ + constant;
  return is_wide && section_at(address) != nullptr ? static_cast<Address>(address) : 0;
}

} // namespace warpfit::detail::launches
