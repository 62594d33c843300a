#pragma once

// vector_types.hpp has the contracts.

#include <arm_neon.h>

#include <xsimd/xsimd.hpp>

// xsimd divides f32 by an estimated reciprocal, as 32-bit Arm must. That is not exact.
template <>
inline xsimd::batch<float, xsimd::neon64> xsimd::kernel::div<xsimd::neon64>(
    const batch<float, neon64>& lhs, const batch<float, neon64>& rhs,
    requires_arch<neon> /*arch*/) noexcept {
  return vdivq_f32(lhs, rhs);
}

namespace lanewise::neon {
using Arch = xsimd::neon64;
}

#include "shuffle_tables.hpp"
#include "vector_types.hpp"

namespace lanewise::neon {

inline constexpr bool has_half_lanes = true;
inline constexpr bool has_mask_registers = false;
inline constexpr bool has_movemask = false;
inline constexpr bool has_stream_stores = false;
inline constexpr bool has_unsigned_compare = true;

inline uint8x16_t load_16(const void* from) { return vld1q_u8(static_cast<const u8*>(from)); }
inline uint8x8_t load_8(const void* from) { return vld1_u8(static_cast<const u8*>(from)); }
inline void store_16(void* to, uint8x16_t bytes) { vst1q_u8(static_cast<u8*>(to), bytes); }
inline void store_8(void* to, uint8x8_t bytes) { vst1_u8(static_cast<u8*>(to), bytes); }

/// The bytes of a `Vec` or a `Bool`, and back.
inline uint8x16_t bytes_of(const auto& vector) { return reinterpret_cast<uint8x16_t>(vector.data); }

template <class To>
To from_bytes(uint8x16_t bytes) {
  return reinterpret_cast<typename To::register_type>(bytes);
}

inline Vec<u8> load_partial(const std::byte* from, Index bytes) {
  const WordPair pair = WordPair::load(from, bytes);
  return vcombine_u8(vcreate_u8(pair.low), vcreate_u8(pair.high));
}

inline void store_partial(std::byte* to, Vec<u8> vector, Index bytes) {
  std::bit_cast<WordPair>(vector.data).store(to, bytes);
}

inline uint8x16_t own_bit_of_byte() { return bytes_of(Vec<u64>(0x8040201008040201)); }

// NEON has no movemask: give each lane its bit, and add neighbours three times.
inline Word to_word(const WordBools& bools) {
  const auto weighted = [&](int i) { return vandq_u8(bools[i], own_bit_of_byte()); };
  const uint8x16_t nibbles =
      vpaddq_u8(vpaddq_u8(weighted(0), weighted(1)), vpaddq_u8(weighted(2), weighted(3)));
  return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(nibbles, nibbles)), 0);
}

// A broadcast from a general register is the costly step, so neighbouring vectors share theirs.
template <class U>
Bool<U> from_bits(Word word, Index first = 0) {
  const auto bits = static_cast<u16>(word >> (first & 48));
  const auto shift = static_cast<int>(first & 15);
  if constexpr (sizeof(U) == 1) {
    const Vec<u8> own_byte = bytes_of(Vec<u64>(0, 0x0101010101010101));
    return vtstq_u8(vqtbl1q_u8(bytes_of(Vec<u64>(word)), own_byte + static_cast<u8>(first / 8)),
                    own_bit_of_byte());
  } else if constexpr (sizeof(U) == 2) {
    return vtstq_u16(vdupq_n_u16(bits), uint16x8_t{1, 2, 4, 8, 16, 32, 64, 128} << shift);
  } else if constexpr (sizeof(U) == 4) {
    return vtstq_u32(vdupq_n_u32(bits), uint32x4_t{1, 2, 4, 8} << shift);
  } else {
    return vtstq_u64(vdupq_n_u64(bits), uint64x2_t{1, 2} << shift);
  }
}

