// A hardware prefetcher follows a stream to the end of its page and then starts afresh. Taking
// lines from four pages in turn keeps four streams open, so that one is always up to speed.

#pragma once

#include <cstddef>

#include "cases/array.hpp"

namespace lanewise::bench {

inline constexpr Index page_group = 4 * page;

/// Reorders the lines of each group of four pages, so that consecutive ones lie a page apart.
[[gnu::always_inline]] inline Index across_pages(Index offset) {
  const Index within = offset & (page_group - 1), line = within / cache_line;
  return offset - within + line % 4 * page + line / 4 * cache_line;
}

/// Called for each line of one group, this fetches all of the next group into L2.
[[gnu::always_inline]] inline void prefetch_next_group(const void* data, Index offset) {
  __builtin_prefetch(static_cast<const std::byte*>(data) + page_group + across_pages(offset), 0, 2);
}

/// The order in which a loop takes its lines, and what it prefetches.
enum class Walk { straight, prefetch_ahead, prefetch_pages, pages_in_turn };

}  // namespace lanewise::bench
