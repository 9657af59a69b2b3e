#include "launch/sources.hpp"

#include "policy/rules.hpp"
#include "support/lists.hpp"
#include "support/parallel.hpp"

#include <warpfit/config.hpp>

#include <mutex>
#include <unordered_map>

namespace warpfit::detail {
namespace {

using Alternatives = std::vector<LaunchLayer>;

/// None of `sources` is empty.
std::vector<LaunchStack> stacks_of(std::vector<Alternatives> sources) {
  sort_stably(sources, {}, [](const Alternatives& from) { return from[0].rank; });
  auto leader = std::ranges::find_if(sources, [](const Alternatives& launches) {
    return std::ranges::any_of(launches, &LaunchLayer::threads);
  });
  leader =
      leader != sources.end() ? leader : std::ranges::max_element(sources, {}, std::ranges::size);
  const Count largest = std::ranges::max(*leader, {}, &LaunchLayer::threads).threads();
  std::vector<LaunchStack> stacks(leader->size());
  for (const Alternatives& launches : sources) {
    const bool leads = &launches == &*leader;
    const SimilarLaunches similar(leads ? std::span<const LaunchLayer>() : std::span(launches));
    for (std::size_t place = 0; place < stacks.size(); ++place) {
      std::vector<LaunchLayer>& layers = stacks[place].layers;
      layers.push_back(launches[leads ? place : similar.most_like((*leader)[place])]);
      layers.back().largest_block = leads ? largest : 0;
    }
  }
  return stacks;
}

/// Keeps one copy of each distinct stack. Safe from several threads.
class StackPool {
public:
  LaunchRef share(LaunchStack stack) {
    const std::size_t hash = hash_of(stack);
    const std::scoped_lock lock(mutex_);
    for (auto [known, end] = stacks_.equal_range(hash); known != end; ++known) {
      if (*known->second == stack) {
        return known->second;
      }
    }
    return stacks_.emplace(hash, std::make_shared<const LaunchStack>(std::move(stack)))->second;
  }

private:
  std::mutex mutex_;
  std::unordered_multimap<std::size_t, LaunchRef> stacks_;
};

} // namespace

Offers from_rules(const SourceQuery& query) {
  const Config* config = query.options->config.get();
  if (config == nullptr || std::ranges::none_of(config->rules(), [](const Rule& rule) {
        return rule.launch.has_value();
      })) {
    return {};
  }
  return [config, rows = query.rows](std::size_t row) {
    Alternatives launches;
    for (const LaunchOptions& launch : config->rule_set().launches_for(*rows[row].kernel)) {
      launches.push_back({launch, Rank::rules, BlockSizeSource::config});
    }
    return launches;
  };
}

Offers from_saved(const SourceQuery& query) {
  if (std::ranges::none_of(query.rows, &Row::saved)) {
    return {};
  }
  return [rows = query.rows](std::size_t row) {
    Alternatives launches;
    if (const SavedKernel* saved = rows[row].saved) {
      std::ranges::transform(saved->launches, std::back_inserter(launches), &SavedLaunch::layer);
    }
    return launches;
  };
}

std::vector<Row> with_launches(const SourceQuery& query) {
  std::vector sources{from_rules(query), from_profile(query), from_saved(query), from_host(query)};
  std::erase(sources, nullptr);
  const LaunchLayer flags = flags_layer(query.options->launch);
  StackPool pool;
  const LaunchRef flags_alone = pool.share({{flags}});
  std::vector<Row> rows;
  rows.reserve(query.rows.size());
  if (sources.empty()) {
    for (const Row& row : query.rows) {
      rows.emplace_back(row).launch = flags_alone;
    }
    return rows;
  }
  std::vector<std::vector<Row>> batches(batch_count(query.rows.size()));
  const auto add_rows = [&](std::size_t at) {
    std::vector<Alternatives> offered;
    for (const Offers& offers : sources) {
      if (Alternatives launches = offers(at); !launches.empty()) {
        offered.push_back(std::move(launches));
      }
    }
    std::vector<Row>& batch = batches[at / batch_size];
    if (offered.empty()) {
      batch.emplace_back(query.rows[at]).launch = flags_alone;
      return;
    }
    offered.push_back({flags});
    for (std::uint32_t place = 0; LaunchStack & stack : stacks_of(std::move(offered))) {
      batch.emplace_back(query.rows[at]).launch = pool.share(std::move(stack));
      batch.back().place = place++;
    }
  };
  in_batches(query.rows.size(), query.options->scan.jobs, add_rows);
  for (std::vector<Row>& batch : batches) {
    std::ranges::move(batch, std::back_inserter(rows));
  }
  return rows;
}

std::span<const Row> launches_at(std::span<const Row> rows, std::size_t first) {
  const auto start = rows.begin() + static_cast<std::ptrdiff_t>(first);
  return {start, std::ranges::find(start + 1, rows.end(), 0U, &Row::place)};
}

SimilarLaunches::SimilarLaunches(std::span<const LaunchLayer> launches) {
  for (std::size_t place = 0; launches.size() > 1 && place < launches.size(); ++place) {
    add(launches[place], place);
  }
}

SimilarLaunches::SimilarLaunches(std::span<const Row> rows) {
  for (std::size_t place = 0; rows.size() > 1 && place < rows.size(); ++place) {
    add(resolve({}, rows[place].launch->layers), place);
  }
}

void SimilarLaunches::add(const LaunchLayer& launch, std::size_t place) {
  places_.try_emplace({launch.threads(), launch.dynamic_shared}, place);
  places_.try_emplace({std::nullopt, launch.dynamic_shared}, place);
}

std::size_t SimilarLaunches::most_like(const LaunchLayer& wanted) const {
  for (const std::optional<Count> threads : {std::optional(wanted.threads()), {}}) {
    if (const auto same = places_.find({threads, wanted.dynamic_shared});
        same != places_.end() && wanted.has_shared()) {
      return same->second;
    }
    const std::reverse_iterator most(places_.upper_bound({threads, largest_count}));
    if (most != places_.rend() && most->first.first == threads) {
      return most->second;
    }
  }
  return 0;
}

const SavedLaunch* saved_launch(const Row& row) {
  return row.saved != nullptr ? &row.saved->launches.at(layer_of(*row.launch, Rank::saved)->index)
                              : nullptr;
}

} // namespace warpfit::detail
