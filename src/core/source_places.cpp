#include "core/source_places.hpp"

#include "support/numbers.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

namespace warpfit::detail {
namespace {

struct LineStores {
  const SourceLine* place = nullptr;
  Count bytes = 0;
};

/// A file's name, since two builds need not share a folder, and a line. In the kernel's own file
/// that counts from the kernel, so that an edit above it moves nothing.
using LineKey = std::pair<std::string_view, Count>;

std::map<LineKey, LineStores> stores_by_line(const Kernel& kernel) {
  std::map<LineKey, LineStores> lines;
  for (const LocalMemorySite& site : kernel.local_memory) {
    if (site.kind == LocalMemoryKind::spill && site.line && site.store_bytes > 0) {
      const Count origin = site.file == kernel.source_file ? kernel.source_line.value_or(0) : 0;
      const std::string_view name = last_parts(site.file, 1, "/");
      LineStores& line = lines[{name, *site.line - origin}];
      line = {&site, line.bytes + site.store_bytes};
    }
  }
  return lines;
}

std::string largest_lines(const std::map<LineKey, LineStores>& lines, std::string_view lead,
                          std::string_view sign) {
  constexpr std::size_t most = 3;
  std::vector<LineStores> sorted;
  for (const auto& entry : lines) {
    if (entry.second.bytes > 0) {
      sorted.push_back(entry.second);
    }
  }
  std::ranges::stable_sort(sorted, std::greater<>(), &LineStores::bytes);
  std::vector<std::string> texts;
  for (std::size_t index = 0; index < std::min(sorted.size(), most); ++index) {
    const LineStores& line = sorted[index];
    texts.push_back(fmt::format("{}:{} ({}{})", line.place->file, line.place->line.value_or(0),
                                sign, grouped(line.bytes)));
  }
  return texts.empty()
             ? ""
             : fmt::format("{}{}at {}", sorted.size() > most ? "most " : "", lead, listed(texts));
}

} // namespace

std::string definition_place(const Kernel& kernel) {
  return kernel.source_line ? fmt::format("{}:{}", kernel.source_file, *kernel.source_line) : "";
}

std::string spilling_lines(const Kernel& kernel) {
  return largest_lines(stores_by_line(kernel), "", "");
}

std::string gaining_lines(const Kernel& before, const Kernel& after) {
  std::map<LineKey, LineStores> older = stores_by_line(before);
  if (older.empty() && before.spill_bytes != 0) {
    return spilling_lines(after);
  }
  std::map<LineKey, LineStores> gains = stores_by_line(after);
  std::multiset<Count> vanished;
  for (const auto& [key, line] : older) {
    if (!gains.contains(key)) {
      vanished.insert(line.bytes);
    }
  }
  for (auto& [key, line] : gains) {
    if (const auto same = older.find(key); same != older.end()) {
      line.bytes -= same->second.bytes;
    } else if (const auto moved = vanished.find(line.bytes); moved != vanished.end()) {
      vanished.erase(moved); // An edit inside the kernel has moved that line.
      line.bytes = 0;
    }
  }
  return largest_lines(gains, "gained ", "+");
}

} // namespace warpfit::detail
