// An environment has half a million kernels, and `fits` needs all of them at once. But they have
// few distinct names, and fewer distinct sets of figures, so each of those is kept only once.
#pragma once

#include <warpfit/scan.hpp>

#include <mutex>
#include <unordered_set>

namespace warpfit::detail {

/// A kernel in a small part of the room.
struct BriefKernel {
  const Kernel* like = nullptr; ///< The kernel, or one that differs only in the members below.
  std::string_view name;
  std::optional<Count> code_bytes;
  std::uint32_t unit = 0;
  std::uint32_t entry = 0;
  std::uint32_t number = 0; ///< From `number_names`.
  bool placeholder = false;

  /// `file` is its unit's.
  [[nodiscard]] Kernel whole(const std::string& file) const;
};

BriefKernel brief(const Kernel& kernel);

/// Gives kernels of the same name the same number, counting from 0.
void number_names(std::span<BriefKernel> kernels);

/// Takes a scan's kernels in place of `Scan::kernels`.
class KernelPool {
public:
  /// Kernels can share their figures only if their launches do not depend on their names.
  explicit KernelPool(bool may_share) : shares(may_share) {}

  /// Empties `read`. Safe from several threads.
  std::vector<BriefKernel> share(std::vector<Kernel>& read);

  const bool shares;
  std::vector<BriefKernel> kernels;       ///< All of them in order, once the scan is over.
  std::vector<std::vector<Kernel>> whole; ///< Those that share nothing.

private:
  struct Hash {
    std::size_t operator()(const Kernel& kernel) const;
  };

  std::mutex mutex_;
  std::unordered_set<Kernel, Hash> shared_; ///< They have no names and no files.
  std::unordered_set<std::string> names_;
};

} // namespace warpfit::detail
