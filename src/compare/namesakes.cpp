// Kernels that share a name are static kernels, template instances in several objects, and Triton's
// variants. They are paired in rounds, from the strongest evidence to none. In each round, those
// that agree on the evidence fall into one bucket, and only what is left goes on to the next.
#include "compare/pairing.hpp"

#include "support/lists.hpp"

#include <cmath>
#include <numeric>

namespace warpfit::detail {
namespace {

/// Paths are told apart by at most this many of their last parts.
constexpr std::size_t max_depth = 8;

using Figures = std::array<Count, 9>;
using Shape = std::array<Count, 3>;

struct Candidate {
  const Row* row = nullptr;
  std::string_view source;
  Figures figures{};
  Shape shape{}; ///< What it says of its block size.
};

/// The kernels of one name, the smallest first. So the outcome does not depend on their order in
/// the build, which a sorted baseline does not keep.
using Copies = std::vector<Candidate>;
using Bucket = OldAndNew<const Candidate*>;

Copies copies_of(const RowList& rows) {
  Copies copies;
  copies.reserve(rows.size());
  for (const Row* row : rows) {
    const Kernel& k = *row->kernel;
    copies.push_back({row,
                      source_of(k.name),
                      {k.registers.value_or(0), k.static_shared_bytes.value_or(0),
                       k.metadata.dynamic_shared_bytes.value_or(0), k.stack_bytes.value_or(0),
                       k.barriers.value_or(0), k.sgprs.value_or(0), k.spill_bytes.value_or(0),
                       k.vgpr_spills.value_or(0), k.sgpr_spills.value_or(0)},
                      {volume(k.required_block_dims.value_or(Dim3{0})),
                       k.metadata.block_size.value_or(0), k.launch_bound.value_or(0)}});
  }
  const auto rest = [](const Candidate& c) {
    const Kernel& k = *c.row->kernel;
    const Dim3 block = k.required_block_dims.value_or(Dim3{0});
    const Dim3 cluster = k.cluster_dims.value_or(Dim3{0});
    return std::tuple(c.shape, block.x, block.y, cluster.x, cluster.y, cluster.z, k.dynamic_stack,
                      k.agprs, k.wave_size);
  };
  sort_stably(copies, [&](const Candidate& a, const Candidate& b) {
    return a.figures != b.figures ? a.figures < b.figures : rest(a) < rest(b);
  });
  return copies;
}

/// The sum of the relative differences of their figures.
double distance(const Candidate& a, const Candidate& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.figures.size(); ++i) {
    const auto x = static_cast<double>(a.figures.at(i));
    const auto y = static_cast<double>(b.figures.at(i));
    sum += std::abs(x - y) / std::max({x, y, 1.0});
  }
  return sum;
}

/// Pairs two sorted lists in order. Those of the longer one that fit least go to `left`.
void pair_in_order(const Bucket& bucket, Bucket& left, std::vector<KernelPair>& pairs) {
  const bool fewer_olds = bucket.olds.size() <= bucket.news.size();
  std::span few = fewer_olds ? bucket.olds : bucket.news;
  for (std::span many = fewer_olds ? bucket.news : bucket.olds; !many.empty();
       many = many.subspan(1)) {
    if (few.empty() ||
        (many.size() > few.size() && distance(*few[0], *many[1]) <= distance(*few[0], *many[0]))) {
      (fewer_olds ? left.news : left.olds).push_back(many[0]);
    } else {
      pairs.push_back({(fewer_olds ? few : many)[0]->row, (fewer_olds ? many : few)[0]->row});
      few = few.subspan(1);
    }
  }
}

/// What candidates must agree on in one round.
struct Evidence {
  bool arch = false;
  bool source = false;
  std::size_t depth = 0;
  bool shape = false;
  bool figures = false;

