#include "support/numbering.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace warpfit::detail {

void Numbering::grow() {
  const std::size_t size = std::max<std::size_t>(4 * slots_.size(), 16);
  for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(size))) {
    if (slot.number != none) {
      std::size_t at = slot.mark;
      while (slots_[at & (size - 1)].number != none) {
        ++at;
      }
      slots_[at & (size - 1)] = slot;
    }
  }
}

std::uint32_t TextNumbering::number(std::string_view text) {
  return numbering_.number(
      std::hash<std::string_view>()(text), [&](std::uint32_t at) { return texts_[at] == text; },
      [&] { texts_.push_back(text); });
}

} // namespace warpfit::detail
