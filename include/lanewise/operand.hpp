#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <variant>

#include "lanewise/dtype.hpp"
#include "lanewise/view.hpp"

namespace lanewise {

/// A number, held exactly as an int64, a uint64 or a double.
///
/// Against a float array it is rounded to that type. An integer array is compared with its exact
/// value: `u8 < 300` holds everywhere, and `i32 < 2.5` means `<= 2`. Against times it counts ticks,
/// and a NaN is NaT.
class Scalar {
 public:
  using Value = std::variant<std::int64_t, std::uint64_t, double>;

  template <std::integral Int>
  constexpr Scalar(Int value) noexcept : value_(widen(value)) {}
  constexpr Scalar(double value) noexcept : value_(value) {}
  Scalar(float16 value) noexcept : Scalar(static_cast<float>(value)) {}
  Scalar(bfloat16 value) noexcept : Scalar(static_cast<float>(value)) {}
  constexpr Scalar(time64 value) noexcept : value_(value.ticks) {}

  constexpr const Value& value() const noexcept { return value_; }

 private:
  template <class Int>
  static constexpr auto widen(Int value) noexcept {
    if constexpr (std::is_same_v<Int, char>) {
      return std::uint64_t{static_cast<unsigned char>(value)};
    } else {
      return std::conditional_t<std::is_signed_v<Int>, std::int64_t, std::uint64_t>{value};
    }
  }

  Value value_;
};

/// An argument that may be an array or a scalar.
///
/// A scalar that gets written (a fill, a side of `where`) is rounded to a float dtype, and is an
/// error only if a finite value would become infinite. It must fit an integer dtype exactly. For
/// opaque elements give a one-element view, or 0 for zero bytes.
class Operand {
 public:
  Operand(const View& view) noexcept : view_(view) {}

  template <detail::ReadableRange Range>
  Operand(const Range& range) : view_(range) {}

  template <std::convertible_to<Scalar> Number>
  Operand(Number scalar) noexcept : scalar_(scalar), is_scalar_(true) {}

 private:
  friend detail::Access;

  View view_;
  Scalar scalar_ = 0;
  bool is_scalar_ = false;
};

}  // namespace lanewise
