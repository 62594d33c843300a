#pragma once

#include <algorithm>
#include <cstdint>

#include "lanewise/runtime.hpp"
#include "runtime/dispatch.hpp"

namespace lanewise::detail {

/// How many threads a call may use at this moment.
LANEWISE_API int threads_available(const Execution& execution);

/// Runs `task(data, i)` for each i below `count`, on up to that many threads.
void run_tasks(const Execution& execution, int count, void (*task)(void*, std::int64_t),
               void* data);

/// Where chunks may meet: at the items i for which `i + phase` is a multiple of `grain`.
struct Seams {
  std::int64_t grain = 1;  // a power of two up to 64, or 0 for nowhere
  std::int64_t phase = 0;
};

/// `n` items cut into a chunk for each thread, or into one where threads would not pay. The cuts
/// depend on the thread count, so a floating-point sum makes its own fixed pieces the items.
class Chunks {
 public:
  static constexpr int max_count = 256;

  /// `bytes` is the work: what is read plus what is written, or what would take as long.
  Chunks(const Execution& execution, std::int64_t n, std::int64_t bytes, Seams seams = {})
      : execution_(execution), n_(n), seams_(seams) {
    const std::int64_t bytes_per_thread = thresholds().bytes_per_thread;
    if (bytes / 2 < bytes_per_thread || n < 2 || seams.grain == 0) return;
    const std::int64_t worthwhile = bytes / std::max<std::int64_t>(bytes_per_thread, 1);
    count_ = static_cast<int>(
        std::min<std::int64_t>({threads_available(execution), worthwhile, n, max_count}));
    // Long chunks start on a mask word, and so keep the first one's alignment.
    if (n / count_ >= 1024) seams_.grain = 64;
  }

  int count() const { return count_; }

  /// Calls `work(chunk, begin, end)` for each chunk that is not empty.
  template <class Work>
  void run_numbered(Work work) const {
    if (count_ == 1) {
      if (n_ > 0) work(0, std::int64_t{0}, n_);
      return;
    }
    auto task = [&](int chunk) {
      if (start(chunk) < start(chunk + 1)) work(chunk, start(chunk), start(chunk + 1));
    };
    const auto trampoline = [](void* data, std::int64_t chunk) {
      (*static_cast<decltype(task)*>(data))(static_cast<int>(chunk));
    };
    run_tasks(execution_, count_, trampoline, &task);
  }

  /// Calls `work(begin, end)` for each chunk that is not empty.
  template <class Work>
  void run(Work work) const {
    run_numbered([&](int /*chunk*/, std::int64_t begin, std::int64_t end) { work(begin, end); });
  }

 private:
  std::int64_t start(int chunk) const {
    if (chunk == count_) return n_;
    const std::int64_t even = n_ / count_ * chunk + n_ % count_ * chunk / count_;
    return std::max<std::int64_t>(0, even - (even + seams_.phase) % seams_.grain);
  }

  const Execution& execution_;
  std::int64_t n_;
  Seams seams_;
  int count_ = 1;
};

}  // namespace lanewise::detail
