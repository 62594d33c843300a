#include "runtime/openmp.hpp"

#include <atomic>
#include <utility>

#include "platform/system.hpp"

#ifdef _OPENMP
#include <omp.h>

#include "platform/loader.hpp"
#endif

namespace lanewise::detail {
namespace {

#ifdef _OPENMP

void parallel_region(void (*body)(void*), void* data, unsigned threads, unsigned /*flags*/) {
#pragma omp parallel num_threads(threads)
  body(data);
}

// The address of a function in a DLL is no constant, and a call may come before any initialiser.
constinit OpenMp runtime{
    .parallel = parallel_region,
    .get_level = [] { return omp_get_level(); },
    .get_max_threads = [] { return omp_get_max_threads(); },
    .get_num_threads = [] { return omp_get_num_threads(); },
    .get_proc_bind = [] { return static_cast<int>(omp_get_proc_bind()); },
    .get_thread_num = [] { return omp_get_thread_num(); },
    .set_num_threads = [](int count) { omp_set_num_threads(count); },
    .pause_resource_all = nullptr,
};
constexpr bool links_openmp = true;

// A host may have loaded a runtime that lacks this name, so it cannot be linked. It may also have
// two runtimes, and only the one that runs our teams will do.
const struct FindsPause {
  FindsPause() {
    runtime.pause_resource_all = reinterpret_cast<int (*)(int)>(
        find_function_beside(reinterpret_cast<void*>(&omp_get_level), "omp_pause_resource_all"));
  }
} finds_pause;

#else

constinit OpenMp runtime{};
constexpr bool links_openmp = false;

#endif

constinit std::atomic<bool> has_openmp = links_openmp;
constinit thread_local int limit_without_openmp = 0;
constinit thread_local int last_team_size = 0;

// Whether a region of the host's has ended workers of ours, by having fewer threads.
constinit bool host_ends_workers = false;
constinit bool is_pretending_old = false;

/// Returns whether any of the threads is in its first such team.
bool lead_team(int threads, Tasks tasks) {
  struct Region {
    Tasks tasks;
    std::atomic<bool> has_newcomer = false;
  } region{tasks};
  const auto serve = [](void* data) {
    static constinit thread_local bool has_served = false;
    auto& [work, has_newcomer] = *static_cast<Region*>(data);
    if (!std::exchange(has_served, true)) has_newcomer = true;
    for (int i = runtime.get_thread_num(); i < work.count; i += runtime.get_num_threads())
      work.run(work.data, i);
  };
  // The team is whole however few the tasks: GCC's runtime ends the workers that a team leaves out.
  runtime.parallel(serve, &region, threads, 0);
  return region.has_newcomer;
}

}  // namespace

void borrow_openmp(const OpenMp& hosts) {
  if (has_openmp) return;
  runtime = hosts;
  has_openmp = true;
}

bool openmp_is_borrowed() { return has_openmp && !links_openmp; }

int openmp_limit() { return has_openmp ? runtime.get_max_threads() : limit_without_openmp; }

void set_openmp_threads(int count) {
  limit_without_openmp = count;
  if (has_openmp) runtime.set_num_threads(count);
}

bool is_in_openmp_region() { return has_openmp && runtime.get_level() > 0; }

bool openmp_pins_threads() { return has_openmp && runtime.get_proc_bind() != 0; }

bool run_on_openmp(int threads, Tasks tasks) {
  if (!has_openmp || (host_ends_workers && !openmp_pins_threads())) return false;
  if (system_forks && (runtime.pause_resource_all == nullptr || is_pretending_old)) return false;
  const bool had_this_team = std::exchange(last_team_size, threads) == threads;
  host_ends_workers = lead_team(threads, tasks) && had_this_team;
  return true;
}

void end_openmp_workers() {
  constexpr int soft_pause = 1;
  // Inside a region of the host's this fails, and the workers stay.
  if (last_team_size != 0 && runtime.pause_resource_all(soft_pause) == 0) last_team_size = 0;
}

void pretend_old_openmp(bool is_old) {
  is_pretending_old = is_old;
  host_ends_workers = false;
}

}  // namespace lanewise::detail
