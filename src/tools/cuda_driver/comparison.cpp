#include "core/diagnostics.hpp"
#include "gpu/catalogue.hpp"
#include "tools/cuda_driver/abi.hpp"
#include "tools/cuda_driver/card.hpp"
#include "vendor/kernel_model.hpp"
#include "vendor/nvidia/target.hpp"

#include <set>

namespace warpfit::detail {
namespace {

/// Why warpfit differs on purpose.
struct KnownCause {
  const char* code;
  const char* text;
};

// A difference is put down to one of these only when it accounts for the driver's exact figure.
constexpr KnownCause kernel_limit{
    "launch_bound", "The driver counts blocks of a size that the kernel's launch bound or required "
                    "size forbids. Such a launch fails."};
constexpr KnownCause reserve_omitted{
    "shared_reserve", "The driver's shared-memory budget leaves out its own reserve for each "
                      "block, so using all of it loses a block."};
constexpr KnownCause size_wraps{
    "size_wraps", "The driver drops the high bits of a shared-memory size over 4 GiB. Such a "
                  "launch fails."};
constexpr KnownCause tensor_memory{
    "tensor_memory", "The driver answers 1 block for a kernel that uses tensor memory. warpfit "
                     "applies that limit only where it knows the kernel's columns."};
constexpr KnownCause layout_unknown{
    "clusters_upper_bound", "Fewer clusters fit than warpfit's upper bound, which is all that it "
                            "has without the card's GPC layout."};

constexpr Count four_gib = Count{1} << 32;

/// Counts the answers about one kernel, or about the device, and files those that differ.
struct Tally {
  Verification& result;
  std::optional<Kernel> kernel;
  std::ptrdiff_t first = std::ssize(result.differences);

  void add(const char* quantity, Count ours, Count theirs, const DriverQuestion& asked = {},
           const KnownCause* cause = nullptr) const {
    ++result.compared;
    if (ours == theirs) {
      return;
    }
    if (cause != nullptr) {
      auto& all = result.known_differences;
      auto known = std::ranges::find(all, cause->code, &KnownDifference::code);
      if (known == all.end()) {
        known = all.insert(
            known, {cause->code, cause->text, 0, {quantity, kernel, {{asked, ours, theirs}}}});
      }
      ++known->count;
      return;
    }
    auto& all = result.differences;
    auto own =
        std::ranges::find(all.begin() + first, all.end(), quantity, &DriverDifference::quantity);
    own = own != all.end() ? own : all.insert(own, {quantity, kernel});
    own->cases.push_back({asked, ours, theirs});
  }
};

/// The driver may answer an impossible launch with 0 or with an error. Both mean `none`.
Count unless_refused(Count none, const std::function<Count()>& ask) try {
  return ask();
} catch (const driver::Error& error) {
  const auto result = static_cast<cu::Result>(error.code());
  if (result == cu::Result::invalid_value || result == cu::Result::launch_out_of_resources ||
      result == cu::Result::invalid_cluster_size) {
    return none;
  }
  throw;
}

/// An old driver cannot answer everything, and that is no fault.
void if_driver_can(std::string_view what, Verification& result,
                   const std::function<void()>& ask) try {
  ask();
} catch (const driver::Error& error) {
  if (error.code() != driver::Error::missing_call) {
    throw;
  }
  add_diagnostics(result.diagnostics,
                  {{Severity::note, "old_driver", "",
                    fmt::format("{}, so {} are not compared", error.what(), what)}});
}

struct KernelComparison {
  const Kernel& kernel;
  const driver::Function& function;
  Verification& result;
  nvidia::Architecture row;
  Tally tally{result, kernel};
  // These two are kept in step with the attributes that are set on the function.
  driver::Attributes attributes = function.attributes();
  nvidia::Kernel model =
      std::get<NvidiaModel>(KernelModel(row, kernel, {.no_opt_in = true}).own).kernel;
  /// The size at which shared memory matters most.
  int small_block = model.required_block_size > 0 ? model.required_block_size
                                                  : size_ceiling(row, model, row.warp_size);

  [[nodiscard]] nvidia::Kernel unbounded() const {
    nvidia::Kernel changed = model;
    changed.launch_bound = changed.required_block_size = 0;
    return changed;
  }

