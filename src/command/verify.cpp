#include "core/diagnostics.hpp"
#include "names/pattern.hpp"
#include "tools/cuda_driver/card.hpp"
#include "vendor/backend.hpp"

#include <chrono>
#include <set>

namespace warpfit {
namespace {

using namespace detail;

using Clock = std::chrono::steady_clock;

// The size of a sample. The time only cuts it short where the driver is slow.
constexpr std::size_t most_modules = 100;
constexpr std::size_t most_kernels = 2000;
constexpr Count most_refusals = 10;
constexpr std::chrono::seconds most_time{45};

std::vector<bool> only_entry(const CodeUnit& unit, std::optional<std::size_t> entry) {
  std::vector<bool> chosen(unit.entries.size());
  if (entry && *entry < chosen.size()) {
    chosen[*entry] = true;
  }
  return chosen;
}

Scan decode_entry(const Input& fatbin, std::size_t entry) {
  ScanOptions options{.jobs = 1};
  options.select = [entry](const CodeUnit& unit) { return only_entry(unit, entry); };
  return scan({&fatbin, 1}, options);
}

struct Verifier {
  const VerifyOptions& options;
  KernelPattern pattern = kernel_filter(options.kernel);
  driver::Driver loaded{driver::default_library};
  driver::Device device = loaded.device(options.device);
  Gpu gpu = local_gpu(loaded, options.device);
  driver::Context context{loaded, options.device};
  Verification result{.gpu = gpu.name,
                      .arch = gpu.arch,
                      .sm_count = device.limits.sm_count,
                      .driver_version = gpu.driver,
                      .driver_file = loaded.file_name()};
  ModuleSample sample{most_modules};
  Count refusals = 0;
  // Kernels that this card loads: all of them, those that match, and those that are linked too.
  Count in_cubins = 0;
  Count matched = 0;
  Count wanted = 0;

  Scan read(std::span<const Input> inputs) {
    // One module is on the GPU at a time, and results come in a fixed order.
    ScanOptions how{.jobs = 1, .shallow = options.scan.shallow, .exclude = options.scan.exclude};
    how.no_host_launches = true;
    how.progress = options.scan.progress;
    // A fatbin goes to the driver whole, and so is decoded only when it is at hand.
    how.select = [this](const CodeUnit& unit) {
      return only_entry(unit, unit.bare ? select_entry(unit, gpu) : std::nullopt);
    };
    how.inspect_binary = [this](auto cubin, auto all) { take(cubin, {all.begin(), all.end()}); };
    how.inspect_fatbin = [this](auto fatbin, const CodeUnit& unit) { inspect(fatbin, unit); };
    return with_diagnostics_kept(scan(inputs, how));
  }

  /// A scan's notes are about entries that this card would not load, or that are counted below.
  Scan with_diagnostics_kept(Scan found) {
    std::ranges::remove_copy(found.diagnostics, std::back_inserter(result.diagnostics),
                             Severity::note, &Diagnostic::severity);
    return found;
  }

  void inspect(std::span<const std::byte> fatbin, const CodeUnit& unit) {
    const auto entry = select_entry(unit, gpu);
    if (entry && unit.entries[*entry].kind == CodeKind::binary) {
      take(fatbin, with_diagnostics_kept(decode_entry({unit.file, fatbin}, *entry)).kernels);
    } else if (!entry && (options.all || refusals < most_refusals) &&
               std::ranges::count(unit.entries, CodeKind::binary, &CodeEntry::kind) ==
                   std::ssize(unit.entries)) {
      // That a fatbin has nothing for this card is a claim too.
      const Scan decoded = decode_entry({unit.file, fatbin}, 0);
      const auto kernel = std::ranges::find_if(decoded.kernels, [&](const Kernel& each) {
        return !each.provisional && pattern.matches(each.name);
      });
      if (kernel != decoded.kernels.end()) {
        ++refusals;
        compare_loading(context, fatbin, *kernel, false, result);
      }
    }
  }

