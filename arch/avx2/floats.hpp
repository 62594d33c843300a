#pragma once

// float_types.hpp has the contracts.

#include "float_types.hpp"

namespace lanewise::avx2 {

inline Vec<float> load_f16(const std::byte* from) { return _mm256_cvtph_ps(load_16(from)); }

inline void store_f16(std::byte* to, Vec<float> vector) {
  store_16(to, _mm256_cvtps_ph(vector, _MM_FROUND_TO_NEAREST_INT));
}

inline Vec<u32> load_u16(const std::byte* from) { return _mm256_cvtepu16_epi32(load_16(from)); }

inline void store_u16(std::byte* to, Vec<u32> vector) {
  store_16(to, _mm_packus_epi32(low_half(vector), high_half(vector)));
}

// Given a NaN, the instruction returns its second operand.
inline Vec<float> at_least(Vec<float> x, Vec<float> floor) { return _mm256_max_ps(floor, x); }
inline Vec<double> at_least(Vec<double> x, Vec<double> floor) { return _mm256_max_pd(floor, x); }

}  // namespace lanewise::avx2
