#pragma once

#include <immintrin.h>

#include "kernels/simd/bit_reader.hpp"

namespace lanewise::LANEWISE_TIER {

[[gnu::flatten]] inline Index expand_bitmap_by_pdep(const std::byte* values, MaskSource mask,
                                                    bool fill, Index n, MaskSink out) {
  return with_words(mask, [=](MaskWords words) {
    const Word others = fill ? all_set : 0;
    BitReader next(values);
    for_each_step<word_bits>(n, [&](Index i, auto left) {
      const Word word = words(i, left);
      const Word spread = _pdep_u64(next.read(std::popcount(word)), word);
      store_bits(out.data + i / 8, spread | (others & ~word), left);
    });
    return next.used();
  });
}

}  // namespace lanewise::LANEWISE_TIER
