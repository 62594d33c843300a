#pragma once

// How lanewise shares an OpenMP runtime with its host: the one that it links, or one that it
// borrows. With neither, there is never a team.

#include "lanewise/export.h"
#include "runtime/pool.hpp"

namespace lanewise::detail {

/// The functions of a runtime, under their names without `omp_`.
struct OpenMp {
  /// `GOMP_parallel`, which the runtimes of GCC, LLVM and Intel all have.
  void (*parallel)(void (*body)(void*), void* data, unsigned threads, unsigned flags);
  int (*get_level)();
  int (*get_max_threads)();
  int (*get_num_threads)();
  int (*get_proc_bind)();
  int (*get_thread_num)();
  void (*set_num_threads)(int count);
  /// Null before OpenMP 5.
  int (*pause_resource_all)(int kind);
};

/// Runs later calls on a runtime that the host has loaded, unless this build links one. The host
/// calls this at most once.
LANEWISE_API void borrow_openmp(const OpenMp& hosts);

bool openmp_is_borrowed();

/// OpenMP's limit for the calling thread. Without a runtime, it is 0 until it is set.
int openmp_limit();

/// Sets that limit, as a host that shares the runtime would.
LANEWISE_API void set_openmp_threads(int count);

bool is_in_openmp_region();

/// Whether `OMP_PROC_BIND` or `OMP_PLACES` is in force.
bool openmp_pins_threads();

/// Returns false, and runs nothing, where a team would harm the host. Only one call may be under
/// way.
bool run_on_openmp(int threads, Tasks tasks);

/// GCC's runtime keeps workers for each thread that has led a team. A forked child has none of
/// them, and the next region on that thread would wait for ever. So this ends them before a fork.
void end_openmp_workers();

/// For tests: whether to act as on a runtime from before OpenMP 5, which cannot end its threads.
LANEWISE_API void pretend_old_openmp(bool is_old);

}  // namespace lanewise::detail
