#include "runtime/openmp.hpp"

#ifdef _OPENMP

#include <omp.h>

#include <atomic>
#include <utility>

#include "platform/system.hpp"

namespace lanewise::detail {
namespace {

// The host may have had workers of its own, so a child never starts a team.
constinit std::atomic<bool> is_child = false;

// GCC's runtime keeps workers for each thread that has led a team. A forked child has none of them,
// and the next region on that thread would wait for ever. So they are ended before a fork.
constinit thread_local int last_team_size = 0;

// Whether a region of the host's has ended workers of ours, by having fewer threads.
constinit bool host_ends_workers = false;

/// `omp_pause_resource_all`, which ends them.
using Pause = int (*)(int kind);
constexpr int soft_pause = 1;
constinit Pause pause_runtime = nullptr;

/// Null before OpenMP 5. A host may have loaded so old a runtime, so the name cannot be linked.
Pause find_pause() {
  // A process may hold two runtimes, and only the one that runs our teams will do.
  return reinterpret_cast<Pause>(
      find_function_beside(reinterpret_cast<void*>(&omp_get_level), "omp_pause_resource_all"));
}

/// Returns whether any of the threads is in its first such team.
bool lead_team(int threads, Tasks tasks) {
  static constinit thread_local bool has_served = false;
  bool has_newcomer = false;
  // The team is whole however few the tasks: GCC's runtime ends the workers that a team leaves out.
#pragma omp parallel num_threads(threads) reduction(|| : has_newcomer)
  {
    has_newcomer = !std::exchange(has_served, true);
    for (int i = omp_get_thread_num(); i < tasks.count; i += omp_get_num_threads())
      tasks.run(tasks.data, i);
  }
  return has_newcomer;
}

void before_fork() {
  // Inside a region of the host's this fails, and the workers stay.
  if (last_team_size != 0 && pause_runtime != nullptr && pause_runtime(soft_pause) == 0)
    last_team_size = 0;
}

void in_forked_child() {
  is_child = true;
  last_team_size = 0;
}

// At load, because the host may fork before any call. It may even have forked already.
const struct PreparesForForks {
  PreparesForForks() {
    pause_runtime = find_pause();
    is_child = is_forked_child();
    on_fork(before_fork, in_forked_child);
  }
} at_load;

}  // namespace

int openmp_limit() { return omp_get_max_threads(); }

bool openmp_forbids_threads() {
  return is_child.load(std::memory_order_relaxed) || omp_get_level() > 0;
}

void set_openmp_threads(int count) { omp_set_num_threads(count); }

bool run_on_openmp(int threads, Tasks tasks) {
  if (host_ends_workers || (system_forks && pause_runtime == nullptr)) return false;
  const bool had_this_team = std::exchange(last_team_size, threads) == threads;
  host_ends_workers = lead_team(threads, tasks) && had_this_team;
  return true;
}

void pretend_old_openmp(bool is_old) {
  pause_runtime = is_old ? nullptr : find_pause();
  host_ends_workers = false;
}

}  // namespace lanewise::detail

#else

namespace lanewise::detail {

namespace {
constinit thread_local int limit_of_thread = 0;
}  // namespace

int openmp_limit() { return limit_of_thread; }
void set_openmp_threads(int count) { limit_of_thread = count; }
bool openmp_forbids_threads() { return false; }
bool run_on_openmp(int /*threads*/, Tasks /*tasks*/) { return false; }
void pretend_old_openmp(bool /*is_old*/) {}

}  // namespace lanewise::detail

#endif
