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

}  // namespace lanewise::avx512
