// Kernels to plans: whether a launch works, how it fills a multiprocessor, and what to change.
#pragma once

#include <warpfit/error.hpp>
#include <warpfit/gpu.hpp>
#include <warpfit/kernel.hpp>
#include <warpfit/model/grid.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace warpfit {

namespace detail {
struct LaunchStack;
} // namespace detail

struct Beside;

/// The launch to plan. Each member is the command-line flag of the same name.
struct LaunchOptions {
  std::optional<Dim3> block;
  std::optional<int> max_block;
  std::optional<Count> dynamic_shared;
  std::optional<Count> dynamic_shared_per_thread;
  /// More dynamic shared bytes, as a function of the block size. The three kinds add up.
  std::function<Count(int block_size)> dynamic_shared_for;
  std::optional<int> carveout_percent;
  std::optional<Count> carveout_bytes;
  std::optional<nvidia::CacheConfig> cache_config;
  bool no_opt_in = false;
  std::optional<Dim3> grid;
  std::optional<Count> elements; ///< One thread each; gives the grid when `grid` does not.
  std::optional<Dim3> cluster;
  bool non_portable_cluster = false;
  bool cooperative = false;
  std::optional<int> sms;
  std::optional<int> blocks_per_sm;
  std::optional<double> peak_bandwidth;
  std::optional<double> memory_intensity;
  /// `block` is a shape even if it is one row, as `128x1x1`. Otherwise one row is a count of
  /// threads, which meets any required shape of that many.
  bool block_is_shape = false;
  std::shared_ptr<const Beside> beside;
};

/// A kernel given by numbers. Each member is the command-line flag of the same name.
struct KernelOptions {
  std::optional<int> registers;
  std::optional<Count> shared;
  std::optional<int> barriers;
  std::optional<int> launch_bound;
  std::optional<int> vgprs;
  std::optional<int> agprs;
  std::optional<int> sgprs;
  std::optional<int> wave_size;
  bool cu_mode = false;
};

/// Another kernel, whose blocks are on the multiprocessor already.
struct Beside {
  KernelOptions kernel; ///< Registers that are not given count as none.
  LaunchOptions launch; ///< Only its block, dynamic shared memory and carveout count.
  int blocks = 1;
};

/// The launch that a config file gives one kernel. `LaunchOptions` wins over it.
struct ConfiguredLaunch {
  std::optional<Dim3> block;
  std::optional<Count> dynamic_shared;
  std::optional<Count> dynamic_shared_per_thread;
  std::optional<Dim3> cluster;
  bool block_is_shape = false; ///< As in `LaunchOptions`.

  bool operator==(const ConfiguredLaunch&) const = default;
};

enum class BlockSizeSource : std::uint8_t {
  option,
  config,
  required,
  metadata,
  launch_bound,
  best,
  compared,  ///< One of the sizes at which a diff compares two builds.
  profile,   ///< A launch that a profiler recorded.
  host_code, ///< A launch in the host code of the kernel's file.
};

/// Words for people, which may end in a line of code to paste.
struct Message {
  // Implicit, since most messages have no code.
  Message(std::string words = {}, std::string code = {})
      : prose(std::move(words)), paste(std::move(code)) {}
  Message(const char* words) : prose(words) {}

  /// Both together, with a colon and two spaces between them.
  [[nodiscard]] std::string text() const { return paste.empty() ? prose : prose + ":  " + paste; }

  std::string prose;
  std::string paste;
};

/// One reason why a launch fails.
struct Problem {
  std::string code;    ///< A stable snake_case word.
  std::string error;   ///< The CUDA or HIP error that the launch would return; empty if unknown.
  std::string message; ///< What is exceeded, and by how much.
  std::string fix;     ///< The smallest changes that cure it.
  std::string other_error; ///< What other versions and APIs return instead; empty if none.
  std::string clause;      ///< `message`, as a part of a longer sentence.
  Message cure;            ///< `fix`, with its code apart.
};

/// Why a launch that is not refused may still fail, hang or differ.
struct Caveat {
  std::string code; ///< A stable snake_case word.
  std::string message;
  Message parts; ///< `message`, with its code apart.
};

