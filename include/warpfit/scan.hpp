// Bytes to kernels: finds the GPU code in files and containers. Nothing in an input is ever run.
#pragma once

#include <warpfit/error.hpp>
#include <warpfit/kernel.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpfit {
namespace detail {
class KernelPool;
}

struct Report;

/// Something to read: a file, a folder, `-` for standard input, or bytes in memory.
struct Input {
  std::string path; ///< With `bytes`, only the name to show.
  /// When set, read instead of `path`. The caller keeps the bytes alive during the scan.
  std::optional<std::span<const std::byte>> bytes;
  std::string metadata = {}; ///< With `bytes`: the JSON that a Triton cache keeps beside them.
  /// Internal: for `diff` and `check`, read as its JSON would be. `bytes` is set, and empty.
  std::shared_ptr<const Report> report = nullptr;
};

enum class CodeKind : std::uint8_t {
  binary,   ///< A cubin or an AMD code object, or a log's account of one.
  ptx,      ///< Compiled by the driver at load time.
  lto_ir,   ///< Compiled at link time.
  bitcode,  ///< LLVM bitcode for AMD, compiled at link time.
  obscured, ///< Not decoded.
  tile_ir,  ///< Compiled by the driver at load time. Its kernels are not listed.
};

/// One build of some code, as its container's header describes it.
struct CodeEntry {
  std::string arch; ///< As in `Kernel::arch`; PTX for `compute_90a` is `sm_90a`.
  CodeKind kind = CodeKind::binary;
  Count stored_bytes = 0;
  int ptx_major = 0; ///< The PTX ISA version; 0 for other kinds.
  int ptx_minor = 0;
  /// Internal: what a fatbin stores for the driver to compile this PTX with. Untrusted text.
  std::string ptxas_options = {};
  /// Internal: the first release whose driver reads it in the form that it is stored in, if that
  /// matters.
  std::string min_driver = {};
};

/// The builds that a driver chooses between: a fatbin, an offload bundle, or one bare binary.
struct CodeUnit {
  std::string file;
  Vendor vendor = Vendor::nvidia;
  std::vector<CodeEntry> entries;
  bool bare =
      false; ///< Internal: one binary or PTX file, or a log: its other builds are in other units.
  bool prelink =
      false; ///< Internal: an object's code from before linking; see `ScanOptions::prelink`.
  std::string package = {};  ///< What installed its file; see `ScanOptions::packages`.
  std::string platform = {}; ///< In an image that has several: `linux/arm64`.
};

struct ScanOptions {
  int jobs = 0;         ///< Threads; 0 is one per core. The result never depends on it.
  bool shallow = false; ///< Read only the standard fatbin sections.

  /// Also read the copies of its objects' code that a device-linked file keeps. The driver links
  /// those again for a GPU that has no cubin.
  bool prelink = false;

  /// Which of a unit's entries to decode: one flag per entry. Unset: every binary, and no PTX.
  /// Chosen PTX goes to `compile_ptx`. May be called from several threads.
  std::function<std::vector<bool>(const CodeUnit&)> select;

  /// Turns the text of a chosen PTX entry into its kernels, or throws `Error`. Unset: PTX is only
  /// counted. May be called from several threads.
  std::function<std::vector<Kernel>(std::string_view ptx, const CodeEntry&)> compile_ptx;

  /// Shown each decoded cubin that has kernels, whole and expanded, with those kernels. The bytes
  /// last only for the call. An `Error` from it becomes a diagnostic. May be called from several
  /// threads.
  std::function<void(std::span<const std::byte> binary, std::span<const Kernel> kernels)>
      inspect_binary;

  /// Told of progress, one call at a time, from any thread. The total can grow as containers open.
  std::function<void(Count done_bytes, Count total_bytes)> progress;
  std::string exclude; ///< An RE2 expression: files and members whose path it matches are not read.

  /// Name each unit's package, from the metadata of pip, conda and dpkg in the same input.
  bool packages = false;
  /// Internal: told how many PTX modules have gone to ptxas so far, as each does. Called as
  /// `progress` is.
  std::function<void(Count modules)> compiling = {};
  /// Internal: shown each undamaged fatbin whole, as a driver takes it, whatever `select` chooses.
  /// Otherwise as `inspect_binary`.
  std::function<void(std::span<const std::byte> fatbin, const CodeUnit&)> inspect_fatbin = {};

  bool no_host_launches = false; ///< Leave host code unread, as `shallow` does too.
  /// Whether to look for the launches of the kernel with this stored name. Unset: of every kernel.
  /// May be called from several threads.
  std::function<bool(std::string_view name)> wants_launches = {};
  /// Internal: for `fits`. The kernels go here and not to `Scan::kernels`. Their spills, uncounted
  /// stacks and source lines are not read, since none of those refuses a launch.
  std::shared_ptr<detail::KernelPool> pool = {};
};

struct Scan {
  bool complete = true;        ///< False when any diagnostic is an error.
  std::vector<Kernel> kernels; ///< In the order of the inputs, and of the bytes within each.
  std::vector<CodeUnit> units; ///< With every entry, decoded or not.
  std::vector<Diagnostic> diagnostics;
  /// Internal: with `ScanOptions::packages`, a unit without entries for each package that ships a
  /// compiler or kernels' sources.
  std::vector<CodeUnit> compilers = {};
};

/// Reads every input. A missing, foreign or damaged one is a diagnostic, not an exception, and
/// does not stop the others.
Scan scan(std::span<const Input> inputs, const ScanOptions& options = {});

} // namespace warpfit