// All the bytes of a condition are alike, so keeping the even ones halves it.
template <int Count>
uint8x16_t even_bytes(const auto* wide) {
  if constexpr (Count == 1) {
    return bytes_of(*wide);
  } else {
    return vuzp1q_u8(even_bytes<Count / 2>(wide), even_bytes<Count / 2>(wide + Count / 2));
  }
}

template <class U>
Bool<u8> narrow(const WideBools<U>& wide) {
  return even_bytes<sizeof(U)>(wide.data());
}

template <int Times>
constexpr auto& repeat_bits = repeat_bits_by_table<Times>;

inline Vec<u64> sum_of_bytes(Vec<u8> bytes) { return vpaddlq_u32(vpaddlq_u16(vpaddlq_u8(bytes))); }
inline Vec<u64> sum_of_bits(Vec<u8> bytes) { return sum_of_bytes(vcntq_u8(bytes)); }

// Byte lanes go 8 at a time, as a table for 16 would take a megabyte.
template <class U>
void compress_store(std::byte* to, Vec<U> vector, Word bits) {
  if constexpr (sizeof(U) == 1) {
    const auto& table = compress_table<8, 1>;
    store_8(to, vqtbl1_u8(vector, load_8(&table[bits & 0xff])));
    store_8(to + count_bits<8>(bits & 0xff),
            vtbl1_u8(vget_high_u8(vector), load_8(&table[bits >> 8])));
  } else {
    store_16(to, vqtbl1q_u8(bytes_of(vector), load_16(&compress_table<lanes<U>, sizeof(U)>[bits])));
  }
}

template <class U>
Vec<U> expand_load(const std::byte* from, Word bits, Vec<U> others) {
  if constexpr (sizeof(U) == 1) {
    const auto& table = expand_table<8, 1>;
    const std::byte* second = from + count_bits<8>(bits & 0xff);
    return vcombine_u8(vqtbx1_u8(vget_low_u8(others), load_16(from), load_8(&table[bits & 0xff])),
                       vtbx1_u8(vget_high_u8(others), load_8(second), load_8(&table[bits >> 8])));
  } else {
    const uint8x16_t control = load_16(&expand_table<lanes<U>, sizeof(U)>[bits]);
    return from_bytes<Vec<U>>(vqtbx1q_u8(bytes_of(others), load_16(from), control));
  }
}

template <class U>
Vec<U> reversed(Vec<U> vector) {
  return from_bytes<Vec<U>>(vqtbl1q_u8(bytes_of(vector), load_16(&reversal<16, sizeof(U)>)));
}

class ByteShuffle {
 public:
  explicit ByteShuffle(Vec<u8> control) : control_(control) {}

  void operator()(std::byte* to, const std::byte* from) const {
    store_16(to, vqtbl1q_u8(load_16(from), control_));
  }

 private:
  uint8x16_t control_;
};

inline Vec<float> load_f16(const std::byte* from) {
  return vcvt_f32_f16(vreinterpret_f16_u8(load_8(from)));
}

inline void store_f16(std::byte* to, Vec<float> vector) {
  store_8(to, vreinterpret_u8_f16(vcvt_f16_f32(vector)));
}

inline Vec<u32> load_u16(const std::byte* from) {
  return vmovl_u16(vreinterpret_u16_u8(load_8(from)));
}

inline void store_u16(std::byte* to, Vec<u32> vector) {
  store_8(to, vreinterpret_u8_u16(vmovn_u32(vector)));
}

inline Vec<float> at_least(Vec<float> x, Vec<float> floor) { return vmaxq_f32(x, floor); }
inline Vec<double> at_least(Vec<double> x, Vec<double> floor) { return vmaxq_f64(x, floor); }

// Arm's server cores notice runs of whole-line stores and stop allocating by themselves.
inline void stream_store(std::byte* to, Vec<u8> vector) { store_16(to, vector); }
inline void stream_fence() {}

}  // namespace lanewise::neon
