#include "views/fields.hpp"

#include "profile/profile.hpp"

namespace warpfit {
namespace detail {

template <>
inline constexpr auto enum_names<KernelKind> =
    std::to_array<std::string_view>({"other", "library", "collective"});

namespace {

using Profiled = ProfiledLaunch;

std::optional<Dim3> recorded_block(const Profiled& row) {
  return row.kernel.launch ? std::optional(row.kernel.launch->block) : std::nullopt;
}

template <auto Member>
std::optional<Dim3> recorded_dims(const Profiled& row) {
  return row.kernel.launch ? (*row.kernel.launch).*Member : std::nullopt;
}

constexpr auto run_name = [](const KernelRun& run) { return run.launch.demangled; };
constexpr auto run_grid = [](const KernelRun& run) { return run.launch.grid_size; };
constexpr auto run_registers = [](const KernelRun& run) { return run.launch.kernel.registers; };
constexpr auto run_shared = [](const KernelRun& run) { return shared_bytes_of(run.launch.kernel); };
constexpr auto run_block = [](const KernelRun& run) { return run.launch.plan.block_size; };
constexpr auto run_occupancy = [](const KernelRun& run) {
  const std::optional<Occupancy>& result = run.launch.plan.occupancy;
  return result ? std::optional(result->fraction()) : std::nullopt;
};
constexpr std::string_view run_columns =
    "calls total_ns grid_size block_size registers shared_bytes occupancy";

// clang-format off
constexpr auto overlap_table_of_fields = std::to_array<Field<Overlap>>({
  field<Overlap, &Overlap::slowdown>("slowdown", "`mean_ns` over `alone_mean_ns`."),
  field<Overlap, &Overlap::calls>("calls", "Those that ran wholly within one collective."),
  field<Overlap, &Overlap::mean_ns>("mean_ns", "Of those."),
  field<Overlap, &Overlap::alone_calls>("alone_calls", "Those that no collective overlapped."),
  field<Overlap, &Overlap::alone_mean_ns>("alone_mean_ns", "Of those."),
  field<Overlap, &Overlap::alone_longest_ns>("alone_longest_ns", "Likewise."),
  field<Overlap, &Overlap::collective_blocks>("collective_blocks",
      "The most that one of the collectives had."),
});

constexpr auto file_table_of_fields = std::to_array<Field<ProfileFile>>({
  field<ProfileFile, &ProfileFile::file>("file", "Its path."),
  field<ProfileFile, &ProfileFile::rank>("rank", "Where the profile records it."),
  field<ProfileFile, &ProfileFile::launch_count>("launch_count", "Every call in it."),
  field<ProfileFile, &ProfileFile::total_ns>("total_ns", "The time of all of them."),
  field<ProfileFile, &ProfileFile::collective_ns>("collective_ns", "The collectives' part of that."),
});

constexpr auto run_table_of_fields = std::to_array<Field<KernelRun>>({
  field<KernelRun, run_name>("demangled", "Its name in this run."),
  field<KernelRun, &KernelRun::calls>("calls", "Of all its launches."),
  field<KernelRun, &KernelRun::total_ns>("total_ns", "Likewise."),
  field<KernelRun, run_grid>("grid_size",
      "This and the rest are of the longest launch that the other run lacks, or else the longest."),
  field<KernelRun, run_block>("block_size", "In threads."),
  field<KernelRun, run_registers>("registers", "Per thread."),
  field<KernelRun, run_shared>("shared_bytes", "Static and dynamic."),
  field<KernelRun, run_occupancy>("occupancy", "0 to 1."),
});

constexpr auto launch_table_of_fields = std::to_array<Field<Profiled>>({
  field<Profiled, &Profiled::kind>("kind", "Whose kernel it seems to be, by its name."),
  field<Profiled, recorded_block>("block_dims", "The block's shape."),
  field<Profiled, recorded_dims<&ListedLaunch::grid>>("grid_dims", "The grid's shape, in blocks."),
  field<Profiled, recorded_dims<&ListedLaunch::cluster>>("launched_cluster_dims",
      "Null without clusters, or where the profile does not record them."),
  field<Profiled, &Profiled::grid_size>("grid_size", "In blocks."),
  field<Profiled, &Profiled::waves>("waves", "How many times the grid fills the GPU."),
  field<Profiled, &Profiled::calls>("calls", "How often it was launched."),
  field<Profiled, &Profiled::total_ns>("total_ns", "The time of all its calls."),
  field<Profiled, &Profiled::time_share>("time_share", "Of all kernels' time, 0 to 1."),
  field<Profiled, &Profiled::measured_occupancy>("measured_occupancy",
      "The average over its calls, where the profiler measured it."),
  field<Profiled, &Profiled::profiler_occupancy>("profiler_occupancy",
      "The profiler's own theoretical figure."),
  field<Profiled, &Profiled::recorded_blocks_per_sm>("recorded_blocks_per_sm",
      "On the GPU where it ran, whatever `--gpu` says."),
  field<Profiled, &Profiled::recorded_occupancy>("recorded_occupancy", "Likewise."),
  field<Profiled, &Profiled::in_code>("in_code", "`--code` has a kernel of its name."),
  field<Profiled, &Profiled::lacks_code>("lacks_code", "`--code` has no build of it that `--gpu` loads."),
  field<Profiled, &Profiled::shared_is_sum>("shared_is_sum",
      "`dynamic_shared_bytes` includes the static ones: the profile gives one sum."),
  field<Profiled, unless_empty<&Profiled::disagreement>>("disagreement",
      "Where the model and the profile contradict each other, how."),
  field<Profiled, &Profiled::beside_collective>("beside_collective",
      "Its measured times, if it ran both within a collective and alone.", "slowdown calls alone_calls"),
});

constexpr auto profile_table_of_fields = std::to_array<Field<Profile>>({
  field<Profile, &Profile::launch_count>("launch_count", "Every call in the profile."),
  field<Profile, &Profile::total_ns>("total_ns", "The time of all of them."),
  field<Profile, &Profile::span_ns>("span_ns",
      "From the first kernel's start to the last one's end, added up over the GPUs."),
  field<Profile, &Profile::busy_ns>("busy_ns", "How much of that had a kernel running."),
  field<Profile, &Profile::sampled>("sampled",
      "It holds chosen launches, so its shares of time are not the program's."),
  field<Profile, &Profile::files>("files", "Those that were read, by rank. A launch's `file` is null if several hold it."),
});

constexpr auto change_table_of_fields = std::to_array<Field<TimeChange>>({
  field<TimeChange, &TimeChange::change_ns>("change_ns", "Positive if it took longer. Null without times."),
  field<TimeChange, &TimeChange::demangled>("demangled", "Its name in the later run that has it."),
  field<TimeChange, &TimeChange::kind>("kind", "Whose kernel it seems to be, by its name."),
  field<TimeChange, unless_empty<&TimeChange::message>>("message", "What changed in its launch."),
  field<TimeChange, &TimeChange::before>("before", "Null if it is new.", run_columns),
  field<TimeChange, &TimeChange::after>("after", "Null if it is gone.", run_columns),
});

constexpr auto diff_table_of_fields = std::to_array<Field<ProfileDiff>>({
  field<ProfileDiff, &ProfileDiff::before_name>("before_name", "The older run's path."),
  field<ProfileDiff, &ProfileDiff::after_name>("after_name", "The newer run's."),
  field<ProfileDiff, &ProfileDiff::before_total_ns>("before_total_ns", "The time of all its kernels."),
  field<ProfileDiff, &ProfileDiff::after_total_ns>("after_total_ns", "Likewise."),
  field<ProfileDiff, &ProfileDiff::before_gpus>("before_gpus", "Those that it ran on."),
  field<ProfileDiff, &ProfileDiff::after_gpus>("after_gpus", "Likewise."),
  field<ProfileDiff, &ProfileDiff::calls_ratio>("calls_ratio",
      "The median kernel's calls, after over before. Null unless the runs seem to differ in length."),
});

constexpr auto finding_table_of_fields = std::to_array<Field<ProfileFinding>>({
  field<ProfileFinding, &ProfileFinding::code>("code", "A stable word."),
  field<ProfileFinding, unless_empty<&ProfileFinding::kernel>>("kernel",
      "Null when it is about many."),
  field<ProfileFinding, &ProfileFinding::time_share>("time_share",
      "Of the launches that it is about."),
  field<ProfileFinding, &ProfileFinding::message>("message", "For people."),
});
// clang-format on

} // namespace

Fields<ProfiledLaunch> launch_fields() { return launch_table_of_fields; }
Fields<Profile> profile_fields() { return profile_table_of_fields; }
Fields<ProfileDiff> profile_diff_fields() { return diff_table_of_fields; }
Fields<Overlap> fields_of(Tag<Overlap> /*tag*/) { return overlap_table_of_fields; }
Fields<ProfileFile> fields_of(Tag<ProfileFile> /*tag*/) { return file_table_of_fields; }
Fields<KernelRun> fields_of(Tag<KernelRun> /*tag*/) { return run_table_of_fields; }
Fields<TimeChange> fields_of(Tag<TimeChange> /*tag*/) { return change_table_of_fields; }
Fields<ProfileFinding> fields_of(Tag<ProfileFinding> /*tag*/) { return finding_table_of_fields; }

} // namespace detail

std::string_view name_of(KernelKind kind) { return detail::name_of(kind); }

} // namespace warpfit
