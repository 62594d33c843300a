#pragma once

// vector_types.hpp has the contracts. Nothing here uses pext or pdep, which are microcoded before
// Zen 3, or vpmaskmov, which may fault on masked lanes on some AMD processors.

#include <immintrin.h>

#include <xsimd/xsimd.hpp>

namespace lanewise::avx2 {
using Arch = xsimd::fma3<xsimd::avx2>;
}

#include "shuffle_tables.hpp"
#include "vector_types.hpp"

namespace lanewise::avx2 {

inline __m128i load_16(const void* from) {
  return _mm_loadu_si128(static_cast<const __m128i*>(from));
}

inline void store_16(void* to, __m128i value) {
  _mm_storeu_si128(static_cast<__m128i*>(to), value);
}

inline __m128i load_8_and_8(const void* low, const void* high) {
  return _mm_set_epi64x(load_scalar<std::int64_t>(high), load_scalar<std::int64_t>(low));
}

inline __m128i low_half(__m256i vector) { return _mm256_castsi256_si128(vector); }
inline __m128i high_half(__m256i vector) { return _mm256_extracti128_si256(vector, 1); }

inline Vec<u8> load_partial(const std::byte* from, Index bytes) {
  const WordPair pair = WordPair::load(from + (bytes & 16), bytes & 15);
  const __m128i rest = load_8_and_8(&pair.low, &pair.high);
  return bytes < 16 ? _mm256_zextsi128_si256(rest) : _mm256_set_m128i(rest, load_16(from));
}

inline void store_partial(std::byte* to, Vec<u8> vector, Index bytes) {
  if (bytes >= 16) store_16(to, low_half(vector));
  const __m128i rest = bytes < 16 ? low_half(vector) : high_half(vector);
  std::bit_cast<WordPair>(rest).store(to + (bytes & 16), bytes & 15);
}

inline Word to_word(const WordBools& bools) {
  return static_cast<u32>(_mm256_movemask_epi8(bools[0])) |
         Word{static_cast<u32>(_mm256_movemask_epi8(bools[1]))} << 32;
}

template <class U>
Bool<U> from_bits(Word bits) {
  Vec<U> spread;
  Vec<U> own_bit;
  if constexpr (sizeof(U) == 1) {
    constexpr u64 ones = 0x0101010101010101;
    spread = _mm256_shuffle_epi8(Vec<u32>(static_cast<u32>(bits)),
                                 Vec<u64>(0, ones, 2 * ones, 3 * ones));
    own_bit = Vec<u64>(0x8040201008040201).data;
  } else {
    struct OwnBit {
      static constexpr U get(std::size_t lane, std::size_t /*lanes*/) { return U{1} << lane; }
    };
    spread = static_cast<U>(bits);
    own_bit = xsimd::make_batch_constant<U, OwnBit, Arch>().as_batch();
  }
  return (spread & own_bit) == own_bit;
}

// The packs work within each 128-bit half, so a permute restores the order.
template <class U>
Bool<u8> narrow(const WideBools<U>& wide) {
  if constexpr (sizeof(U) == 1) {
    return wide[0];
  } else if constexpr (sizeof(U) == 2) {
    return _mm256_permute4x64_epi64(_mm256_packs_epi16(wide[0], wide[1]), 0b11'01'10'00);
  } else if constexpr (sizeof(U) == 4) {
    const __m256i bytes = _mm256_packs_epi16(_mm256_packs_epi32(wide[0], wide[1]),
                                             _mm256_packs_epi32(wide[2], wide[3]));
    return _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
  } else {
    const auto pair = [&](int i) { return Bool<u32>(_mm256_packs_epi32(wide[i], wide[i + 1])); };
    const __m256i bytes = narrow<u32>({pair(0), pair(2), pair(4), pair(6)});
    const __m128i order = _mm_setr_epi8(0, 1, 4, 5, 2, 3, 6, 7, 8, 9, 12, 13, 10, 11, 14, 15);
    return _mm256_shuffle_epi8(bytes, _mm256_set_m128i(order, order));
  }
}

/// A row of a `nibble_table`, one nibble in the low bits of each dword.
inline __m256i dword_control(u32 nibbles) {
  return _mm256_srlv_epi32(Vec<u32>(nibbles), Vec<u32>(0, 4, 8, 12, 16, 20, 24, 28));
}

inline __m256i permute_dwords(__m256i vector, __m256i control) {
  // On Zen 3, vpermd from memory is a quarter slower than a load and vpermd.
  asm("" : "+x"(vector));
  return _mm256_permutevar8x32_epi32(vector, control);
}

/// One shuffle serves two groups of 8 byte lanes, if the second one's indices are raised by 8.
inline __m128i load_byte_control(const auto& table, Word bits) {
  return _mm_or_si128(load_8_and_8(&table[bits & 0xff], &table[bits >> 8 & 0xff]),
                      _mm_set_epi64x(0x0808080808080808, 0));
}

/// Packs each 8 bytes by table, then closes the gap in each 16, which leaves two stores to make.
inline void compress_store_bytes(std::byte* to, __m256i bytes, Word bits) {
  const auto row = [&](int k) {
    return _mm256_set1_epi64x(
        load_scalar<std::int64_t>(&compress_table<8, 1>[bits >> 8 * k & 0xff]));
  };
  const __m256i rows =
      _mm256_blend_epi32(_mm256_blend_epi32(row(0), row(1), 0b00001100),
                         _mm256_blend_epi32(row(2), row(3), 0b11000000), 0b11110000);
  constexpr u64 eights = 0x0808080808080808;
  const __m256i groups =
      _mm256_shuffle_epi8(bytes, Vec<u64>(rows) | Vec<u64>(0, eights, 0, eights));
  const auto closer = [&](int k) {
    return load_16(&gap_closers[std::popcount(bits >> 8 * k & 0xff)]);
  };
  const __m256i halves = _mm256_shuffle_epi8(groups, _mm256_set_m128i(closer(2), closer(0)));
  store_16(to, low_half(halves));
  store_16(to + std::popcount(bits & 0xffff), high_half(halves));
}

template <class U>
void compress_store(std::byte* to, Vec<U> vector, Word bits) {
  if constexpr (sizeof(U) == 1) {
    compress_store_bytes(to, vector, bits);
  } else if constexpr (sizeof(U) == 2) {
    const auto& table = compress_table<8, 2>;
    store_16(to, _mm_shuffle_epi8(low_half(vector), load_16(&table[bits & 0xff])));
    store_16(to + 2 * std::popcount(bits & 0xff),
             _mm_shuffle_epi8(high_half(vector), load_16(&table[bits >> 8])));
  } else {
    const __m256i control = dword_control(nibble_table<lanes<U>, false>[bits]);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), permute_dwords(vector, control));
  }
}

