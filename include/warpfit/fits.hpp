// Which GPUs a build runs on, and what stops the others: `warpfit fits`.
#pragma once

#include <warpfit/output.hpp>
#include <warpfit/plan.hpp>
#include <warpfit/scan.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpfit {

class Config;
class RecordedLaunches;

/// Each member is the command-line flag of the same name.
struct FitsOptions {
  /// Empty: the config's GPUs, or else a spread of current ones from each vendor that has code.
  std::vector<Gpu> gpus;
  LaunchOptions launch;
  std::shared_ptr<const Config> config;
  std::string kernel; ///< An RE2 expression: only the kernels that it matches count.
  bool allow_partial = false;
  ScanOptions scan; ///< Its `select` and `compile_ptx` are not used.
  /// From 0 to 1: every library must have code for this share of its kernels, whatever
  /// `allow_partial` says.
  std::optional<double> min_coverage = {};
  /// `12.8`, or a driver's own number. Empty: a local GPU's, and otherwise none is checked.
  std::string driver = {};
  std::shared_ptr<const RecordedLaunches> launches; ///< From `load_launches`.
  std::string built_for = {}; ///< A list of targets, which is judged in place of any input.
};

/// How much of a build a GPU can load.
enum class Coverage : std::uint8_t {
  native,  ///< All of it, as machine code.
  jit,     ///< All of it, but some only by compiling PTX as the program starts.
  partial, ///< Some kernels have nothing that it can load.
  missing, ///< None of it.
};

/// The kernels of one file that have no code for a GPU.
struct Gap {
  std::string file;
  std::vector<std::string> built_for; ///< What they do have: `sm_90a`, or `compute_90` for PTX.
  std::vector<std::string> kernels;   ///< Stored names, each once.
};

/// A kernel that has code for a GPU, but that fails to launch there.
struct Unlaunchable {
  Kernel kernel; ///< If it is PTX, it has only its name and bounds: it fails with any registers.
  Plan plan;
  bool is_repeat = false; ///< Internal: an earlier entry is another launch of the same kernel.
};

/// One file that has code from a GPU's vendor. Kernels are counted by distinct name.
struct LibraryFit {
  std::string file;
  std::string package; ///< Empty if no metadata names one.
  Coverage code = Coverage::missing;
  double coverage = 0; ///< The share of its kernels that have code, from 0 to 1.
  Count distinct_kernels = 0;
  Count kernels_without_code = 0;
  Count placeholder_count = 0; ///< Kernels whose code for the GPU is only a stub.
  std::string min_cuda_driver; ///< For the code that the GPU loads. Empty if unknown.
  bool driver_too_old = false;
  bool passed = false; ///< It gives its package no reason to fail.
};

/// Why a package fails, or is not judged.
enum class FitCause : std::uint8_t {
  no_code,
  older_targets, ///< A part of a library was built with an older list of targets than the rest.
  driver_too_old,
  driver_too_new, ///< The driver no longer supports the GPU.
  cannot_launch,
  compiles_at_run_time,
};

/// The verdict on one package. A file that is in no package is its own.
struct PackageFit {
  std::string name;
  std::optional<bool> passed = {}; ///< Empty if it was not judged.
  std::optional<FitCause> cause = {};
  std::string message = {}; ///< What stops it, or else what to know about it. May be empty.
  std::string cure = {};
  std::vector<std::string> optional_without_code = {}; ///< Libraries that it runs without.
  std::string min_cuda_driver = {}; ///< The least with which it passes. Empty if unknown.
  /// Internal: the parts of `cure`. The first is like "CUDA 12.8 or later", or is empty.
  std::string toolkit = {};
  Message advice = {};
  Count kernels_for_other_gpus = 0; ///< Internal: the gaps that were taken to be by design.
};

/// The members are the JSON fields of the same names.
struct GpuFit {
  Gpu gpu;
  Coverage code = Coverage::missing;
  bool passed = false;
  std::vector<std::string> loads; ///< The builds that it would load, named as in `Gap::built_for`.
  Count kernel_count = 0;         ///< Kernels that have code for it.
  Count jit_kernel_count = 0;     ///< Those among them that it has to compile first.
  std::string ptx_version;        ///< The newest PTX that it would load: `8.7`. Empty if none.
  /// The first CUDA whose driver runs all that it would load: `12.8`. Empty if unknown.
  std::string min_cuda_driver;
  std::string flag;      ///< The compiler flag that would give it machine code, if it needs one.
  std::vector<Gap> gaps; ///< Only in code from its own vendor.
  std::vector<Unlaunchable> unlaunchable;
  double coverage = 0; ///< The share of distinct kernels that have code, from 0 to 1.
  /// Without the bare binaries that have a better alternative for this GPU.
  std::vector<LibraryFit> libraries = {};
  Count distinct_kernels = 0;
  Count kernels_without_code = 0;
  Count placeholder_count = 0;
  std::vector<std::string> placeholders = {}; ///< Their stored names.
  bool driver_too_old = false;
  std::string driver = {}; ///< The CUDA version of the driver that was checked. Empty if none was.
  std::vector<PackageFit> packages = {};
  std::string platform = {}; ///< In an image that has several, each has a fit for each GPU.
};

/// The room that one kind of code for one architecture takes, as its fatbins or bundles store it.
struct StoredCode {
  std::string arch;
  CodeKind kind = CodeKind::binary;
  Count entries = 0;
  Count stored_bytes = 0;
};

struct Fits {
  bool complete = true; ///< False when any diagnostic is an error.
  bool passed = false;  ///< It is complete, and every GPU passed; in an image, on one platform.
  std::vector<Diagnostic> diagnostics;
  std::vector<GpuFit> gpus; ///< Empty when there was no code to judge.
  std::vector<StoredCode> stored;
  /// Has `dynamic_shared_bytes` if some kernel was checked with none because nothing gave a size.
  std::vector<std::string_view> assumptions;
  std::optional<double> min_coverage = {}; ///< What was asked for, by the options or the config.
};

/// Scans `inputs` and judges them for each GPU. Nothing is compiled. Throws `Error` for a bad
/// option; trouble with an input is a diagnostic.
Fits fits(std::span<const Input> inputs, const FitsOptions& options = {});

/// What `warpfit fits` prints: a table, JSON, CSV, Markdown or HTML.
void write(const Fits& result, const OutputOptions& options, const Writer& out);

std::string_view name_of(Coverage coverage);
std::string_view name_of(FitCause cause);

} // namespace warpfit
