// Each recorded launch to its row: with the figures from `--code`, its plan where it ran, and its
// plan on another GPU if one was asked for.
#include "profile/profile.hpp"

#include "core/diagnostics.hpp"
#include "launch/join.hpp"
#include "load/build.hpp"
#include "names/kernel_name.hpp"

#include <cmath>

namespace warpfit::detail {
namespace {

/// Measured occupancy can pass the bound by a little, and the profiler's own figure too.
constexpr double measuring_error = 0.01;
/// The profiler prints two decimals of a percentage.
constexpr double printing_error = 0.0001;

ProfiledLaunch row_of(const RanLaunch& ran, const LaunchTally& total) {
  const LaunchTally& tally = ran.tally;
  ProfiledLaunch row{.kernel = ran.kernel,
                     .demangled = ran.demangled,
                     .kind = ran.kind,
                     .gpu = ran.gpu,
                     .calls = tally.calls,
                     .profiler_occupancy = tally.profiler_occupancy,
                     .shared_is_sum = ran.shared_is_sum};
  if (ran.kernel.launch && ran.kernel.launch->grid) {
    row.grid_size = volume(*ran.kernel.launch->grid);
  }
  if (tally.timed_calls > 0) {
    row.total_ns = tally.total_ns;
  }
  if (row.total_ns && total.total_ns > 0) {
    row.time_share = ratio(tally.total_ns, total.total_ns);
  }
  if (tally.measured_calls > 0) {
    row.measured_occupancy =
        tally.measured_occupancy_sum / static_cast<double>(tally.measured_calls);
  }
  if (const TimedCalls& beside = tally.beside; beside.calls > 0 && tally.alone.total_ns > 0) {
    row.beside_collective = {
        beside.calls,
        beside.total_ns / beside.calls,
        tally.alone.calls,
        tally.alone.total_ns / tally.alone.calls,
        tally.alone.longest_ns,
        ratio(beside.total_ns, beside.calls) / ratio(tally.alone.total_ns, tally.alone.calls),
        tally.collective_blocks > 0 ? std::optional(tally.collective_blocks) : std::nullopt};
  }
  return row;
}

/// Host code is read only for a profile that lacks some launch's block or dynamic shared memory.
ReportOptions code_options(const RecordedLaunches& launches, const Profile& profile) {
  ScanOptions scan = profile.options.scan;
  scan.no_host_launches |= std::ranges::all_of(launches.all, [](const RanLaunch& ran) {
    return ran.kernel.launch && (ran.kernel.launch->dynamic_shared_bytes || ran.shared_is_sum);
  });
  return {.gpus = profile.gpus, .scan = scan, .no_compile = profile.options.no_compile};
}

/// `--code`: what each of a profile's GPUs loads, joined to its launches. A `launch` is an index
/// into the recorded ones, and a `gpu` into the profile's.
class ProfiledCode {
public:
  ProfiledCode(const RecordedLaunches& launches, Profile& result)
      : options_(code_options(launches, result)),
        code_(list_kernels(load_build(result.options.code, options_), options_)),
        join_(launches, code_.rows, options_.scan.jobs) {
    add_diagnostics(result.diagnostics, code_.diagnostics);
    add_diagnostics(result.diagnostics, join_.diagnostics(Severity::error));
    for (const Row& row : code_.rows) {
      names_.insert(row.kernel->name);
    }
  }

  /// Where the code is of another build, the profile's figures stay: they are what ran. Returns
  /// what the code's own sources say of this launch, which fills in what the profile lacks.
  LaunchStack complete(std::size_t launch, const RanLaunch& ran, ProfiledLaunch& row) {
    const auto& [kernels, all_alike] = loaded_on(launch, row.gpu);
    if (kernels.rows().empty()) {
      return {};
    }
    row.kernel.name = code_.rows[kernels.rows().front()].kernel->name;
    row.in_code = true;
    row.overloaded = is_overloaded(row.kernel.name);
    const std::optional<std::size_t> same = kernels.same_build(ran, true);
    // A profile without registers cannot tell namesakes apart, nor one without a GPU their builds.
    if (!same || !(all_alike || (row.kernel.registers && row.gpu))) {
      return {};
    }
    const auto [own, is_sum] = join_.own_launch(launch);
    row.kernel = *code_.rows[*same].kernel;
    row.kernel.launch = own;
    row.shared_is_sum = false;
    if (own && is_sum) {
      take_off_static(row.kernel, *row.kernel.launch);
    }
    std::vector<LaunchRef> alike;
    for (const Row& known : launches_at(code_.rows, *same)) {
      if (own && resolve({}, known.launch->layers).threads() == volume(own->block)) {
        alike.push_back(known.launch);
      }
    }
    return alike.size() == 1 ? *alike.front() : LaunchStack{};
  }

