#include "gpu/names.hpp"

#include "support/lists.hpp"

#include <warpfit/config.hpp>

namespace warpfit::detail {
namespace {

/// The architecture that `name` is, in any of its vendor's spellings.
std::optional<Gpu> architecture_named(std::string_view name) {
  std::string key = lower_case(name);
  std::erase_if(key, [](char c) { return c == ' ' || c == '-' || c == '_' || c == '\t'; });
  for (const Backend* backend : backends()) {
    std::string_view rest = key;
    take_prefix(rest, name_of(backend->vendor));
    if (std::optional<Gpu> gpu = backend->find_architecture(name, std::string(rest))) {
      return gpu;
    }
  }
  return std::nullopt;
}

std::vector<std::string> aliases_of(const Product& product) {
  const auto aliases = split(product.aliases, '|');
  return {aliases.begin(), product.aliases.empty() ? aliases.begin() : aliases.end()};
}

Gpu product_gpu(const Product& row) {
  return {.name = std::string(row.name),
          .arch = std::string(row.arch),
          .kind = GpuKind::product,
          .limits = limits_of(row.arch).value(),
          .sm_count = row.sm_count > 0 ? std::optional(row.sm_count) : std::nullopt,
          .peak_bandwidth_gbps =
              row.peak_bandwidth_gbps > 0 ? std::optional(row.peak_bandwidth_gbps) : std::nullopt,
          .provenance = row.provenance,
          .source = std::string(row.source),
          .aliases = aliases_of(row)};
}

std::vector<Gpu> make_known_gpus() {
  std::vector<Gpu> gpus;
  std::vector<Gpu> architectures;
  for (const Backend* backend : backends()) {
    std::ranges::move(backend->architectures(), std::back_inserter(architectures));
    for (const Product& product : backend->products()) {
      if (!product.name.empty()) {
        gpus.push_back(product_gpu(product));
      } else if (const auto own = std::ranges::find(architectures, product.arch, &Gpu::arch);
                 own != architectures.end()) {
        own->aliases = aliases_of(product);
      }
    }
  }
  sort_stably(architectures, arch_less, &Gpu::arch); // Presets have none, so go last.
  std::ranges::move(architectures, std::back_inserter(gpus));
  return gpus;
}

/// Adds `:xnack+` and the like to an AMD GPU.
void add_features(Gpu& gpu, std::string_view name, std::string_view features) {
  const std::string lower = lower_case(features);
  for (const std::string_view feature : split(lower, ':')) {
    const std::string_view word = feature.substr(0, feature.size() - 1);
    if (std::ranges::count(backend_of(gpu.vendor()).features, word) == 0 ||
        !ends_with_any(feature, {"+", "-"}) || contains(gpu.arch, word)) {
      throw Error(fmt::format("{} has the feature {}; AMD GPUs take one each of :xnack+ or :xnack- "
                              "and :sramecc+ or :sramecc-",
                              in_quotes(name), in_quotes(feature)));
    }
    gpu.arch.append(":").append(feature);
  }
  if (gpu.kind == GpuKind::architecture) {
    gpu.name = gpu.arch;
  }
}

/// Where features start. Not at the colons of `GPU 0: Tesla T4`, `gpu:a100:4` or `[10de:2204]`.
std::size_t features_at(std::string_view name) {
  const std::size_t colon = name.find(':');
  const bool counts = colon != std::string_view::npos &&
                      std::string_view("0123456789])").find(name.back()) != std::string_view::npos;
  return counts || name.find(' ', colon) != std::string_view::npos ? std::string_view::npos : colon;
}

} // namespace

Gpu find_known_gpu(std::string_view name) {
  const std::size_t colon = features_at(name);
  const std::optional<Gpu> architecture = architecture_named(name.substr(0, colon));
  Gpu gpu = architecture ? *architecture : gpu_named(name.substr(0, colon));
  if (colon != std::string_view::npos) {
    add_features(gpu, name, name.substr(colon + 1));
  }
  return gpu;
}

FiguresUsed figures_used(const LaunchOptions& launch, bool shows_plans) {
  return {!launch.sms && (shows_plans || launch.grid || launch.elements),
          launch.memory_intensity && !launch.peak_bandwidth};
}

void note_choices(std::span<const Gpu> gpus, FiguresUsed used, const Config* config,
                  std::vector<Diagnostic>& diagnostics) {
  for (const Gpu& gpu : gpus) {
    const bool varies = !gpu.note.empty() && !gpu.shared_name.empty();
    if (std::string note = varies ? gpu_named(gpu.shared_name, used).note : gpu.note;
        !note.empty()) {
      diagnostics.push_back({Severity::note, "gpu_variant", "", std::move(note)});
    }
  }
  if (config != nullptr) {
    diagnostics.push_back(
        {Severity::note, "config", config->path(), "this file's settings are in use"});
  }
}

std::vector<std::string_view> split_gpu_names(std::string_view list) {
  const auto is_dotted = [](std::string_view word) {
    return word.size() >= 3 && word.front() <= '9' && word.find('.') <= 2;
  };
  std::vector<std::string_view> names;
  for (const std::string_view part : split(list, ',')) {
    for (const std::string_view name : split(part, ';')) {
      std::vector<std::string_view> words = split(name, ' ');
      std::erase(words, "");
      const bool several = words.size() > 1 && std::ranges::all_of(words, [&](auto word) {
                             return is_dotted(word) || vendor_of(word).has_value();
                           });
      std::ranges::copy(several ? words : std::vector{name}, std::back_inserter(names));
    }
  }
  return names;
}

std::optional<int> local_ordinal(std::string_view name) {
  const std::string lower = lower_case(trim(name));
  if (lower == "local") {
    return 0;
  }
  return lower.starts_with("local:") ? std::optional(parse_int(lower.substr(6))) : std::nullopt;
}

} // namespace warpfit::detail

const std::vector<warpfit::Gpu>& warpfit::known_gpus() {
  static const std::vector<Gpu> gpus = detail::make_known_gpus();
  return gpus;
}
