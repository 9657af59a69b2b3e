#include "packing.hpp"

#include "keywords.hpp"

#include "gpu/device_file.hpp"
#include "io/toml.hpp"
#include "launch/layer.hpp"
#include "plan/planner.hpp"

#include <set>
#include <string>
#include <tuple>

namespace warpfit::python {
namespace {

using detail::is_a;

/// The members that are packed by position. A kernel's others are in the tables of fields.
template <class T>
auto parts_of(T& x) {
  using Plain = std::remove_const_t<T>;
  if constexpr (std::same_as<Plain, Dim3>) {
    return std::tie(x.x, x.y, x.z);
  } else if constexpr (std::same_as<Plain, Diagnostic>) {
    return std::tie(x.severity, x.code, x.file, x.message);
  } else if constexpr (std::same_as<Plain, SourceLine>) {
    return std::tie(x.file, x.line, x.text, x.file_bytes, x.file_time);
  } else if constexpr (std::same_as<Plain, LocalMemorySite>) {
    return std::tie(x.kind, x.file, x.line, x.inlined_from, x.store_bytes, x.load_bytes, x.in_loop,
                    x.text, x.file_bytes, x.file_time);
  } else if constexpr (std::same_as<Plain, ListedLaunch>) {
    return std::tie(x.block, x.dynamic_shared_bytes, x.cluster, x.grid);
  } else if constexpr (std::same_as<Plain, LaunchSite>) {
    return std::tie(x.function, x.file, x.line, x.block_dims, x.dynamic_shared_bytes,
                    x.cluster_dims, x.cooperative);
  } else if constexpr (std::same_as<Plain, HostLaunches>) {
    return std::tie(x.sites, x.doubt, x.exported, x.opt_in_bytes);
  } else if constexpr (std::same_as<Plain, Kernel>) {
    return std::tie(x.name, x.file, x.unit, x.entry, x.has_lines, x.local_memory, x.launch,
                    x.host_launches);
  } else if constexpr (std::same_as<Plain, CodeEntry>) {
    return std::tie(x.arch, x.kind, x.stored_bytes);
  } else if constexpr (std::same_as<Plain, CodeUnit>) {
    return std::tie(x.file, x.entries);
  } else if constexpr (std::same_as<Plain, detail::LaunchLayer>) {
    return std::tie(x.rank, x.source, x.largest_block, x.block, x.block_is_shape, x.dynamic_shared,
                    x.dynamic_shared_per_thread, x.cluster, x.no_opt_in, x.cooperative,
                    x.shared_from_host, x.opt_in_bytes, x.for_another_gpu, x.assumptions);
  } else if constexpr (std::same_as<Plain, Gpu>) {
    return std::tie(x.name, x.kind, x.provenance, x.source, x.aliases, x.note, x.driver,
                    x.shared_name);
  } else {
    return std::tie(x.complete, x.diagnostics, x.gpu_of, x.launch_of, x.matched, x.units);
  }
}

template <class T>
nb::object pack(const T& value) {
  if constexpr (is_a<T, std::optional> || std::same_as<T, SharedHostLaunches>) {
    return value ? pack(*value) : nb::none();
  } else if constexpr (is_a<T, std::vector>) {
    nb::list items;
    for (const auto& item : value) {
      items.append(pack(item));
    }
    return items;
  } else if constexpr (std::same_as<T, std::string> || std::same_as<T, std::string_view>) {
    return nb::bytes(value.data(), value.size());
  } else if constexpr (std::is_enum_v<T>) {
    return nb::int_(static_cast<int>(value));
  } else if constexpr (std::is_arithmetic_v<T>) {
    return nb::cast(value);
  } else {
    return std::apply([](const auto&... parts) { return nb::make_tuple(pack(parts)...); },
                      parts_of(value));
  }
}

template <class T>
void unpack(nb::handle packed, T& value) {
  if constexpr (is_a<T, std::optional>) {
    packed.is_none() ? value.reset() : unpack(packed, value.emplace());
  } else if constexpr (std::same_as<T, SharedHostLaunches>) {
    std::optional<HostLaunches> host;
    unpack(packed, host);
    value = {host ? std::make_shared<const HostLaunches>(std::move(*host)) : nullptr};
  } else if constexpr (is_a<T, std::vector>) {
    value.clear();
    for (const nb::handle item : packed) {
      unpack(item, value.emplace_back());
    }
  } else if constexpr (std::same_as<T, std::string>) {
    value = bytes_of(packed);
  } else if constexpr (std::same_as<T, std::string_view>) {
    static std::set<std::string> words; // The interpreter lock guards this.
    value = *words.insert(bytes_of(packed)).first;
  } else if constexpr (std::is_enum_v<T>) {
    value = static_cast<T>(nb::cast<int>(packed));
  } else if constexpr (std::is_arithmetic_v<T>) {
    value = nb::cast<T>(packed);
  } else {
    std::size_t index = 0;
    std::apply([&](auto&... parts) { (unpack(packed[index++], parts), ...); }, parts_of(value));
  }
}

detail::SavedValue saved_value(nb::handle value) {
  if (nb::isinstance<nb::bool_>(value)) {
    return nb::cast<bool>(value);
  }
  if (nb::isinstance<nb::str>(value)) {
    return std::string(view_of(value));
  }
  if (nb::isinstance<nb::list>(value)) {
    std::vector<Count> sides;
    unpack(value, sides);
    return sides;
  }
  return nb::cast<Count>(value);
}

/// Those of `fields` that have a plain value, by row.
template <class Table, class Item>
nb::dict pack_fields(const Table& fields, const Item& item) {
  nb::dict packed;
  for (const auto& field : fields) {
    if (field.read == nullptr) {
      continue;
    }
    const nb::object value = build([&](ValueBuilder& out) { field.write(item, out); });
    if (!value.is_none() && !nb::isinstance<nb::dict>(value)) {
      packed[nb::int_(&field - fields.data())] = value;
    }
  }
  return packed;
}

template <class Table>
void unpack_fields(nb::handle packed, const Table& fields, Kernel& kernel) {
  for (const auto [index, value] : nb::cast<nb::dict>(packed)) {
    if (const auto row = nb::cast<std::size_t>(index); row < fields.size()) {
      detail::SavedValue saved = saved_value(value);
      fields[row].read(kernel, saved);
    }
  }
}

nb::object pack_kernel(const Kernel& kernel) {
  return nb::make_tuple(pack_fields(detail::identity_fields(), detail::NamedKernel{&kernel, {}}),
                        pack_fields(detail::resource_fields(), kernel),
                        pack_fields(detail::metadata_fields(), kernel), pack(kernel));
}

Kernel unpack_kernel(nb::handle packed) {
  Kernel kernel;
  unpack_fields(packed[0], detail::identity_fields(), kernel);
  unpack_fields(packed[1], detail::resource_fields(), kernel);
  unpack_fields(packed[2], detail::metadata_fields(), kernel);
  unpack(packed[3], kernel);
  return kernel;
}

} // namespace

nb::object pack_gpu(const Gpu& gpu) {
  return std::visit(
      [&](const auto& own) -> nb::object {
        return nb::make_tuple(pack(device_file_text(gpu)), pack(gpu), pack(own.provenance),
                              pack(std::string(own.source)));
      },
      gpu.limits);
}

Gpu unpack_gpu(nb::handle packed) {
  Gpu gpu = detail::gpu_from_toml(detail::parse_toml(bytes_of(packed[0]), "<pickle>"));
  unpack(packed[1], gpu);
  // The limits only point to their source. The interpreter lock guards this.
  static std::set<std::string> sources;
  std::visit(
      [&](auto& own) {
        unpack(packed[2], own.provenance);
        own.source = sources.insert(bytes_of(packed[3])).first->c_str();
      },
      gpu.limits);
  return gpu;
}

nb::object pack_report(const Report& report) {
  nb::dict packed;
  nb::list kernels;
  for (const Kernel& kernel : report.kernels) {
    kernels.append(pack_kernel(kernel));
  }
  packed["kernels"] = kernels;
  packed["gpus"] = list_of(report.options.gpus);
  packed["parts"] = pack(report);
  // The flags are not packed, since `Kernel.on` gives others.
  std::vector<std::vector<detail::LaunchLayer>> launches;
  for (const auto& plan : report.plans) {
    std::erase_if(
        launches.emplace_back(plan->layers->layers),
        [](const detail::LaunchLayer& layer) { return layer.rank == detail::Rank::flags; });
  }
  packed["launches"] = pack(launches);
  packed["uncut"] = report.uncut ? pack_report(*report.uncut) : nb::none();
  return packed;
}

Report unpack_report(nb::handle packed, ReportOptions options) {
  detail::validate(options.launch);
  Report report;
  unpack(packed["parts"], report);
  if (const nb::object uncut = packed["uncut"]; !uncut.is_none()) {
    report.uncut = std::make_shared<const Report>(unpack_report(uncut, options));
  }
  for (const nb::handle kernel : packed["kernels"]) {
    report.kernels.push_back(unpack_kernel(kernel));
  }
  if (options.gpus.empty()) {
    options.gpus = gpus_from(packed["gpus"]);
  } else {
    report.gpu_of.assign(report.kernels.size(), 0);
  }
  std::vector<std::vector<detail::LaunchLayer>> launches;
  unpack(packed["launches"], launches);
  report.options = std::move(options);

  detail::PlanCache planner;
  for (std::size_t row = 0; row < report.kernels.size(); ++row) {
    const Kernel& kernel = report.kernels[row];
    const Gpu* gpu =
        report.gpu_of.empty() ? nullptr : &report.options.gpus.at(report.gpu_of.at(row));
    launches.at(row).push_back(detail::flags_layer(report.options.launch));
    report.plans.push_back(planner.plan(kernel, gpu,
                                        std::make_shared<const detail::LaunchStack>(
                                            detail::LaunchStack{std::move(launches[row])})));
  }
  return report;
}

} // namespace warpfit::python
