#pragma once

// vector_types.hpp has the contracts. Nothing here uses vpmaskmov, which may fault on masked lanes
// on some AMD processors, or pext and pdep, which only tune.cpp can tell to be fast.

#include <immintrin.h>

#include <xsimd/xsimd.hpp>

namespace lanewise::avx2 {
using Arch = xsimd::fma3<xsimd::avx2>;
}

#include "platform/compiler.hpp"
#include "shuffle_tables.hpp"
#include "vector_types.hpp"

namespace lanewise::avx2 {

inline constexpr bool has_half_lanes = true;
inline constexpr bool has_mask_registers = false;
inline constexpr bool has_movemask = true;
inline constexpr bool has_stream_stores = true;
inline constexpr bool has_unsigned_compare = false;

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

// A broadcast from a general register is the costly step, so the vectors of a word share theirs.
template <class U>
Bool<U> from_bits(Word word, Index first = 0) {
  struct OwnBit {
    static constexpr U get(std::size_t lane, std::size_t /*lanes*/) { return U{1} << lane % 8; }
  };
  struct OwnByte {
    static constexpr u8 get(std::size_t byte, std::size_t /*bytes*/) {
      return byte / sizeof(U) / 8;
    }
  };
  Vec<U> spread;
  Vec<U> own_bit = xsimd::make_batch_constant<U, OwnBit, Arch>().as_batch();
  if constexpr (sizeof(U) <= 2) {
    const Vec<u8> own_byte = xsimd::make_batch_constant<u8, OwnByte, Arch>().as_batch();
    spread = _mm256_shuffle_epi8(Vec<u64>(word), own_byte + static_cast<u8>(first / 8));
  } else {
    const auto within_lane = static_cast<int>(first % (8 * sizeof(U)));
    spread = static_cast<U>(word >> (first - within_lane));
    own_bit <<= within_lane;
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

template <int Times>
constexpr auto& repeat_bits = repeat_bits_by_table<Times>;

inline Vec<u64> sum_of_bytes(Vec<u8> bytes) { return _mm256_sad_epu8(bytes, Vec<u8>(u8{0})); }

inline Vec<u64> sum_of_bits(Vec<u8> bytes) {
  const __m128i counts = _mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4);
  const auto of_low_nibbles = [table = _mm256_set_m128i(counts, counts)](Vec<u8> x) {
    return Vec<u8>(_mm256_shuffle_epi8(table, x & u8{15}));
  };
  return sum_of_bytes(of_low_nibbles(bytes) + of_low_nibbles(_mm256_srli_epi16(bytes, 4)));
}

/// A row of a `nibble_table`, one nibble in the low bits of each dword.
inline __m256i dword_control(u32 nibbles) {
  return _mm256_srlv_epi32(Vec<u32>(nibbles), Vec<u32>(0, 4, 8, 12, 16, 20, 24, 28));
}

inline __m256i permute_dwords(__m256i vector, __m256i control) {
  // On Zen 3, vpermd from memory is a quarter slower than a load and vpermd.
  LANEWISE_LAUNDER("x", vector);
  return _mm256_permutevar8x32_epi32(vector, control);
}

/// Four groups of 8 bytes, from `group(0)` to `group(3)`. Broadcasts and blends spare the shuffle
/// port, which inserts would take.
__m256i load_groups(auto group) {
  const auto copies = [&](int k) {
    return _mm256_set1_epi64x(load_scalar<std::int64_t>(group(k)));
  };
  return _mm256_blend_epi32(_mm256_blend_epi32(copies(0), copies(1), 0b00001100),
                            _mm256_blend_epi32(copies(2), copies(3), 0b11000000), 0b11110000);
}

/// The rows of a table for 8 byte lanes, as the control of one shuffle of 32.
__m256i byte_control(const auto& table, Word bits) {
  constexpr u64 eights = 0x0808080808080808;
  const Vec<u64> rows = load_groups([&](int k) { return &table[bits >> 8 * k & 0xff]; });
  return rows | Vec<u64>(0, eights, 0, eights);
}

/// Packs each 8 bytes by table, then closes the gap in each 16, which leaves two stores to make.
inline void compress_store_bytes(std::byte* to, __m256i bytes, Word bits) {
  const __m256i groups = _mm256_shuffle_epi8(bytes, byte_control(compress_table<8, 1>, bits));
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

template <class U>
Vec<U> expand_load(const std::byte* from, Word bits, Vec<U> others) {
  if constexpr (sizeof(U) == 1) {
    const __m256i control = byte_control(expand_table<8, 1>, bits);
    const __m256i values =
        load_groups([&](int k) { return from + std::popcount(bits & ((Word{1} << 8 * k) - 1)); });
    return _mm256_blendv_epi8(_mm256_shuffle_epi8(values, control), others, control);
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

inline void stream_store(std::byte* to, Vec<u8> vector) {
  _mm256_stream_si256(reinterpret_cast<__m256i*>(to), vector);
}

inline void stream_fence() { _mm_sfence(); }

}  // namespace lanewise::avx2
