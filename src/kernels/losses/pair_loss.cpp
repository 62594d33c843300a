#include "kernels/simd/math.hpp"
#include "kernels/simd/words.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

/// A loss, and its derivative by the input.
template <class T>
struct Terms {
  Vec<T> loss;
  Vec<T> slope;
};

template <class T>
Vec<T> one_with_sign_of(Vec<T> x) {
  return (x & Vec<T>(T{-0.0})) | Vec<T>(T{1});
}

template <class T>
Terms<T> mse_terms(Vec<T> x, Vec<T> target, Vec<T> /*beta*/) {
  const Vec<T> error = x - target;
  return {error * error, error + error};
}

template <class T>
Terms<T> l1_terms(Vec<T> x, Vec<T> target, Vec<T> /*beta*/) {
  const Vec<T> error = x - target;
  const Vec<T> distance = xsimd::abs(error);
  return {distance, or_zero(distance > T{0}, one_with_sign_of(error))};
}

template <class T>
Terms<T> smooth_l1_terms(Vec<T> x, Vec<T> target, Vec<T> beta) {
  const Vec<T> error = x - target;
  const Vec<T> distance = xsimd::abs(error);
  const Bool<T> is_linear = distance >= beta;
  const Vec<T> ratio = error / beta;
  return {select(is_linear, distance - beta * T{0.5}, error * T{0.5} * ratio),
          select(is_linear, one_with_sign_of(error), ratio)};
}

template <class T>
Terms<T> bce_terms(Vec<T> x, Vec<T> target, Vec<T> /*beta*/) {
  const Vec<T> lowest_log(T{-100});
  const Vec<T> lowest_variance(1e-12F);  // PyTorch's is a float in f64 too
  const Vec<T> complement = T{1} - x;
  const Vec<T> rounded_away = (T{1} - complement) - x;
  const Vec<T> log_x = at_least(log_finite(xsimd::abs(x)), lowest_log);  // x may be -0
  const Vec<T> log_complement = at_least(log_finite(complement) + rounded_away, lowest_log);
  return {(target - T{1}) * log_complement - target * log_x,
          (x - target) / at_least(complement * x, lowest_variance)};
}

template <class T>
Terms<T> improbable_terms(Vec<T> x, Vec<T> target, Vec<T> /*beta*/) {
  const Vec<T> zero(T{0});
  const Vec<T> one(T{1});
  return {select((x >= zero) & (x <= one) & (target >= zero) & (target <= one), zero, one), zero};
}

Terms<double> nll_terms(Vec<double> x, Vec<double> weight, Vec<double> /*beta*/) {
  return {-weight * x, -weight};
}

template <class T, auto Formula>
[[gnu::flatten]] double score_pairs(const Pairs& given) {
  const Pairs pairs = given;  // a copy, which the stores cannot alias
  const MaskWords words(pairs.counted);
  const Vec<T> beta(static_cast<T>(pairs.beta));
  const Vec<T> grad_scale(static_cast<T>(pairs.grad_scale));
  return sum_steps<T, word_bits>(pairs.n, [&](Index i, auto left) {
    const Word word = words(i, left);
    Vec<T> sum(T{0});
    const auto score = [&](Index j, auto rest, auto counted) {
      const Index at = (i + j) * sizeof(T);
      const Terms<T> terms =
          Formula(load<T>(pairs.x + at, rest), load<T>(pairs.target + at, rest), beta);
      const Vec<T> loss = counted(terms.loss);
      sum += loss;
      if (pairs.each != nullptr) store(pairs.each + at, loss, rest);
      if (pairs.grad != nullptr) store(pairs.grad + at, counted(terms.slope * grad_scale), rest);
    };
    // Masking takes as many instructions as the cheaper formulas do.
    if (unrolled && is_whole<decltype(left)> && word == all_set && pairs.each == nullptr) {
#pragma GCC unroll 2
      for (Index j = 0; j < word_bits; j += lanes<T>) score(j, Whole{}, std::identity{});
      return sum;
    }
    Index count = word_bits;
    if constexpr (!is_whole<decltype(left)>) count = left;
#pragma GCC unroll 1
    for (Index j = 0; j < count; j += lanes<T>) {
      score(j, left - j, [kept = lanes_where<T>(word >> j)](Vec<T> x) { return or_zero(kept, x); });
    }
    return sum;
  });
}

template <class Label>
[[gnu::flatten]] LabelCount count_labels(const std::byte* labels, MaskSource mask, Index n,
                                         Index ignore_index, Index classes, Word* counted) {
  const MaskWords words(mask);
  const Vec<Label> ignored(static_cast<Label>(ignore_index));
  const Word can_ignore = std::in_range<Label>(ignore_index) ? all_set : 0;
  const Vec<Label> last_class(
      static_cast<Label>(std::min<Index>(classes - 1, std::numeric_limits<Label>::max())));
  LabelCount result{0, -1};
  for (Index i = 0; i < n; i += word_bits) {
    const Index count = std::min(word_bits, n - i);
    Word is_ignored = 0;
    Word is_out_of_range = 0;
    for_each_step<lanes<Label>>(count, [&](Index j, auto left) {
      const Vec<Label> label = load<Label>(labels + (i + j) * sizeof(Label), left);
      is_ignored |= (label == ignored).mask() << j;
      is_out_of_range |= ((label < Label{0}) | (label > last_class)).mask() << j;
    });
    const Word word = words(i, count) & ~(is_ignored & can_ignore);
    counted[i / word_bits] = word;
    result.counted += std::popcount(word);
    if ((word & is_out_of_range) != 0 && result.first_out_of_range < 0) {
      result.first_out_of_range = i + std::countr_zero(word & is_out_of_range);
    }
  }
  return result;
}

}  // namespace

constinit const slot::mse generic::mse{score_pairs<float, mse_terms<float>>,
                                       score_pairs<double, mse_terms<double>>};
constinit const slot::l1 generic::l1{score_pairs<float, l1_terms<float>>,
                                     score_pairs<double, l1_terms<double>>};
constinit const slot::smooth_l1 generic::smooth_l1{score_pairs<float, smooth_l1_terms<float>>,
                                                   score_pairs<double, smooth_l1_terms<double>>};
constinit const slot::bce generic::bce{score_pairs<float, bce_terms<float>>,
                                       score_pairs<double, bce_terms<double>>};
constinit const slot::improbable generic::improbable{score_pairs<float, improbable_terms<float>>,
                                                     score_pairs<double, improbable_terms<double>>};

constinit const slot::count_labels_i32 generic::count_labels_i32 = count_labels<std::int32_t>;
constinit const slot::count_labels_i64 generic::count_labels_i64 = count_labels<std::int64_t>;
constinit const slot::nll generic::nll = score_pairs<double, nll_terms>;

[[gnu::flatten]] double generic::sum_f64(const std::byte* x, Index n) {
  return sum_steps<double, lanes<double>>(
      n, [&](Index i, auto left) { return load<double>(x + i * sizeof(double), left); });
}

}  // namespace lanewise::LANEWISE_TIER
