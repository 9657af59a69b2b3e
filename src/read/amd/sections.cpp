#include "read/amd/sections.hpp"

#include "read/amd/msgpack.hpp"
#include "read/amd/offload_binary.hpp"
#include "read/amd/offload_bundle.hpp"
#include "read/amd/offload_images.hpp"
#include "support/limits.hpp"

#include <algorithm>
#include <string>
#include <vector>

namespace warpfit::detail {
namespace {

constexpr std::string_view remedy =
    "read the library as it was before packing, or the code objects taken out of the archive";

/// The first search path, in brackets. It is only a courtesy, so a damaged map gives none.
std::string first_path(const Blob& reference) {
  constexpr std::size_t longest = 256;
  Buffer buffer;
  MessagePack input(reference.peek(0, 64 * limits::kib, buffer));
  try {
    for (std::uint64_t keys = input.map(); keys > 0; --keys) {
      if (input.string() != "kpack_search_paths") {
        input.skip();
      } else if (input.array() > 0) {
        return " (" + std::string(input.string().substr(0, longest)) + ")";
      }
    }
  } catch (const Error&) {
    return {};
  }
  return {};
}

} // namespace

bool is_kpack(Bytes head) {
  return head.starts_with("KPAK") && head.has(4, 4) && head.u32(4) < 256;
}

void read_kpack(const Member& member, Sink& sink) {
  // Games use the same magic for their own archives.
  if (member.named || member.name.ends_with(".kpack")) {
    sink.diagnose(
        Severity::error, "external_code", member.name,
        std::string("a ROCm kpack archive, which warpfit does not read; ").append(remedy));
  }
}

namespace {

/// Reports that `member`'s code is in the archives that the section `reference` names.
void read_kpack_reference(const Member& member, const Blob& reference, Sink& sink) {
  sink.diagnose(Severity::error, "external_code", member.name,
                "its GPU code is kept in ROCm kpack archives" + first_path(reference) +
                    std::string(", which warpfit does not read; ").append(remedy));
}

bool holds_bundles(std::string_view name) { return name == ".hip_fatbin" || name == ".hip_fat"; }

bool holds_binaries(std::string_view name) {
  return name.starts_with(".llvm.offloading") || name == ".llvm.of";
}

bool holds_image(std::string_view name) { return name.starts_with(offload_bundle_magic); }

bool refers_to_kpack(std::string_view name) {
  return name == ".rocm_kpack_ref" || name == ".kpackrf";
}

Member part_of(Member member, const HostSection& section) {
  member.data = section.data;
  return member;
}

} // namespace

bool is_amd_section(std::string_view name) {
  return holds_bundles(name) || holds_binaries(name) || holds_image(name) || refers_to_kpack(name);
}

void read_amd_sections(const Member& member, std::span<const HostSection> sections, Sink& sink) {
  const auto reference = std::ranges::find_if(sections, refers_to_kpack, &HostSection::name);
  if (reference != sections.end()) {
    // Packing clears whole pages, so what is left of the bundles only looks damaged.
    read_kpack_reference(member, reference->data, sink);
    return;
  }
  std::vector<OffloadImage> images;
  for (const HostSection& section : sections) {
    if (holds_bundles(section.name) && section.data.empty()) {
      sink.diagnose(Severity::note, "empty_section", member.name,
                    "its .hip_fatbin section has no contents, as in a file of debug symbols");
    } else if (holds_bundles(section.name)) {
      read_offload_bundle(part_of(member, section), sink);
    } else if (holds_binaries(section.name)) {
      read_offload_binary(part_of(member, section), sink);
    } else if (holds_image(section.name)) {
      images.push_back({section.name.substr(offload_bundle_magic.size(), max_offload_label_bytes),
                        section.data});
    }
  }
  read_offload_images(member, images, sink);
}

} // namespace warpfit::detail
