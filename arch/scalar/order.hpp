#pragma once

// Comparisons of single elements of every dtype.

#include "loops.hpp"

namespace lanewise::scalar {

/// Halves and times travel as their bits.
template <class T>
using ValueOf = std::conditional_t<std::is_arithmetic_v<T>, T,
                                   std::conditional_t<sizeof(T) == 2, u16, std::int64_t>>;

template <class T>
struct ElementOrder {
  static bool less(T a, T b) { return a < b; }
  static bool less_equal(T a, T b) { return a <= b; }
  static bool equal(T a, T b) { return a == b; }
  static bool is_number(T x) { return equal(x, x); }
};

template <>
struct ElementOrder<time64> {
  static bool less(std::int64_t a, std::int64_t b) { return is_number(a) && a < b; }
  static bool less_equal(std::int64_t a, std::int64_t b) { return is_number(a) && a <= b; }
  static bool equal(std::int64_t a, std::int64_t b) { return is_number(a) && a == b; }
  static bool is_number(std::int64_t x) { return x != time64::nat; }
};

template <std::int16_t Infinity>
struct HalfElementOrder {
  static bool less(u16 a, u16 b) { return both(ordered(a, b), rank(a) < rank(b)); }
  static bool less_equal(u16 a, u16 b) { return both(ordered(a, b), rank(a) <= rank(b)); }
  static bool equal(u16 a, u16 b) { return both(is_number(a), rank(a) == rank(b)); }
  static bool is_number(u16 x) { return magnitude(x) <= Infinity; }

 private:
  /// `&&` without its branch.
  static bool both(bool a, bool b) { return a & b; }
  static bool ordered(u16 a, u16 b) { return std::max(magnitude(a), magnitude(b)) <= Infinity; }
  static std::int16_t magnitude(u16 x) { return static_cast<std::int16_t>(x & 0x7fff); }

  /// Sign and magnitude as two's complement, in which both zeros are 0.
  static std::int16_t rank(u16 x) {
    const int sign = static_cast<std::int16_t>(x) >> 15;
    return static_cast<std::int16_t>((magnitude(x) ^ sign) - sign);
  }
};

template <>
struct ElementOrder<float16> : HalfElementOrder<0x7c00> {};
template <>
struct ElementOrder<bfloat16> : HalfElementOrder<0x7f80> {};

}  // namespace lanewise::scalar
