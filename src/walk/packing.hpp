#pragma once

// Sharing out among threads an output that is as long as what a call selects.

#include <atomic>
#include <bit>

#include "walk/tally.hpp"

namespace lanewise::detail {

/// Threads claim spans of `n` elements in order. Each is counted by `count(begin, end)`, and then,
/// while it is still in the cache, written by `write(begin, end, first, share)`. `first` is the sum
/// of the counts before it. Returns the sum of all. `bytes` is the work of the whole call.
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

/// Has `write` called as `chained_scan` does, in the fewest passes that the call allows. `write`
/// returns how many it kept, and stores nothing outside its share. Returns their sum.
///
/// Unless the output `surely_fits`, `check_room(total)` may refuse it. That has to come before any
/// write, even if it means reading memory twice. One thread that need not count gets a share of
/// `n`.
Index pack_chunks(const Chunks& chunks, Index n, Index bytes, bool surely_fits, auto count,
                  auto write, auto check_room) {
  if (surely_fits && chunks.count() == 1) return write(0, n, 0, n);
  if (surely_fits && bytes >= thresholds().memory_path_bytes) {
    return chained_scan(chunks, n, bytes, count, write);
  }
  const PrefixCounts tally(chunks, count);
  check_room(tally.total());
  chunks.run_numbered([&](int chunk, Index begin, Index end) {
    write(begin, end, tally.before(chunk), tally.within(chunk));
  });
  return tally.total();
}

}  // namespace lanewise::detail