/// One launch of one kernel on one GPU. The members are the JSON fields of the same names.
struct Plan {
  std::string gpu;      ///< The GPU's name, or the kernel's architecture when none was given.
  std::string gpu_arch; ///< The architecture whose limits were used; empty for a preset.
  Vendor vendor = Vendor::nvidia;
  std::optional<Provenance> provenance; ///< Of those limits.
  bool generic = false;                 ///< `gpu` is a preset, not real hardware.
  bool wgp_mode = false;                ///< AMD: the unit that is filled is a WGP, not a CU.
  std::optional<int> sm_count;
  /// Empty only when warpfit had to choose the size and could not.
  std::optional<Count> block_size;
  BlockSizeSource block_size_source = BlockSizeSource::best;
  Count dynamic_shared_bytes = 0;
  /// The inputs that nothing supplied, by field name: `registers`, `dynamic_shared_bytes`, ...
  std::vector<std::string_view> assumptions;

  /// Empty when the architecture is unknown or the kernel's registers are: then every figure below
  /// is unknown too. When the launch fails, its blocks and warps are 0.
  std::optional<Occupancy> occupancy;
  /// AMD: the compiler reserved more VGPRs than the code uses, and those are what is charged.
  bool padded_registers = false;
  std::vector<Resource> limiters;
  std::vector<Problem> problems;

  std::optional<int> best_block_size;
  std::optional<Count> min_grid_size;
  std::optional<int> max_block_size;
  std::optional<int> compiler_waves_per_simd;
  std::optional<double> estimated_bandwidth_gbps; ///< Rough; only with `memory_intensity`.
  std::vector<Caveat> caveats;
  /// Stack per thread times the threads that the whole GPU can hold.
  std::optional<Count> stack_reserved_bytes;
  /// warpfit chose the block size, and no other keeps more warps resident.
  bool occupancy_is_ceiling = false;
  /// Internal: the launch that it was made for.
  std::shared_ptr<const detail::LaunchStack> layers;

  [[nodiscard]] std::optional<bool> launchable() const {
    return occupancy ? std::optional<bool>(problems.empty()) : std::nullopt;
  }
};

/// The most of each resource, the other unchanged, that keeps `blocks_per_sm` blocks resident.
struct Budget {
  int blocks_per_sm = 0;
  std::optional<int> registers; ///< Empty when another resource prevents the target.
  std::optional<Count> dynamic_shared_bytes;
  std::vector<Resource> prevented_by; ///< Those that allow fewer blocks than the target today.
  // Both of these are empty while the block size is warpfit's choice.
  std::optional<int> carveout_percent; ///< The smallest carveout that loses no block.
  std::string launch_bounds;           ///< `__launch_bounds__(256, 4)`; empty if none is valid.
  std::string message;                 ///< All of it, as a sentence.
};

enum class Priority : std::uint8_t { high, medium, low, info };

struct Advice {
  std::string code;
  Priority priority = Priority::info;
  std::string message;
  Message parts; ///< `message`, with its code apart.
};

/// Occupancy against one quantity, everything else unchanged. `x` rises. For registers and shared
/// memory a point holds from its `x` up to the next point's, and the last marks the axis's end.
struct Chart {
  struct Point {
    Count x = 0;
    int blocks_per_sm = 0;
    int warps_per_sm = 0;
    double occupancy = 0; ///< 0 to 1.
  };
  std::vector<Point> points; ///< None where another `x` could hang, as with `setmaxnreg`.
  Count present = 0;         ///< This launch's own `x`.
};

struct Charts {
  Chart block_size;
  Chart registers;
  Chart shared_memory; ///< Static and dynamic bytes per block, without the reserve.
};

/// What one block takes of a resource, and what a multiprocessor has of it.
struct ResourceUse {
  Resource resource = Resource::warps;
  Count per_block = 0;
  Count per_sm = 0;
};

/// What the kernel achieves at one block size.
struct SizeOutcome {
  int block_size = 0;
  int blocks_per_sm = 0; ///< 0 where it cannot launch.
  double occupancy = 0;
  std::vector<Resource> limiters;
  std::optional<Count> resident_blocks; ///< On the whole GPU.
};

