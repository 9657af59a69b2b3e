// A profile's launches as the rules of a config file, which then gate every later build.

#include "names/kernel_name.hpp"
#include "os/file.hpp"
#include "profile/profile.hpp"

namespace warpfit {
namespace detail {
namespace {

/// As other demanglers write the type of a template's argument.
constexpr auto integer_casts =
    std::to_array<std::string_view>({"(int)", "(unsigned int)", "(long)", "(unsigned long)",
                                     "(long long)", "(unsigned long long)"});

/// An RE2 expression for `name`, whichever demangler wrote it. Text from a profile that has no
/// mangled name has to match a binary's as ours writes that.
std::string pattern_text(std::string_view name) {
  std::string pattern;
  const auto take = [&](std::string_view prefix, std::string_view replacement) {
    const bool found = take_prefix(name, prefix);
    pattern += found ? replacement : "";
    return found;
  };
  while (!name.empty()) {
    const bool at_argument = pattern.ends_with('<') || pattern.ends_with(", ");
    if (take("<unnamed>", R"(\(anonymous namespace\))") || take("(bool)1", "true") ||
        take("(bool)0", "false") ||
        (pattern.ends_with('>') && (take(" >", " ?>") || take(">", " ?>")))) {
      continue;
    }
    if (at_argument &&
        std::ranges::any_of(integer_casts, [&](auto cast) { return take(cast, ""); })) {
      const std::size_t digits = std::min(name.find_first_not_of("-0123456789"), name.size());
      take(name.substr(0, digits), std::string(name.substr(0, digits)) + "u?l{0,2}");
      continue;
    }
    const auto byte = static_cast<unsigned char>(name.front());
    if (byte < ' ' || byte == '\'' || byte >= 0x7f) {
      // A literal string in TOML cannot hold these. One dot stands for a whole UTF-8 sequence.
      pattern += (byte & 0xc0U) == 0x80 ? "" : ".";
    } else {
      pattern += contains(R"(\.+*?()|[]{}^$)", name.substr(0, 1)) ? "\\" : "";
      pattern += name.front();
    }
    name.remove_prefix(1);
  }
  return pattern;
}

/// Empty if no expression is sure to find the kernel, and only it, in a binary.
std::string rule_pattern(const ProfiledLaunch& launch, bool overloaded) {
  const bool is_stored = launch.in_code || launch.kernel.name != launch.demangled;
  const KernelName whole(is_stored ? demangle(launch.kernel.name) : launch.demangled);
  const std::string_view name = whole.signature();
  const std::string_view bare = whole.bare();
  if (name.empty() || (!is_stored && contains_any(bare, {"lambda(", "const "}))) {
    return "";
  }
  if (bare.size() == name.size()) {
    return "^" + pattern_text(name) + (is_stored ? "$" : R"(($|\())");
  }
  // A template's return type comes first.
  const std::string start = bare.ends_with('>') ? "(^| )" : "^";
  // Parameters change often, and each demangler spells them its own way.
  if (overloaded) {
    return is_stored ? start + pattern_text(name) + "$" : "";
  }
  return start + pattern_text(bare) + R"(\()";
}

std::string dims_value(const Dim3& dims) {
  return volume(dims) == dims.x ? std::to_string(dims.x) : '"' + dims_text(dims) + '"';
}

/// The most dynamic shared memory of each block, by the block's threads and its text.
using SharedByBlock = std::map<std::pair<Count, std::string>, std::optional<Count>>;

/// So much for each thread where that gives every size's bytes, and else the most of any.
std::string shared_lines(const SharedByBlock& blocks, bool is_sum, bool varies) {
  const auto& [first, first_bytes] = *blocks.begin();
  const auto& [last, last_bytes] = *blocks.rbegin();
  const Count more_threads = last.first - first.first;
  const Count slope =
      more_threads > 0 ? (last_bytes.value_or(0) - first_bytes.value_or(0)) / more_threads : 0;
  const auto part_at = [&](Count threads) {
    return saturating_product(std::max<Count>(slope, 0), threads);
  };
  const Count fixed = first_bytes.value_or(0) - part_at(first.first);
  std::optional<Count> most;
  bool linear = slope >= 0 && fixed >= 0;
  for (const auto& [block, bytes] : blocks) {
    most = std::max(most, bytes);
    linear = linear && bytes == saturating_sum(fixed, part_at(block.first));
  }
  if (!most) {
    return "";
  }
  return fmt::format("{} = {}{}\n{}", is_sum && most > 0 ? "total_shared" : "dynamic_shared",
                     linear ? fixed : *most, varies || !linear ? "  # the most that was seen" : "",
                     linear && slope > 0 ? fmt::format("dynamic_shared_per_thread = {}\n", slope)
                                         : "");
}

std::string rule_text(const std::string& pattern, const LaunchGroup& group) {
  SharedByBlock blocks;
  bool shared_varies = false;
  std::optional<Dim3> cluster = group.longest().kernel.launch->cluster; // Unless it varies.
  // Where the launch needs what not every GPU has: the architectures that it ran with.
  std::set<std::string> archs;
  for (const ProfiledLaunch* row : group.launches) {
    const auto& [block, bytes, own_cluster, grid] = *row->kernel.launch;
    auto& most = blocks.try_emplace({volume(block), dims_value(block)}, bytes).first->second;
    shared_varies |= most != bytes;
    most = std::max(most, bytes);
    cluster = cluster == own_cluster ? cluster : std::nullopt;
    const bool needs_opt_in = row->plan.occupancy && row->plan.occupancy->needs_opt_in;
    if ((needs_opt_in || own_cluster) && !row->kernel.arch.empty()) {
      archs.insert(fmt::format("\"{}\"", base_of(row->kernel.arch)));
    }
  }
  std::vector<std::string> sizes(blocks.size());
  std::ranges::transform(blocks, sizes.begin(), [](const auto& one) { return one.first.second; });
  const bool is_sum = std::ranges::any_of(group.launches, &ProfiledLaunch::shared_is_sum);
  return fmt::format(
      "\n# {}{}\n[[rule]]\nkernel = '{}'\n{}{}\n{}{}", counted(group.calls, "call"),
      group.share() > 0 ? ", " + percent(group.share()) + " of the time" : "", pattern,
      archs.empty() ? "" : "arch = [" + join({archs.begin(), archs.end()}, ", ") + "]\n",
      sizes.size() == 1 ? "block = " + sizes.front() : "block_sizes = [" + join(sizes, ", ") + "]",
      shared_lines(blocks, is_sum, shared_varies),
      cluster ? "cluster = " + dims_value(*cluster) + "\n" : "");
}

void save_new(const std::string& path, const std::string& text) try {
  os::write_new_file(path, text);
} catch (const std::system_error& error) {
  throw Error(error.code() == std::errc::file_exists
                  ? in_quotes(path) + " exists, and rules are never written over a file; give "
                                      "another name, and copy what you need"
                  : "cannot write " + in_quotes(path) + ": " + error.code().message());
}

/// Why a launch gets no rule. Empty if it gets one.
std::string_view why_left_out(const ProfiledLaunch& row, bool has_code,
                              const std::string& pattern) {
  if (has_code ? !row.in_code : row.kind != KernelKind::other) {
    return has_code ? "not in the code" : "from libraries";
  }
  if (row.kernel.metadata.block_size) {
    return "with the launch in their metadata";
  }
  if (!row.kernel.launch) {
    return "without a recorded launch";
  }
  if (!row.disagreement.empty() && !row.plan.occupancy) {
    return "that the model would refuse";
  }
  return pattern.empty() ? "whose names need --code" : "";
}

} // namespace
} // namespace detail

std::vector<Diagnostic> save_rules(const Profile& profile, const std::string& path) {
  using namespace detail;
  if (!profile.complete) {
    throw Error("no rules were written, as not everything could be read");
  }
  const bool has_code = !profile.options.code.empty();
  const std::vector<LaunchGroup> kernels = kernels_by_time(profile);
  const auto bare_name = [](const LaunchGroup& kernel) {
    return std::string(KernelName(kernel.longest().demangled).bare());
  };
  std::map<std::string, int> overloads;
  for (const LaunchGroup& kernel : kernels) {
    ++overloads[bare_name(kernel)];
  }
  InOrder<std::string, LaunchGroup> rules;
  std::map<std::string_view, Count> left_out; // Kernels, by the reason.
  for (const LaunchGroup& kernel : kernels) {
    std::string_view reason;
    for (const ProfiledLaunch* row : kernel.launches) {
      const std::string pattern =
          rule_pattern(*row, has_code ? row->overloaded : overloads[bare_name(kernel)] > 1);
      if (const std::string_view why = why_left_out(*row, has_code, pattern); why.empty()) {
        rules[pattern].add(*row);
      } else {
        reason = why;
      }
    }
    ++left_out[reason];
  }
  left_out.erase("");
  std::vector<std::string> reasons(left_out.size());
  std::ranges::transform(left_out, reasons.begin(), [](const auto& one) {
    return fmt::format("{} {}", grouped(one.second), one.first);
  });
  const std::string rest = reasons.empty() ? "" : "; kernels left out: " + listed(reasons);
  if (rules.items().empty()) {
    throw Error("there is no launch to write a rule for" + rest);
  }
  std::string text = "# Real launches, from `warpfit profile`. Add budgets, such as min_occupancy, "
                     "to any rule.\n";
  for (const auto& [pattern, group] : rules.items()) {
    text += rule_text(pattern, group) + (has_code ? "" : "optional = true\n");
  }
  save_new(path, text);
  return {{Severity::note, "rules_written", path,
           "wrote " + counted(std::ssize(rules.items()), "rule") + rest}};
}

} // namespace warpfit
