#pragma once

// The losses of an input against a target, on vectors or on single floats.

#include "kernels/simd/math.hpp"

namespace lanewise::LANEWISE_TIER {

/// A loss, and its derivative by the input.
template <class V>
struct Terms {
  V loss;
  V slope;
};

template <class V>
Terms<V> mse_terms(V x, V target, V /*beta*/) {
  const V error = x - target;
  return {error * error, error + error};
}

template <class V>
Terms<V> l1_terms(V x, V target, V /*beta*/) {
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
Terms<V> bce_terms(V x, V target, V /*beta*/) {
  const V lowest_log(-100);
  const V lowest_variance(1e-12F);  // PyTorch's is a float in f64 too
  const V complement = V(1) - x;
  const V rounded_away = (V(1) - complement) - x;
  const V log_x = at_least(log_finite(xsimd::abs(x)), lowest_log);  // x may be -0
  const V log_complement = at_least(log_finite(complement) + rounded_away, lowest_log);
  return {(target - V(1)) * log_complement - target * log_x,
          (x - target) / at_least(complement * x, lowest_variance)};
}

template <class V>
Terms<V> improbable_terms(V x, V target, V /*beta*/) {
  const auto is_probability = [](V p) { return or_zero(p >= V(0), or_zero(p <= V(1), V(1))); };
  return {V(1) - is_probability(x) * is_probability(target), V(0)};
}

template <class V>
Terms<V> nll_terms(V x, V weight, V /*beta*/) {
  return {-weight * x, -weight};
}

}  // namespace lanewise::LANEWISE_TIER
