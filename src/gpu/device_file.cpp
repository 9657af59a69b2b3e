#include "gpu/device_file.hpp"

#include "gpu/catalogue.hpp"
#include "io/toml.hpp"
#include "support/escape.hpp"

namespace warpfit::detail {
namespace {

constexpr int schema = 1;
constexpr int most_sms = 1 << 20;

/// What the file's `base` or `vendor` starts from.
Gpu starting_point(const TomlValue& document) {
  Gpu gpu;
  if (const TomlValue* base = document.find("base")) {
    const std::string& name = base->as_text();
    try {
      gpu = find_known_gpu(name);
    } catch (const Error& error) {
      base->fail(error.what());
    }
  }
  const TomlValue* arch = document.find("arch");
  const bool has_base = document.find("base") != nullptr;
  std::optional<Vendor> vendor =
      has_base ? gpu.vendor() : vendor_of(arch != nullptr ? arch->as_text() : "");
  if (const TomlValue* value = document.find("vendor")) {
    const auto named = static_cast<Vendor>(value->as_choice(enum_names<Vendor>));
    if (std::exchange(vendor, named).value_or(named) != named) {
      value->fail("this is not the vendor of the base or the arch");
    }
  }
  if (vendor && !has_base) {
    gpu.limits = backend_of(*vendor).device_keys->blank;
  }
  return gpu;
}

void read_whole_gpu(const TomlValue& document, Gpu& gpu) {
  if (const TomlValue* arch = document.find("arch")) {
    gpu.arch = arch->as_text();
    if (vendor_of(gpu.arch) != gpu.vendor()) {
      arch->fail(in_quotes(gpu.arch) + " is not an architecture such as " +
                 std::string(backend_of(gpu.vendor()).example_arch));
    }
  }
  if (const TomlValue* count = document.find("sm_count")) {
    gpu.sm_count = static_cast<int>(count->as_count(1, most_sms));
  }
  if (const TomlValue* bandwidth = document.find("peak_bandwidth_gbps")) {
    gpu.peak_bandwidth_gbps = bandwidth->as_real();
  }
  if (const TomlValue* sizes = document.find("gpc_sizes")) {
    Count total = 0;
    for (const TomlValue& size : sizes->as_array()) {
      gpu.gpc_sizes.push_back(static_cast<int>(size.as_count(1, most_sms)));
      total += size.integer;
    }
    if (total > gpu.sm_count.value_or(most_sms)) {
      sizes->fail(fmt::format("these add up to {}, which is more than sm_count", total));
    }
    if (!gpu.sm_count && total > 0) {
      gpu.sm_count = static_cast<int>(total);
    }
  }
}

std::string toml_text(std::string_view text) {
  std::string out;
  append_json_string(out, text);
  return out;
}

std::string toml_text(std::optional<int> number) { return std::to_string(number.value_or(0)); }
std::string toml_text(int number) { return std::to_string(number); }
std::string toml_text(bool value) { return value ? "true" : "false"; }

template <class T>
std::string toml_text(const std::vector<T>& items) {
  std::vector<std::string> parts;
  std::ranges::transform(items, std::back_inserter(parts),
                         [](auto item) { return toml_text(item); });
  return "[" + join(parts, ", ") + "]";
}

} // namespace

std::vector<DeviceLimit> device_limits(const Gpu& gpu) {
  return backend_of(gpu.vendor()).device_keys->list(gpu.limits);
}

std::string limit_text(const DeviceLimit& limit) {
  return std::visit([](const auto& value) { return toml_text(value); }, limit.value);
}

Gpu gpu_from_toml(const TomlValue& document) {
  if (const TomlValue* version = document.find("schema");
      version != nullptr && version->as_count(1, unlimited) > schema) {
    version->fail(fmt::format("this file has schema {}, and this warpfit reads up to {}",
                              version->integer, schema));
  }
  Gpu gpu = starting_point(document);
  std::vector<std::string> keys{"schema", "name",     "base",      "vendor",
                                "arch",   "sm_count", "gpc_sizes", "peak_bandwidth_gbps",
                                "generic"};
  for (const DeviceLimit& limit : device_limits(gpu)) {
    keys.emplace_back(limit.key);
  }
  document.allow_only(keys);

  const bool has_base = document.find("base") != nullptr;
  backend_of(gpu.vendor()).device_keys->read(document, gpu.limits, has_base);
  read_whole_gpu(document, gpu);
  const TomlValue* name = document.find("name");
  const TomlValue* generic = document.find("generic");
  const bool is_generic = generic != nullptr ? generic->as_bool() : gpu.kind == GpuKind::generic;
  gpu.source = document.file ? *document.file : "";
  gpu.name = name != nullptr && !name->as_text().empty() ? name->text : gpu.source;
  gpu.kind = is_generic ? GpuKind::generic : GpuKind::custom;
  gpu.provenance = Provenance::user;
  gpu.aliases.clear();
  gpu.note = gpu.shared_name = "";
  return gpu;
}

} // namespace warpfit::detail

std::string warpfit::device_file_text(const Gpu& gpu) {
  using detail::toml_text;
  std::string text = "# A warpfit device file. Use it with: --gpu FILE.toml\n";
  const auto add = [&](std::string_view key, const std::string& value, std::string_view meaning) {
    const std::string line = fmt::format("{} = {}", key, value);
    if (!value.empty()) {
      text += meaning.empty() ? line + "\n" : fmt::format("{:<33} # {}\n", line, meaning);
    }
  };
  const std::optional<double> bandwidth = gpu.peak_bandwidth_gbps;
  add("schema", std::to_string(detail::schema), "");
  add("name", toml_text(gpu.name), "");
  add("vendor", toml_text(detail::name_of(gpu.vendor())), "");
  add("generic", gpu.kind == GpuKind::generic ? "true" : "", "describes no real hardware");
  add("arch", gpu.arch.empty() ? "" : toml_text(gpu.arch), "selects the code that it loads");
  add("sm_count", gpu.sm_count ? toml_text(gpu.sm_count) : "",
      std::string(detail::words_for(gpu.vendor()).sm) + "s");
  add("peak_bandwidth_gbps", bandwidth ? fmt::format("{}", *bandwidth) : "", "");
  add("gpc_sizes", gpu.gpc_sizes.empty() ? "" : toml_text(gpu.gpc_sizes), "SMs in each GPC");
  text += '\n';
  for (const detail::DeviceLimit& limit : detail::device_limits(gpu)) {
    add(limit.key, detail::limit_text(limit), limit.meaning);
  }
  return text;
}
