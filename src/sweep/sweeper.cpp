#include "sweep/sweeper.hpp"

#include "support/parallel.hpp"

#include <deque>

namespace warpfit::detail {
namespace {

int blocks_of(const Plan& plan) { return plan.occupancy.value_or(Occupancy{}).blocks_per_sm; }

int warps_of(const Plan& plan) { return plan.occupancy.value_or(Occupancy{}).warps_per_sm; }

/// The kernel as a compile with `registers` would leave it.
KernelResources with_registers(KernelResources kernel, int registers) {
  kernel.registers = registers;
  kernel.descriptor_vgprs = kernel.agprs = std::nullopt;
  return kernel;
}

/// The register counts worth a compile, falling: the most that give each number of blocks above the
/// kernel's own. With `looser`, also each number below it. `launch` should fix the block size.
std::vector<int> caps_for(const Kernel& kernel, const Gpu& gpu, const LaunchLayer& launch,
                          bool looser) {
  const auto blocks_with = [&](int registers) {
    return blocks_of(make_plan(with_registers(kernel, registers), &gpu, launch).plan);
  };
  const Planned own = make_plan(kernel, &gpu, launch);
  const int registers = kernel.registers.value_or(1);
  const int first = looser && own.setup ? own.setup->model.register_ceiling : registers;
  const int unpadded = blocks_with(registers);
  std::vector<int> caps;
  for (int cap = first, reached = 0, most = blocks_with(1); cap > 0 && reached < most; --cap) {
    const int blocks = blocks_with(cap);
    if (std::exchange(reached, blocks) < blocks &&
        (blocks > unpadded || (looser && blocks < blocks_of(own.plan)))) {
      caps.push_back(cap);
    }
  }
  return caps;
}

/// Of the usual block sizes, the nearest to the launch's own that keeps most warps resident.
LaunchLayer at_best_size(const KernelResources& kernel, const Gpu& gpu, const LaunchLayer& launch) {
  LaunchLayer best = launch;
  const auto worth = [&](const LaunchLayer& one) {
    const Plan plan = make_plan(kernel, &gpu, one).plan;
    return std::pair(warps_of(plan), -std::abs(volume(*one.block) - volume(*launch.block)));
  };
  LaunchLayer tried = launch;
  tried.largest_block = 0;
  tried.source = BlockSizeSource::option;
  for (int size = 64; size <= std::min(launch.max_block.value_or(unlimited), 1024); size *= 2) {
    tried.block = Dim3{size};
    best = worth(tried) > worth(best) ? tried : best;
  }
  return best;
}

bool is_spill_free(const SweepStep& step) {
  return spilled_bytes(step.kernel) == 0 && !step.spills_to_shared;
}

/// Marks the spills to shared memory, drops the steps that show nothing, and finds the best.
void judge_steps(KernelSweep& sweep) {
  std::vector<SweepStep>& steps = sweep.steps;
  const auto shared_of = [](const SweepStep& step) { return step.kernel.static_shared_bytes; };
  const auto least = shared_of(*std::ranges::min_element(steps, {}, shared_of));
  auto tightest = steps.begin() + 1; // Of the looser caps that do not spill.
  for (auto step = steps.begin(); step != steps.end(); ++step) {
    step->spills_to_shared = shared_of(*step) > least;
    const bool is_looser = step->register_cap > steps.front().kernel.registers;
    tightest = is_looser && is_spill_free(*step) ? step : tightest;
  }
  steps.erase(steps.begin() + 1, tightest);
  const auto worth = [](const SweepStep& step) {
    return is_spill_free(step) ? blocks_of(step.plan) : 0;
  };
  if (const auto best = std::ranges::max_element(steps, {}, worth); worth(*best) > 0) {
    sweep.best = static_cast<std::size_t>(best - steps.begin());
  }
}

int warps_to_beat(const KernelSweep& sweep) {
  return warps_of(
      (sweep.other_size ? *sweep.other_size : sweep.steps[sweep.best.value_or(0)]).plan);
}

void offer_other_size(KernelSweep& sweep, SweepStep step) {
  const SweepStep& rival = sweep.steps[sweep.best.value_or(0)];
  step.spills_to_shared = step.kernel.static_shared_bytes > rival.kernel.static_shared_bytes;
  // Where every step spills, the kernel as written at least spills no more.
  const bool costs_nothing = is_spill_free(step) || (!step.register_cap && !sweep.best);
  if (costs_nothing && warps_of(step.plan) > warps_to_beat(sweep) &&
      step.plan.block_size != rival.plan.block_size) {
    sweep.other_size = std::move(step);
  }
}

/// Each kernel at the largest of its launches, since bounds for a smaller block would refuse that
/// one.
std::vector<Row> at_largest_launches(const std::vector<Kernel>& kernels,
                                     const SweepOptions& options, Sweep& result) {
  const ReportOptions asked{
      .launch = options.launch, .config = options.config, .launches = options.launches};
  std::vector<Row> rows;
  std::ranges::transform(kernels, std::back_inserter(rows),
                         [](const Kernel& kernel) { return Row{&kernel}; });
  rows = with_launches({rows, &asked, Severity::warning, &result.diagnostics});
  const auto size_of = [](const Row& row) {
    const LaunchLayer launch = resolve({}, row.launch->layers);
    return std::pair(launch.threads(), launch.dynamic_shared);
  };
  std::vector<Row> largest;
  for (std::size_t first = 0; first < rows.size(); first += launches_at(rows, first).size()) {
    largest.push_back(std::ranges::max(launches_at(rows, first), {}, size_of));
    if (launches_at(rows, first).size() > 1) {
      add_diagnostics(result.diagnostics,
                      {{Severity::note, "several_launches", rows[first].kernel->file,
                        "a kernel with several launches is swept at the largest"}});
    }
  }
  return largest;
}

struct Track {
  KernelSweep sweep;
  LaunchLayer launch; ///< With the block size that every step keeps.

