#pragma once

// transpose_types.hpp has the contracts.

#include "three_channels.hpp"
#include "transpose_types.hpp"

namespace lanewise::avx2 {

template <Index Size>
Vectors<2> zip(Vec<u8> a, Vec<u8> b) {
  if constexpr (Size == 1) return {_mm256_unpacklo_epi8(a, b), _mm256_unpackhi_epi8(a, b)};
  if constexpr (Size == 2) return {_mm256_unpacklo_epi16(a, b), _mm256_unpackhi_epi16(a, b)};
  if constexpr (Size == 4) return {_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b)};
  if constexpr (Size == 8) return {_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b)};
  return {_mm256_permute2x128_si256(a, b, 0x20), _mm256_permute2x128_si256(a, b, 0x31)};
}

inline Vec<u8> load_segments(const std::byte* from, Index stride) {
  return _mm256_set_m128i(load_16(from + stride), load_16(from));
}

inline void store_segments(std::byte* to, Index stride, Vec<u8> vector) {
  store_16(to, low_half(vector));
  store_16(to + stride, high_half(vector));
}

inline void store_three_quarters(std::byte* to, Vec<u8> vector) {
  const __m128i high = _mm_shuffle_epi32(high_half(vector), 0b00'00'10'01);
  store_16(to, _mm_blend_epi32(low_half(vector), high, 0b1000));
  store_scalar(to + 16, _mm_cvtsi128_si64(high));
}

inline Vec<u8> shuffle_segments(Vec<u8> vector, Vec<u8> control) {
  return _mm256_shuffle_epi8(vector, control);
}

// The low segments take the first half of the pixels, and the high segments the second.
template <Index Size, std::size_t Channels>
void load_interleaved(const std::byte* from, Vectors<Channels>& planes) {
  unroll<Channels>([&](auto k) { planes[k] = load_segments(from + 16 * k, 16 * Channels); });
  if constexpr (Channels == 3) {
    ThreeChannels<Size, 16, shuffle_segments>::split(planes);
  } else if constexpr (Size * Channels >= 16) {
    interleave<Size, 16 / Size>(planes);
  } else {
    // Sorting each segment by channel leaves a square of wider elements.
    constexpr Index run = 16 / Channels;
    const Vec<u8> by_channel = constant_bytes(
        [](Index i) { return (i % run / Size * Channels + i % 16 / run) * Size + i % Size; });
    unroll<Channels>([&](auto k) { planes[k] = shuffle_segments(planes[k], by_channel); });
    interleave<run, Channels>(planes);
  }
}

template <Index Size, std::size_t Channels>
void store_interleaved(std::byte* to, Vectors<Channels>& planes) {
  if constexpr (Channels == 3) {
    ThreeChannels<Size, 16, shuffle_segments>::merge(planes);
  } else {
    interleave<Size, Channels>(planes);
  }
  // All the low segments come before all the high ones.
  unroll<Channels>([&](auto k) {
    constexpr int halves = 2 * k / Channels | (2 + (2 * k + 1) / Channels) << 4;
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to + 32 * k),
                        _mm256_permute2x128_si256(planes[2 * k % Channels],
                                                  planes[(2 * k + 1) % Channels], halves));
  });
}

}  // namespace lanewise::avx2
