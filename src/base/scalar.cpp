#include "base/scalar.hpp"

#include <algorithm>
#include <cmath>

#include "platform/int128.hpp"

namespace lanewise::detail {
namespace {

/// Holds every int64 and every uint64, and a little more.
using Wide = Int128;

struct Range {
  Wide low;
  Wide high;
};

constexpr Range nothing{1, 0};

std::uint64_t sign_bit(ElementType type) { return std::uint64_t{1} << (8 * type.size() - 1); }

Range integer_range(ElementType type) {
  if (type == DType::boolean) return {0, 1};
  if (type == DType::time64) return {time64::nat + 1, INT64_MAX};
  const Wide half = sign_bit(type);
  const bool is_signed = type.dtype() >= DType::i8 && type.dtype() <= DType::i64;
  return is_signed ? Range{-half, half - 1} : Range{0, half + half - 1};
}

/// The integers that equal a scalar, which must not be NaN. The range runs from its ceiling to its
/// floor, so that it is empty for a fraction.
Range equal_integers(const Scalar& scalar) {
  if (const auto* value = std::get_if<std::int64_t>(&scalar.value())) return {*value, *value};
  if (const auto* value = std::get_if<std::uint64_t>(&scalar.value())) return {*value, *value};
  const double value = std::clamp(as_double(scalar), -0x1p65, 0x1p65);
  return {static_cast<Wide>(std::ceil(value)), static_cast<Wide>(std::floor(value))};
}

/// A double that rounds to a narrower float as the exact value would.
double before_narrowing(const Scalar& scalar) {
  const double nearest = as_double(scalar);
  if (std::holds_alternative<double>(scalar.value()) || std::abs(nearest) < 0x1p53) return nearest;
  // Rounding to odd, at a width that a double holds, keeps the second rounding right.
  const Wide exact = equal_integers(scalar).low;
  return static_cast<double>((exact & 0x7ff) == 0 ? exact : (exact & ~Wide{0x7ff}) | 0x800);
}

std::uint64_t float_bits(const Scalar& scalar, DType dtype) {
  if (dtype == DType::f64) return std::bit_cast<std::uint64_t>(as_double(scalar));
  const double value = before_narrowing(scalar);
  if (dtype == DType::f32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  return dtype == DType::f16 ? float16::from(value).bits : bfloat16::from(value).bits;
}

/// The keys, as `Interval` defines them, of the floats that equal the rounded scalar.
Range equal_float_keys(const Scalar& scalar, ElementType type) {
  const std::uint64_t bits = float_bits(scalar, type.dtype());
  const Wide magnitude = bits & ~sign_bit(type);
  if (magnitude == 0) return {-1, 0};
  const Wide key = (bits & sign_bit(type)) != 0 ? ~magnitude : magnitude;
  return {key, key};
}

/// Whether a scalar is NaN, or NaT against times.
bool is_missing(const Scalar& scalar, ElementType type) {
  if (std::isnan(as_double(scalar))) return true;
  return type == DType::time64 && equal_integers(scalar).low == time64::nat;
}

Range satisfying(Compare op, Range equal, Range all) {
  if (op == Compare::less) return {all.low, equal.low - 1};
  if (op == Compare::less_equal) return {all.low, equal.high};
  if (op == Compare::greater) return {equal.high + 1, all.high};
  if (op == Compare::greater_equal) return {equal.low, all.high};
  return equal;
}

Range common(Range a, Range b) { return {std::max(a.low, b.low), std::min(a.high, b.high)}; }

/// For `not_equal`, those that are equal.
[[gnu::always_inline]] inline Range keys_satisfying(Compare op, const Scalar& value,
                                                    ElementType type) {
  if (is_missing(value, type)) return nothing;
  const Wide infinity = infinity_of(type.dtype());
  const Range all = infinity != 0 ? Range{~infinity, infinity} : integer_range(type);
  return common(
      satisfying(op, infinity != 0 ? equal_float_keys(value, type) : equal_integers(value), all),
      all);
}

[[gnu::always_inline]] inline Interval to_interval(Range keys, ElementType type, bool inverted) {
  if (keys.low > keys.high) return {0, ~std::uint64_t{0}, !inverted};
  if (type == DType::boolean && keys.high == 1) keys.high = UINT8_MAX;  // any non-zero byte is 1
  return {static_cast<std::uint64_t>(keys.low), static_cast<std::uint64_t>(keys.high - keys.low),
          inverted};
}

}  // namespace

std::uint64_t infinity_of(DType dtype) {
  if (dtype == DType::f16) return 0x7c00;
  if (dtype == DType::bf16) return 0x7f80;
  if (dtype == DType::f32) return 0x7f800000;
  return dtype == DType::f64 ? 0x7ff0000000000000 : 0;
}

double as_double(const Scalar& scalar) {
  return std::visit([](auto value) { return static_cast<double>(value); }, scalar.value());
}

Interval interval_of(Compare op, const Scalar& value, ElementType type) {
  return to_interval(keys_satisfying(op, value, type), type, op == Compare::not_equal);
}

Interval interval_between(const Scalar& low, const Scalar& high, Closed closed, ElementType type) {
  using enum Compare;
  const bool has_low = closed == Closed::both || closed == Closed::left;
  const bool has_high = closed == Closed::both || closed == Closed::right;
  return to_interval(common(keys_satisfying(has_low ? greater_equal : greater, low, type),
                            keys_satisfying(has_high ? less_equal : less, high, type)),
                     type, false);
}

std::optional<std::uint64_t> limit_passed(const Scalar& value, ElementType type, bool upper) {
  if (is_missing(value, type)) return {};
  const Range all = integer_range(type);
  const Range equal = equal_integers(value);
  if (upper ? equal.low <= all.high : equal.high >= all.low) return {};
  return static_cast<std::uint64_t>(upper ? all.high : all.low);
}

std::uint64_t encode(const Check& check, Name name, const Scalar& value, ElementType type,
                     Overflow overflow) {
  if (type.dtype() == DType::opaque) {
    if (as_double(value) == 0) return 0;
    check.fail(name, {"is ", value, ", but for ", type, " needs to be 0 or a one-element array"});
  }
  if (const std::uint64_t infinity = infinity_of(type.dtype()); infinity != 0) {
    const std::uint64_t bits = float_bits(value, type.dtype());
    if ((bits & ~sign_bit(type)) == infinity && overflow == Overflow::error &&
        std::isfinite(as_double(value))) {
      check.fail(name, {"is ", value, ", which overflows ", type,
                        "; it needs to be nearer to 0, or an infinity"});
    }
    return bits;
  }
  if (type == DType::time64 && is_missing(value, type))
    return static_cast<std::uint64_t>(time64::nat);
  const Range all = integer_range(type);
  const Range equal = std::isnan(as_double(value)) ? nothing : equal_integers(value);
  if (equal.low != equal.high || equal.low < all.low || equal.low > all.high) {
    check.fail(name,
               {"is ", value, ", but for ", type, " needs to be an integer from ",
                static_cast<std::int64_t>(all.low), " to ", static_cast<std::uint64_t>(all.high)});
  }
  return static_cast<std::uint64_t>(equal.low);
}

}  // namespace lanewise::detail
