#include "runtime/pool.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <mutex>
#include <new>
#include <thread>

#include "platform/system.hpp"

namespace lanewise::detail {
namespace {

/// Where threads wait for a condition on atomics.
class WaitingRoom {
 public:
  /// It polls before it sleeps: large calls come in bursts, and waking takes as long as a task.
  void wait_until(auto condition) {
    using Clock = std::chrono::steady_clock;
    const Clock::time_point bedtime = Clock::now() + std::chrono::microseconds(200);
    while (!condition()) {
      if (Clock::now() > bedtime) {
        std::unique_lock lock(mutex_);
        return changed_.wait(lock, condition);
      }
      std::this_thread::yield();
    }
  }

  /// To be called after a change that may meet the condition.
  void wake(int sleepers) {
    // Nobody is between a look at the condition and sleep, once the lock has been free.
    mutex_.lock();
    mutex_.unlock();
    for (int i = 0; i < sleepers; ++i) changed_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
};

/// A call offers seats to workers, and starts on the tasks itself. When none is left it withdraws
/// the empty seats, so it never waits for a worker that the system has not got round to.
class Pool {
 public:
  /// It is never destroyed, as calls may go on during exit.
  static Pool& get() {
    alignas(Pool) static std::array<std::byte, sizeof(Pool)> storage;
    static Pool* const pool = new (storage.data()) Pool;
    return *pool;
  }

  void run(int threads, Tasks tasks) {
    // A worker that the system refuses is not asked for again.
    for (; requested_ < threads - 1; ++requested_) start_worker([] { get().serve(); });

    const int offered = std::min(threads, tasks.count) - 1;
    tasks_ = tasks;
    next_task_ = 1;
    finished_ = 0;
    seats_ = offered;
    for_work_.wake(offered);

    // Always the same share, which this core may still have in its cache from the pass before.
    tasks.run(tasks.data, 0);
    run_remaining_tasks();
    const int taken = offered - seats_.exchange(0);
    for_workers_.wait_until([&] { return finished_ == taken; });
  }

 private:
  Pool() { keep_library_loaded(); }

  [[noreturn]] void serve() {
    while (true) {
      for_work_.wait_until([this] { return take_seat(); });
      run_remaining_tasks();
      ++finished_;
      for_workers_.wake(1);
    }
  }

  bool take_seat() {
    int seats = seats_;
    while (seats > 0 && !seats_.compare_exchange_weak(seats, seats - 1)) {
    }
    return seats > 0;
  }

  void run_remaining_tasks() {
    for (int i = next_task_++; i < tasks_.count; i = next_task_++) tasks_.run(tasks_.data, i);
  }

  int requested_ = 0;
  /// A worker reads this only while it has a seat.
  Tasks tasks_{};
  std::atomic<int> next_task_ = 0;
  std::atomic<int> seats_ = 0;
  std::atomic<int> finished_ = 0;
  WaitingRoom for_work_;
  WaitingRoom for_workers_;
};

}  // namespace

void run_on_pool(int threads, Tasks tasks) { Pool::get().run(threads, tasks); }

}  // namespace lanewise::detail
