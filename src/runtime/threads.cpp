#include "runtime/threads.hpp"

#include <atomic>
#include <cfenv>
#include <cstdlib>

#include "base/check.hpp"
#include "platform/system.hpp"
#include "runtime/openmp.hpp"
#include "runtime/pool.hpp"

namespace lanewise {
namespace detail {
namespace {

constinit std::atomic<int> thread_limit = 0;

// One call at a time has threads: a team for each of many callers would oversubscribe the cores.
constinit std::atomic<bool> threads_taken = false;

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

/// What the process was given, as the first large call found it.
struct Allowance {
  static const Allowance& get() {
    static const Allowance allowance;
    return allowance;
  }

  /// `OMP_NUM_THREADS`, or 0. It holds without OpenMP too, since launchers set it for all
  /// libraries.
  static int read_requested() {
    const char* const text = std::getenv("OMP_NUM_THREADS");
    const long count = text != nullptr ? std::strtol(text, nullptr, 10) : 0;
    return static_cast<int>(std::clamp<long>(count, 0, Chunks::max_count));
  }

  int within_quota(int threads) const { return quota > 0 ? std::min(threads, quota) : threads; }

  int requested = read_requested();
  int quota = cpu_quota();
  int cpus = within_quota(allowed_cpus());
};

/// The threads of a call that has no pool of the host's. They are the same for every call, whatever
/// its size and its own `max_threads`.
struct Team {
  int size;
  bool may_use_openmp = true;
};

Team default_team() {
  const Allowance& allowance = Allowance::get();
  const int openmp = openmp_limit();
  if (openmp == 0) return {allowance.requested > 0 ? allowance.requested : allowance.cpus};
  if (allowance.requested > 0) return {openmp};
  // OpenMP knows nothing of quotas. A smaller team than its own would end the host's other workers.
  const int size = allowance.within_quota(openmp);
  return {size, size == openmp};
}

Team current_team() {
  if (!LANEWISE_STARTS_THREADS || threads_taken.load(std::memory_order_relaxed) ||
      openmp_forbids_threads() || pool_is_lost()) {
    return {1};
  }
  const int limit = thread_limit.load(std::memory_order_relaxed);
  const Team team = limit > 0 ? Team{limit} : default_team();
  return {std::min(team.size, Chunks::max_count), team.may_use_openmp};
}

/// Returns false, and runs nothing, if the call has to stay on its own thread.
bool run_on_team(Tasks tasks) {
  const Team team = current_team();
  if (team.size == 1 || threads_taken.exchange(true)) return false;
  if (!team.may_use_openmp || !run_on_openmp(team.size, tasks)) run_on_pool(team.size, tasks);
  threads_taken = false;
  return true;
}

int threads_on_hosts_pool() {
  const int limit = thread_limit.load(std::memory_order_relaxed);
  return limit > 0 ? limit : Allowance::get().cpus;
}

}  // namespace

int threads_available(const Execution& execution) {
  const int threads =
      execution.parallel_for != nullptr ? threads_on_hosts_pool() : current_team().size;
  return execution.max_threads > 0 ? std::min(threads, execution.max_threads) : threads;
}

void run_tasks(const Execution& execution, int count, void (*task)(void*, std::int64_t),
               void* data) {
  TasksInCallersMode in_callers_mode({count, task, data});
  const Tasks tasks = in_callers_mode.get();
  if (execution.parallel_for != nullptr) {
    execution.parallel_for(execution.context, count, tasks.run, tasks.data);
  } else if (!run_on_team(tasks)) {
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
