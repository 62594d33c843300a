#pragma once

// Comparisons with a scalar. A test maps a vector to conditions, and says whether those are
// `inverted`: whether they hold for the elements that are not selected.

#include <limits>

#include "kernels/simd/order.hpp"

namespace lanewise::LANEWISE_TIER {

/// Tests any `Interval`, by its keys. It asks which lie outside, which spares AVX2 an inversion.
template <class U, bool Float>
class KeyTest {
 public:
  // Flipping the sign bit on both sides turns the unsigned comparison into a signed one.
  explicit KeyTest(Interval interval)
      : inverted(!interval.inverted),
        bias_(static_cast<U>(sign_bit<U> - interval.low)),
        limit_(static_cast<U>(interval.span ^ sign_bit<U>)) {}

  Bool<U> operator()(Vec<U> key) const {
    if constexpr (Float) key ^= sign_of(key) & magnitude_bits<U>;
    return signed_less(limit_, key + bias_);
  }

  bool inverted;

 private:
  Vec<U> bias_;
  Vec<U> limit_;
};

/// Tests an interval of floats that reaches to one infinity, as `x < bound` or `-x < bound`.
template <class T, class U = UintOf<T>>
class BoundTest {
 public:
  static bool takes(Interval interval) {
    constexpr U numbers = 2 * infinity + 1;  // the span of them all
    const auto span = static_cast<U>(interval.span);
    // Floats cannot tell the two zeros apart, and the span of all that lie below +0 is `infinity`.
    return !interval.inverted &&
           (starts_at_lowest(interval) || static_cast<U>(interval.low + span) == infinity) &&
           span < numbers && span != infinity && sees_subnormals();
  }

  explicit BoundTest(Interval interval)
      : flip_(starts_at_lowest(interval) ? U{0} : sign_bit<U>),
        bound_(bits_of_key(static_cast<U>(~infinity + interval.span + 1))) {}

  Bool<U> operator()(Vec<U> x) const { return Order<T>::less(x ^ flip_, bound_); }

  static constexpr bool inverted = false;

 private:
  static constexpr U infinity = std::bit_cast<U>(std::numeric_limits<T>::infinity());

  static bool starts_at_lowest(Interval interval) {
    return static_cast<U>(interval.low) == static_cast<U>(~infinity);
  }

  static U bits_of_key(U key) { return (key & sign_bit<U>) != 0 ? key ^ magnitude_bits<U> : key; }

  /// Keys give the same result in a thread that reads subnormals as zero. Floats do not.
  static bool sees_subnormals() {
    static const volatile T least = std::numeric_limits<T>::denorm_min();
    return least > 0;
  }

  Vec<U> flip_;
  Vec<U> bound_;
};

/// The type whose kernels serve for the intervals of T. Integers of either sign share theirs, and
/// so do the two halves.
template <class T>
using IntervalType = std::conditional_t<std::is_integral_v<T>, UintOf<T>,
                                        std::conditional_t<sizeof(T) == 2, float16, T>>;

/// Calls `loop(test)` with the cheapest test of an interval of T.
template <class T>
auto with_test(Interval interval, auto loop) {
  if constexpr (std::floating_point<T> && unrolled) {
    if (BoundTest<T>::takes(interval)) return loop(BoundTest<T>(interval));
  }
  return loop(KeyTest<UintOf<T>, is_float<T>>(interval));
}

/// The words of a test of `x`, as `MaskWords` gives those of a mask.
template <class U, class Test>
class TestedWords {
 public:
  TestedWords(Source x, Test test) : x_(x), test_(test) {}

  Word operator()(Index i, Whole left) const { return read(x_.at(i), left); }

  Word operator()(Index i, Index left) const {
    if constexpr (has_mask_registers) return read(x_.at(i), left) & low_bits(left);
    return tail(x_.at(i), test_, left);
  }

  /// The bits of one vector of `x`.
  Word bits_of(Vec<U> vector) const {
    return test_(vector).mask() ^ (test_.inverted ? low_bits(lanes<U>) : 0);
  }

 private:
  Word read(const std::byte* from, auto left) const {
    const auto test = [&](Index j) { return test_(load<U>(from + j * sizeof(U), left - j)); };
    return test_word<U>(test) ^ (test_.inverted ? all_set : 0);
  }

  [[gnu::noinline, gnu::flatten]] static Word tail(const std::byte* from, Test test, Index left) {
    Padded padded;
    const TestedWords words(padded.fill(from, left, word_bits, sizeof(U)), test);
    return words(0, Whole{}) & low_bits(left);
  }

  Source x_;
  Test test_;
};

}  // namespace lanewise::LANEWISE_TIER
