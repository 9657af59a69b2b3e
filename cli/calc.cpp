// `warpfit calc`.
#include "command.hpp"

#include "gpu/catalogue.hpp"
#include "plan/caveats.hpp"

namespace warpfit::cli {
namespace {

Outcome run_calc(const Arguments& arguments) {
  const ReportOptions asked = detail::report_options(arguments.request);
  if (asked.gpus.empty()) {
    throw Error("calc needs --gpu, as in: warpfit calc --gpu h100 --registers 64 --block 256");
  }
  const std::vector<Calculation> results =
      calc(asked.gpus, arguments.request.part<KernelOptions>(), asked.launch);
  Outcome outcome{[results](auto& options, auto& out) { write(results, options, out); }};
  detail::UncheckedTally unchecked;
  for (const Calculation& result : results) {
    unchecked.add(result.explanation.plan);
    const bool fits = result.explanation.plan.occupancy->launchable();
    outcome.status = fits ? outcome.status : answer_is_no;
  }
  outcome.diagnostics = unchecked.diagnostics(Severity::warning);
  detail::note_choices(asked.gpus, detail::figures_used(asked.launch), nullptr,
                       outcome.diagnostics);
  return outcome;
}

} // namespace

Command calc_command() {
  return {"calc",
          "A what-if from numbers, with no file",
          "",
          0,
          0,
          {Format::table, Format::json, Format::csv, Format::markdown},
          "  warpfit calc --gpu h100 --registers 72 --shared 16K --block 256 --grid 400\n"
          "  warpfit calc --gpu t4,a100,rtx4090 --registers 96 --dynamic-shared-per-thread 128\n"
          "  warpfit calc --gpu sm_90 --block 128 --blocks-per-sm 6 --charts\n"
          "  warpfit calc --gpu mi300x --vgprs 96 --agprs 32 --shared 8K --block 256\n",
          run_calc};
}

} // namespace warpfit::cli
