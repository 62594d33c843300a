#pragma once

// The losses of an input against a target, on vectors. Those that the scalar tier replaces take
// single floats too.

#include "kernels/simd/math.hpp"

namespace lanewise::LANEWISE_TIER {

/// A loss, and its derivative by the input.
template <class V>
struct Terms {
  V loss;
  V slope;
};

template <class V>
Terms<V> mse_terms(V x, V target, V /*parameter*/) {
  const V error = x - target;
  return {error * error, error + error};
}

template <class V>
Terms<V> l1_terms(V x, V target, V /*parameter*/) {
  const V error = x - target;
  const V distance = xsimd::abs(error);
  return {distance, or_zero(distance > V(0), xsimd::copysign(V(1), error))};
}

template <class V>
Terms<V> smooth_l1_terms(V x, V target, V beta) {
  const V error = x - target;
  const V distance = xsimd::abs(error);
  const V ratio = error / beta;
  return {xsimd::select(distance >= beta, distance - beta * V(0.5), error * V(0.5) * ratio),
          xsimd::select(distance >= beta, xsimd::copysign(V(1), error), ratio)};
}

template <class V>
Terms<V> bce_terms(V x, V target, V /*parameter*/) {
  const V lowest_log(-100);
  const V lowest_variance(1e-12F);  // PyTorch's is a float in f64 too
  const V complement = V(1) - x;
  const V rounded_away = (V(1) - complement) - x;
  const V log_x = at_least(log_finite(xsimd::abs(x)), lowest_log);  // x may be -0
  const V log_complement = at_least(log_finite(complement) + rounded_away, lowest_log);
  return {(target - V(1)) * log_complement - target * log_x,
          (x - target) / at_least(complement * x, lowest_variance)};
}

template <class V, class T = typename V::value_type>
Terms<V> bce_with_logits_terms(V x, V target, V pos_weight) {
  // With e = exp(-|x|), log(1 + e) is a series in s = e / (2 + e), which is at most 1/3.
  static constexpr auto terms = log_terms < T, sizeof(T) == 4 ? 7 : 16 > ();
  const V e = exp_nonpositive<T, 1>({-xsimd::abs(x)})[0];
  const V inverse = T{1} / ((e + T{1}) * (e + T{2}));  // one division serves both quotients
  const V s = e * (e + T{1}) * inverse;
  const V log = s * polynomial<T, 1>({s * s}, terms)[0];
  const V likely = (e + T{2}) * inverse;  // the sigmoid of |x|
  const V unlikely = e * likely;

  // Each side is summed by itself, so that a confident and right x cancels nothing.
  const V positive = pos_weight * target;
  const V negative = T{1} - target;
  const auto is_high = x > T{0};
  return {
      positive * (log + at_least(-x, V(0))) + negative * (log + at_least(x, V(0))),
      negative * select(is_high, likely, unlikely) - positive * select(is_high, unlikely, likely)};
}

template <class V, class T = typename V::value_type>
Terms<V> kl_div_terms(V x, V target, V /*parameter*/) {
  constexpr T huge = 0x1p64;  // is scaled into the domain of `log_finite`
  const auto is_huge = target > huge;
  const V log = log_finite(xsimd::abs(select(is_huge, target * (1 / huge), target))) +
                or_zero(is_huge, V(64 * std::numbers::ln2_v<T>));
  const V loss = target * (log - x);
  return {select(target < T{0}, V(std::numeric_limits<T>::quiet_NaN()), loss), -target};
}

template <class V, class T = typename V::value_type>
Terms<V> kl_div_of_logs_terms(V x, V log_target, V /*parameter*/) {
  const V target = exp_any<T>(log_target);
  return {target * (log_target - x), -target};
}

template <class V>
Terms<V> improbable_terms(V x, V target, V /*parameter*/) {
  const auto is_probability = [](V p) { return or_zero(p >= V(0), or_zero(p <= V(1), V(1))); };
  return {V(1) - is_probability(x) * is_probability(target), V(0)};
}

template <class V>
Terms<V> nll_terms(V x, V weight, V /*parameter*/) {
  return {-weight * x, -weight};
}

}  // namespace lanewise::LANEWISE_TIER
