// What `warpfit diagnose` prints.
#include "views/view.hpp"

namespace warpfit {
namespace detail {
namespace {

using Found = ErrorFinding;
constexpr auto error_finding_table = std::to_array<Field<Found>>({
    field<Found, &Found::code>("code", "The kind of error."),
    field<Found, &Found::cause>("cause", "Why it happened."),
    field<Found, &Found::cure>("cure", "What to do."),
    field<Found, unless_empty<&Found::gpu>>("gpu", "The GPU that the answer is for."),
    field<Found, unless_empty<&Found::kernel>>("kernel", "From a compiler's log in the text."),
    field<Found, &Found::needed>("needed", "The bytes, threads or columns that were asked for."),
    field<Found, &Found::limit>("limit", "The most that there can be."),
    field<Found, &Found::built_for>("built_for", "The targets that the text lists."),
    field<Found, unless_empty<&Found::driver>>("driver", "The CUDA release of the driver."),
    field<Found, unless_empty<&Found::toolkit>>("toolkit", "The one that built the code."),
});

} // namespace

void write_diagnosis(const Diagnosis& result, Page& page) {
  for (const Found& finding : result.findings) {
    page.gap();
    page.paragraph(finding.cause, Style::strong);
    for (const Message& step : finding.steps) {
      page.item(step);
    }
  }
}

void write_members(const Diagnosis& result, ValueWriter& json) {
  write_scan_status(result.complete, result.diagnostics, json);
  json.objects("findings", result.findings,
               [&](const Found& one) { json.members(error_finding_table, one); });
}

} // namespace detail

void write(const Diagnosis& result, const OutputOptions& options, const Writer& out) {
  using namespace detail;
  write_document({.what = "a diagnosis",
                  .page = [&](Page& page) { write_diagnosis(result, page); },
                  .json = [&](JsonWriter& json) { write_members(result, json); },
                  .json_depth = 3},
                 options, out);
}

} // namespace warpfit
