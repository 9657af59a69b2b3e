#include "launch/recorded.hpp"

#include "core/diagnostics.hpp"
#include "os/file.hpp"
#include "os/path.hpp"
#include "read/input.hpp"
#include "read/profile/hardware.hpp"
#include "support/lists.hpp"
#include "support/numbers.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"
#include "vendor/backend.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

namespace warpfit {
namespace detail {
namespace {

bool is_file_on_disk(const Input& input) {
  return is_on_disk(input) && os::status_of(input.path).is_regular();
}

/// Files with these endings are taken for profiles in a folder, even if they are damaged.
bool has_profile_ending(const std::string& path) {
  return ends_with_any(lower_case(path), {".json", ".json.gz", ".sqlite", ".db"});
}

bool starts_as_profile(const Input& input) try {
  return (input.bytes || is_file_on_disk(input)) &&
         looks_like_profile(open_input(input), input.path);
} catch (const Error&) {
  return false; // Whoever reads it next says what is wrong.
}

/// What is directly in a folder, but for what is hidden. Empty for any other input. Databases and
/// JSON come first, as they hold more than a CSV file of the same run.
std::optional<std::vector<Input>> entries_of(const Input& input) {
  if (!is_on_disk(input) || !os::status_of(input.path).is_folder()) {
    return std::nullopt;
  }
  std::error_code error;
  std::vector<Input> entries;
  for (const std::string& path : os::list_folder(input.path, error)) {
    if (!last_parts(path).starts_with('.')) {
      entries.push_back({path});
    }
  }
  if (error) {
    return std::nullopt; // Opening it as a file then fails.
  }
  std::ranges::sort(entries, {}, [](const Input& one) {
    return std::pair(!has_profile_ending(one.path), std::string_view(one.path));
  });
  return entries;
}

/// One file, on its way from a thread to the merger.
struct ProfileRead {
  Input input;
  bool in_folder = false;
  std::optional<Recording> recording; ///< Empty for a folder's file that is no profile.
};

void read_one(ProfileRead& file) {
  const Input& input = file.input;
  if (file.in_folder && !has_profile_ending(input.path) && !starts_as_profile(input)) {
    return;
  }
  try {
    file.recording = read_profile(open_input(input), shown_name(input), is_file_on_disk(input));
  } catch (const ReadError& error) {
    // A folder also holds summaries, and the profilers' own containers beside their exports.
    if (!file.in_folder || !is_one_of(error.code(), "unknown_format needs_export unsupported")) {
      file.recording.emplace().remark(Severity::error, error.code(), error.what());
    }
  }
}

/// Joins the launches of several files and GPUs.
class LaunchMerger {
public:
  explicit LaunchMerger(const Gpu* asked) : asked_(asked) {}

  /// A folder can hold one run in several formats. Two real runs never agree to the nanosecond.
  bool is_copy(const Recording& recording) {
    LaunchTally all;
    for (const RecordedLaunch& launch : recording.launches()) {
      all.add(launch.tally);
    }
    return all.total_ns > 0 && is_complete(recording.diagnostics) &&
           !runs_.emplace(recording.rank, all.calls, all.total_ns, recording.span_ns).second;
  }

  void add(Recording recording, const std::string& file) {
    if (asked_ != nullptr && asked_->vendor() != recording.vendor &&
        !recording.launches().empty()) {
      recording.remark(Severity::error, "other_vendor",
                       fmt::format("this is a profile of {} kernels, which the {} cannot run",
                                   backend_of(recording.vendor).label, asked_->name));
    } else if (!recording.launches().empty()) {
      add_launches(recording, file);
    }
    // What holds for several files is said once, unless it is an error.
    for (Diagnostic& diagnostic : recording.diagnostics) {
      if (diagnostic.severity != Severity::error &&
          !said_.try_emplace(diagnostic.message, result.diagnostics.size()).second) {
        result.diagnostics[said_[diagnostic.message]].file.clear();
      } else {
        diagnostic.file = file;
        result.diagnostics.push_back(std::move(diagnostic));
      }
    }
  }

  RecordedLaunches result;

private:
  struct Target {
    std::optional<std::size_t> gpu;
    std::string arch;
  };

