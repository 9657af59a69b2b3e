// ROCm's kpack, as its design notes describe it: a library gives up its device code to one archive
// per target, and keeps a MessagePack map whose `kpack_search_paths` says where they are. The
// archives are recognised and explained, not read.
//
// The sections of a host file that hold AMD code. Windows images cut the names to eight letters.
//
//   .hip_fatbin                      offload bundles
//   .llvm.offloading                 offload binaries: OpenMP, and HIP with -fgpu-rdc before
//   linking
//   __CLANG_OFFLOAD_BUNDLE__<label>  one image each: -fgpu-rdc with clang's older driver
//   .rocm_kpack_ref                  says that .hip_fatbin was emptied into other files

#pragma once

#include "read/container/host.hpp"
#include "read/member.hpp"
#include "read/sink.hpp"

#include <span>
#include <string_view>

namespace warpfit::detail {

bool is_kpack(Bytes head);
void read_kpack(const Member& member, Sink& sink);

bool is_amd_section(std::string_view name);

/// `sections` are all of the file's.
void read_amd_sections(const Member& member, std::span<const HostSection> sections, Sink& sink);

} // namespace warpfit::detail
