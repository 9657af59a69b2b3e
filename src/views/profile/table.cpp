#include "views/profile/profile.hpp"

#include "support/lists.hpp"

#include <cmath>

namespace warpfit::detail {
namespace {

std::string recorded_gpu_text(const Gpu& gpu) {
  Plan plan{
      .gpu = gpu.name, .gpu_arch = gpu.arch, .vendor = gpu.vendor(), .sm_count = gpu.sm_count};
  return (gpu.name == gpu.arch ? "" : "the ") + gpu_label(plan);
}

std::string share_text(std::optional<double> share) {
  if (!share) {
    return "?";
  }
  return *share > 0 && *share < 0.0005 ? "<0.1%" : fmt::format("{:.1f}%", *share * 100);
}

std::string shape_text(const ProfiledLaunch& launch) {
  return launch.kernel.launch
             ? figure_text(launch.grid_size) + " × " + figure_text(launch.plan.block_size)
             : "?";
}

/// With a `+` where a part is unknown.
std::string shared_text(const Kernel& kernel) {
  const bool is_whole =
      kernel.static_shared_bytes && kernel.launch && kernel.launch->dynamic_shared_bytes;
  const std::optional<Count> bytes = shared_bytes_of(kernel);
  return figure_text(bytes) + (bytes && !is_whole ? "+" : "");
}

/// Not coloured by its size: low occupancy is no fault in itself.
Cell launch_occupancy(const ProfiledLaunch& launch) {
  if (launch.replaced) {
    return "replaced";
  }
  const Cell cell = marked_occupancy_cell(launch.plan);
  return {cell.text, cell.style == Style::bad ? Style::bad : Style::plain};
}

/// A kernel that fills every warp slot has no limiter worth naming.
std::string launch_limit(const Plan& plan) {
  if (plan.launchable() == true && plan.occupancy->fraction() >= 1) {
    return "";
  }
  const Vocabulary& words = words_for(plan.vendor);
  std::vector<std::string> labels = labels_of(plan.limiters, plan.vendor);
  std::ranges::replace(labels, label_of(Resource::shared_memory, plan.vendor), words.titles.shared);
  std::ranges::replace(labels, label_of(Resource::registers, plan.vendor), words.titles.registers);
  return join(labels, ", ");
}

std::string waves_text(std::optional<double> waves) {
  if (!waves) {
    return "";
  }
  if (*waves >= 1000) {
    return grouped(std::llround(std::min(*waves, 1e18)));
  }
  return *waves < 0.005 ? "<0.01" : fmt::format("{:.2f}", *waves);
}

std::string kind_text(const ProfiledLaunch& launch) {
  return launch.kind == KernelKind::other ? "" : std::string(warpfit::name_of(launch.kind));
}

/// `label` is empty for one of a kernel's several launches.
std::vector<Cell> launch_cells(const Profile& profile, const ProfiledLaunch& launch,
                               const std::string& label) {
  const auto share = [](std::optional<double> value) { return value ? percent(*value) : ""; };
  std::string mark = label.empty() ? "" : kind_text(launch);
  mark = launch.disagreement.empty() ? mark : "disagrees";
  mark = launch.lacks_code ? "no code" : mark;
  return {{share_text(launch.time_share), label.empty() ? Style::faint : Style::plain},
          {grouped(launch.calls), label.empty() ? Style::faint : Style::plain},
          label,
          profile.recorded_gpu_count > 1 && !profile.options.gpu ? launch.plan.gpu : "",
          shape_text(launch),
          figure_text(launch.kernel.registers),
          shared_text(launch.kernel),
          launch_occupancy(launch),
          launch.moved ? share(launch.recorded_occupancy) : "",
          share(launch.measured_occupancy),
          launch_limit(launch.plan),
          waves_text(launch.waves),
          spill_text(launch.kernel),
          {mark, Style::faint}};
}

/// Empty unless the profile has all of its launches, and they are of more than one kind.
std::string time_by_kind(const Profile& profile) {
  std::vector<std::string> parts;
  Count calls = 0;
  for (const KernelKind kind : {KernelKind::collective, KernelKind::library, KernelKind::other}) {
    const LaunchGroup some = launches_where(profile, [&](auto& one) { return one.kind == kind; });
    calls = saturating_sum(calls, some.calls);
    if (some.calls > 0) {
      parts.push_back(fmt::format("{} {}",
                                  pick(kind, {"other kernels", "libraries", "collectives"}),
                                  percent(some.share())));
    }
  }
  const bool is_whole = calls == profile.launch_count && profile.total_ns > 0;
  return is_whole && parts.size() > 1 ? "By time: " + join(parts, ", ") + "." : "";
}

std::vector<Column> launch_columns(const Profile& profile) {
  const Vocabulary& words = words_for(
      only_vendor(profile.launches, [](const ProfiledLaunch& row) { return row.kernel.vendor; }));
  return {{"time", Content::number},
          {"calls", Content::number, 4},
          {"kernel", Content::name},
          {"GPU"},
          {fmt::format("grid × {}", words.titles.block_size), Content::number},
          {std::string(words.titles.registers), Content::number, 5},
          {std::string(words.titles.shared), Content::number, 6},
          {"occupancy", Content::number},
          {"as run", Content::number},
          {"measured", Content::number, 1},
          {"limited by", Content::text, 2},
          {std::string(words.round) + "s", Content::number, 3},
          {"spills", Content::number},
          {""}};
}

} // namespace

std::string profile_headline(const Profile& profile) {
  std::vector<std::string> gpus;
  for (const Gpu& gpu : std::span(profile.gpus).first(profile.recorded_gpu_count)) {
    gpus.push_back(recorded_gpu_text(gpu));
  }
  const bool assumed =
      std::ranges::count(profile.diagnostics, "assumed_gpu", &Diagnostic::code) > 0;
  std::string text =
      fmt::format("{}{}{}on {}",
                  profile.complete ? "" : "Incomplete: ", counted(profile.launch_count, "launch"),
                  assumed ? ", taken to be " : " ", gpus.empty() ? "an unknown GPU" : listed(gpus));
  if (!profile.total_ns) {
    return text + ", without times";
  }
  text += fmt::format(": {} of kernels", duration_text(*profile.total_ns));
  if (profile.busy_ns && profile.span_ns > 0 && profile.launch_count > 1) {
    const double busy = ratio(*profile.busy_ns, *profile.span_ns);
    text += fmt::format(", busy {}% of {}",
                        busy < 0.01 ? "under 1" : fmt::format("{:.0f}", std::floor(busy * 100)),
                        profile.timeline_count > 1
                            ? fmt::format("the time on {}", counted(profile.timeline_count, "GPU"))
                            : "the " + duration_text(*profile.span_ns) + " recorded");
  }
  return text;
}

std::vector<std::string> profile_remarks(const Profile& profile) {
  std::vector<std::string> remarks;
  const auto moved = std::ranges::find(profile.launches, true, &ProfiledLaunch::moved);
  if (moved != profile.launches.end()) {
    const double refused = profile.refused_share;
    remarks.push_back(fmt::format("Occupancy is for the same launches on {}{}.",
                                  recorded_gpu_text(profile.gpus.at(moved->gpu.value_or(0))),
                                  refused > 0 ? ", where those with " + share_text(refused) +
                                                    " of the time would not fit"
                                              : ""));
  }
  if (const std::string kinds = time_by_kind(profile); !kinds.empty()) {
    remarks.push_back(kinds);
  }
  if (profile.sampled && profile.total_ns && profile.launches.size() > 1) {
    remarks.emplace_back("Shares of time are among the profiled launches, not of the program.");
  }
  return remarks;
}

std::string launch_summary(const Profile& profile, const ProfiledLaunch& launch) {
  const std::optional<ListedLaunch>& shape = launch.kernel.launch;
  std::string text = counted(launch.calls, "call");
  if (shape) {
    text += fmt::format(" with a grid of {} and {}s of {}",
                        shape->grid ? dims_text(*shape->grid) : "unknown size",
                        words_for(launch.plan).block, dims_text(shape->block));
  }
  if (launch.total_ns) {
    text += ": " + duration_text(*launch.total_ns);
    text +=
        launch.calls > 1 ? " (" + duration_text(*launch.total_ns / launch.calls) + " each)" : "";
    text += launch.time_share && profile.launch_count > 1
                ? ", " + share_text(launch.time_share) + " of the time"
                : "";
  }
  text += ".";
  if (launch.measured_occupancy) {
    text += " Measured occupancy: " + percent(*launch.measured_occupancy) + ".";
  }
  if (launch.beside_collective) {
    text += " It took " + overlap_text(*launch.beside_collective) + ".";
  }
  if (launch.shared_is_sum) {
    text += " The profile gives static and dynamic bytes as one sum, which counts as dynamic.";
  }
  if (launch.kind != KernelKind::other) {
    text += fmt::format(" It is a {} kernel, made this way on purpose.", kind_text(launch));
  }
  return launch.disagreement.empty() ? text : text + " Disagreement: " + launch.disagreement;
}

Table files_table(const Profile& profile, std::size_t most) {
  Table table{{{"rank", Content::number},
               {"launches", Content::number, 1},
               {"computing", Content::number},
               {"collectives", Content::number},
               {"file", Content::code}}};
  std::vector<ProfileFile> files = profile.files;
  if (files.size() > most) {
    sort_stably(files, std::greater(), computing_ns);
  }
  files.resize(files.size() > 1 ? std::min(files.size(), most) : 0);
  for (const ProfileFile& file : files) {
    table.rows.push_back({figure_text(file.rank, ""), grouped(file.launch_count),
                          file.total_ns ? duration_text(computing_ns(file)) : "?",
                          file.collective_ns > 0 ? duration_text(*file.collective_ns) : "",
                          short_path(file.file, 60)});
  }
  return table;
}

LaunchTable launch_table(const Profile& profile, const TableExtent& extent) {
  LaunchTable result{{.columns = launch_columns(profile), .name_room = 18, .widest_name = 60}};
  const auto add = [&](const ProfiledLaunch& launch, std::vector<Cell> cells) {
    cells.resize(result.table.columns.size(), "");
    result.table.rows.push_back(std::move(cells));
    result.launch_of_row.push_back(index_in(profile, launch));
  };
  std::size_t shown = 0;
  for (const LaunchGroup& kernel : kernels_by_time(profile)) {
    const ProfiledLaunch& longest = kernel.longest();
    const std::string name(name_or_none(longest.demangled));
    if (++shown > extent.kernels) {
      ++result.hidden_kernels;
      result.hidden_share += kernel.share();
    } else if (kernel.launches.size() == 1) {
      add(longest, launch_cells(profile, longest, name));
    } else {
      const Cell shapes{grouped(std::ssize(kernel.launches)) + " shapes", Style::faint};
      add(longest, {share_text(kernel.time_share), grouped(kernel.calls), name, "", shapes});
      result.table.rows.back().back() = {kind_text(longest), Style::faint};
      for (std::size_t rank = 0; const ProfiledLaunch* launch : kernel.launches) {
        if (rank++ == extent.launches_each ||
            (launch != &longest && launch->time_share.value_or(1) < extent.least_share)) {
          result.hides_launches = true;
          break;
        }
        add(*launch, launch_cells(profile, *launch, ""));
      }
    }
  }
  return result;
}

} // namespace warpfit::detail
