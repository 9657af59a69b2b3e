#include "read/profile/hardware.hpp"

#include "gpu/catalogue.hpp"
#include "vendor/backend.hpp"

#include <warpfit/model.hpp>

#include <fmt/core.h>

#include <algorithm>

namespace warpfit::detail {
namespace {

std::optional<Gpu> product_named(const std::string& name, Vendor vendor) {
  const std::optional<Gpu> gpu = gpu_if_known(name); // Drivers have more names than the catalogue.
  return gpu && gpu->kind == GpuKind::product && gpu->vendor() == vendor ? gpu : std::nullopt;
}

/// False for names that drivers give to many different cards.
bool is_label(std::string_view name) {
  constexpr std::size_t longest = 80;
  return !name.empty() && name.size() <= longest && !name.ends_with("Graphics") &&
         !name.ends_with("Graphics Device");
}

std::string_view without_descriptor_suffix(std::string_view name) {
  for (const std::string_view suffix : {" [clone .kd]", " (.kd)", ".kd"}) {
    name.remove_suffix(name.ends_with(suffix) ? suffix.size() : 0);
  }
  return name;
}

} // namespace

RecordedDevice device_with_arch(std::string_view name, std::string_view arch,
                                std::optional<Count> multiprocessors) {
  const bool is_count = multiprocessors > 0 && multiprocessors < 65536;
  return {std::string(name), std::string(arch), is_count ? multiprocessors : std::nullopt};
}

RecordedDevice cuda_device(std::string_view name, std::optional<Count> major,
                           std::optional<Count> minor, std::optional<Count> multiprocessors) {
  const bool is_known = major > 0 && major < 100 && minor >= 0 && minor < 10;
  return device_with_arch(name, is_known ? fmt::format("sm_{}{}", *major, *minor) : "",
                          multiprocessors);
}

RecordedDevice hip_device(std::string_view name, std::optional<Count> major,
                          std::optional<Count> minor, std::optional<Count> multiprocessors) {
  RecordedDevice device = device_with_arch(name, "", multiprocessors);
  if (!major || !minor) {
    return device;
  }
  // From gfx10 on, HIP counts pairs of compute units.
  if (device.sm_count && major >= 10 && !(major == 12 && minor == 5)) {
    *device.sm_count *= 2;
  }
  const std::string family = fmt::format("gfx{}{}", *major, *minor);
  const auto in_family = [&](const Gpu& gpu) {
    return gpu.arch.starts_with(family) && gpu.arch.size() == family.size() + 1;
  };
  std::set<std::string> candidates;
  for (const Gpu& gpu : known_gpus()) {
    if (gpu.sm_count && gpu.sm_count == device.sm_count && in_family(gpu)) {
      candidates.insert(gpu.arch);
    }
  }
  if (const auto named = product_named(device.name, Vendor::amd); named && in_family(*named)) {
    device.arch = named->arch;
  } else if (candidates.size() == 1) {
    device.arch = *candidates.begin();
  } else if (major == 9 && (minor == 4 || minor == 5)) {
    device.arch = minor == 4 ? "gfx942" : "gfx950"; // Each family's targets have the same limits.
  }
  return device;
}

RecordedDevice device_of(const Recording& recording, Count id) {
  const auto& devices = recording.devices;
  if (const auto found = devices.find(id); found != devices.end()) {
    return found->second;
  }
  const auto differ = [](const auto& a, const auto& b) {
    return a.second.arch != b.second.arch || a.second.sm_count != b.second.sm_count;
  };
  return devices.empty() || std::ranges::adjacent_find(devices, differ) != devices.end()
             ? RecordedDevice{}
             : devices.begin()->second;
}

std::optional<Gpu> gpu_of(const RecordedDevice& device, Vendor vendor) {
  std::optional<Gpu> named = product_named(device.name, vendor);
  if (named && (device.arch.empty() || named->arch == base_of(device.arch)) &&
      device.sm_count.value_or(*named->sm_count) == named->sm_count) {
    if (device.sm_count) {
      named->note.clear();
    }
    return named;
  }
  const std::optional<GpuLimits> limits = limits_of(device.arch);
  if (!limits || vendor_of(device.arch) != vendor) {
    return std::nullopt;
  }
  Gpu gpu = architecture_gpu(device.arch, *limits);
  gpu.name = is_label(device.name) ? device.name : gpu.name;
  gpu.sm_count = device.sm_count;
  gpu.kind = device.sm_count ? GpuKind::custom : gpu.kind;
  return gpu;
}

RegisterCounting::RegisterCounting(const Recording& recording, const std::string& arch) {
  if (recording.vendor != Vendor::amd) {
    return;
  }
  const auto all = [&](auto holds) {
    return std::ranges::all_of(recording.launches(), holds, &RecordedLaunch::facts);
  };
  const amd::Architecture row = amd::architecture(arch.c_str());
  // On gfx908 the second count only repeats the first.
  one_file = row.known() ? row.agprs == amd::Agprs::unified : !all([](const LaunchFacts& facts) {
    return facts.accumulation_registers == facts.registers;
  });
  // A decoder that does not know the target takes its granule for 4 and sees no second count.
  constexpr Count granule = 8;
  halved =
      row.known() && one_file && all([](const LaunchFacts& facts) {
        return facts.accumulation_registers.value_or(0) == 0 &&
               facts.registers.value_or(0) <= amd::max_agprs;
      }) &&
      !all([](const LaunchFacts& facts) { return facts.registers.value_or(0) % granule == 0; });
}

Kernel kernel_of(const LaunchFacts& facts, Vendor vendor, const std::string& arch,
                 const RegisterCounting& counting) {
  Kernel kernel;
  kernel.name = without_descriptor_suffix(facts.mangled.empty() ? facts.name : facts.mangled);
  kernel.arch = arch;
  kernel.vendor = vendor;
  kernel.origin = Origin::profile;
  if (facts.registers) {
    const Count more = counting.one_file ? facts.accumulation_registers.value_or(0) : 0;
    kernel.registers = clamp_to_int((*facts.registers + more) * (counting.halved ? 2 : 1));
  }
  kernel.sgprs = facts.scalar_registers;
  kernel.barriers = facts.barriers;
  if (facts.wave_size == 32 || facts.wave_size == 64) {
    kernel.wave_size = facts.wave_size;
  }
  std::optional<Count> dynamic = facts.dynamic_shared_bytes;
  kernel.static_shared_bytes = facts.static_shared_bytes;
  if (facts.total_shared_bytes) {
    kernel.static_shared_bytes = facts.static_shared_bytes.value_or(0);
    dynamic = std::max<Count>(*facts.total_shared_bytes - *kernel.static_shared_bytes, 0);
  }
  if (facts.block) {
    kernel.launch = ListedLaunch{*facts.block, dynamic, facts.cluster, facts.grid};
  }
  return kernel;
}

bool registers_agree(const KernelResources& profiled, const KernelResources& built) {
  if (!profiled.registers || !built.registers) {
    return true;
  }
  if (built.vendor == Vendor::nvidia) {
    constexpr int least_shown = 16;
    return std::max(*profiled.registers, least_shown) == std::max(*built.registers, least_shown);
  }
  constexpr int granule = 8;
  const int set_up = std::max(*built.registers, built.descriptor_vgprs.value_or(0));
  return divide_up(*profiled.registers, granule) == divide_up(set_up, granule);
}

std::string shown_name_of(const LaunchFacts& facts) {
  return demangle(without_descriptor_suffix(facts.name.empty() ? facts.mangled : facts.name));
}

} // namespace warpfit::detail
