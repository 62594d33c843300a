#pragma once

// exp, log and sums, in f32 and f64. The losses need only part of each function's domain, which
// halves the work of xsimd's general ones.

#include <functional>
#include <limits>
#include <numbers>

#include "kernels/simd/vector.hpp"

namespace lanewise::LANEWISE_TIER {

template <class T>
inline constexpr T infinity = std::numeric_limits<T>::infinity();
template <class T>
inline constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;
template <class T>
inline constexpr int exponent_bias = std::numeric_limits<T>::max_exponent - 1;
/// From here to twice as much, a float's low bits are a whole number.
template <class T>
inline constexpr T integer_base = static_cast<T>(u64{1} << fraction_bits<T>);

/// `from_bits` for floats.
template <class T>
Bool<T> lanes_where(Word bits) {
  return xsimd::batch_bool_cast<T>(from_bits<UintOf<T>>(bits));
}

template <class T>
Vec<T> or_zero(Bool<T> kept, Vec<T> x) {
  // By way of integers, since xsimd spends two instructions on casting a float's conditions.
  return x & xsimd::bitwise_cast<T>(xsimd::bitwise_cast(xsimd::batch_bool_cast<UintOf<T>>(kept)));
}

// These let a formula take single floats as well as vectors.

template <std::floating_point T>
T or_zero(bool kept, T x) {
  return kept ? x : 0;
}

template <std::floating_point T>
T at_least(T x, T floor) {
  return floor > x ? floor : x;
}

/// On a single float, `fma` may be a slow call.
template <class V>
V multiply_add(V a, V b, V c) {
  if constexpr (std::is_floating_point_v<V>) return a * b + c;
  return xsimd::fma(a, b, c);
}

/// Vectors that go through the same steps side by side. One alone waits on each of its results, and
/// the processor does not look far enough ahead to find the next.
template <class T, std::size_t Count>
using Several = std::array<Vec<T>, Count>;

/// Combines them in pairs, and those in pairs again.
template <class T, std::size_t Count>
Vec<T> fold(const Several<T, Count>& x, auto combine) {
  if constexpr (Count == 1) {
    return x[0];
  } else {
    return fold<T>(array_of<Count / 2>([&](Index k) { return combine(x[k], x[k + Count / 2]); }),
                   combine);
  }
}

template <class T, std::size_t Count>
Vec<T> sum_of(const Several<T, Count>& x) {
  return fold<T>(x, std::plus<>{});
}

/// The constant term comes first.
template <class T, std::size_t Count, std::size_t Terms>
Several<T, Count> polynomial(const Several<T, Count>& x, const std::array<T, Terms>& terms) {
  auto y = array_of<Count>([&](Index /*k*/) { return Vec<T>(terms.back()); });
#pragma GCC unroll 16
  for (Index i = Index{Terms} - 2; i >= 0; --i) {
    y = array_of<Count>([&](Index k) { return xsimd::fma(y[k], x[k], Vec<T>(terms[i])); });
  }
  return y;
}

/// 2^x from -1/2 to 1/2, and exactly 1 at 0.
template <class T>
consteval auto exp2_terms() {
  if constexpr (sizeof(T) == 4) {
    // The least relative error of this degree: 9.2e-8.
    return std::array{1.F, 0.693147F, 0.24022242F, 0.055507336F, 0.009671513F, 0.0013264727F};
  } else {
    std::array<T, 13> taylor{1};
    for (std::size_t i = 1; i < taylor.size(); ++i)
      taylor[i] = taylor[i - 1] * std::numbers::ln2 / i;
    return taylor;
  }
}

/// The constants of e^(rate x), for a positive rate.
template <class T>
struct ExpRate {
  explicit ExpRate(double rate = 1)
      : log2e(static_cast<T>(std::numbers::log2e * rate)),
        underflow(static_cast<T>(-exponent_bias<T> * std::numbers::ln2 / rate)) {}

  Vec<T> log2e;
  Vec<T> underflow;
};

/// e^(rate x) as `power` times 2^`rest`, with a whole power of 2 and a rest from -1/2 to 1/2.
template <class T, std::size_t Count>
struct ReducedExp {
  ReducedExp(Several<T, Count> x, const ExpRate<T>& rate) {
    const Vec<T> log2e = rate.log2e;
    const Vec<T> underflow = rate.underflow;
    // Adding this rounds to a whole power of 2, and leaves its exponent field in the low bits.
    const Vec<T> rounder(integer_base<T> + exponent_bias<T>);

    x = array_of<Count>([&](Index k) { return at_least(x[k], underflow); });
    whole = array_of<Count>([&](Index k) { return xsimd::fma(x[k], log2e, rounder); });
    rest = array_of<Count>([&](Index k) { return xsimd::fma(x[k], log2e, rounder - whole[k]); });
  }

  Vec<T> power(Index k) const {
    return xsimd::bitwise_cast<T>(xsimd::bitwise_cast<UintOf<T>>(whole[k]) << fraction_bits<T>);
  }

