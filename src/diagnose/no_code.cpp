// Errors that say that the code, the GPU and the driver do not go together. The verdicts are those
// of `fits`. What the text does not show is said to be likely, never to be so.
#include "diagnose/paste.hpp"

#include "gpu/catalogue.hpp"
#include "load/coverage.hpp"
#include "support/text.hpp"
#include "vendor/amd/backend.hpp"
#include "vendor/nvidia/backend.hpp"
#include "vendor/nvidia/target.hpp"

#include <fmt/core.h>

namespace warpfit::detail {
namespace {

/// PyTorch's builds for later releases left out the GPUs that CUDA 13 then dropped.
constexpr std::string_view last_pytorch_for_old_gpus = "12.6";
/// Its packages have had no code for anything older since its first years.
constexpr int oldest_pytorch_sm = 37;

std::string label_of(const Gpu& gpu) {
  return gpu.name == gpu.arch ? "this GPU (" + gpu.arch + ')'
                              : fmt::format("the {} ({})", gpu.name, gpu.arch);
}

std::string wheel_tag(std::string_view cuda) { return "cu" + replace_all(cuda, ".", ""); }

/// A card that PyTorch has dropped is never told to upgrade.
std::string pytorch_cure(const Gpu& gpu, bool is_newest) {
  if (gpu.vendor() == Vendor::amd) {
    return fmt::format("Install a PyTorch for ROCm that has {}, or build it from source.",
                       gpu.arch);
  }
  const int sm = parse_nvidia_target(gpu.arch).value_or(NvidiaTarget{}).sm;
  const GpuSupport support = nvidia_drivers.support_for(gpu.arch);
  if (is_isolated_tegra(sm)) {
    return "Install the PyTorch that NVIDIA builds for your JetPack release.";
  }
  if (sm < oldest_pytorch_sm) {
    return fmt::format("No recent PyTorch package supports this GPU. Use the CPU, or build an old "
                       "PyTorch from source with CUDA {} or older.",
                       support.last_toolkit);
  }
  if (!support.last_toolkit.empty()) {
    const std::string_view cuda =
        std::min(support.last_toolkit, last_pytorch_for_old_gpus, version_less);
    return fmt::format("Install a PyTorch that was built for CUDA {} ({}). Newer builds have "
                       "dropped this GPU.",
                       cuda, wheel_tag(cuda));
  }
  // It runs the machine code of the first architecture of its major version.
  const std::string_view first =
      sm < 80 ? "" : nvidia_drivers.support_for(NvidiaTarget{sm / 10 * 10}.name()).first_toolkit;
  if (!is_newest || first.empty()) {
    return fmt::format("Install a PyTorch that has {}, or build it from source.", gpu.arch);
  }
  const std::string_view driver = std::max(first, support.first_driver, version_less);
  return fmt::format("Install a PyTorch that was built for CUDA {} ({}) or later. That needs {} or "
                     "later.",
                     first, wheel_tag(first), nvidia_drivers.describe(driver));
}

/// The flag in the words of the build that the text shows, or else in the compiler's.
Message build_cure(const Paste& paste, const Gpu& gpu) {
  GpuFit fit{.gpu = gpu};
  backend_of(gpu.vendor()).complete_fit(fit, true, nullptr);
  if (const auto target = parse_nvidia_target(gpu.arch); target && !paste.target_flag.empty()) {
    fit.flag = fmt::format(fmt::runtime(paste.target_flag), target->sm,
                           fmt::format("{}.{}", target->sm / 10, target->sm % 10));
  }
  const std::string toolkit = toolkit_for(gpu, paste.toolkit);
  return {fmt::format("{}{} the code again with",
                      toolkit.empty() ? "" : "Code for this GPU takes " + toolkit + ". ",
                      paste.target_flag.empty() ? "Use a build for it, or build" : "Build"),
          fit.flag};
}

void add_override(const Gpu& gpu, ErrorFinding& finding) {
  if (const std::string way = amd_override_for(gpu, finding.built_for); !way.empty()) {
    finding.steps.emplace_back(capitalised(way) + '.');
  }
}

std::string next_command(const Gpu* gpu) {
  return fmt::format("To find the package that lacks it, run `warpfit fits PATH --gpu {}` on the "
                     "program or its environment.",
                     gpu != nullptr ? gpu->arch : "NAME");
}

void explain_without_list(const Paste& paste, const Gpu* gpu, bool is_sure, ErrorFinding& finding) {
  finding.cause =
      fmt::format("The program, or a library that it loads, {}has no code for {}.",
                  is_sure ? "" : "most likely ", gpu != nullptr ? label_of(*gpu) : "this GPU");
  finding.steps = {next_command(gpu)};
  if (gpu == nullptr) {
    finding.steps.emplace_back(fmt::format(
        "A new GPU needs a newer build, and an old one an older build. {} prints the GPU's name; "
        "give it with --gpu to learn which.",
        paste.vendor == Vendor::amd ? "rocminfo" : "nvidia-smi"));
    return;
  }
  // Some builds of PyTorch in use lack the newest GPUs, and others the oldest.
  if (!paste.matches("torch").empty() &&
      (!toolkit_for(*gpu, last_pytorch_for_old_gpus).empty() ||
       !nvidia_drivers.support_for(gpu->arch).last_toolkit.empty())) {
    finding.steps.emplace_back("If that is PyTorch itself: " + pytorch_cure(*gpu, true));
  }
  finding.steps.push_back(build_cure(paste, *gpu));
  add_override(*gpu, finding);
}

} // namespace

void explain_no_code(const Paste& paste, std::string_view what, ErrorFinding& finding) {
  const std::vector<CodeUnit> units =
      paste.targets.empty() ? std::vector<CodeUnit>() : units_built_for(paste.targets);
  // Of several GPUs, it is the one that the list lacks.
  const auto lacking = std::ranges::find_if(
      paste.gpus, [&](const Gpu& gpu) { return !units.empty() && !select_entry(units[0], gpu); });
  const Gpu* gpu = lacking != paste.gpus.end() ? &*lacking : paste.gpu();
  finding.gpu = gpu != nullptr ? gpu->name : "";
  if (units.empty() && what == "pytorch" && gpu != nullptr) {
    finding.cause = fmt::format("This PyTorch says that it has no code for {}.", label_of(*gpu));
    finding.steps = {pytorch_cure(*gpu, true)};
    return;
  }
  if (units.empty()) {
    explain_without_list(paste, gpu, what != "likely", finding);
    return;
  }
  finding.built_for = builds_in(std::array{units.data()});
  const std::string_view whose = paste.lists_pytorch ? "This PyTorch" : "This build";
  if (gpu == nullptr) {
    finding.cause = fmt::format("Some code is not built for this GPU. {} is for {}.", whose,
                                listed(finding.built_for));
    finding.steps = {"Give the GPU's name with --gpu, to see whether that list covers it."};
  } else if (lacking == paste.gpus.end()) {
    finding.cause = fmt::format("{} has code that runs on {}. If a kernel fails, it is most likely "
                                "from another library, or from an earlier build.",
                                whose, label_of(*gpu));
    finding.steps = {next_command(gpu)};
  } else {
    const auto [oldest, newest] =
        std::ranges::minmax(units[0].entries, arch_less, &CodeEntry::arch);
    const bool is_older = arch_less(gpu->arch, oldest.arch);
    const bool is_newer = arch_less(newest.arch, gpu->arch);
    std::string list = "it is built for " + listed(finding.built_for);
    if (gpu->vendor() == Vendor::nvidia && (is_older || is_newer)) {
      list = is_older ? "its oldest is " + oldest.arch : "its newest is " + newest.arch;
    }
    finding.cause = fmt::format("{} has no code for {}: {}.", whose, label_of(*gpu), list);
    finding.steps = {paste.lists_pytorch ? pytorch_cure(*gpu, is_newer) : build_cure(paste, *gpu)};
    add_override(*gpu, finding);
  }
}

void explain_refused_target(const Paste& paste, std::string_view target, ErrorFinding& finding) {
  const std::optional<NvidiaTarget> parsed = parse_nvidia_target(target);
  if (!parsed) {
    return;
  }
  finding.toolkit = paste.toolkit;
  if (!gpu_if_known(parsed->name())) {
    finding.cause = fmt::format("The compiler that ran does not know {}, and nor does warpfit. It "
                                "may be mistyped, or newer than both.",
                                target);
    finding.steps = {"Check the list of targets. `warpfit gpus` shows each GPU's architecture."};
    return;
  }
  const GpuSupport support = nvidia_drivers.support_for(target);
  // The targets with a letter came later than their GPUs. CUDA 13 renamed sm_101.
  const std::string_view for_letter = parsed->suffix == 'f' ? "12.9" : "12.0";
  const std::string_view first = parsed->suffix != 0
                                     ? std::max(support.first_toolkit, for_letter, version_less)
                                     : support.first_toolkit;
  const std::string_view last = parsed->sm == 101 ? "12.9" : support.last_toolkit;
  // A compiler can also be older than a GPU that has been dropped since.
  finding.cause = last.empty()
                      ? fmt::format("The compiler that ran is too old for {}.", target)
                      : fmt::format("The compiler that ran does not know {}. CUDA {} is the last "
                                    "that does.",
                                    target, last);
  finding.steps = {
      fmt::format("If you do not need that GPU, take it off the list of targets. If "
                  "you do, use the compiler of CUDA {}{}, or a package that brings it.",
                  last.empty() ? first : last, last.empty() ? " or later" : "")};
}

void explain_old_ptxas(const LineParts& parts, ErrorFinding& finding) {
  const auto release = [](std::string_view version) {
    const auto part = [&] {
      return static_cast<int>(leading_figure(take_until(version, ".")).value_or(0) % 100);
    };
    const int major = part();
    return first_cuda_for_ptx(major, part());
  };
  finding.toolkit = release(parts.text[0]);
  const std::string reader = release(parts.text[1]);
  if (!finding.toolkit.empty() && version_less(reader, finding.toolkit) && !reader.empty()) {
    finding.cause =
        fmt::format("The PTX is from CUDA {}, and the driver or the ptxas that was given "
                    "it is from CUDA {}.",
                    finding.toolkit, reader);
    finding.steps = {
        fmt::format("Use {} or later, or such a ptxas. Or make the PTX with CUDA {} or older.",
                    nvidia_drivers.describe(finding.toolkit), reader)};
  }
}

void explain_old_driver(const Paste& paste, std::string_view what, ErrorFinding& finding) {
  const std::string& driver = finding.driver = paste.driver;
  // A runtime works with any driver of its major release, and PTX only with its own.
  const std::string needed = what == "ptx" || what == "image" || paste.toolkit.empty()
                                 ? paste.toolkit
                                 : paste.toolkit.substr(0, paste.toolkit.find('.')) + ".0";
  const bool is_known =
      !needed.empty() && (driver.empty() ? what == "image" : version_less(driver, needed));
  finding.toolkit = is_known ? paste.toolkit : "";
  finding.cause = fmt::format("The {} from {} too new for {}.",
                              what == "ptx" ? "program's PTX is" : "program is",
                              is_known ? "CUDA " + paste.toolkit + ", which is" : "a CUDA that is",
                              driver.empty() ? "the driver" : nvidia_drivers.describe(driver));
  if (what == "runtime" && !is_known) {
    finding.cause += " Or else it cannot see the driver, as in a container that was given no GPU.";
  }
  const std::string older =
      driver.empty() ? "the CUDA version that nvidia-smi prints" : "CUDA " + driver + " or older";
  const std::string_view last =
      paste.gpu() != nullptr ? nvidia_drivers.support_for(paste.gpu()->arch).last_driver : "";
  if (!last.empty() && (driver == last || (is_known && version_less(last, needed)))) {
    finding.gpu = paste.gpu()->name;
    finding.steps = {fmt::format("Use a build for {}. Nothing after {} supports {}.", older,
                                 nvidia_drivers.describe(last), label_of(*paste.gpu()))};
  } else {
    finding.steps = {fmt::format(
        "Update {}, or use a build for {}.",
        is_known ? "to " + nvidia_drivers.describe(needed) + " or later" : "the driver", older)};
  }
}

} // namespace warpfit::detail
