#include "compare/ledger.hpp"

#include "load/coverage.hpp"

#include <warpfit/config.hpp>

namespace warpfit::detail {
namespace {

bool can_be_listed(const CodeEntry& entry) {
  return entry.kind == CodeKind::binary || entry.kind == CodeKind::ptx;
}

bool has_vendor(std::span<const Gpu> gpus, Vendor vendor) {
  return std::ranges::count(gpus, vendor, &Gpu::vendor) > 0;
}

/// For code that `gpu` compiles when it loads it.
Obstacle uncompiled(const CodeEntry& loaded, const Gpu& gpu, const ReportOptions& options) {
  if (loaded.kind != CodeKind::ptx) {
    return {"not_linked", "", gpu.name + " compiles the code at load time, and warpfit cannot"};
  }
  return {"needs_ptxas", "",
          gpu.name + " compiles the code from PTX; " +
              (options.no_compile ? "leave out --no-compile"
                                  : "put ptxas on the path or give --ptxas")};
}

bool accepts_gaps(const Build& build, const Gpu& gpu, const Config* config) {
  if (config == nullptr || (!config->min_coverage() && !config->allow_partial())) {
    return false;
  }
  const std::vector<BriefKernel> kernels = every_kernel(build);
  return allows_gaps(coverage_of(parts_for(build.units, kernels, gpu, false), gpu),
                     config->min_coverage(), config->allow_partial());
}

/// The units whose kernels are not known at all.
void add_unreadable(const Build& build, std::span<const Gpu> gpus, Ledger& ledger) {
  for (const CodeUnit& unit : build.units) {
    if (unit.prelink || unit.entries.empty()) {
      continue;
    }
    Kernel unknown{{.arch = unit.entries.front().arch, .vendor = unit.vendor}, "", unit.file};
    if (std::ranges::none_of(unit.entries, can_be_listed)) {
      ledger.leave_unchecked({&unknown},
                             {"not_linked", "",
                              "the code has no figures until it is linked or loaded; check "
                              "the linked file, or leave this one out with --exclude"});
    } else if (!gpus.empty() && !has_vendor(gpus, unit.vendor)) {
      ledger.leave_unchecked({&unknown},
                             {"other_vendor", "",
                              fmt::format("the code is for {} GPUs; add one to --gpu, or leave "
                                          "it out with --exclude",
                                          backend_of(unit.vendor).label)});
    }
  }
}

} // namespace

CheckViolation about_row(std::string_view code, std::string message, const Row& row) {
  return {code, std::move(message), row.gpu != nullptr ? row.gpu->name : row.kernel->arch,
          *row.kernel};
}

bool Ledger::is_repeat(const CheckViolation& entry) {
  const std::optional<Kernel>& kernel = entry.kernel;
  return kernel &&
         entered_.try_emplace({kernel->name, kernel->arch, kernel->file, entry.message}, entry.gpu)
                 .first->second != entry.gpu;
}

void Ledger::fail(CheckViolation violation, bool excused) {
  excused = excused || !violation.reason.empty();
  if (const std::optional<Kernel>& kernel = violation.kernel; kernel && !excused) {
    if (const auto waiver = controls.of(*kernel).waiver) {
      violation.reason = "waived: " + *waiver;
      excused = true;
    } else {
      failed_.emplace(comparable_name(kernel->name), violation.gpu);
    }
  }
  if (excused || violation.code == "cannot_launch" || !is_repeat(violation)) {
    (excused ? result.excused : result.violations).push_back(std::move(violation));
  }
}

void Ledger::include_in_failure(const Row& row) {
  failed_.emplace(comparable_name(row.kernel->name), about_row("", "", row).gpu);
}

void Ledger::note_assumptions(const Plan& plan) {
  if (rests_on(plan, {"dynamic_shared_bytes"})) {
    add_once(result.assumptions, "dynamic_shared_bytes");
  }
}

void Ledger::leave_unchecked(const Row& row, const Obstacle& obstacle, const std::string& detail) {
  const std::string subject =
      obstacle.what.empty() ? "" : fmt::format("{} cannot be checked: ", obstacle.what);
  CheckViolation entry =
      about_row(obstacle.code, detail.empty() ? subject + obstacle.why : detail, row);
  if (controls.of(*row.kernel).waiver) {
    fail(std::move(entry));
  } else if (!is_repeat(entry)) {
    entry.reason = detail;
    unchecked_[obstacle].push_back(std::move(entry));
  }
}

void Ledger::add_unlisted(const Listing& build, std::span<const Gpu> required) {
  const ReportOptions& asked = options.report;
  const KernelPattern filter(asked.kernel);
  const auto is_asked_about = [&](const Kernel& kernel) {
    return filter.matches(kernel.name) &&
           (!result.baseline_name.empty() || controls.of(kernel).has_budget());
  };
  add_unreadable(build.build, asked.gpus, *this);
  for (const Kernel* kernel :
       asked.gpus.empty() ? ptx_only_kernels(build, asked) : std::vector<const Kernel*>()) {
    if (is_asked_about(*kernel) && !has_vendor(required, kernel->vendor)) {
      leave_unchecked({kernel}, {"ptx_only", "",
                                 "there is only PTX, which has no figures; give --gpu to have "
                                 "ptxas compile it"});
    }
  }
  std::map<const Gpu*, bool> accepted;
  for (const auto& [row, loaded] : build.unlisted) {
    const Gpu& gpu = *row.gpu;
    if (!is_asked_about(*row.kernel) ||
        (loaded == nullptr && std::ranges::count(required, gpu.name, &Gpu::name) > 0)) {
      continue;
    }
    if (loaded != nullptr) {
      leave_unchecked(row, uncompiled(*loaded, gpu, asked));
      continue;
    }
    if (!accepted.contains(&gpu)) {
      accepted[&gpu] = accepts_gaps(build.build, gpu, asked.config.get());
    }
    if (accepted[&gpu]) {
      CheckViolation gap = about_row("gpu_not_covered", "no code for " + gpu.name, row);
      gap.reason = accepted_gap;
      fail(std::move(gap));
    } else {
      // The kernel is known only from another architecture's code.
      Kernel wanted = *row.kernel;
      wanted.arch = gpu.arch;
      leave_unchecked({&wanted, &gpu},
                      {"no_code_for_gpu", "",
                       "there is no code for " + gpu.name +
                           "; if that is intended, put allow_partial = true in warpfit.toml"});
    }
  }
}

void Ledger::close() {
  const std::vector<Diagnostic> earlier = result.diagnostics;
  for (auto& [obstacle, entries] : unchecked_) {
    std::erase_if(entries, [&](const CheckViolation& entry) {
      return failed_.contains({comparable_name(entry.kernel->name), entry.gpu});
    });
    std::ranges::copy(entries, std::back_inserter(result.unchecked));
    const auto says_so = [&code = obstacle.code](const Diagnostic& about) {
      return about.severity == Severity::error && about.code == code && code != "unknown_figure";
    };
    if (entries.empty() || std::ranges::any_of(earlier, says_so)) {
      continue;
    }
    const Kernel& example = *entries.front().kernel;
    const bool is_file = example.name.empty();
    const std::string which = is_file ? counted(std::ssize(entries), "module")
                                      : some_kernels(count_kernels(entries), example);
    result.diagnostics.push_back(
        {Severity::error, std::string(obstacle.code), is_file ? example.file : "",
         obstacle.what.empty()
             ? fmt::format("{} cannot be checked: {}", which, obstacle.why)
             : fmt::format("{} cannot be checked for {}: {}", obstacle.what, which, obstacle.why)});
  }
}

} // namespace warpfit::detail
