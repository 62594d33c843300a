#include "runtime/threads.hpp"

#include <atomic>
#include <cmath>
#include <cstdlib>

#include "base/check.hpp"
#include "platform/float_mode.hpp"
#include "platform/system.hpp"
#include "runtime/openmp.hpp"
#include "runtime/pool.hpp"

namespace lanewise {
namespace detail {
namespace {

constinit std::atomic<int> thread_limit = 0;

// One call at a time has threads: a team for each of many callers would oversubscribe the cores.
constinit std::atomic<bool> threads_taken = false;

// A forked child has none of the workers that lanewise or its host had started, so it takes the
// threads for good. This runs at load, as the host may fork before any call, or may have already.
const struct PreparesForForks {
  PreparesForForks() {
    if (!LANEWISE_STARTS_THREADS) return;
    if (is_forked_child()) threads_taken = true;
    on_fork(end_openmp_workers, [] { threads_taken = true; });
  }
} prepares_for_forks;

/// Tasks that run in the floating-point mode of the thread that made them. A worker has its own
/// rounding and flush-to-zero, which it gets back afterwards.
class TasksInCallersMode {
 public:
  explicit TasksInCallersMode(Tasks tasks) : tasks_(tasks) {}

  Tasks get() { return {tasks_.count, run, this}; }

 private:
  static void run(void* data, std::int64_t index) {
    const auto& self = *static_cast<const TasksInCallersMode*>(data);
    const FloatMode workers;
    self.callers_.apply();
    self.tasks_.run(self.tasks_.data, index);
    workers.apply();
  }

  Tasks tasks_;
  FloatMode callers_;
};

/// What the process was given, as the first large call found it.
struct Allowance {
  static const Allowance& get() {
    static const Allowance allowance;
    return allowance;
  }

  /// 0 if the variable is not set. OpenMP's hold without it too, since launchers set them for all
  /// libraries.
  static int read_count(const char* variable) {
    const char* const text = std::getenv(variable);
    const long count = text != nullptr ? std::strtol(text, nullptr, 10) : 0;
    return static_cast<int>(std::clamp<long>(count, 0, Chunks::max_count));
  }

  int requested = read_count("OMP_NUM_THREADS");
  int ceiling = read_count("OMP_THREAD_LIMIT");
  int quota = static_cast<int>(std::ceil(cpu_quota()));
  int cpus = allowed_cpus();
  int hosts_cpus = cpus_of_all_threads();
};

/// A limit of 0 is none.
int capped(int threads, int limit) { return limit > 0 ? std::min(threads, limit) : threads; }

/// The threads of a call that has no pool of the host's. They are the same for every call, whatever
/// its size and its own `max_threads`.
struct Team {
  int size;
  /// Of the OpenMP region that holds them, or 0 if they have to come from the pool.
  int region_size = size;
};

Team default_team(const Allowance& allowance) {
  const int openmp = openmp_limit();
  if (allowance.requested > 0) return {openmp > 0 ? openmp : allowance.requested};
  if (openmp == 0) return {capped(allowance.cpus, allowance.quota)};

  // OpenMP knows nothing of quotas, and a smaller region than usual ends the host's other workers.
  const int size = capped(openmp, allowance.quota);
  if (size == openmp || openmp_is_borrowed()) return {size, openmp};
  // OpenMP pins the process to one CPU, and then only it knows the others.
  return {size, openmp_pins_threads() ? size : 0};
}

Team current_team() {
  if (!LANEWISE_STARTS_THREADS || threads_taken.load(std::memory_order_relaxed) ||
      is_in_openmp_region()) {
    return {1};
  }
  const Allowance& allowance = Allowance::get();
  const int limit = std::min(thread_limit.load(std::memory_order_relaxed), Chunks::max_count);
  const Team team = limit > 0 ? Team{limit} : default_team(allowance);
  return {capped(std::min(team.size, Chunks::max_count), allowance.ceiling), team.region_size};
}

/// Returns false, and runs nothing, if the call has to stay on its own thread.
bool run_on_team(Tasks tasks) {
  const Team team = current_team();
  if (team.size == 1 || threads_taken.exchange(true)) return false;
  if (team.region_size == 0 || !run_on_openmp(team.region_size, tasks)) {
    // The pool has only the CPUs that OpenMP has pinned the process to.
    run_on_pool(capped(team.size, openmp_pins_threads() ? Allowance::get().cpus : 0), tasks);
  }
  threads_taken = false;
  return true;
}

int threads_on_hosts_pool() {
  const int limit = thread_limit.load(std::memory_order_relaxed);
  return limit > 0 ? limit : capped(Allowance::get().hosts_cpus, Allowance::get().quota);
}

}  // namespace

int threads_available(const Execution& execution) {
  // Merely asking LLVM's OpenMP runtime starts it, which allocates.
  if (execution.max_threads == 1) return 1;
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