  /// Gives the row the build that another GPU loads, if there is just one and the code is what was
  /// profiled. Otherwise its figures count as the profile's.
  void rebuild_for(std::size_t launch, std::size_t gpu, ProfiledLaunch& row) {
    const std::vector<std::size_t>& rows = loaded_on(launch, gpu).first.rows();
    row.lacks_code = row.in_code && rows.empty();
    if (rows.size() == 1 && row.kernel.origin != Origin::profile) {
      const Kernel ran = std::exchange(row.kernel, *code_.rows[rows.front()].kernel);
      row.kernel.launch = ran.launch;
    } else {
      row.kernel.origin = Origin::profile;
    }
  }

private:
  /// The kernels of a launch's name that a GPU loads, and whether all have the same figures.
  using Loaded = std::pair<Namesakes, bool>;

  const Loaded& loaded_on(std::size_t launch, std::optional<std::size_t> gpu) {
    std::optional<Loaded>& loaded = loaded_[{&join_.candidates(launch), gpu}];
    if (!loaded) {
      std::vector<std::size_t> rows = join_.candidates(launch).rows();
      std::erase_if(rows, [&](std::size_t row) {
        return code_.rows[row].place != 0 || gpu_index(code_.rows[row], options_) != gpu;
      });
      const auto figures = [&](std::size_t row) -> const KernelResources& {
        return *code_.rows[row].kernel;
      };
      loaded.emplace(Namesakes(code_.rows, rows),
                     std::ranges::adjacent_find(rows, std::not_equal_to(), figures) == rows.end());
    }
    return *loaded;
  }

  /// A mangled name ends with its parameters, so overloads sort next to each other.
  [[nodiscard]] bool is_overloaded(std::string_view stored) const {
    const KernelName own = parse_stored(stored);
    const auto is_overload = [&](std::string_view neighbour) {
      const KernelName other = parse_stored(neighbour);
      return other.bare() == own.bare() && other.parameters() != own.parameters();
    };
    const auto [at, next] = names_.equal_range(stored);
    return (at != names_.begin() && is_overload(*std::prev(at))) ||
           (next != names_.end() && is_overload(*next));
  }

