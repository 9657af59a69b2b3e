#include "launch/join.hpp"
#include "core/diagnostics.hpp"

#include "read/profile/hardware.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <ranges>

namespace warpfit::detail {
namespace {

bool is_built_for(const Kernel& built, std::string_view arch) {
  return !arch.empty() && (built.arch.empty() || base_of(built.arch) == base_of(arch));
}

/// The kernels of one name. Triton gives all of a kernel's variants that name, and compiles the
/// launch into each.
class Variants {
public:
  /// A launch's threads, the least and the most of its bytes, and whether those are a sum. The
  /// threads are 0 where every variant suits it.
  using Key = std::tuple<Count, Count, Count, bool>;

  Variants(std::span<const Row> rows, std::span<const std::size_t> named, Vendor vendor) {
    for (const std::size_t row : named) {
      const Kernel& kernel = *rows[row].kernel;
      const Count dynamic = kernel.metadata.dynamic_shared_bytes.value_or(0);
      const std::optional<int> threads = kernel.metadata.block_size;
      if (kernel.vendor != vendor) {
        continue;
      }
      all_.push_back(row);
      if (threads) {
        compiled_.emplace(std::tuple(false, *threads, dynamic), row);
        compiled_.emplace(
            std::tuple(true, *threads, dynamic + kernel.static_shared_bytes.value_or(0)), row);
      } else {
        open_.push_back(row);
      }
    }
  }

  [[nodiscard]] Key key_of(const RanLaunch& ran) const {
    const std::optional<ListedLaunch>& launch = ran.kernel.launch;
    if (!launch || compiled_.empty()) {
      return {};
    }
    const std::optional<Count> bytes = launch->dynamic_shared_bytes;
    return {volume(launch->block), bytes.value_or(0) - ran.shared_rounding_bytes,
            bytes ? *bytes + ran.shared_rounding_bytes : largest_count, ran.shared_is_sum};
  }

