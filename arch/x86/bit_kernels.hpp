#pragma once

// The kernels that pext and pdep do better, on processors where those are fast.

#include "kernels/simd/bitmaps.hpp"
#include "x86/pdep.hpp"

namespace lanewise::LANEWISE_TIER {

[[gnu::flatten]] inline Index compress_bitmap_by_pext(MaskSource x, MaskSource mask, Index n,
                                                      std::byte* out, Index first_bit) {
  const auto loop = [&](MaskWords values, MaskWords selects) {
    WordAppender kept(out, first_bit);
    for_each_step<word_bits>(n, [&](Index i, auto left) {
      const Word word = selects(i, left);
      kept.append(_pext_u64(values(i, left), word), std::popcount(word));
    });
    return kept.finish();
  };
  if (!is_plain_bitmap(x) || !is_plain_bitmap(mask)) return loop(MaskWords(x), MaskWords(mask));
  return loop(MaskWords(plain_bitmap(x.data)), MaskWords(plain_bitmap(mask.data)));
}

[[gnu::flatten]] inline void repeat_mask_by_pdep(MaskSource mask, Index n, int times,
                                                 std::byte* out) {
  if (times == 2) return write_repeats<2, repeat_bits_by_pdep<2>>(mask, n, out);
  write_repeats<3, repeat_bits_by_pdep<3>>(mask, n, out);
}

}  // namespace lanewise::LANEWISE_TIER
