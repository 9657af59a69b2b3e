#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpfit::detail {

/// The threads to use when the user asks for `jobs`: 0 means one per core that this process may
/// run on. Always 1 in a build without threads.
int thread_count(int jobs);

/// Calls `work(0)` to `work(count - 1)` on up to `jobs` threads, handing out indices in rising
/// order. The caller's thread has the first. One job starts no thread, and if the system refuses a
/// thread, the others do its work. If calls throw, no more are started and the lowest index's
/// exception is rethrown.
void parallel_for(std::size_t count, int jobs, const std::function<void(std::size_t)>& work);

/// Makes `count` texts in parallel, and hands them to `emit` in order, one call at a time.
void stream_in_order(std::size_t count, int jobs,
                     const std::function<void(std::size_t, std::string&)>& append,
                     const std::function<void(std::string_view)>& emit);

/// Has the system supply the pages of unused memory that one thread is about to fill.
void fault_in(std::span<std::byte> memory, int jobs);

/// For an empty list that is about to get `count` items.
template <class T>
void make_room(std::vector<T>& list, std::size_t count, int jobs) {
  list.reserve(count);
  fault_in({reinterpret_cast<std::byte*>(list.data()), count * sizeof(T)}, jobs);
}

/// Items that take about a microsecond each are handed to threads this many at a time.
inline constexpr std::size_t batch_size = 64;

constexpr std::size_t batch_count(std::size_t items) {
  return (items + batch_size - 1) / batch_size;
}

/// Calls `work(0)` to `work(count - 1)`. One thread does all of a batch, in order.
template <class Work>
void in_batches(std::size_t count, int jobs, Work work) {
  parallel_for(batch_count(count), jobs, [&](std::size_t batch) {
    for (std::size_t i = batch * batch_size; i < std::min(count, (batch + 1) * batch_size); ++i) {
      work(i);
    }
  });
}

} // namespace warpfit::detail
