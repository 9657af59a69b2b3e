#include "core/options.hpp"

#include "core/field.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <cmath>

namespace warpfit::detail {
namespace {

using N = KernelOptions;
using L = LaunchOptions;
using R = ReportOptions;
using Text = std::string_view;

template <class Class, class Member>
Class owner_of(Member Class::*);

template <class T>
std::optional<double> amount_of(const T& value) {
  if constexpr (is_a<T, std::optional>) {
    return value ? amount_of(*value).value_or(0) : std::optional<double>();
  } else if constexpr (std::same_as<T, Dim3>) {
    return static_cast<double>(std::min({value.x, value.y, value.z}));
  } else if constexpr (std::same_as<T, std::string> || is_a<T, std::vector>) {
    return amount_of(!value.empty());
  } else if constexpr (is_a<T, std::shared_ptr>) {
    return amount_of(value != nullptr);
  } else {
    return value != T{} ? std::optional(static_cast<double>(value)) : std::nullopt;
  }
}

/// A heading in the help, and the commands that have its options unless a row names others.
struct Heading {
  Text title;
  Text commands = {};

  [[nodiscard]] constexpr OptionInfo over(OptionInfo info) const {
    info.group = title;
    info.commands = info.commands.empty() ? commands : info.commands;
    return info;
  }
};

/// `Parse` turns text into the member's value, or else sets the whole struct. A switch and a text
/// need none.
template <auto Member, auto Parse = nullptr>
constexpr OptionSpec option(Heading heading, OptionInfo info) {
  using Owner = decltype(owner_of(Member));
  const auto set = [](Owner& options, [[maybe_unused]] Text text) {
    if constexpr (std::is_invocable_v<decltype(Parse), Text>) {
      options.*Member = Parse(text);
    } else if constexpr (std::is_invocable_v<decltype(Parse), Owner&, Text>) {
      Parse(options, text);
    } else if constexpr (std::same_as<decltype(Member), bool Owner::*>) {
      options.*Member = true;
    } else {
      options.*Member = text;
    }
  };
  return {heading.over(info),
          Access<Owner>{set, [](const Owner& options) { return amount_of(options.*Member); }}};
}

int from_zero(Text text) { return parse_int(text); }
int from_one(Text text) { return parse_int(text, 1); }
Count count_from_one(Text text) { return parse_count(text, 1); }
int parse_top(Text text) { return text == "all" ? unlimited : parse_int(text, 1); }

/// `50%` or `0.5`, as a fraction. A bare `50` is refused.
double parse_share(Text text) {
  text = trim(text);
  const bool is_percent = text.ends_with('%');
  const double number = parse_real(text.substr(0, text.size() - (is_percent ? 1 : 0)));
  if (number > 100) {
    throw Error(in_quotes(text) + " is over 100%");
  }
  if (!is_percent && number > 1) {
    throw Error(fmt::format("{} is not a fraction from 0 to 1; write \"{}%\" or {:g}",
                            in_quotes(text), text, number / 100));
  }
  return is_percent ? number / 100 : number;
}

/// `128` is a count of threads, and `128x1x1` a shape.
void set_block(L& options, Text text) {
  options.block = parse_dims(text);
  text = trim(text);
  const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  options.block_is_shape = text.find_first_of("xX,", hexadecimal ? 2 : 0) != Text::npos;
}

void set_carveout(L& options, Text text) {
  text = trim(text);
  options.carveout_percent.reset();
  options.carveout_bytes.reset();
  if (text.find_first_of("kKmMgGbB") != Text::npos) {
    options.carveout_bytes = parse_bytes(text);
    return;
  }
  options.carveout_percent = parse_int(text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0)));
  if (options.carveout_percent > 100) {
    throw Error(in_quotes(text) + " is over 100 percent; for bytes, add a suffix, as in 64K");
  }
}

