// The verdict on each package. Files cannot show which kernels a program launches, but they do show
// which GPUs its makers built it for:
//
// 1. A library with code for the GPU passes. Its other kernels are for other GPUs.
// 2. Unless a part of it was built with an older list of targets.
// 3. A library without code for the GPU is optional if it is only for other GPUs by design, and
//    such libraries hold under half of the package's kernels. Or if both it and code that the GPU
//    does load are for single architectures: then the makers know the GPU, and chose by hand.
// 4. Libraries that hold mostly the same kernels are alternatives, and the best one decides.
// 5. A package's bare binaries count as one library, since the program picks among them.
#include "load/coverage.hpp"

#include "core/diagnostics.hpp"
#include "names/labels.hpp"
#include "support/lists.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"
#include "vendor/backend.hpp"

#include <fmt/core.h>

#include <unordered_map>

namespace warpfit::detail {
namespace {

constexpr std::size_t most_builds_named = 8;

/// An installed package passes while less than this share of its kernels is PTX that the driver
/// cannot compile. PyTorch's own libraries have a little, and run on any driver of their release.
constexpr double spare_ptx_share = 0.1;

/// The objects of a static library are one library.
std::string_view library_name(const CodeUnit& unit) {
  const std::string_view holder = std::string_view(unit.file).substr(0, unit.file.rfind('!'));
  return ends_with_any(holder, {".a", ".lib"}) ? holder : unit.file;
}

/// A file in no package is its own. But bare binaries that are named after their architectures, as
/// rocBLAS's are, belong with the others in their folder.
std::string_view package_name(const CodeUnit& unit) {
  if (!unit.package.empty()) {
    return unit.package;
  }
  const std::string_view name = last_parts(unit.file);
  const std::string_view arch = base_of(unit.entries.front().arch);
  return unit.bare && !arch.empty() && contains(name, arch) && name.size() + 1 < unit.file.size()
             ? std::string_view(unit.file).substr(0, unit.file.size() - name.size() - 1)
             : library_name(unit);
}

/// For each library, the first of its alternatives, which may be itself.
std::vector<std::size_t> first_alternatives(std::span<const Library> libraries) {
  std::vector<std::size_t> first;
  std::vector<std::uint32_t> names;
  std::vector<std::size_t> first_with_name;
  Numbering numbering;
  for (const Library& library : libraries) {
    std::map<std::size_t, Count> shared;
    const std::size_t own = first.emplace_back(first.size());
    for (const auto* kernels : {&library.loaded, &library.lacking}) {
      for (const BriefKernel* kernel : *kernels) {
        const std::uint32_t name = numbering.number(
            kernel->number, [&](std::uint32_t at) { return names[at] == kernel->number; },
            [&] {
              names.push_back(kernel->number);
              first_with_name.push_back(own);
            });
        ++shared[first[first_with_name[name]]];
      }
    }
    for (const auto& [other, count] : shared) {
      if (other != own && 2 * count > std::max(library.whole, libraries[other].whole)) {
        first.back() = other;
      }
    }
  }
  return first;
}

/// Each kernel's first, by their files.
using Failures = std::multimap<std::string_view, const Unlaunchable*>;

class PackageJudge {
public:
  PackageJudge(const Parts& parts, const PackageQuery& query, const GpuFit& fit)
      : query_(&query), fit_(&fit), installed_(!parts.front()->unit->package.empty()),
        libraries_(libraries_of(parts, fit.gpu, query.min_coverage ? file_name : library_name)) {}

