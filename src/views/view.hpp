// What the views of several commands share. A view says what a result is, to a `Page` for people
// and to a `ValueWriter` for programs. It leaves layout and escaping to them.
#pragma once

#include "names/labels.hpp"
#include "plan/caveats.hpp"
#include "render/document.hpp"
#include "support/escape.hpp"
#include "support/lists.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"
#include "vendor/backend.hpp"
#include "views/fields.hpp"

#include <warpfit/check.hpp>
#include <warpfit/diagnose.hpp>
#include <warpfit/diff.hpp>
#include <warpfit/fits.hpp>
#include <warpfit/sweep.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace warpfit::detail {

// The members of each result's JSON after `schema`, which Python takes without the text.

/// All but `kernels`, which are written from the parts that they share.
void write_members(const Report& report, ValueWriter& json);
void write_members(const Check& check, ValueWriter& json);
void write_members(const Diagnosis& result, ValueWriter& json);
void write_members(const Diff& diff, ValueWriter& json);
void write_members(const Fits& result, ValueWriter& json);
void write_members(const Profile& profile, ValueWriter& json);
void write_members(const ProfileDiff& diff, ValueWriter& json);
void write_members(const Sweep& result, ValueWriter& json);

// Small pieces of text: plan_text.cpp.

inline constexpr std::string_view how_to_give_size =
    "Give the real size with --block, or in warpfit.toml.";
inline constexpr std::string_view how_to_give_shared = ". Give it with --dynamic-shared";

/// What `assumptions_note` says of the dynamic shared memory, for a result that keeps no plans.
std::string no_shared_note();

/// "2 kernels", or "2 kernels with 5 launches".
std::string kernels_with_launches(Count kernels, Count launches);

/// Grouped, or `unknown`.
template <class Number>
std::string figure_text(const std::optional<Number>& value, const char* unknown = "?") {
  return value ? grouped(*value) : unknown;
}

/// Ends a list that was cut short: "7 more files; --format json lists them all."
std::string rest_text(Count count, std::string_view noun = "",
                      std::string_view how = "--format json lists them all");

/// "H100 SXM (sm_90, 132 SMs)".
std::string gpu_label(const Plan& plan);
/// Its error, or both of them: "cudaErrorInvalidConfiguration or cudaErrorInvalidValue".
std::string error_text(const Problem& problem);
/// For a guessed size: "assuming 256 threads per block (its launch bound)".
std::string guess_text(const Plan& plan);
/// "256", or "256?" for a guess.
std::string block_size_text(const Plan& plan);
/// "37.5%", coloured by how low it is; "fails" or "?".
Cell occupancy_cell(const Plan& plan);
/// The same, with the mark of its certainty.
Cell marked(const Cell& cell, Certainty certainty);
inline Cell marked_occupancy_cell(const Plan& plan) {
  return marked(occupancy_cell(plan), certainty_of(plan));
}
/// Explains those marks, as far as `plans` have them, and then says `how` to give the size.
std::string guess_legend(std::span<const Plan* const> plans, std::string_view how = "");
/// "3 blocks per SM, 24 of 64 warps, 37.5% occupancy", or "cannot launch (its error)". For a
/// guessed size, "at most 50% occupancy, assuming ...".
std::string verdict_text(const Plan& plan);
/// What stops the next block, or else why there is none.
std::string limit_text(const Plan& plan);
/// What to bear in mind about a kernel's figures: "provisional, compiled here".
std::string marks_of(const Kernel& kernel, const Plan& plan, bool with_origin = true);
/// Bytes, "≥64" for a lower bound, or on AMD registers. Empty for no spills, or unknown ones.
std::string spill_text(const Kernel& kernel);
/// "72 registers, 16,384 bytes of shared memory, 1 barrier".
std::string resources_text(const Kernel& kernel);
/// What to know before pasting launch bounds into a template. Empty for any other kernel.
std::string template_warning(const Kernel& kernel);

// One plan in depth: explain.cpp.

enum class ChartChoice : std::uint8_t { none, all };

/// The verdict, and its problems and caveats.
void write_verdict(const Plan& plan, Page& page);
void write_charts(const Explanation& explanation, ChartChoice choice, Page& page);
/// All but the assumptions, which a page states once for all of its plans. `kernel` adds the
/// `source_sections`.
void write_explanation(const Explanation& explanation, ChartChoice charts, Page& page,
                       const Kernel* kernel = nullptr);