  [[nodiscard]] const Kernel& written() const { return sweep.steps.front().kernel; }
};

/// One kernel under one limit.
struct Attempt {
  Track* track;
  LaunchLayer launch;
  Message line;
  std::optional<Kernel> kernel;
  std::string failure = "the compiler made no code for it";
};

struct Sweeper {
  const SweepSubject& subject;
  const Gpu& gpu;
  Sweep& result;
  /// Kernels that need the same limit share a compile. The highest cap comes first.
  std::map<RegisterLimit, std::vector<Attempt>, std::greater<>> queue;

  void warn(const char* code, const Kernel& kernel, const std::string& rest) const {
    result.diagnostics.push_back(
        {Severity::warning, code, kernel.file, in_quotes(demangle(kernel.name)) + rest});
  }

  void start(const Row& row, Track& track) {
    const Kernel kernel = with_listed_launch(*row.kernel, row);
    const Plan first = plan_at(kernel, &gpu, row.launch);
    // Left to itself, each step would get the size that suits its own registers.
    const LaunchRef fixed = has_guessed_size(first)
                                ? guessing(*row.launch, *first.block_size, first.block_size_source)
                                : row.launch;
    track = {{{{std::nullopt, kernel, first}}, !subject.from_source},
             resolve(kernel, fixed->layers)};
    if (kernel.provisional) {
      warn("provisional", kernel,
           " is not yet linked: linking can raise its figures, or refuse a cap");
    }
    if (kernel.reconfigures_registers) {
      warn("not_swept", kernel,
           " is not swept: its setmaxnreg instructions share out the registers that the block "
           "starts with, so a cap would leave them waiting for more");
      return;
    }
    // Its own bounds may be why it spills. PTX has been shaped by them already.
    for (const int cap :
         caps_for(kernel, gpu, track.launch, subject.from_source && spills(kernel))) {
      enqueue(track, cap, track.launch);
    }
  }

  /// Smaller blocks can use registers that larger ones leave over, and so have caps of their own.
  /// Only those above the first cap that spilled are worth a compile.
  void try_other_sizes(Track& track) {
    auto& [sweep, launch] = track;
    const Kernel& kernel = track.written();
    if (!launch.block || kernel.reconfigures_registers || kernel.metadata.block_size) {
      return;
    }
    offer_other_size(sweep, {std::nullopt, kernel,
                             make_plan(kernel, &gpu, at_best_size(kernel, gpu, launch)).plan});
    int spilling = spills(kernel) ? unlimited : 0;
    for (const SweepStep& step : sweep.steps) {
      spilling = is_spill_free(step) ? spilling : std::max(spilling, step.register_cap.value_or(0));
    }
    int reached = warps_to_beat(sweep);
    for (int cap = kernel.registers.value_or(0) - 1; cap > spilling; --cap) {
      const KernelResources capped = with_registers(kernel, cap);
      const LaunchLayer other = at_best_size(capped, gpu, launch);
      const int warps = warps_of(make_plan(capped, &gpu, other).plan);
      if (warps > std::exchange(reached, std::max(reached, warps)) && other.block != launch.block) {
        enqueue(track, cap, other);
      }
    }
  }

