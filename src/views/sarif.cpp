// SARIF 2.1.0 (OASIS), within the part that GitHub's code scanning reads. A result is placed at
// its kernel's definition or, without line tables, at the file that was scanned.
#include "views/view.hpp"

#include "core/diagnostics.hpp"
#include "io/files.hpp"
#include "names/stable.hpp"
#include "policy/budgets.hpp"
#include "support/lists.hpp"

#include <warpfit/version.hpp>

#include <cmath>
#include <numeric>

namespace warpfit::detail {
namespace {

struct SarifRule {
  std::string_view id;
  std::string_view description;
};

std::vector<SarifRule> sarif_rules() {
  std::vector<SarifRule> rules{
      {"cannot_launch", "The kernel cannot launch"},
      {"warps_lost", "Fewer warps are resident than before"},
      {"stack_gained", "The kernel uses more stack than before"},
      {"spills_gained", "The kernel spills more than before"},
      {"gpu_not_covered", "A required GPU has no code in the build"},
  };
  for (const BudgetSpec& spec : budget_specs) {
    rules.push_back({spec.key, spec.option().help});
  }
  rules.insert(rules.end(),
               {{"architecture_lost", "A kernel has lost its code for an architecture"},
                {"kernel_added", "The baseline does not have the kernel"},
                {"kernel_removed", "Only the baseline has the kernel"},
                {"register_pool_exceeded", "A setmaxnreg increase would wait for ever"}});
  return rules;
}

/// GitHub refuses a file with more in one run.
constexpr std::size_t most_results = 25'000;

/// Braces are placeholders in a message, and brackets start a link.
std::string literal(std::string_view text) {
  std::string out;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '{' || c == '}') {
      out += c;
    } else if (c == '[' || c == ']' || c == '\\') {
      out += '\\';
    }
    out += c;
    out += starts_link(text, at) ? "\u200b" : "";
  }
  return out;
}

