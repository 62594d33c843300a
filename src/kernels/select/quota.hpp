#pragma once

// Another thread may change a mask after it was counted. So a kernel that compresses or expands
// reads each word once, and heeds only as many of its set bits as its buffer has elements left.

#include "kernels/simd/words.hpp"

namespace lanewise::LANEWISE_TIER {

[[gnu::cold, gnu::noinline, gnu::const]] inline Word without_highest(Word word, Index count) {
  for (; count > 0; --count) word ^= Word{1} << highest_set(word);
  return word;
}

/// The lowest set bits of `word`, up to `quota` of them.
inline Word within_quota(Word word, Index quota) {
  if (quota >= word_bits) [[likely]]
    return word;
  const Index excess = std::popcount(word) - quota;
  return excess > 0 ? without_highest(word, excess) : word;
}

}  // namespace lanewise::LANEWISE_TIER
