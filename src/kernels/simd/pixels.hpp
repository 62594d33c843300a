#pragma once

// A pixel is an element of 2 or 3 lanes. Once each entry of its mask is repeated as often, the
// kernels for lanes move it.

#include "kernels/simd/bitmaps.hpp"

namespace lanewise::LANEWISE_TIER {

/// Fills a table with `of_lanes<U>()`, with `pixels<U, Parts>()` for `Parts` lanes of U, and with
/// `wide`. Without vectors, a pixel moves faster as any other wide element.
template <class Kernel>
consteval BySize<Kernel> by_size(auto of_lanes, auto pixels, Kernel* wide) {
  BySize<Kernel> table{{of_lanes.template operator()<u8>(), of_lanes.template operator()<u16>(),
                        of_lanes.template operator()<u32>(), of_lanes.template operator()<u64>(),
                        wide, wide, wide, wide, wide}};
  if constexpr (unrolled) {
    table[3] = pixels.template operator()<u8, 3>();
    table[6] = pixels.template operator()<u16, 3>();
    table[12] = pixels.template operator()<u32, 3>();
    table[16] = pixels.template operator()<u64, 2>();
  }
  return table;
}

/// Below this many, moving pixels one by one costs less than repeating their mask.
inline constexpr Index few_pixels = 32;

/// Calls `step(first, count, lane_mask)` for spans of `n` pixels.
template <int Parts>
void for_each_span_of_pixels(MaskSource mask, Index n, auto step) {
  constexpr Index span = 2048;
  alignas(cache_line) std::array<std::byte, span * Parts / 8> repeats;
  for_each_block(0, n, span, [&](Index first, Index count) {
    tuned.repeat_mask(from_entry(mask, first), count, Parts, repeats.data());
    step(first, count, plain_bitmap(repeats.data()));
  });
}

/// Gives a repeated pixel the `repeat_count` copies that a repeated lane comes with.
template <Index Size>
class PixelCopies {
 public:
  Source of(Source pixels) {
    if (pixels.stride != 0) return pixels;
    tuned.copy({bytes_.data(), Size, 0}, {const_cast<std::byte*>(pixels.data), 0, 0},
               {1, repeat_count, Size});
    return {bytes_.data(), 0};
  }

 private:
  alignas(cache_line) std::array<std::byte, repeat_count * Size> bytes_;
};

}  // namespace lanewise::LANEWISE_TIER
