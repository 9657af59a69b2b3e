// Opens baselines and saved reports, and picks from them the kernels that a GPU would load.
#include "load/build.hpp"

#include "read/input.hpp"
#include "support/lists.hpp"
#include "support/parallel.hpp"

#include <set>
#include <unordered_map>

namespace warpfit::detail {
namespace {

/// A file has a row for each launch. This joins the rows of one kernel. A library can hold several
/// copies of a kernel, so a launch that comes a second time is the second copy's.
class KernelJoiner {
public:
  KernelJoiner(std::vector<SavedKernel>& kernels, std::size_t rows)
      : kernels_(&kernels), alike_(rows) {}

  void add(SavedRow row, SavedLaunch launch) {
    const std::hash<std::string> text_hash;
    Alike& alike = alike_[hash_of(row.kernel) ^ text_hash(row.kernel.name) ^
                          (text_hash(row.kernel.file) * 3) ^ (text_hash(row.gpu) * 5)];
    const std::size_t copy = alike.launches[{
        row.observed.block_size, row.observed.dynamic_shared_bytes, std::move(row.settings)}]++;
    if (copy >= alike.copies.size() || row.kernel != (*kernels_)[alike.copies[copy]]) {
      alike.copies.push_back(kernels_->size());
      kernels_->push_back({std::move(row.kernel), std::move(row.gpu), std::move(row.spill_stores)});
    }
    const bool is_new = kernels_->back().launches.empty();
    std::vector<SavedLaunch>& launches =
        (is_new ? kernels_->back() : (*kernels_)[alike.copies[copy]]).launches;
    launch.layer.index = static_cast<std::uint32_t>(launches.size());
    launches.push_back(std::move(launch));
  }

private:
  struct Alike {
    std::vector<std::size_t> copies;
    std::map<std::tuple<std::optional<Count>, std::optional<Count>, std::optional<LaunchSettings>>,
             std::size_t>
        launches; ///< How often each has come.
  };

  std::vector<SavedKernel>* kernels_;
  std::unordered_map<std::size_t, Alike> alike_;
};

/// The kernels of one name and file: one for each architecture, and for each GPU that it was
/// listed for.
using Listings = std::vector<const SavedKernel*>;

/// Without those that are just the same code listed again for another GPU.
Listings first_listings(Listings kernels) {
  std::map<std::string_view, std::string_view> first_gpus;
  std::erase_if(kernels, [&](const SavedKernel* kernel) {
    return first_gpus.try_emplace(kernel->arch, kernel->gpu).first->second != kernel->gpu;
  });
  return kernels;
}

/// Those that were saved for `gpu`, or else those of the build that it would load.
Listings listings_for(const Gpu& gpu, Listings kernels) {
  std::erase_if(kernels, [&](const SavedKernel* kernel) { return kernel->vendor != gpu.vendor(); });
  const auto is_listed = [&](const SavedKernel* kernel) {
    return (kernel->gpu.empty() ? kernel->arch : kernel->gpu) == gpu.name;
  };
  if (std::ranges::any_of(kernels, is_listed)) {
    std::erase_if(kernels, std::not_fn(is_listed));
    return kernels;
  }
  CodeUnit unit{.vendor = gpu.vendor()};
  std::set<std::string_view> archs;
  for (const SavedKernel* kernel : kernels) {
    if (archs.insert(kernel->arch).second) {
      unit.entries.push_back({kernel->arch});
    }
  }
  const auto entry = select_entry(unit, gpu);
  std::erase_if(kernels, [&](const SavedKernel* kernel) {
    return !entry || kernel->arch != unit.entries[*entry].arch;
  });
  return first_listings(std::move(kernels));
}

} // namespace

std::vector<Row> saved_rows(std::span<const SavedKernel> saved, std::span<const Gpu> gpus) {
  std::vector<Row> rows;
  const auto add = [&](const Listings& kernels, const Gpu* gpu) {
    for (const SavedKernel* kernel : kernels) {
      rows.push_back({kernel, gpu, kernel});
    }
  };
  const auto is_own = [](const SavedKernel& kernel) { return kernel.gpu.empty(); };
  if (gpus.empty() && std::ranges::all_of(saved, is_own)) {
    std::ranges::for_each(saved, [&](const SavedKernel& kernel) { add({&kernel}, nullptr); });
    return rows;
  }
  std::map<std::pair<std::string_view, std::string_view>, Listings> by_name;
  for (const SavedKernel& kernel : saved) {
    by_name[{kernel.name, kernel.file}].push_back(&kernel);
  }
  for (const auto& [name, kernels] : by_name) {
    add(gpus.empty() ? first_listings(kernels) : Listings(), nullptr);
    std::ranges::for_each(gpus, [&](const Gpu& gpu) { add(listings_for(gpu, kernels), &gpu); });
  }
  sort_stably(rows, {}, &Row::saved);
  return rows;
}

void add_saved_report(const Input& input, const Blob& data, const ReportOptions& options,
                      Build& build) {
  const auto fail = [&](const char* code, const std::string& message) {
    build.diagnostics.push_back({Severity::error, code, shown_name(input), message});
  };
  try {
    SavedReport report = input.report ? saved_form(*input.report) : read_saved_report(data);
    if (!report.complete) {
      fail("incomplete_report", "this report was saved from an incomplete scan; save it again");
    } else if (report.shortened) {
      fail("incomplete_report", "this report lacks kernels; save it again without --top");
    } else if (report.kernels.empty()) {
      fail("no_kernels", "this report has no kernels");
    }
    std::vector<SavedLaunch> launches = migrate(report.kernels, options);
    const std::size_t earlier = build.saved.size();
    if (earlier == 0) {
      make_room(build.saved, launches.size(), options.scan.jobs);
    }
    KernelJoiner joiner(build.saved, launches.size());
    for (std::size_t row = 0; row < launches.size(); ++row) {
      joiner.add(std::move(report.kernels[row]), std::move(launches[row]));
    }
    if (!launches.empty() && !options.gpus.empty() &&
        saved_rows(std::span(build.saved).subspan(earlier), options.gpus).empty()) {
      fail("no_kernels", "this report has no code for the GPUs that were asked for");
    }
  } catch (const ReadError& error) {
    fail(error.code(), error.what());
  }
}

} // namespace warpfit::detail
