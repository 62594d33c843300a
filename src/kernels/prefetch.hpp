#pragma once

#include "kernels/arguments.hpp"
#include "platform/compiler.hpp"

namespace lanewise::detail {

/// For a short run that is read backwards or in part, which the hardware's prefetchers do not
/// follow: asks for what lies a little further on in memory, where the next rows usually are.
[[gnu::always_inline]] inline void prefetch_beyond(const std::byte* run, Index bytes) {
  constexpr Index distance = 2048;
  if (bytes > 2 * distance) return;
  for (Index at = 0; at < bytes; at += cache_line) prefetch_line(run + distance + at);
}

/// For a long run that is read in order. The hardware's prefetcher stops at the end of each page.
/// For each line of the run, this asks for one of the next 16 KiB in the given `direction`, 1 or
/// -1. It takes those four pages in turn, so that four streams are always open.
inline void prefetch_next_pages(const std::byte* run, Index bytes, Index direction = 1) {
  constexpr std::uintptr_t page = 4096;
  constexpr std::uintptr_t group = 4 * page;
  const auto first = reinterpret_cast<std::uintptr_t>(run);
  for (auto at = (first + cache_line - 1) & -cache_line; at < first + bytes; at += cache_line) {
    const std::uintptr_t line = at % group / cache_line;
    const auto ahead = (at & -group) + direction * group + line % 4 * page + line / 4 * cache_line;
    prefetch_line_to_l2(run + static_cast<Index>(ahead - first));
  }
}

}  // namespace lanewise::detail
