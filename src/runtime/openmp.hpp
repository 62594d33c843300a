#pragma once

// How lanewise shares an OpenMP runtime with its host. Without OpenMP, there is never a team.

#include <cstdint>

#include "lanewise/export.h"

namespace lanewise::detail {

/// Calls `run(data, i)` for each i below `count`.
struct Tasks {
  int count;
  void (*run)(void* data, std::int64_t index);
  void* data;
};

/// The size of a team under `limit`, or under OpenMP's own for 0. It is 1 if none may start now.
int openmp_threads(int limit);

/// Sets OpenMP's own limit for the calling thread, as a host that shares the runtime would.
LANEWISE_API void set_openmp_threads(int count);

/// Returns false, and runs nothing, if no team may start now.
bool run_on_openmp(int threads, Tasks tasks);

/// For tests: whether to act as on a runtime from before OpenMP 5, which cannot end its threads.
LANEWISE_API void pretend_old_openmp(bool is_old);

}  // namespace lanewise::detail
