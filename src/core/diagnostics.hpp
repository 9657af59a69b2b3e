#pragma once

#include <warpfit/config.hpp>
#include <warpfit/error.hpp>

#include <span>
#include <string>
#include <vector>

namespace warpfit::detail {

/// What every result's `complete` is: no diagnostic is an error.
bool is_complete(const std::vector<Diagnostic>& diagnostics);

/// "file: message", or the message alone.
std::string text_of(const Diagnostic& about);

/// Appends those that are not there yet.
void add_diagnostics(std::vector<Diagnostic>& to, std::vector<Diagnostic> more);

} // namespace warpfit::detail