  void enqueue(Track& track, int cap, const LaunchLayer& launch) {
    KernelResources kernel = with_registers(track.written(), cap);
    const auto line = [&] {
      const Planned planned = make_plan(kernel, &gpu, launch);
      return planned.setup ? planned.setup->line_for(cap, blocks_of(planned.plan)) : Message();
    };
    const Message shown = line();
    // The compile gives the bounds to the kernel itself, however its author has to ask for them.
    kernel.launcher.reset();
    kernel.callee_registers.reset();
    queue[{cap, subject.from_source ? line().paste : ""}].push_back({&track, launch, shown});
  }

  /// Empties the queue, and hands each step that compiled to `take`.
  void compile_queue(int jobs, void (*take)(KernelSweep&, SweepStep)) {
    std::vector<std::pair<RegisterLimit, std::vector<Attempt>>> batches(queue.begin(), queue.end());
    queue.clear();
    parallel_for(batches.size(), jobs,
                 [&](std::size_t index) { compile(batches[index].first, batches[index].second); });
    for (auto& [limit, attempts] : batches) {
      const std::string at_cap = fmt::format(" at {} registers: ", limit.cap);
      for (Attempt& attempt : attempts) {
        if (!attempt.kernel) {
          warn("cap_not_compiled", attempt.track->written(), at_cap + attempt.failure);
          continue;
        }
        const Kernel& kernel = *attempt.kernel;
        if (kernel.registers > limit.cap) {
          warn("cap_ignored", kernel,
               at_cap + "the compiler did not keep to the cap. The kernel needs more" +
                   (subject.from_source
                        ? ""
                        : ", or this ptxas is too old to override its launch bounds"));
        }
        const Plan plan = make_plan(kernel, &gpu, attempt.launch).plan;
        const Message line = blocks_of(plan) > 0 ? attempt.line : Message();
        take(attempt.track->sweep, {limit.cap, kernel, plan, line.paste, false, line.prose});
      }
    }
  }

  void compile(const RegisterLimit& limit, std::span<Attempt> attempts) const try {
    std::vector<std::string> names;
    for (const Attempt& attempt : attempts) {
      names.push_back(attempt.track->written().name);
    }
    std::map<std::string, Kernel> made;
    for (Kernel& kernel : subject.compile(limit, names)) {
      made.emplace(portable_name(kernel.name), kernel);
    }
    for (Attempt& attempt : attempts) {
      const Kernel& written = attempt.track->written();
      if (const auto found = made.find(portable_name(written.name)); found != made.end()) {
        attempt.kernel = found->second;
        attempt.kernel->name = written.name;
        attempt.kernel->file = written.file;
        attempt.kernel->metadata = written.metadata;
      }
    }
  } catch (const Error& error) {
    // One kernel can fail a compile, so the rest go again.
    for (Attempt& attempt : attempts) {
      attempt.failure = error.what();
      if (attempts.size() > 1) {
        compile(limit, {&attempt, 1});
      }
    }
  }
};

} // namespace

void sweep_subject(const SweepSubject& subject, const Gpu& gpu, const SweepOptions& options,
                   Sweep& result) {
  Sweeper sweeper{subject, gpu, result};
  std::deque<Track> tracks;
  for (const Row& row : at_largest_launches(subject.kernels, options, result)) {
    sweeper.start(row, tracks.emplace_back());
  }
  sweeper.compile_queue(options.jobs, [](KernelSweep& sweep, SweepStep step) {
    sweep.steps.push_back(std::move(step));
  });
  for (Track& track : tracks) {
    judge_steps(track.sweep);
    sweeper.try_other_sizes(track);
  }
  sweeper.compile_queue(options.jobs, offer_other_size);
  std::ranges::transform(tracks, std::back_inserter(result.kernels), &Track::sweep);
}

} // namespace warpfit::detail