void set_cache_config(L& options, Text text) {
  const std::vector<std::string> names(cache_config_names.begin(), cache_config_names.end());
  std::string name = lower_case(trim(text));
  std::erase_if(name, [](char c) { return c == '-' || c == '_'; });
  for (const Text prefix : {"cudafunccache", "prefer"}) {
    name.erase(0, name.starts_with(prefix) ? prefix.size() : 0);
  }
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    throw Error(in_quotes(text) + " is not a cache preference; use " + listed(names, "or"));
  }
  options.cache_config = static_cast<decltype(L::cache_config)::value_type>(found - names.begin());
}

/// Percent and bytes are two members, and one flag.
constexpr OptionSpec carveout_option(Heading heading, OptionInfo info) {
  const auto amount = [](const L& o) {
    return o.carveout_bytes ? amount_of(o.carveout_bytes) : amount_of(o.carveout_percent);
  };
  return {heading.over(info), Access<L>{set_carveout, amount}};
}

/// `block=16,16,registers=64,blocks=2`. A comma ends a value only where a key follows.
std::shared_ptr<const Beside> parse_beside(Text text) {
  constexpr Text keys = "block registers shared dynamic-shared dynamic-shared-per-thread barriers "
                        "carveout cache-config vgprs agprs sgprs wave-size";
  Beside other;
  while (!trim(text).empty()) {
    const Text key = trim(take_until(text, "="));
    const std::size_t next_key = text.find('=');
    const Text value =
        text.substr(0, next_key == Text::npos ? next_key : text.rfind(',', next_key));
    text.remove_prefix(std::min(value.size() + 1, text.size()));
    if (const OptionSpec* spec = find_option(key); spec != nullptr && is_one_of(spec->name, keys)) {
      set_option(other.kernel, *spec, value);
      set_option(other.launch, *spec, value);
    } else if (key == "blocks") {
      other.blocks = parse_int(value);
    } else {
      throw Error(fmt::format("{} is not one of its keys: blocks, {}", in_quotes(key),
                              replace_all(keys, " ", ", ")));
    }
  }
  if (!other.launch.block) {
    throw Error("give the other kernel's block size, as in block=256,registers=128");
  }
  return std::make_shared<const Beside>(std::move(other));
}

/// One `RE=REASON` to a line.
void set_waivers(CheckOptions& options, Text text) {
  options.waive.clear();
  for (const Text line : split(text, '\n')) {
    Text reason = line;
    const Text kernel = trim(take_until(reason, "="));
    if (kernel.empty() || trim(reason).empty()) {
      throw Error(in_quotes(line) + " needs a kernel and a reason, as in 'gemm=faster this way'");
    }
    options.waive.push_back({std::string(kernel), std::string(trim(reason))});
  }
}

std::string one_to_a_line(const std::vector<std::string>& values) { return join(values, "\n"); }

std::string comma_list(const std::vector<std::string>& values) { return join(values, ","); }

std::string any_of_patterns(const std::vector<std::string>& patterns) {
  return "(?:" + join(patterns, ")|(?:") + ")";
}

constexpr Text whole_launches = "calc report explain fits diff check";
constexpr Text tuned_launches = "calc report explain diff check sweep";
constexpr Text shown_launches = "calc report explain";

constexpr Heading gate{"What to check", "check"};
constexpr Heading general{"Options"};
constexpr Heading the_kernel{"The kernel", "calc"};
constexpr Heading the_launch{"The launch", "calc report explain fits diff check sweep"};
constexpr Heading the_source{"A source file", "sweep"};
constexpr Heading reading{"Reading", "report explain fits diff check sweep"};
constexpr Heading output{"Output"};

