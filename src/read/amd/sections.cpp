// The sections of a host file that hold AMD code. Windows images cut the names to eight letters.
//
//   .hip_fatbin                      offload bundles
//   .llvm.offloading                 offload binaries: OpenMP, and unlinked HIP with -fgpu-rdc
//   __CLANG_OFFLOAD_BUNDLE__<label>  one image each: -fgpu-rdc with clang's older driver
//   .rocm_kpack_ref                  says that .hip_fatbin was emptied into other files
//
// ROCm's kpack, as its design notes describe it: a library gives up its device code to one archive
// per target, and keeps a MessagePack map whose `kpack_search_paths` says where they are. The
// archives are recognised and explained, not read.
#include "read/after/after.hpp"
#include "read/amd/amd.hpp"
#include "read/amd/msgpack.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace warpfit::detail {
namespace {

constexpr std::string_view spirv_magic = "\x03\x02\x23\x07";

/// A code object's own header outranks its label, which has no features in version 3.
CodeEntry describe(const OffloadImage& image) {
  Buffer buffer;
  const Bytes head = image.data.peek(0, 64, buffer);
  const std::string target = amd_target_in_header(head);
  const bool is_ir = is_bitcode(head) || head.starts_with(spirv_magic);
  return {target.empty() ? amd_target_in_name(image.label) : target,
          is_ir ? CodeKind::bitcode : CodeKind::binary, static_cast<Count>(image.data.size())};
}

/// A bundle is compressed as a whole, so each entry is given its share.
void share_out(std::uint64_t stored_bytes, std::vector<CodeEntry>& entries) {
  double total = 0;
  for (const CodeEntry& entry : entries) {
    total += static_cast<double>(entry.stored_bytes);
  }
  double so_far = 0;
  Count given = 0;
  for (CodeEntry& entry : entries) {
    so_far += static_cast<double>(entry.stored_bytes);
    const Count end = std::llround(static_cast<double>(stored_bytes) * (so_far / total));
    entry.stored_bytes = std::max<Count>(end - given, 1);
    given += entry.stored_bytes;
  }
}

constexpr std::string_view not_read =
    "which warpfit does not read; read the library as it was "
    "before packing, or the code objects taken out of the archive";

/// The first search path, in brackets. It only helps a message, so damage is ignored.
std::string first_path(const Blob& reference) try {
  constexpr std::size_t longest = 256;
  Buffer buffer;
  MessagePack input(reference.peek(0, 64 * limits::kib, buffer));
  for (input.map(); input.string() != "kpack_search_paths";) {
    input.skip();
  }
  return input.array() > 0 ? " (" + std::string(input.string().substr(0, longest)) + ")" : "";
} catch (const Error&) {
  return {};
}

bool holds_bundles(std::string_view name) { return name == ".hip_fatbin" || name == ".hip_fat"; }

bool holds_binaries(std::string_view name) {
  return name.starts_with(".llvm.offloading") || name == ".llvm.of";
}

bool holds_image(std::string_view name) { return name.starts_with(offload_bundle_magic); }

bool refers_to_kpack(std::string_view name) {
  return name == ".rocm_kpack_ref" || name == ".kpackrf";
}

} // namespace

void read_offload_images(const Member& member, std::span<const OffloadImage> images, Sink& sink,
                         std::optional<std::uint64_t> compressed_bytes) {
  CodeUnit code{member.name, Vendor::amd, {}};
  const auto contents = std::make_shared<std::vector<Blob>>();
  std::vector<std::uint64_t> sizes;
  for (const OffloadImage& image : images) {
    if (image.data.empty() || image.label.starts_with("host-")) {
      continue;
    }
    if (contains(image.label, "-amdhsa")) {
      code.entries.push_back(describe(image));
      sizes.push_back(contents->emplace_back(image.data).size());
    } else if (contains(image.label, "nvptx")) {
      sink.scan(member.child(image.label, image.data));
    }
  }
  if (sizes.empty()) {
    return;
  }
  if (compressed_bytes) {
    share_out(*compressed_bytes, code.entries);
  }
  Unit& unit = sink.add_unit(std::move(code));
  seek_stubs(unit, sizes);
  for (std::size_t entry = 0; entry < sizes.size(); ++entry) {
    const auto task = [&unit, entry, contents](Sink& later) {
      const auto decode = [&] {
        std::vector<Kernel> kernels = amd_kernels((*contents)[entry], unit.code.file, later);
        note_code_sizes(unit, entry, kernels,
                        [&](std::size_t other) { return (*contents)[other]; });
        later.add_kernels(unit, entry, std::move(kernels));
      };
      later.attempt(unit.code.file, decode, unit.code.entries[entry].arch + " code object");
    };
    if (unit.chosen[entry]) {
      sink.defer(member.name, sizes[entry], task);
    }
  }
}

bool is_kpack(Bytes head) {
  return head.starts_with("KPAK") && head.has(4, 4) && head.u32(4) < 256;
}

void read_kpack(const Member& member, Sink& sink) {
  // Games use the same magic for their own archives.
  if (member.named || member.name.ends_with(".kpack")) {
    sink.diagnose(Severity::error, "external_code", member.name,
                  fmt::format("a ROCm kpack archive, {}", not_read));
  }
}

bool is_amd_section(std::string_view name) {
  return holds_bundles(name) || holds_binaries(name) || holds_image(name) || refers_to_kpack(name);
}

void read_amd_sections(const Member& member, std::span<const HostSection> sections, Sink& sink) {
  const auto reference = std::ranges::find_if(sections, refers_to_kpack, &HostSection::name);
  if (reference != sections.end()) {
    // Packing clears whole pages, so what is left of the bundles only looks damaged.
    sink.diagnose(Severity::error, "external_code", member.name,
                  fmt::format("its GPU code is kept in ROCm kpack archives{}, {}",
                              first_path(reference->data), not_read));
    return;
  }
  std::vector<OffloadImage> images;
  Member part = member;
  for (const HostSection& section : sections) {
    part.data = section.data;
    if (holds_bundles(section.name) && section.data.empty()) {
      sink.diagnose(Severity::note, "empty_section", member.name,
                    "its .hip_fatbin section has no contents, as in a file of debug symbols");
    } else if (holds_bundles(section.name)) {
      read_offload_bundle(part, sink);
    } else if (holds_binaries(section.name)) {
      read_offload_binary(part, sink);
    } else if (holds_image(section.name)) {
      images.push_back({section.name.substr(offload_bundle_magic.size(), max_offload_label_bytes),
                        section.data});
    }
  }
  read_offload_images(member, images, sink);
}

} // namespace warpfit::detail