std::string uri_of(std::string_view path) {
  std::string uri;
  for (const char c : path.substr(path.starts_with("./") ? 2 : 0)) {
    const bool plain = is_word_letter(c) || contains("/-.~", {&c, 1});
    uri += plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return uri;
}

/// FNV-1a, which unlike `std::hash` is the same in every build.
std::uint64_t hash_of(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325U;
  for (const char c : text) {
    hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3U;
  }
  return hash;
}

std::string finding_text(const CheckViolation& found) {
  return found.kernel
             ? fmt::format("{} on {}: {}", demangle(found.kernel->name), found.gpu, found.message)
             : found.message;
}

class SarifWriter {
public:
  SarifWriter(const Check& check, std::string_view level, const Writer& out)
      : check_(&check), level_(level), json_(out, 4) {}

  void write() {
    json_.begin_object();
    text("$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/"
                    "sarif-schema-2.1.0.json");
    text("version", "2.1.0");
    only_element("runs", [&] {
      json_.object("tool", [&] { json_.object("driver", [&] { write_driver(); }); });
      only_element("invocations", [&] { write_invocation(); });
      std::vector<const CheckViolation*> results = worst_first(check_->violations);
      results.resize(std::min(results.size(), most_results));
      json_.objects("results", results, [&](const CheckViolation* found) { write_result(*found); });
    });
    json_.end_document();
  }

private:
  void text(std::string_view name, std::string_view value) { json_.member(name, value); }

  template <class Members>
  void only_element(std::string_view name, Members members) {
    json_.objects(name, std::array{0}, [&](int /*only*/) { members(); });
  }

  void message(std::string_view name, std::string_view words) {
    json_.object(name, [&] { text("text", literal(without_private_paths(words, root_))); });
  }

  void place(const std::string& path, int line) {
    // On Windows, this adds the drive.
    const std::string whole = path.starts_with('/') ? os::absolute_path(path) : path;
    const std::string file =
        os::is_absolute(whole)
            ? os::path_within(root_, whole).value_or(std::string(last_parts(whole, 1, "/")))
            : whole;
    json_.object("physicalLocation", [&] {
      json_.object("artifactLocation", [&] { text("uri", uri_of(file)); });
      json_.object("region", [&] { json_.member("startLine", line); });
    });
  }

  void write_driver() {
    text("name", "warpfit");
    text("version", WARPFIT_VERSION);
    json_.objects("rules", sarif_rules(), [&](const SarifRule& rule) {
      text("id", rule.id);
      for (const std::string_view form : {"shortDescription", "fullDescription", "help"}) {
        message(form, rule.description);
      }
    });
  }

  void write_invocation() {
    json_.member("executionSuccessful", check_->complete);
    std::vector<Diagnostic> notes = check_->diagnostics;
    if (const auto cut = sarif_cut(check_->violations)) {
      notes.push_back(*cut);
    }
    for (const CheckViolation& flaw : check_->excused) {
      if (!flaw.reason.empty() && notes.size() < most_results) {
        notes.push_back({Severity::note, "excused", "",
                         fmt::format("{} (passed: {})", finding_text(flaw), flaw.reason)});
      }
    }
    json_.objects("toolExecutionNotifications", notes, [&](const Diagnostic& about) {
      json_.object("descriptor", [&] { text("id", about.code); });
      text("level", name_of(about.severity));
      message("message", text_of(about));
    });
  }

  void write_result(const CheckViolation& violation) {
    const std::optional<Kernel>& kernel = violation.kernel;
    text("ruleId", violation.code);
    text("level", level_);
    message("message", finding_text(violation));
    only_element("locations", [&] {
      if (kernel && kernel->source_line) {
        place(kernel->source_file, *kernel->source_line);
      } else {
        place(kernel ? kernel->file.substr(0, kernel->file.find('!', 1)) : check_->config_name, 1);
      }
      if (kernel) {
        only_element("logicalLocations", [&] {
          text("fullyQualifiedName", demangle(kernel->name));
          text("decoratedName", kernel->name);
          text("kind", "function");
        });
      }
    });
    if (violation.config_line) {
      only_element("relatedLocations", [&] {
        place(check_->config_name, *violation.config_line);
        message("message", "The budget is set here");
      });
    }
    json_.object("partialFingerprints",
                 [&] { text("primaryLocationLineHash", fingerprint(violation)); });
  }

  /// Lets an alert last from one build to the next. GitHub reads it under this name alone.
  std::string fingerprint(const CheckViolation& violation) {
    const std::string name = violation.kernel ? stable_name(violation.kernel->name) : "";
    const std::uint64_t hash =
        hash_of(fmt::format("{} {} {}", violation.code, violation.gpu, name));
    return fmt::format("{:016x}:{}", hash, ++repeats_[hash]);
  }

  const Check* check_;
  std::string_view level_;
  JsonWriter json_;
  std::string root_ = repository_root();
  std::map<std::uint64_t, int> repeats_;
};

} // namespace

std::vector<const CheckViolation*> worst_first(const std::vector<CheckViolation>& violations) {
  // Regressions are in order already. Budgets follow, by how far they are missed.
  const auto rank = [](const CheckViolation* found) {
    if (found->code == "cannot_launch" || found->code == "gpu_not_covered" ||
        found->code == "architecture_lost") {
      return 3.0;
    }
    if (found->limit && found->actual) {
      return std::abs(*found->actual - *found->limit) / std::max(*found->actual, *found->limit);
    }
    return found->code.starts_with("kernel_") ? -1.0 : 2.0;
  };
  std::vector<const CheckViolation*> order(violations.size());
  std::iota(order.begin(), order.end(), violations.data());
  sort_stably(order, std::greater<>(), rank);
  return order;
}

std::optional<Diagnostic> sarif_cut(const std::vector<CheckViolation>& violations) {
  if (violations.size() <= most_results) {
    return std::nullopt;
  }
  const std::vector<const CheckViolation*> order = worst_first(violations);
  std::map<std::string_view, Count> counts;
  for (const CheckViolation* found : std::span(order).subspan(most_results)) {
    ++counts[found->code];
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [code, count] : counts) {
    parts.push_back(fmt::format("{} of {}", grouped(count), code));
  }
  return Diagnostic{Severity::warning, "results_cut", "",
                    fmt::format("GitHub takes {} results, so these are the worst of {}. Left out: "
                                "{}; --format json lists them all",
                                grouped(most_results), grouped(std::ssize(violations)),
                                listed(parts))};
}

void write_sarif(const Check& check, std::string_view level, const Writer& out) {
  SarifWriter(check, level, out).write();
}

} // namespace warpfit::detail
