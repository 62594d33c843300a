#pragma once

// vector_types.hpp has the contracts.

#include <immintrin.h>

#include <xsimd/xsimd.hpp>

namespace lanewise::avx512 {
using Arch = xsimd::avx512vbmi2;
}

#include "platform/compiler.hpp"
#include "shuffle_tables.hpp"
#include "vector_types.hpp"
#include "x86/pdep.hpp"

namespace lanewise::avx512 {

inline constexpr bool has_half_lanes = true;
inline constexpr bool has_mask_registers = true;
inline constexpr bool has_movemask = true;
inline constexpr bool has_stream_stores = true;
inline constexpr bool has_unsigned_compare = true;

inline Vec<u8> load_partial(const std::byte* from, Index bytes) {
  return _mm512_maskz_loadu_epi8(_bzhi_u64(~Word{0}, bytes), from);
}

inline void store_partial(std::byte* to, Vec<u8> vector, Index bytes) {
  _mm512_mask_storeu_epi8(to, _bzhi_u64(~Word{0}, bytes), vector);
}

template <class U>
void store_masked(std::byte* to, Vec<U> vector, Word bits) {
  if constexpr (sizeof(U) == 1) _mm512_mask_storeu_epi8(to, bits, vector);
  if constexpr (sizeof(U) == 2) _mm512_mask_storeu_epi16(to, bits, vector);
  if constexpr (sizeof(U) == 4) _mm512_mask_storeu_epi32(to, bits, vector);
  if constexpr (sizeof(U) == 8) _mm512_mask_storeu_epi64(to, bits, vector);
}

inline Word to_word(const WordBools& bools) { return bools[0].data; }

template <class U>
Bool<U> from_bits(Word word, Index first = 0) {
  return static_cast<typename Bool<U>::register_type>(word >> first);
}

template <class U>
Bool<u8> narrow(const WideBools<U>& wide) {
  const auto join_4 = [](__mmask16 a, __mmask16 b, __mmask16 c, __mmask16 d) {
    return from_bits<u8>(_mm512_kunpackd(_mm512_kunpackw(d, c), _mm512_kunpackw(b, a)));
  };
  if constexpr (sizeof(U) == 1) {
    return wide[0];
  } else if constexpr (sizeof(U) == 2) {
    return from_bits<u8>(_mm512_kunpackd(wide[1].data, wide[0].data));
  } else if constexpr (sizeof(U) == 4) {
    return join_4(wide[0].data, wide[1].data, wide[2].data, wide[3].data);
  } else {
    const auto pair = [&](int i) { return _mm512_kunpackb(wide[i + 1].data, wide[i].data); };
    return join_4(pair(0), pair(2), pair(4), pair(6));
  }
}

template <int Times>
constexpr auto& repeat_bits = repeat_bits_by_pdep<Times>;

inline Vec<u64> sum_of_bytes(Vec<u8> bytes) { return _mm512_sad_epu8(bytes, Vec<u8>(u8{0})); }
inline Vec<u64> sum_of_bits(Vec<u8> bytes) { return _mm512_popcnt_epi64(bytes); }

/// Keeps a compiler from fusing a load or a store with the instruction next to it.
inline __m512i in_register(__m512i vector) {
  LANEWISE_LAUNDER("v", vector);
  return vector;
}

// In a register, because compress to memory is microcoded on Zen 4. Merging into the source avoids
// the false dependency that zero masking is reported to have on Zen 4 and 5.
template <class U>
Vec<U> compress_vector(Vec<U> vector, Word bits) {
  if constexpr (sizeof(U) == 1) vector = _mm512_mask_compress_epi8(vector, bits, vector);
  if constexpr (sizeof(U) == 2) vector = _mm512_mask_compress_epi16(vector, bits, vector);
  if constexpr (sizeof(U) == 4) vector = _mm512_mask_compress_epi32(vector, bits, vector);
  if constexpr (sizeof(U) == 8) vector = _mm512_mask_compress_epi64(vector, bits, vector);
  return in_register(vector);
}

template <class U>
void compress_store(std::byte* to, Vec<U> vector, Word bits) {
  _mm512_storeu_si512(to, compress_vector(vector, bits));
}

// Likewise in a register: the byte and word forms from memory are wrong in the Bochs emulator.
template <class U>
Vec<U> expand_vector(Vec<U> values, Word bits, Vec<U> others) {
  values = in_register(values);
  if constexpr (sizeof(U) == 1) return _mm512_mask_expand_epi8(others, bits, values);
  if constexpr (sizeof(U) == 2) return _mm512_mask_expand_epi16(others, bits, values);
  if constexpr (sizeof(U) == 4) return _mm512_mask_expand_epi32(others, bits, values);
  if constexpr (sizeof(U) == 8) return _mm512_mask_expand_epi64(others, bits, values);
}

template <class U>
Vec<U> expand_load(const std::byte* from, Word bits, Vec<U> others) {
  return expand_vector<U>(_mm512_loadu_si512(from), bits, others);
}

template <class U>
Vec<U> reversed(Vec<U> vector) {
  return _mm512_permutexvar_epi8(_mm512_load_si512(&reversal<64, sizeof(U)>), vector);
}

class ByteShuffle {
 public:
  explicit ByteShuffle(Vec<u8> control) : control_(control) {}

  void operator()(std::byte* to, const std::byte* from) const {
    _mm512_storeu_si512(to, _mm512_permutexvar_epi8(control_, _mm512_loadu_si512(from)));
  }

 private:
  __m512i control_;
};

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

inline void stream_store(std::byte* to, Vec<u8> vector) {
  _mm512_stream_si512(reinterpret_cast<__m512i*>(to), vector);
}

inline void stream_fence() { _mm_sfence(); }

}  // namespace lanewise::avx512
