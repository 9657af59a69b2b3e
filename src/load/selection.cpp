// The driver chooses within each fatbin or bundle, so each is judged alone, with five exceptions:
//
// - A unit without kernels needs no code. nvcc links one into every program, with cubins and no
//   PTX, which would otherwise make the program `partial` on any newer GPU.
// - Bare binaries are picked by the program, not the driver, so those of one package that hold the
//   same kernel are alternatives: a Triton cache with sm_80 and sm_90 builds covers both GPUs.
// - So are the fatbins of one file that hold the same kernel for different architectures.
// - Device-linked code has only cubins. When none matches, the driver links again from the PTX of
//   the objects, which the file also keeps (nvcc manual, "JIT Linking Support").
// - A static library or a build folder has the same two as separate objects.
#include "load/selection.hpp"

#include "support/lists.hpp"
#include "vendor/backend.hpp"

#include <unordered_map>
#include <unordered_set>

namespace warpfit::detail {
namespace {

/// The entry whose kernels stand for the unit's on `gpu`: the one that it loads, or the newest.
std::optional<std::size_t> representative_entry(const CodeUnit& unit, const Gpu& gpu) {
  if (const std::optional<std::size_t> loaded = select_entry(unit, gpu)) {
    return loaded;
  }
  Gpu any;
  any.limits = backend_of(unit.vendor).device_keys->blank;
  return select_entry(unit, any);
}

/// HIP's runtime compiles SPIR-V as the driver does PTX. Any other bitcode needs a linker.
bool is_portable_bitcode(const CodeEntry& entry) {
  return entry.kind == CodeKind::bitcode && !entry.arch.empty() &&
         std::ranges::count(backends(), entry.arch, &Backend::portable_bitcode) > 0;
}

/// Whether it has kernels whose names are not read.
bool has_unnamed_kernels(const Part& part) {
  return (part.loaded != nullptr && is_portable_bitcode(*part.loaded)) ||
         std::ranges::count(part.unit->entries, CodeKind::tile_ir, &CodeEntry::kind) != 0;
}

/// The entry that `gpu` loads, or null.
const CodeEntry* entry_for(const CodeUnit& unit, const Gpu& gpu) {
  if (const auto index = select_entry(unit, gpu)) {
    return &unit.entries[*index];
  }
  const auto portable = std::ranges::find_if(unit.entries, is_portable_bitcode);
  return portable != unit.entries.end() ? &*portable : nullptr;
}

/// A device-linked file's kernel names, on one GPU.
struct Relink {
  std::unordered_set<std::uint32_t> lacking;  ///< Those without linked code.
  std::unordered_set<std::uint32_t> supplied; ///< Those that its objects have as PTX.
};

/// By name, the files whose objects all have something to link.
std::unordered_map<std::string_view, Relink> linkable_files(const std::vector<Part>& parts) {
  std::unordered_map<std::string_view, Relink> files;
  for (const Part& part : parts) {
    if (part.unit->prelink) {
      files.try_emplace(part.unit->file);
    }
  }
  for (const Part& part : parts) {
    const auto file = files.find(part.unit->file);
    if (file == files.end()) {
      continue;
    }
    if (part.unit->prelink && part.loaded == nullptr) {
      files.erase(file);
    } else if (part.unit->prelink || part.loaded == nullptr) {
      auto& names = part.unit->prelink ? file->second.supplied : file->second.lacking;
      for (const BriefKernel* kernel : part.kernels) {
        names.insert(kernel->number);
      }
    }
  }
  return files;
}

/// Replaces the kernels that lack linked code with their objects' PTX. Leaves no other object.
void link_at_load_time(std::vector<Part>& parts) {
  const auto files = linkable_files(parts);
  for (Part& part : parts) {
    const auto file = files.find(part.unit->file);
    const bool linkable = file != files.end();
    std::erase_if(part.kernels, [&](const BriefKernel* kernel) {
      if (part.unit->prelink) {
        return !linkable || !file->second.lacking.contains(kernel->number);
      }
      return linkable && part.loaded == nullptr && file->second.supplied.contains(kernel->number);
    });
  }
  std::erase_if(parts, [](const Part& part) { return part.unit->prelink && part.kernels.empty(); });
}

bool is_object_file(std::string_view file) {
  return file.ends_with(".o") || file.ends_with(".obj");
}

/// Of an `-rdc` object's kernel and its device-linked copy elsewhere, keeps one: the linked one,
/// unless only the object has something to load.
void pair_objects_with_linked_code(std::vector<Part>& parts, std::size_t names) {
  std::vector<bool> linked(names);
  std::vector<bool> linkable(names);
  for (const Part& part : parts) {
    for (const BriefKernel* kernel : part.kernels) {
      if (part.loaded != nullptr) {
        (kernel->like->provisional && !part.unit->prelink ? linkable : linked)[kernel->number] =
            true;
      }
    }
  }
  for (Part& part : parts) {
    const bool may_relink = part.loaded == nullptr && is_object_file(part.unit->file);
    std::erase_if(part.kernels, [&](const BriefKernel* kernel) {
      return kernel->like->provisional && !part.unit->prelink
                 ? part.loaded != nullptr && linked[kernel->number]
                 : may_relink && linkable[kernel->number];
    });
  }
}

bool share_a_build(const CodeUnit& a, const CodeUnit& b) {
  return std::ranges::any_of(a.entries, [&](const CodeEntry& entry) {
    return std::ranges::any_of(b.entries, [&](const CodeEntry& other) {
      return other.arch == entry.arch && other.kind == entry.kind;
    });
  });
}

/// Among the parts that have the same `group`, leaves out the kernels for which `yields` says that
/// another has a better build for `gpu`, and the parts that then have none.
template <class Yields>
void drop_worse_builds(std::vector<Part>& parts, const Gpu& gpu, std::size_t names,
                       std::string CodeUnit::* group, Yields yields) {
  const auto is_better = [&](const Part& a, const Part& b) {
    return &a != &b && a.loaded != nullptr &&
           (b.loaded == nullptr || is_preferred(*a.loaded, *b.loaded, gpu));
  };
  InOrder<std::string_view, std::vector<Part*>> groups;
  for (Part& part : parts) {
    groups[part.unit->*group].push_back(&part);
  }
  std::vector<std::pair<std::string_view, const Part*>> best_by_name(names);
  std::unordered_set<const Part*> emptied;
  for (const auto& [key, members] : groups.items()) {
    for (const Part* part : members) {
      for (const BriefKernel* kernel : part->kernels) {
        auto& [in_group, best] = best_by_name[kernel->number];
        best = best == nullptr || in_group.data() != key.data() || is_better(*part, *best) ? part
                                                                                           : best;
        in_group = key;
      }
    }
    for (Part* part : members) {
      const std::size_t dropped = std::erase_if(part->kernels, [&](const BriefKernel* kernel) {
        const Part& best = *best_by_name[kernel->number].second;
        return is_better(best, *part) && yields(*part, best);
      });
      if (dropped != 0 && part->kernels.empty()) {
        emptied.insert(part);
      }
    }
  }
  std::erase_if(parts, [&](const Part& part) { return emptied.contains(&part); });
}

void drop_alternatives(std::vector<Part>& parts, const Gpu& gpu, std::size_t names) {
  if (std::ranges::any_of(parts, [](const Part& part) { return part.unit->bare; })) {
    drop_worse_builds(parts, gpu, names, &CodeUnit::package,
                      [](const Part& part, const Part&) { return part.unit->bare; });
  }
  // Units with a build in common come from different sources, and each loads its own copy.
  drop_worse_builds(parts, gpu, names, &CodeUnit::file, [](const Part& part, const Part& best) {
    return part.loaded == nullptr || !share_a_build(*part.unit, *best.unit);
  });
}

} // namespace

bool is_loadable(const CodeEntry& entry) {
  return entry.kind == CodeKind::binary || entry.kind == CodeKind::ptx ||
         entry.kind == CodeKind::tile_ir || is_portable_bitcode(entry);
}

void choose_to_judge(const CodeUnit& unit, std::span<const Gpu> gpus, std::vector<bool>& chosen) {
  for (const Gpu& gpu : gpus) {
    const auto index = gpu.vendor() == unit.vendor ? representative_entry(unit, gpu) : std::nullopt;
    // An object's cubins add nothing to the linked ones.
    if (index && (!unit.prelink || unit.entries[*index].kind == CodeKind::ptx)) {
      chosen[*index] = true;
    }
  }
}

std::vector<Part> parts_for(std::span<const CodeUnit> units, std::span<const BriefKernel> kernels,
                            const Gpu& gpu, bool kernels_only, std::string_view platform) {
  std::vector<Part> parts;
  std::vector<std::optional<std::size_t>> representative;
  for (const CodeUnit& unit : units) {
    parts.push_back({.unit = &unit, .loaded = entry_for(unit, gpu)});
    representative.push_back(representative_entry(unit, gpu));
  }
  std::size_t names = 0;
  for (const BriefKernel& kernel : kernels) {
    names = std::max<std::size_t>(names, kernel.number + 1);
    if (kernel.entry == representative[kernel.unit]) {
      parts[kernel.unit].kernels.push_back(&kernel);
    }
  }
  std::erase_if(parts, [&](const Part& part) {
    return part.unit->vendor != gpu.vendor() || !is_on_platform(*part.unit, platform) ||
           !runs(*part.unit);
  });
  link_at_load_time(parts);
  pair_objects_with_linked_code(parts, names);
  const auto is_empty = [&](const Part& part) {
    return part.kernels.empty() && (kernels_only || !has_unnamed_kernels(part));
  };
  // A library of device functions has no kernels at all, yet is built for some GPUs only.
  if (kernels_only || !std::ranges::all_of(parts, is_empty)) {
    std::erase_if(parts, is_empty);
  }
  drop_alternatives(parts, gpu, names);
  return parts;
}

} // namespace warpfit::detail
