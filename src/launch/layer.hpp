// A launch is a stack of layers, one from each source that says something about it. Each setting
// comes from the strongest layer that has it.
#pragma once

#include "core/kernel_fields.hpp"
#include "vendor/kernel_model.hpp"

#include <warpfit/plan.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpfit::detail {

/// Who a layer is from, the strongest first. This order is a launch's precedence.
enum class Rank : std::uint8_t {
  flags,
  rules,
  profile,
  saved,  ///< A baseline or a saved report.
  kernel, ///< What its code requires, or its metadata records.
  host,   ///< The host code in its file.
  guess,  ///< A size that warpfit holds fixed, so that several builds can be compared at it.
};

/// What one source says about a launch. A launch that has been resolved is a layer too.
struct LaunchLayer : LaunchOptions {
  Rank rank = Rank::flags;
  BlockSizeSource source = BlockSizeSource::option; ///< What results say that `block` is from.
  /// The cluster is only being tried, so the program may not have allowed one so large.
  bool cluster_is_what_if = false;
  bool ran = false;        ///< On the GPU that it is planned for, so it cannot be said to fail.
  Count largest_block = 0; ///< Of all the kernel's launches, which its launch bounds must admit.
  std::uint32_t index = 0; ///< Among the launches that its source has for the kernel.
  std::optional<Dim3> recorded_grid;         ///< A profile's. It is shown, and not checked.
  std::vector<std::string_view> assumptions; ///< What its source took for granted.
  bool shared_from_host = false;             ///< As `source` says for `block`.
  Count opt_in_bytes = 0;                    ///< What the program is seen to opt in to.
  std::string for_another_gpu = {};          ///< What was left out of it, in a caveat's words.

  [[nodiscard]] bool has_shared() const {
    return dynamic_shared || dynamic_shared_per_thread || dynamic_shared_for;
  }
  /// Points into this layer.
  [[nodiscard]] DynamicShared shared() const {
    return {dynamic_shared.value_or(0), dynamic_shared_per_thread.value_or(0),
            dynamic_shared_for ? &dynamic_shared_for : nullptr};
  }
  [[nodiscard]] Count threads() const { return block ? volume(*block) : 0; }

  /// Only the flags can have a function, so any two are taken to be the same one.
  bool operator==(const LaunchLayer& other) const;
};

/// Every layer but the kernel's own, in any order.
struct LaunchStack {
  std::vector<LaunchLayer> layers;

  bool operator==(const LaunchStack&) const = default;
};

/// Many rows and plans share one stack.
using LaunchRef = std::shared_ptr<const LaunchStack>;

LaunchLayer flags_layer(const LaunchOptions& options);

/// The launch that `layers` and the kernel's own give together. Without a block size, its `source`
/// is `best`.
LaunchLayer resolve(const KernelResources& kernel, std::span<const LaunchLayer> layers);

/// `launch` at a size that warpfit chose. Any layer that gives a size still wins.
LaunchRef guessing(const LaunchStack& launch, Count size,
                   BlockSizeSource source = BlockSizeSource::compared);

/// Null if it has none of that rank.
const LaunchLayer* layer_of(const LaunchStack& launch, Rank rank);

std::size_t hash_of(const LaunchStack& launch);

/// Whether warpfit picked the size, so that the program may well use another.
inline bool is_chosen(BlockSizeSource source) {
  return source == BlockSizeSource::best || source == BlockSizeSource::launch_bound ||
         source == BlockSizeSource::compared;
}

/// What `layers` give, without what the kernel itself requires.
LaunchSettings settings_of(std::span<const LaunchLayer> layers);

/// Throws `Error` for a setting that is unknown or malformed.
LaunchOptions options_from(const LaunchSettings& settings);

/// What only one side's host code shows is no change of launch. So `older` takes such settings from
/// `newer`, and loses those that `newer` does not know. Returns whether that changed it.
bool even_out_host_launches(LaunchStack& older, const LaunchStack& newer);

/// "the launch changed (block 256 → 32)". Empty if it did not.
std::string settings_change(const LaunchSettings& before, const LaunchSettings& after);

} // namespace warpfit::detail
