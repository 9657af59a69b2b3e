// Choosing kernels by name: `--kernel`, waivers and the patterns of rules.
#pragma once

#include "support/numbering.hpp"

#include <warpfit/error.hpp>
#include <warpfit/kernel.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpfit::detail {

/// An RE2 expression, unanchored, tried on a kernel's stored name, its demangled one, and the short
/// ones that tables show. A name copied from a table matches too, whatever its characters.
/// Matching takes time linear in the name, and is safe from several threads.
class KernelPattern {
public:
  /// Throws `Error` for a malformed expression.
  explicit KernelPattern(const std::string& expression);

  [[nodiscard]] bool matches(std::string_view stored_name) const;

private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

/// Many such expressions, for stored and demangled names. A name is tried only on those whose
/// literal text it holds, so the cost does not grow with their number.
class KernelPatternSet {
public:
  KernelPatternSet() = default;
  /// Each must be valid.
  explicit KernelPatternSet(const std::vector<std::string>& expressions);

  /// A name that is ready to be tried.
  struct Trial {
    std::string_view stored;
    std::string demangled; ///< Empty where it adds nothing.
    /// The indices of the expressions that may match, the last first.
    std::shared_ptr<const std::vector<std::size_t>> candidates;
  };
  [[nodiscard]] Trial prepare(std::string_view stored_name) const;
  [[nodiscard]] bool matches(std::size_t index, const Trial& trial) const;

private:
  struct Compiled;
  std::shared_ptr<Compiled> compiled_;
};

/// A library holds each kernel once for every architecture, so work on names is done once for each
/// distinct one.
struct DistinctNames {
  /// `kernel_of` gives a pointer to an item's kernel.
  template <class Range, class KernelOf>
  DistinctNames(const Range& items, KernelOf kernel_of) {
    TextNumbering names;
    of_kernel.reserve(items.size());
    for (const auto& item : items) {
      const std::uint32_t number = names.number(std::invoke(kernel_of, item)->name);
      if (number == first.size()) {
        first.push_back(static_cast<std::uint32_t>(of_kernel.size()));
      }
      of_kernel.push_back(number);
    }
  }

  std::vector<std::uint32_t> first;     ///< For each distinct name, the first kernel that has it.
  std::vector<std::uint32_t> of_kernel; ///< For each kernel, its index into `first`.
};

/// Throws an `Error` that names the flag if `expression` is malformed.
KernelPattern kernel_filter(const std::string& expression, const char* flag = "--kernel");

/// Those of `expressions` that match none of the stored `names`. Each must be valid.
std::vector<std::string> idle_among(const std::vector<std::string>& expressions,
                                    std::span<const std::string_view> names);

/// Where `expression` joins several `--kernel`s: a diagnostic for each that matches none of
/// the stored `names`.
std::vector<Diagnostic> idle_patterns(const std::string& expression,
                                      std::span<const std::string_view> names, Severity severity);

/// The error for a filter that leaves nothing. `candidates` describes what it was tried on, such as
/// "12 kernels", where that is known.
Diagnostic no_match(const std::string& expression, const std::string& candidates = {});

} // namespace warpfit::detail
