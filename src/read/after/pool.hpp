// An environment has half a million kernels, and `fits` needs all of them at once. But they have
// few distinct names, and fewer distinct sets of figures, so each of those is kept only once.
#pragma once

#include "support/numbering.hpp"

#include <warpfit/scan.hpp>

#include <deque>
#include <memory_resource>
#include <mutex>

namespace warpfit::detail {

/// A kernel in a small part of the room.
struct BriefKernel {
  const Kernel* like = nullptr; ///< The kernel, or one that differs only in the members below.
  std::string_view name;
  std::optional<Count> code_bytes;
  std::uint32_t unit = 0;
  std::uint32_t entry = 0;
  std::uint32_t number = 0; ///< Its name's, from `number_names` or a pool.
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

  /// Puts a kernel, from `share` or not, at the end of `kernels`.
  void list(BriefKernel kernel, bool is_shared);

  const bool shares;
  std::vector<BriefKernel> kernels;       ///< All of them, numbered as by `number_names`.
  std::vector<std::vector<Kernel>> whole; ///< Those that share nothing.

private:
  std::uint32_t number_of(std::string_view name);

  std::mutex mutex_;
  std::deque<Kernel> shared_; ///< They have no names and no files.
  Numbering figures_;
  std::pmr::monotonic_buffer_resource text_;
  std::vector<std::string_view> names_; ///< In the order in which the threads brought them.
  Numbering name_numbers_;
  std::vector<std::uint32_t> final_numbers_;
  std::uint32_t listed_names_ = 0;
};

} // namespace warpfit::detail
