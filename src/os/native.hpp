// What each system's folder gives to the code that all systems share.
#pragma once

#include "os/file.hpp"
#include "os/path.hpp"

#include <filesystem>

namespace warpfit::detail::os {

std::filesystem::path native_path(std::string_view path);
std::string text_of(const std::filesystem::path& path);

/// Larger transfers are split. macOS refuses 2 GiB in one call, and Windows counts in 32 bits.
inline constexpr std::size_t most_at_once = std::size_t{1} << 30U;

/// The file that runs under this path, if there is one.
std::optional<std::string> program_at(const std::string& path);
/// Renames `from`, even if `to` exists. Throws `std::system_error`.
void replace_file(const std::string& from, const std::string& to);
/// Removes a file or an empty folder. On POSIX it is safe in a signal handler, as is the next.
void remove_path(const char* path);
/// Removes every `Temporary`. The caller must then end the program.
void remove_temporaries();
/// A name that no other thread or process picks.
std::string unique_name();

} // namespace warpfit::detail::os