// The order is that of the help.
// clang-format off
constexpr auto specs = std::to_array<OptionSpec>({
  option<&FrontEndOptions::baseline>(gate, {.name = "baseline", .value = "PATH",
      .help = "An older build or a saved report: fail where a kernel is worse",
      .command_line_only = true}),
  option<&FrontEndOptions::update_baseline>(gate, {.name = "update-baseline",
      .help = "Accept this build: save it to the --baseline file",
      .command_line_only = true}),
  option<&Budgets::min_occupancy, parse_share>(gate, {.name = "min-occupancy", .value = "50%|0.5",
      .help = "The lowest occupancy allowed",
      .most = 1}),
  option<&Budgets::min_blocks_per_sm, from_zero>(gate, {.name = "min-blocks-per-sm", .value = "N",
      .help = "The fewest resident blocks allowed"}),
  option<&Budgets::max_registers, from_zero>(gate, {.name = "max-registers", .value = "N",
      .help = "The most registers per thread; on AMD, VGPRs and AGPRs in total"}),
  option<&Budgets::max_shared, parse_bytes>(gate, {.name = "max-shared", .value = "BYTES",
      .help = "The most shared memory or LDS per block, static and dynamic"}),
  option<&Budgets::max_stack, parse_bytes>(gate, {.name = "max-stack", .value = "BYTES",
      .help = "The most stack or scratch per thread"}),
  option<&Budgets::max_spills, parse_bytes>(gate, {.name = "max-spills", .value = "BYTES",
      .help = "The most bytes of spill stores per thread"}),
  option<&CheckOptions::tolerance, parse_share>(gate, {.name = "tolerance", .value = "10%|0.1",
      .help = "The share of its resident warps that a kernel may lose (default: none)",
      .most = 1}),
  option<&CheckOptions::waive, set_waivers>(gate, {.name = "waive", .value = "RE=REASON",
      .help = "Let the kernels that match pass, and show the reason",
      .join = one_to_a_line}),
  option<&CheckOptions::fail_on_added>(gate, {.name = "fail-on-added",
      .help = "Fail for a kernel that the baseline lacks"}),
  option<&CheckOptions::fail_on_removed>(gate, {.name = "fail-on-removed",
      .help = "Fail for a kernel that only the baseline has"}),
  option<&FrontEndOptions::gpus>(general, {.name = "gpu", .value = "GPU[,GPU]",
      .help = "A product (h100, \"RTX 4090\", mi300x), an architecture (sm_90, 9.0, gfx942), a "
              "preset, a device .toml, or local[:N]",
      .commands = "calc report explain fits diff check sweep gpus profile diagnose",
      .join = comma_list}),
  option<&FrontEndOptions::gpus>(general, {.name = "gpu", .value = "local[:N]",
      .help = "The card to ask (default: the first)",
      .commands = "verify", .join = comma_list}),
  option<&FitsOptions::allow_partial>(general, {.name = "allow-partial",
      .help = "Pass a GPU that has any code at all",
      .commands = "fits"}),
  option<&FitsOptions::min_coverage, parse_share>(general, {.name = "min-coverage",
      .value = "99%|0.99",
      .help = "Demand code for this share of every library's kernels",
      .commands = "fits", .most = 1}),
  option<&FitsOptions::driver>(general, {.name = "driver", .value = "VERSION",
      .help = "NVIDIA: the driver, by either number of nvidia-smi: 12.8 or 535.104.05",
      .commands = "fits diagnose", .vendor = Vendor::nvidia}),
  option<&FitsOptions::built_for>(general, {.name = "built-for", .value = "LIST",
      .help = "Judge a list of targets in place of files: \"7.5;8.0;9.0+PTX\" or sm_80,compute_80",
      .commands = "fits", .join = comma_list}),
  option<&N::registers, from_zero>(the_kernel, {.name = "registers", .value = "N",
      .help = "Registers per thread (default 32); on AMD, VGPRs and AGPRs in total"}),
  option<&N::shared, parse_bytes>(the_kernel, {.name = "shared", .value = "BYTES",
      .help = "Static shared memory or LDS per block: 16384 or 16K"}),
  option<&N::barriers, from_zero>(the_kernel, {.name = "barriers", .value = "N",
      .help = "NVIDIA: barriers, as ptxas prints them (default 1)",
      .vendor = Vendor::nvidia}),
  option<&N::launch_bound, from_one>(the_kernel, {.name = "launch-bound", .value = "N",
      .help = "The first argument of __launch_bounds__",
      .least = 1}),
  option<&N::vgprs, from_zero>(the_kernel, {.name = "vgprs", .value = "N",
      .help = "AMD: VGPRs, as compiler remarks print them",
      .vendor = Vendor::amd}),
  option<&N::agprs, from_zero>(the_kernel, {.name = "agprs", .value = "N",
      .help = "AMD: accumulation registers",
      .vendor = Vendor::amd}),
  option<&N::sgprs, from_zero>(the_kernel, {.name = "sgprs", .value = "N",
      .help = "AMD: SGPRs in total",
      .vendor = Vendor::amd}),
  option<&N::wave_size, from_zero>(the_kernel, {.name = "wave-size", .value = "32|64",
      .help = "AMD: threads in a wave (default: the target's)",
      .vendor = Vendor::amd}),
  option<&N::cu_mode>(the_kernel, {.name = "cu-mode",
      .help = "AMD: compiled with -mcumode",
      .vendor = Vendor::amd}),
  option<&L::block, set_block>(the_launch, {.name = "block", .value = "DIMS",
      .help = "Threads per block: 256, 16x16 or 16,16,1",
      .in_rules = true}),
  option<&L::max_block, from_one>(the_launch, {.name = "max-block", .value = "N",
      .help = "An upper limit for the best block size",
      .least = 1}),
  option<&L::dynamic_shared, parse_bytes>(the_launch, {.name = "dynamic-shared", .value = "BYTES",
      .help = "Dynamic shared memory per block: 49152 or 48K",
      .in_rules = true}),
  option<&L::dynamic_shared_per_thread, parse_bytes>(the_launch, {.name = "dynamic-shared-per-thread",
      .value = "BYTES",
      .help = "More dynamic shared memory, for each thread",
      .in_rules = true}),
  carveout_option(the_launch, {.name = "carveout", .value = "PERCENT|BYTES",
      .help = "NVIDIA: shared memory's part of L1: 50, or 64K (default: most)",
      .commands = tuned_launches, .vendor = Vendor::nvidia}),
  option<&L::cache_config, set_cache_config>(the_launch, {.name = "cache-config", .value = "WHICH",
      .help = "NVIDIA: none, shared, l1 or equal",
      .commands = tuned_launches, .vendor = Vendor::nvidia}),
  option<&L::no_opt_in>(the_launch, {.name = "no-opt-in",
      .help = "NVIDIA: the program does not opt in to large shared memory",
      .vendor = Vendor::nvidia}),
  option<&L::grid, parse_dims>(the_launch, {.name = "grid", .value = "DIMS",
      .help = "Blocks in the grid",
      .commands = whole_launches}),
  option<&L::elements, count_from_one>(the_launch, {.name = "elements", .value = "N",
      .help = "Size the grid for this many elements, one thread each",
      .commands = shown_launches, .least = 1}),
  option<&L::cluster, parse_dims>(the_launch, {.name = "cluster", .value = "DIMS",
      .help = "NVIDIA: blocks in a cluster",
      .commands = whole_launches, .least = 1, .vendor = Vendor::nvidia, .in_rules = true}),
  option<&L::non_portable_cluster>(the_launch, {.name = "non-portable-cluster",
      .help = "NVIDIA: the program allows clusters of more than 8",
      .commands = whole_launches, .vendor = Vendor::nvidia}),
  option<&L::cooperative>(the_launch, {.name = "cooperative",
      .help = "A cooperative launch: the whole grid must be resident",
      .commands = whole_launches}),
  option<&L::sms, from_one>(the_launch, {.name = "sms", .value = "N",
      .help = "Multiprocessors in use (MIG, green contexts); WGPs in WGP mode",
      .commands = whole_launches, .least = 1}),
  option<&L::blocks_per_sm, from_one>(the_launch, {.name = "blocks-per-sm", .value = "N",
      .help = "A target: show the budget that still reaches it",
      .commands = "calc explain", .least = 1}),
  option<&L::beside, parse_beside>(the_launch, {.name = "beside", .value = "KEY=VALUE,...",
      .help = "Another kernel is resident already: block=256,registers=128,shared=48K,blocks=1",
      .commands = "calc explain"}),
  option<&L::memory_intensity, parse_real>(the_launch, {.name = "memory-intensity", .value = "0..1",
      .help = "Give a rough bandwidth estimate for this share of memory work",
      .commands = shown_launches}),
  option<&L::peak_bandwidth, parse_real>(the_launch, {.name = "peak-bandwidth", .value = "GB/S",
      .help = "The peak for that estimate (default: the GPU's)",
      .commands = shown_launches}),
  option<&SweepOptions::compile_commands>(the_source, {.name = "compile-commands", .value = "DIR",
      .help = "Also -p: the build folder whose compile_commands.json gives a source file's flags"}),
  option<&SweepOptions::nvcc>(the_source, {.name = "nvcc", .value = "PATH",
      .help = "The compiler: nvcc, nvcc_wrapper, clang or hipcc (default: the build's, or the path's)"}),
  option<&R::kernel>(reading, {.name = "kernel", .value = "RE",
      .help = "Only kernels whose stored or demangled name matches (RE2)",
      .commands = "report explain fits diff check sweep verify profile", .join = any_of_patterns}),
  option<&FrontEndOptions::launches>(reading, {.name = "launches", .value = "FILE",
      .help = "A profile: take each kernel's real launches from it",
      .join = one_to_a_line}),
  option<&FrontEndOptions::code>(reading, {.name = "code", .value = "PATH",
      .help = "Binaries that supply what the profile lacks: barriers, bounds, spills, registers",
      .commands = "profile", .join = one_to_a_line}),
  option<&FrontEndOptions::config>(reading, {.name = "config", .value = "FILE",
      .help = "Launch settings and budgets (default: the nearest warpfit.toml)"}),
  option<&FrontEndOptions::no_config>(reading, {.name = "no-config",
      .help = "Ignore any warpfit.toml",
      .command_line_only = true}),
  option<&FrontEndOptions::all>(reading, {.name = "all",
      .help = "Compare every kernel, however long it takes (default: a sample of many)",
      .commands = "verify", .command_line_only = true}),
  option<&ScanOptions::shallow>(reading, {.name = "shallow",
      .help = "Read only the standard fatbin sections, as cuobjdump does",
      .commands = "report explain fits diff check verify"}),
  option<&ScanOptions::no_host_launches>(reading, {.name = "no-host-launches",
      .help = "Do not read block sizes and dynamic shared memory from the host code",
      .commands = "report explain diff check sweep profile"}),
  option<&ScanOptions::exclude>(reading, {.name = "exclude", .value = "RE",
      .help = "Leave out the files and members whose path matches (RE2)",
      .commands = "report explain fits diff check sweep verify profile", .join = any_of_patterns}),
  option<&ScanOptions::jobs, from_one>(reading, {.name = "jobs", .value = "N",
      .help = "Threads (default: one per core)",
      .commands = "report explain fits diff check sweep profile"}),
  option<&R::ptxas>(reading, {.name = "ptxas", .value = "PATH",
      .help = "The ptxas that compiles PTX (default: the one on the path)",
      .commands = "report explain diff check sweep"}),
  option<&R::nvdisasm>(reading, {.name = "nvdisasm", .value = "PATH",
      .help = "The nvdisasm that finds live registers (default: the path's, nvcc's or Python's)",
      .commands = "explain"}),
  option<&R::no_compile>(reading, {.name = "no-compile",
      .help = "Never run ptxas: PTX is counted, and its kernels are not listed",
      .commands = "report explain fits diff check profile"}),
  option<&R::sort>(output, {.name = "sort", .value = "FIELD",
      .help = "occupancy, registers, shared, stack, name, ...: worst first, or add :asc or :desc",
      .commands = "report explain"}),
  option<&R::top, parse_top>(output, {.name = "top", .value = "N|all",
      .help = "Only the first N (without --sort, the worst); or every row",
      .commands = "report explain diff profile", .least = 1}),
  option<&R::group>(output, {.name = "group",
      .help = "In tables for people, one row for all the instances of a template",
      .commands = "report"}),
  option<&OutputOptions::charts>(output, {.name = "charts",
      .help = "Draw occupancy against block size, registers and shared memory",
      .commands = "calc explain", .command_line_only = true}),
  option<&FrontEndOptions::toml>(output, {.name = "toml",
      .help = "Write a device file for NAME, to edit and pass to --gpu",
      .commands = "gpus", .command_line_only = true}),
});
// clang-format on

