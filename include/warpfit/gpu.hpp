#pragma once

#include <warpfit/kernel.hpp>
#include <warpfit/model/amd_architecture.hpp>
#include <warpfit/model/nvidia_architecture.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace warpfit {

enum class GpuKind : std::uint8_t {
  product,      ///< A card by name.
  architecture, ///< Limits alone, with no multiprocessor count.
  generic,      ///< A preset that describes no real hardware.
  custom,       ///< A device file, or the caller's own figures.
  local,        ///< A card in this machine, as its driver describes it.
};

/// The hardware that a plan is made for.
struct Gpu {
  std::string name; ///< `H100 SXM`; for an architecture, the same as `arch`.
  /// `sm_90`, `gfx942`, with any suffix that was asked for (`sm_90a`, `gfx90a:xnack+`). Empty for
  /// a preset, and for a device file that names none: such a GPU takes any of its vendor's code.
  std::string arch;
  GpuKind kind = GpuKind::custom;
  std::variant<nvidia::Architecture, amd::Architecture> limits;
  std::optional<int> sm_count; ///< On AMD, compute units; a plan in WGP mode counts pairs of them.
  std::optional<double> peak_bandwidth_gbps;
  std::vector<int> gpc_sizes; ///< Multiprocessors in each GPC; empty when unknown.
  Provenance provenance = Provenance::user;
  std::string source;               ///< Where the figures come from.
  std::vector<std::string> aliases; ///< Other names that find it, such as `nvidia-smi`'s.
  std::string note;                 ///< Says which variant was taken for a shared name.
  std::string driver = {};      ///< For a local card, its driver's version, as `--driver` takes it.
  std::string shared_name = {}; ///< Internal: the name that found it, if variants share that.

  [[nodiscard]] Vendor vendor() const {
    return std::holds_alternative<amd::Architecture>(limits) ? Vendor::amd : Vendor::nvidia;
  }
};

/// Every product, then every architecture, then the generic presets.
const std::vector<Gpu>& known_gpus();

/// What `--gpu` takes: a product, an architecture, a preset, a device `.toml`, or `local[:N]`,
/// which alone loads the driver. Case, spaces and dashes do not matter. Throws `Error`, with near
/// matches, for an unknown or ambiguous name.
Gpu find_gpu(std::string_view name);

/// The text of a device file that describes `gpu`.
std::string device_file_text(const Gpu& gpu);

} // namespace warpfit
