#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace warpfit::detail {

/// Gives distinct things the numbers 0, 1, 2 and so on, for a caller that keeps the things. A
/// library's every kernel is looked up, and a standard map takes several cache misses for each.
class Numbering {
public:
  /// The number with this hash for which `is_same(number)` holds. Without one, it calls `add` to
  /// keep the new thing, and gives that the next number.
  template <class IsSame, class Add>
  std::uint32_t number(std::size_t hash, const IsSame& is_same, const Add& add) {
    if (2 * std::size_t{count_} >= slots_.size()) {
      grow();
    }
    const auto mark = static_cast<std::uint32_t>((hash * 0x9e3779b97f4a7c15U) >> 32U);
    for (std::size_t at = mark;; ++at) {
      Slot& slot = slots_[at & (slots_.size() - 1)];
      if (slot.number == none) {
        add();
        slot = {mark, count_};
        return count_++;
      }
      if (slot.mark == mark && is_same(slot.number)) {
        return slot.number;
      }
    }
  }

private:
  static constexpr std::uint32_t none = UINT32_MAX;

  struct Slot {
    std::uint32_t mark = 0;
    std::uint32_t number = none;
  };

  void grow();

  std::vector<Slot> slots_; ///< A power of two of them, at most half in use.
  std::uint32_t count_ = 0;
};

/// The same for texts, which must outlive it.
class TextNumbering {
public:
  std::uint32_t number(std::string_view text);

private:
  std::vector<std::string_view> texts_;
  Numbering numbering_;
};

} // namespace warpfit::detail