  void resources() const {
    const auto compare = [&](const char* quantity, std::optional<Count> ours, Count theirs) {
      if (ours) {
        tally.add(quantity, *ours, theirs);
      }
    };
    compare("registers", kernel.registers, attributes.registers);
    compare("static_shared_bytes", kernel.static_shared_bytes, attributes.static_shared_bytes);
    if (row.has(nvidia::feature::clusters)) {
      const Dim3 ours = kernel.cluster_dims.value_or(Dim3{});
      const Dim3 theirs = attributes.cluster_dims.value_or(Dim3{});
      compare("cluster_dims.x", ours.x, theirs.x);
      compare("cluster_dims.y", ours.y, theirs.y);
      compare("cluster_dims.z", ours.z, theirs.z);
    }
    const bool size_ignored = model.required_block_size > 0 &&
                              attributes.max_block_size == max_block_size(row, unbounded());
    tally.add("max_block_size", max_block_size(row, model), attributes.max_block_size, {},
              size_ignored ? &kernel_limit : nullptr);
    compare("stack_bytes", kernel.dynamic_stack ? std::nullopt : kernel.stack_bytes,
            attributes.local_bytes);
  }

  void blocks(int size, Count bytes) const {
    DriverQuestion asked{
        .block_size = size, .dynamic_shared_bytes = bytes, .opted_in = model.opt_in};
    if (model.carveout_percent >= 0) {
      asked.carveout_percent = model.carveout_percent;
    }
    const Count theirs = unless_refused(0, [&] { return function.blocks_per_sm(size, bytes); });
    const int lenient = occupancy(row, unbounded(), size, bytes % four_gib).blocks_per_sm;
    const bool is_known = theirs == (kernel.uses_tensor_memory ? std::min(lenient, 1) : lenient);
    const KnownCause& otherwise = admits(model, size) ? tensor_memory : kernel_limit;
    const KnownCause& cause = bytes >= four_gib ? size_wraps : otherwise;
    tally.add("blocks_per_sm", occupancy(row, model, size, bytes).blocks_per_sm, theirs, asked,
              is_known ? &cause : nullptr);
  }

  void blocks_at_usual_bytes(int size) const {
    for (const Count bytes : {0, 5000, 30000}) {
      blocks(size, bytes);
    }
  }

  /// Every whole number of warps, some ragged sizes, and the first size that is too large.
  void block_sizes() const {
    const int required = model.required_block_size;
    const int largest = size_ceiling(row, model, required > 0 ? required : unlimited);
    for (int size = 1; size <= std::max(largest, 333); ++size) {
      const bool is_ragged = size == 1 || size == 33 || size == 100 || size == 333;
      if ((is_ragged || size == largest || size % row.warp_size == 0) && admits(model, size)) {
        blocks_at_usual_bytes(size);
      }
    }
    blocks(largest + 1, 0);
  }

  /// Both sides of each size at which warpfit says that a block is lost.
  void shared_sizes() const {
    std::set<Count> edges{four_gib + 1024};
    for (int count = occupancy(row, model, small_block).blocks_per_sm; count > 0; --count) {
      const Count most = dynamic_shared_budget(row, model, small_block, count);
      edges.insert({most, most + 1});
    }
    for (const Count bytes : edges) {
      blocks(small_block, bytes);
    }
  }

  /// The same, with the function's limit raised as far as the card allows.
  void opt_in(const nvidia::DeviceLimits& card) {
    const Count most = card.shared_per_block_opt_in - attributes.static_shared_bytes;
    if (most > attributes.max_dynamic_shared_bytes) {
      function.set_max_dynamic_shared_bytes(most);
      attributes.max_dynamic_shared_bytes = most;
      model.opt_in = true;
      shared_sizes();
    }
  }

  void best_sizes() const {
    for (const Count per_thread : {0, 100}) {
      const std::function<Count(int)> bytes = [=](int size) { return per_thread * size; };
      const driver::Suggestion theirs =
          function.best_block_size({.dynamic_shared_for = per_thread > 0 ? bytes : nullptr});
      const BlockSize ours =
          per_thread > 0 ? best_block_size(row, model, bytes) : best_block_size(row, model);
      const DriverQuestion asked{.dynamic_shared_per_thread = per_thread, .opted_in = model.opt_in};
      tally.add("best_block_size", ours.block_size, theirs.block_size, asked);
      tally.add("min_grid_size", ours.min_grid_size(result.sm_count), theirs.min_grid_size, asked);
    }
  }

