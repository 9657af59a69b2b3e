// A name is first looked up whole. Failing that, its words are searched for names: there may be
// several, as in `GA102 [GeForce RTX 3090]`, and then they must agree on the architecture.
//
// A wrong architecture turns a right "no" into "yes", so it is never guessed, nor suggested. A
// multiprocessor count is kept only where no word that might change it is left over.
#include "gpu/names.hpp"

#include "support/lists.hpp"

#include <map>
#include <set>

namespace warpfit::detail {
namespace {

using Gpus = std::vector<const Gpu*>;

/// Keeps the search for names among words quick.
constexpr std::size_t longest_name = 200;

std::string_view without_brands(std::string_view key, const Backend& backend) {
  for (const std::string_view brand : backend.brands) {
    if (take_prefix(key, brand)) {
      return without_brands(key, backend);
    }
  }
  return key;
}

struct Listed {
  const Gpu* gpu;
  std::string key; ///< With its brands.
};

/// Every spelling, in the order of the tables, by its vendor and its key without brands.
using NameIndex = std::multimap<std::pair<Vendor, std::string>, Listed>;

NameIndex make_name_index() {
  NameIndex names;
  for (const Gpu& gpu : known_gpus()) {
    const auto add = [&](std::string_view spelling) {
      const std::string key = squeezed(spelling);
      names.insert({{gpu.vendor(), std::string(without_brands(key, backend_of(gpu.vendor())))},
                    {&gpu, key}});
    };
    std::ranges::for_each(gpu.aliases, add);
    add(gpu.name);
  }
  return names;
}

const NameIndex& name_index() {
  static const NameIndex index = make_name_index();
  return index;
}

/// Of the GPUs that differ only in their brands, those that `key` spells out most fully.
Gpus gpus_with_key(std::string_view key, std::optional<Vendor> vendor = std::nullopt) {
  Gpus gpus;
  std::size_t fullest = 0;
  for (const Backend* backend : backends()) {
    const auto [first, last] =
        name_index().equal_range({backend->vendor, std::string(without_brands(key, *backend))});
    for (auto at = first; at != last && vendor.value_or(backend->vendor) == backend->vendor; ++at) {
      const Listed& listed = at->second;
      const std::size_t spelled = key.ends_with(listed.key) ? listed.key.size() : 0;
      if (spelled > fullest) {
        gpus.clear();
        fullest = spelled;
      }
      if (spelled == fullest) {
        add_once(gpus, listed.gpu);
      }
    }
  }
  return gpus;
}

bool is_brand(std::string_view word) {
  return std::ranges::any_of(
      backends(), [&](const Backend* backend) { return without_brands(word, *backend).empty(); });
}

/// The one vendor whose brands are among the words, if there is just one.
std::optional<Vendor> vendor_named(const std::vector<std::string>& words) {
  std::set<Vendor> vendors;
  for (const std::string& word : words) {
    const std::string letters = word.substr(0, word.find_first_of("0123456789"));
    for (const Backend* backend : backends()) {
      if (!letters.empty() && without_brands(letters, *backend).empty()) {
        vendors.insert(backend->vendor);
      }
    }
  }
  return only_vendor(vendors, std::identity());
}

/// The first of each architecture.
Gpus one_of_each(Gpus gpus) {
  std::set<std::string> seen;
  std::erase_if(gpus, [&](const Gpu* gpu) { return !seen.insert(gpu->arch).second; });
  return gpus;
}

/// Some words that are a name.
struct Found {
  std::size_t first = 0;
  std::size_t end = 0;
  std::string key;
  Gpus gpus;
  bool is_other_build = false; ///< A laptop's was asked for, and this is not it.
};

Found longest_name_from(std::size_t first, const Spelling& spelling) {
  const std::optional<Vendor> vendor = vendor_named(spelling.words);
  const auto with_memory = [&](const std::string& key) {
    const Gpus sized = gpus_with_key(key + spelling.memory, vendor);
    return sized.empty() ? gpus_with_key(key, vendor) : sized;
  };
  Found longest;
  std::string key;
  for (std::size_t end = first + 1; end <= spelling.words.size(); ++end) {
    key += spelling.words[end - 1];
    Gpus laptops;
    for (const char* ending : {"laptop", "m", "s"}) {
      std::ranges::copy(spelling.laptop ? with_memory(key + ending) : Gpus(),
                        std::back_inserter(laptops));
    }
    if (Gpus gpus = laptops.empty() ? with_memory(key) : laptops; !gpus.empty()) {
      longest = {first, end, key, std::move(gpus), spelling.laptop && laptops.empty()};
    }
  }
  return longest;
}

/// The positions of the words that are in none of `names`, and that may matter.
std::vector<std::size_t> unknown_words(const Spelling& spelling, const std::vector<Found>& names) {
  std::vector<std::size_t> unknown;
  for (std::size_t index = 0; index < spelling.words.size(); ++index) {
    const auto holds = [&](const Found& in) { return in.first <= index && index < in.end; };
    const std::string& word = spelling.words[index];
    if (std::ranges::none_of(names, holds) && !is_harmless(word) && !is_brand(word)) {
      unknown.push_back(index);
    }
  }
  return unknown;
}

std::vector<Found> names_in(const Spelling& spelling) {
  std::vector<Found> names;
  for (std::size_t at = 0; at < spelling.words.size(); at = std::max(at + 1, names.back().end)) {
    names.push_back(longest_name_from(at, spelling));
  }
  // A brand before a name can make it another GPU's: an RTX PRO 8000 is not an RTX 8000.
  std::erase_if(names, [&](const Found& found) {
    const std::string before = found.first > 0 ? spelling.words[found.first - 1] : "?";
    return found.gpus.empty() || is_foreign_brand(before) ||
           (is_brand(before) &&
            without_brands(found.key, backend_of(found.gpus[0]->vendor())) < "a");
  });
  // Among unknown words a short name or a number is no GPU, as `7600` in `Ryzen 5 7600` is not.
  if (!unknown_words(spelling, names).empty()) {
    std::erase_if(names,
                  [](const Found& found) { return found.key.size() < 4 || found.key < "a"; });
  }
  // One more letter can make another chip: a 6800 M is no 6800.
  for (const std::size_t index : unknown_words(spelling, names)) {
    if (spelling.words[index].size() == 1 && spelling.words[index] >= "a") {
      std::erase_if(names, [&](const Found& found) { return found.end == index; });
    }
  }
  return names;
}

/// "H100 SXM (sm_90) or sm_80".
std::string with_architectures(const Gpus& gpus) {
  std::vector<std::string> names;
  for (const Gpu* gpu : gpus) {
    names.push_back(gpu->name + (gpu->kind == GpuKind::product ? " (" + gpu->arch + ")" : ""));
  }
  return listed(names, "or");
}

[[noreturn]] void throw_ambiguous(std::string_view name, const Gpus& gpus) {
  throw Error(fmt::format("{} is ambiguous as a GPU: it could be {}. Write one of those, or just "
                          "its architecture",
                          in_quotes(name), with_architectures(one_of_each(gpus))));
}

/// A key up to the end of its first number, or nothing if it has none: `h100` for `h100pcie`.
std::string_view model_of(std::string_view key) {
  constexpr std::string_view figures = "0123456789";
  const std::size_t number = key.find_first_of(figures);
  return number == std::string_view::npos ? ""
                                          : key.substr(0, key.find_first_not_of(figures, number));
}

/// Whether `typed` may be `model` mistyped. The leading figures of a model number give its
/// generation.
bool may_be_model(std::string_view typed, std::string_view model) {
  if (typed == model || model.size() < 4 || typed.size() < model.size()) {
    return typed == model;
  }
  if (model.front() >= 'a') {
    return typed.starts_with(model); // One figure too many.
  }
  // A misspelt brand is still in front, or the last figure is wrong.
  return (typed.size() > model.size() + 1 && typed.ends_with(model)) ||
         typed.substr(0, typed.size() - 1) == model.substr(0, 3);
}

/// GPUs of the same model number and nearly the same spelling, unless their architectures differ.
Gpus misspelt(const Spelling& spelling) {
  if (spelling.whole.ends_with('m') || spelling.whole.ends_with('a')) {
    return {}; // Not a typing error, but a laptop's chip: a GT 750M is older than a GTX 750.
  }
  const std::optional<Vendor> vendor = vendor_named(spelling.words);
  Gpus related;
  Gpus near;
  for (const auto& [place, listed] : name_index()) {
    const auto& [its_vendor, bare] = place;
    const std::string_view typed = without_brands(spelling.whole, backend_of(its_vendor));
    const std::string_view model = model_of(bare);
    if (!may_be_model(model_of(typed), model) || typed.empty() ||
        vendor.value_or(its_vendor) != its_vendor) {
      continue;
    }
    const std::string& like = typed.front() == bare.front() ? bare : listed.key;
    const bool is_near = typed.front() == like.front() && typed.size() + 1 >= like.size() &&
                         !near_matches(typed, {like}, 1).empty();
    if (is_near || !model.empty()) {
      related.push_back(listed.gpu);
    }
    if (is_near) {
      add_once(near, listed.gpu);
    }
  }
  return one_of_each(related).size() == 1 ? near : Gpus();
}

[[noreturn]] void throw_unknown(std::string_view name, Gpus near) {
  constexpr std::size_t most_suggestions = 3;
  near.resize(std::min(near.size(), most_suggestions));
  std::vector<std::string> examples;
  for (const Backend* backend : backends()) {
    examples.emplace_back(backend->example_arch);
  }
  throw Error(fmt::format("unknown GPU {}{} Its architecture would do, written like {}. `warpfit "
                          "gpus` lists the known ones, and a device file describes any other",
                          in_quotes(name),
                          near.empty() ? "." : "; did you mean " + with_architectures(near) + "?",
                          listed(examples, "or")));
}

/// The first of the variants that share a name. Its note lists those that differ in a figure that
/// is `used`.
Gpu first_variant(std::string_view name, const Gpus& gpus, bool is_exact, FiguresUsed used) {
  if (one_of_each(gpus).size() > 1) {
    throw_ambiguous(name, gpus);
  }
  Gpu gpu = *gpus.front();
  used.sm_count &= std::ranges::count(gpus, gpu.sm_count, &Gpu::sm_count) < std::ssize(gpus);
  used.bandwidth &= std::ranges::count(gpus, gpu.peak_bandwidth_gbps, &Gpu::peak_bandwidth_gbps) <
                    std::ssize(gpus);
  const auto figures_of = [&](const Gpu& one) {
    std::vector<std::string> figures;
    if (used.sm_count && one.sm_count) {
      figures.push_back(counted(*one.sm_count, words_for(one.vendor()).sm));
    }
    if (used.bandwidth && one.peak_bandwidth_gbps) {
      figures.push_back(fmt::format("{:.0f} GB/s", *one.peak_bandwidth_gbps));
    }
    return figures.empty() ? "" : " (" + join(figures, ", ") + ")";
  };
  std::vector<std::string> others;
  for (const Gpu* other : gpus) {
    if (figures_of(*other) != figures_of(gpu)) {
      others.push_back(other->name + figures_of(*other));
    }
  }
  if (!others.empty() || !is_exact) {
    gpu.shared_name = others.empty() ? "" : name;
    gpu.note = fmt::format("{} is taken as {}{}{}{}", in_quotes(name),
                           gpu.kind == GpuKind::product ? "the " : "", gpu.name, figures_of(gpu),
                           others.empty() ? "" : "; it could also be the " + listed(others, "or"));
  }
  return gpu;
}

/// A GPU that has only its architecture in common with `like`.
Gpu of_unknown_size(std::string_view name, const Gpu& like, bool is_partition) {
  Gpu gpu = architecture_gpu(like.arch, like.limits);
  gpu.name = name;
  gpu.kind = GpuKind::product;
  gpu.note = fmt::format(
      "{} is taken as {}{}, with an unknown number of {}s; for grids, give --sms", in_quotes(name),
      is_partition ? "a part of a GPU of " : "a GPU of ", like.arch, words_for(like.vendor()).sm);
  return gpu;
}

/// Corrects a mistyped brand, and a plural: `Telsa`, `A100s`.
void mend(std::string& word) {
  constexpr std::size_t long_brand = 5;
  for (const Backend* backend : backends()) {
    for (const std::string_view brand : backend->brands) {
      if (brand.size() >= long_brand && word.size() <= brand.size() + 1 &&
          word.size() + 1 >= brand.size() && word.starts_with(brand.front()) &&
          model_of(word).empty() && !near_matches(word, {std::string(brand)}, 1).empty()) {
        word = brand;
      }
    }
  }
  if (word.ends_with('s') && !model_of(word).empty()) {
    word.pop_back();
  }
}

Gpu from_words(std::string_view name, Spelling spelling, FiguresUsed used) {
  if (names_in(spelling).empty()) {
    std::ranges::for_each(spelling.words, mend);
  }
  const std::vector<Found> names = names_in(spelling);
  if (names.empty() && std::ranges::any_of(spelling.words, is_other_maker)) {
    throw Error(in_quotes(name) + " is not modelled: warpfit knows only the GPUs of NVIDIA and "
                                  "AMD, and not those of Intel, Apple or others");
  }
  if (names.empty()) {
    throw_unknown(name, misspelt(spelling));
  }
  const auto suits_all = [&](const Gpu* gpu) {
    return std::ranges::all_of(names, [&](const Found& found) {
      return std::ranges::count(found.gpus, gpu->arch, &Gpu::arch) > 0;
    });
  };
  Gpus all;
  Gpus agreed;
  std::vector<Found> products;
  for (Found found : names) {
    std::ranges::copy(found.gpus, std::back_inserter(all));
    std::erase_if(found.gpus, std::not_fn(suits_all));
    std::ranges::copy(found.gpus, std::back_inserter(agreed));
    if (!found.gpus.empty() && found.gpus.front()->kind == GpuKind::product) {
      products.push_back(std::move(found));
    }
  }
  if (one_of_each(agreed).size() != 1) {
    throw_ambiguous(name, agreed.empty() ? all : agreed);
  }
  if (agreed.front()->kind == GpuKind::generic) {
    throw_unknown(name, {agreed.front()});
  }
  // An unknown word after a product's name may mean some other build of its chip.
  const std::vector<std::size_t> unknown = unknown_words(spelling, names);
  return products.size() == 1 && !spelling.partition && !products[0].is_other_build &&
                 (unknown.empty() || unknown.back() < products[0].end)
             ? first_variant(name, products[0].gpus, false, used)
             : of_unknown_size(name, *agreed.front(), spelling.partition);
}

} // namespace

Gpu gpu_named(std::string_view name, FiguresUsed used) {
  if (name.size() > longest_name) {
    throw_unknown(name, {});
  }
  // A device's index is no part of its model number: `A10 0` is not an A100. `sm_8_0` has none.
  if (ends_with_any(name, {" 0", "-0", "_0", "#0", ":0"}) &&
      !gpus_with_key(spelling_of(name.substr(0, name.size() - 2)).whole).empty()) {
    name.remove_suffix(2);
  }
  Gpus gpus = gpus_with_key(squeezed(name));
  gpus = gpus.empty() ? gpus_with_key(spelling_of(name).whole) : gpus;
  return gpus.empty() ? from_words(name, spelling_of(name), used)
                      : first_variant(name, gpus, true, used);
}

} // namespace warpfit::detail
