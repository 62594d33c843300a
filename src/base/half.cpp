// One value at a time, for scalars. The kernels convert arrays.

#include <algorithm>
#include <bit>
#include <cmath>

#include "lanewise/dtype.hpp"

namespace lanewise {
namespace {

template <int FractionBits>
std::uint16_t round_to_half(double value) {
  constexpr int bias = (1 << (14 - FractionBits)) - 1;
  constexpr std::uint64_t infinity = 0x7fff >> FractionBits << FractionBits;
  const auto bits = std::bit_cast<std::uint64_t>(value);
  const std::uint64_t sign = bits >> 63 << 15;
  const std::uint64_t fraction = bits << 12 >> 12;
  if (std::isnan(value)) {
    return sign | infinity | 1 << (FractionBits - 1) | fraction >> (52 - FractionBits);
  }

  // Below the lowest exponent, more bits are dropped instead.
  const int exponent = static_cast<int>(bits << 1 >> 53) - 1023 + bias;
  const int dropped = std::min(63, 52 - FractionBits + std::max(0, 1 - exponent));
  const std::uint64_t significand = fraction | std::uint64_t{1} << 52;
  const std::uint64_t to_even =
      (std::uint64_t{1} << (dropped - 1)) - 1 + (significand >> dropped & 1);
  // The leading bit adds 1 to the exponent, as does a carry out of the rounding.
  const std::uint64_t magnitude =
      (static_cast<std::uint64_t>(std::max(0, exponent - 1)) << FractionBits) +
      ((significand + to_even) >> dropped);
  return sign | std::min(magnitude, infinity);
}

}  // namespace

float16 float16::from(double value) noexcept { return {round_to_half<10>(value)}; }
bfloat16 bfloat16::from(double value) noexcept { return {round_to_half<7>(value)}; }

float16::operator float() const noexcept {
  const std::uint32_t sign = std::uint32_t{bits} >> 15 << 31;
  const std::uint32_t magnitude = bits & 0x7fffU;
  if (magnitude < 0x400) {
    return std::copysign(static_cast<float>(magnitude) * 0x1p-24F, std::bit_cast<float>(sign));
  }
  const std::uint32_t rebias = magnitude >= 0x7c00 ? 255 - 31 : 127 - 15;
  return std::bit_cast<float>(sign | ((magnitude << 13) + (rebias << 23)));
}

bfloat16::operator float() const noexcept {
  return std::bit_cast<float>(std::uint32_t{bits} << 16);
}

}  // namespace lanewise
