// Runs a scan's tasks. Tasks deferred by the most deeply nested task go first, so an open file or
// an inflated member is finished, by all threads, before the next is opened. Among equals the
// largest goes first, so that no thread is left alone with a large one at the end. A single thread
// takes them as they came, and so reads a file from its start to its end.
#include "read/scheduler.hpp"

#include "support/limits.hpp"
#include "support/parallel.hpp"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <tuple>

namespace warpfit::detail {
namespace {

/// Tasks may always claim this much between them, however small each is.
constexpr std::uint64_t free_memory = 128 * limits::mib;

/// What may be reserved beside the largest reservation.
constexpr std::uint64_t reserved_beside_largest = 48 * limits::mib;

/// A thread lets go of a larger buffer after the task that needed it.
constexpr std::uint64_t kept_buffer_bytes = 64 * limits::mib;

/// Children reach the queue in batches: one lock for many, yet other threads start early.
constexpr std::size_t tasks_per_batch = 256;

void let_go_if_large(Buffer& buffer) {
  if (buffer.capacity() > kept_buffer_bytes) {
    buffer = {};
  }
}

} // namespace

class Scheduler {
public:
  explicit Scheduler(const ScanOptions& options) : options_(&options) {
    try {
      excluded_ = options.exclude.empty() ? excluded_ : KernelPattern(options.exclude);
    } catch (const Error& error) {
      throw Error(std::string("--exclude: ") + error.what());
    }
  }

  /// For a running task of this level; see `Sink::reserve`. Only deeper tasks are run meanwhile, so
  /// calls nest no further than containers do.
  std::shared_ptr<void> reserve(std::uint64_t bytes, int level) {
    ThreadBuffers buffers;
    std::unique_lock lock(mutex_);
    largest_memory_ = std::max(largest_memory_, bytes);
    --running_;
    ++waiting_;
    while (!failure_ && claimed_memory_ + bytes > largest_memory_ + reserved_beside_largest) {
      if (can_start(running_ == 0) && queue_.front().level > level) {
        run_next(lock, buffers);
      } else if (running_ == 0) {
        break;
      } else {
        changed_.wait(lock);
      }
    }
    --waiting_;
    ++running_;
    claimed_memory_ += bytes;
    lock.unlock();
    return claim_for(bytes, nullptr);
  }

  /// Moves `tasks` into the queue. They take over as much as they can of `parent_cost`.
  void submit(std::vector<PendingTask>& tasks, std::uint64_t& parent_cost) {
    if (tasks.empty()) {
      return;
    }
    if (options_->progress) {
      const std::scoped_lock lock(progress_mutex_);
      for (const PendingTask& task : tasks) {
        const std::uint64_t taken_over = std::min(task.cost, parent_cost);
        parent_cost -= taken_over;
        total_cost_ += task.cost - taken_over;
      }
    }
    {
      const std::scoped_lock lock(mutex_);
      for (PendingTask& task : tasks) {
        largest_memory_ = std::max(largest_memory_, task.memory);
        const std::uint64_t rank = threads_ > 1 ? task.cost : --next_rank_;
        queue_.push_back({task.level, rank, std::make_unique<PendingTask>(std::move(task))});
        std::ranges::push_heap(queue_, runs_later);
      }
    }
    tasks.clear();
    changed_.notify_all();
  }

  /// Runs until no task is left.
  void run() {
    parallel_for(static_cast<std::size_t>(threads_), threads_, [this](std::size_t) { work(); });
    if (failure_) {
      std::rethrow_exception(failure_);
    }
  }

private:
  /// Small, since a folder puts tens of thousands in the heap at once.
  struct QueuedTask {
    int level = 0;
    std::uint64_t rank = 0;
    std::unique_ptr<PendingTask> task;
  };

  static constexpr auto runs_later = [](const QueuedTask& a, const QueuedTask& b) {
    return std::tie(a.level, a.rank) < std::tie(b.level, b.rank);
  };

