// A file's host code: what refers to what, and each function as steps.
#pragma once

#include "read/launches/image.hpp"

#include <map>
#include <unordered_set>

namespace warpfit::detail::launches {

struct JumpTable {
  Address entry_bytes = 0;
  std::vector<std::uint32_t> cases; ///< The steps that it may lead to.
};

/// A function, with all the code that it jumps to.
struct Code {
  std::vector<Step> steps;
  std::vector<const Function*> functions;
  std::map<std::uint64_t, JumpTable> tables; ///< By their addresses.
  bool is_complete = false;                  ///< Every step can be reached.
  bool returns = false;
  bool is_leaf = true; ///< It makes no call.
  bool pushes_arguments = false;
  std::uint64_t work = 0; ///< What decoding it took.
};

/// Safe to read from several threads.
class Program {
public:
  Program(const Image& image, int jobs);

  [[nodiscard]] const Image& image() const { return *image_; }
  /// The references to `[start, end)`, also those through slots and linkage tables. A few are only
  /// bytes that look like a reference.
  [[nodiscard]] std::span<const machine::Reference> references_to(Address start, Address end) const;
  /// The functions that refer to `address`, in order. Null stands for code outside any function.
  [[nodiscard]] std::vector<const Function*> referrers(Address address) const;
  [[nodiscard]] std::vector<const Function*> callers(Role role) const;

  /// Finds the stubs and handles too.
  void watch_kernels(std::span<const Address> kernels);
  /// False while the kernels are still being looked for.
  [[nodiscard]] bool is_watching() const { return !watched_.empty(); }
  [[nodiscard]] Watch watch_at(std::uint64_t address) const;
  /// Whether data holds the address, so that any code may use it.
  [[nodiscard]] bool is_held(Address address) const { return held_.contains(address); }

  /// Throws `Error` if it cannot be decoded.
  [[nodiscard]] Code code_of(const Function& function, Allowance& allowance) const;

private:
  void watch_stubs();
  void find_held_in_tables();

  const Image* image_;
  std::vector<machine::Reference> references_; ///< By their targets.
  std::vector<Address> handles_;
  std::unordered_map<std::uint64_t, Watch> watched_;
  std::unordered_set<Address> held_;
};

} // namespace warpfit::detail::launches
