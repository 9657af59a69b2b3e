// A real card, and the questions that `verify` puts to both warpfit and its driver.
#pragma once

#include <warpfit/driver.hpp>
#include <warpfit/verify.hpp>

#include <map>

namespace warpfit::detail {

/// A card as its driver describes it. Throws `Error` if its architecture has no row.
Gpu local_gpu(const driver::Driver& driver, int ordinal);

/// Falling GPC sizes that give exactly `counts`: the active clusters of each size, at one block per
/// SM. Empty if there are none.
std::vector<int> find_gpc_sizes(const std::map<int, Count>& counts, int sm_count);

struct SampledModule {
  std::vector<std::byte> image; ///< A cubin or a fatbin.
  std::vector<Kernel> kernels;
  std::size_t position = 0; ///< Among those that were offered.
  std::size_t hash = 0;     ///< The sample keeps the lowest.
};

/// The part of a large library that `verify` loads. It is drawn in one pass, since an input may be
/// a pipe or a compressed archive, and the same input always gives the same sample.
class ModuleSample {
public:
  explicit ModuleSample(std::size_t most_modules) : most_modules_(most_modules) {}

  void offer(std::span<const std::byte> image, std::vector<Kernel> kernels);

  /// Empties the sample. The modules come in the order of their offers, the large ones thinned
  /// evenly to give `most_kernels` or fewer in all; each keeps at least one.
  std::vector<SampledModule> draw(std::size_t most_kernels);

private:
  std::size_t most_modules_;
  std::size_t offers_ = 0;
  std::vector<SampledModule> kept_; ///< By their hashes.
};

// These compare the driver with the table's row, and not with the card's own figures, since the row
// is what users without the card get. They throw `driver::Error` if the driver fails; what was
// compared stands.

/// The card against its row of the table, and against its product's if its name has one.
void compare_device(const driver::Device& device, Verification& result);

/// Has the driver choose from `image`, which holds `kernel`. `has_code` is warpfit's answer, and
/// the module is empty if the driver's is no.
std::optional<driver::Module> compare_loading(const driver::Context& context,
                                              std::span<const std::byte> image,
                                              const Kernel& kernel, bool has_code,
                                              Verification& result);

/// A freshly loaded function, whose attributes it changes, against what warpfit says of `kernel`.
void compare_kernel(const driver::Device& device, const Kernel& kernel,
                    const driver::Function& function, Verification& result);

} // namespace warpfit::detail
