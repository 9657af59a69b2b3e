#include "core/diagnostics.hpp"

#include "names/stable.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

namespace warpfit::detail {

bool is_complete(const std::vector<Diagnostic>& diagnostics) {
  return std::ranges::count(diagnostics, Severity::error, &Diagnostic::severity) == 0;
}

void add_diagnostics(std::vector<Diagnostic>& to, std::vector<Diagnostic> more) {
  using Key = std::tuple<std::string, std::string, std::string>;
  std::set<Key> seen;
  for (const Diagnostic& old : to) {
    seen.emplace(old.code, old.file, old.message);
  }
  for (Diagnostic& diagnostic : more) {
    if (seen.emplace(diagnostic.code, diagnostic.file, diagnostic.message).second) {
      to.push_back(std::move(diagnostic));
    }
  }
}

std::string text_of(const Diagnostic& about) {
  return (about.file.empty() ? "" : about.file + ": ") + about.message;
}

} // namespace warpfit::detail
