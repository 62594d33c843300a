#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "lanewise/runtime.hpp"
#include "runtime/dispatch.hpp"
#include "support/random.hpp"

namespace lanewise::test {

/// Runs `body` on each tier that the CPU has, or on the one that `LANEWISE_TEST_ISA` names.
void for_each_tier(const std::function<void()>& body);

/// While it lives, one threshold of every tier has another value.
class ForcedThreshold {
 public:
  ForcedThreshold(std::int64_t detail::Thresholds::*threshold, std::int64_t value);
  ForcedThreshold(const ForcedThreshold&) = delete;
  ForcedThreshold& operator=(const ForcedThreshold&) = delete;
  ~ForcedThreshold();

 private:
  std::vector<std::pair<std::int64_t*, std::int64_t>> saved_;
};

/// While it lives, even small calls are split for `threads` threads.
class ForcedThreads {
 public:
  explicit ForcedThreads(int threads, std::int64_t bytes_per_thread = 1);
  ~ForcedThreads();

 private:
  ForcedThreshold work_;
};

/// While it lives, even small calls take the path of those beyond the caches.
/// With `prefetching`, they do so as on a processor for which every input is prefetched.
struct ForcedStreaming {
  explicit ForcedStreaming(bool prefetching = false)
      : share(&detail::Thresholds::prefetched_percent, prefetching ? 0 : 100) {}

  ForcedThreshold bytes{&detail::Thresholds::memory_path_bytes, 0};
  ForcedThreshold share;
};

/// A host's pool that runs the tasks in random order. With one thread, which is the caller's, a
/// task that stores into its neighbour fails repeatably.
class ShuffledPool {
 public:
  explicit ShuffledPool(std::uint64_t seed, int threads = 1) : random_(seed), threads_(threads) {}

  Execution execution() { return {.parallel_for = &run, .context = this}; }
  /// The most tasks that one call of the pool has had.
  std::int64_t most_tasks() const { return most_tasks_; }

 private:
  static void run(void* context, std::int64_t n, void (*task)(void*, std::int64_t), void* data);

  Random random_;
  int threads_;
  std::int64_t most_tasks_ = 0;
};

}  // namespace lanewise::test