/// Its fields, as members of the object that is open. Numbers have no identity.
void write_calculation(const Calculation& result, ValueWriter& out);

std::string clusters_text(const Explanation& explanation);
/// Labelled facts about a launch that works: its sizes, its grid, the whole GPU.
Table facts_table(const Explanation& explanation);
/// Where warpfit chose the block size, what the common ones give. Otherwise it has no rows.
Table common_sizes_table(const Explanation& explanation);
/// Its advice, without what a caveat says already.
std::vector<Advice> advice_to_show(const Explanation& explanation);

/// "src/blend.cu:7", without most of a long path.
std::string short_place(const SourceLine& place);

void write_launch_sites(const Kernel& kernel, const Explanation& explanation, Page& page);
/// Empty unless some of the plans' block sizes are from host code.
std::string host_code_note(const Report& report, std::span<const Plan* const> plans);

void write_register_peak(const Kernel& kernel, const Explanation& explanation, Page& page);
void write_shared_variables(const Kernel& kernel, const Explanation& explanation, Page& page);
void write_local_memory(const Kernel& kernel, const Explanation& explanation, Page& page);

/// A part of an explanation that points into the kernel's source. It may write nothing.
struct SourceSection {
  std::string_view title; ///< For the web page.
  void (*write)(const Kernel&, const Explanation&, Page&);
};
inline constexpr std::array source_sections{SourceSection{"Registers", write_register_peak},
                                            SourceSection{"Shared memory", write_shared_variables},
                                            SourceSection{"Local memory", write_local_memory}};

/// Each cause, and its cure.
void write_diagnosis(const Diagnosis& result, Page& page);

// Kernels with a sentence each, as `diff` and `check` list them: findings.cpp and sarif.cpp.

inline constexpr std::string_view see_records = "--format csv or json lists them all";

struct Finding {
  const Kernel* kernel = nullptr; ///< Null for one about the whole build.
  std::string gpu;
  std::string occupancy; ///< May be empty.
  std::string message;
};

struct FindingList {
  std::string title;
  std::size_t total = 0;  ///< How many there are.
  std::size_t listed = 0; ///< How many of them `at` can give.
  std::function<Finding(std::size_t)> at;
  bool folded = false;
  Style style = Style::strong;
};

struct FindingsPage {
  std::string heading;
  Style style = Style::strong;
  std::vector<FindingList> lists; ///< The most important first.
  std::vector<std::string> notes;
  std::span<const Diagnostic> diagnostics;
  std::size_t terminal_rows = 0; ///< The most of each list that a terminal gets.
  std::string_view how_to_see_all = see_records;
};

/// For a terminal, or as Markdown with as many findings as fit in a GitHub comment.
void write_findings(const FindingsPage& content, Page& page);

/// A changed, added or removed kernel. The side that lacks it is null.
struct DiffRow {
  std::string_view effect;
  const PlannedKernel* before = nullptr;
  const PlannedKernel* after = nullptr;
  const Change* change = nullptr;

  [[nodiscard]] const PlannedKernel* shown() const { return after != nullptr ? after : before; }
};
std::vector<DiffRow> diff_rows(const Diff& diff);

inline constexpr auto diff_counts =
    std::to_array<std::pair<const char*, std::size_t DiffCounts::*>>({
        {"regressed", &DiffCounts::regressed},
        {"unknown", &DiffCounts::unknown},
        {"improved", &DiffCounts::improved},
        {"neutral", &DiffCounts::neutral},
        {"added", &DiffCounts::added},
        {"removed", &DiffCounts::removed},
        {"unchanged", &DiffCounts::unchanged},
    });

/// The order in which to list them where there is no room for all.
std::vector<const CheckViolation*> worst_first(const std::vector<CheckViolation>& violations);

/// A SARIF 2.1.0 log, with a result of `level` (`error` or `warning`) for each violation, up to
/// the 25,000 that GitHub takes.
void write_sarif(const Check& check, std::string_view level, const Writer& out);
/// Says which violations it has no room for, if any.
std::optional<Diagnostic> sarif_cut(const std::vector<CheckViolation>& violations);

} // namespace warpfit::detail
