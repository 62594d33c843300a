#pragma once

#include "kernels/arguments.hpp"

namespace lanewise::detail {

/// For a short run that is read backwards or in part, which the hardware's prefetchers do not
/// follow: asks for what lies a little further on in memory, where the next rows usually are.
[[gnu::always_inline]] inline void prefetch_beyond(const std::byte* run, Index bytes) {
  constexpr Index distance = 2048;
  if (bytes > 2 * distance) return;
  for (Index at = 0; at < bytes; at += cache_line) __builtin_prefetch(run + distance + at);
}

}  // namespace lanewise::detail
