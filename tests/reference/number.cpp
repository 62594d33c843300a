#include "reference/number.hpp"

#include <cmath>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <variant>

namespace lanewise::reference {
namespace {

/// A 16-bit float format, worked out from its definition and not by the library's conversions.
struct Half {
  static constexpr int sign = 0x8000;
  int fraction;

  int infinity() const { return (sign - 1) >> fraction << fraction; }

  /// Takes the pattern of infinity for one more number, which is how rounding sees it.
  double magnitude(int bits) const {
    const int bias = infinity() >> (fraction + 1);
    const int exponent = bits >> fraction;
    const int significand = bits % (1 << fraction) + (exponent == 0 ? 0 : 1 << fraction);
    return std::ldexp(significand, (exponent == 0 ? 1 : exponent) - bias - fraction);
  }

  double decode(int bits) const {
    const int rest = bits % sign;
    const double value = rest > infinity() ? NAN : rest == infinity() ? INFINITY : magnitude(rest);
    return bits >= sign ? -value : value;
  }

  int encode(Number value) const {
    return (std::signbit(value) ? sign : 0) + nearest(std::abs(value));
  }

  int nearest(Number value) const {
    if (std::isnan(value)) return infinity() + (1 << (fraction - 1));
    int below = 0;
    int above = infinity();
    while (above - below > 1) {
      const int middle = (below + above) / 2;
      (magnitude(middle) <= value ? below : above) = middle;
    }
    const Number halfway = (magnitude(below) + magnitude(above)) / 2;
    return value < halfway || (value == halfway && below % 2 == 0) ? below : above;
  }
};

/// Calls `visitor` with a zero of the type that stores the dtype.
template <class Visitor>
auto with_storage(DType dtype, Visitor visitor) {
  switch (dtype) {
    case DType::i8:
      return visitor(std::int8_t{});
    case DType::i16:
      return visitor(std::int16_t{});
    case DType::i32:
      return visitor(std::int32_t{});
    case DType::i64:
    case DType::time64:
      return visitor(std::int64_t{});
    case DType::boolean:
    case DType::u8:
      return visitor(std::uint8_t{});
    case DType::f16:
    case DType::bf16:
    case DType::u16:
      return visitor(std::uint16_t{});
    case DType::u32:
      return visitor(std::uint32_t{});
    case DType::u64:
      return visitor(std::uint64_t{});
    case DType::f32:
      return visitor(float{});
    case DType::f64:
      return visitor(double{});
    case DType::opaque:
      break;
  }
  throw std::logic_error("an opaque element is no number");
}

bool is_half(DType dtype) { return dtype == DType::f16 || dtype == DType::bf16; }

}  // namespace

bool is_float(DType dtype) { return is_half(dtype) || dtype == DType::f32 || dtype == DType::f64; }

int fraction_bits(DType dtype) {
  return dtype == DType::f16 ? 10 : dtype == DType::bf16 ? 7 : dtype == DType::f32 ? 23 : 52;
}

Number decode(DType dtype, const std::byte* element) {
  return with_storage(dtype, [&](auto stored) -> Number {
    std::memcpy(&stored, element, sizeof stored);
    if (is_half(dtype)) return Half{fraction_bits(dtype)}.decode(static_cast<int>(stored));
    if (dtype == DType::boolean) return stored != 0;
    return dtype == DType::time64 ? round_to(dtype, stored) : stored;
  });
}

void encode(DType dtype, Number value, std::byte* element) {
  if (is_half(dtype)) value = Half{fraction_bits(dtype)}.encode(value);
  if (dtype == DType::time64 && std::isnan(value)) value = time64::nat;
  with_storage(dtype, [&](auto stored) {
    using Limits = std::numeric_limits<decltype(stored)>;
    // A narrow `Number` rounds the greatest 64-bit integers up, out of their range.
    const bool is_greatest = Limits::is_integer && value >= static_cast<Number>(Limits::max());
    stored = is_greatest ? Limits::max() : static_cast<decltype(stored)>(value);
    std::memcpy(element, &stored, sizeof stored);
  });
}

std::int64_t saturated(Number value) {
  return value >= 0x1p63 ? INT64_MAX : static_cast<std::int64_t>(value);
}

Number to_number(const Scalar& scalar) {
  return std::visit([](auto value) -> Number { return value; }, scalar.value());
}

Number round_to(DType dtype, Number value) {
  if (dtype == DType::time64 && value == time64::nat) return NAN;
  if (!is_float(dtype)) return value;
  std::array<std::byte, sizeof(double)> element{};
  encode(dtype, value, element.data());
  return decode(dtype, element.data());
}

bool fits(DType dtype, Number value) {
  if (is_float(dtype)) return !std::isfinite(value) || std::isfinite(round_to(dtype, value));
  if (dtype == DType::opaque) return value == 0;
  if (dtype == DType::time64 && std::isnan(value)) return true;
  if (dtype == DType::boolean) return value == 0 || value == 1;
  return with_storage(dtype, [&](auto stored) {
    using Limits = std::numeric_limits<decltype(stored)>;
    const Number end = std::ldexp(Number{1}, Limits::digits);
    return value == std::floor(value) && value >= Limits::lowest() && value < end;
  });
}

}  // namespace lanewise::reference