struct LineRegisters : SourceLine {
  int registers = 0;
};

/// The line at which most registers are alive.
struct RegisterPeak : SourceLine {
  int live = 0;
  bool in_loop = false;
  std::vector<LineRegisters> holders; ///< The lines that wrote those registers, the largest first.
  std::vector<LineRegisters> by_line; ///< The most that are alive on each line of the same file.
};

struct SharedVariable {
  std::string name; ///< As in the source.
  Count bytes = 0;
  std::optional<Count> offset; ///< Only if the variables add up to the binary's total.
};

/// Why a kernel needs what it does. Only `find_causes` looks for these.
struct Causes {
  std::optional<RegisterPeak> register_peak;
  std::optional<std::vector<SharedVariable>> shared_variables; ///< The largest first.
  std::string peak_needs; ///< Internal: what the user must add to get the peak.
};

/// A plan in depth: what `calc` and `explain` show.
struct Explanation {
  Plan plan;
  std::vector<ResourceUse> resources; ///< Those that limit this kernel, the tightest first.
  std::vector<int> best_block_sizes;  ///< Every size that ties with the best, rising.
  std::optional<Budget> budget;
  std::optional<GridFit> grid;               ///< Needs a grid and a multiprocessor count.
  std::optional<Count> grid_size;            ///< From `grid` or `elements`.
  std::optional<Count> max_cooperative_grid; ///< At most `resident_blocks`.
  std::optional<Count> max_active_clusters;
  bool max_active_clusters_exact = false; ///< Otherwise an upper bound: the GPC layout is unknown.
  std::vector<Advice> advice;             ///< The most important first.
  std::optional<Charts> charts;
  std::optional<Count> resident_blocks; ///< On the whole GPU: the size of a persistent grid.
  /// Where warpfit chose the block size: the usual sizes and its choice, rising.
  std::vector<SizeOutcome> common_sizes;
  /// A report's kernel's, with the text of their lines. Empty without line tables.
  std::optional<std::vector<LocalMemorySite>> local_memory;
  /// A report's kernel's, as in `HostLaunches`. Empty where no host code was read for it.
  std::optional<std::vector<LaunchSite>> launch_sites;
  std::optional<LaunchDoubt> launch_doubt;
  Causes causes;
  /// Internal: why registers allow fewer blocks than a division suggests. Empty if they do not.
  std::string register_rounding;
};

/// The kernel that `options` describe, as compiled for `gpu`. Throws `Error` for an option that
/// belongs to the other vendor.
Kernel describe_kernel(const Gpu& gpu, const KernelOptions& options);

/// Plans a launch on `gpu`, or on the kernel's own architecture when `gpu` is null. A launch that
/// fails is an answer. Throws `Error` for a malformed option, or one that `gpu`'s vendor lacks;
/// with no `gpu`, such an option is ignored.
Plan plan(const KernelResources& kernel, const Gpu* gpu, const LaunchOptions& options = {},
          const ConfiguredLaunch& configured = {});

/// As `plan`, with budgets, advice and charts.
Explanation explain(const KernelResources& kernel, const Gpu* gpu,
                    const LaunchOptions& options = {}, const ConfiguredLaunch& configured = {});

/// A what-if from numbers, on one GPU.
struct Calculation {
  Kernel kernel;
  Explanation explanation;
};

/// What `warpfit calc` computes, for each of `gpus`. An option of one vendor's applies to that
/// vendor's GPUs, and throws `Error` if there are none.
std::vector<Calculation> calc(std::span<const Gpu> gpus, const KernelOptions& kernel,
                              const LaunchOptions& launch = {});

/// What the fields call them: `shared_memory`, `launch_bound`, `high`, `device_reported`.
std::string_view name_of(Resource resource);
std::string_view name_of(BlockSizeSource source);
std::string_view name_of(Priority priority);
std::string_view name_of(Provenance provenance);

/// What people call a resource, in the vendor's words: "shared memory", "LDS".
std::string_view label_of(Resource resource, Vendor vendor);

} // namespace warpfit
