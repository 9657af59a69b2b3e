// From a build to its rows: what each GPU loads, what the filter leaves, and each kernel's
// launches.
#include "load/build.hpp"

#include "core/diagnostics.hpp"
#include "gpu/catalogue.hpp"
#include "load/selection.hpp"
#include "names/pattern.hpp"
#include "support/numbers.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <set>
#include <unordered_set>

namespace warpfit::detail {
namespace {

/// Why PTX was not compiled, and how much that matters.
struct Uncompiled {
  Severity severity;
  std::string_view cure;
};

Diagnostic ptx_diagnostic(const std::string& gpu, Count modules,
                          std::optional<Uncompiled> uncompiled) {
  const std::string fact =
      fmt::format("{} would compile {} from PTX", gpu, counted(modules, "module"));
  if (!uncompiled) {
    return {Severity::note, "compiled_here", "",
            fact + "; those figures are the local ptxas's, and the driver's may differ"};
  }
  return {uncompiled->severity, "needs_ptxas", "",
          fmt::format("{}; to list their kernels, {}", fact, uncompiled->cure), fact};
}

/// Adds to `gaps` if the GPU lacks some of the code.
void describe_coverage(std::span<const CodeUnit> units, const Gpu& gpu,
                       std::optional<Uncompiled> uncompiled, std::vector<std::string>& gaps,
                       std::vector<Diagnostic>& diagnostics) {
  Count covered = 0;
  Count missing = 0;
  Count through_ptx = 0;
  std::set<std::string, decltype(&arch_less)> built_for(arch_less);
  for (const CodeUnit& unit : units) {
    if (unit.prelink) {
      continue;
    }
    const std::optional<std::size_t> loaded = select_entry(unit, gpu);
    bool loadable = false;
    for (const CodeEntry& entry : unit.entries) {
      if (is_loadable(entry) && entry.kind != CodeKind::bitcode) {
        loadable = true;
        built_for.insert(entry.arch);
      }
    }
    covered += loaded ? 1 : 0;
    missing += loadable && !loaded && unit.vendor == gpu.vendor() ? 1 : 0;
    through_ptx += loaded && unit.entries[*loaded].kind == CodeKind::ptx ? 1 : 0;
  }
  const std::string name =
      gpu.arch.empty() || gpu.arch == gpu.name ? gpu.name : gpu.name + " (" + gpu.arch + ")";
  if (covered == 0 && !built_for.empty()) {
    diagnostics.push_back({Severity::error, "no_code_for_gpu", "",
                           fmt::format("there is no code that {} can load, only code for {}", name,
                                       listed({built_for.begin(), built_for.end()}))});
  } else if (missing > 0) {
    gaps.push_back(fmt::format("{} lacks {} of {}", name, grouped(missing),
                               counted(covered + missing, "module")));
  }
  if (through_ptx > 0) {
    diagnostics.push_back(ptx_diagnostic(name, through_ptx, uncompiled));
  }
}

/// Adds the kernels that `gpu` loads, in the order of the input. The outlines among them go to
/// `outlines`.
void add_loaded(const Gpu& gpu, Listing& listing, std::vector<Row>& outlines) {
  const Build& build = listing.build;
  std::vector<BriefKernel> linked;
  for (const Kernel& kernel : build.kernels) {
    // PTX is compiled once for each GPU that loads it.
    const bool for_another = kernel.origin == Origin::compiled_here && kernel.registers &&
                             !gpu.arch.empty() && base_of(kernel.arch) != base_of(gpu.arch);
    if (!for_another && !build.units[kernel.unit].prelink) {
      linked.push_back(brief(kernel));
    }
  }
  number_names(linked);
  std::vector<const Kernel*> loaded;
  for (const Part& part : parts_for(build.units, linked, gpu, true)) {
    const bool is_binary = part.loaded != nullptr && part.loaded->kind == CodeKind::binary;
    const bool is_ptx = part.loaded != nullptr && part.loaded->kind == CodeKind::ptx;
    for (const BriefKernel* kernel : part.kernels) {
      if (is_binary || is_ptx) {
        loaded.push_back(kernel->like);
      }
      if (!is_binary && !(is_ptx && build.compiles_ptx)) {
        listing.unlisted.push_back({{kernel->like, &gpu}, part.loaded});
      }
    }
  }
  std::ranges::sort(loaded);
  for (const Kernel* kernel : loaded) {
    if (kernel->origin == Origin::log) {
      Kernel& copy = listing.retargeted.emplace_back(*kernel);
      static_cast<KernelResources&>(copy) = as_built_for(*kernel, gpu);
      kernel = &copy;
    }
    (is_outline(*kernel) ? outlines : listing.rows).push_back({kernel, &gpu});
  }
}

/// Notes the saved kernels for which one of `gpus` has no row. Another vendor's count only if none
/// of them is that vendor's.
void add_unlisted_saved(std::span<const Gpu> gpus, Listing& listing) {
  std::set<std::tuple<const Gpu*, std::string_view, std::string_view>> seen;
  for (const Row& row : listing.build.saved.empty() ? std::span<const Row>() : listing.rows) {
    seen.emplace(row.gpu, row.kernel->name, row.kernel->file);
  }
  for (const SavedKernel& kernel : listing.build.saved) {
    const bool has_vendor = std::ranges::count(gpus, kernel.vendor, &Gpu::vendor) > 0;
    for (const Gpu& gpu : gpus) {
      if ((gpu.vendor() == kernel.vendor || !has_vendor) &&
          seen.emplace(&gpu, kernel.name, kernel.file).second) {
        listing.unlisted.push_back({{&kernel, &gpu, &kernel}});
      }
    }
  }
}

/// Moves the rows that the filter does not match to `left_out`.
void apply_filter(const ReportOptions& options, std::vector<Row>& rows,
                  std::vector<Row>& left_out) {
  if (options.kernel.empty()) {
    return;
  }
  const KernelPattern pattern = kernel_filter(options.kernel);
  const DistinctNames names(rows, &Row::kernel);
  std::vector<char> wanted(names.first.size());
  in_batches(wanted.size(), options.scan.jobs, [&](std::size_t index) {
    wanted[index] = pattern.matches(rows[names.first[index]].kernel->name) ? 1 : 0;
  });
  const std::vector<Row> all = std::exchange(rows, {});
  for (std::size_t row = 0; row < all.size(); ++row) {
    (wanted[names.of_kernel[row]] != 0 ? rows : left_out).push_back(all[row]);
  }
}

void finish_listing(const ReportOptions& options, const Severities& severities, Listing& listing) {
  note_choices(options.gpus, figures_used(options.launch, severities.shows_plans),
               options.config.get(), listing.diagnostics);
  apply_filter(options, listing.rows, listing.left_out);
  listing.rows = with_launches({listing.rows, &options, severities.unmatched_launches,
                                &listing.diagnostics, listing.build.units});
}

} // namespace

Listing list_kernels(Build read, const ReportOptions& options, const Severities& severities,
                     std::span<const Gpu> further) {
  Listing listing{std::move(read)};
  const Build& build = listing.build;
  listing.diagnostics = build.diagnostics;
  listing.rows.reserve(build.kernels.size());
  for (const Kernel& kernel : options.gpus.empty() ? build.kernels : std::span<const Kernel>()) {
    // With further GPUs, PTX is compiled for those alone.
    const bool is_own =
        further.empty() ? !is_outline(kernel) : kernel.origin != Origin::compiled_here;
    if (is_own && (options.scan.prelink || !build.units[kernel.unit].prelink)) {
      listing.rows.push_back({&kernel});
    }
  }
  const Uncompiled why = {severities.uncompiled_ptx, options.no_compile
                                                         ? "leave out --no-compile"
                                                         : "put ptxas on the path or give --ptxas"};
  std::vector<Row> outlines;
  std::vector<std::string> gaps;
  for (const Gpu& gpu : options.gpus) {
    add_loaded(gpu, listing, outlines);
    describe_coverage(build.units, gpu, build.compiles_ptx ? std::nullopt : std::optional(why),
                      gaps, listing.diagnostics);
  }
  if (!gaps.empty()) {
    listing.diagnostics.push_back(
        {Severity::note, "partial_coverage", "",
         listed(gaps) + "; `warpfit fits` says whether any kernel is lost"});
  }
  for (const Gpu& gpu : further) {
    add_loaded(gpu, listing, outlines);
  }
  // The filter's other kernels were not compiled, but they still count as left out.
  apply_filter(options, outlines, listing.left_out);
  std::ranges::move(saved_rows(build.saved, options.gpus), std::back_inserter(listing.rows));
  add_unlisted_saved(options.gpus, listing);
  if (!further.empty()) {
    std::erase_if(listing.rows, [](const Row& row) {
      return row.saved != nullptr && row.kernel->origin == Origin::compiled_here;
    });
    std::ranges::move(saved_rows(build.saved, further), std::back_inserter(listing.rows));
  }

  const auto vendor = only_vendor(listing.rows, [](const Row& row) { return row.kernel->vendor; });
  if (const OptionSpec* foreign =
          options.gpus.empty() ? validate(options.launch, vendor) : nullptr) {
    throw_foreign(*foreign, vendor.value_or(Vendor{}), "all of this code");
  }
  finish_listing(options, severities, listing);
  return listing;
}

std::vector<BriefKernel> every_kernel(const Build& build) {
  std::vector<BriefKernel> kernels;
  std::ranges::transform(build.kernels, std::back_inserter(kernels), brief);
  std::erase_if(kernels, [](const BriefKernel& kernel) {
    return kernel.like->origin == Origin::compiled_here && !is_outline(*kernel.like);
  });
  number_names(kernels);
  return kernels;
}

Listing list_every_kernel(const Build& build, std::span<const BriefKernel> kernels,
                          const ReportOptions& options) {
  Listing listing{.diagnostics = build.diagnostics};
  std::unordered_set<const Kernel*> seen;
  for (const BriefKernel& kernel : kernels) {
    if (seen.insert(kernel.like).second) {
      listing.rows.push_back({kernel.like});
    }
  }
  finish_listing(options, {.shows_plans = false}, listing);
  return listing;
}

std::vector<Diagnostic> idle_filter(const Listing& listing, const ReportOptions& options,
                                    Severity severity, bool counts) {
  if (options.kernel.empty() || (!listing.has_kernels() && !is_complete(listing.diagnostics))) {
    return {};
  }
  if (listing.rows.empty()) {
    return {
        no_match(options.kernel, counts ? counted(std::ssize(listing.left_out), "kernel") : "")};
  }
  return idle_patterns(options.kernel, names_in(listing.rows), severity);
}

std::vector<std::string_view> names_in(std::span<const Row> rows) {
  std::vector<std::string_view> names;
  names.reserve(rows.size());
  for (const Row& row : rows) {
    names.emplace_back(row.kernel->name);
  }
  return names;
}

Kernel with_listed_launch(Kernel kernel, const Row& row) {
  if (row.launch->layers.size() > 1) {
    const LaunchLayer launch = resolve({}, row.launch->layers);
    if (launch.block && (launch.source == BlockSizeSource::profile || row.place > 0 ||
                         launch.largest_block > launch.threads())) {
      kernel.launch = {*launch.block, launch.dynamic_shared, launch.cluster, launch.recorded_grid};
    }
  }
  return kernel;
}

} // namespace warpfit::detail
