// Device files: TOML that describes one GPU. docs/reference/gpus.md gives the format.
#pragma once

#include "vendor/backend.hpp"

namespace warpfit::detail {

std::vector<DeviceLimit> device_limits(const Gpu& gpu);

/// A value as TOML writes it.
std::string limit_text(const DeviceLimit& limit);

/// Throws `Error`, naming the line and the key.
Gpu gpu_from_toml(const TomlValue& document);

} // namespace warpfit::detail
