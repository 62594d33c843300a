#pragma once

#include "kernels/simd/vector.hpp"

namespace lanewise::LANEWISE_TIER {

/// The last elements of a run, and zeros up to a whole step. Families with many instantiations run
/// their last step on such copies, so that one tail serves them all.
class Padded {
 public:
  [[gnu::noinline]] Source fill(const std::byte* from, Index left, Index step, Index size) {
    for (Index at = 0; at < step * size; at += vector_bytes) {
      store(&bytes_[at], load<u8>(from + at, left * size - at));
    }
    return {bytes_.data(), size};
  }

 private:
  std::array<std::byte, word_bits * sizeof(u64)> bytes_;
};

}  // namespace lanewise::LANEWISE_TIER
