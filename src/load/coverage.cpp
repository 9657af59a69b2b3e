// How much of a build a GPU can load.
#include "load/coverage.hpp"

#include "support/lists.hpp"
#include "vendor/backend.hpp"

#include <unordered_set>

namespace warpfit::detail {
namespace {

std::vector<std::string> names_of_builds(std::vector<const CodeEntry*> entries, Vendor vendor) {
  const auto same = [](const CodeEntry* entry) { return std::tie(entry->kind, entry->arch); };
  std::ranges::sort(entries, {}, same);
  entries.erase(std::ranges::unique(entries, {}, same).begin(), entries.end());
  std::ranges::sort(entries, [](const CodeEntry* a, const CodeEntry* b) {
    return a->kind != b->kind ? a->kind < b->kind : arch_less(a->arch, b->arch);
  });
  std::vector<std::string> names;
  names.reserve(entries.size());
  for (const CodeEntry* entry : entries) {
    names.push_back(entry->arch.empty() ? "unknown" : backend_of(vendor).build_name(*entry));
  }
  return names;
}

/// Whether building for `gpu` may give machine code to something that has none. It does not where a
/// library is built for that architecture already, or runs on it and keeps some kernels for later
/// ones.
bool flag_would_help(std::span<const Part> parts, const Gpu& gpu) {
  const auto is_native = [](const Part& part) {
    return part.loaded != nullptr && part.loaded->kind == CodeKind::binary;
  };
  std::unordered_set<std::string_view> built_for_it;
  std::unordered_set<std::string_view> built_for_exactly_it;
  for (const Part& part : parts) {
    if (is_native(part)) {
      built_for_it.insert(part.unit->file);
    }
    if (is_native(part) && base_of(part.loaded->arch) == base_of(gpu.arch)) {
      built_for_exactly_it.insert(part.unit->file);
    }
  }
  return std::ranges::any_of(parts, [&](const Part& part) {
    const auto& entries = part.unit->entries;
    if (is_native(part) || built_for_exactly_it.contains(part.unit->file)) {
      return false;
    }
    // No flag changes what Triton or the tile compiler is given.
    if ((!part.kernels.empty() && part.kernels.front()->like->metadata.block_size) ||
        std::ranges::count(entries, CodeKind::tile_ir, &CodeEntry::kind) != 0) {
      return false;
    }
    return part.loaded != nullptr || !built_for_it.contains(part.unit->file) ||
           std::ranges::any_of(entries, [&](const CodeEntry& entry) {
             return !arch_less(base_of(gpu.arch), base_of(entry.arch));
           });
  });
}

std::vector<Gap> gaps_in(std::span<const Part> parts) {
  InOrder<std::string_view, Parts> files;
  for (const Part& part : parts) {
    if (part.loaded == nullptr) {
      files[part.unit->file].push_back(&part);
    }
  }
  std::vector<Gap> gaps;
  for (const auto& [file, lacking] : files.items()) {
    Gap& gap = gaps.emplace_back(Gap{.file = std::string(file)});
    std::vector<const CodeUnit*> units;
    std::unordered_set<std::uint32_t> names;
    for (const Part* part : lacking) {
      units.push_back(part->unit);
      for (const BriefKernel* kernel : part->kernels) {
        if (names.insert(kernel->number).second) {
          gap.kernels.emplace_back(kernel->name);
        }
      }
    }
    gap.built_for = builds_in(units);
  }
  return gaps;
}

} // namespace

std::vector<std::string> builds_in(Units units) {
  std::vector<const CodeEntry*> entries;
  for (const CodeUnit* unit : units) {
    for (const CodeEntry& entry : unit->entries) {
      if (is_loadable(entry)) {
        entries.push_back(&entry);
      }
    }
  }
  return names_of_builds(std::move(entries), units.front()->vendor);
}

GpuFit coverage_of(std::span<const Part> parts, const Gpu& gpu) {
  GpuFit fit{.gpu = gpu, .gaps = gaps_in(parts)};
  std::vector<const CodeEntry*> loads;
  const CodeEntry* newest_ptx = nullptr;
  const auto version = [](const CodeEntry* ptx) {
    return ptx != nullptr ? std::pair(ptx->ptx_major, ptx->ptx_minor) : std::pair(0, 0);
  };
  for (const Part& part : parts) {
    if (part.loaded != nullptr) {
      loads.push_back(part.loaded);
      fit.kernel_count += std::ssize(part.kernels);
      fit.jit_kernel_count += part.is_compiled_at_load() ? std::ssize(part.kernels) : 0;
      newest_ptx = version(part.loaded) > version(newest_ptx) ? part.loaded : newest_ptx;
    }
  }
  fit.loads = names_of_builds(std::move(loads), gpu.vendor());
  if (!fit.loads.empty()) {
    const bool compiles = std::ranges::any_of(parts, &Part::is_compiled_at_load);
    const Coverage whole = compiles ? Coverage::jit : Coverage::native;
    fit.code = fit.gaps.empty() ? whole : Coverage::partial;
  }
  count_libraries(parts, fit);
  backend_of(gpu.vendor())
      .complete_fit(fit, parts.empty() || flag_would_help(parts, gpu), newest_ptx);
  // A build that has the flag already lacks kernels for another reason.
  if (std::ranges::any_of(fit.loads, [&](auto& name) { return fit.flag.ends_with('=' + name); })) {
    fit.flag.clear();
  }
  return fit;
}

std::vector<StoredCode> stored_code(std::span<const CodeUnit> units) {
  std::map<std::pair<std::string_view, CodeKind>, StoredCode> sums;
  for (const CodeUnit& unit : units) {
    for (const CodeEntry& entry : unit.entries) {
      if (entry.stored_bytes != 0) { // A log's entries take no room.
        StoredCode& sum = sums[{entry.arch, entry.kind}];
        sum = {entry.arch, entry.kind, sum.entries + 1, sum.stored_bytes + entry.stored_bytes};
      }
    }
  }
  std::vector<StoredCode> stored;
  stored.reserve(sums.size());
  for (auto& [key, sum] : sums) {
    stored.push_back(std::move(sum));
  }
  sort_stably(stored, arch_less, &StoredCode::arch);
  return stored;
}

} // namespace warpfit::detail
