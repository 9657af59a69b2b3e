#include "read/nvidia_builders.hpp"

#include <lz4.h>
#include <zstd.h>

#include <memory>

namespace warpfit::test::nvidia {
namespace {

constexpr std::size_t first_reserved_index = 0xff00;
constexpr std::size_t common_index = 0xfff2; ///< Reserved too, but ptxas 13 writes it as it is.

std::string section_header(const Section& section, std::size_t name, std::size_t offset) {
  return little(name, 4) + little(section.type, 4) + little(section.flags, 8) + little(0, 8) +
         little(section.offset.value_or(offset), 8) +
         little(section.size.value_or(section.contents.size()), 8) + little(section.link, 4) +
         little(section.info, 4) + std::string(16, '\0');
}

/// `identity` is the OS ABI and its version.
std::string elf(std::string_view identity, std::uint16_t type, std::uint16_t machine,
                std::uint32_t flags, const std::vector<Section>& sections) {
  Section names = {.contents = std::string(1, '\0'), .type = 3, .flags = 0};
  std::vector<std::size_t> name_offsets;
  for (const Section& section : sections) {
    name_offsets.push_back(names.contents.size());
    names.contents += section.name + '\0';
  }
  const std::size_t count = sections.size() + 2;
  const bool many = count >= first_reserved_index;
  std::string body = names.contents;
  std::string table = section_header({.type = 0, .flags = 0, .size = many ? count : 0}, 0, 0) +
                      section_header(names, 0, 64);
  for (std::size_t index = 0; index < sections.size(); ++index) {
    if (sections[index].name.starts_with(".text.")) {
      body.resize((body.size() + 15) / 16 * 16);
    }
    table += section_header(sections[index], name_offsets[index], 64 + body.size());
    body += sections[index].contents;
  }
  return "\177ELF\2\1\1" + std::string(identity) + std::string(7, '\0') + little(type, 2) +
         little(machine, 2) + little(1, 4) + std::string(16, '\0') + little(64 + body.size(), 8) +
         little(flags, 4) + little(64, 2) + little(0, 4) + little(64, 2) +
         little(many ? 0 : count, 2) + little(1, 2) + body + table;
}

} // namespace

std::string little(std::uint64_t value, std::size_t width) {
  std::string bytes;
  for (; bytes.size() < width; value >>= 8U) {
    bytes += static_cast<char>(value);
  }
  return bytes;
}

std::string patched(std::string bytes, std::size_t offset, std::uint64_t value, std::size_t width) {
  return bytes.replace(offset, width, little(value, width));
}

std::string host_elf(const std::vector<Section>& sections) {
  return elf(little(0, 2), 3, 62, 0, sections);
}

std::string record(std::uint8_t code, const std::vector<std::uint32_t>& words) {
  std::string bytes = little(4, 1) + little(code, 1) + little(4 * words.size(), 2);
  for (const std::uint32_t word : words) {
    bytes += little(word, 4);
  }
  return bytes;
}

std::string cubin(const CubinSpec& spec) {
  Section names = {.name = ".strtab", .contents = little(0, 1), .type = 3};
  Section symbols = {.name = ".symtab", .contents = std::string(24, '\0'), .type = 2, .link = 2};
  Section indices = {.name = ".symtab_shndx", .contents = little(0, 4), .type = 18, .link = 3};
  Section keyed = {.name = ".nv.info", .type = 0x70000000};
  std::vector<Section> infos;
  std::vector<Section> rest;
  for (std::uint32_t symbol = 1; const KernelSpec& kernel : spec.kernels) {
    const auto text =
        static_cast<std::uint32_t>(6 + spec.before_info.size() + spec.kernels.size() + rest.size());
    symbols.contents +=
        little(names.contents.size(), 4) + "\x12\x10" +
        little(text < first_reserved_index || text == common_index ? text : 0xffff, 2) +
        little(0, 8) + little(kernel.code_bytes, 8);
    indices.contents += little(text, 4);
    names.contents += kernel.name + '\0';
    keyed.contents += kernel.registers ? record(0x2f, {symbol, *kernel.registers}) : "";
    infos.push_back({".nv.info." + kernel.name, kernel.records, 0x70000000, 0x40, 3, text});
    rest.push_back({".text." + kernel.name, std::string(kernel.code_bytes, 'c'), 1, 0x6, 3,
                    (std::uint32_t{kernel.header_registers} << 24U) | symbol});
    rest.push_back(
        {".nv.shared." + kernel.name, "", 8, 0x43, 0, text, kernel.shared_section_bytes});
    ++symbol;
  }
  std::vector<Section> sections = {names, symbols, indices};
  sections.insert(sections.end(), spec.before_info.begin(), spec.before_info.end());
  sections.push_back(keyed);
  sections.insert(sections.end(), infos.begin(), infos.end());
  sections.insert(sections.end(), rest.begin(), rest.end());
  return elf("\x41\x08", 2, 190, static_cast<std::uint32_t>(spec.sm) << 8U, sections);
}

std::string cubin_of(const std::string& kernel_name, int sm) {
  return cubin({.sm = sm, .kernels = {{.name = kernel_name}}});
}

std::string zstd(std::string_view bytes, bool state_size) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_contentSizeFlag, state_size ? 1 : 0);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, state_size ? 0 : 1);
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  frame.resize(
      ZSTD_compress2(context.get(), frame.data(), frame.size(), bytes.data(), bytes.size()));
  return frame;
}

