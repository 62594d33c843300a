#pragma once

// A tier's primitives.hpp names its xsimd architecture `Arch`, includes this file, and defines:
//
//   has_half_lanes                    whether it loads and stores f16 and bf16 as lanes of f32
//   has_mask_registers                whether loads and stores can leave out lanes at no cost
//   has_movemask                      whether one instruction turns conditions into bits
//   has_stream_stores                 whether `stream_store` differs from any other store
//   has_unsigned_compare              whether unsigned lanes compare in one instruction
//   load_partial(from, bytes)         fewer bytes than a vector, the rest zero
//   store_partial(to, vector, bytes)  its counterpart
//   to_word(bools)                    64 byte lanes as the bits of a word
//   from_bits<U>(word, first = 0)     a word's bits as lanes, from a multiple of the lanes on
//   narrow<U>(bools)                  sizeof(U) vectors of conditions as one vector of byte lanes
//   repeat_bits<Times>(word, k)       word k of those that hold each bit 2 or 3 times
//   sum_of_bytes(vector)              the sum of each 8 bytes
//   sum_of_bits(vector)               the set bits of each 8 bytes
//   compress_store(to, vector, bits)  the selected lanes, packed; may write a whole vector
//   expand_load(from, bits, others)   its inverse; may read a whole vector
//   reversed(vector)                  the lanes in the opposite order
//   ByteShuffle                       any permutation of a vector's bytes, from memory to memory
//   at_least(vector, floor)           the greater of two floats; a NaN in `vector` stays
//   stream_store(to, vector)          an aligned store past the caches
//   stream_fence()                    orders those stores before later ones
//
// A tier with half lanes defines these, and any other only declares them:
//
//   load_f16(from), load_u16(from)       as many as a vector has 32-bit lanes, widened
//   store_f16(to, x), store_u16(to, x)   their counterparts; floats round to nearest even
//
// With mask registers, the partial moves also take a whole vector's bytes, and a tier adds:
//
//   store_masked(to, vector, bits)       only the selected lanes
//   compress_vector(vector, bits)        `compress_store` to a register
//   expand_vector(vector, bits, others)  `expand_load` from a register

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <xsimd/xsimd.hpp>

namespace lanewise::LANEWISE_TIER {

using Index = std::int64_t;
using Word = std::uint64_t;
using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;

template <class T>
using Vec = xsimd::batch<T, Arch>;
template <class T>
using Bool = xsimd::batch_bool<T, Arch>;

template <class T>
inline constexpr Index lanes = Vec<T>::size;
inline constexpr Index vector_bytes = lanes<u8>;
inline constexpr Index word_bits = 64;

/// As many conditions as a vector has bytes.
template <class U>
using WideBools = std::array<Bool<U>, sizeof(U)>;
/// As many conditions as a word has bits.
using WordBools = std::array<Bool<u8>, word_bits / vector_bytes>;

template <class T>
T load_scalar(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store_scalar(void* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

/// The set bits of a word that has only `Width` of them, up to a vector's lanes.
template <int Width>
Index count_bits(Word bits) {
#ifdef __POPCNT__
  return std::popcount(bits);
#else
  // Arm counts bits in the vector unit, four instructions there and back. A table is one load.
  static constexpr auto counts = [] {
    std::array<u8, 256> table{};
    for (unsigned i = 0; i < table.size(); ++i) table[i] = static_cast<u8>(std::popcount(i));
    return table;
  }();
  static_assert(Width <= 16);
  return Width <= 8 ? counts[bits] : counts[bits & 0xff] + counts[bits >> 8];
#endif
}

/// `repeat_bits` for tiers that cannot count on pdep.
template <int Times>
Word repeat_bits_by_table(Word word, Index k) {
  static constexpr auto of_byte = [] {
    std::array<u32, 256> table{};
    for (u32 byte = 0; byte < table.size(); ++byte) {
      for (int bit = 0; bit < 8 * Times; ++bit) table[byte] |= (byte >> bit / Times & 1) << bit;
    }
    return table;
  }();
  Word repeats = 0;
#pragma GCC unroll 8
  for (Index byte = 0; byte < 8; ++byte) {
    const Index place = 8 * Times * byte - word_bits * k;
    if (place <= -8 * Times || place >= word_bits) continue;
    const Word part = of_byte[word >> 8 * byte & 0xff];
    repeats |= place < 0 ? part >> -place : part << place;
  }
  return repeats;
}

/// The first `count` bytes of a word, for `count` below 8.
inline Word load_short(const std::byte* from, Index count) {
  // Two loads that overlap cover every length between one power of two and the next.
  if (count >= 4) {
    return load_scalar<u32>(from) | Word{load_scalar<u32>(from + count - 4)} << 8 * (count - 4);
  }
  if (count >= 2) {
    return load_scalar<u16>(from) | Word{load_scalar<u16>(from + count - 2)} << 8 * (count - 2);
  }
  return count == 1 ? load_scalar<u8>(from) : 0;
}

inline void store_short(std::byte* to, Word word, Index count) {
  if (count >= 4) {
    store_scalar(to, static_cast<u32>(word));
    store_scalar(to + count - 4, static_cast<u32>(word >> 8 * (count - 4)));
  } else if (count >= 2) {
    store_scalar(to, static_cast<u16>(word));
    store_scalar(to + count - 2, static_cast<u16>(word >> 8 * (count - 2)));
  } else if (count == 1) {
    store_scalar(to, static_cast<u8>(word));
  }
}

/// The two halves of a 16-byte register, for tiers without masked loads and stores.
struct WordPair {
  Word low;
  Word high;

  /// For `count` below 16.
  static WordPair load(const std::byte* from, Index count) {
    if (count < 8) return {load_short(from, count), 0};
    return {load_scalar<Word>(from), load_short(from + 8, count - 8)};
  }

  void store(std::byte* to, Index count) const {
    if (count < 8) return store_short(to, low, count);
    store_scalar(to, low);
    store_short(to + 8, high, count - 8);
  }
};

}  // namespace lanewise::LANEWISE_TIER