/// Shuffles 16 bytes of values, and keeps `others` where the control is negative.
inline __m128i spread_over(__m128i others, __m128i values, __m128i control) {
  return _mm_blendv_epi8(_mm_shuffle_epi8(values, control), others, control);
}

inline __m128i expand_16_bytes(const std::byte* from, Word bits, __m128i others) {
  return spread_over(others, load_8_and_8(from, from + std::popcount(bits & 0xff)),
                     load_byte_control(expand_table<8, 1>, bits));
}

template <class U>
Vec<U> expand_load(const std::byte* from, Word bits, Vec<U> others) {
  if constexpr (sizeof(U) == 1) {
    const std::byte* second = from + std::popcount(bits & 0xffff);
    return _mm256_set_m128i(expand_16_bytes(second, bits >> 16, high_half(others)),
                            expand_16_bytes(from, bits, low_half(others)));
  } else if constexpr (sizeof(U) == 2) {
    const auto& table = expand_table<8, 2>;
    const std::byte* second = from + 2 * std::popcount(bits & 0xff);
    const __m256i control =
        _mm256_set_m128i(load_16(&table[bits >> 8]), load_16(&table[bits & 0xff]));
    const __m256i values = _mm256_set_m128i(load_16(second), load_16(from));
    return _mm256_blendv_epi8(_mm256_shuffle_epi8(values, control), others, control);
  } else {
    // The permute reads 3 bits of each nibble, and the fourth steers the blend.
    const __m256i control = dword_control(nibble_table<lanes<U>, true>[bits]);
    const __m256i values =
        permute_dwords(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)), control);
    return _mm256_castps_si256(
        _mm256_blendv_ps(_mm256_castsi256_ps(values), _mm256_castsi256_ps(others),
                         _mm256_castsi256_ps(_mm256_slli_epi32(control, 28))));
  }
}

template <class U>
Vec<U> reversed(Vec<U> vector) {
  const __m128i control = load_16(&reversal<16, sizeof(U)>);
  const __m256i halves = _mm256_shuffle_epi8(vector, _mm256_set_m128i(control, control));
  return _mm256_permute2x128_si256(halves, halves, 1);
}

/// vpshufb cannot cross the middle, so each half of the source is broadcast and shuffled on its
/// own.
class ByteShuffle {
 public:
  // These set the top bit of the other half's indices, which then select zero.
  explicit ByteShuffle(Vec<u8> control) : low_(control + u8{0x70}), high_(control - u8{0x10}) {}

  void operator()(std::byte* to, const std::byte* from) const {
    const auto pick = [](const std::byte* half, __m256i control) {
      return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(load_16(half)), control);
    };
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to),
                        _mm256_or_si256(pick(from, low_), pick(from + 16, high_)));
  }

 private:
  __m256i low_;
  __m256i high_;
};

inline void stream_store(std::byte* to, Vec<u8> vector) {
  _mm256_stream_si256(reinterpret_cast<__m256i*>(to), vector);
}

inline void stream_fence() { _mm_sfence(); }

}  // namespace lanewise::avx2
