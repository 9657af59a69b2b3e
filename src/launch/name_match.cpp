// Which of a build's kernels a profile means by a name.
#include "launch/join.hpp"

#include "names/pattern.hpp"
#include "names/stable.hpp"
#include "support/parallel.hpp"

namespace warpfit::detail {
namespace {

enum Key : std::uint8_t { by_stored, by_signature, by_bare, by_own, key_count };
using NameKeys = std::array<std::string, key_count>;

NameKeys keys_of(std::string_view stored, const KernelName& name) {
  return {stable_name(stored), omitting(omit::spelling, name.signature()),
          omitting(omit::spelling | omit::parameters, name.bare()), std::string(name.function())};
}

/// The keys by which a launch's name may be looked up, the best first.
std::vector<Key> keys_to_try(const RanLaunch& launch, const KernelName& parsed) {
  const std::string& name = launch.demangled;
  if (launch.kernel.name != name && launch.kernel.name.starts_with("_Z")) {
    return {by_stored};
  }
  if (name.find_first_of("(<:") == std::string::npos) {
    return {by_stored, by_bare, by_own};
  }
  if (parsed.parameters().empty() || !parsed.arguments().empty()) {
    return {by_signature, by_bare};
  }
  return {by_signature};
}

} // namespace

NameMatches match_names(std::span<const RanLaunch> launches, std::span<const Row> rows, int jobs) {
  const DistinctNames names(rows, &Row::kernel);
  std::vector<NameKeys> keys(names.first.size());
  in_batches(keys.size(), jobs, [&](std::size_t name) {
    const std::string& stored = rows[names.first[name]].kernel->name;
    keys[name] = keys_of(stored, parse_stored(stored));
  });
  std::array<std::unordered_map<std::string_view, std::vector<std::size_t>>, key_count> index;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (std::size_t key = 0; key < key_count; ++key) {
      index.at(key)[keys[names.of_kernel[row]].at(key)].push_back(row);
    }
  }

  NameMatches result;
  const auto look_up = [&](const RanLaunch& launch) -> std::optional<std::size_t> {
    const KernelName name(launch.demangled);
    const NameKeys wanted = keys_of(launch.kernel.name, name);
    for (const Key key : keys_to_try(launch, name)) {
      const auto found = index.at(key).find(wanted.at(key));
      if (found == index.at(key).end() || launch.demangled.empty()) {
        continue;
      }
      const auto signature = [&](std::size_t row) -> const std::string& {
        return keys[names.of_kernel[row]][by_signature];
      };
      if (std::ranges::adjacent_find(found->second, std::not_equal_to(), signature) !=
              found->second.end() &&
          key != by_stored) {
        ++result.ambiguous;
        return std::nullopt;
      }
      result.rows.push_back(found->second);
      return result.rows.size() - 1;
    }
    return std::nullopt;
  };
  std::map<std::string_view, std::optional<std::size_t>> answers;
  for (const RanLaunch& launch : launches) {
    const auto [answer, is_new] = answers.try_emplace(launch.kernel.name);
    if (is_new) {
      answer->second = look_up(launch);
    }
    result.of_launch.push_back(answer->second);
  }
  return result;
}

} // namespace warpfit::detail
