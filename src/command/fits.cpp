#include "command/commands.hpp"
#include "core/diagnostics.hpp"
#include "gpu/catalogue.hpp"
#include "load/coverage.hpp"
#include "support/lists.hpp"
#include "support/numbers.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"
#include "vendor/backend.hpp"

#include <warpfit/config.hpp>

namespace warpfit {
namespace detail {
namespace {

bool names_gpus(const FitsOptions& options) {
  return !options.gpus.empty() || (options.config && !options.config->gpus().empty());
}

/// Nobody typed their names here, so they need no note on which variant was taken.
template <class Names>
void add_gpus(const Names& names, std::vector<Gpu>& gpus) {
  for (const auto& name : names) {
    gpus.emplace_back(find_gpu(name)).note.clear();
  }
}

std::vector<Gpu> gpus_to_judge(const FitsOptions& options) {
  std::vector<Gpu> gpus = options.gpus.empty() ? required_gpus(options.config.get()) : options.gpus;
  for (const Backend* backend :
       names_gpus(options) ? std::span<const Backend* const>() : backends()) {
    add_gpus(backend->common_gpus, gpus);
  }
  return gpus;
}

/// An option outranks the config, and of the two in one place, the share decides.
std::optional<double> min_coverage_of(const FitsOptions& options) {
  return options.min_coverage || options.allow_partial || !options.config
             ? options.min_coverage
             : options.config->min_coverage();
}

void check_driver_option(const FitsOptions& options, std::span<const Gpu> gpus) {
  validate_for(options, gpus);
  for (const Backend* backend : backends()) {
    try {
      if (backend->drivers != nullptr && !options.driver.empty()) {
        backend->drivers->parse(options.driver);
      }
    } catch (const Error& error) {
      throw_about(*find_option("driver"), error.what());
    }
  }
}

void warn_of_empty_libraries(const GpuFit& fit, Fits& result) {
  const auto first = std::ranges::find(fit.libraries, Coverage::missing, &LibraryFit::code);
  if (!fit.passed || first == fit.libraries.end()) {
    return;
  }
  const Count others = std::ranges::count(fit.libraries, Coverage::missing, &LibraryFit::code) - 1;
  result.diagnostics.push_back(
      {Severity::warning, "library_without_code", first->file,
       fit.gpu.name + " passed, but has no code at all in this file" +
           (others != 0 ? " or in " + counted(others, "other") : "") +
           (result.min_coverage ? "" : "; without --allow-partial, that may fail")});
}

void add_notes(std::span<const Kernel* const> kernels, Fits& result) {
  std::vector<Diagnostic> notes;
  for (const GpuFit& fit : result.gpus) {
    backend_of(fit.gpu.vendor()).add_fit_notes(fit, kernels, notes);
  }
  const auto from_triton = [](const Kernel* kernel) {
    return kernel->metadata.block_size.has_value();
  };
  if (!std::ranges::all_of(result.gpus, [](auto& fit) { return fit.passed || fit.gaps.empty(); }) &&
      std::ranges::any_of(kernels, from_triton)) {
    notes.push_back({Severity::note, "triton_cache", "",
                     "a Triton cache holds only what has been run so far: on another GPU, Triton "
                     "compiles its kernels again"});
  }
  add_diagnostics(result.diagnostics, std::move(notes));
}

/// One platform of a build, or all of a build that has no platforms.
struct Question {
  const Build& build;
  const Listing& listing;
  const ReportOptions& asked;
  const FitsOptions& options;
  std::span<const BriefKernel> all;
  std::span<const BriefKernel> kernels; ///< Those that the filter leaves.
  std::string_view platform;
};

/// As a result of its own, so that GPUs can be judged at the same time.
Fits judge_gpu(const Question& question, const Gpu& gpu, Units units, PackageQuery query) {
  const bool is_filtered = !question.asked.kernel.empty();
  const std::vector<Part> parts =
      parts_for(question.build.units, question.kernels, gpu, is_filtered, question.platform);
  Fits result{.min_coverage = query.min_coverage};
  GpuFit& fit = result.gpus.emplace_back(coverage_of(parts, gpu));
  fit.platform = question.platform;
  check_launches(parts, question.listing.rows, fit, result);
  query.driver = question.options.driver.empty() ? gpu.driver : question.options.driver;
  std::ranges::copy_if(units, std::back_inserter(query.foreign), [&](const CodeUnit* unit) {
    return unit->vendor != gpu.vendor() && runs(*unit) && (!is_filtered || parts.empty());
  });
  judge_packages(parts, query, fit, result.diagnostics);
  if (query.min_coverage || query.allow_partial) {
    warn_of_empty_libraries(fit, result);
  }
  return result;
}

void merge_into(Fits& result, Fits more) {
  std::ranges::move(more.gpus, std::back_inserter(result.gpus));
  for (const auto& assumption : more.assumptions) {
    add_once(result.assumptions, assumption);
  }
  if (std::ranges::count(result.diagnostics, "provisional", &Diagnostic::code) != 0) {
    std::erase_if(more.diagnostics, [](auto& note) { return note.code == "provisional"; });
  }
  add_diagnostics(result.diagnostics, std::move(more.diagnostics));
}

/// Adds a fit for each GPU, and returns whether all passed.
bool judge_platform(const Question& question, Fits& result) {
  const auto& [build, listing, asked, options, all, kernels, platform] = question;
  PackageQuery query{.min_coverage = result.min_coverage,
                     .allow_partial = options.allow_partial ||
                                      (options.config && options.config->allow_partial()),
                     .is_list = !options.built_for.empty()};
  if (!result.min_coverage) {
    query.not_judged = compiled_at_run_time(build, all, asked.gpus, platform);
  }
  const std::vector<const CodeUnit*> units = judged_units(build, query, platform);
  std::vector<const Gpu*> gpus;
  std::ranges::transform(asked.gpus, std::back_inserter(gpus), [](const Gpu& gpu) { return &gpu; });
  drop_unanswerable(units, names_gpus(options), gpus, result.diagnostics);
  if (units.empty() && !query.not_judged.empty()) {
    add_diagnostics(result.diagnostics,
                    {{platform.empty() ? Severity::error : Severity::warning,
                      "compiles_at_run_time", build.name,
                      "nothing here was judged, as " +
                          some_of({query.not_judged.begin(), query.not_judged.end()}, 3) +
                          " compiles kernels at run time, for the GPU that it finds"}});
  } else if (units.empty()) {
    return false;
  }
  std::vector<Fits> answers(gpus.size());
  parallel_for(gpus.size(), asked.scan.jobs, [&](std::size_t index) {
    answers[index] = judge_gpu(question, *gpus[index], units, query);
  });
  bool passed = !gpus.empty();
  for (Fits& answer : answers) {
    passed = passed && answer.gpus.front().passed;
    merge_into(result, std::move(answer));
  }
  if (!gpus.empty()) {
    warn_of_unlinked(units, result.diagnostics);
  }
  return passed;
}

Build listed_build(std::span<const Input> inputs, const std::string& list) {
  Build build{"this build"};
  try {
    build.units = inputs.empty() ? units_built_for(list)
                                 : throw Error("it takes the place of files, so give only one");
  } catch (const Error& error) {
    throw_about(*find_option("built-for"), error.what());
  }
  for (CodeUnit& unit : build.units) {
    unit.file = build.name;
  }
  return build;
}

} // namespace

std::vector<Gpu> required_gpus(const Config* config) {
  std::vector<Gpu> gpus;
  add_gpus(config != nullptr ? config->gpus() : std::vector<std::string>(), gpus);
  return gpus;
}

Fits fit_build(const Build& build, const ReportOptions& asked, const FitsOptions& options) {
  // Code without a chosen kernel leaves no gap, so the filter comes first.
  const std::vector<BriefKernel> unpooled = every_kernel(build);
  const std::span<const BriefKernel> all = build.pool ? build.pool->kernels : unpooled;
  Listing listing = list_every_kernel(build, all, asked);
  Fits result{.diagnostics = listing.diagnostics, .min_coverage = min_coverage_of(options)};
  add_diagnostics(result.diagnostics, idle_filter(listing, asked, Severity::warning));
  add_diagnostics(result.diagnostics, unmatched_rules(listing, asked));
  std::vector<const Kernel*> listed;
  std::ranges::transform(listing.rows, std::back_inserter(listed), &Row::kernel);
  sort_stably(listing.rows, {}, &Row::kernel);
  std::vector<BriefKernel> filtered;
  if (!asked.kernel.empty()) {
    std::ranges::copy_if(all, std::back_inserter(filtered), [&](const BriefKernel& kernel) {
      return std::ranges::binary_search(listing.rows, kernel.like, {}, &Row::kernel);
    });
  }
  const std::span<const BriefKernel> kernels = asked.kernel.empty() ? all : filtered;
  std::set<std::string_view> platforms;
  if (asked.kernel.empty() || !kernels.empty()) {
    result.stored = stored_code(build.units);
    std::ranges::transform(build.units, std::inserter(platforms, platforms.end()),
                           &CodeUnit::platform);
    platforms.erase("");
    if (platforms.empty()) {
      platforms.insert("");
    }
  }
  // An image's platforms are alternatives, so one that runs everywhere is enough.
  for (const std::string_view platform : platforms) {
    result.passed =
        judge_platform({build, listing, asked, options, all, kernels, platform}, result) ||
        result.passed;
  }
  result.complete = is_complete(result.diagnostics);
  result.passed = result.passed && result.complete;
  add_notes(listed, result);
  return result;
}

} // namespace detail

Fits fits(std::span<const Input> inputs, const FitsOptions& options) {
  using namespace detail;
  ReportOptions asked{.gpus = gpus_to_judge(options),
                      .launch = options.launch,
                      .config = options.config,
                      .kernel = options.kernel,
                      .scan = options.scan,
                      .launches = options.launches};
  asked.scan.packages = true;
  const bool has_rules = options.config && !options.config->rules().empty();
  asked.scan.pool =
      std::make_shared<KernelPool>(options.kernel.empty() && !has_rules && !options.launches);
  asked.scan.no_host_launches = true; // It asks what can run, and a program may choose by GPU.
  check_driver_option(options, asked.gpus);
  Fits result = fit_build(options.built_for.empty()
                              ? load_build(inputs, asked, {.figures = false, .covered = asked.gpus})
                              : listed_build(inputs, options.built_for),
                          asked, options);
  // These notes are about lists of kernels and about counts of multiprocessors.
  std::erase_if(result.diagnostics, [&](const Diagnostic& note) {
    return note.severity == Severity::note &&
           (is_one_of(note.code, "lto_ir bitcode obscured tile_ir") ||
            (note.code == "gpu_variant" && !options.launch.cooperative));
  });
  return result;
}

} // namespace warpfit
