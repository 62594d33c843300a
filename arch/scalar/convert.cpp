// Stands in for kernels/losses/convert.cpp.

#include "loops.hpp"

namespace lanewise::scalar {
namespace {

constexpr u32 f32_infinity = 0x7f800000;
/// What the exponent field of an f32 has more than that of an equal f16.
constexpr u32 f16_rebias = (127 - 15) << 23;

/// For magnitudes, since every instruction set compares signed lanes.
bool is_below(u32 a, u32 b) { return static_cast<std::int32_t>(a) < static_cast<std::int32_t>(b); }

/// Drops `Count` bits, rounding to nearest even.
template <int Count>
u32 round_off(u32 bits) {
  return (bits + ((1U << (Count - 1)) - 1) + (bits >> Count & 1)) >> Count;
}

u32 widen_f16(u16 half) {
  const u32 magnitude = half & 0x7fffU;
  const u32 normal = (magnitude << 13) + f16_rebias;
  const float subnormal = static_cast<float>(static_cast<std::int32_t>(magnitude)) * 0x1p-24F;
  u32 bits = blend<u32>(is_below(magnitude, 0x400), std::bit_cast<u32>(subnormal), normal);
  bits |= blend<u32>(is_below(magnitude, 0x7c00), 0, f32_infinity);
  return bits | (half & 0x8000U) << 16;
}

u16 round_to_f16(u32 bits) {
  const u32 magnitude = bits & 0x7fffffff;
  // Beside 1/2, the last place of an f32 is that of a subnormal f16, so the addition rounds.
  const u32 subnormal =
      std::bit_cast<u32>(std::bit_cast<float>(magnitude) + 0.5F) - std::bit_cast<u32>(0.5F);
  u32 half = round_off<13>(magnitude - f16_rebias);
  half = blend<u32>(is_below(magnitude, std::bit_cast<u32>(0x1p-14F)), subnormal, half);
  half = blend<u32>(is_below(magnitude, std::bit_cast<u32>(0x1p16F)), half, 0x7c00);
  half |= blend<u32>(is_below(f32_infinity, magnitude), 0x200 | (magnitude >> 13 & 0x3ff), 0);
  return static_cast<u16>(half | (bits >> 16 & 0x8000));
}

u32 widen_bf16(u16 half) { return u32{half} << 16; }

u16 round_to_bf16(u32 bits) {
  // Rounding could carry a NaN's payload into the sign, or leave nothing of it.
  const bool is_nan = is_below(f32_infinity, bits & 0x7fffffff);
  return static_cast<u16>(blend<u32>(is_nan, bits >> 16 | 0x40, round_off<16>(bits)));
}

double widen_f32(float value) { return value; }
float round_to_f32(double value) { return static_cast<float>(value); }

template <class From, auto Convert>
[[gnu::flatten]] void convert(const std::byte* from, Index n, std::byte* to) {
  for_each_lane(n, [&](Index j) { set_element(to, j, Convert(element<From>(from, j))); });
}

}  // namespace

constinit const slot::f16_to_f32 generic::f16_to_f32 = convert<u16, widen_f16>;
constinit const slot::bf16_to_f32 generic::bf16_to_f32 = convert<u16, widen_bf16>;
constinit const slot::f64_to_f32 generic::f64_to_f32 = convert<double, round_to_f32>;
constinit const slot::f32_to_f16 generic::f32_to_f16 = convert<u32, round_to_f16>;
constinit const slot::f32_to_bf16 generic::f32_to_bf16 = convert<u32, round_to_bf16>;
constinit const slot::f32_to_f64 generic::f32_to_f64 = convert<float, widen_f32>;

}  // namespace lanewise::scalar
