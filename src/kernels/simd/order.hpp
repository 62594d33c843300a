#pragma once

// Comparisons of every dtype. Values stay in unsigned lanes, so that selecting them keeps each bit.

#include "kernels/simd/padded.hpp"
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
  return xsimd::bitwise_cast(signed_less(x, Vec<U>(U{0})));
}

template <class T>
struct Order {
  using U = UintOf<T>;

  static Bool<U> less(Vec<U> a, Vec<U> b) {
    // AVX2 compares only signed lanes.
    if constexpr (std::is_unsigned_v<T>) return signed_less(a ^ sign_bit<U>, b ^ sign_bit<U>);
    return signed_less(a, b);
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

template <>
struct Order<float16> : HalfOrder<0x7c00> {};
template <>
struct Order<bfloat16> : HalfOrder<0x7f80> {};

/// Tests which elements lie outside an `Interval`, its `inverted` aside. Asking which lie inside
/// would cost AVX2 an inversion.
template <class U, bool Float>
class Outside {
 public:
  // Flipping the sign bit on both sides turns the unsigned comparison into a signed one.
  explicit Outside(Interval interval)
      : bias_(static_cast<U>(sign_bit<U> - interval.low)),
        limit_(static_cast<U>(interval.span ^ sign_bit<U>)) {}

  /// The test of the vectors from `first` on.
  auto from(const std::byte* first) const {
    return [this, first](Index j) {
      Vec<U> key = load<U>(first + j * sizeof(U));
      if constexpr (Float) key ^= sign_of(key) & magnitude_bits<U>;
      return signed_less(limit_, key + bias_);
    };
  }

 private:
  Vec<U> bias_;
  Vec<U> limit_;
};

/// The words of a comparison of `x` with an interval, as `MaskWords` gives those of a mask.
template <class U, bool Float>
class IntervalWords {
 public:
  IntervalWords(Source x, Interval interval) : outside_(interval), x_(x), interval_(interval) {}

  Word operator()(Index i, Whole /*left*/) const {
    return test_word<U>(outside_.from(x_.at(i))) ^ (interval_.inverted ? 0 : all_set);
  }

  Word operator()(Index i, Index left) const { return tail(x_.at(i), interval_, left); }

 private:
  [[gnu::noinline, gnu::flatten]] static Word tail(const std::byte* from, Interval interval,
                                                   Index left) {
    Padded padded;
    const IntervalWords words(padded.fill(from, left, word_bits, sizeof(U)), interval);
    return words(0, Whole{}) & low_bits(left);
  }

  Outside<U, Float> outside_;
  Source x_;
  Interval interval_;
};

}  // namespace lanewise::LANEWISE_TIER