  void take(std::span<const std::byte> image, std::vector<Kernel> kernels) {
    in_cubins += std::ssize(kernels);
    std::erase_if(kernels, [&](const Kernel& kernel) { return !pattern.matches(kernel.name); });
    matched += std::ssize(kernels);
    std::erase_if(kernels, std::mem_fn(&Kernel::provisional));
    wanted += std::ssize(kernels);
    if (!kernels.empty()) {
      options.all ? compare(image, kernels) : sample.offer(image, std::move(kernels));
    }
  }

  void compare_sample(Clock::time_point end) {
    result.left_out = wanted;
    for (const SampledModule& module : sample.draw(most_kernels)) {
      if (result.left_out == wanted || Clock::now() <= end) {
        compare(module.image, module.kernels);
        result.left_out -= std::ssize(module.kernels);
      }
    }
    if (result.left_out > 0) {
      add(Severity::note, "sampled",
          counted(result.left_out, "kernel") +
              " not compared, to end within a minute; --all compares every one");
    }
  }

  void compare(std::span<const std::byte> image, std::span<const Kernel> kernels) try {
    const auto module = compare_loading(context, image, kernels.front(), true, result);
    for (const Kernel& kernel : kernels.first(module ? kernels.size() : 0)) {
      try {
        compare_kernel(device, kernel, module->function(kernel.name), result);
        ++result.kernels;
      } catch (const driver::Error& error) {
        add(Severity::error, "driver_failed",
            "kernel " + in_quotes(kernel.name) + ": " + error.what(), kernel.file);
      }
    }
  } catch (const driver::Error& error) {
    add(Severity::error, "driver_failed", kernels.front().arch + " code: " + error.what(),
        kernels.front().file);
  }

  /// Says what was left out, and why nothing was compared if that is so.
  void account_for(const Scan& found) {
    Count ptx = 0;
    Count foreign = 0;
    std::set<std::string, decltype(&arch_less)> built_for(&arch_less);
    for (const CodeUnit& unit : found.units) {
      if (const auto entry = select_entry(unit, gpu)) {
        ptx += unit.entries[*entry].kind == CodeKind::ptx ? 1 : 0;
      } else {
        ++foreign;
        std::ranges::transform(unit.entries, std::inserter(built_for, built_for.end()),
                               &CodeEntry::arch);
      }
    }
    const bool unexplained = wanted == 0 && is_complete(result.diagnostics);
    if (unexplained && in_cubins > 0 && matched == 0) {
      add(Severity::error, "no_match",
          no_match(options.kernel, counted(in_cubins, "kernel") + " for " + gpu.arch).message);
    } else if (unexplained) {
      add(Severity::error, "no_code_for_gpu",
          fmt::format("no kernel has machine code for the {} ({})", gpu.name, gpu.arch));
    }
    skipped(foreign, "module", "other_gpus",
            "built only for " + listed({built_for.begin(), built_for.end()}));
    skipped(ptx, "module", "ptx",
            "this card would take PTX, which has no figures until the driver compiles it");
    skipped(matched - wanted, "kernel", "unlinked", "the driver loads only device-linked code");
    skipped(std::ranges::count(found.kernels, Origin::log, &Kernel::origin), "kernel", "log",
            "a log holds no code to load");
  }

  void skipped(Count count, const char* noun, const char* code, const std::string& why) {
    if (count > 0) {
      add(Severity::warning, code, counted(count, noun) + " not compared: " + why);
    }
  }

  void add(Severity severity, const char* code, std::string message, std::string file = "") {
    result.diagnostics.push_back({severity, code, std::move(file), std::move(message)});
  }
};

} // namespace

Verification verify(std::span<const Input> inputs, const VerifyOptions& options) {
  Verifier verifier{options};
  const Clock::time_point end = Clock::now() + most_time;
  compare_device(verifier.device, verifier.result);
  const Scan found = verifier.read(inputs);
  if (!options.all) {
    verifier.compare_sample(end);
  }
  verifier.account_for(found);
  verifier.result.complete = is_complete(verifier.result.diagnostics);
  return std::move(verifier.result);
}

} // namespace warpfit