  void add_launches(const Recording& recording, const std::string& file) {
    LaunchTally all;
    LaunchTally collectives;
    std::map<Count, Target> targets;
    std::map<std::string, RegisterCounting> countings;
    for (const auto& [facts, tally, kind] : recording.launches()) {
      const auto [known, is_new] = targets.try_emplace(facts.device);
      if (is_new) {
        known->second = target_of(device_of(recording, facts.device), recording.vendor);
      }
      const auto& [gpu, arch] = known->second;
      const RegisterCounting& counting = countings.try_emplace(arch, recording, arch).first->second;
      RanLaunch launch{kernel_of(facts, recording.vendor, arch, counting),
                       shown_name_of(facts),
                       gpu,
                       tally,
                       kind,
                       facts.total_shared_bytes > 0 && !facts.static_shared_bytes,
                       counting.halved,
                       facts.shared_rounding_bytes};
      launch.kernel.file = file;
      merge(std::move(launch));
      all.add(tally);
      collectives.add(kind == KernelKind::collective ? tally : LaunchTally{});
    }
    const auto if_timed = [&](Count ns) {
      return all.timed_calls > 0 ? std::optional(ns) : std::nullopt;
    };
    result.files.push_back(
        {file, recording.rank, all.calls, if_timed(all.total_ns), if_timed(collectives.total_ns)});
    const auto add_to = [](std::optional<Count>& sum, std::optional<Count> more) {
      sum = sum && more ? std::optional(saturating_sum(*sum, *more)) : std::nullopt;
    };
    add_to(result.span_ns, recording.span_ns);
    add_to(result.busy_ns, recording.busy_ns);
    result.timeline_count += recording.timeline_count;
    result.sampled = result.sampled || recording.sampled;
  }

  Target target_of(const RecordedDevice& device, Vendor vendor) {
    std::optional<Gpu> gpu = gpu_of(device, vendor);
    const bool could_be_asked =
        asked_ != nullptr &&
        (!device.arch.empty() || !device.sm_count || !asked_->sm_count ||
         device.sm_count == asked_->sm_count) &&
        (gpu ? !gpu->sm_count && asked_->sm_count && base_of(gpu->arch) == base_of(asked_->arch)
             : device.arch.empty() || device.arch == base_of(asked_->arch));
    if (could_be_asked) {
      gpu = *asked_;
      gpu->sm_count = device.sm_count ? device.sm_count : gpu->sm_count;
      add_diagnostics(
          result.diagnostics,
          {{Severity::note, "assumed_gpu", "",
            "the profile does not say which GPU it ran on, so that is taken to be the " +
                gpu->name}});
    }
    if (!gpu) {
      return {std::nullopt, vendor_of(device.arch) ? device.arch : ""};
    }
    auto& gpus = result.gpus;
    const auto place = static_cast<std::size_t>(
        std::ranges::find_if(gpus,
                             [&](const Gpu& known) { return is_same_hardware(known, *gpu); }) -
        gpus.begin());
    if (place == gpus.size()) {
      gpus.push_back(*gpu);
    }
    return {place, gpu->arch};
  }

  void merge(RanLaunch launch) {
    result.total.add(launch.tally);
    const Kernel& kernel = launch.kernel;
    const ListedLaunch shape = kernel.launch.value_or(ListedLaunch{{0}});
    std::vector<std::optional<Count>> figures{
        launch.gpu,      kernel.registers, kernel.static_shared_bytes, kernel.sgprs,
        kernel.barriers, kernel.wave_size, shape.dynamic_shared_bytes};
    for (const Dim3& dims :
         {shape.block, shape.grid.value_or(Dim3{0}), shape.cluster.value_or(Dim3{0})}) {
      figures.insert(figures.end(), {dims.x, dims.y, dims.z});
    }
    const std::size_t name = names_.try_emplace(kernel.name, names_.size()).first->second;
    const auto [place, is_new] =
        places_.try_emplace({name, kernel.arch, std::move(figures)}, result.all.size());
    if (is_new) {
      result.all.push_back(std::move(launch));
    } else {
      RanLaunch& known = result.all[place->second];
      known.tally.add(launch.tally);
      known.kernel.file.resize(known.kernel.file == kernel.file ? kernel.file.size() : 0);
    }
  }

