// The threads that the library's calls run on: OpenMP's, or else those of its own pool. The bare
// loops use the same ones, so that pinning holds for both and neither competes with the other's.

#pragma once

#include <functional>

namespace lanewise::bench {

bool team_is_openmp();

/// How many threads a call may use by default. The first call resets `set_max_threads`.
int machine_threads();

/// Calls `part(i)` for each `i` below `threads`, on a thread each: always the same one.
void on_threads(int threads, const std::function<void(int)>& part);

}  // namespace lanewise::bench
