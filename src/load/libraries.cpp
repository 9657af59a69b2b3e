// Each library's share of a GPU's coverage, and the driver that it needs.
#include "load/coverage.hpp"

#include "support/lists.hpp"
#include "vendor/backend.hpp"

namespace warpfit::detail {
namespace {

/// Keeps one for each name: a real kernel rather than a placeholder.
void keep_distinct(PartKernels& kernels) {
  std::ranges::sort(kernels, {}, [](const BriefKernel* kernel) {
    return std::tuple(kernel->number, kernel->placeholder, kernel);
  });
  kernels.erase(std::ranges::unique(kernels, {}, &BriefKernel::number).begin(), kernels.end());
}

void raise_to(std::string& version, const std::string& other) {
  if (version != other && version_less(version, other)) {
    version = other;
  }
}

Coverage code_of(const Library& library) {
  if (library.covered < library.whole) {
    return library.covered == 0 ? Coverage::missing : Coverage::partial;
  }
  return library.compiles ? Coverage::jit : Coverage::native;
}

} // namespace

Library::Library(Parts its_parts, const Gpu& gpu) : parts(std::move(its_parts)) {
  const DriverRules* rules = backend_of(gpu.vendor()).drivers;
  for (const Part* part : parts) {
    PartKernels& kernels = part->loaded != nullptr ? loaded : lacking;
    kernels.insert(kernels.end(), part->kernels.begin(), part->kernels.end());
    whole += part->kernels.empty() ? 1 : 0;
    covered += part->kernels.empty() && part->loaded != nullptr ? 1 : 0;
    compiles = compiles || part->is_compiled_at_load();
    std::string built_with;
    for (const BriefKernel* kernel : part->kernels) {
      raise_to(built_with, kernel->like->toolkit);
    }
    raise_to(toolkit, built_with);
    if (rules != nullptr && part->loaded != nullptr) {
      const std::string least = rules->least_for(*part->loaded, built_with, gpu.arch);
      // Machine code that names no toolkit is old. PTX of a version that is not known is new.
      driver_is_known = driver_is_known && (!least.empty() || !part->is_compiled_at_load());
      raise_to(driver, least);
      if (part->is_compiled_at_load() && !part->kernels.empty()) {
        std::ranges::copy(part->kernels, std::back_inserter(compiled_by[least]));
      } else {
        raise_to(driver_for_binaries, least);
      }
    }
  }
  if (!driver_is_known) {
    driver.clear();
  }
  keep_distinct(loaded);
  keep_distinct(lacking);
  std::erase_if(lacking, [&](const BriefKernel* kernel) {
    return std::ranges::binary_search(loaded, kernel->number, {}, &BriefKernel::number);
  });
  for (auto& [version, kernels] : compiled_by) {
    keep_distinct(kernels);
  }
  covered += std::ssize(loaded);
  whole += std::ssize(loaded) + std::ssize(lacking);
}

bool Library::is_bare() const {
  return std::ranges::all_of(parts, [](const Part* part) { return part->unit->bare; });
}

double Library::share() const {
  return whole == 0 ? 0 : static_cast<double>(covered) / static_cast<double>(whole);
}

std::vector<Library> libraries_of(const Parts& parts, const Gpu& gpu,
                                  std::string_view (*name_of)(const CodeUnit&)) {
  InOrder<std::string_view, Parts> by_name;
  for (const Part* part : parts) {
    by_name[name_of(*part->unit)].push_back(part);
  }
  std::vector<Library> libraries;
  for (auto& [name, its_parts] : by_name.items()) {
    libraries.emplace_back(std::move(its_parts), gpu);
  }
  return libraries;
}

void pool_bare_binaries(std::vector<Library>& libraries, const Gpu& gpu) {
  Parts pool;
  for (Library& library : std::exchange(libraries, {})) {
    if (library.is_bare()) {
      pool.insert(pool.end(), library.parts.begin(), library.parts.end());
    } else {
      libraries.push_back(std::move(library));
    }
  }
  if (!pool.empty()) {
    libraries.emplace_back(std::move(pool), gpu);
  }
}

void count_libraries(std::span<const Part> parts, GpuFit& fit) {
  Parts all;
  std::ranges::transform(parts, std::back_inserter(all), [](const Part& part) { return &part; });
  std::vector<Library> libraries = libraries_of(all, fit.gpu, file_name);
  for (const Library& library : libraries) {
    fit.libraries.push_back(
        {.file = library.unit().file,
         .package = library.unit().package,
         .code = code_of(library),
         .coverage = library.share(),
         .distinct_kernels = std::ssize(library.loaded) + std::ssize(library.lacking),
         .kernels_without_code = std::ssize(library.lacking),
         .placeholder_count = std::ranges::count_if(library.loaded, &BriefKernel::placeholder),
         .min_cuda_driver = library.driver});
    raise_to(fit.min_cuda_driver, library.driver);
  }
  if (!std::ranges::all_of(libraries, &Library::driver_is_known)) {
    fit.min_cuda_driver.clear();
  }
  pool_bare_binaries(libraries, fit.gpu);
  Library sum({}, fit.gpu);
  for (const Library& library : libraries) {
    sum.covered += library.covered;
    sum.whole += library.whole;
    fit.distinct_kernels += std::ssize(library.loaded) + std::ssize(library.lacking);
    fit.kernels_without_code += std::ssize(library.lacking);
    for (const BriefKernel* kernel : library.loaded) {
      if (kernel->placeholder) {
        fit.placeholders.emplace_back(kernel->name);
      }
    }
  }
  std::ranges::sort(fit.placeholders);
  fit.placeholder_count = std::ssize(fit.placeholders);
  fit.coverage = sum.share();
}

bool reaches_share(double share, double least) { return share >= least - 1e-12; }

bool allows_gaps(const GpuFit& fit, std::optional<double> min_coverage, bool allow_partial) {
  return !min_coverage ? allow_partial
                       : std::ranges::all_of(fit.libraries, [&](const LibraryFit& library) {
                           return reaches_share(library.coverage, *min_coverage);
                         });
}

} // namespace warpfit::detail
