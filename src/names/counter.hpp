#pragma once

#include <warpfit/check.hpp>

#include <map>
#include <unordered_map>

namespace warpfit::detail {

/// Counts a kernel once, on however many GPUs it is judged.
class KernelCounter {
public:
  /// `gpu` is empty for the kernel's own architecture. Both outlive this.
  void add(const Kernel& kernel, std::string_view gpu) {
    // A GPU may load several kernels of one name, and each of those counts.
    auto& [on_gpu, most] = copies_[kernel.name];
    if (++on_gpu[gpu] > most) {
      ++most;
      ++total;
    }
  }

  std::size_t total = 0;

private:
  /// For each name: how many each GPU has, and the most that any has.
  std::unordered_map<std::string_view, std::pair<std::map<std::string_view, int>, int>> copies_;
};

/// Each of `entries` must have a kernel.
inline std::size_t count_kernels(const std::vector<CheckViolation>& entries) {
  KernelCounter counter;
  for (const CheckViolation& entry : entries) {
    counter.add(*entry.kernel, entry.gpu != entry.kernel->arch ? entry.gpu : std::string_view());
  }
  return counter.total;
}

} // namespace warpfit::detail
