#include "kernels/losses/formulas.hpp"
#include "kernels/simd/halves.hpp"
#include "kernels/simd/words.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

/// Masking takes as many instructions as a `cheap` formula does, which therefore gets a second loop
/// for plain words.
enum class Cost { cheap, dear };

template <class Stored>
using Formula = Terms<Vec<RealOf<Stored>>>(Vec<RealOf<Stored>>, Vec<RealOf<Stored>>,
                                           Vec<RealOf<Stored>>);

template <class Stored, Formula<Stored> TermsOf, Cost FormulaCost>
[[gnu::flatten]] double score_pairs(const Pairs& given) {
  using T = RealOf<Stored>;
  const Pairs pairs = given;  // a copy, which the stores cannot alias
  const MaskWords words(pairs.counted);
  const Vec<T> parameter(static_cast<T>(pairs.parameter));
  const Vec<T> grad_scale(static_cast<T>(pairs.grad_scale));
  const bool has_extras =
      pairs.each != nullptr || pairs.sample_weights != nullptr || pairs.parameters != nullptr;
  return sum_steps<T, word_bits>(pairs.n, [&](Index i, auto left) {
    const Word word = words(i, left);
    Vec<T> sum(T{0});
    const auto score = [&](Index j, auto rest, bool with_extras, auto counted) {
      const Index at = (i + j) * sizeof(Stored);
      const Index real_at = (i + j) * sizeof(T);
      const bool has_own = with_extras && pairs.parameters != nullptr;
      Terms<Vec<T>> terms =
          TermsOf(load_real<Stored>(pairs.x + at, rest), load_real<Stored>(pairs.target + at, rest),
                  has_own ? load<T>(pairs.parameters + real_at, rest) : parameter);
      if (with_extras && pairs.sample_weights != nullptr) {
        const Vec<T> weight = load<T>(pairs.sample_weights + real_at, rest);
        terms = {terms.loss * weight, terms.slope * weight};
      }
      const Vec<T> loss = counted(terms.loss);
      sum += loss;
      if (with_extras && pairs.each != nullptr) store(pairs.each + real_at, loss, rest);
      if (pairs.grad != nullptr) {
        store_real<Stored>(pairs.grad + at, counted(terms.slope * grad_scale), rest);
      }
    };
    if constexpr (unrolled && FormulaCost == Cost::cheap && is_whole<decltype(left)>) {
      if (word == all_set && !has_extras) {
#pragma GCC unroll 2
        for (Index j = 0; j < word_bits; j += lanes<T>) score(j, Whole{}, false, std::identity{});
        return sum;
      }
    }
    Index count = word_bits;
    if constexpr (!is_whole<decltype(left)>) count = left;
#pragma GCC unroll 1
    for (Index j = 0; j < count; j += lanes<T>) {
      score(j, left - j, true,
            [kept = lanes_where<T>(word >> j)](Vec<T> x) { return or_zero(kept, x); });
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

constinit const slot::mse generic::mse =
    by_float([]<class S>(S) { return &score_pairs<S, mse_terms, Cost::cheap>; });
constinit const slot::l1 generic::l1 =
    by_float([]<class S>(S) { return &score_pairs<S, l1_terms, Cost::cheap>; });
constinit const slot::smooth_l1 generic::smooth_l1 =
    by_float([]<class S>(S) { return &score_pairs<S, smooth_l1_terms, Cost::cheap>; });
constinit const slot::bce generic::bce =
    by_float([]<class S>(S) { return &score_pairs<S, bce_terms, Cost::dear>; });
constinit const slot::improbable generic::improbable =
    by_float([]<class S>(S) { return &score_pairs<S, improbable_terms, Cost::cheap>; });
constinit const slot::bce_with_logits generic::bce_with_logits =
    by_float([]<class S>(S) { return &score_pairs<S, bce_with_logits_terms, Cost::dear>; });
constinit const slot::kl_div generic::kl_div =
    by_float([]<class S>(S) { return &score_pairs<S, kl_div_terms, Cost::dear>; });
constinit const slot::kl_div_of_logs generic::kl_div_of_logs =
    by_float([]<class S>(S) { return &score_pairs<S, kl_div_of_logs_terms, Cost::dear>; });

constinit const slot::count_labels_i32 generic::count_labels_i32 = count_labels<std::int32_t>;
constinit const slot::count_labels_i64 generic::count_labels_i64 = count_labels<std::int64_t>;
constinit const slot::nll generic::nll = score_pairs<double, nll_terms, Cost::cheap>;

[[gnu::flatten]] double generic::sum_f64(const std::byte* x, Index n) {
  return sum_steps<double, lanes<double>>(
      n, [&](Index i, auto left) { return load<double>(x + i * sizeof(double), left); });
}

}  // namespace lanewise::LANEWISE_TIER