std::string entry(std::string_view payload, int sm, Stored stored, std::uint16_t kind) {
  std::string data(payload);
  if (stored == Stored::zstd) {
    data = zstd(payload);
  } else if (stored == Stored::lz4) {
    const auto size = static_cast<int>(payload.size());
    const std::string plain = data;
    data.resize(LZ4_compressBound(size));
    data.resize(LZ4_compress_default(plain.data(), data.data(), size, LZ4_compressBound(size)));
  }
  const bool packed = stored != Stored::plain;
  const std::size_t exact = data.size();
  data.resize((exact + 7) / 8 * 8);
  const std::uint64_t codec = stored == Stored::zstd ? 0x8000 : 0x2000;
  return little(kind, 2) + little(0x0101, 2) + little(64, 4) + little(data.size(), 8) +
         little(packed ? exact : 0, 8) + little(7, 2) + little(8, 2) + little(sm, 4) +
         little(0, 8) + little(0x11 | (packed ? codec : 0), 8) + little(0, 8) +
         little(packed ? payload.size() : 0, 8) + data;
}

std::string fatbin(std::string_view entries) {
  return little(0xba55ed50, 4) + little(1, 2) + little(16, 2) + little(entries.size(), 8) +
         std::string(entries);
}

Scan scan_bytes(std::string_view bytes, const ScanOptions& options) {
  const Input input = {.path = "input", .bytes = std::as_bytes(std::span(bytes))};
  return scan({&input, 1}, options);
}

Scan scan_path(const std::string& path, const ScanOptions& options) {
  const Input input = {.path = path};
  return scan({&input, 1}, options);
}

std::vector<std::string> kernel_names(const Scan& scan) {
  std::vector<std::string> names;
  for (const Kernel& kernel : scan.kernels) {
    names.push_back(kernel.name);
  }
  return names;
}

std::vector<std::string> errors(const Scan& scan) {
  std::vector<std::string> lines;
  for (const Diagnostic& diagnostic : scan.diagnostics) {
    if (diagnostic.severity == Severity::error) {
      lines.push_back(diagnostic.code + ": " + diagnostic.message);
    }
  }
  return lines;
}

std::string describe(const Scan& scan) {
  std::string text;
  for (const Kernel& kernel : scan.kernels) {
    text += kernel.file + ' ' + kernel.arch + ' ' + kernel.name;
    for (const Count figure :
         {Count{kernel.unit}, Count{kernel.entry}, Count{kernel.registers.value_or(-1)},
          Count{kernel.barriers.value_or(-1)}, kernel.static_shared_bytes.value_or(-1),
          kernel.stack_bytes.value_or(-1)}) {
      text += ' ' + std::to_string(figure);
    }
    text += '\n';
  }
  for (const CodeUnit& unit : scan.units) {
    for (const CodeEntry& code : unit.entries) {
      text += code.arch + ' ';
    }
    text += unit.file + '\n';
  }
  for (const Diagnostic& diagnostic : scan.diagnostics) {
    text += diagnostic.file + ": " + diagnostic.message + '\n';
  }
  return text;
}

} // namespace warpfit::test::nvidia