void check_range(const OptionSpec& spec, double value) {
  if (!std::isfinite(value)) {
    throw_about(spec, fmt::format("'{}' is not a number", value));
  }
  if (value < spec.least) {
    throw_about(spec, value < 0
                          ? fmt::format("'{}' is negative", value)
                          : fmt::format("'{}' is too small: the least is {}", value, spec.least));
  }
  if (value > spec.most && spec.most < OptionInfo{}.most) {
    throw_about(spec, fmt::format("'{}' is too large: the most is {}", value, spec.most));
  }
}

/// One row, chosen while compiling: Python validates on every call.
template <std::size_t Index, class Owner>
void validate_row(const Owner& options, std::optional<Vendor> vendor, const OptionSpec*& foreign) {
  if constexpr (std::holds_alternative<Access<Owner>>(specs[Index].access)) {
    constexpr auto amount = std::get<Access<Owner>>(specs[Index].access).amount;
    if (const std::optional<double> value = amount(options)) {
      const OptionSpec& spec = specs[Index];
      check_range(spec, *value);
      foreign =
          foreign == nullptr && vendor && spec.vendor && spec.vendor != vendor ? &spec : foreign;
    }
  }
}

/// What a range cannot say.
void check_rest(const LaunchOptions& options) {
  if (options.carveout_percent > 100) {
    throw Error(fmt::format("--carveout: '{}' is over 100 percent", *options.carveout_percent));
  }
  if (options.grid && options.elements) {
    throw Error("--grid and --elements both give the grid; use one");
  }
}

