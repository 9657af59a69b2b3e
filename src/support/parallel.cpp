#include "support/parallel.hpp"

#include "os/process.hpp"
#include "support/limits.hpp"
#include "support/reused.hpp"

#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace warpfit::detail {
namespace {

#if defined(__EMSCRIPTEN__) && !defined(__EMSCRIPTEN_PTHREADS__)
constexpr int most_threads = 1;
#else
constexpr int most_threads = limits::threads;
#endif

} // namespace

int thread_count(int jobs) {
  return std::clamp(jobs > 0 ? jobs : os::available_cores(), 1, most_threads);
}

void parallel_for(std::size_t count, int jobs, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 1;
  std::mutex mutex;
  std::exception_ptr failure;
  std::size_t failed_index = count;

  const auto drain = [&](std::size_t first) {
    for (std::size_t index = first; index < count; index = next++) {
      try {
        work(index);
      } catch (...) {
        next = count;
        const std::scoped_lock lock(mutex);
        if (index < failed_index) {
          failed_index = index;
          failure = std::current_exception();
        }
      }
    }
  };

  const std::size_t wanted = std::min(count, static_cast<std::size_t>(thread_count(jobs)));
  std::vector<std::thread> helpers;
  helpers.reserve(wanted);
  while (helpers.size() + 1 < wanted && next < count) {
    try {
      helpers.emplace_back([&] { drain(next++); });
    } catch (const std::exception&) {
      break;
    }
  }
  drain(0);
  for (std::thread& helper : helpers) {
    helper.join();
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
}

void stream_in_order(std::size_t count, int jobs,
                     const std::function<void(std::size_t, std::string&)>& append,
                     const std::function<void(std::string_view)>& emit) {
  std::mutex mutex;
  std::condition_variable turn_changed;
  std::size_t turn = 0;
  bool failed = false;
  parallel_for(count, jobs, [&](std::size_t index) {
    std::unique_lock lock(mutex, std::defer_lock);
    try {
      const Reused<std::string> text;
      text->clear();
      append(index, *text);
      lock.lock();
      turn_changed.wait(lock, [&] { return failed || turn == index; });
      if (!failed) {
        emit(*text);
      }
      ++turn;
      turn_changed.notify_all();
    } catch (...) {
      if (!lock.owns_lock()) {
        lock.lock();
      }
      failed = true;
      turn_changed.notify_all();
      throw;
    }
  });
}

void fault_in(std::span<std::byte> memory, int jobs) {
  constexpr std::size_t page = 4096;
  // A whole huge page at a time, where there are any.
  const std::size_t share = (memory.size() >= 1024 * page ? 512 : 64) * page;
  os::prefer_huge_pages(memory);
  parallel_for(memory.size() / share, jobs, [&](std::size_t index) {
    for (std::size_t at = index * share; at < (index + 1) * share; at += page) {
      memory[at] = std::byte{0};
    }
  });
}

} // namespace warpfit::detail
