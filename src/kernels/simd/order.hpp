#pragma once

// Comparisons of every dtype. Values stay in unsigned lanes, so that selecting them keeps each bit.

#include "kernels/simd/words.hpp"

namespace lanewise::LANEWISE_TIER {

template <class U>
Vec<std::make_signed_t<U>> as_signed(Vec<U> x) {
  return xsimd::bitwise_cast<std::make_signed_t<U>>(x);
}

template <class U>
Bool<U> signed_less(Vec<U> a, Vec<U> b) {
  return xsimd::batch_bool_cast<U>(as_signed(a) < as_signed(b));
}

template <class U>
inline constexpr U sign_bit = U{1} << (8 * sizeof(U) - 1);

template <class U>
inline constexpr U magnitude_bits = sign_bit<U> - 1;

/// All ones in the lanes whose sign bit is set.
template <class U>
Vec<U> sign_of(Vec<U> x) {
  // A comparison would go through a mask register and back.
  if constexpr (has_mask_registers)
    return xsimd::bitwise_cast<U>(as_signed(x) >> (8 * sizeof(U) - 1));
  return xsimd::bitwise_cast(signed_less(x, Vec<U>(U{0})));
}

template <class T>
struct Order {
  using U = UintOf<T>;

  static Bool<U> less(Vec<U> a, Vec<U> b) {
    if constexpr (std::is_signed_v<T>) return signed_less(a, b);
    if constexpr (has_unsigned_compare) return a < b;
    return signed_less(a ^ sign_bit<U>, b ^ sign_bit<U>);
  }
  static Bool<U> equal(Vec<U> a, Vec<U> b) { return a == b; }
};

template <std::floating_point T>
struct Order<T> {
  using U = UintOf<T>;

  static Bool<U> less(Vec<U> a, Vec<U> b) { return bools(value(a) < value(b)); }
  static Bool<U> less_equal(Vec<U> a, Vec<U> b) { return bools(value(a) <= value(b)); }
  static Bool<U> equal(Vec<U> a, Vec<U> b) { return bools(value(a) == value(b)); }
  static Bool<U> is_number(Vec<U> x) { return equal(x, x); }

 private:
  static Vec<T> value(Vec<U> x) { return xsimd::bitwise_cast<T>(x); }
  static Bool<U> bools(Bool<T> x) { return xsimd::batch_bool_cast<U>(x); }
};

/// Halves are compared as integers, twice as many at a time as by way of f32.
template <u16 Infinity>
struct HalfOrder {
  using U = u16;

  static Bool<U> less(Vec<U> a, Vec<U> b) { return ordered(a, b) & signed_less(rank(a), rank(b)); }
  static Bool<U> less_equal(Vec<U> a, Vec<U> b) {
    return ordered(a, b) & ~signed_less(rank(b), rank(a));
  }
  static Bool<U> equal(Vec<U> a, Vec<U> b) { return is_number(a) & (rank(a) == rank(b)); }
  static Bool<U> is_number(Vec<U> x) { return signed_less(magnitude(x), Vec<U>(Infinity + 1)); }

 private:
  static Bool<U> ordered(Vec<U> a, Vec<U> b) { return is_number(a) & is_number(b); }
  static Vec<U> magnitude(Vec<U> x) { return x & magnitude_bits<U>; }
  /// Sign and magnitude as two's complement, in which both zeros are 0.
  static Vec<U> rank(Vec<U> x) { return (magnitude(x) ^ sign_of(x)) - sign_of(x); }
};

/// NaT is the lowest integer, so nothing is less than it as it is.
template <>
struct Order<time64> {
  using U = u64;

  static Bool<U> less(Vec<U> a, Vec<U> b) { return is_number(a) & signed_less(a, b); }
  static Bool<U> less_equal(Vec<U> a, Vec<U> b) { return is_number(a) & ~signed_less(b, a); }
  static Bool<U> equal(Vec<U> a, Vec<U> b) { return is_number(a) & (a == b); }
  static Bool<U> is_number(Vec<U> x) { return x != Vec<U>(sign_bit<U>); }
};

template <>
struct Order<float16> : HalfOrder<0x7c00> {};
template <>
struct Order<bfloat16> : HalfOrder<0x7f80> {};

}  // namespace lanewise::LANEWISE_TIER
