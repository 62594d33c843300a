#pragma once

#include "kernels/simd/vector.hpp"

namespace lanewise::LANEWISE_TIER {

/// `for_each_step` for a kernel whose tail is `Padded` where there are no mask registers.
template <Index Step>
void for_each_unpadded_step(Index n, auto step) {
  if constexpr (has_mask_registers) {
    for_each_step<Step>(n, step);
  } else {
    for (Index i = 0; i < n; i += Step) step(i, Whole{});
  }
}

/// The last elements of a run, and zeros up to a whole step. Without mask registers, families
/// with many instantiations run their last step on such copies, so that one tail serves them all.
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
