#pragma once

#include <utility>

#include "loops.hpp"

namespace lanewise::scalar {

/// Clears the set flags after the first `quota` of them, as `within_quota` does for a word.
inline void fit_flags(Flags& flags, Index length, Index quota) {
  if (quota >= length) return;
  static_assert(tile_length / 8 <= UINT8_MAX, "no byte of the sum may carry");
  Word sums = load_short(flags.data() + length / 8 * 8, length % 8);
#pragma omp simd reduction(+ : sums)
  for (Index j = 0; j < length / 8; ++j) sums += element<Word>(flags.data(), j);
  auto count =
      static_cast<Index>(sum_of_bytes(load<u8>(reinterpret_cast<std::byte*>(&sums))).first());
  while (count > quota)
    count -= std::to_integer<Index>(std::exchange(flags[--length], std::byte{0}));
}

}  // namespace lanewise::scalar
