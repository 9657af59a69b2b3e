// PTX has no register counts, so they come from compiling it with the local ptxas.
#pragma once

#include "io/files.hpp"
#include "os/process.hpp"
#include "support/limits.hpp"
#include "vendor/nvidia/backend.hpp"

namespace warpfit::detail {

/// The program that `option` names, or `usual` when that is empty. Throws `Error`, naming `flag`,
/// if `option` is given and is no program.
std::optional<std::string> find_tool(const char* flag, const std::string& option,
                                     const std::string& usual);
inline std::optional<std::string> find_ptxas(const std::string& option) {
  return find_tool("--ptxas", option, "ptxas");
}

/// What a sweep or a fatbin changes about a compile.
struct PtxasOptions {
  std::optional<int> register_cap;  ///< It overrides the kernels' launch bounds.
  std::vector<std::string> kernels; ///< Others may be left out, which saves their time.
  std::string stored; ///< `CodeEntry::ptxas_options`. Only those that shape the code are used.
};

/// The kernels of `ptx`, compiled for the GPU architecture `arch`, or for the PTX's own target when
/// that is empty. PTX that calls functions of another module gives provisional figures. Throws
/// `Error` with what ptxas said. May be called from several threads.
std::vector<Kernel> compile_ptx(const std::string& ptxas, std::string_view ptx,
                                const std::string& arch, const PtxasOptions& options = {});

/// The line of a compiler's output that gives the cause of its failure.
std::string first_error(std::string_view log);

/// One run of a compiler or of nvdisasm, in a new private folder that is removed at the end of the
/// scope.
class Compilation {
public:
  /// Writes `source` to `source_path()`. Throws `Error` if it cannot.
  explicit Compilation(std::string_view source);

  [[nodiscard]] const std::string& source_path() const { return source_.path(); }
  [[nodiscard]] const std::string& cubin_path() const { return cubin_.path(); }

  /// Runs the compiler in `folder`, and returns what it printed if it failed. Throws `Error` if it
  /// cannot start, is killed, or outlasts `seconds` or those in `WARPFIT_PTXAS_TIMEOUT`.
  [[nodiscard]] std::optional<std::string> run(const std::vector<std::string>& arguments,
                                               const std::string& folder = {},
                                               int seconds = 600) const;
  /// What it printed.
  [[nodiscard]] std::string output() const;

  /// The cubin's kernels, with the spills that only the log has in full. Throws `Error` if the
  /// cubin cannot be read.
  [[nodiscard]] std::vector<Kernel> kernels() const;

private:
  os::Temporary folder_{os::make_private_folder()};
  os::Temporary source_{folder_.path() + "/warpfit.ptx"};
  os::Temporary cubin_{folder_.path() + "/warpfit.cubin"};
  os::Temporary log_{folder_.path() + "/warpfit.log"};
};

} // namespace warpfit::detail
