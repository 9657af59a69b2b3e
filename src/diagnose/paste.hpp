// Pasted text, and the answers to the errors in it.
#pragma once

#include "read/log/log.hpp"

#include <warpfit/diagnose.hpp>

namespace warpfit::detail {

/// A text without colours, prefixes and a terminal's line breaks, and what it says of a machine.
struct Paste {
  Paste(std::string_view bytes, const DiagnoseOptions& options);

  /// They point into this.
  [[nodiscard]] std::vector<LineParts> matches(std::string_view pattern) const;

  /// The GPU, if the text leaves no doubt which.
  [[nodiscard]] const Gpu* gpu() const { return gpus.size() == 1 ? gpus.data() : nullptr; }

  std::string text;
  Vendor vendor = Vendor::nvidia;
  std::vector<Gpu> gpus; ///< One for each architecture.
  std::string driver;    ///< As the CUDA release that it came with.
  std::string toolkit;
  std::string targets;          ///< As `--built-for` takes them.
  std::string_view target_flag; ///< How the build that listed them takes another, if one did.
  bool lists_pytorch = false;   ///< They are PyTorch's own.
};

// Each completes a finding, in no_code.cpp. `what` is the `detail` of the message's row.
void explain_no_code(const Paste& paste, std::string_view what, ErrorFinding& finding);
void explain_refused_target(const Paste& paste, std::string_view target, ErrorFinding& finding);
void explain_old_ptxas(const LineParts& parts, ErrorFinding& finding);
void explain_old_driver(const Paste& paste, std::string_view what, ErrorFinding& finding);

/// The text of `input`, if it is a small file that has an error from running a program.
std::optional<std::string> error_text_in(const Input& input);

/// Those of a compiler's log in the text.
std::vector<Kernel> logged_kernels(std::string_view text);

} // namespace warpfit::detail
