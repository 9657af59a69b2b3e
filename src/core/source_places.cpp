#include "core/source_places.hpp"

#include "support/lists.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

namespace warpfit::detail {
namespace {

struct LineStores {
  const SourceLine* place = nullptr;
  Count bytes = 0;
};

/// By the keys of `SpillStores`.
using StoresByLine = std::map<std::string, LineStores>;

StoresByLine stores_by_line(const Kernel& kernel) {
  StoresByLine lines;
  for (const LocalMemorySite& site : kernel.local_memory) {
    if (site.kind == LocalMemoryKind::spill && site.line && site.store_bytes > 0) {
      const std::string_view name = last_parts(site.file, 1, "/");
      LineStores& line = lines[site.file == kernel.source_file && kernel.source_line
                                   ? fmt::format("{}:{:+}", name, *site.line - *kernel.source_line)
                                   : fmt::format("{}:{}", name, *site.line)];
      line = {&site, line.bytes + site.store_bytes};
    }
  }
  return lines;
}

std::string largest_lines(const StoresByLine& lines, std::string_view lead, std::string_view sign) {
  constexpr std::size_t most = 3;
  std::vector<LineStores> sorted;
  for (const auto& entry : lines) {
    if (entry.second.bytes > 0) {
      sorted.push_back(entry.second);
    }
  }
  sort_stably(sorted, {},
              [](const LineStores& line) { return std::pair(-line.bytes, line.place->line); });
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

SpillStores spill_stores_of(const Kernel& kernel) {
  SpillStores stores;
  for (const auto& [key, line] : stores_by_line(kernel)) {
    stores.emplace(key, line.bytes);
  }
  return stores;
}

std::string gaining_lines(const Kernel& before, const SpillStores& older, const Kernel& after) {
  if (older.empty() && before.spill_bytes != 0) {
    return spilling_lines(after);
  }
  StoresByLine gains = stores_by_line(after);
  std::multiset<Count> vanished;
  for (const auto& [key, bytes] : older) {
    if (!gains.contains(key)) {
      vanished.insert(bytes);
    }
  }
  for (auto& [key, line] : gains) {
    if (const auto same = older.find(key); same != older.end()) {
      line.bytes -= same->second;
    } else if (const auto moved = vanished.find(line.bytes); moved != vanished.end()) {
      vanished.erase(moved); // An edit inside the kernel has moved that line.
      line.bytes = 0;
    }
  }
  return largest_lines(gains, "gained ", "+");
}

} // namespace warpfit::detail
