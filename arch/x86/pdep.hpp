#pragma once

#include <immintrin.h>

#include "vector_types.hpp"

namespace lanewise::LANEWISE_TIER {

template <int Times>
Word repeat_bits_by_pdep(Word word, Index k) {
  static_assert(Times == 2 || Times == 3);
  constexpr Word starts = Times == 2 ? 0x5555555555555555 : 0x9249249249249249;
  constexpr Word copies = (1 << Times) - 1;
  // The first bit's copies may have begun in the word before.
  const Index first = word_bits * k / Times;
  const Index begun = word_bits * k % Times;
  if (begun == 0) return _pdep_u64(word >> first, starts) * copies;
  return _pdep_u64(word >> (first + 1), starts << (Times - begun)) * copies |
         (word >> first & 1) * (copies >> begun);
}

}  // namespace lanewise::LANEWISE_TIER
