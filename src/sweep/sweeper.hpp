// The steps of a sweep, whatever compiles them.
#pragma once

#include "core/diagnostics.hpp"
#include "load/build.hpp"
#include "names/stable.hpp"
#include "plan/planner.hpp"

#include <warpfit/sweep.hpp>

namespace warpfit::detail {

/// What one compile asks of the compiler.
struct RegisterLimit {
  int cap = 0;
  std::string attribute; ///< The same as source. Empty for PTX, which takes the cap.

  auto operator<=>(const RegisterLimit&) const = default;
};

/// One source file or PTX module, for one architecture.
struct SweepSubject {
  bool from_source = false;
  std::vector<Kernel> kernels; ///< Those to sweep, compiled as they are written.
  /// At least the kernels of these names. Throws `Error`. May be called from several threads.
  std::function<std::vector<Kernel>(const RegisterLimit&, const std::vector<std::string>&)> compile;
};

/// Adds a sweep of each of the subject's kernels to `result`.
void sweep_subject(const SweepSubject& subject, const Gpu& gpu, const SweepOptions& options,
                   Sweep& result);

} // namespace warpfit::detail
