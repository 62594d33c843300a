#pragma once

// Threads that compress or expand an array each need to know how many elements are selected before
// theirs.

#include <atomic>
#include <bit>

#include "runtime/threads.hpp"

namespace lanewise::detail {

/// Where the first share that was not filled ends early. That takes a selection that has shrunk
/// since it was counted, and the result then stops there, so that it holds no stale memory.
class FirstGap {
 public:
  void note(Index first, Index share, Index written) {
    if (written >= share) return;
    for (Index seen = at_; first + written < seen;)
      at_.compare_exchange_weak(seen, first + written);
  }

  Index or_else(Index total) const { return std::min(at_.load(), total); }

 private:
  std::atomic<Index> at_ = INT64_MAX;
};

/// Counts every chunk with `count(begin, end)`, and gives the total to `check`, which may throw.
/// Then it calls `write(begin, end, first, share)` for each: `share` is the chunk's count, and
/// `first` the sum of those before it. `write` returns how many it wrote, and this the total.
Index count_then_write(const Chunks& chunks, auto count, auto check, auto write) {
  std::array<Index, Chunks::max_count + 1> before;
  std::fill_n(before.begin(), chunks.count() + 1, 0);
  chunks.run_numbered(
      [&](int chunk, Index begin, Index end) { before[chunk + 1] = count(begin, end); });
  for (int chunk = 0; chunk < chunks.count(); ++chunk) before[chunk + 1] += before[chunk];
  check(before[chunks.count()]);
  FirstGap gap;
  chunks.run_numbered([&](int chunk, Index begin, Index end) {
    const Index share = before[chunk + 1] - before[chunk];
    gap.note(before[chunk], share, write(begin, end, before[chunk], share));
  });
  return gap.or_else(before[chunks.count()]);
}

/// The same in one pass over memory, where there is nothing to check. Threads claim spans of the
/// `n` elements in order, and write each while its count has left it in the cache. `bytes` is the
/// work of the whole call.
///
/// No thread depends on another's progress: if the span before its own is not counted soon, it
/// takes that span over. Whoever adds a span's count to the sum is the one to write it.
Index chained_scan(const Chunks& chunks, Index n, Index bytes, auto count, auto write) {
  // One word holds the number of spans that are counted, above the sum of their counts.
  const int sum_bits = std::bit_width(static_cast<std::uint64_t>(n));
  const Index sum_mask = (Index{1} << sum_bits) - 1;
  alignas(cache_line) std::atomic<Index> counted = 0;
  alignas(cache_line) std::atomic<Index> claimed = 0;

  const Index wanted = bytes / std::max<Index>(thresholds().bytes_per_thread, 1);
  const Index length = (n / clamped(wanted, 1, Index{1} << (62 - sum_bits)) / 64 + 1) * 64;
  const auto end_of = [&](Index span) { return std::min(n, (span + 1) * length); };

  FirstGap gap;
  chunks.run([&](Index /*begin*/, Index /*end*/) {
    for (Index own = claimed++; own * length < n; own = claimed++) {
      const Index own_count = count(own * length, end_of(own));
      Index patience = length;  // in looks, which take about as long as a span's work
      for (Index seen = counted; seen >> sum_bits <= own; seen = counted) {
        const Index span = seen >> sum_bits;
        if (span < own && patience-- > 0) continue;
        const Index share = span == own ? own_count : count(span * length, end_of(span));
        if (counted.compare_exchange_strong(seen, seen + sum_mask + 1 + share)) {
          const Index first = seen & sum_mask;
          gap.note(first, share, write(span * length, end_of(span), first, share));
        }
      }
    }
  });
  return gap.or_else(counted & sum_mask);
}

}  // namespace lanewise::detail
