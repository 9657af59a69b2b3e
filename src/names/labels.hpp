// A kernel's name as people see it, in tables and messages. `--kernel` takes these spellings back.
#pragma once

#include "names/kernel_name.hpp"

#include <warpfit/kernel.hpp>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace warpfit::detail {

/// Stands for what a table left out of a name.
inline constexpr std::string_view name_gap = "…";

/// Safe for a terminal, and without its return type or anonymous namespaces.
KernelName plain_name(const KernelName& name);

/// A name before it is fitted to a width. A launcher is named after the functor that it runs.
struct Labels {
  std::string brief;
  std::string full;  ///< For where another kernel has the same `brief`.
  std::string group; ///< The same for all of a template's instances, or a function's lambdas.
};
Labels kernel_labels(const KernelName& name);

/// A label of at most `width` columns for each stored name, different wherever the names are. Long
/// ones keep their start and the template arguments that tell them from the others.
std::vector<std::string> short_names(const std::vector<std::string_view>& stored, std::size_t width,
                                     int jobs = 1);

/// Whether those labels differ by their own text, with none that has to be numbered.
bool differ_within(const std::vector<std::string_view>& stored, std::size_t width);

/// Whether `label`, taken literally, is `name` or an abridgement of it.
bool abridges(std::string_view label, std::string_view name);

/// For a message: in quotes, without its parameters or what differs from build to build.
std::string quoted_name(const Kernel& kernel);

/// "3 kernels (such as 'saxpy' for sm_80)".
std::string some_kernels(std::size_t count, const Kernel& example);

/// The end of a path, in at most `width` columns.
std::string short_path(std::string_view path, std::size_t width);

} // namespace warpfit::detail
