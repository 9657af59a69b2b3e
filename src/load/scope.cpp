// Which code a verdict of `fits` can rest on, and for which GPUs there can be one.
#include "load/coverage.hpp"

#include "core/diagnostics.hpp"
#include "support/text.hpp"
#include "vendor/backend.hpp"

#include <ranges>
#include <unordered_set>

namespace warpfit::detail {
namespace {

const CodeUnit* without_target(Units units, Vendor vendor) {
  const auto found = std::ranges::find_if(units, [&](const CodeUnit* unit) {
    return unit->vendor == vendor && std::ranges::any_of(unit->entries, [](const CodeEntry& entry) {
             return entry.kind == CodeKind::binary && entry.arch.empty();
           });
  });
  return found != units.end() ? *found : nullptr;
}

/// What a verdict is about: a package, or a file that is in none.
std::string_view owner_of(const CodeUnit& unit) {
  return unit.package.empty() ? unit.file : unit.package;
}

/// The vendors to judge when no GPU is named: those for which every package has code. So one
/// package that serves both does not bring in the GPUs that the others are not for.
std::set<Vendor> usual_vendors(Units units) {
  std::set<Vendor> any;
  std::map<std::string_view, std::set<Vendor>> by_package;
  for (const CodeUnit* unit : units) {
    any.insert(unit->vendor);
    if (!unit->package.empty() && runs(*unit)) {
      by_package[unit->package].insert(unit->vendor);
    }
  }
  std::set<Vendor> all = any;
  for (const auto& [package, vendors] : by_package) {
    std::erase_if(all, [&, &its = vendors](Vendor vendor) { return !its.contains(vendor); });
  }
  return all.empty() ? any : all;
}

/// Whether `vendor` has code here, but only in forms that no GPU loads before they are linked.
bool needs_linking(Units units, Vendor vendor) {
  auto its = std::views::filter(units, [&](auto* unit) { return unit->vendor == vendor; });
  return std::ranges::none_of(its, [](const CodeUnit* unit) { return runs(*unit); }) &&
         std::ranges::any_of(its, [](const CodeUnit* unit) { return !unit->entries.empty(); });
}

} // namespace

std::set<std::string_view> compiled_at_run_time(const Build& build,
                                                std::span<const BriefKernel> kernels,
                                                std::span<const Gpu> gpus,
                                                std::string_view platform) {
  std::set<std::string_view> packages;
  for (const CodeUnit& compiler : build.compilers) {
    if (is_on_platform(compiler, platform)) {
      packages.insert(compiler.package);
    }
  }
  // The kernels of a vendor that nobody asked about are not decoded.
  std::vector<bool> has_kernels;
  has_kernels.reserve(build.units.size());
  for (const CodeUnit& unit : build.units) {
    has_kernels.push_back(std::ranges::count(gpus, unit.vendor, &Gpu::vendor) == 0);
  }
  for (const BriefKernel& kernel : kernels) {
    has_kernels[kernel.unit] = true;
  }
  for (std::size_t index = 0; index < build.units.size(); ++index) {
    const CodeUnit& unit = build.units[index];
    const auto is_toolkits = [&](std::string_view mark) {
      return !mark.empty() && contains(last_parts(unit.file, 2), mark);
    };
    if (has_kernels[index] && packages.contains(unit.package) && runs(unit) &&
        is_on_platform(unit, platform) && (!unit.bare || has_machine_code(unit)) &&
        std::ranges::none_of(split(backend_of(unit.vendor).toolkit_files, ' '), is_toolkits)) {
      packages.erase(unit.package);
    }
  }
  return packages;
}

std::vector<const CodeUnit*> judged_units(const Build& build, const PackageQuery& query,
                                          std::string_view platform) {
  const bool any_runs = std::ranges::any_of(build.units, runs);
  std::vector<const CodeUnit*> units;
  for (const CodeUnit& unit : build.units) {
    const bool is_library = any_runs && unit.file.ends_with(".bc") && !runs(unit);
    if (is_on_platform(unit, platform) && !query.not_judged.contains(unit.package) && !is_library) {
      units.push_back(&unit);
    }
  }
  return units;
}

void drop_unanswerable(Units units, bool named, std::vector<const Gpu*>& gpus,
                       std::vector<Diagnostic>& diagnostics) {
  const std::set<Vendor> usual = usual_vendors(units);
  for (const Backend* backend : backends()) {
    const Vendor vendor = backend->vendor;
    const auto drop = [&] {
      return std::erase_if(gpus, [&](const Gpu* gpu) { return gpu->vendor() == vendor; });
    };
    if (!named && !usual.contains(vendor)) {
      drop();
    } else if (needs_linking(units, vendor) && drop() != 0) {
      diagnostics.push_back({Severity::error, "not_linked", "",
                             "the code is only LTO-IR or bitcode, so the GPUs that it runs on "
                             "are settled when it is linked; give the linked file"});
    } else if (const CodeUnit* log = without_target(units, vendor)) {
      if (named && std::ranges::count(gpus, vendor, &Gpu::vendor) == 1) {
        diagnostics.push_back({Severity::warning, "no_architecture", log->file,
                               "the log names no architecture, so it is taken as built for "
                               "this GPU, and only its launches were checked"});
      } else if (drop() != 0) {
        diagnostics.push_back({Severity::error, "no_architecture", log->file,
                               "the log names no architecture, so the GPUs that it runs on "
                               "are not known; give the binary instead"});
      }
    }
  }
}

void warn_of_unlinked(Units units, std::vector<Diagnostic>& diagnostics) {
  std::unordered_set<std::string_view> judged;
  for (const CodeUnit* unit : units) {
    if (runs(*unit)) {
      judged.insert(owner_of(*unit));
    }
  }
  const auto unjudged = std::ranges::find_if(units, [&](const CodeUnit* unit) {
    return !unit->entries.empty() && !judged.contains(owner_of(*unit));
  });
  if (unjudged != units.end()) {
    add_diagnostics(diagnostics,
                    {{Severity::warning, "not_linked", (*unjudged)->file,
                      "this file, and any other with only LTO-IR or bitcode, was not judged: its "
                      "GPUs are settled when it is linked"}});
  }
}

} // namespace warpfit::detail
