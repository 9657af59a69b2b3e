// A program, a shared library or an object file. Its GPU code is found through the section table.
// That table comes last, so a file that is cut short has lost it, and `sstrip` removes it: then the
// whole file is searched like a data section.
#include "read/host/host.hpp"

#include "read/amd/amd.hpp"
#include "read/nvidia/nvidia.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

#include <algorithm>

namespace warpfit::detail {
namespace {

/// No fatbin or cubin is smaller, even compressed.
constexpr std::uint64_t smallest_code_bytes = 64;

/// Smaller sections are not worth a task.
constexpr std::uint64_t large_section_bytes = 65536;

// Windows images keep only the first eight letters of a name.
bool is_linked_code(const HostSection& section) {
  return section.name == ".nv_fatbin" || section.name == ".nv_fatb";
}

bool is_relocatable_code(const HostSection& section) {
  return section.name == "__nv_relfatbin" || section.name == "__nv_rel";
}

bool is_gpu_code(const HostSection& section) {
  return is_amd_section(section.name) || is_linked_code(section) || is_relocatable_code(section);
}

void read_section(const Member& member, const Blob& data, Sink& sink,
                  void (*read)(const Member&, const Blob&, Sink&)) {
  if (data.size() < large_section_bytes) {
    sink.attempt(member.name, [&] { read(member, data, sink); });
  } else {
    sink.defer(member.name, data.size(), [=](Sink& later) { read(member, data, later); });
  }
}

/// Whether it has relocatable code beside linked code.
bool has_both_kinds_of_code(std::span<const HostSection> sections) {
  return std::ranges::any_of(sections, is_linked_code) &&
         std::ranges::any_of(sections, is_relocatable_code);
}

constexpr std::uint16_t type_core = 4;

/// Longer than any name that matters here. C++ objects have thousands of far longer ones.
constexpr std::size_t longest_section_name = 256;

std::vector<HostSection> list_sections(const ElfFile& file) {
  std::vector<HostSection> sections;
  std::uint64_t unclaimed = file.data().size();
  for (const ElfSection& section : file.sections()) {
    if (section.type == 0 || (section.flags & elf::flag_executable) != 0) {
      continue;
    }
    sections.push_back({.name = std::string(file.name(section, longest_section_name)),
                        .data = file.contents(section),
                        .searchable = section.type == elf::section_progbits &&
                                      (section.flags & elf::flag_alloc) != 0});
    if (sections.back().data.size() > unclaimed) {
      throw Error("damaged ELF file: its sections overlap");
    }
    unclaimed -= sections.back().data.size();
  }
  return sections;
}

/// Each `-rdc` object calls a function that the device link defines.
bool awaits_device_link(const ElfFile& file) {
  const ElfSymbols symbols(file, file.symbol_table(elf::section_dynsym));
  for (std::uint64_t index = 0; index < symbols.size(); ++index) {
    const ElfSymbol symbol = symbols.at(index);
    if (symbol.section == 0 && symbols.name_starts_with(symbol, "__cudaRegisterLinkedBinary")) {
      return true;
    }
  }
  return false;
}

/// An ELF file's header, and its section table with what lies around that, usually the names.
class ElfOutline final : public Storage {
public:
  ElfOutline(Bytes head, std::uint64_t size) : header_(head.text()) {
    const std::uint64_t table = std::min(parse_elf_header(head).section_table, size);
    start_ = table - std::min(table, limits::mib);
  }

  /// `piece` is at `offset`, and follows the last one.
  void keep(std::uint64_t offset, Bytes piece) {
    if (offset + piece.size() > start_ && near_table_.size() < 2 * limits::mib) {
      near_table_ += piece.from(std::max(start_, offset) - offset).text();
    }
  }

  Bytes read(std::uint64_t offset, std::uint64_t length, Buffer& /*scratch*/) const override {
    return offset < start_ ? Bytes(header_).slice(offset, length)
                           : Bytes(near_table_).slice(offset - start_, length);
  }

private:
  std::string header_;
  std::uint64_t start_ = 0;
  std::string near_table_;
};

} // namespace

void read_host_sections(const Member& member, std::span<const HostSection> sections, Sink& sink,
                        bool awaits_link) {
  // Beside linked code, the relocatable code is only the copy that the device linker started from.
  const bool has_copy = has_both_kinds_of_code(sections) && !awaits_link;
  for (const HostSection& section : sections) {
    if (is_linked_code(section) || (is_relocatable_code(section) && !has_copy)) {
      read_section(member, section.data, sink, read_fatbins);
    } else if (is_relocatable_code(section) && sink.options().prelink) {
      Member objects = member;
      objects.prelink = true;
      read_section(objects, section.data, sink, read_fatbins);
    } else if (section.searchable && !sink.options().shallow &&
               section.data.size() >= smallest_code_bytes && !is_gpu_code(section)) {
      read_section(member, section.data, sink, [](const Member& owner, const Blob& data, Sink& to) {
        search_data(owner, data, to);
      });
    }
  }
  if (std::ranges::any_of(sections, is_amd_section, &HostSection::name)) {
    read_amd_sections(member, sections, sink);
  }
}

bool may_hold_gpu_code(Stream& input, std::uint64_t size) try {
  constexpr std::size_t step = 2 * limits::mib;
  constexpr std::uint64_t imports_bytes = 16 * limits::mib;
  const auto outline = std::make_shared<ElfOutline>(input.peek(64), size);
  Buffer buffer;
  const std::span<std::byte> room = buffer.reset(code_start_bytes + step);
  std::ranges::fill(room.first(code_start_bytes), std::byte{0});
  std::uint64_t offset = 0;
  while (const std::size_t count = input.read(room.last(step))) {
    const Bytes window(room.first(code_start_bytes + count));
    // A library that registers kernels, or launches another's, says so in its imports, which come
    // early.
    if ((offset < imports_bytes &&
         contains_any(window.text(), {"RegisterFatBinary", "CallConfiguration", "LaunchKernel",
                                      "LaunchCooperative", "KernelNode"})) ||
        shows_gpu_code(Blob::borrow(window))) {
      return true;
    }
    outline->keep(offset, window.from(code_start_bytes));
    offset += count;
    std::ranges::copy(room.last(code_start_bytes), room.begin());
  }
  return std::ranges::any_of(list_sections(ElfFile({outline, size})), is_gpu_code);
} catch (const Error&) {
  return true; // The full reading will say what is wrong.
}

bool is_host_elf(Bytes head) {
  constexpr std::uint8_t big_endian = 2;
  return head.starts_with(elf::magic) && (!head.has(5, 1) || head.u8(5) != big_endian);
}

void read_host_elf(const Member& member, Sink& sink) {
  std::vector<HostSection> sections;
  bool core_dump = false;
  bool awaits_link = false;
  const bool intact = sink.attempt(member.name, [&] {
    const ElfFile file(member.data);
    core_dump = file.header().type == type_core;
    sections = list_sections(file);
    awaits_link = has_both_kinds_of_code(sections) && awaits_device_link(file);
  });
  if (!sections.empty()) {
    if (!sink.options().shallow && !sink.options().no_host_launches) {
      read_host_code(member, sink);
    }
    read_host_sections(member, sections, sink, awaits_link);
  } else if (!sink.options().shallow && (member.named || !core_dump)) {
    search_data(member, member.data, sink, !intact);
  }
}

} // namespace warpfit::detail
