// Small pieces of text about a plan that several views share.
#pragma once

#include "output/page.hpp"

#include <warpfit/plan.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpfit::detail {

/// Goes with launch bounds that are offered for an instance of a template.
inline constexpr std::string_view template_bounds_text =
    "Bounds hold for every instance of the template: if others run with larger blocks, make them "
    "depend on its parameters.";

/// Grouped, or "?" when unknown.
template <class Number>
std::string figure_text(const std::optional<Number>& value);

/// "H100 SXM (sm_90, 132 SMs)".
std::string gpu_label(const Plan& plan);

/// Its error, or both of them: "cudaErrorInvalidConfiguration or cudaErrorInvalidValue".
std::string error_text(const Problem& problem);

/// Whether it has a block size, which warpfit chose.
bool has_guessed_size(const Plan& plan);
/// For such a plan: "assuming 256 threads per block (its launch bound)".
std::string guess_text(const Plan& plan);

/// How far an occupancy can be trusted, the most first.
enum class Certainty : std::uint8_t {
  known,
  ceiling, ///< At a guessed block size, which no other beats.
  guess,   ///< At a guessed block size, which another beats.
};
Certainty certainty_of(const Plan& plan);
/// What stands before the figure: nothing, "≤" or "~".
std::string mark_of(Certainty certainty);

/// "256", or "256?" for a guess.
std::string block_size_text(const Plan& plan);
/// `occupancy_cell`, with its mark.
Cell marked_occupancy_cell(const Plan& plan);
/// Explains those marks, as far as `plans` have them. Empty if none has.
std::string guess_legend(std::span<const Plan* const> plans);
inline constexpr std::string_view how_to_give_size =
    "Give the real size with --block, or for each kernel in warpfit.toml.";

/// "3 blocks per SM, 24 of 64 warps, 37.5% occupancy", or "cannot launch (its error)". For a
/// guessed size, "at most 50% occupancy, assuming ...".
std::string verdict_text(const Plan& plan);

/// "37.5%", coloured by how low it is; "fails" or "?".
Cell occupancy_cell(const Plan& plan);

/// What stops the next block, or else why there is none.
std::string limit_text(const Plan& plan);

/// What to bear in mind about a kernel's figures: "provisional, compiled here".
std::string marks_of(const Kernel& kernel, const Plan& plan);

/// Bytes, "≥64" for a lower bound, or on AMD registers; nothing when there are no spills or they
/// are unknown.
std::string spill_text(const Kernel& kernel);

/// Those of `Plan::assumptions` that a note under the figures should name.
std::vector<std::string_view> assumptions_to_tell(const Plan& plan);

/// What was taken for one of `Plan::assumptions`: "no dynamic shared memory".
std::string assumption_text(std::string_view assumption, Vendor vendor);

} // namespace warpfit::detail
