// What clang prints with -Rpass-analysis=kernel-resource-usage: one remark per figure, in a fixed
// order, each after the kernel's place in the source. Quoted source lines come between them.
//
//   k.hip:5:1: remark: Function Name: k [-Rpass-analysis=kernel-resource-usage]
//   k.hip:5:1: remark:     VGPRs: 70 [-Rpass-analysis=kernel-resource-usage]
//
// This is observed, not specified. Remarks name neither the target nor the workgroup size, count
// VGPRs without AGPRs, and hold a formula where a count waits for a callee.
#include "read/amd/amd.hpp"
#include "read/log/log.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"
#include "vendor/backend.hpp"

#include <warpfit/model/amd_occupancy.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <compare>
#include <map>
#include <set>

namespace warpfit::detail {
namespace {
namespace remarks {

constexpr std::size_t npos = std::string_view::npos;

/// In the order of printing.
enum Field : std::uint8_t {
  name,
  sgprs,
  vgprs,
  agprs,
  scratch,
  dynamic_stack,
  occupancy,
  sgpr_spills,
  vgpr_spills,
  lds,
  field_count,
};

/// The remarks about one function.
struct Record {
  std::string name;
  std::array<std::optional<int>, field_count> values;
  Field last = Field::name;
  bool tagged = false;
  bool mixed = false; ///< Some of its lines are missing, or may be another kernel's.
  bool bare = false;  ///< Its first line has neither a place nor the flag's name.
  bool unnamed = false;

  /// Before LLVM 18, other functions get remarks too, which stop short of LDS.
  [[nodiscard]] bool is_function() const { return last == vgpr_spills && values[occupancy] == 0; }
  [[nodiscard]] bool finished() const { return last == lds || is_function(); }
  [[nodiscard]] bool unusable() const { return mixed || !finished(); }
};

/// What a compiler's command line says about the code.
struct Build {
  std::string target;
  bool wave64 = false;
  bool cu_mode = false;