  /// The faults come in the order in which to cure them: a newer driver gives nothing new code.
  std::vector<Fault> judge(const Failures& unlaunchable, PackageFit& verdict,
                           std::vector<Diagnostic>& diagnostics) && {
    if (query_->min_coverage) {
      demand_share(*query_->min_coverage);
    } else {
      keep_best_alternatives();
      pool_bare_binaries(libraries_, fit_->gpu);
      if (!query_->allow_partial || fit_->code == Coverage::missing) {
        judge_empty_libraries(verdict);
        judge_gaps(verdict);
      }
    }
    std::erase_if(libraries_, [](const Library& library) { return library.covered == 0; });
    DriverVerdict driver = judge_driver(libraries_, fit_->gpu, query_->driver,
                                        installed_ && !query_->min_coverage ? spare_ptx_share : 0);
    verdict.min_cuda_driver = driver.least;
    if (driver.fault) {
      faults_.push_back(std::move(*driver.fault));
    }
    judge_launches(unlaunchable);
    if (driver.unchecked && faults_.empty()) {
      diagnostics.push_back(std::move(*driver.unchecked));
    }
    // Nothing can be done about this in a package that somebody else builds.
    if (!installed_ && std::ranges::any_of(libraries_, &Library::compiles)) {
      faults_.push_back({{}, "runs, but starts slowly, as the driver has to compile it first"});
      if (!fit_->flag.empty() && !query_->is_list) {
        faults_.back().cure = {"Build it again, and add", fit_->flag};
        faults_.back().toolkit = toolkit_for(fit_->gpu, libraries_.front().toolkit);
      }
    }
    return std::move(faults_);
  }

private:
  /// Its parts that the GPU lacks for this reason.
  [[nodiscard]] Parts lacking_for(Lack reason, const Library& library) const {
    Parts parts;
    std::ranges::copy_if(library.parts, std::back_inserter(parts), [&](const Part* part) {
      return part->loaded == nullptr &&
             backend_of(part->unit->vendor).why_lacking(*part->unit, fit_->gpu.arch) == reason;
    });
    return parts;
  }

  void keep_best_alternatives() {
    const auto is_better = [&](const Library& a, const Library& b) {
      const auto defects = [&](const Library& library) {
        return std::tuple(library.covered == 0, !lacking_for(Lack::older_list, library).empty(),
                          library.driver.empty());
      };
      if (defects(a) != defects(b)) {
        return defects(a) < defects(b);
      }
      return a.driver != b.driver ? version_less(a.driver, b.driver) : a.whole > b.whole;
    };
    const std::vector<std::size_t> first = first_alternatives(libraries_);
    std::vector<Library> all = std::exchange(libraries_, {});
    std::map<std::size_t, Library*> best;
    for (std::size_t index = 0; index < all.size(); ++index) {
      Library*& chosen = best[first[index]];
      chosen = chosen == nullptr || is_better(all[index], *chosen) ? &all[index] : chosen;
    }
    for (const auto& [group, library] : best) {
      libraries_.push_back(std::move(*library));
    }
  }

  /// `parts` are the ones of `library` that are to blame.
  void add_gap(FitCause cause, const Library& library, const Parts& parts) {
    std::vector<const CodeUnit*> units;
    std::ranges::transform(parts, std::back_inserter(units), &Part::unit);
    GpuFit alone{.gpu = fit_->gpu, .gaps = {{.built_for = builds_in(units)}}};
    const Library gap(parts, fit_->gpu);
    const std::string file(last_parts(library_name(gap.unit())));
    std::string message = "built only for " + some_of(alone.gaps[0].built_for, most_builds_named);
    if (library.covered != 0 && !gap.lacking.empty()) {
      message = fmt::format("{} of the {} kernels in {}, such as {}, {} {}",
                            grouped(std::ssize(gap.lacking)), grouped(library.whole), file,
                            quoted_name(gap.lacking.front()->whole(file)),
                            gap.lacking.size() == 1 ? "is" : "are", message);
    } else if (std::ranges::any_of(libraries_, &Library::covered)) {
      message = fmt::format("{}{} is {}", library.covered != 0 ? "a part of " : "", file, message);
    }
    // The whole fit has no flag where the rest of a library is built for the GPU.
    const bool helps = cause == FitCause::older_targets || !fit_->flag.empty();
    backend_of(fit_->gpu.vendor())
        .complete_fit(alone, helps && !installed_ && !query_->is_list, nullptr);
    faults_.push_back({cause, std::move(message),
                       alone.flag.empty() ? Message("Use another build, or build it from source.")
                                          : Message("Build it again, and add", alone.flag),
                       parts, toolkit_for(fit_->gpu, gap.toolkit)});
  }