  Several<T, Count> whole;
  Several<T, Count> rest;
};

/// e^(rate x) for x <= 0 or NaN. Below the normal numbers it soon becomes exactly 0.
template <class T, std::size_t Count>
Several<T, Count> exp_nonpositive(Several<T, Count> x, const ExpRate<T>& rate = ExpRate<T>()) {
  static constexpr auto terms = exp2_terms<T>();
  const ReducedExp<T, Count> reduced(x, rate);
  x = polynomial<T>(reduced.rest, terms);
  return array_of<Count>([&](Index k) { return x[k] * reduced.power(k); });
}

/// e^x for any x. It is +inf from 0.35 below where the exact value overflows.
template <class T>
Vec<T> exp_any(Vec<T> x) {
  const Vec<T> overflow(static_cast<T>((exponent_bias<T> + 1) * std::numbers::ln2));
  return exp_nonpositive<T, 1>({-at_least(-x, -overflow)})[0];
}

/// e^(rate x) - 1 for x <= 0 or NaN, with a small relative error near 0 too.
template <class T, std::size_t Count>
Several<T, Count> expm1_nonpositive(Several<T, Count> x, const ExpRate<T>& rate) {
  static constexpr auto terms = [] {
    std::array<T, sizeof(T) == 4 ? 7 : 13> taylor{};  // of (2^x - 1) / x
    double term = 1;
    for (std::size_t i = 0; i < taylor.size(); ++i) {
      taylor[i] = static_cast<T>(term *= std::numbers::ln2 / static_cast<double>(i + 1));
    }
    return taylor;
  }();
  const ReducedExp<T, Count> reduced(x, rate);
  x = polynomial<T>(reduced.rest, terms);
  return array_of<Count>([&](Index k) {
    return xsimd::fma(x[k] * reduced.rest[k], reduced.power(k), reduced.power(k) - T{1});
  });
}

/// log((1 + s) / (1 - s)) / s, as a series in s^2.
template <class T, std::size_t Count>
consteval auto log_terms() {
  std::array<T, Count> taylor{};
  for (std::size_t i = 0; i < taylor.size(); ++i) taylor[i] = T{2} / (2 * i + 1);
  return taylor;
}

/// log x from +0 to 2^90, subnormals included. For 0 it gives some number below -100.
template <class V, class T = xsimd::scalar_type_t<V>>
V log_finite(V x) {
  using U = UintOf<T>;
  constexpr auto terms = log_terms < T, sizeof(T) == 4 ? 5 : 10 > ();  // for |s| up to 0.172
  constexpr int lift = sizeof(T) == 4 ? 32 : 64;  // makes every subnormal normal
  constexpr T lift_factor = sizeof(T) == 4 ? 0x1p32 : 0x1p64;
  constexpr U low_end = std::bit_cast<U>(std::numbers::sqrt2_v<T> / 2);

  // x = 2^exponent * m, with m from sqrt(1/2) to sqrt(2).
  const auto bits = xsimd::bitwise_cast<U>(x * lift_factor) + (std::bit_cast<U>(T{1}) - low_end);
  const V m = xsimd::bitwise_cast<T>((bits & ((U{1} << fraction_bits<T>)-1)) + low_end);
  const V exponent =
      xsimd::bitwise_cast<T>(bits >> fraction_bits<T> | std::bit_cast<U>(integer_base<T>)) -
      (integer_base<T> + exponent_bias<T> + lift);
  const V s = (m - T{1}) / (m + T{1});
  V series(terms.back());
#pragma GCC unroll 16
  for (Index i = std::ssize(terms) - 2; i >= 0; --i)
    series = multiply_add(series, s * s, V(terms[i]));
  return multiply_add(s, series, exponent * std::numbers::ln2_v<T>);
}

inline constexpr Index steps_in_span = 16;

/// Calls `span(begin, end, add)` for every few `Step`s of `n` elements, and sums the vectors that
/// it passes to `add`. Each span empties the lanes into a double, so that they swallow no small
/// terms.
template <class T, Index Step>
double sum_in_spans(Index n, auto span) {
  constexpr Index length = steps_in_span * Step;
  double total = 0;
  for (Index begin = 0; begin < n; begin += length) {
    Vec<T> sum(T{0});
    span(begin, std::min(n, begin + length), [&](Vec<T> terms) { sum += terms; });
    total += xsimd::reduce_add(sum);
  }
  return total;
}

/// Sums the vectors that `step(i, left)` returns for every `Step` elements of `n`.
template <class T, Index Step>
double sum_steps(Index n, auto step) {
  return sum_in_spans<T, Step>(n, [&](Index begin, Index end, auto add) {
    for_each_step<Step>(end - begin, [&](Index i, auto left) { add(step(begin + i, left)); });
  });
}

}  // namespace lanewise::LANEWISE_TIER