  auto operator()(const Candidate* c) const {
    const Kernel& kernel = *c->row->kernel;
    return std::tuple(figures ? c->figures : Figures{}, shape ? c->shape : Shape{},
                      arch ? std::string_view(kernel.arch) : "", source ? c->source : "",
                      last_parts(kernel.file, depth, "/!\\"));
  }
};

void run_round(const Evidence& evidence, Bucket& left, std::vector<KernelPair>& pairs) {
  if (left.has_both()) {
    for (const auto& [key, bucket] : std::exchange(left, {}).grouped_by(evidence)) {
      pair_in_order(bucket, left, pairs);
    }
    std::ranges::sort(left.olds);
    std::ranges::sort(left.news);
  }
}

/// A further copy may be the one that runs, so it is held to the older ones. It is paired with the
/// nearest of the worst of them, unless one takes no less than it of anything.
void pair_worse_copies(const Bucket& copies, Pairing& result) {
  std::set<Figures> seen;
  std::vector<const Candidate*> worst; // In each figure.
  for (const Candidate* old : copies.olds) {
    seen.insert(old->figures);
    worst.resize(old->figures.size(), old);
    for (std::size_t i = 0; i < worst.size(); ++i) {
      worst[i] = old->figures.at(i) >= worst[i]->figures.at(i) ? old : worst[i];
    }
  }
  for (const Candidate* copy : copies.news) {
    const auto covers = [&](const Candidate* old) {
      return std::ranges::equal(old->figures, copy->figures, std::greater_equal<>());
    };
    const auto remoteness = [&](const Candidate* old) { return distance(*old, *copy); };
    if (worst.empty() || seen.contains(copy->figures) || std::ranges::any_of(worst, covers)) {
      result.added.push_back(copy->row);
    } else {
      result.pairs.push_back({std::ranges::min(worst, {}, remoteness)->row, copy->row});
    }
  }
}

bool in_one_file(const Copies& copies) {
  const auto file = [](const Candidate& c) { return std::string_view(c.row->kernel->file); };
  return std::ranges::adjacent_find(copies, std::not_equal_to(), file) == copies.end();
}

std::vector<const Candidate*> addresses_in(const Copies& copies) {
  std::vector<const Candidate*> addresses(copies.size());
  std::iota(addresses.begin(), addresses.end(), copies.data());
  return addresses;
}

void pair_copies(const Copies& olds, const Copies& news, Pairing& result) {
  if (olds.size() == 1 && news.size() == 1) {
    result.pairs.push_back({olds.front().row, news.front().row});
    return;
  }
  Bucket left{addresses_in(olds), addresses_in(news)};
  const std::size_t deepest = in_one_file(olds) && in_one_file(news) ? 0 : max_depth;
  for (const auto& [arch, source] :
       {std::pair{true, true}, {true, false}, {false, true}, {false, false}}) {
    for (std::size_t depth = deepest + 1; depth-- > 0;) {
      for (const auto& [shape, figures] : {std::pair{true, true}, {true, false}, {false, false}}) {
        run_round({arch, source, depth, shape, figures}, left, result.pairs);
      }
    }
  }
  if (left.news.empty()) {
    std::ranges::transform(left.olds, std::back_inserter(result.removed), &Candidate::row);
    return;
  }
  // Another source file's private kernel is no copy, and nor is another of Triton's configurations.
  const auto kind_of = [](const Candidate* c) {
    const KernelMetadata& metadata = c->row->kernel->metadata;
    return std::tuple(c->source, metadata.block_size, metadata.num_stages);
  };
  for (const auto& [kind, copies] : Bucket{addresses_in(olds), left.news}.grouped_by(kind_of)) {
    pair_worse_copies(copies, result);
  }
}

/// Two names are as far apart as their largest kernels.
double name_distance(const Copies& a, const Copies& b) { return distance(a.back(), b.back()); }

/// Cuts `many` down to as many names as `few` has. The order stays, and the names that fit least
/// are taken out. Their kernels go to `lone`.
void align(const std::vector<Copies>& few, std::vector<Copies>& many, RowList& lone) {
  // Past this, only so many are looked for in between, and the rest are taken to be at the end.
  constexpr std::size_t most_cells = std::size_t{1} << 22U;
  const std::size_t width = std::min(many.size() - few.size(), most_cells / few.size()) + 1;
  std::vector<double> cost(width); // Of the names so far, with at most so many skipped.
  std::vector<bool> here(few.size() * width);
  for (std::size_t i = 0; i < few.size(); ++i) {
    for (std::size_t skipped = 0; skipped < width; ++skipped) {
      const double paired = cost[skipped] + name_distance(few[i], many[i + skipped]);
      here[(i * width) + skipped] = skipped == 0 || paired < cost[skipped - 1];
      cost[skipped] = here[(i * width) + skipped] ? paired : cost[skipped - 1];
    }
  }
  std::vector<Copies> kept(few.size());
  for (std::size_t i = few.size(), skipped = width - 1; i-- > 0;) {
    while (!here[(i * width) + skipped]) {
      --skipped;
    }
    kept[i].swap(many[i + skipped]);
  }
  for (const Copies& copies : std::exchange(many, std::move(kept))) {
    std::ranges::transform(copies, std::back_inserter(lone), &Candidate::row);
  }
}

/// Lambdas may have been moved about. If that explains the figures far better, the smallest goes
/// with the smallest, and so on.
void undo_moves(OldAndNew<Copies>& names) {
  const auto cost_of = [](const OldAndNew<Copies>& order) {
    return std::inner_product(order.olds.begin(), order.olds.end(), order.news.begin(), 0.0,
                              std::plus(), name_distance);
  };
  const auto size_of = [](const Copies& copies) { return copies.back().figures; };
  OldAndNew<Copies> by_size = names;
  sort_stably(by_size.olds, {}, size_of);
  sort_stably(by_size.news, {}, size_of);
  if (2 * cost_of(by_size) < cost_of(names)) {
    names = std::move(by_size);
  }
}

} // namespace

void pair_numbered(const OldAndNew<RowList>& names, Pairing& result) {
  OldAndNew<Copies> copies;
  auto& [olds, news] = copies;
  std::ranges::transform(names.olds, std::back_inserter(olds), copies_of);
  std::ranges::transform(names.news, std::back_inserter(news), copies_of);
  if (olds.size() < news.size()) {
    align(olds, news, result.added);
  } else if (news.size() < olds.size()) {
    align(news, olds, result.removed);
  } else if (olds.size() > 1) {
    undo_moves(copies);
  }
  for (std::size_t i = 0; i < olds.size(); ++i) {
    pair_copies(olds[i], news[i], result);
  }
}

} // namespace warpfit::detail
