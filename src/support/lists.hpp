#pragma once

#include <algorithm>
#include <vector>

namespace warpfit::detail {

template <class T>
void sort_distinct(std::vector<T>& items) {
  std::ranges::sort(items);
  items.erase(std::ranges::unique(items).begin(), items.end());
}

/// For short lists whose order matters.
template <class T>
void add_once(std::vector<T>& items, const typename std::vector<T>::value_type& item) {
  if (std::ranges::find(items, item) == items.end()) {
    items.push_back(item);
  }
}

} // namespace warpfit::detail
