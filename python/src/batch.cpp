// Occupancy for arrays of kernels. The options are checked once, and then each element goes
// straight to the model. `warpfit.calc_batch` shapes the arrays.

#include "bindings.hpp"
#include "keywords.hpp"

#include "vendor/kernel_model.hpp"

#include <nanobind/ndarray.h>

#include <algorithm>
#include <array>
#include <cstdint>

namespace warpfit::python {
namespace {

template <class T>
using Array = nb::ndarray<T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// One option's value for each element; empty when all have the same.
class Column {
public:
  Column() = default;
  explicit Column(std::span<const std::int64_t> values) : values_(values) {}

  [[nodiscard]] Count at(std::size_t index, Count otherwise) const {
    return values_.empty() ? otherwise : values_[index];
  }
  [[nodiscard]] int int_at(std::size_t index, int otherwise) const {
    return detail::clamp_to_int(at(index, otherwise));
  }

private:
  std::span<const std::int64_t> values_;
};

struct Columns {
  Column registers, shared, barriers, launch_bound, vgprs, agprs, sgprs;
  Column block, dynamic_shared, dynamic_shared_per_thread;
};

struct Request : Columns {
  KernelOptions kernel;
  LaunchOptions launch;
};

constexpr auto columns = std::to_array<std::pair<std::string_view, Column Columns::*>>({
    {"registers", &Request::registers},
    {"shared", &Request::shared},
    {"barriers", &Request::barriers},
    {"launch_bound", &Request::launch_bound},
    {"vgprs", &Request::vgprs},
    {"agprs", &Request::agprs},
    {"sgprs", &Request::sgprs},
    {"block", &Request::block},
    {"dynamic_shared", &Request::dynamic_shared},
    {"dynamic_shared_per_thread", &Request::dynamic_shared_per_thread},
});

constexpr auto settings = std::to_array<std::string_view>(
    {"carveout", "cache_config", "no_opt_in", "wave_size", "cu_mode"});

/// The arrays in `keywords` must outlive the result.
Request read_request(const nb::dict& keywords, std::size_t size) {
  Request request;
  for (const auto [key, value] : keywords) {
    const std::string_view keyword = view_of(key);
    const auto column = std::ranges::find(columns, keyword, [](const auto& c) { return c.first; });
    Array<const std::int64_t> array;
    if (column == columns.end() && std::ranges::find(settings, keyword) == settings.end()) {
      reject_keyword("calc_batch", keyword);
    }
    if (!nb::try_cast(value, array, false) || !array.is_valid()) {
      set_keyword(request.kernel, request.launch, keyword, value);
    } else if (column == columns.end() || array.size() != size) {
      throw nb::type_error((std::string(keyword) + " takes one value for the whole batch").c_str());
    } else if (size > 0) {
      const std::span values(array.data(), size);
      request.*column->second = Column(values);
      // Whatever would refuse some value refuses the least or the greatest.
      std::int64_t least = values.front();
      std::int64_t most = least;
      for (const std::int64_t each : values) {
        least = std::min(least, each);
        most = std::max(most, each);
      }
      set_keyword(request.kernel, request.launch, keyword, nb::int_(least));
      set_keyword(request.kernel, request.launch, keyword, nb::int_(most));
    }
  }
  return request;
}

void set_own_figures(nvidia::Kernel& kernel, const nvidia::Architecture& /*arch*/,
                     const Request& request, std::size_t index) {
  kernel.barriers = request.barriers.int_at(index, kernel.barriers);
}

void set_own_figures(amd::Kernel& kernel, const amd::Architecture& arch, const Request& request,
                     std::size_t index) {
  kernel.sgprs = request.sgprs.int_at(index, kernel.sgprs);
  if (request.kernel.vgprs) {
    kernel.vgprs = request.vgprs.int_at(index, *request.kernel.vgprs);
    kernel.agprs = request.agprs.int_at(index, request.kernel.agprs.value_or(0));
    kernel.registers = amd::total_vgprs(arch, kernel.vgprs, kernel.agprs);
  }
}

struct Results {
  std::span<std::int32_t> blocks_per_sm;
  std::span<std::int32_t> warps_per_sm;
  std::span<double> occupancy;
};

template <class Architecture, class ModelKernel>
[[gnu::flatten]] void compute(const Architecture& shared_arch, ModelKernel kernel,
                              const Request& request, const Results results) {
  // No store to the results can change a copy.
  const Architecture arch = shared_arch;
  const Columns given = static_cast<const Columns&>(request);
  const LaunchOptions& launch = request.launch;
  const int usual_block = detail::clamp_to_int(volume(launch.block.value()));
  const int usual_registers = request.kernel.registers.value_or(ModelKernel().registers);
  const Count usual_dynamic = launch.dynamic_shared.value_or(0);
  const Count usual_per_thread = launch.dynamic_shared_per_thread.value_or(0);
  for (std::size_t i = 0; i < results.occupancy.size(); ++i) {
    kernel.registers = given.registers.int_at(i, usual_registers);
    kernel.static_shared_bytes = given.shared.at(i, kernel.static_shared_bytes);
    kernel.launch_bound = given.launch_bound.int_at(i, kernel.launch_bound);
    set_own_figures(kernel, arch, request, i);
    const int block = given.block.int_at(i, usual_block);
    const Count fixed = given.dynamic_shared.at(i, usual_dynamic);
    const Count per_thread = given.dynamic_shared_per_thread.at(i, usual_per_thread);
    const Occupancy result =
        occupancy(arch, kernel, block,
                  per_thread == 0 ? fixed : detail::DynamicShared{fixed, per_thread}(block));
    results.blocks_per_sm[i] = result.blocks_per_sm;
    results.warps_per_sm[i] = result.warps_per_sm;
    results.occupancy[i] = result.fraction();
  }
}

void calc_batch(nb::handle gpu_argument, const nb::dict& keywords,
                const Array<std::int32_t>& blocks, const Array<std::int32_t>& warps,
                const Array<double>& fractions) {
  const std::shared_ptr<const Gpu> gpu = gpu_from(gpu_argument);
  const std::size_t size = std::min({blocks.size(), warps.size(), fractions.size()});
  const Request request = read_request(keywords, size);
  if (size == 0) {
    return;
  }
  if (!request.launch.block || request.launch.dynamic_shared_for) {
    throw nb::type_error("calc_batch() needs block, and takes no function for dynamic_shared");
  }
  if (request.launch.block->z > 1) {
    throw Error("--block: calc_batch takes a number of threads, not three dimensions");
  }
  const Kernel kernel = describe_kernel(*gpu, request.kernel);
  plan(kernel, gpu.get(), request.launch); // Throws for the other vendor's options.

  const detail::KernelModel model(gpu->limits, kernel, request.launch);
  const Results results{{blocks.data(), size}, {warps.data(), size}, {fractions.data(), size}};
  const nb::gil_scoped_release unlocked;
  std::visit([&](const auto& own) { compute(own.arch, own.kernel, request, results); }, model.own);
}

} // namespace

void bind_batch(nb::module_& module) { module.def("calc_batch", calc_batch); }

} // namespace warpfit::python
