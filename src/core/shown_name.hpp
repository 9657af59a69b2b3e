// A kernel's name as tables show it. `--kernel` takes these spellings back.
#pragma once

#include <string>
#include <string_view>

namespace warpfit::detail {

/// Stands for what a table left out of a name.
inline constexpr std::string_view name_gap = "…";
/// What ends a word of a name.
inline constexpr std::string_view name_separators = ",<>()_ ";

/// Demangled and safe for a terminal, without its return type or anonymous namespaces.
std::string signature_of(std::string_view stored);
/// The same, for a caller that has the demangled name already.
std::string signature_of(std::string_view stored, std::string_view demangled);

/// For a name that any profiler wrote, which may also be a label with spaces in it.
std::string_view without_return_type(std::string_view demangled);

/// Whether its source is shared with other instances, and so are its launch bounds.
bool is_template_instance(std::string_view stored);

std::string without_namespaces(std::string_view name);

/// Whether `label`, taken literally, is `name` or an abridgement of it.
bool abridges(std::string_view label, std::string_view name);

} // namespace warpfit::detail
