// A report's tables. One line can stand for several of the report's rows: a kernel on each of
// several GPUs, or a template's instances. It then shows ranges.
#pragma once

#include "views/view.hpp"

namespace warpfit::detail {

struct ReportRow {
  const Kernel* kernel;
  const Plan* plan;
  std::size_t gpu; ///< An index into the options' GPUs; 0 if there are none.
  bool is_further_launch;
};

/// The worst first. Never empty.
using KernelLine = std::vector<ReportRow>;
using KernelLines = std::vector<KernelLine>;

/// In the order for people. `group` folds each template's instances.
KernelLines kernel_lines(const Report& report, bool group);

struct Instances {
  Count kernels = 0;
  Count launches = 0;
};

/// The most that any one GPU has in the line.
Instances instances_in(const KernelLine& line);

/// The distinct plans behind `lines`.
std::vector<const Plan*> plans_of(const KernelLines& lines);

/// Every column that says something. Adds to `notes` what its cells call for. Requires a line.
Table kernel_table(const Report& report, const KernelLines& lines, std::vector<std::string>& notes);

/// A row for each architecture, or for each GPU when there are several.
Table summary_table(const Report& report, std::size_t most_limiters);

/// "24 kernels in demo.fatbin: 2 cannot launch". Requires at least one.
std::string opening_line(const Report& report);

void write_report_json(const Report& report, JsonWriter& document);
void write_report_csv(const Report& report, const Writer& out);

} // namespace warpfit::detail
