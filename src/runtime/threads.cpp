#include "runtime/threads.hpp"

#include <atomic>
#include <cfenv>
#include <thread>

#include "base/check.hpp"
#include "runtime/openmp.hpp"

namespace lanewise {
namespace detail {
namespace {

constinit std::atomic<int> thread_limit = 0;

/// Tasks that run in the floating-point mode of the thread that made them. A worker has its own
/// rounding and flush-to-zero, which it gets back afterwards.
class TasksInCallersMode {
 public:
  explicit TasksInCallersMode(Tasks tasks) : tasks_(tasks) { std::fegetenv(&callers_); }

  Tasks get() { return {tasks_.count, run, this}; }

 private:
  static void run(void* data, std::int64_t index) {
    const auto& self = *static_cast<const TasksInCallersMode*>(data);
    std::fenv_t workers;
    std::fegetenv(&workers);
    std::fesetenv(&self.callers_);
    self.tasks_.run(self.tasks_.data, index);
    std::fesetenv(&workers);
  }

  Tasks tasks_;
  std::fenv_t callers_{};
};

/// The same for every call, whatever its size and its own `max_threads`.
int team_size() {
  return openmp_threads(std::min(thread_limit.load(std::memory_order_relaxed), Chunks::max_count));
}

int pool_threads() {
  static const int machine = std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
  const int limit = thread_limit.load(std::memory_order_relaxed);
  return limit > 0 ? limit : machine;
}

}  // namespace

int threads_available(const Execution& execution) {
  const int threads = execution.parallel_for != nullptr ? pool_threads() : team_size();
  return execution.max_threads > 0 ? std::min(threads, execution.max_threads) : threads;
}

void run_tasks(const Execution& execution, int count, void (*task)(void*, std::int64_t),
               void* data) {
  TasksInCallersMode in_callers_mode({count, task, data});
  const Tasks tasks = in_callers_mode.get();
  if (execution.parallel_for != nullptr) {
    execution.parallel_for(execution.context, count, tasks.run, tasks.data);
  } else if (!run_on_openmp(team_size(), tasks)) {
    for (int i = 0; i < count; ++i) task(data, i);
  }
}

}  // namespace detail

void set_max_threads(int count) {
  if (count < 0) {
    detail::Check("set_max_threads")
        .fail_value("count", count, {"to be positive, or 0 for the default"});
  }
  detail::thread_limit = count;
}

}  // namespace lanewise
