// Code such as `#if __CUDA_ARCH__ >= 800 ... #else printf("needs sm_80") #endif` gives a kernel a
// build for every architecture, some of them only stubs. Nothing marks those, so they are known by
// their size: tiny, where the same kernel is many times larger in another build of the same source.
//
// The other builds are always the unit's two largest, so that the answer does not depend on which
// GPUs were asked about. They are decoded for this only if there is a tiny kernel.
#include "read/after/after.hpp"
#include "read/elf.hpp"
#include "support/lists.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>

namespace warpfit::detail {
namespace {

// In PyTorch 2.16, stubs are 128 to 512 bytes, or 768 with a longer message. Real kernels of up to
// 512 bytes are under four times larger on another architecture, and those of 1,024 under eight.
constexpr std::uint64_t tiny_bytes = 512;
constexpr std::uint64_t tiny_factor = 6;
constexpr std::uint64_t small_bytes = 768;
constexpr std::uint64_t small_factor = 16;

/// A smaller kernel is too small to show that another build of it is a stub.
constexpr std::uint64_t least_real_bytes = 1024;

std::uint64_t code_size(const BriefKernel& kernel) {
  return kernel.code_bytes ? static_cast<std::uint64_t>(*kernel.code_bytes) : UINT64_MAX;
}

/// CUB adds an empty kernel to every source file that uses it.
bool may_be_stub(const BriefKernel& kernel) {
  return code_size(kernel) <= small_bytes && kernel.like->origin == Origin::binary &&
         kernel.name.find("11EmptyKernel") == std::string::npos;
}

} // namespace

/// For one unit, whose entries are decoded on several threads.
struct StubSearch {
  std::array<std::size_t, 2> largest = {}; ///< The entries to compare with.
  std::atomic<bool> measured = false;      ///< Whether those that are not chosen have been read.
  std::mutex mutex;
  std::unordered_map<std::size_t, std::uint64_t> most_bytes; ///< By the hash of a kernel's name.

  void add_size(std::string_view name, std::uint64_t bytes) {
    if (bytes >= least_real_bytes && bytes != UINT64_MAX) {
      const std::scoped_lock lock(mutex);
      std::uint64_t& most = most_bytes[std::hash<std::string_view>()(name)];
      most = std::max(most, bytes);
    }
  }

  void add_sizes(const ElfFile& binary) {
    const ElfSymbols symbols(binary, binary.symbol_table(elf::section_symtab));
    std::uint64_t name_bytes = 0; // Real names do not overlap.
    for (std::uint64_t at = 0; at < symbols.size() && name_bytes <= binary.data().size(); ++at) {
      if (const ElfSymbol symbol = symbols.at(at); symbol.type == elf::symbol_function) {
        const std::string_view name = symbols.name(symbol);
        name_bytes += name.size();
        add_size(name, symbol.size);
      }
    }
  }
};

void seek_stubs(Unit& unit, std::span<const std::uint64_t> sizes) {
  std::vector<std::size_t> binaries;
  for (std::size_t entry = 0; entry < sizes.size(); ++entry) {
    if (unit.code.entries.at(entry).kind == CodeKind::binary) {
      binaries.push_back(entry);
    }
  }
  if (binaries.size() >= 2) {
    sort_stably(binaries, std::greater(), [&](std::size_t at) { return sizes[at]; });
    unit.stubs = std::make_shared<StubSearch>();
    unit.stubs->largest = {binaries[0], binaries[1]};
  }
}

void note_code_sizes(const Unit& unit, std::size_t entry, std::span<const Kernel> kernels,
                     const std::function<Blob(std::size_t)>& open) {
  if (!unit.stubs) {
    return;
  }
  StubSearch& search = *unit.stubs;
  if (std::ranges::count(search.largest, entry) != 0) {
    for (const Kernel& kernel : kernels) {
      search.add_size(kernel.name, code_size(brief(kernel)));
    }
  }
  if (std::ranges::none_of(kernels, may_be_stub, brief) || search.measured.exchange(true)) {
    return;
  }
  for (const std::size_t other : search.largest) {
    try {
      if (!unit.chosen[other]) {
        search.add_sizes(ElfFile(open(other)));
      }
    } catch (const Error&) {
      continue; // Damage to a build that nobody asked for is no error.
    }
  }
}

bool is_stub(const Unit& unit, const BriefKernel& kernel) {
  if (!unit.stubs || !may_be_stub(kernel)) {
    return false;
  }
  const auto found = unit.stubs->most_bytes.find(std::hash<std::string_view>()(kernel.name));
  const std::uint64_t bytes = code_size(kernel);
  return found != unit.stubs->most_bytes.end() &&
         found->second >= bytes * (bytes <= tiny_bytes ? tiny_factor : small_factor);
}

} // namespace warpfit::detail
