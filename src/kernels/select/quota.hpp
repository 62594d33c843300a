#pragma once

// Another thread may change a mask after it was counted. So a kernel that compresses or expands
// takes each word as a value, and cuts it down to what its buffer has left.

#include "kernels/simd/words.hpp"

namespace lanewise::LANEWISE_TIER {

/// The lowest set bits of `word`, up to `quota` of them.
inline Word within_quota(Word word, Index quota) {
  if (quota >= word_bits) [[likely]]
    return word;
  for (Index excess = std::popcount(word) - quota; excess > 0; --excess) {
    word ^= Word{1} << highest_set(word);
  }
  return word;
}

}  // namespace lanewise::LANEWISE_TIER
