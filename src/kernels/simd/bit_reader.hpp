#pragma once

#include "kernels/simd/bitmaps.hpp"

namespace lanewise::LANEWISE_TIER {

/// The inverse of `WordAppender`. It reads up to 128 bits past those that were used.
class BitReader {
 public:
  explicit BitReader(const std::byte* bits) : bits_(bits) {}

  /// The next 64 bits, of which only `count` are used up.
  Word read(u64 count) {
    const std::byte* const at = bits_ + used_ / word_bits * sizeof(Word);
    const Word low = load_scalar<Word>(at) >> used_ % word_bits;
    const Word high = load_scalar<Word>(at + sizeof(Word)) << 1 << ~used_ % word_bits;
    used_ += count;
    return low | high;
  }

  Index used() const { return static_cast<Index>(used_); }

 private:
  const std::byte* bits_;
  u64 used_ = 0;
};

}  // namespace lanewise::LANEWISE_TIER
