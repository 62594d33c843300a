#include "kernels/losses/formulas.hpp"
#include "kernels/simd/words.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

template <class T, Terms<Vec<T>> Formula(Vec<T>, Vec<T>, Vec<T>)>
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
      const Terms<Vec<T>> terms =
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

constinit const slot::mse generic::mse{score_pairs<float, mse_terms>,
                                       score_pairs<double, mse_terms>};
constinit const slot::l1 generic::l1{score_pairs<float, l1_terms>, score_pairs<double, l1_terms>};
constinit const slot::smooth_l1 generic::smooth_l1{score_pairs<float, smooth_l1_terms>,
                                                   score_pairs<double, smooth_l1_terms>};
constinit const slot::bce generic::bce{score_pairs<float, bce_terms>,
                                       score_pairs<double, bce_terms>};
constinit const slot::improbable generic::improbable{score_pairs<float, improbable_terms>,
                                                     score_pairs<double, improbable_terms>};

constinit const slot::count_labels_i32 generic::count_labels_i32 = count_labels<std::int32_t>;
constinit const slot::count_labels_i64 generic::count_labels_i64 = count_labels<std::int64_t>;
constinit const slot::nll generic::nll = score_pairs<double, nll_terms>;

[[gnu::flatten]] double generic::sum_f64(const std::byte* x, Index n) {
  return sum_steps<double, lanes<double>>(
      n, [&](Index i, auto left) { return load<double>(x + i * sizeof(double), left); });
}

}  // namespace lanewise::LANEWISE_TIER
