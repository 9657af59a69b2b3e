// Paths, pipes and the environment.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace warpfit::detail {

/// Empty if it is not set.
std::string_view environment(const char* name);

/// Absolute, and without links as far as it exists.
std::filesystem::path resolved(const std::string& path);

/// False unless both exist.
bool is_inside(const std::string& folder, const std::string& path);

/// Waits for some bytes, and returns how many: none only at the end. Throws `ReadError`.
std::size_t read_from(int descriptor, std::span<std::byte> output);

} // namespace warpfit::detail
