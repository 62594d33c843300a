#pragma once

// float_types.hpp has the contracts.

#include "float_types.hpp"

namespace lanewise::avx512 {

inline __m256i load_32(const void* from) { return _mm256_loadu_epi16(from); }

inline Vec<float> load_f16(const std::byte* from) { return _mm512_cvtph_ps(load_32(from)); }

inline void store_f16(std::byte* to, Vec<float> vector) {
  _mm256_storeu_epi16(to, _mm512_cvtps_ph(vector, _MM_FROUND_TO_NEAREST_INT));
}

inline Vec<u32> load_u16(const std::byte* from) { return _mm512_cvtepu16_epi32(load_32(from)); }

inline void store_u16(std::byte* to, Vec<u32> vector) {
  _mm256_storeu_epi16(to, _mm512_cvtepi32_epi16(vector));
}

// Given a NaN, the instruction returns its second operand.
inline Vec<float> at_least(Vec<float> x, Vec<float> floor) { return _mm512_max_ps(floor, x); }
inline Vec<double> at_least(Vec<double> x, Vec<double> floor) { return _mm512_max_pd(floor, x); }

/// The first or the second halves of two vectors, interleaved.
template <class T, int Half>
Vec<T> interleaved(Vec<T> a, Vec<T> b) {
  using U = xsimd::as_unsigned_integer_t<T>;
  struct Origin {
    static constexpr U get(std::size_t lane, std::size_t count) {
      return lane % 2 * count + Half * count / 2 + lane / 2;
    }
  };
  const Vec<U> control = xsimd::make_batch_constant<U, Origin, Arch>().as_batch();
  if constexpr (sizeof(T) == 4) return _mm512_permutex2var_ps(a, control, b);
  if constexpr (sizeof(T) == 8) return _mm512_permutex2var_pd(a, control, b);
}

// xsimd's goes through memory lane by lane. Each round here rotates the bits of an element's
// position in the square by one place.
template <class T>
void transpose(Square<T>& square) {
  constexpr Index half = lanes<T> / 2;
#pragma GCC unroll 4
  for (Index round = 1; round < lanes<T>; round *= 2) {
    const Square<T> before = square;
#pragma GCC unroll 8
    for (Index i = 0; i < half; ++i) {
      square[2 * i] = interleaved<T, 0>(before[i], before[half + i]);
      square[2 * i + 1] = interleaved<T, 1>(before[i], before[half + i]);
    }
  }
}

}  // namespace lanewise::avx512
