// Names that differ only in the numbers of their lambdas are one family, since a new lambda
// renumbers the rest. Families are paired by name, and then what is left is searched for renames.
#include "compare/pairing.hpp"

#include "support/parallel.hpp"

namespace warpfit::detail {
namespace {

/// What is worked out once for each distinct name.
struct PairedName {
  std::string text; ///< Its `comparable_name`.
  Unnumbered bare;
  const PairedName* family = nullptr; ///< The first name of its family.
  bool is_kept = false;               ///< Both builds have its family, for some target.
  std::unique_ptr<LoneName> lone;     ///< Demangling is slow, so it is done only where it helps.
};

/// A kernel of either build.
struct Entry {
  const Kernel* kernel = nullptr;
  const Row* row = nullptr; ///< Its first.
  bool is_new = false;
  std::size_t target = 0; ///< A number for its GPU or its architecture.
  PairedName* name = nullptr;

  [[nodiscard]] auto group() const { return std::pair(target, name->family); }
};

/// The kernels of one family, target and build.
using Family = std::span<const Entry>;

/// A log that names no architecture can still be matched with a build for just one.
bool targets_agree(std::span<const Row> before, std::span<const Row> after) {
  const auto has_one_architecture = [](std::span<const Row> rows) {
    const auto arch = [](const Row& row) { return base_of(row.kernel->arch); };
    return !rows.empty() &&
           std::ranges::adjacent_find(rows, std::not_equal_to(), arch) == rows.end();
  };
  return has_one_architecture(before) && has_one_architecture(after) &&
         (before.front().kernel->arch.empty() || after.front().kernel->arch.empty()) &&
         before.front().kernel->vendor == after.front().kernel->vendor;
}

std::vector<Entry> entries_of(std::span<const Row> before, std::span<const Row> after) {
  const bool one_target = targets_agree(before, after);
  std::map<std::pair<const Gpu*, std::string_view>, std::size_t> targets;
  std::vector<Entry> entries;
  entries.reserve(before.size() + after.size());
  for (const bool is_new : {false, true}) {
    for (const Row& row : is_new ? after : before) {
      if (row.place == 0) {
        const auto target =
            targets.try_emplace({row.gpu, one_target ? "" : target_of(row)}, targets.size()).first;
        entries.push_back({row.kernel, &row, is_new, target->second});
      }
    }
  }
  return entries;
}

/// Points each entry to one of the names that it returns.
std::vector<PairedName> give_names(std::vector<Entry>& entries, int jobs) {
  const DistinctNames stored(entries, &Entry::kernel);
  std::vector<PairedName> names(stored.first.size());
  in_batches(names.size(), jobs, [&](std::size_t at) {
    names[at].text = comparable_name(entries[stored.first[at]].kernel->name);
    names[at].bare = unnumbered(names[at].text);
  });
  std::unordered_map<std::string_view, PairedName*> by_key(names.size());
  std::unordered_map<std::string_view, PairedName*> by_text(names.size());
  std::vector<PairedName*> same_text;
  for (PairedName& name : names) {
    name.family = by_key.try_emplace(name.bare.key, &name).first->second;
    same_text.push_back(by_text.try_emplace(name.text, &name).first->second);
  }
  for (std::size_t at = 0; at < entries.size(); ++at) {
    entries[at].name = same_text[stored.of_kernel[at]];
  }
  return names;
}

/// The kernels of each name, in the order of the source.
std::vector<RowList> members_of(Family family) {
  std::map<std::pair<std::vector<std::uint32_t>, const PairedName*>, RowList> members;
  for (const Entry& entry : family) {
    members[{entry.name->bare.numbers, entry.name}].push_back(entry.row);
  }
  std::vector<RowList> list(members.size());
  std::ranges::transform(members, list.begin(), [](auto& one) { return std::move(one.second); });
  return list;
}

void pair_family(Family olds, Family news, Pairing& result) {
  if (olds.size() == 1 && news.size() == 1) {
    result.pairs.push_back({olds.front().row, news.front().row});
  } else {
    pair_numbered({members_of(olds), members_of(news)}, result);
  }
}

/// For each target, the families that only one build has.
using Leftovers = std::map<std::size_t, OldAndNew<Family>>;

/// Sets `lone` for the names that could be part of a rename.
void parse_lone_names(const Leftovers& left, const std::vector<PairedName>& names, int jobs) {
  std::vector<const Entry*> wanted;
  for (const auto& [target, families] : left) {
    for (const std::vector<Family>* side : {&families.olds, &families.news}) {
      for (const Family family : families.has_both() ? *side : std::span<const Family>()) {
        if (std::unique_ptr<LoneName>& lone = family.front().name->lone; !lone) {
          lone = std::make_unique<LoneName>();
          wanted.push_back(&family.front());
        }
      }
    }
  }
  std::unordered_set<std::string> kept_templates;
  for (const PairedName& name : names) {
    if (name.is_kept && !wanted.empty()) {
      kept_templates.insert(without_mangled_values(name.text));
    }
  }
  in_batches(wanted.size(), jobs, [&](std::size_t at) {
    const PairedName& name = *wanted[at]->name;
    *name.lone = {KernelName(omitting(omit::lambda_numbers, demangle(name.text))),
                  kept_templates.contains(without_mangled_values(name.text)),
                  definition_place(*wanted[at]->kernel)};
  });
}

/// Empties the families that it pairs.
void pair_renamed(OldAndNew<Family>& families, bool related, Pairing& result) {
  std::unordered_map<const LoneName*, Family*> family_of;
  const auto name_of_family = [&](Family& family) {
    return family_of.emplace(family.front().name->lone.get(), &family).first->first;
  };
  LoneNames names;
  std::ranges::transform(families.olds, std::back_inserter(names.olds), name_of_family);
  std::ranges::transform(families.news, std::back_inserter(names.news), name_of_family);
  for (const Rename& rename : find_renames(std::move(names), related)) {
    std::vector<Entry> news;
    for (const LoneName* name : rename.after) {
      std::ranges::copy(std::exchange(*family_of[name], {}), std::back_inserter(news));
    }
    const std::size_t first = result.pairs.size();
    pair_family(std::exchange(*family_of[rename.before], {}), news, result);
    for (KernelPair& pair : std::span(result.pairs).subspan(first)) {
      pair.name = rename.only_parameters ? NameChange::parameters : NameChange::other;
    }
  }
}

/// A kernel is given by its first row, and the lists are in no order.
Pairing pair_entries(std::vector<Entry> entries, int jobs) {
  const std::vector<PairedName> names = give_names(entries, jobs);
  std::ranges::stable_sort(entries, {}, &Entry::group);
  Pairing result;
  Leftovers left;
  for (Family rest = entries; !rest.empty();) {
    const auto end = std::ranges::find_if(
        rest, [&](const Entry& entry) { return entry.group() != rest.front().group(); });
    const Family olds(rest.begin(), std::ranges::find_if(rest.begin(), end, &Entry::is_new));
    const Family news(olds.end(), end);
    if (news.empty()) {
      left[olds.front().target].olds.push_back(olds);
    } else if (olds.empty()) {
      left[news.front().target].news.push_back(news);
    } else {
      pair_family(olds, news, result);
      news.front().name->is_kept = true;
    }
    rest = {end, rest.end()};
  }
  const bool related = !result.pairs.empty();
  parse_lone_names(left, names, jobs);
  for (auto& [target, families] : left) {
    if (families.has_both()) {
      pair_renamed(families, related, result);
    }
    for (const Family family : families.olds) {
      std::ranges::transform(family, std::back_inserter(result.removed), &Entry::row);
    }
    for (const Family family : families.news) {
      std::ranges::transform(family, std::back_inserter(result.added), &Entry::row);
    }
  }
  return result;
}

std::span<const Row> launches_from(const Row* first, std::span<const Row> build) {
  return launches_at(build, static_cast<std::size_t>(first - build.data()));
}

RowList every_launch(RowList firsts, std::span<const Row> build) {
  std::ranges::sort(firsts);
  RowList rows;
  for (const Row* first : firsts) {
    for (const Row& row : launches_from(first, build)) {
      rows.push_back(&row);
    }
  }
  return rows;
}

} // namespace

Pairing pair_kernels(std::span<const Row> before, std::span<const Row> after, int jobs) {
  Pairing kernels = pair_entries(entries_of(before, after), jobs);
  std::ranges::sort(kernels.pairs, {}, &KernelPair::after);
  Pairing launches{{}, every_launch(kernels.removed, before), every_launch(kernels.added, after)};
  launches.pairs.reserve(kernels.pairs.size());
  for (const KernelPair& pair : kernels.pairs) {
    const std::span<const Row> olds = launches_from(pair.before, before);
    const SimilarLaunches similar(olds);
    for (const Row& row : launches_from(pair.after, after)) {
      const std::size_t place =
          olds.size() == 1 ? 0 : similar.most_like(resolve({}, row.launch->layers));
      launches.pairs.push_back({&olds[place], &row, pair.name});
    }
  }
  return launches;
}

} // namespace warpfit::detail
