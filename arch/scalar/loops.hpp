#pragma once

// Compilers vectorise plain loops far better than emulated lanes. This tier's own kernels are such
// loops over tiles, and pass conditions to each other as flags: bytes of 0 or 1.

#include "kernels/simd/vector.hpp"

namespace lanewise::scalar {

// Each replaces some slots of one family. The replacements leave rare cases to the generic kernels.
void tune_masks(KernelTable& table);
void tune_compress(KernelTable& table);
void tune_select(KernelTable& table);
void tune_losses(KernelTable& table);

/// The compiler may run these steps side by side, so none may read what another writes.
[[gnu::always_inline]] inline void for_each_lane(Index count, auto step) {
#pragma omp simd
  for (Index j = 0; j < count; ++j) step(j);
}

template <class T>
T element(const std::byte* data, Index j) {
  return load_scalar<T>(data + j * sizeof(T));
}

template <class T>
void set_element(std::byte* data, Index j, T value) {
  store_scalar(data + j * sizeof(T), value);
}

/// Arithmetic, since compilers may turn `?:` into a branch.
template <class U>
U blend(U flag, U if_set, U if_clear) {
  return static_cast<U>(if_clear ^ ((if_set ^ if_clear) & -flag));
}

/// Long enough to hide the calls for each tile, and short enough for the first-level cache.
inline constexpr Index tile_length = 1024;

template <class U>
using Tile = std::array<std::byte, tile_length * sizeof(U)>;
using Flags = Tile<u8>;

/// How many elements of a tile lie end to end in a source.
inline Index run_length(Source source) { return source.stride == 0 ? repeat_count : tile_length; }

inline MaskSource as_mask(const std::byte* flags, bool inverted = false) {
  return {flags, MaskSource::Form::bytes, 0, inverted};
}

/// Calls `step(j, k)` for each flag j up to the last set one, where k counts the set flags before
/// it. A step acts as if its flag were set, and so needs no branch: if not, the next has the same
/// k. Returns how many are set.
[[gnu::always_inline]] inline Index for_each_rank(const Flags& flags, Index length, auto step) {
  while (length > 0 && flags[length - 1] == std::byte{0}) --length;
  Index rank = 0;
  Index j = 0;
  // Flags are read a word ahead, so that no store's address waits for a load.
  for (Word next = length > 8 ? load_scalar<Word>(flags.data()) : 0; j + 16 <= length; j += 8) {
    // Byte k of the product is the sum of the flags up to k.
    Word ranks = next * 0x0101010101010101;
    next = load_scalar<Word>(&flags[j + 8]);
    step(j, rank);
#pragma GCC unroll 7
    for (Index k = 1; k < 8; ++k, ranks >>= 8) step(j + k, rank + static_cast<u8>(ranks));
    rank += static_cast<Index>(ranks);
  }
  for (; j < length; ++j) {
    step(j, rank);
    rank += std::to_integer<Index>(flags[j]);
  }
  return rank;
}

}  // namespace lanewise::scalar
