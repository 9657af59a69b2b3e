// Windows' own calls take UTF-16, and fail with codes of their own.
#pragma once

#include "os/native.hpp"

#define WIN32_LEAN_AND_MEAN
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <windows.h>

#include <memory>

namespace warpfit::detail::os {

std::wstring wide(std::string_view text);
std::string narrow(std::wstring_view text);

/// The absolute form of a path, with the prefix that lifts the limit of 260 characters if it needs
/// that.
std::wstring long_path(std::string_view path);

/// The last call's failure, with the same code and words as on other systems where there is one.
std::error_code last_error();

/// After a write failed. If that is because its reader has gone, and `handle_interrupts` was
/// called, ends the program without a word.
void end_at_closed_pipe();

using OwnedHandle = std::unique_ptr<void, decltype(&::CloseHandle)>;

/// Null on failure. Others may read, write, replace or remove the file meanwhile.
OwnedHandle open_file(std::string_view path, DWORD access, DWORD creation, DWORD flags = 0);

} // namespace warpfit::detail::os