  void budgets() const {
    const int most = std::min(occupancy(row, model, small_block).blocks_per_sm, 4);
    for (int count = 1; count <= most; ++count) {
      const Count ours = dynamic_shared_budget(row, model, small_block, count);
      const Count theirs = unless_refused(
          unreachable, [&] { return function.dynamic_shared_budget(small_block, count); });
      const bool omitted =
          theirs == std::min(ours + row.shared_reserved, attributes.max_dynamic_shared_bytes);
      tally.add("dynamic_shared_budget", ours, theirs,
                {.block_size = small_block, .blocks_per_sm = count, .opted_in = model.opt_in},
                omitted ? &reserve_omitted : nullptr);
    }
  }

  void carveouts() {
    for (const int percent : {0, 25, 50, 100}) {
      function.set_carveout_percent(percent);
      model.carveout_percent = percent;
      blocks_at_usual_bytes(small_block);
    }
  }

  // Without a card's GPC layout warpfit has only an upper bound on clusters, which almost any
  // answer would meet. So the layout is first worked out from the driver's answers for one kernel,
  // and every later answer must then be exact.

  void clusters() const {
    if (!kernel.cluster_dims) {
      largest_cluster(false);
    }
    function.allow_non_portable_cluster();
    seek_layout();
    largest_cluster(true);
    if (kernel.cluster_dims) {
      clusters_of(*kernel.cluster_dims);
      return;
    }
    const int bound = kernel.max_cluster_size > 0 ? *kernel.max_cluster_size : unlimited;
    for (int size = 2; size <= std::min(row.largest_cluster, bound); size *= 2) {
      clusters_of(Dim3{size});
    }
  }

  [[nodiscard]] Layout layout() const {
    return {result.sm_count, result.gpc_sizes.data(), static_cast<int>(result.gpc_sizes.size())};
  }

  [[nodiscard]] int clustered_blocks(int size, Count bytes) const {
    nvidia::Kernel clustered = model;
    clustered.in_clusters = true;
    return occupancy(row, clustered, size, bytes).blocks_per_sm;
  }

  [[nodiscard]] Count drivers_clusters(int size, const Dim3& cluster, Count bytes) const {
    const Dim3 block = kernel.required_block_dims.value_or(Dim3{size});
    return unless_refused(0, [&] { return function.max_active_clusters({block, cluster, bytes}); });
  }

  void seek_layout() const {
    const Count bytes = attributes.max_dynamic_shared_bytes;
    if (!result.gpc_sizes.empty() || kernel.cluster_dims || kernel.max_cluster_size > 0 ||
        clustered_blocks(small_block, bytes) != 1 ||
        std::ranges::count(result.diagnostics, "no_gpc_layout", &Diagnostic::code) > 0) {
      return;
    }
    std::map<int, Count> counts;
    for (int size = 2; size <= row.largest_cluster; ++size) {
      counts[size] = drivers_clusters(small_block, Dim3{size}, bytes);
    }
    result.gpc_sizes = find_gpc_sizes(counts, result.sm_count);
    if (result.gpc_sizes.empty()) {
      result.diagnostics.push_back(
          {Severity::warning, "no_gpc_layout", "",
           "no layout of GPCs accounts for the driver's counts of clusters, so they were compared "
           "only with warpfit's upper bound"});
    }
  }

  /// The driver answers for the card. It ignores the kernel's own bound and cluster size, although
  /// a launch that breaks either is refused.
  void largest_cluster(bool non_portable) const {
    Count ours =
        smaller(row.largest_cluster, non_portable ? unlimited : nvidia::portable_cluster_size);
    while (ours > 1 && active_clusters(layout(), 1, ours) == 0) {
      --ours;
    }
    const Dim3 block = kernel.required_block_dims.value_or(Dim3{small_block});
    tally.add("largest_cluster", ours,
              unless_refused(0, [&] { return function.max_cluster_size({block}); }),
              {.block_size = small_block, .non_portable_cluster = non_portable});
  }

