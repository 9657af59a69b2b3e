// How much of a build a GPU can load, and the verdict on each package.
#pragma once

#include "load/build.hpp"
#include "load/selection.hpp"

#include <map>
#include <set>

namespace warpfit::detail {

using Parts = std::vector<const Part*>;
using Units = std::span<const CodeUnit* const>;

// The whole build: coverage.cpp.

/// All of a fit but its `unlaunchable`, its `packages`, its verdicts and what depends on a driver.
GpuFit coverage_of(std::span<const Part> parts, const Gpu& gpu);

/// The names of what `units` are built for: machine code before PTX, each from the oldest on.
std::vector<std::string> builds_in(Units units);

/// Every entry of every unit, summed by architecture and kind.
std::vector<StoredCode> stored_code(std::span<const CodeUnit> units);

// Each library: libraries.cpp.

/// What a GPU gets from one file, or from several that count as one.
struct Library {
  Library(Parts its_parts, const Gpu& gpu);

  Parts parts;
  PartKernels loaded;  ///< One for each name, in the order of their numbers.
  PartKernels lacking; ///< Likewise.
  /// Code whose kernels have no known names counts as one kernel in these two.
  Count covered = 0, whole = 0;
  bool compiles = false;
  std::string toolkit;             ///< The newest that built any of it.
  std::string driver;              ///< The least that runs all that it loads. Empty if unknown.
  std::string driver_for_binaries; ///< The same for its machine code alone.
  bool driver_is_known = true;     ///< False if some PTX is newer than the tables.
  /// The kernels that the driver has to compile, by the least driver that can.
  std::map<std::string, PartKernels> compiled_by;

  [[nodiscard]] const CodeUnit& unit() const { return *parts.front()->unit; }
  [[nodiscard]] bool is_bare() const;
  [[nodiscard]] double share() const;
};

/// A library for each name that `name_of` gives to a unit, in the order of the parts.
std::vector<Library> libraries_of(const Parts& parts, const Gpu& gpu,
                                  std::string_view (*name_of)(const CodeUnit&));

inline std::string_view file_name(const CodeUnit& unit) { return unit.file; }

/// Makes one library of all that are bare binaries, since a kernel may have several such files.
void pool_bare_binaries(std::vector<Library>& libraries, const Gpu& gpu);

/// Sets a fit's `libraries`, and what is summed from them. It has its `gpu`.
void count_libraries(std::span<const Part> parts, GpuFit& fit);

/// Whether a share is at least `least`, whatever the rounding of either.
bool reaches_share(double share, double least);

/// Whether a partial GPU passes `check`. `min_coverage` decides, if there is one.
bool allows_gaps(const GpuFit& fit, std::optional<double> min_coverage, bool allow_partial);

// Each package: packages.cpp.

struct PackageQuery {
  std::optional<double> min_coverage; ///< If set, it takes the place of the rules about gaps.
  bool allow_partial = false;
  std::string driver;   ///< As `--driver` takes it.
  bool is_list = false; ///< The code stands for a list of targets, which anybody may have built.
  std::set<std::string_view> not_judged = {}; ///< The packages that compile at run time.
  /// Units of other vendors' code. A package that has only such code fails.
  std::vector<const CodeUnit*> foreign = {};
};

/// What stops a package or, without a cause, what to know about it.
struct Fault {
  std::optional<FitCause> cause;
  std::string message;
  Message cure = {};
  Parts parts = {};           ///< Those that are to blame.
  std::string toolkit = {};   ///< From `toolkit_for`, if the cure is to build it again.
  std::string moot_from = {}; ///< For a remark: the driver from which it no longer holds.
};

/// Sets a fit's `packages`, its `driver` and every verdict. Names what could not be checked.
void judge_packages(std::span<const Part> parts, const PackageQuery& query, GpuFit& fit,
                    std::vector<Diagnostic>& diagnostics);

// What is judged: scope.cpp.

/// The packages that ship a compiler or kernels' sources, and no library of their own kernels.
std::set<std::string_view> compiled_at_run_time(const Build& build,
                                                std::span<const BriefKernel> kernels,
                                                std::span<const Gpu> gpus,
                                                std::string_view platform);

/// The units that a verdict can rest on. Compilers such as Triton ship their device libraries as
/// bitcode. Beside code that runs, such a file is no build for any GPU.
std::vector<const CodeUnit*> judged_units(const Build& build, const PackageQuery& query,
                                          std::string_view platform);

/// Leaves out the GPUs that any verdict would mislead about. `named` says that the user chose them.
void drop_unanswerable(Units units, bool named, std::vector<const Gpu*>& gpus,
                       std::vector<Diagnostic>& diagnostics);

/// For code whose GPUs a later link decides.
void warn_of_unlinked(Units units, std::vector<Diagnostic>& diagnostics);

// Launches: launchable.cpp.

/// Sets a fit's `unlaunchable`. `rows` are in the order of their kernels' addresses.
void check_launches(std::span<const Part> parts, std::span<const Row> rows, GpuFit& fit,
                    Fits& result);

// Drivers and toolkits: releases.cpp.

struct DriverVerdict {
  std::string least; ///< The least driver with which the libraries pass. Empty if unknown.
  std::optional<Fault> fault = {};
  std::optional<Diagnostic> unchecked = {};
};

/// For one package's libraries that have code. `typed` is as `--driver` takes it, and may be empty.
/// Less than `spare_share` of their kernels may be PTX that the driver cannot compile.
DriverVerdict judge_driver(std::span<const Library> libraries, const Gpu& gpu,
                           std::string_view typed, double spare_share);

/// "CUDA 12.8 or later", if `toolkit` cannot build for the GPU, or is unknown and may not.
std::string toolkit_for(const Gpu& gpu, std::string_view toolkit);

} // namespace warpfit::detail
