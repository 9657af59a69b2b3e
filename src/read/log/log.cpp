#include "read/log/log.hpp"

#include "support/numbers.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

namespace warpfit::detail {
namespace {

using Effect = LogMessage::Effect;

/// What compilers, linkers and build tools print only when they fail.
constexpr auto failure_marks = std::to_array<std::string_view>({
    "ptxas error",
    "ptxas fatal",
    "ptxas : error",
    "ptxas : fatal",
    "nvlink error",
    "nvlink fatal",
    "nvcc error",
    "nvcc fatal",
    "; error   :",
    "): error",
    ": fatal error",
    "clang: error:",
    "clang++: error:",
    "lld: error:",
    "collect2: error:",
    " detected in the compilation of",
    " error generated",
    " errors generated",
    "ninja: build stopped",
    "make: *** ",
    "]: *** ",
    "Build FAILED.",
});

/// The messages of one kind. A template can repeat it thousands of times.
struct Tally {
  const LogMessage* kind;
  std::string_view marker;
  std::unordered_set<std::string> seen = {};
  std::vector<std::string> shown = {};

  /// Returns whether `line` is of this kind.
  bool add(std::string_view line) {
    constexpr std::size_t most_shown = 3;
    const std::string text = contains(line, marker) ? kind->explain(line) : "";
    if (!text.empty() && seen.insert(text).second && shown.size() < most_shown) {
      shown.push_back(text);
    }
    return !text.empty();
  }

  void report(const Log& log, bool has_kernels) const {
    const bool fails_build = kind->effect == Effect::fails_build;
    const bool fatal = fails_build || (kind->effect == Effect::fails_launch && !has_kernels);
    const Severity severity = fatal ? Severity::error : Severity::warning;
    for (const std::string& text : shown) {
      log.say(severity, kind->code, (fails_build ? "the build failed: " : "") + text);
    }
    if (const Count more = std::ssize(seen) - std::ssize(shown); more > 0) {
      log.say(severity, kind->code, "the log has " + grouped(more) + " more of that kind");
    }
  }
};

/// Reports the errors and warnings in a log. Returns whether there were any.
bool read_messages(const Log& log, bool has_kernels) {
  // Most logs have none, which one search of the text shows. But a colour code or a no-break space
  // can come between a message's words.
  const bool altered = contains_any(log.text, {"\x1b", "\xc2\xa0"});
  const auto may_have = [&](std::string_view part) { return altered || contains(log.text, part); };
  std::vector<Tally> tallies;
  for (const LogMessage& kind : log_messages()) {
    if (kind.effect < Effect::needs_more && may_have(kind.marker())) {
      tallies.push_back({&kind, kind.marker()});
    }
  }
  std::vector<std::string_view> marks;
  std::ranges::copy_if(failure_marks, std::back_inserter(marks), may_have);

  std::string failure; // The first sign of a failure that no message explains.
  for (LogLines line(tallies.empty() && marks.empty() ? "" : log.text); line.next();) {
    const auto takes = [&](Tally& tally) { return tally.add(line.text); };
    const auto is_there = [&](std::string_view mark) { return contains(line.text, mark); };
    if (std::ranges::none_of(tallies, takes) && failure.empty() &&
        std::ranges::any_of(marks, is_there) && !line.text.ends_with("(ignored)")) {
      failure = fmt::format("line {} says {}", line.number, in_quotes(line.text));
    }
  }
  std::erase_if(tallies, [](const Tally& tally) { return tally.shown.empty(); });
  for (const Tally& tally : tallies) {
    tally.report(log, has_kernels);
    failure = tally.kind->effect == Effect::fails_build ? "" : failure;
  }
  if (!failure.empty()) {
    const char* loss = has_kernels ? ", so kernels may be missing, or never have been built" : "";
    log.say(Severity::error, "failed_build", fmt::format("the build failed{}: {}", loss, failure));
  }
  return !failure.empty() || !tallies.empty();
}

} // namespace

/// A log does not say which builds went into one fatbin. Those of one kernel name must be
/// alternatives, so names that were built for the same architectures make a unit.
void Log::add_kernels(Vendor vendor, std::vector<Kernel> kernels, bool may_go_on) const {
  if (may_go_on && !text.substr(0, text.find_last_not_of(' ') + 1).ends_with('\n')) {
    say(Severity::warning, "incomplete_log",
        "the last line has no end; if the log was cut short there, its last kernel's figures may "
        "be too low, and others may be missing");
  }
  std::unordered_map<std::string, std::pair<std::set<std::string>, const Unit*>> by_name;
  for (const Kernel& kernel : kernels) {
    by_name[kernel.name].first.insert(kernel.arch);
  }
  std::map<std::set<std::string>, const Unit*> units;
  for (Kernel& kernel : kernels) {
    auto& [architectures, unit] = by_name[kernel.name];
    unit = unit != nullptr ? unit : units[architectures];
    if (unit == nullptr) {
      CodeUnit code = {.file = file, .vendor = vendor, .bare = true};
      for (const std::string& arch : architectures) {
        code.entries.push_back({.arch = arch});
      }
      unit = units[architectures] = &sink.add_unit(std::move(code));
    }
    const std::vector<CodeEntry>& entries = unit->code.entries;
    const auto entry = static_cast<std::size_t>(
        std::ranges::lower_bound(entries, kernel.arch, {}, &CodeEntry::arch) - entries.begin());
    if (unit->chosen[entry]) {
      kernel.origin = Origin::log;
      sink.add_kernels(*unit, entry, {std::move(kernel)});
    }
  }
}

bool has_log_words(std::string_view text, bool pasted) {
  const auto is_there = [&](const LogMessage& kind) {
    return kind.effect < Effect::needs_more && contains(text, kind.marker());
  };
  return contains_any(text, {"ptxas", "nvlink", "REG:", "Function Name:", ".target",
                             "Function properties"}) ||
         (pasted && (contains_any(text, {" registers", "GPRs: ", ".amdgpu_metadata"}) ||
                     std::ranges::any_of(log_messages(), is_there)));
}

bool read_log(std::string_view text, const Member& member, Sink& sink) {
  const Log log{text, member.named, member.name, sink};
  const bool of_nvidia = read_nvidia_log(log);
  const bool is_log = read_amd_log(log) || of_nvidia;
  // A folder can hold the errors of builds that were only tried, as CMake's does.
  return ((is_log || member.named) && read_messages(log, is_log)) || is_log;
}

} // namespace warpfit::detail
