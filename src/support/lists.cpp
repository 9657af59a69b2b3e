#include "support/lists.hpp"

#include <numeric>

namespace warpfit::detail {

std::vector<std::size_t> stable_order(std::size_t count,
                                      const std::function<bool(std::size_t, std::size_t)>& before) {
  std::vector<std::size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::cref(before));
  return order;
}

} // namespace warpfit::detail