  void demand_share(double least) {
    sort_stably(libraries_, {}, &Library::share);
    for (const Library& library : libraries_) {
      if (!reaches_share(library.share(), least) || fit_->code == Coverage::missing) {
        Parts lacking;
        std::ranges::remove_copy_if(library.parts, std::back_inserter(lacking), &Part::loaded);
        add_gap(FitCause::no_code, library, lacking);
      }
    }
  }

  void judge_empty_libraries(PackageFit& verdict) {
    const Backend& backend = backend_of(fit_->gpu.vendor());
    const auto is_by_design = [&](const Library& library) {
      return lacking_for(Lack::by_design, library).size() == library.parts.size();
    };
    const auto is_specific = [&](const Part* part) {
      return part->loaded != nullptr
                 ? backend.is_specific(*part->loaded)
                 : std::ranges::any_of(part->unit->entries, backend.is_specific);
    };
    Count by_design = 0;
    Count others = 0;
    Parts all;
    for (const Library& library : libraries_) {
      (is_by_design(library) ? by_design : others) += library.whole;
      all.insert(all.end(), library.parts.begin(), library.parts.end());
    }
    if (std::ranges::none_of(all, &Part::loaded)) {
      add_gap(FitCause::no_code, Library(all, fit_->gpu), all);
      return;
    }
    const bool knows_gpu = std::ranges::any_of(
        all, [&](const Part* part) { return part->loaded != nullptr && is_specific(part); });
    sort_stably(libraries_, std::greater(), &Library::whole);
    for (const Library& library : libraries_) {
      if (library.covered != 0) {
        continue;
      }
      if ((by_design < others && is_by_design(library)) ||
          (knows_gpu && std::ranges::any_of(library.parts, is_specific))) {
        verdict.optional_without_code.emplace_back(library_name(library.unit()));
      } else {
        add_gap(FitCause::no_code, library, library.parts);
      }
    }
  }

  void judge_gaps(PackageFit& verdict) {
    for (const Library& library : libraries_) {
      if (library.covered == 0) {
        continue;
      }
      if (const Parts older = lacking_for(Lack::older_list, library); !older.empty()) {
        add_gap(FitCause::older_targets, library, older);
      } else {
        verdict.kernels_for_other_gpus += std::ssize(library.lacking);
      }
    }
  }

  void judge_launches(const Failures& unlaunchable) {
    Parts parts;
    std::map<std::string_view, const Part*> files;
    for (const Library& library : libraries_) {
      for (const Part* part : library.parts) {
        files.emplace(part->unit->file, part);
      }
    }
    const Unlaunchable* first = nullptr;
    for (const auto& [file, part] : files) {
      for (auto [at, end] = unlaunchable.equal_range(file); at != end; ++at) {
        parts.push_back(part);
        first = first != nullptr ? first : at->second;
      }
    }
    if (first != nullptr) {
      const Problem& problem = first->plan.problems.front();
      const std::string others =
          parts.size() > 1 ? fmt::format(", like {} more,", grouped(std::ssize(parts) - 1)) : "";
      faults_.push_back({FitCause::cannot_launch,
                         fmt::format("{}{} cannot launch, as {}", quoted_name(first->kernel),
                                     others, problem.clause),
                         problem.cure, parts});
    }
  }

