#pragma once

// The portable tier: a "vector" is 8 bytes of ordinary variables. vector_types.hpp has the
// contracts.

#define XSIMD_WITH_EMULATED 1
#include <atomic>
#include <xsimd/xsimd.hpp>

namespace lanewise::scalar {
using Arch = xsimd::emulated<64>;
}

#include "platform/compiler.hpp"
#include "vector_types.hpp"

namespace lanewise::scalar {

inline constexpr bool has_half_lanes = false;
inline constexpr bool has_mask_registers = false;
inline constexpr bool has_movemask = false;
inline constexpr bool has_stream_stores = false;
inline constexpr bool has_unsigned_compare = true;

inline Vec<u8> load_partial(const std::byte* from, Index bytes) {
  return std::bit_cast<std::array<u8, 8>>(load_short(from, bytes));
}

inline void store_partial(std::byte* to, Vec<u8> vector, Index bytes) {
  store_short(to, std::bit_cast<Word>(vector.data), bytes);
}

inline Word to_word(const WordBools& bools) {
  Word word = 0;
  for (int i = 0; i < 8; ++i) {
    // The product gathers the low bit of each byte in its top byte.
    word |= std::bit_cast<Word>(bools[i].data) * 0x0102040810204080 >> 56 << 8 * i;
  }
  return word;
}

template <class U>
Bool<U> from_bits(Word word, Index first = 0) {
  Bool<U> bools;
  for (int i = 0; i < lanes<U>; ++i) bools.data[i] = word >> first >> i & 1;
  return bools;
}

template <class U>
Bool<u8> narrow(const WideBools<U>& wide) {
  Bool<u8> bools;
  for (int i = 0; i < vector_bytes; ++i) bools.data[i] = wide[i / lanes<U>].data[i % lanes<U>];
  return bools;
}

template <int Times>
constexpr auto& repeat_bits = repeat_bits_by_table<Times>;

inline Vec<u64> sum_of_bytes(Vec<u8> bytes) {
  constexpr Word even = 0x00ff00ff00ff00ff;
  const auto word = std::bit_cast<Word>(bytes.data);
  return ((word & even) + (word >> 8 & even)) * 0x0001000100010001 >> 48;
}

// Without an instruction for it, std::popcount is a call into the compiler's library.
inline Vec<u64> sum_of_bits(Vec<u8> bytes) {
  auto word = std::bit_cast<Word>(bytes.data);
  word -= word >> 1 & 0x5555555555555555;
  word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
  return ((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56;
}

template <class U>
void compress_store(std::byte* to, Vec<U> vector, Word bits) {
  for (int i = 0; i < lanes<U>; ++i) {
    store_scalar(to, vector.data[i]);
    to += (bits >> i & 1) * sizeof(U);
  }
}

template <class U>
Vec<U> expand_load(const std::byte* from, Word bits, Vec<U> others) {
  for (int i = 0; i < lanes<U>; ++i) {
    const Word bit = bits >> i & 1;
    others.data[i] ^= (others.data[i] ^ load_scalar<U>(from)) & -bit;
    from += bit * sizeof(U);
  }
  return others;
}

template <class U>
Vec<U> reversed(Vec<U> vector) {
  Vec<U> result;
  for (int i = 0; i < lanes<U>; ++i) result.data[i] = vector.data[lanes<U> - 1 - i];
  return result;
}

template <>
inline Vec<u8> reversed(Vec<u8> vector) {
  return std::bit_cast<std::array<u8, 8>>(byte_swapped(std::bit_cast<Word>(vector.data)));
}

class ByteShuffle {
 public:
  explicit ByteShuffle(Vec<u8> control) : control_(control) {}

  void operator()(std::byte* to, const std::byte* from) const {
    for (int i = 0; i < vector_bytes; ++i) to[i] = from[control_.data[i]];
  }

 private:
  Vec<u8> control_;
};

template <class T>
Vec<T> at_least(Vec<T> x, Vec<T> floor) {
  for (int i = 0; i < lanes<T>; ++i) {
    x.data[i] = floor.data[i] > x.data[i] ? floor.data[i] : x.data[i];
  }
  return x;
}

// Only declared, for templates that name them. This tier converts halves a tile at a time.
Vec<float> load_f16(const std::byte* from);
Vec<u32> load_u16(const std::byte* from);
void store_f16(std::byte* to, Vec<float> vector);
void store_u16(std::byte* to, Vec<u32> vector);

inline void stream_store(std::byte* to, Vec<u8> vector) { store_scalar(to, vector.data); }
// A call that began on another tier may end on this one.
inline void stream_fence() { std::atomic_thread_fence(std::memory_order_seq_cst); }

}  // namespace lanewise::scalar
