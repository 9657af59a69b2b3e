// An AMD code object (.hsaco, .co), versions 3 to 6, as LLVM's AMDGPUUsage specifies it: an ELF
// file whose flags name the target, and which describes each kernel twice. The metadata note says
// what the code uses. The descriptor, 64 bytes at the symbol NAME.kd, is what the hardware is set
// up from. It can ask for more, since that is how the compiler caps the number of waves.

#include "read/amd/amd.hpp"
#include "read/line_table.hpp"

#include <warpfit/model/amd_architecture.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

namespace warpfit::detail {
namespace {

constexpr std::uint32_t metadata_note = 32;
constexpr std::uint8_t hsa_os_abi = 64;
constexpr int first_version = 3;
constexpr int last_version = 6;
constexpr std::uint64_t object_header_bytes = 64;
constexpr std::uint64_t descriptor_bytes = 64;
constexpr std::string_view descriptor_suffix = ".kd";

/// Linkers share the tails of names, so the names can add up to more than the file, but not by
/// much.
constexpr std::uint64_t name_sharing = 16;

constexpr int bits(std::uint32_t word, unsigned first, unsigned count) {
  return static_cast<int>((word >> first) & ((1U << count) - 1));
}

constexpr int version_of(std::uint8_t abi_version) { return abi_version + 2; }

/// Each feature has two bits: not supported, either, off, on. Version 3 has one, so there the
/// processor says whether it is supported.
std::string features_of(int version, std::uint32_t flags, const amd::Architecture& arch) {
  const auto feature = [&](const char* label, unsigned first_bit, bool has_it, unsigned old_bit) {
    const int old_setting = has_it ? 2 + bits(flags, old_bit, 1) : 0;
    const int setting = version > first_version ? bits(flags, first_bit, 2) : old_setting;
    return setting < 2 ? std::string() : std::string(label) + (setting == 2 ? '-' : '+');
  };
  const std::string_view name = arch.name;
  const bool has_ecc = name == "gfx906" || arch.agprs != amd::Agprs::none;
  const bool has_xnack = name == "gfx810" || name.starts_with("gfx9") || name.starts_with("gfx101");
  return feature(":sramecc", 10, has_ecc, 9) + feature(":xnack", 8, has_xnack, 8);
}

void check_supported(const ElfHeader& header) {
  if (header.machine != elf::machine_amdgpu) {
    throw Error("damaged: it is not an AMD code object");
  }
  if (header.os_abi != hsa_os_abi) {
    throw ReadError("unsupported", fmt::format("AMD code for a runtime other than ROCm's (ELF OS "
                                               "ABI {}), such as a graphics shader, is not read",
                                               header.os_abi));
  }
  if (const int version = version_of(header.abi_version);
      version < first_version || version > last_version) {
    throw ReadError("unsupported", "AMD code object version " + std::to_string(version) +
                                       " is not read; versions 3 to 6 are");
  }
}

AmdMetadata read_metadata(const ElfFile& file, Buffer& scratch) {
  check_supported(file.header());
  AmdMetadata metadata;
  std::uint64_t total = 0;
  for (const ElfSection& section : file.sections()) {
    if (section.type == elf::section_note) {
      const Bytes notes = file.read(section, scratch);
      total += notes.size();
      if (total > file.data().size()) {
        throw Error("damaged ELF file: its note sections overlap");
      }
      for (const Bytes note : find_elf_notes(notes, "AMDGPU", metadata_note)) {
        read_metadata_note(note, metadata);
      }
    }
  }
  return metadata;
}

using SymbolsByName = std::unordered_map<std::string_view, ElfSymbol>;

SymbolsByName defined_symbols(const ElfFile& file, const ElfSymbols& symbols) {
  SymbolsByName by_name(static_cast<std::size_t>(symbols.size()));
  std::uint64_t name_bytes = 0;
  for (std::uint64_t index = 0; index < symbols.size(); ++index) {
    if (const ElfSymbol symbol = symbols.at(index); symbol.section != 0) {
      name_bytes += by_name.emplace(symbols.name(symbol), symbol).first->first.size();
    }
    if (name_bytes / name_sharing > file.data().size()) {
      throw Error("damaged ELF file: its symbols' names overlap");
    }
  }
  return by_name;
}

/// Sections of an unlinked file have address 0, so one formula serves both kinds.
Bytes read_descriptor(const ElfFile& file, const ElfSymbol& symbol, BlobWindow& window) {
  const ElfSection& section = file.section(symbol.section);
  const std::uint64_t offset = symbol.value - section.address;
  if (!file.contents(section).has(offset, descriptor_bytes)) {
    throw Error("damaged: a kernel descriptor lies outside its section");
  }
  return window.read(section.offset + offset, descriptor_bytes, "a kernel descriptor");
}

/// The descriptor's words at offset 48 (COMPUTE_PGM_RSRC1) and 56 (the code's properties).
void apply_descriptor(Bytes descriptor, const amd::Architecture& arch, Kernel& kernel) {
  kernel.static_shared_bytes =
      std::max<Count>(kernel.static_shared_bytes.value_or(0), descriptor.u32(0));
  if (!arch.known()) {
    return; // The other fields' units depend on the target.
  }
  const std::uint32_t resources = descriptor.u32(48);
  kernel.wave_size = arch.wave_size;
  kernel.cu_mode.reset();
  if (arch.has_wgp) {
    kernel.wave_size = bits(descriptor.u16(56), 10, 1) != 0 ? 32 : 64;
    kernel.cu_mode = bits(resources, 29, 1) == 0;
  }
  // Six bits must reach the largest count, so larger register files are counted in larger blocks.
  const int vgpr_block = std::max(arch.vgprs_per_thread / 64, kernel.wave_size == 32 ? 8 : 4);
  kernel.descriptor_vgprs = (bits(resources, 0, 6) + 1) * vgpr_block;
  if (arch.sgprs_per_simd > 0) {
    kernel.descriptor_sgprs = (bits(resources, 6, 4) + 1) * 8;
  }
}

} // namespace

bool is_amd_code_object(Bytes head) { return elf_machine(head) == elf::machine_amdgpu; }

std::string amd_target_in_header(Bytes head) {
  if (!is_amd_code_object(head) || head.size() < object_header_bytes) {
    return {};
  }
  const int version = version_of(head.u8(8));
  const std::uint32_t flags = head.u32(48);
  const amd::Architecture arch = amd::architecture_of_machine(bits(flags, 0, 8));
  return arch.known() ? arch.name + features_of(version, flags, arch) : "";
}

std::string amd_target_in_name(std::string_view name) {
  constexpr std::size_t longest = 64;
  const std::size_t start = std::min(name.find("gfx"), name.find("amdgcnspirv"));
  if (start == std::string_view::npos) {
    return {};
  }
  name = name.substr(start, longest);
  return std::string(
      name.substr(0, name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789:+-")));
}

std::vector<Kernel> amd_kernels(const Blob& code_object, const std::string& file, Sink& sink) {
  const ElfFile elf(code_object);
  AmdMetadata metadata = read_metadata(elf, sink.stored_buffer());
  // The loader's table is much the smaller one, and stripping keeps it.
  const ElfSymbols table(elf, elf.symbol_table(elf::section_dynsym));
  const SymbolsByName symbols = defined_symbols(elf, table);
  const auto is_descriptor = [](const auto& entry) {
    return entry.first.ends_with(descriptor_suffix);
  };
  if (metadata.notes == 0 &&
      (elf.sections().empty() || std::ranges::any_of(symbols, is_descriptor))) {
    throw Error("the code object has no metadata note, which lists its kernels");
  }

  const amd::Architecture arch = amd::architecture_of_machine(bits(elf.header().flags, 0, 8));
  const bool linked = elf.header().type != elf::type_relocatable;
  BlobWindow window(code_object);
  std::vector<std::pair<CodeAddress, Kernel*>> starts;
  std::size_t missing = 0;
  bool split = false;
  for (std::size_t index = 0; index < metadata.kernels.size(); ++index) {
    Kernel& kernel = metadata.kernels[index];
    const std::string_view name = metadata.symbols[index];
    if (const auto symbol = symbols.find(name); symbol != symbols.end()) {
      const Bytes descriptor = read_descriptor(elf, symbol->second, window);
      apply_descriptor(descriptor, arch, kernel);
      split |= arch.agprs == amd::Agprs::unified && bits(descriptor.u32(44), 16, 1) != 0;
    } else {
      ++missing;
    }
    const auto found = symbols.find(name.substr(0, name.rfind(descriptor_suffix)));
    if (found != symbols.end() && found->second.type == elf::symbol_function) {
      const ElfSymbol& code = found->second;
      starts.emplace_back(CodeAddress{linked ? 0 : code.section, code.value}, &kernel);
      if (code.size > 0 && code.size <= code_object.size()) {
        kernel.code_bytes = static_cast<Count>(code.size);
      }
    }
  }
  with_line_table(elf, file, metadata.kernels, sink, [&](const LineTable& lines) {
    for (const auto& [start, kernel] : starts) {
      lines.locate(start, *kernel);
    }
  });
  if (missing > 0) {
    sink.diagnose(Severity::error, "damaged", file,
                  "kernels without a descriptor: " + std::to_string(missing) +
                      "; their figures are the metadata's alone, and can be too low");
  }
  if (split) {
    sink.diagnose(Severity::warning, "tgsplit", file,
                  std::string(arch.name) +
                      " code built with -mtgsplit may spread a workgroup over several CUs, so more "
                      "waves can be resident than these figures for whole workgroups say");
  }
  metadata.kernels.shrink_to_fit();
  return std::move(metadata.kernels);
}

void read_amd_code_object(const Member& member, Sink& sink) {
  std::string target =
      amd_target_in_header(member.data.peek(0, object_header_bytes, sink.stored_buffer()));
  if (target.empty()) { // Older and newer processors than the model knows are named in the note.
    const ElfFile file(member.data);
    target = amd_target_in_name(read_metadata(file, sink.stored_buffer()).target);
    target =
        target.empty() ? fmt::format("gfx-machine-{}", bits(file.header().flags, 0, 8)) : target;
  }
  add_bare_code(member, Vendor::amd, {target}, sink,
                [&] { return amd_kernels(member.data, member.name, sink); });
}

} // namespace warpfit::detail
