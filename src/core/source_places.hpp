// Source lines, for the messages of findings.
#pragma once

#include <warpfit/kernel.hpp>

#include <map>
#include <string>

namespace warpfit::detail {

/// Bytes of spill stores by line: `blend.cuh:4`, without a folder, which two builds need not share.
/// In the kernel's own file it is `blend.cu:+10`, from the kernel, so an edit above moves nothing.
using SpillStores = std::map<std::string, Count>;

/// Empty without line tables.
SpillStores spill_stores_of(const Kernel& kernel);

/// "src/blend.cu:7", where the kernel is defined. Empty without line tables.
std::string definition_place(const Kernel& kernel);

/// "most at src/blend.cu:17 (64) and src/blend.cu:11 (36)": the lines with the most bytes of spill
/// stores. Empty without line tables.
std::string spilling_lines(const Kernel& kernel);

/// The same for the lines that gained, or as above where the older build's lines are not known.
/// `older` is what a baseline saved of `before`, or else its `spill_stores_of`.
std::string gaining_lines(const Kernel& before, const SpillStores& older, const Kernel& after);

} // namespace warpfit::detail
