#pragma once

#include "read/container/elf.hpp"
#include "read/member.hpp"
#include "read/nvidia/code/open_cubin.hpp"
#include "read/sink.hpp"
#include "vendor/nvidia/target.hpp"

#include <cstddef>
#include <string>

namespace warpfit::detail {

bool is_cubin(Bytes head);
void read_cubin(const Member& member, Sink& sink);

/// The target as far as the ELF header tells it: newer cubins keep the suffix elsewhere.
NvidiaTarget cubin_header_target(const ElfHeader& header);

/// The target with its suffix, such as `sm_90a`.
std::string cubin_arch(const ElfFile& cubin);

/// Adds the kernels of a chosen entry, in the order of their symbols.
void add_cubin_kernels(const OpenCubin& cubin, Unit unit, std::size_t entry, Sink& sink);

} // namespace warpfit::detail
