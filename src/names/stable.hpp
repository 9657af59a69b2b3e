// Kernel names without the parts that differ from one build to the next.
#pragma once

#include "names/kernel_name.hpp"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace warpfit::detail {

/// What identifies a kernel across builds: its stored name without per-build hashes, the name of
/// its source file, or the version in a library's inline namespace. Still a valid mangled name.
std::string stable_name(std::string_view name);

/// The name to save in a baseline: hashes are zeroed or dropped, and the rest stays. It has the
/// same `stable_name` and `source_of`.
std::string portable_name(std::string_view name);

/// The source file that nvcc wrote into the name, as `gemm_cu`; empty if there is none.
std::string_view source_of(std::string_view name);

/// The `stable_name`, the same whether it comes from a binary or from a saved report.
std::string comparable_name(std::string_view name);

/// A stored name, apart from the numbers that a compiler gives the lambdas of each function.
struct Unnumbered {
  std::string key; ///< No longer a valid mangled name.
  std::vector<std::uint32_t> numbers;
};
Unnumbered unnumbered(std::string_view name);

/// A key that a template's instances share if they differ only in values. It saves demangling.
std::string without_mangled_values(std::string_view name);

/// What an older and a newer build have.
template <class T>
struct OldAndNew {
  std::vector<T> olds;
  std::vector<T> news;

  [[nodiscard]] bool has_both() const { return !olds.empty() && !news.empty(); }

  /// Each group keeps the order.
  template <class KeyOf>
  [[nodiscard]] auto grouped_by(KeyOf key_of) const {
    std::map<std::invoke_result_t<KeyOf, const T&>, OldAndNew> groups;
    for (const T& item : olds) {
      groups[key_of(item)].olds.push_back(item);
    }
    for (const T& item : news) {
      groups[key_of(item)].news.push_back(item);
    }
    return groups;
  }
};

// Among the names that only one of two builds has, those that are the same kernel.

struct LoneName {
  KernelName name{""};       ///< Without the numbers of its lambdas.
  bool has_siblings = false; ///< Both builds have an instance that differs only in its values.
  std::string place;         ///< Its source file and line, if they are known.
};

using LoneNames = OldAndNew<const LoneName*>;

struct Rename {
  const LoneName* before = nullptr;
  std::vector<const LoneName*> after; ///< Several names may have split from one.
  bool only_parameters = false;
};

/// Takes the names for one target. A name is paired only where no other could be meant. Unless the
/// builds are known to be `related`, the function must keep its own name.
std::vector<Rename> find_renames(LoneNames left, bool related);

} // namespace warpfit::detail
