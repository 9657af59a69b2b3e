#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <utility>
#include <vector>

namespace warpfit::detail {

template <class T>
void sort_distinct(std::vector<T>& items) {
  std::ranges::sort(items);
  items.erase(std::ranges::unique(items).begin(), items.end());
}

/// The indices below `count`, in a stable order.
std::vector<std::size_t> stable_order(std::size_t count,
                                      const std::function<bool(std::size_t, std::size_t)>& before);

/// As `std::ranges::stable_sort`, of which each use takes a seventh of a second to compile. This
/// compares more slowly, but moves each item only twice.
template <class Items, class Less = std::ranges::less, class Key = std::identity>
void sort_stably(Items& items, Less less = {}, Key key = {}) {
  const auto before = [&](std::size_t a, std::size_t b) -> bool {
    return less(std::invoke(key, items[a]), std::invoke(key, items[b]));
  };
  Items sorted;
  sorted.reserve(items.size());
  for (const std::size_t index : stable_order(items.size(), std::cref(before))) {
    sorted.push_back(std::move(items[index]));
  }
  std::move(sorted.begin(), sorted.end(), items.begin());
}

/// For short lists whose order matters.
template <class T>
void add_once(std::vector<T>& items, const typename std::vector<T>::value_type& item) {
  if (std::ranges::find(items, item) == items.end()) {
    items.push_back(item);
  }
}

/// Values under keys, in the order in which the keys came.
template <class Key, class Value>
class InOrder {
public:
  Value& operator[](const Key& key) {
    const auto [place, is_new] = places_.try_emplace(key, items_.size());
    return is_new ? items_.emplace_back(key, Value{}).second : items_[place->second].second;
  }
  std::vector<std::pair<Key, Value>>& items() { return items_; }

private:
  std::map<Key, std::size_t> places_;
  std::vector<std::pair<Key, Value>> items_;
};

} // namespace warpfit::detail
