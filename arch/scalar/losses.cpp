// The formulas of kernels/losses/pair_loss.cpp, an element at a time, and summed in the same order.

#include <cmath>

#include "kernels/simd/math.hpp"
#include "loops.hpp"
#include "tune.hpp"

namespace lanewise::scalar {
namespace {

/// A loss, and its derivative by the input.
template <class T>
struct PairScore {
  T loss;
  T slope;
};

template <class T>
PairScore<T> mse_of(T x, T target, T /*beta*/) {
  const T error = x - target;
  return {error * error, error + error};
}

template <class T>
PairScore<T> l1_of(T x, T target, T /*beta*/) {
  const T error = x - target;
  const T distance = std::abs(error);
  return {distance, distance > 0 ? std::copysign(T{1}, error) : 0};
}

template <class T>
PairScore<T> smooth_l1_of(T x, T target, T beta) {
  const T error = x - target;
  const T distance = std::abs(error);
  const bool is_linear = distance >= beta;
  const T ratio = error / beta;
  const T linear = distance - beta * T{0.5};
  const T quadratic = error * T{0.5} * ratio;
  return {is_linear ? linear : quadratic, is_linear ? std::copysign(T{1}, error) : ratio};
}

/// `log_finite` for one element.
template <class T>
T log_of(T x) {
  using U = UintOf<T>;
  constexpr auto terms = log_terms<T>();
  constexpr int lift = sizeof(T) == 4 ? 32 : 64;
  constexpr T lift_factor = sizeof(T) == 4 ? 0x1p32 : 0x1p64;
  constexpr U low_end = std::bit_cast<U>(std::numbers::sqrt2_v<T> / 2);

  const U bits = std::bit_cast<U>(x * lift_factor) + (std::bit_cast<U>(T{1}) - low_end);
  const T m = std::bit_cast<T>((bits & ((U{1} << fraction_bits<T>)-1)) + low_end);
  const T exponent =
      std::bit_cast<T>(bits >> fraction_bits<T> | std::bit_cast<U>(integer_base<T>)) -
      (integer_base<T> + exponent_bias<T> + lift);
  const T s = (m - 1) / (m + 1);
  T series = terms.back();
#pragma GCC unroll 16
  for (Index i = std::ssize(terms) - 2; i >= 0; --i) series = series * (s * s) + terms[i];
  return s * series + exponent * std::numbers::ln2_v<T>;
}

template <class T>
PairScore<T> bce_of(T x, T target, T /*beta*/) {
  const auto raised = [](T value, T floor) { return floor > value ? floor : value; };
  const T complement = 1 - x;
  const T rounded_away = (1 - complement) - x;
  const T log_x = raised(log_of(std::abs(x)), -100);
  const T log_complement = raised(log_of(complement) + rounded_away, -100);
  return {(target - 1) * log_complement - target * log_x,
          (x - target) / raised(complement * x, 1e-12F)};
}

template <class T>
PairScore<T> improbable_of(T x, T target, T /*beta*/) {
  const auto if_probability = [](T p, T loss) {
    const T if_not_negative = p <= 1 ? loss : 1;
    return p >= 0 ? if_not_negative : 1;
  };
  return {if_probability(x, if_probability(target, 0)), 0};
}

PairScore<double> nll_of(double x, double weight, double /*beta*/) {
  return {-weight * x, -weight};
}

/// A tile is one span of the generic kernels, which sum the losses of each word by themselves.
template <class T>
[[gnu::flatten, gnu::noinline]] double sum_tile(const std::byte* losses, Index length) {
  return sum_steps<T, word_bits>(length, [&](Index i, auto left) {
    Vec<T> sum(T{0});
    const auto add = [&](Index j, auto rest) {
      sum += load<T>(losses + (i + j) * sizeof(T), rest);
    };
    if constexpr (is_whole<decltype(left)>) {
#pragma GCC unroll 64
      for (Index j = 0; j < word_bits; j += lanes<T>) add(j, left);
    } else {
      for_each_step<lanes<T>>(left, add);
    }
    return sum;
  });
}

template <class T>
[[gnu::flatten, gnu::noinline]] void clear_uncounted(const Flags& counted, Index length,
                                                     std::byte* values) {
  using U = UintOf<T>;
  for_each_lane(length, [&](Index j) {
    set_element(values, j, blend<U>(element<u8>(counted.data(), j), element<U>(values, j), 0));
  });
}

template <class T, PairScore<T> Formula(T, T, T)>
[[gnu::flatten]] double score_tiles(const Pairs& pairs) {
  const auto beta = static_cast<T>(pairs.beta);
  const auto grad_scale = static_cast<T>(pairs.grad_scale);
  const bool counts_all =
      pairs.counted.form == MaskSource::Form::all_clear && pairs.counted.inverted;
  double total = 0;
  Flags counted;
  Tile<T> spare_losses;
  for_each_tile(pairs.n, tile_length, [&](Index first, Index length) {
    const Index at = first * sizeof(T);
    const auto score = [x = pairs.x + at, target = pairs.target + at, beta](Index j) {
      return Formula(element<T>(x, j), element<T>(target, j), beta);
    };
    std::byte* const losses = pairs.each != nullptr ? pairs.each + at : spare_losses.data();
    std::byte* const slopes = pairs.grad != nullptr ? pairs.grad + at : nullptr;
    if (!counts_all) {
      tuned.convert_mask(from_entry(pairs.counted, first), length, {counted.data(), false});
    }
    if (slopes == nullptr) {
      for_each_lane(length, [&](Index j) { set_element(losses, j, score(j).loss); });
    } else {
      for_each_lane(length, [&](Index j) {
        const PairScore<T> pair = score(j);
        set_element(losses, j, pair.loss);
        set_element(slopes, j, pair.slope * grad_scale);
      });
      if (!counts_all) clear_uncounted<T>(counted, length, slopes);
    }
    if (!counts_all) clear_uncounted<T>(counted, length, losses);
    total += sum_tile<T>(losses, length);
  });
  return total;
}

}  // namespace

void tune_losses(KernelTable& table) {
  table.mse = {score_tiles<float, mse_of>, score_tiles<double, mse_of>};
  table.l1 = {score_tiles<float, l1_of>, score_tiles<double, l1_of>};
  table.smooth_l1 = {score_tiles<float, smooth_l1_of>, score_tiles<double, smooth_l1_of>};
  table.bce = {score_tiles<float, bce_of>, score_tiles<double, bce_of>};
  table.improbable = {score_tiles<float, improbable_of>, score_tiles<double, improbable_of>};
  table.nll = score_tiles<double, nll_of>;
}

}  // namespace lanewise::scalar
