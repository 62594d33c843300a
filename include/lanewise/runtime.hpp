#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "lanewise/export.h"

namespace lanewise {

/// The tier in use: "scalar", "avx2", "avx512" or "neon". The first use picks the one that
/// `LANEWISE_ISA` names, or else the widest that the CPU has.
LANEWISE_API std::string_view isa();

/// The tiers that this build and this CPU both have, narrowest first. The names end in a NUL.
LANEWISE_API std::span<const std::string_view> available_isas();

/// Forces a tier for all threads; calls under way are not disturbed. A name that is not
/// available is an error that lists those that are.
LANEWISE_API void set_isa(std::string_view name);

/// Sets how many threads a call may use. 0 restores the default, which follows
/// the affinity mask and a container's CPU quota or, except on a host's pool, `OMP_NUM_THREADS`.
LANEWISE_API void set_max_threads(int count);

/// A host's thread pool. It runs `task(data, i)` once for each `i` in [0, n), in any order and on
/// any threads, and returns when all are done. Tasks never throw or wait on each other.
using ParallelFor = void (*)(void* context, std::int64_t n,
                             void (*task)(void* data, std::int64_t index), void* data);

/// Where one call runs. Small inputs stay on the calling thread whatever this says, and the result
/// has the same bits at every thread count.
struct Execution {
  /// Lowers the limit of `set_max_threads` for this call; 0 leaves it.
  int max_threads = 0;
  /// Used instead of lanewise's threads when given.
  ParallelFor parallel_for = nullptr;
  /// Handed to `parallel_for`.
  void* context = nullptr;
};

/// The options of every call that has none of its own.
struct Options {
  Execution execution{};
};

}  // namespace lanewise