  [[nodiscard]] std::vector<std::size_t> suiting(const Key& key) const {
    const auto [threads, least, most, is_sum] = key;
    std::vector<std::size_t> rows = threads == 0 ? all_ : open_;
    std::transform(compiled_.lower_bound({is_sum, threads, least}),
                   compiled_.upper_bound({is_sum, threads, most}), std::back_inserter(rows),
                   [](const auto& entry) { return entry.second; });
    std::ranges::sort(rows);
    return rows;
  }

private:
  std::vector<std::size_t> all_;
  std::vector<std::size_t> open_; ///< Those that take any launch.
  std::multimap<std::tuple<bool, Count, Count>, std::size_t> compiled_;
};

std::string difference_text(const RanLaunch& ran, const Kernel& built) {
  const Vocabulary& words = words_for(built.vendor);
  const std::string name = in_quotes(ran.demangled);
  return registers_agree(ran.kernel, built)
             ? fmt::format("{} ran with other {} than it has here", name, words.shared)
             : fmt::format("{} ran with {} and has {} here", name,
                           counted(ran.kernel.registers.value_or(0), words.reg),
                           built.registers.value_or(0));
}

} // namespace

Namesakes::Namesakes(std::span<const Row> rows, std::vector<std::size_t> chosen)
    : rows_(std::move(chosen)) {
  std::map<std::tuple<std::string_view, std::optional<int>, std::optional<int>>, std::size_t>
      places;
  for (const std::size_t row : rows_) {
    const Kernel& kernel = *rows[row].kernel;
    const auto [place, is_new] = places.try_emplace(
        {kernel.arch, kernel.registers, kernel.descriptor_vgprs}, builds_.size());
    if (is_new) {
      builds_.push_back({&kernel, row});
    }
    builds_[place->second].by_static_bytes.try_emplace(kernel.static_shared_bytes, row);
  }
}

std::optional<std::size_t> Namesakes::built_for(std::string_view arch) const {
  const auto found = std::ranges::find_if(
      builds_, [&](const Builds& one) { return is_built_for(*one.kernel, arch); });
  return found != builds_.end() ? std::optional(found->first) : std::nullopt;
}

std::optional<std::size_t> Namesakes::same_build(const RanLaunch& ran, bool any_arch) const {
  // Profilers round up to the hardware's granule, which is never more than this.
  constexpr Count coarsest = 2048;
  for (const Builds& builds : builds_) {
    if (!registers_agree(ran.kernel, *builds.kernel) ||
        !(any_arch || is_built_for(*builds.kernel, ran.kernel.arch))) {
      continue;
    }
    if (!ran.kernel.static_shared_bytes || !ran.kernel.launch) {
      return builds.first;
    }
    const Count shown =
        *ran.kernel.static_shared_bytes +
        (ran.shared_is_sum ? ran.kernel.launch->dynamic_shared_bytes.value_or(0) : 0);
    // The one with the most static bytes that the profile allows.
    const std::reverse_iterator nearest(
        builds.by_static_bytes.upper_bound(shown + ran.shared_rounding_bytes));
    if (nearest != builds.by_static_bytes.rend() &&
        (shown - nearest->first.value_or(shown) < coarsest || ran.shared_is_sum)) {
      return nearest->second;
    }
  }
  return std::nullopt;
}

LaunchJoin::LaunchJoin(const RecordedLaunches& launches, std::span<const Row> rows, int jobs)
    : launches_(&launches), rows_(rows), sets_{Namesakes(rows, {})},
      set_of_launch_(launches.all.size()) {
  const NameMatches matches = match_names(launches.all, rows, jobs);
  ambiguous_ = matches.ambiguous;
  std::map<std::pair<std::size_t, Vendor>, Variants> names;
  std::map<std::pair<const Variants*, Variants::Key>, std::size_t> places;
  for (std::size_t launch = 0; launch < launches.all.size(); ++launch) {
    const RanLaunch& ran = launches.all[launch];
    if (const std::optional<std::size_t> name = matches.of_launch[launch]) {
      const Vendor vendor = ran.kernel.vendor;
      const Variants& variants =
          names.try_emplace({*name, vendor}, rows, matches.rows[*name], vendor).first->second;
      const auto [place, is_new] =
          places.try_emplace({&variants, variants.key_of(ran)}, sets_.size());
      if (is_new) {
        sets_.emplace_back(rows, variants.suiting(place->first.second));
      }
      set_of_launch_[launch] = place->second;
    }
  }
}

std::pair<std::optional<ListedLaunch>, bool> LaunchJoin::own_launch(std::size_t launch) const {
  const RanLaunch& ran = launches_->all[launch];
  std::optional<ListedLaunch> own = ran.kernel.launch;
  // The static part of the code that ran, which another architecture's need not equal.
  const auto same =
      own && ran.shared_is_sum ? candidates(launch).same_build(ran, false) : std::nullopt;
  if (same) {
    take_off_static(*rows_[*same].kernel, *own);
  }
  return {own, ran.shared_is_sum && !same};
}

void take_off_static(const Kernel& kernel, ListedLaunch& launch) {
  if (std::optional<Count>& bytes = launch.dynamic_shared_bytes) {
    bytes = std::max<Count>(*bytes - kernel.static_shared_bytes.value_or(0), 0);
  }
}

std::vector<Diagnostic> LaunchJoin::diagnostics(Severity if_none) const {
  std::set<std::string_view> names;
  std::set<std::string_view> matched;
  std::set<std::string_view> changed;
  LaunchTally joined;
  std::string example;
  for (std::size_t launch = 0; launch < set_of_launch_.size(); ++launch) {
    const RanLaunch& ran = launches_->all[launch];
    const Namesakes& kernels = candidates(launch);
    names.insert(ran.kernel.name);
    if (!kernels.rows().empty()) {
      matched.insert(ran.kernel.name);
      joined.add(ran.tally);
    }
    if (const std::optional<std::size_t> first = kernels.built_for(ran.kernel.arch);
        first && !kernels.same_build(ran, false)) {
      changed.insert(ran.kernel.name);
      example = example.empty() ? difference_text(ran, *rows_[*first].kernel) : example;
    }
  }
  const std::string& file = launches_->name;
  const std::string all = counted(std::ssize(names), "kernel");
  std::vector<Diagnostic> found{
      matched.empty()
          ? Diagnostic{if_none, "launches_unmatched", file,
                       fmt::format("the code has none of this profile's {}", all)}
          : Diagnostic{Severity::note, "launches_matched", file,
                       fmt::format("matched {} of this profile's {} to the code, with {}",
                                   grouped(std::ssize(matched)), all,
                                   launches_text(joined, launches_->total))}};
  if (ambiguous_ > 0) {
    found.push_back({Severity::warning, "ambiguous_launches", file,
                     fmt::format("{} could each be one of several kernels, and went unmatched; "
                                 "profile with whole or mangled names",
                                 counted(static_cast<Count>(ambiguous_), "name"))});
  }
  if (!changed.empty()) {
    found.push_back(
        {Severity::warning, "other_build", file,
         fmt::format("this profile seems to be of another build: the figures differ "
                     "for {} of the {} matched ({})",
                     grouped(std::ssize(changed)), grouped(std::ssize(matched)), example)});
  }
  return found;
}

LaunchLayer recorded_layer(const ListedLaunch& launch) {
  LaunchLayer layer{{.block = launch.block,
                     .dynamic_shared = launch.dynamic_shared_bytes,
                     .cluster = launch.cluster,
                     .block_is_shape = true},
                    Rank::profile,
                    BlockSizeSource::profile};
  layer.recorded_grid = launch.grid;
  return layer;
}

/// Launches that differ only in their grids are one, with the grid of the longest.
Offers from_profile(const SourceQuery& query) {
  const RecordedLaunches* profile = query.options->launches.get();
  if (profile == nullptr || query.rows.empty()) {
    return {};
  }
  const LaunchJoin join(*profile, query.rows, query.options->scan.jobs);
  add_diagnostics(*query.diagnostics, profile->diagnostics);
  add_diagnostics(*query.diagnostics, join.diagnostics(query.if_unmatched));
  // Many launches and many kernels can have one name, so a list is made for the name and not for
  // each kernel. Each launch is kept with its place, and whether its bytes are a sum.
  using Entry = std::tuple<std::size_t, ListedLaunch, bool>;
  std::map<const Namesakes*, std::size_t> places;
  std::vector<std::map<std::pair<LaunchOrder, bool>, Entry>> lists;
  std::vector<std::vector<std::size_t>> lists_of_row(query.rows.size());
  for (std::size_t index = 0; index < profile->all.size(); ++index) {
    const auto [place, is_new] = places.try_emplace(&join.candidates(index), lists.size());
    if (is_new) {
      lists.emplace_back();
      for (const std::size_t row : place->first->rows()) {
        lists_of_row[row].push_back(place->second);
      }
    }
    if (const auto [launch, is_sum] = join.own_launch(index); launch) {
      lists[place->second].try_emplace({order_of(*launch), is_sum}, index, *launch, is_sum);
    }
  }
  return [rows = query.rows, lists = std::move(lists),
          lists_of_row = std::move(lists_of_row)](std::size_t row) {
    std::map<std::pair<LaunchOrder, std::size_t>, ListedLaunch> sorted;
    for (const std::size_t list : lists_of_row[row]) {
      for (auto [index, launch, is_sum] : std::views::values(lists[list])) {
        is_sum ? take_off_static(*rows[row].kernel, launch) : void();
        sorted.try_emplace({order_of(launch), index}, launch);
      }
    }
    std::vector<LaunchLayer> launches;
    std::optional<LaunchOrder> last;
    for (const auto& [key, launch] : sorted) {
      if (std::exchange(last, key.first) != key.first) {
        launches.push_back(recorded_layer(launch));
      }
    }
    return launches;
  };
}

} // namespace warpfit::detail
