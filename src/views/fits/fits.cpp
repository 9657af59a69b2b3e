// What `warpfit fits` prints, and its JSON and CSV.
#include "views/fits/fits.hpp"

#include "core/diagnostics.hpp"

namespace warpfit {
namespace detail {
namespace {

/// A page's reader does not see standard error.
void write_fits_html(const Fits& result, const Writer& out) {
  const auto write_all = [&](Page& page) {
    write_fits_page(result, page);
    for (const Diagnostic& about : result.diagnostics) {
      page.item(fmt::format("{}: {}", name_of(about.severity), text_of(about)),
                about.severity == Severity::error ? Style::bad : Style::faint);
    }
  };
  write_static_html("warpfit fits", write_all, out);
}

/// The figures of a plan are left out: for PTX they rest on registers that nobody knows.
void write_unlaunchable(const Unlaunchable& failure, ValueWriter& out) {
  const auto& [kernel, plan, is_repeat] = failure;
  out.member("name", kernel.name);
  out.member("demangled", demangle(kernel.name));
  out.member("file", kernel.file);
  out.member_or_null("arch", kernel.arch);
  out.member("registers", kernel.registers);
  out.member("static_shared_bytes", kernel.static_shared_bytes);
  out.members(fields_named(plan_fields(),
                           {"block_size", "block_size_source", "dynamic_shared_bytes", "problems"}),
              plan);
}

std::string_view gpu_name_of(const GpuFit& fit) { return fit.gpu.name; }
std::optional<std::string_view> gpu_arch_of(const GpuFit& fit) {
  return unless_empty<&Gpu::arch>(fit.gpu);
}

constexpr auto fit_table_of_fields = std::to_array<Field<GpuFit>>({
    field<GpuFit, gpu_name_of>("gpu", "Its name."),
    field<GpuFit, gpu_arch_of>("arch", "Its architecture."),
    field<GpuFit, &GpuFit::code>("code", "How much of the build it can load."),
    field<GpuFit, &GpuFit::passed>("passed", "Whether every package that was judged runs."),
    field<GpuFit, &GpuFit::loads>("loads", "The builds that it would load."),
    field<GpuFit, &GpuFit::kernel_count>("kernel_count", "Kernels that have code for it."),
    field<GpuFit, &GpuFit::jit_kernel_count>("jit_kernel_count",
                                             "Those among them that it has to compile first."),
    field<GpuFit, unless_empty<&GpuFit::ptx_version>>("ptx_version",
                                                      "The newest PTX that it would load."),
    field<GpuFit, unless_empty<&GpuFit::min_cuda_driver>>(
        "min_cuda_driver", "The first CUDA whose driver runs all that it loads."),
    field<GpuFit, unless_empty<&GpuFit::flag>>(
        "flag", "The compiler flag that would give it machine code."),
});

/// In CSV, these come after the lists, whose columns were released first.
constexpr auto coverage_table = std::to_array<Field<GpuFit>>({
    field<GpuFit, &GpuFit::coverage>("coverage", "The share of distinct kernels that have code."),
    field<GpuFit, &GpuFit::distinct_kernels>("distinct_kernels", "Each library's, by name."),
    field<GpuFit, &GpuFit::kernels_without_code>("kernels_without_code", "Those that it lacks."),
    field<GpuFit, &GpuFit::placeholder_count>("placeholder_count", "Those that are only stubs."),
    field<GpuFit, unless_empty<&GpuFit::driver>>("driver", "The driver that was checked."),
    field<GpuFit, &GpuFit::driver_too_old>("driver_too_old", "Whether a package fails for it."),
    field<GpuFit, unless_empty<&GpuFit::platform>>("platform", "In an image that has several."),
});

using Library = LibraryFit;
constexpr auto library_table = std::to_array<Field<Library>>({
    field<Library, &Library::file>("file", "Its path."),
    field<Library, unless_empty<&Library::package>>("package", "What installed it."),
    field<Library, &Library::code>("code", "How much of it the GPU can load."),
    field<Library, &Library::passed>("passed", "False if it makes its package fail."),
    field<Library, &Library::coverage>("coverage", "The share of its kernels that have code."),
    field<Library, &Library::distinct_kernels>("distinct_kernels", "Its kernels, by name."),
    field<Library, &Library::kernels_without_code>("kernels_without_code", "Those without code."),
    field<Library, &Library::placeholder_count>("placeholder_count", "Those that are only stubs."),
    field<Library, unless_empty<&Library::min_cuda_driver>>(
        "min_cuda_driver", "The first CUDA whose driver runs what the GPU loads of it."),
    field<Library, &Library::driver_too_old>("driver_too_old", "Whether it needs a newer driver."),
});

using Package = PackageFit;
constexpr auto package_table = std::to_array<Field<Package>>({
    field<Package, &Package::name>("name", "Or the path of a file that is in no package."),
    field<Package, &Package::passed>("passed", "Whether it runs. Null if it was not judged."),
    field<Package, &Package::cause>("cause", "Why it fails, or was not judged."),
    field<Package, unless_empty<&Package::message>>("message", "The same in words, or a remark."),
    field<Package, unless_empty<&Package::cure>>("cure", "What to do about it."),
    field<Package, &Package::optional_without_code>("optional_without_code",
                                                    "The libraries that it runs without."),
    field<Package, unless_empty<&Package::min_cuda_driver>>(
        "min_cuda_driver", "The first CUDA with whose driver it passes."),
});

/// Its gaps are their files, and its failures their kernels' names.
void write_fit_row(const GpuFit& fit, ValueWriter& row) {
  row.members(fit_table_of_fields, fit);
  row.list("gaps", fit.gaps, [&](const Gap& gap) { row.text(gap.file); });
  row.list("unlaunchable", fit.unlaunchable, [&](auto& item) { row.text(item.kernel.name); });
  row.members(coverage_table, fit);
  row.list("failing_packages", fit.packages, [&](const PackageFit& package) {
    package.passed == false ? row.text(package.name) : void();
  });
}

} // namespace

void write_members(const Fits& result, ValueWriter& json) {
  json.member("passed", result.passed);
  write_scan_status(result.complete, result.diagnostics, json);
  json.member("assumptions", result.assumptions);
  json.member("min_coverage", result.min_coverage);
  json.objects("gpus", result.gpus, [&](const GpuFit& fit) {
    json.members(fit_table_of_fields, fit);
    json.members(coverage_table, fit);
    json.objects("packages", fit.packages, [&](auto& one) { json.members(package_table, one); });
    json.objects("libraries", fit.libraries, [&](auto& one) { json.members(library_table, one); });
    json.member("placeholders", fit.placeholders);
    json.objects("gaps", fit.gaps, [&](const Gap& gap) {
      json.member("file", gap.file);
      json.member("built_for", gap.built_for);
      json.member("kernels", gap.kernels);
    });
    json.objects("unlaunchable", fit.unlaunchable,
                 [&](auto& one) { write_unlaunchable(one, json); });
  });
  json.objects("stored", result.stored, [&](const StoredCode& code) {
    json.member_or_null("arch", code.arch);
    json.member("kind", code.kind);
    json.member("entries", code.entries);
    json.member("stored_bytes", code.stored_bytes);
  });
}

} // namespace detail

void write(const Fits& result, const OutputOptions& options, const Writer& out) {
  detail::write_document(
      {.what = "the answer of fits",
       .page = [&](detail::Page& page) { detail::write_fits_page(result, page); },
       .json = [&](detail::JsonWriter& json) { detail::write_members(result, json); },
       .json_depth = 4,
       .csv = [&](const Writer& to) { detail::write_csv(result.gpus, detail::write_fit_row, to); },
       .html = [&](const Writer& to) { detail::write_fits_html(result, to); }},
      options, out);
}

} // namespace warpfit
