// A report that is in memory, as if it had been saved and opened again.
#include "load/build.hpp"

namespace warpfit::detail {

SavedReport saved_form(const Report& report) {
  SavedReport saved{report.complete, report.matched > report.kernels.size()};
  saved.kernels.reserve(report.kernels.size());
  for (std::size_t index = 0; index < report.kernels.size(); ++index) {
    const Kernel& kernel = report.kernels[index];
    const Plan& plan = *report.plans[index];
    SavedRow& row = saved.kernels.emplace_back();
    static_cast<KernelResources&>(row.kernel) = kernel;
    row.kernel.name = kernel.name;
    row.kernel.file = kernel.file;
    row.kernel.code_bytes = kernel.code_bytes;
    row.kernel.toolkit = kernel.toolkit;
    row.kernel.source_file = kernel.source_file;
    row.kernel.source_line = kernel.source_line;
    row.gpu = plan.gpu;
    row.block_size_source = name_of(plan.block_size_source);
    row.assumptions.assign(plan.assumptions.begin(), plan.assumptions.end());
    row.observed = {plan.block_size, plan.dynamic_shared_bytes};
    if (plan.occupancy) {
      row.observed.blocks_per_sm = plan.occupancy->blocks_per_sm;
      row.observed.occupancy = plan.occupancy->fraction();
    }
  }
  return saved;
}

} // namespace warpfit::detail