  ReportOptions options_;
  Listing code_;
  LaunchJoin join_;
  std::set<std::string_view> names_;
  std::map<std::pair<const Namesakes*, std::optional<std::size_t>>, std::optional<Loaded>> loaded_;
};

/// Whether the ends of the range that the profile rounded its shared memory from give other
/// results.
bool rounding_matters(const Kernel& kernel, const Gpu* gpu, const LaunchLayer& launch,
                      Count rounding) {
  const LaunchLayer resolved = resolve(kernel, {&launch, 1});
  const std::optional<Setup> setup = make_plan(kernel, gpu, resolved).setup;
  const auto blocks_at = [&](Count bytes) {
    return setup->all_dynamic().occupancy(setup->block_size, larger(bytes, Count{0})).blocks_per_sm;
  };
  return setup &&
         blocks_at(setup->shared_bytes() - rounding) != blocks_at(setup->shared_bytes() + rounding);
}

/// Sets the plan, and what follows from it and the grid. Returns why the model would refuse a
/// launch that ran.
std::optional<Problem> plan_row(const Profile& profile, const RanLaunch& ran, LaunchStack from_code,
                                ProfiledLaunch& row) {
  const Gpu* gpu = row.gpu ? &profile.gpus.at(*row.gpu) : nullptr;
  LaunchLayer launch = row.kernel.launch ? recorded_layer(*row.kernel.launch)
                                         : LaunchLayer{{}, Rank::profile, BlockSizeSource::profile};
  // A library has other kernels for a GPU that cannot hold this one, so it does not fail there.
  launch.ran = !row.moved || !row.kernel.launch || row.kind != KernelKind::other;
  launch.largest_block = ran.largest_block;
  if (ran.registers_doubled && row.kernel.origin == Origin::profile) {
    launch.assumptions.emplace_back("doubled_registers");
  }
  // The profiler's own figure settles the rounding, but only for the GPU that it ran on.
  if (ran.shared_rounding_bytes > 0 && (row.moved || !row.profiler_occupancy) &&
      rounding_matters(row.kernel, gpu, launch, ran.shared_rounding_bytes)) {
    launch.assumptions.emplace_back("rounded_shared_bytes");
  }
  // Without the block that it ran with, or the GPU, there is nothing to plan.
  const KernelResources unknown{.vendor = row.kernel.vendor, .origin = Origin::profile};
  const KernelResources& kernel = row.kernel.launch && gpu != nullptr ? row.kernel : unknown;
  from_code.layers.push_back(std::move(launch));
  const LaunchRef stack = std::make_shared<const LaunchStack>(std::move(from_code));
  const LaunchLayer resolved = resolve(kernel, stack->layers);
  Planned planned = make_plan(kernel, gpu, resolved, stack);
  row.plan = std::move(planned.plan);
  row.waves.reset();
  if (row.plan.launchable() == true && row.grid_size && row.plan.sm_count) {
    const Count resident = resident_blocks(planned.setup->layout, row.plan.occupancy->blocks_per_sm,
                                           planned.setup->cluster_size());
    row.waves =
        resident > 0 ? std::optional(grid_fit(*row.grid_size, resident).waves) : std::nullopt;
  }
  return planned.refusal;
}

std::string disagreement_of(const ProfiledLaunch& row) {
  const double ours = row.plan.occupancy->fraction();
  if (row.measured_occupancy > ours + measuring_error) {
    return fmt::format("its measured occupancy of {} is over the model's bound of {}.",
                       percent(*row.measured_occupancy), percent(ours));
  }
  if (row.profiler_occupancy && std::abs(*row.profiler_occupancy - ours) > printing_error) {
    return fmt::format("the profiler's theoretical occupancy is {} and the model's {}.{}",
                       percent(*row.profiler_occupancy), percent(ours),
                       *row.profiler_occupancy < ours ? " The program may set a carveout." : "");
  }
  return "";
}

/// The place of `asked` among `gpus`, to which it is added if it is another.
std::size_t place_of(const Gpu& asked, std::vector<Gpu>& gpus) {
  // An architecture's name does not move a launch off a card of that architecture.
  const auto same = std::ranges::find_if(gpus, [&](const Gpu& gpu) {
    return is_same_hardware(gpu, asked) || gpu.name == asked.name ||
           (asked.kind == GpuKind::architecture && base_of(gpu.arch) == base_of(asked.arch));
  });
  const auto place = static_cast<std::size_t>(same - gpus.begin());
  gpus.resize(std::max(gpus.size(), place + 1), asked);
  return place;
}

} // namespace

void add_rows(const RecordedLaunches& launches, Profile& result) {
  const std::optional<Gpu>& asked = result.options.gpu;
  const auto target = asked ? std::optional(place_of(*asked, result.gpus)) : std::nullopt;
  const auto code =
      result.options.code.empty() ? nullptr : std::make_unique<ProfiledCode>(launches, result);
  result.launches.reserve(launches.all.size());
  for (std::size_t index = 0; index < launches.all.size(); ++index) {
    const RanLaunch& ran = launches.all[index];
    ProfiledLaunch& row = result.launches.emplace_back(row_of(ran, launches.total));
    const LaunchStack from_code = code ? code->complete(index, ran, row) : LaunchStack{};
    if (const std::optional<Problem> refusal = plan_row(result, ran, from_code, row)) {
      row.disagreement = "it ran, but the model would refuse it. " + refusal->message;
    } else if (row.plan.occupancy) {
      row.disagreement = disagreement_of(row);
      row.recorded_blocks_per_sm = row.plan.occupancy->blocks_per_sm;
      row.recorded_occupancy = row.plan.occupancy->fraction();
    }
    if (target && row.gpu != target) {
      if (code) {
        code->rebuild_for(index, *target, row);
      }
      row.gpu = target;
      row.moved = true;
      row.replaced = plan_row(result, ran, from_code, row).has_value();
      result.refused_share += row.plan.launchable() == false ? row.time_share.value_or(0) : 0;
    }
  }
}

} // namespace warpfit::detail
