#include "core/diagnostics.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace warpfit::detail {

bool is_complete(const std::vector<Diagnostic>& diagnostics) {
  return std::ranges::count(diagnostics, Severity::error, &Diagnostic::severity) == 0;
}

void add_diagnostics(std::vector<Diagnostic>& to, std::vector<Diagnostic> more) {
  std::set<std::array<std::string, 3>> seen;
  for (const Diagnostic& old : to) {
    seen.insert({old.code, old.file, old.message});
  }
  for (Diagnostic& diagnostic : more) {
    if (seen.insert({diagnostic.code, diagnostic.file, diagnostic.message}).second) {
      to.push_back(std::move(diagnostic));
    }
  }
}

std::string text_of(const Diagnostic& about) {
  return (about.file.empty() ? "" : about.file + ": ") + about.message;
}

} // namespace warpfit::detail
