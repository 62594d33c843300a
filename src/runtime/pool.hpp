#pragma once

// lanewise's own threads, for where OpenMP's are missing or will not do.

#include <cstdint>

#include "lanewise/export.h"

namespace lanewise::detail {

/// Calls `run(data, i)` for each i below `count`.
struct Tasks {
  int count;
  void (*run)(void* data, std::int64_t index);
  void* data;
};

/// Runs the tasks on the calling thread and on up to `threads - 1` workers, all of which it starts
/// if they are not there yet. Only one call may be under way, and none in a forked child.
LANEWISE_API void run_on_pool(int threads, Tasks tasks);

}  // namespace lanewise::detail
