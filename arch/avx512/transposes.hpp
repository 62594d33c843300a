#pragma once

// transpose_types.hpp has the contracts.

#include "three_channels.hpp"
#include "transpose_types.hpp"

namespace lanewise::avx512 {

/// Element i of the result is element `Origin{}(i)` of `a` followed by `b`. Permutes of bytes and
/// words take two cycles on Ice Lake, so wider elements get their own.
template <Index Size, class Origin>
Vec<u8> permute_pair(Vec<u8> a, Vec<u8> b, Origin /*origin*/) {
  constexpr Index lane = Size < 4 ? 1 : 4;
  const Vec<u8> control = constant_bytes(
      [](Index i) { return i % lane == 0 ? (Origin{}(i / Size) * Size + i % Size) / lane : 0; });
  if constexpr (lane == 1) return _mm512_permutex2var_epi8(a, control, b);
  return _mm512_permutex2var_epi32(a, control, b);
}

/// `zip` across the whole vector, in place.
template <Index Size>
void zip_across(Vec<u8>& a, Vec<u8>& b) {
  constexpr Index count = vector_bytes / Size;
  const Vec<u8> low = permute_pair<Size>(a, b, [](Index i) { return i % 2 * count + i / 2; });
  b = permute_pair<Size>(a, b, [](Index i) { return i % 2 * count + i / 2 + count / 2; });
  a = low;
}

/// Its inverse, which leaves the even elements in `a` and the odd ones in `b`.
template <Index Size>
void unzip_across(Vec<u8>& a, Vec<u8>& b) {
  const Vec<u8> even = permute_pair<Size>(a, b, [](Index i) { return 2 * i; });
  b = permute_pair<Size>(a, b, [](Index i) { return 2 * i + 1; });
  a = even;
}

inline Vec<u8> permute_bytes(Vec<u8> vector, Vec<u8> control) {
  return _mm512_permutexvar_epi8(control, vector);
}

template <Index Size>
Vectors<2> zip(Vec<u8> a, Vec<u8> b) {
  if constexpr (Size == 1) return {_mm512_unpacklo_epi8(a, b), _mm512_unpackhi_epi8(a, b)};
  if constexpr (Size == 2) return {_mm512_unpacklo_epi16(a, b), _mm512_unpackhi_epi16(a, b)};
  if constexpr (Size == 4) return {_mm512_unpacklo_epi32(a, b), _mm512_unpackhi_epi32(a, b)};
  if constexpr (Size == 8) return {_mm512_unpacklo_epi64(a, b), _mm512_unpackhi_epi64(a, b)};
  zip_across<segment_bytes>(a, b);
  return {a, b};
}

inline Vec<u8> load_segments(const std::byte* from, Index stride) {
  const auto segment = [&](Index k) {
    return _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + k * stride));
  };
  __m512i vector = _mm512_castsi128_si512(segment(0));
  vector = _mm512_inserti32x4(vector, segment(1), 1);
  vector = _mm512_inserti32x4(vector, segment(2), 2);
  return _mm512_inserti32x4(vector, segment(3), 3);
}

inline void store_segments(std::byte* to, Index stride, Vec<u8> vector) {
  unroll<segments>([&](auto k) {
    constexpr int segment = k;
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to + segment * stride),
                     _mm512_extracti32x4_epi32(vector, segment));
  });
}

inline void store_three_quarters(std::byte* to, Vec<u8> vector) {
  const __m512i kept = _mm512_setr_epi32(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0);
  _mm512_mask_storeu_epi32(to, 0x0fff, _mm512_permutexvar_epi32(kept, vector));
}

inline Vec<u8> shuffle_segments(Vec<u8> vector, Vec<u8> control) {
  return _mm512_shuffle_epi8(vector, control);
}

template <Index Size, std::size_t Channels>
void load_interleaved(const std::byte* from, Vectors<Channels>& planes) {
  // Each vector has two users, and a compiler would load it again for the second.
  unroll<Channels>([&](auto k) { planes[k] = in_register(_mm512_loadu_si512(from + 64 * k)); });
  if constexpr (Channels == 3) {
    ThreeChannels<Size, 64, permute_bytes>::split(planes);
  } else {
    unroll<Channels / 2>([&](auto k) { unzip_across<Size>(planes[2 * k], planes[2 * k + 1]); });
    if constexpr (Channels == 4)
      unroll<2>([&](auto k) { unzip_across<Size>(planes[k], planes[k + 2]); });
  }
}

template <Index Size, std::size_t Channels>
void store_interleaved(std::byte* to, Vectors<Channels>& planes) {
  if constexpr (Channels == 3) {
    ThreeChannels<Size, 64, permute_bytes>::merge(planes);
  } else {
    if constexpr (Channels == 4)
      unroll<2>([&](auto k) { zip_across<Size>(planes[k], planes[k + 2]); });
    unroll<Channels / 2>([&](auto k) { zip_across<Size>(planes[2 * k], planes[2 * k + 1]); });
  }
  unroll<Channels>([&](auto k) { _mm512_storeu_si512(to + 64 * k, planes[k]); });
}

inline void move_masked(std::byte* to, Word to_mask, const std::byte* from, Word from_mask,
                        Vec<u8> control) {
  _mm512_mask_storeu_epi8(to, to_mask,
                          permute_bytes(_mm512_maskz_loadu_epi8(from_mask, from), control));
}

}  // namespace lanewise::avx512
