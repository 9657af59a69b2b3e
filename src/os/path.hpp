// A path is UTF-8 text with `/` between its parts, on every system. These are the only functions
// that hand one to std::filesystem, which would read it in a code page on Windows.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace warpfit::detail::os {

// These go by the text alone.

/// Also true of `C:/src` on any system, as a file from Windows can hold such a path.
bool is_absolute(std::string_view path);
/// Without its last part. A root stays as it is, and a name alone gives nothing.
std::string folder_of(std::string_view path);
/// `name` itself if that is absolute, or `folder` is empty.
std::string path_in(std::string_view folder, std::string_view name);
/// Without `.`, doubled slashes and any `..` that has a part to undo.
std::string normal_path(std::string_view path);
/// `path` relative to `folder`. Empty unless it is inside that.
std::optional<std::string> path_within(std::string_view folder, std::string_view path);
/// A path as the user typed it, with `/` for whatever else the system takes between parts.
std::string with_slashes(std::string path);

// These ask the system.

std::string absolute_path(std::string_view path);
/// Absolute, and without links. Empty if there is no such file.
std::string real_path(const std::string& path);
/// The path that a link leads to in one step. Empty if it is no link.
std::string link_target(const std::string& path);
/// A number that changes whenever the file is written.
std::int64_t write_time(const std::string& path);
/// The paths in a folder, in no order.
std::vector<std::string> list_folder(const std::string& folder, std::error_code& error);
/// On Windows, the files that `*` and `?` match, in order. Elsewhere, or with no match, `word`.
std::vector<std::string> expand_wildcards(const std::string& word);

} // namespace warpfit::detail::os