  const PackageQuery* query_;
  const GpuFit* fit_;
  bool installed_;
  std::vector<Library> libraries_; ///< Those that count.
  std::vector<Fault> faults_;
};

void state(Fault fault, PackageFit& verdict) {
  verdict.passed = !fault.cause;
  verdict.cause = fault.cause;
  verdict.message = std::move(fault.message);
  verdict.cure = (fault.toolkit.empty() ? "" : "Code for this GPU takes " + fault.toolkit + ". ") +
                 fault.cure.text();
  verdict.toolkit = std::move(fault.toolkit);
  verdict.advice = std::move(fault.cure);
}

/// The packages without any code from the GPU's vendor. A file in no package may well be for
/// another GPU of the same machine, so it counts only where nothing else does.
void add_foreign_packages(const PackageQuery& query, GpuFit& fit) {
  const bool has_others = !fit.packages.empty();
  std::set<std::string> named;
  std::ranges::transform(fit.packages, std::inserter(named, named.end()), &PackageFit::name);
  for (const CodeUnit* unit : query.foreign) {
    const bool counts =
        !has_others || (!unit->package.empty() && !query.allow_partial && !query.min_coverage);
    if (counts && named.emplace(package_name(*unit)).second) {
      state({FitCause::no_code,
             fmt::format("built only for {} GPUs", backend_of(unit->vendor).label),
             fmt::format("Use a build for {} GPUs.", backend_of(fit.gpu.vendor()).label)},
            fit.packages.emplace_back(PackageFit{std::string(package_name(*unit))}));
    }
  }
}

} // namespace

void judge_packages(std::span<const Part> parts, const PackageQuery& query, GpuFit& fit,
                    std::vector<Diagnostic>& diagnostics) {
  std::map<std::string_view, Parts> packages;
  for (const Part& part : parts) {
    if (!query.not_judged.contains(part.unit->package)) {
      packages[package_name(*part.unit)].push_back(&part);
    }
  }
  Failures unlaunchable;
  for (const Unlaunchable& failure : fit.unlaunchable) {
    if (!failure.is_repeat) {
      unlaunchable.emplace(failure.kernel.file, &failure);
    }
  }
  std::set<std::string_view> blamed;
  std::vector<Diagnostic> unchecked;
  std::vector<Fault> firsts;
  std::string floor;
  for (const auto& [name, its_parts] : packages) {
    PackageFit verdict{.name = std::string(name), .passed = true};
    std::vector<Fault> faults =
        PackageJudge(its_parts, query, fit).judge(unlaunchable, verdict, unchecked);
    std::ranges::stable_partition(faults, [](const Fault& one) { return one.cause.has_value(); });
    for (const Fault& fault : faults) {
      fit.driver_too_old = fit.driver_too_old || fault.cause == FitCause::driver_too_old;
      for (const Part* part : fault.parts) {
        blamed.insert(part->unit->file);
      }
    }
    firsts.push_back(faults.empty() ? Fault{} : std::move(faults.front()));
    floor = std::max(floor, verdict.min_cuda_driver, version_less);
    fit.packages.push_back(std::move(verdict));
  }
  for (std::size_t index = 0; index < firsts.size(); ++index) {
    // Another package may need the driver that a remark is about.
    if (firsts[index].moot_from.empty() || version_less(floor, firsts[index].moot_from)) {
      state(std::move(firsts[index]), fit.packages[index]);
    }
  }
  add_diagnostics(diagnostics, std::move(unchecked));
  add_foreign_packages(query, fit);
  fit.passed = !fit.packages.empty() &&
               std::ranges::all_of(fit.packages, [](auto& one) { return one.passed == true; });
  for (const std::string_view name : query.not_judged) {
    fit.packages.push_back({.name = std::string(name), .cause = FitCause::compiles_at_run_time});
  }
  const DriverRules* rules = query.driver.empty() ? nullptr : backend_of(fit.gpu.vendor()).drivers;
  fit.driver = rules != nullptr ? rules->parse(query.driver) : "";
  for (LibraryFit& library : fit.libraries) {
    library.passed = !blamed.contains(library.file);
    library.driver_too_old =
        rules != nullptr && rules->reaches(query.driver, library.min_cuda_driver) == false;
  }
}

} // namespace warpfit::detail
