#pragma once

// Reading single elements of arrays of integers, such as labels and lengths, at any alignment.

#include <utility>

#include "base/index.hpp"
#include "lanewise/operand.hpp"

namespace lanewise::detail {

constexpr bool is_integer_dtype(DType dtype) { return dtype >= DType::i8 && dtype <= DType::u64; }

/// Calls `visit` with a zero of the C++ type of an integer dtype.
[[gnu::always_inline]] inline auto with_integer_type(DType dtype, auto visit) {
  if (dtype == DType::i64) return visit(std::int64_t{});
  if (dtype == DType::i32) return visit(std::int32_t{});
  if (dtype == DType::i16) return visit(std::int16_t{});
  if (dtype == DType::i8) return visit(std::int8_t{});
  if (dtype == DType::u64) return visit(std::uint64_t{});
  if (dtype == DType::u32) return visit(std::uint32_t{});
  if (dtype == DType::u16) return visit(std::uint16_t{});
  return visit(std::uint8_t{});
}

/// A u64 that is too large reads as the highest `Index`.
template <class Int>
Index read_saturated(const std::byte* element) {
  Int value;
  std::memcpy(&value, element, sizeof value);
  return std::cmp_greater(value, INT64_MAX) ? INT64_MAX : static_cast<Index>(value);
}

inline Index read_saturated(const std::byte* element, DType dtype) {
  return with_integer_type(dtype, [&]<class Int>(Int) { return read_saturated<Int>(element); });
}

/// For messages.
inline Scalar read_exact(const std::byte* element, DType dtype) {
  return with_integer_type(dtype, [&](auto value) -> Scalar {
    std::memcpy(&value, element, sizeof value);
    return value;
  });
}

/// The highest value of an integer dtype, or of `Index` if that is less.
inline Index highest_of(ElementType type) {
  const int sign_bits = type.dtype() <= DType::i64 || type.size() == 8 ? 1 : 0;
  return static_cast<Index>(UINT64_MAX >> (64 - 8 * type.size() + sign_bits));
}

}  // namespace lanewise::detail
