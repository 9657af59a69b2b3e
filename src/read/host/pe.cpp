// Specified in Microsoft's "PE Format". An object starts with a 20-byte COFF header; an image puts
// "MZ", a DOS stub and "PE\0\0" before that and an optional header after it. Then come the 40-byte
// section headers. A name longer than eight bytes is `/123`, an offset into the strings behind the
// symbol table, or is simply cut short, as `.nv_fatbin` is in images.
//
// `/bigobj` objects have a 56-byte header with wider counts (winnt.h, ANON_OBJECT_HEADER_BIGOBJ).
#include "read/host/host.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

#include <algorithm>
#include <array>

namespace warpfit::detail {
namespace {

using namespace std::string_view_literals;

constexpr std::uint64_t pe_offset_field = 0x3c;
constexpr std::string_view pe_magic = "PE\0\0"sv;
constexpr std::uint64_t coff_header_bytes = 20;
constexpr std::uint64_t big_header_bytes = 56;
constexpr std::uint64_t section_header_bytes = 40;
constexpr std::uint64_t longest_coff_name = 256;

constexpr std::uint32_t initialised_data = 0x40;
constexpr std::uint32_t discardable = 0x0200'0000;
constexpr std::uint32_t executable = 0x2000'0000;

struct CoffLayout {
  std::uint64_t sections_offset = 0;
  std::uint64_t section_count = 0;
  std::uint64_t strings_offset = 0;
  bool image = false;
};

bool is_big_object(Bytes head) {
  constexpr std::string_view class_id =
      "\xc7\xa1\xba\xd1\xee\xba\xa9\x4b\xaf\x20\xfa\xf6\x6a\xa4\xdc\xb8";
  return head.size() >= big_header_bytes && head.starts_with("\0\0\xff\xff"sv) &&
         head.from(12).starts_with(class_id);
}

HostSection read_coff_section(Bytes header, const Blob& file, const CoffLayout& layout) {
  Buffer buffer;
  std::string_view name = header.slice(0, 8).text();
  std::string_view digits = name.substr(1);
  if (const auto at = take_number<std::uint64_t>(digits); at && name.starts_with('/')) {
    name = file.peek(layout.strings_offset + *at, longest_coff_name, buffer).text();
  }
  HostSection section{std::string(before_zero(name)), {}};
  // An image pads a section's bytes in the file; its size in memory is the true one.
  const std::uint32_t in_memory = header.u32(8);
  const std::uint32_t in_file = header.u32(16);
  const std::uint32_t size =
      layout.image && in_memory != 0 ? std::min(in_memory, in_file) : in_file;
  if (const std::uint32_t offset = header.u32(20); offset != 0 && size != 0) {
    section.data = file.slice(offset, size, "the section " + section.name);
  }
  section.searchable =
      (header.u32(36) & (initialised_data | discardable | executable)) == initialised_data;
  return section;
}

/// The strings follow the symbols, which have 18 bytes each, or 20 in a big object.
CoffLayout layout_of(const Blob& file) {
  Buffer buffer;
  const Bytes head = file.peek(0, format_head_bytes, buffer);
  if (is_big_object(head)) {
    return {big_header_bytes, head.u32(44), head.u32(48) + (head.u32(52) * std::uint64_t{20})};
  }
  const std::uint64_t offset = is_pe(head) ? head.u32(pe_offset_field) + pe_magic.size() : 0;
  const Bytes header = file.read(offset, coff_header_bytes, buffer, "the COFF header");
  return {.sections_offset = offset + coff_header_bytes + header.u16(16),
          .section_count = header.u16(2),
          .strings_offset = header.u32(8) + (header.u32(12) * std::uint64_t{18}),
          .image = offset != 0};
}

} // namespace

void read_pe_or_coff(const Member& member, Sink& sink) {
  const CoffLayout layout = layout_of(member.data);
  Buffer buffer;
  const Bytes table =
      member.data.read(layout.sections_offset, layout.section_count * section_header_bytes, buffer,
                       "the section table");
  std::vector<HostSection> sections;
  bool intact = true;
  // Sections are in file order, so after one that is cut off the rest are too.
  for (std::uint64_t offset = 0; intact && offset < table.size(); offset += section_header_bytes) {
    intact = sink.attempt(member.name, [&] {
      sections.push_back(
          read_coff_section(table.slice(offset, section_header_bytes), member.data, layout));
    });
  }
  read_host_sections(member, sections, sink);
}

bool is_pe(Bytes head) {
  return head.starts_with("MZ") && head.has(pe_offset_field, 4) &&
         head.has_at(head.u32(pe_offset_field), pe_magic);
}

/// An object has no magic number, so this asks for a known machine and a likely first section.
bool is_coff(Bytes head) {
  constexpr std::array<std::uint16_t, 4> machines = {0x8664, 0x14c, 0xaa64, 0xa641};
  if (is_big_object(head)) {
    return true;
  }
  if (head.size() < coff_header_bytes + section_header_bytes) {
    return false;
  }
  const std::string_view name = before_zero(head.slice(coff_header_bytes, 8).text());
  return std::ranges::find(machines, head.u16(0)) != machines.end() && head.u16(2) != 0 &&
         head.u16(16) == 0 && name.size() > 1 &&
         std::ranges::all_of(name, [](char letter) { return letter > ' ' && letter <= '~'; });
}

} // namespace warpfit::detail