  void work() {
    ThreadBuffers buffers;
    std::unique_lock lock(mutex_);
    for (;;) {
      changed_.wait(lock,
                    [this] { return failure_ || running_ + waiting_ == 0 || can_start(false); });
      if (failure_ || queue_.empty()) {
        return;
      }
      run_next(lock, buffers);
    }
  }

  void run_next(std::unique_lock<std::mutex>& lock, ThreadBuffers& buffers) {
    std::ranges::pop_heap(queue_, runs_later);
    PendingTask task = std::move(*queue_.back().task);
    queue_.pop_back();
    claimed_memory_ += task.memory;
    ++running_;
    lock.unlock();

    std::exception_ptr failure;
    try {
      if (task.memory != 0) {
        task.claim = claim_for(task.memory, std::move(task.claim));
      }
      RunningTask running{*options_, excluded_, task, buffers, *this};
      Sink sink(running);
      sink.attempt(task.file, [&] { task.work(sink); });
      submit(running.children, task.cost);
      report_progress(task.cost);
    } catch (...) {
      failure = std::current_exception();
    }
    task = {}; // Outside the lock: this frees members and gives back claims.
    let_go_if_large(buffers.stored);
    let_go_if_large(buffers.expanded);

    lock.lock();
    --running_;
    if (failure && !failure_) {
      failure_ = failure;
    }
    changed_.notify_all();
  }

  /// With `alone`, no other task is running, so waiting for memory would never end.
  [[nodiscard]] bool can_start(bool alone) const {
    if (queue_.empty()) {
      return false;
    }
    const std::uint64_t wanted = queue_.front().task->memory;
    return wanted == 0 || alone ||
           claimed_memory_ + wanted <= std::max(free_memory, 2 * largest_memory_);
  }

  /// Gives `bytes` back when it is dropped, and holds `outer` until then.
  std::shared_ptr<void> claim_for(std::uint64_t bytes, std::shared_ptr<void> outer) {
    return {nullptr, [this, bytes, outer = std::move(outer)](void* /*nothing*/) {
              const std::scoped_lock lock(mutex_);
              claimed_memory_ -= bytes;
            }};
  }

  void report_progress(std::uint64_t finished_cost) {
    if (options_->progress) {
      const std::scoped_lock lock(progress_mutex_);
      done_cost_ += finished_cost;
      options_->progress(static_cast<Count>(done_cost_), static_cast<Count>(total_cost_));
    }
  }

  const ScanOptions* options_;
  int threads_ = thread_count(options_->jobs);
  std::optional<KernelPattern> excluded_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t claimed_memory_ = 0;
  std::uint64_t largest_memory_ = 0;
  std::uint64_t next_rank_ = UINT64_MAX; ///< For a single thread.
  int running_ = 0;
  int waiting_ = 0; ///< In `reserve`. They do not count as running.
  std::exception_ptr failure_;

  std::mutex progress_mutex_;
  std::uint64_t done_cost_ = 0;
  std::uint64_t total_cost_ = 0;

  std::vector<QueuedTask> queue_; ///< A heap. Last, since dropping a task uses the rest.
};

std::shared_ptr<void> Sink::reserve(std::uint64_t bytes) {
  run_->scheduler.submit(run_->children, run_->task.cost);
  return run_->scheduler.reserve(bytes, run_->task.level);
}

void Sink::defer(std::string file, std::uint64_t cost, Task task, std::uint64_t memory) {
  PendingTask& parent = run_->task;
  const auto results = std::make_shared<TaskResults>();
  run_->children.push_back({std::move(task), std::move(file), results.get(), cost, memory,
                            parent.level + 1, parent.claim});
  add_step([results](InputResults& input) {
    for (const auto& step : *results) {
      step(input);
    }
  });
  if (run_->children.size() >= tasks_per_batch) {
    run_->scheduler.submit(run_->children, parent.cost);
  }
}

TaskResults run_tasks(const ScanOptions& options, Sink::Task first) {
  TaskResults results;
  std::vector<PendingTask> tasks = {{.work = std::move(first), .results = &results}};
  std::uint64_t cost = 0;
  Scheduler scheduler(options);
  scheduler.submit(tasks, cost);
  scheduler.run();
  return results;
}

} // namespace warpfit::detail
