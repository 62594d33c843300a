#pragma once

// Writing bitmaps, for the generic kernels and for those that replace them.

#include "kernels/simd/words.hpp"

namespace lanewise::LANEWISE_TIER {

/// Bits that start on a byte and are not inverted, so that a word is one load.
constexpr MaskSource plain_bitmap(const std::byte* data) {
  return {data, MaskSource::Form::bits, 0, false};
}

constexpr bool is_plain_bitmap(MaskSource mask) {
  return mask.form == MaskSource::Form::bits && mask.first_bit == 0 && !mask.inverted;
}

/// Writes words end to end, after the bits of `out` below `first_bit`.
class WordAppender {
 public:
  WordAppender(std::byte* out, Index first_bit)
      : out_(out),
        first_bit_(first_bit),
        end_(first_bit),
        unfinished_(first_bit != 0 ? load_scalar<u8>(out) & low_bits(first_bit) : 0) {}

  /// The bits of `word` from `count` on are clear.
  void append(Word word, u64 count) {
    const Word low = unfinished_ | word << end_ % word_bits;
    const Word high = word >> 1 >> ~end_ % word_bits;
    const u64 index = end_ / word_bits;
    store_scalar(out_ + index * sizeof(Word), low);
    end_ += count;
    // Arithmetic, since a branch on whether the word is full would mispredict.
    unfinished_ = high | (low & (end_ / word_bits - index - 1));
  }

  /// Returns how many bits were appended.
  Index finish() {
    append(0, 0);
    return static_cast<Index>(end_) - first_bit_;
  }

 private:
  std::byte* out_;
  Index first_bit_;
  u64 end_;
  Word unfinished_;
};

/// The slot `repeat_mask`, by way of some spelling of `repeat_bits`.
template <int Times, Word RepeatBits(Word, Index)>
void write_repeats(MaskSource mask, Index n, std::byte* out) {
  for_each_step<word_bits>(n, [&, words = MaskWords(mask)](Index i, auto left) {
    const Word word = words(i, left);
#pragma GCC unroll 3
    for (Index k = 0; k < Times; ++k, out += sizeof(Word)) store_scalar(out, RepeatBits(word, k));
  });
}

}  // namespace lanewise::LANEWISE_TIER
