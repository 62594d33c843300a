#include "common/team.hpp"

#include "lanewise/runtime.hpp"

#ifdef _OPENMP
#include <omp.h>
#else
#include <algorithm>
#include <atomic>
#include <chrono>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "runtime/pool.hpp"
#include "runtime/threads.hpp"
#endif

namespace lanewise::bench {
namespace {

#ifdef _OPENMP

constexpr bool has_openmp = true;

// OpenMP may start fewer threads than it is asked for, so they are counted.
int count_team() {
  int count = 0;
  omp_set_dynamic(0);
#pragma omp parallel reduction(+ : count)
  ++count;
  return count;
}

void run_parts(int threads, const std::function<void(int)>& part) {
#pragma omp parallel for num_threads(threads) schedule(static)
  for (int i = 0; i < threads; ++i) part(i);
}

#else

constexpr bool has_openmp = false;

int count_team() { return detail::threads_available({}); }

/// The pool gives a task to whichever thread is free, and so may give several to one. Here each
/// task waits until all have begun, and the threads then take the parts in a fixed order.
class Meeting {
 public:
  Meeting(int members, int parts, const std::function<void(int)>& part)
      : numbers_(members), parts_(parts), part_(part) {}

  /// Returns false if some thread never came.
  bool hold() {
    const auto task = [](void* self, std::int64_t seat) {
      static_cast<Meeting*>(self)->attend(seat);
    };
    detail::run_on_pool(members(), {members(), task, this});
    return !is_called_off_;
  }

 private:
  int members() const { return static_cast<int>(numbers_.size()); }

  void attend(std::int64_t seat) {
    static std::atomic<int> threads_seen = 0;
    thread_local const int own_number = ++threads_seen;
    // The calling thread has the first seat, and takes the first part.
    const int number = numbers_[seat] = seat == 0 ? 0 : own_number;
    ++present_;
    if (!wait_for_all()) return;
    const auto rank =
        std::count_if(numbers_.begin(), numbers_.end(), [&](int other) { return other < number; });
    if (rank < parts_) part_(static_cast<int>(rank));
  }

  /// Patience is counted in tries, since a clock would run on while the process is suspended.
  bool wait_for_all() {
    constexpr int yields = 1'000'000, naps = 1000;
    for (int tries = 0; present_ < members() && !is_called_off_; ++tries) {
      if (tries < yields) {
        std::this_thread::yield();
      } else if (tries < yields + naps) {
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
      } else {
        is_called_off_ = true;
      }
    }
    return !is_called_off_;
  }

  /// Of the thread in each seat.
  std::vector<int> numbers_;
  int parts_;
  const std::function<void(int)>& part_;
  std::atomic<int> present_ = 0;
  std::atomic<bool> is_called_off_ = false;
};

void run_parts(int threads, const std::function<void(int)>& part) {
  // Every worker so far attends, since the pool could send any of them to a smaller meeting.
  static int members = 0;
  members = std::max(members, threads);
  if (!Meeting(members, threads, part).hold()) {
    throw std::runtime_error("the system does not start " + std::to_string(members) +
                             " threads; lower OMP_NUM_THREADS");
  }
}

#endif

}  // namespace

bool team_is_openmp() { return has_openmp; }

int machine_threads() {
  static const int count = [] {
    set_max_threads(0);
    return count_team();
  }();
  return count;
}

void on_threads(int threads, const std::function<void(int)>& part) {
  if (threads == 1) return part(0);
  run_parts(threads, part);
}

}  // namespace lanewise::bench
