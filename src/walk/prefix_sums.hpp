#pragma once

// Threads that pack or unpack an array each need to know how many elements are selected before
// theirs.

#include <atomic>
#include <bit>

#include "runtime/threads.hpp"

namespace lanewise::detail {

/// Counts every chunk with `count(begin, end)`, and gives the total to `check`, which may throw.
/// Then it calls `write(begin, end, first, share)` for each: `share` is the chunk's count, and
/// `first` the sum of those before it. Returns the total.
Index count_then_write(const Chunks& chunks, auto count, auto check, auto write) {
  std::array<Index, Chunks::max_count + 1> before;
  std::fill_n(before.begin(), chunks.count() + 1, 0);
  chunks.run_numbered(
      [&](int chunk, Index begin, Index end) { before[chunk + 1] = count(begin, end); });
  for (int chunk = 0; chunk < chunks.count(); ++chunk) before[chunk + 1] += before[chunk];
  check(before[chunks.count()]);
  chunks.run_numbered([&](int chunk, Index begin, Index end) {
    write(begin, end, before[chunk], before[chunk + 1] - before[chunk]);
  });
  return before[chunks.count()];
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

  chunks.run([&](Index /*begin*/, Index /*end*/) {
    for (Index own = claimed++; own * length < n; own = claimed++) {
      const Index own_count = count(own * length, end_of(own));
      Index patience = length;  // in looks, which take about as long as a span's work
      for (Index seen = counted; seen >> sum_bits <= own; seen = counted) {
        const Index span = seen >> sum_bits;
        if (span < own && patience-- > 0) continue;
        const Index share = span == own ? own_count : count(span * length, end_of(span));
        if (counted.compare_exchange_strong(seen, seen + sum_mask + 1 + share)) {
          write(span * length, end_of(span), seen & sum_mask, share);
        }
      }
    }
  });
  return counted & sum_mask;
}

}  // namespace lanewise::detail
