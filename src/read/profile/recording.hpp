// What a profiler recorded, in the same terms for every format. Equal launches are counted as they
// arrive, so a trace of any length takes the memory of its distinct launches.
#pragma once

#include "io/blob.hpp"

#include <warpfit/profile.hpp>

#include <deque>
#include <functional>
#include <map>
#include <set>

namespace warpfit::detail {

struct RecordedDevice {
  std::string name;
  std::string arch; ///< Empty if the file does not say.
  std::optional<int> sm_count;
};

/// What tells one launch from another. Empty means that the profile does not say.
struct LaunchFacts {
  std::string_view name;    ///< As the profiler shows it.
  std::string_view mangled; ///< Where it keeps that too.
  Count device = 0;
  std::optional<Dim3> grid; ///< In blocks.
  std::optional<Dim3> block;
  std::optional<Dim3> cluster;
  std::optional<Count> registers;
  std::optional<Count> accumulation_registers;
  std::optional<Count> scalar_registers;
  std::optional<Count> wave_size;
  std::optional<Count> barriers;
  std::optional<Count> static_shared_bytes;
  std::optional<Count> dynamic_shared_bytes;
  std::optional<Count> total_shared_bytes; ///< Where the two are not told apart.
  Count shared_rounding_bytes = 0;         ///< How far their sum may be off, either way.
};

/// Goes by the names that libraries give their kernels, so it can be wrong either way.
KernelKind kind_by_name(std::string_view demangled);

struct TimedCalls {
  Count calls = 0;
  Count total_ns = 0;
  Count longest_ns = 0;

  void add(const TimedCalls& more);
};

/// What adds up over the calls of one launch.
struct LaunchTally {
  Count calls = 0;
  Count timed_calls = 0;
  Count total_ns = 0;
  Count measured_calls = 0;
  double measured_occupancy_sum = 0;
  /// The theoretical occupancy, where the profiler prints one.
  std::optional<double> profiler_occupancy;
  /// The calls that no collective overlapped, and those that ran wholly within one.
  TimedCalls alone;
  TimedCalls beside;
  Count collective_blocks = 0; ///< The most that such a collective had.

  /// One call. A duration that no kernel can have counts as unknown.
  static LaunchTally once(std::optional<Count> duration_ns);
  void add(const LaunchTally& more);
};

struct RecordedLaunch {
  LaunchFacts facts;
  LaunchTally tally;
  KernelKind kind = KernelKind::other;
};

/// The calls on one GPU, in the order of their starts. Only the latest are kept.
class Timeline {
public:
  struct Call {
    Count start_ns;
    Count end_ns;
    std::uint32_t launch; ///< Its place among the launches.
    bool is_collective;
  };

  void add(const Call& call, std::span<RecordedLaunch> launches);
  /// Adds all but the latest `kept` calls to `busy_ns`, and to their launches' tallies.
  void settle(std::size_t kept, std::span<RecordedLaunch> launches);

  Count first_ns = largest_count;
  Count last_ns = 0;    ///< The latest end among those that are settled.
  Count busy_ns = 0;    ///< While at least one kernel ran.
  bool in_order = true; ///< False if a call started before some that were settled already.

private:
  std::vector<Call> open_;
  Count settled_start_ns_ = 0; ///< The latest start among those that are in `busy_ns`.
  Call collective_{};          ///< Of those, the collective that ends last.
};

/// The names in its launches point into it, and stay valid when it is moved.
class Recording {
public:
  /// Returns the launch's place in `launches()`. Throws `ReadError` past the limits.
  std::size_t add(LaunchFacts facts, const LaunchTally& tally);
  /// One call, which also goes on its GPU's timeline if its start is known.
  void add_call(const LaunchFacts& facts, std::optional<Count> start_ns,
                std::optional<Count> duration_ns);
  /// After the last call. Sets the three members about time, and the tallies' overlap.
  void finish();
  /// Adds it unless there is one with that code.
  void remark(Severity severity, std::string code, std::string message);

  [[nodiscard]] const std::vector<RecordedLaunch>& launches() const { return launches_; }

  Vendor vendor = Vendor::nvidia;
  std::map<Count, RecordedDevice> devices;
  std::optional<Count> rank;
  int timeline_count = 0; ///< The next two are added up over this many GPUs.
  std::optional<Count> span_ns;
  std::optional<Count> busy_ns;
  std::vector<Diagnostic> diagnostics;
  bool sampled = false;   ///< It holds chosen launches, and not a whole run.
  std::string when_empty; ///< What to try if it has no launch.

private:
  std::vector<RecordedLaunch> launches_;
  std::map<Count, Timeline> timelines_;
  bool lacks_starts_ = false;
  std::map<std::string, std::optional<KernelKind>, std::less<>> names_;
  std::uint64_t name_bytes_ = 0;
  std::map<std::vector<Count>, std::size_t> places_;
  std::vector<Count> key_;
};

/// Goes by its start alone. Also true for a profiler's own container, which `read_profile` answers
/// with the command that exports it.
bool looks_like_profile(const Blob& data, const std::string& name);

/// Calls that wait for a later part of the file to complete their facts.
class WaitingCalls {
public:
  /// `key` is for `complete`.
  void add(Count key, const LaunchFacts& facts, std::optional<Count> start_ns,
           std::optional<Count> duration_ns);
  void move_to(Recording& recording, const std::function<void(Count, LaunchFacts&)>& complete);

private:
  struct Call {
    Count key;
    std::size_t facts; ///< In `distinct_`.
    Count start_ns;    ///< Negative if unknown, as is the duration.
    Count duration_ns;
  };
  std::deque<Call> calls_;
  Recording distinct_;
};

/// `name` is for messages. With `on_disk` it is also the path of a regular file, beside which some
/// profilers describe the GPU. Throws `ReadError`, also for a profile that has neither launches
/// nor an error among its diagnostics.
Recording read_profile(const Blob& data, const std::string& name, bool on_disk);

/// Empty unless every side is known and positive.
std::optional<Dim3> dims_of(std::optional<Count> x, std::optional<Count> y = 1,
                            std::optional<Count> z = 1);

/// A grid that counts threads, in blocks.
std::optional<Dim3> grid_in_blocks(const std::optional<Dim3>& threads,
                                   const std::optional<Dim3>& block);

/// `value` times `factor`, if that is a count.
std::optional<Count> scaled(std::optional<double> value, double factor);

/// `end - start`, if both are known and in order.
std::optional<Count> elapsed(std::optional<Count> start, std::optional<Count> end);

} // namespace warpfit::detail