void check_rest(const KernelOptions& options) {
  if (options.wave_size && options.wave_size != 32 && options.wave_size != 64) {
    throw Error(fmt::format("--wave-size: '{}' is neither 32 nor 64", *options.wave_size));
  }
}

} // namespace

bool OptionSpec::is_for(std::string_view command) const { return is_one_of(command, commands); }

std::string OptionSpec::keyword() const { return replace_all(name, "-", "_"); }

std::span<const OptionSpec> option_specs() { return specs; }

const OptionSpec* find_option(std::string_view name, std::string_view command) {
  const auto same = [](char typed, char ours) {
    return typed == ours || (typed == '_' && ours == '-');
  };
  const auto found = std::ranges::find_if(specs, [&](const OptionSpec& spec) {
    return std::ranges::equal(name, spec.name, same) && (command.empty() || spec.is_for(command));
  });
  return found != specs.end() ? &*found : nullptr;
}

void throw_about(const OptionSpec& spec, std::string_view message) {
  throw Error(fmt::format("--{}: {}", spec.name, message));
}

bool set_option(Request& request, const OptionSpec& spec, std::string_view text) {
  return std::visit(
      [&]<class Owner>(Access<Owner>) { return set_option(request.part<Owner>(), spec, text); },
      spec.access);
}

template <class Owner>
[[gnu::flatten]] const OptionSpec* validate(const Owner& options, std::optional<Vendor> vendor) {
  const OptionSpec* foreign = nullptr;
  [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    (validate_row<Index>(options, vendor, foreign), ...);
  }(std::make_index_sequence<specs.size()>());
  if constexpr (requires { check_rest(options); }) {
    check_rest(options);
  }
  return foreign;
}

template const OptionSpec* validate(const KernelOptions&, std::optional<Vendor>);
template const OptionSpec* validate(const LaunchOptions&, std::optional<Vendor>);
template const OptionSpec* validate(const ReportOptions&, std::optional<Vendor>);
template const OptionSpec* validate(const FitsOptions&, std::optional<Vendor>);
template const OptionSpec* validate(const Budgets&, std::optional<Vendor>);
template const OptionSpec* validate(const CheckOptions&, std::optional<Vendor>);

} // namespace warpfit::detail
