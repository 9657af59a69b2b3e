#include "tools/cuda_driver/card.hpp"

#include "support/lists.hpp"
#include "vendor/nvidia/backend.hpp"

namespace warpfit::detail {
namespace {

constexpr int largest_gpc = 32;

/// With sizes that are multiples of `step`. Only the largest clusters leave a choice, so the search
/// is short.
std::vector<int> search_gpc_sizes(const std::map<int, Count>& counts, int sm_count, int step) {
  std::vector<std::pair<std::vector<int>, int>> open = {{{}, sm_count}};
  while (!open.empty()) {
    const auto [sizes, sms_left] = std::move(open.back());
    open.pop_back();
    const Layout layout{sm_count, sizes.data(), static_cast<int>(sizes.size())};
    int least = 0; // The largest cluster of which too few fit so far.
    bool too_many = false;
    for (const auto& [size, count] : counts) {
      const Count fit = sizes.empty() ? 0 : active_clusters(layout, 1, size);
      least = fit < count ? size : least;
      too_many = too_many || (size > 2 && fit > count);
    }
    if (!too_many && least == 0) {
      return sizes;
    }
    const int most = std::min(sizes.empty() ? largest_gpc : sizes.back(), sms_left);
    for (int size = most / step * step; !too_many && size >= least; size -= step) {
      open.emplace_back(sizes, sms_left - size).first.push_back(size);
    }
  }
  return {};
}

} // namespace

Gpu local_gpu(const driver::Driver& driver, int ordinal) {
  const auto [name, card, bandwidth] = driver.device(ordinal);
  const std::string arch = NvidiaTarget{card.sm}.name();
  if (!nvidia::architecture(card).known()) {
    // The figures are given too, since a device file needs them.
    throw Error(fmt::format(
        "{} is {}, which this warpfit does not know, and the driver does not report how it "
        "allocates registers and shared memory. Update warpfit, or describe the card in a device "
        "file and pass that to --gpu. It reports {} SMs, each with {} threads, {} blocks, {} "
        "registers and {} bytes of shared memory, of which a block may have {}",
        name, arch, card.sm_count, card.threads_per_sm, card.blocks_per_sm, card.registers_per_sm,
        card.shared_per_sm, card.shared_per_block_opt_in));
  }
  return {.name = name,
          .arch = arch,
          .kind = GpuKind::local,
          .limits = nvidia::architecture(card),
          .sm_count = card.sm_count,
          .peak_bandwidth_gbps = bandwidth,
          .provenance = Provenance::device_reported,
          .source = "this machine's driver, and the table for what a driver does not report",
          .driver = fmt::format("{}.{}", driver.version() / 1000, driver.version() % 1000 / 10)};
}

std::vector<int> find_gpc_sizes(const std::map<int, Count>& counts, int sm_count) {
  // The counts cannot tell 16 SMs from 17. SMs are built in pairs, so even sizes come first.
  const std::vector<int> even = search_gpc_sizes(counts, sm_count, 2);
  return even.empty() ? search_gpc_sizes(counts, sm_count, 1) : even;
}

void ModuleSample::offer(std::span<const std::byte> image, std::vector<Kernel> kernels) {
  const std::size_t position = offers_++;
  const std::size_t hash =
      std::hash<std::string>{}(kernels.front().name + std::to_string(position));
  if (kept_.size() < most_modules_ || hash < kept_.back().hash) {
    kept_.insert(std::ranges::upper_bound(kept_, hash, {}, &SampledModule::hash),
                 {{image.begin(), image.end()}, std::move(kernels), position, hash});
    kept_.resize(std::min(kept_.size(), most_modules_));
  }
}

std::vector<SampledModule> ModuleSample::draw(std::size_t most_kernels) {
  // The small ones go first, and leave what they do not need to the large.
  sort_stably(kept_, {}, [](const auto& module) { return module.kernels.size(); });
  std::size_t modules_left = kept_.size();
  for (SampledModule& module : kept_) {
    const std::vector<Kernel> all = std::exchange(module.kernels, {});
    const std::size_t share = std::clamp<std::size_t>(most_kernels / modules_left--, 1, all.size());
    for (std::size_t i = 0; i < share; ++i) {
      module.kernels.push_back(all[i * all.size() / share]);
    }
    most_kernels -= std::min(share, most_kernels);
  }
  std::ranges::sort(kept_, {}, &SampledModule::position);
  return std::exchange(kept_, {});
}

} // namespace warpfit::detail