  auto operator<=>(const Build&) const = default;
};

constexpr auto labels = std::to_array<std::pair<std::string_view, Field>>({
    {" Function Name: ", name},
    {" TotalSGPRs: ", sgprs},
    {" SGPRs: ", sgprs}, // Before LLVM 20.
    {" VGPRs: ", vgprs},
    {" AGPRs: ", agprs},
    {" ScratchSize [bytes/lane]: ", scratch},
    {" Dynamic Stack: ", dynamic_stack},
    {" Occupancy [waves/SIMD]: ", occupancy},
    {" SGPRs Spill: ", sgpr_spills},
    {" VGPRs Spill: ", vgpr_spills},
    {" LDS Size [bytes/block]: ", lds},
});

struct Remark {
  std::string_view place;
  Field field;
  std::string_view value;
  bool tagged; ///< Ends with the flag that asked for it, as clang's lines do unless they are cut.
};

/// Clang writes `PLACE: remark:`, llc `remark: PLACE:`, and the linker only `PLACE:`. A paste may
/// have lost any of that.
std::optional<Remark> parse_remark(std::string_view line, bool pasted) {
  constexpr std::string_view severity = "remark:";
  for (const auto& [label, field] : labels) {
    const bool bare = pasted && line.starts_with(label.substr(1));
    const std::size_t start = bare ? 0 : line.find(label);
    if (start == npos) {
      continue;
    }
    std::string_view place = trim(line.substr(0, start));
    const bool is_remark = place.ends_with(severity);
    place = trim(place.substr(0, place.size() - (is_remark ? severity.size() : 0)));
    const std::string_view rest = line.substr(start + label.size() - (bare ? 1 : 0));
    const std::size_t tag = rest.rfind(" [-R");
    const std::size_t last_digit = place.find_last_of("0123456789");
    const bool placed =
        place.ends_with(':') && last_digit != npos && last_digit + 3 >= place.size();
    if (!placed && !bare && !is_remark && tag == npos) {
      return std::nullopt;
    }
    return Remark{placed ? place.substr(place.rfind(' ') + 1) : "", field,
                  trim(rest.substr(0, tag)), tag != npos};
  }
  return std::nullopt;
}

/// `latest` is the place in `records` of the last one that began where this remark is.
void add_remark(const Remark& remark, std::size_t line, std::optional<std::size_t>& latest,
                std::vector<Record>& records) {
  const Field field = remark.field;
  const bool is_open = latest && !records[*latest].finished();
  if (field == name) {
    if (is_open) {
      records[*latest].mixed = true;
    }
    latest = records.size();
    records.push_back({.name = std::string(remark.value),
                       .tagged = remark.tagged,
                       .mixed = is_open,
                       .bare = remark.place.empty() && !remark.tagged});
    return;
  }
  if (field <= vgprs && !is_open) {
    latest = records.size();
    records.push_back({.name = unnamed_kernel(line),
                       .last = field == sgprs ? name : sgprs,
                       .tagged = remark.tagged,
                       .unnamed = true});
  }
  if (latest) {
    Record& record = records[*latest];
    const bool optional_gap = field == record.last + 2 && (field == scratch || field == occupancy);
    record.mixed |= (field != record.last + 1 && !optional_gap) || remark.tagged != record.tagged;
    record.last = std::max(record.last, field);
    // A formula stays unknown.
    record.values.at(field) = remark.value == "True" ? 1 : whole_number<int>(remark.value);
  }
}

/// Adds what a compiler's command line builds. Two are enough to show that builds differ.
void add_builds(std::string_view line, std::set<Build>& builds) {
  const bool wave64 = contains(line, " -mwavefrontsize64");
  const bool cu_mode = contains(line, " -mcumode");
  for (const std::string_view flag : {"-offload-arch=", "-amdgpu-target=", "-mcpu=gfx"}) {
    for (std::size_t at = line.find(flag); at != npos && builds.size() < 2;
         at = line.find(flag, at + 1)) {
      constexpr std::size_t longest = 128;
      const std::string_view word =
          line.substr(at, std::min(longest, line.substr(at, longest).find(' ')));
      builds.insert(
          {word.find_first_of(",;") == npos ? amd_target_in_name(word) : "", wave64, cu_mode});
    }
  }
}

Kernel kernel_of(const Record& record, const Build& build, amd::Architecture arch) {
  Kernel kernel;
  kernel.name = record.name;
  kernel.arch = build.target;
  if (record.unusable()) {
    return kernel;
  }
  const auto& values = record.values;
  if (arch.known()) {
    kernel.wave_size = arch.has_wgp && build.wave64 ? 64 : arch.wave_size;
    kernel.cu_mode = arch.has_wgp ? std::optional(build.cu_mode) : std::nullopt;
  } else {
    arch.agprs = amd::Agprs::unified; // As on every target that has AGPRs, but gfx908.
  }
  if (const auto count = values[vgprs]) {
    kernel.registers = amd::total_vgprs(arch, *count, values[agprs].value_or(0));
  }
  kernel.logged_vgprs = arch.known() ? std::nullopt : values[vgprs];
  kernel.agprs = values[agprs];
  kernel.sgprs = values[sgprs];
  kernel.stack_bytes = values[scratch];
  kernel.dynamic_stack = values[dynamic_stack] == 1;
  kernel.sgpr_spills = values[sgpr_spills];
  kernel.vgpr_spills = values[vgpr_spills];
  kernel.static_shared_bytes = values[lds];
  return kernel;
}

/// Whether the kernel's registers and LDS alone give the printed waves at some workgroup size.
bool explains(const amd::Architecture& arch, const Record& record) {
  const auto count = [&](Field field) { return record.values.at(field).value_or(0); };
  if (record.values[agprs].has_value() != (arch.agprs != amd::Agprs::none)) {
    return false;
  }
  amd::Kernel kernel{amd::total_vgprs(arch, count(vgprs), count(agprs)), count(lds), count(sgprs)};
  for (const bool cu_mode : {false, true}) {
    for (const int wave_size : {32, 64}) {
      kernel.cu_mode = cu_mode;
      kernel.wave_size = wave_size;
      for (int size = wave_size; size <= arch.max_block_size; size += wave_size) {
        if (compiler_waves_per_simd(arch, kernel, size) <= count(occupancy)) {
          return true;
        }
      }
    }
  }
  return false;
}

/// For how many the compiler printed fewer waves than any target that it could have built for
/// allows.
Count count_capped(const std::vector<Record>& records, const Build& build) {
  std::vector<amd::Architecture> targets;
  for (int machine = 0; machine <= amd::last_machine; ++machine) {
    const amd::Architecture arch = amd::architecture_of_machine(machine);
    if (arch.known() && (build.target.empty() || base_of(build.target) == arch.name)) {
      targets.push_back(arch);
    }
  }
  return std::ranges::count_if(records, [&](const Record& record) {
    return record.values[occupancy] && !record.unusable() && !targets.empty() &&
           std::ranges::none_of(targets, [&](const auto& arch) { return explains(arch, record); });
  });
}

/// Says what remarks cannot tell.
void explain(const Log& log, const std::vector<Record>& records, const std::vector<Kernel>& kernels,
             const Build& build) {
  log.say(Severity::note, "amd_remarks",
          "remarks leave out the workgroup size, and the registers that amdgpu_waves_per_eu "
          "reserves; the compiled file has both");
  std::map<std::string_view, const KernelResources*> first;
  const auto has_rival = [&](const Kernel& kernel) {
    return kernel.registers && *first.emplace(kernel.name, &kernel).first->second != kernel;
  };
  if (build.target.empty() && std::ranges::any_of(kernels, has_rival)) {
    log.say(Severity::warning, "several_targets",
            "a kernel appears with different figures, probably for several targets, and remarks "
            "do not say which is which; build for one, or read the compiled file");
  }
  const auto say = [&](Count count, Severity severity, const char* code, const char* text) {
    if (count > 0) {
      log.say(severity, code, fmt::format(fmt::runtime(text), count));
    }
  };
  const Count unusable = std::ranges::count_if(records, &Record::unusable);
  say(count_capped(records, build), Severity::warning, "capped_waves",
      "kernels for which the compiler printed fewer waves than their registers and LDS allow, as "
      "amdgpu_waves_per_eu makes it do: {}; their occupancy here is too high, so read the compiled "
      "file");
  say(std::ranges::count(kernels, std::optional<int>(), &Kernel::registers) - unusable,
      Severity::warning, "unresolved_registers",
      "kernels whose register counts the compiler left as formulas, since they depend on a "
      "callee: {}; read the compiled file");
  say(unusable, Severity::error, "ambiguous_log",
      "kernels whose remarks are cut short or mixed with another's: {}; build with one job, or "
      "with a tool that keeps each job's output together");
}

} // namespace remarks
} // namespace

bool read_amd_log(const Log& log) {
  using namespace remarks;
  std::vector<Record> records;
  std::map<std::string, std::optional<std::size_t>> latest; // By stream and place.
  std::set<Build> builds;
  bool may_go_on = false;
  const bool has_remarks = contains_any(log.text, {"Function Name:", "GPRs: "});
  for (LogLines line(has_remarks ? log.text : ""); line.next();) {
    const std::optional<Remark> remark = parse_remark(line.text, log.pasted);
    may_go_on = remark && !remark->tagged;
    if (remark) {
      add_remark(*remark, line.number, latest[line.stream + std::string(remark->place)], records);
    } else {
      add_builds(line.text, builds);
    }
  }
  // Other programs print "Function Name:" too.
  std::erase_if(records, [](const Record& record) { return record.bare && record.last == name; });
  // Where other kernels have their names, one without is a piece of a damaged log.
  const bool has_names = !std::ranges::all_of(records, &Record::unnamed);
  for (Record& record : records) {
    record.mixed |= has_names && record.unnamed;
  }
  std::erase_if(records,
                [](const Record& record) { return record.is_function() && !record.mixed; });
  if (records.empty()) {
    return false;
  }
  // Nothing ties a remark to a command, so only a log of one kind of build says which it was.
  const Build build = builds.size() == 1 ? *builds.begin() : Build{};
  const amd::Architecture arch = amd::architecture(build.target.c_str());
  std::vector<Kernel> kernels;
  std::ranges::transform(records, std::back_inserter(kernels),
                         [&](const Record& record) { return kernel_of(record, build, arch); });
  explain(log, records, kernels, build);
  log.add_kernels(Vendor::amd, std::move(kernels), may_go_on);
  return true;
}

} // namespace warpfit::detail