  const Gpu* asked_;
  std::set<std::tuple<std::optional<Count>, Count, Count, std::optional<Count>>> runs_;
  std::map<std::string, std::size_t> said_; ///< A message's place among the diagnostics.
  std::map<std::string, std::size_t> names_;
  std::map<std::tuple<std::size_t, std::string, std::vector<std::optional<Count>>>, std::size_t>
      places_;
};

void name_left_out(const std::vector<std::string>& names, const char* code, std::string_view why,
                   RecordedLaunches& result) {
  if (!names.empty()) {
    result.diagnostics.push_back(
        {result.files.empty() ? Severity::error : Severity::note, code, "",
         fmt::format("left out {} {}: {}{}", counted(std::ssize(names), "file"), why, names.front(),
                     names.size() > 1 ? " and others" : "")});
  }
}

void note_largest_blocks(std::vector<RanLaunch>& launches) {
  std::map<std::string_view, Count> by_name;
  for (const RanLaunch& ran : launches) {
    Count& largest = by_name[ran.kernel.name];
    largest = std::max(largest, ran.kernel.launch ? volume(ran.kernel.launch->block) : 0);
  }
  for (RanLaunch& ran : launches) {
    ran.largest_block = by_name[ran.kernel.name];
  }
}

} // namespace

RecordedLaunches read_launches(std::span<const Input> inputs, const Gpu* asked, int jobs) {
  LaunchMerger merger(asked);
  std::vector<ProfileRead> files;
  for (const Input& input : inputs) {
    const std::optional<std::vector<Input>> entries = entries_of(input);
    for (const Input& file : entries.value_or(std::vector{input})) {
      files.push_back({file, entries.has_value()});
    }
    if (entries && std::ranges::none_of(*entries, starts_as_profile)) {
      merger.result.diagnostics.push_back({Severity::error, "no_kernels", input.path,
                                           "there is no profile directly in this folder"});
    }
  }
  // One file for each thread at a time, so that memory does not grow with the number of ranks.
  std::vector<std::string> left_out;
  std::vector<std::string> copies;
  for (std::span rest(files); !rest.empty();) {
    const std::span now =
        rest.first(std::min(rest.size(), static_cast<std::size_t>(thread_count(jobs))));
    parallel_for(now.size(), jobs, [&](std::size_t at) { read_one(now[at]); });
    for (ProfileRead& file : now) {
      std::optional<Recording> recording = std::exchange(file.recording, {});
      if (recording && !(file.in_folder && merger.is_copy(*recording))) {
        merger.add(std::move(*recording), shown_name(file.input));
      } else {
        (recording ? copies : left_out).push_back(in_quotes(last_parts(file.input.path)));
      }
    }
    rest = rest.subspan(now.size());
  }
  RecordedLaunches result = std::move(merger.result);
  name_left_out(left_out, "not_profiles", "that warpfit does not read as a profile", result);
  name_left_out(copies, "copies_of_profiles", "with the same launches and times as another",
                result);
  sort_stably(result.files, {}, &ProfileFile::rank);
  result.name = names_of(inputs);
  note_largest_blocks(result.all);
  if (result.timeline_count == 0) {
    result.span_ns = result.busy_ns = std::nullopt;
  }
  sort_stably(result.all, std::greater(), [](const RanLaunch& launch) {
    return std::pair(launch.tally.total_ns, launch.tally.calls);
  });
  return result;
}

bool is_same_hardware(const Gpu& a, const Gpu& b) {
  return base_of(a.arch) == base_of(b.arch) && a.sm_count == b.sm_count &&
         (a.name == b.name || (!a.arch.empty() && a.provenance != Provenance::user &&
                               b.provenance != Provenance::user));
}

std::string launches_text(const LaunchTally& part, const LaunchTally& whole) {
  const std::string count = counted(part.calls, "launch");
  return whole.total_ns == 0 || part.timed_calls == 0
             ? count
             : fmt::format("{} ({} of the time)", count,
                           percent(static_cast<double>(part.total_ns) /
                                   static_cast<double>(whole.total_ns)));
}

} // namespace detail

bool is_profile(const Input& input) {
  using namespace detail;
  const std::optional<std::vector<Input>> entries = entries_of(input);
  // A build's folder stays one if it has a trace in it.
  const auto is_data = [](const Input& entry) {
    return has_profile_ending(entry.path) ||
           ends_with_any(entry.path, {".csv", ".nsys-rep", ".md"});
  };
  return entries ? std::ranges::all_of(*entries, is_data) &&
                       std::ranges::any_of(*entries, starts_as_profile)
                 : starts_as_profile(input);
}

std::shared_ptr<const RecordedLaunches> load_launches(std::span<const Input> inputs) {
  auto launches =
      std::make_shared<const RecordedLaunches>(detail::read_launches(inputs, nullptr, 0));
  for (const Diagnostic& diagnostic : launches->diagnostics) {
    if (diagnostic.severity == Severity::error) {
      throw Error(detail::text_of(diagnostic));
    }
  }
  return launches;
}

} // namespace warpfit