  void clusters_of(const Dim3& cluster) const {
    const Count many_bytes = std::min<Count>(attributes.max_dynamic_shared_bytes, 60000);
    for (const int size :
         std::set{small_block, std::max(max_block_size(row, model), small_block)}) {
      for (const Count bytes : std::set<Count>{0, many_bytes}) {
        const Count ours =
            active_clusters(layout(), clustered_blocks(size, bytes), volume(cluster));
        const Count theirs = drivers_clusters(size, cluster, bytes);
        const bool within_bound = result.gpc_sizes.empty() && theirs > 0 && theirs < ours;
        tally.add("max_active_clusters", ours, theirs,
                  {.block_size = size,
                   .dynamic_shared_bytes = bytes,
                   .opted_in = model.opt_in,
                   .cluster_size = static_cast<int>(volume(cluster)),
                   .non_portable_cluster = true},
                  within_bound ? &layout_unknown : nullptr);
      }
    }
  }
};

/// Empty unless the name is one product's alone, and that product has one count.
std::optional<int> listed_sm_count(const std::string& name) {
  const Gpu product = gpu_if_known(name).value_or(Gpu{});
  // The driver gives one name to boards that the table tells apart by their memory.
  const bool varies = std::ranges::any_of(known_gpus(), [&](const Gpu& other) {
    return other.name.starts_with(product.name + " ") && other.name.ends_with("GB") &&
           other.name.rfind(' ') == product.name.size() && other.sm_count != product.sm_count;
  });
  return product.note.empty() && !varies ? product.sm_count : std::nullopt;
}

} // namespace

void compare_device(const driver::Device& device, Verification& result) {
  const nvidia::DeviceLimits& card = device.limits;
  const nvidia::Architecture row = nvidia::architecture(card.sm);
  const auto compare = [&](const char* quantity, int ours, int theirs) {
    if (theirs != nvidia::unreported) {
      Tally{result}.add(quantity, ours, theirs);
    }
  };
  compare("warp_size", row.warp_size, card.warp_size);
  compare("max_block_size", row.max_block_size, card.max_block_size);
  compare("threads_per_sm", row.warps_per_sm * row.warp_size, card.threads_per_sm);
  compare("blocks_per_sm", row.blocks_per_sm, card.blocks_per_sm);
  compare("registers_per_sm", row.registers_per_sm, card.registers_per_sm);
  compare("registers_per_block", row.registers_per_block, card.registers_per_block);
  compare("shared_per_sm", row.shared_per_sm, card.shared_per_sm);
  compare("shared_per_block", row.shared_per_block, card.shared_per_block);
  // A card without an opt-in may report 0.
  compare("shared_per_block_opt_in", row.shared_per_block_opt_in,
          card.shared_per_block_opt_in == 0 ? card.shared_per_block : card.shared_per_block_opt_in);
  compare("shared_reserved", row.shared_reserved, card.shared_reserved);
  if (const auto listed = listed_sm_count(device.name)) {
    compare("sm_count", *listed, card.sm_count);
  }
}

void compare_kernel(const driver::Device& device, const Kernel& kernel,
                    const driver::Function& function, Verification& result) {
  KernelComparison ask{kernel, function, result, nvidia::architecture(device.limits.sm)};
  ask.tally.add("loaded_sm", sm_of(kernel.arch), ask.attributes.binary_version);
  if (sm_of(kernel.arch) != ask.attributes.binary_version) {
    return; // The driver took other code than warpfit expects, so all else would differ too.
  }
  // A compiler flag that warpfit does not read from the cubin.
  if (ask.attributes.caches_global_loads) {
    ask.model.partitioned_caching = nvidia::PartitionedCaching::preferred;
  }
  ask.resources();
  ask.block_sizes();
  ask.shared_sizes();
  ask.opt_in(device.limits);
  // The driver holds tensor memory to one block, and its search knows nothing of a required size.
  if (!kernel.uses_tensor_memory) {
    if (!kernel.required_block_dims) {
      ask.best_sizes();
    }
    if_driver_can("budgets", result, [&] { ask.budgets(); });
    // With `__block_size__` a launch's figures mean something else.
    if (ask.row.has(nvidia::feature::clusters) && !kernel.grid_counts_clusters) {
      if_driver_can("clusters", result, [&] { ask.clusters(); });
    }
  }
  if (ask.row.carveouts.count > 0) {
    ask.carveouts();
  }
}

std::optional<driver::Module> compare_loading(const driver::Context& context,
                                              std::span<const std::byte> image,
                                              const Kernel& kernel, bool has_code,
                                              Verification& result) {
  std::optional<driver::Module> module;
  try {
    module.emplace(context, image);
    if (!has_code) {
      static_cast<void>(module->function(kernel.name)); // A lazy driver may refuse only now.
    }
  } catch (const driver::Error& error) {
    if (has_code && static_cast<cu::Result>(error.code()) != cu::Result::no_binary_for_gpu) {
      throw;
    }
    module.reset();
  }
  Tally{result, kernel}.add("has_code", has_code ? 1 : 0, module ? 1 : 0);
  return module;
}

} // namespace warpfit::detail
