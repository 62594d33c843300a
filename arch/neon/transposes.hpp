#pragma once

// transpose_types.hpp has the contracts. A vector is one segment.

#include "transpose_types.hpp"

namespace lanewise::neon {

/// The intrinsics for lanes of `Size` bytes, under names that do not depend on the size.
template <Index Size>
struct Lanes;

#define LANEWISE_NEON_LANES(bits)                                             \
  template <>                                                                 \
  struct Lanes<(bits) / 8> {                                                  \
    using Lane = u##bits;                                                     \
    using Register = Vec<Lane>::register_type;                                \
    static auto zip1(Register a, Register b) { return vzip1q_u##bits(a, b); } \
    static auto zip2(Register a, Register b) { return vzip2q_u##bits(a, b); } \
    template <std::size_t Channels>                                           \
    static auto load(const Lane* from) {                                      \
      if constexpr (Channels == 2) return vld2q_u##bits(from);                \
      if constexpr (Channels == 3) return vld3q_u##bits(from);                \
      if constexpr (Channels == 4) return vld4q_u##bits(from);                \
    }                                                                         \
    template <std::size_t Channels>                                           \
    static void store(Lane* to, auto planes) {                                \
      if constexpr (Channels == 2) vst2q_u##bits(to, planes);                 \
      if constexpr (Channels == 3) vst3q_u##bits(to, planes);                 \
      if constexpr (Channels == 4) vst4q_u##bits(to, planes);                 \
    }                                                                         \
  };
LANEWISE_NEON_LANES(8)
LANEWISE_NEON_LANES(16)
LANEWISE_NEON_LANES(32)
LANEWISE_NEON_LANES(64)
#undef LANEWISE_NEON_LANES

template <Index Size>
Vectors<2> zip(Vec<u8> a, Vec<u8> b) {
  if constexpr (Size == segment_bytes) {
    return {a, b};
  } else {
    const auto x = reinterpret_cast<typename Lanes<Size>::Register>(a.data);
    const auto y = reinterpret_cast<typename Lanes<Size>::Register>(b.data);
    return {reinterpret_cast<uint8x16_t>(Lanes<Size>::zip1(x, y)),
            reinterpret_cast<uint8x16_t>(Lanes<Size>::zip2(x, y))};
  }
}

inline Vec<u8> load_segments(const std::byte* from, Index /*stride*/) { return load_16(from); }
inline void store_segments(std::byte* to, Index /*stride*/, Vec<u8> vector) {
  store_16(to, vector);
}

inline void store_three_quarters(std::byte* to, Vec<u8> vector) {
  store_8(to, vget_low_u8(vector));
  store_scalar(to + 8, vgetq_lane_u32(vreinterpretq_u32_u8(vector), 2));
}

inline Vec<u8> shuffle_segments(Vec<u8> vector, Vec<u8> control) {
  return vqtbl1q_u8(vector, control);
}

template <Index Size, std::size_t Channels>
void load_interleaved(const std::byte* from, Vectors<Channels>& planes) {
  using Lane = typename Lanes<Size>::Lane;
  const auto loaded = Lanes<Size>::template load<Channels>(reinterpret_cast<const Lane*>(from));
  unroll<Channels>([&](auto k) { planes[k] = reinterpret_cast<uint8x16_t>(loaded.val[k]); });
}

template <Index Size, std::size_t Channels>
void store_interleaved(std::byte* to, Vectors<Channels>& planes) {
  using Lane = typename Lanes<Size>::Lane;
  decltype(Lanes<Size>::template load<Channels>(nullptr)) registers;
  unroll<Channels>([&](auto k) {
    registers.val[k] = reinterpret_cast<typename Lanes<Size>::Register>(planes[k].data);
  });
  Lanes<Size>::template store<Channels>(reinterpret_cast<Lane*>(to), registers);
}

}  // namespace lanewise::neon
