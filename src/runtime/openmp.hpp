#pragma once

// How lanewise shares an OpenMP runtime with its host. Without OpenMP, there is never a team.

#include "lanewise/export.h"
#include "runtime/pool.hpp"

namespace lanewise::detail {

/// OpenMP's limit for the calling thread. Without OpenMP, it is 0 until it is set.
int openmp_limit();

/// True inside a region of the host's, and in a forked child, whose runtime may have lost workers.
bool openmp_forbids_threads();

/// Sets OpenMP's own limit for the calling thread, as a host that shares the runtime would.
LANEWISE_API void set_openmp_threads(int count);

/// Returns false, and runs nothing, where a team would harm the host. Only one call may be under
/// way.
bool run_on_openmp(int threads, Tasks tasks);

/// For tests: whether to act as on a runtime from before OpenMP 5, which cannot end its threads.
LANEWISE_API void pretend_old_openmp(bool is_old);

}  // namespace lanewise::detail
