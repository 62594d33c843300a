#include "kernels/losses/formulas.hpp"
#include "kernels/simd/halves.hpp"
#include "kernels/simd/words.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

/// Loads and stores a dtype that is known only at run time, and any part of a vector. Beside a long
/// formula the branches cost little, and one copy of it serves every dtype and the tail.
template <class T>
class AnyFloats {
 public:
  explicit AnyFloats(DType stored) : stored_(stored) {}

  Vec<T> read(const std::byte* data, Index i, Index left) const {
    if (!is_half()) return read_real(data, i, left);
    if (left < lanes<T>) [[unlikely]]
      return read_last(stored_, data, i, left);
    return read_as(stored_, data, i, Whole{});
  }

  void write(std::byte* data, Index i, Vec<T> vector, Index left) const {
    if (!is_half()) return write_real(data, i, vector, left);
    if (left < lanes<T>) [[unlikely]]
      return write_last(stored_, data, i, vector, left);
    write_as(stored_, data, i, vector, Whole{});
  }

  static Vec<T> read_real(const std::byte* data, Index i, Index left) {
    if (left < lanes<T>) [[unlikely]]
      return load<T>(data + i * sizeof(T), left);
    return load<T>(data + i * sizeof(T));
  }

  static void write_real(std::byte* data, Index i, Vec<T> vector, Index left) {
    if (left < lanes<T>) [[unlikely]]
      return store(data + i * sizeof(T), vector, left);
    store(data + i * sizeof(T), vector);
  }

 private:
  static constexpr bool has_halves = has_half_lanes && std::is_same_v<T, float>;
  using F16 = std::conditional_t<has_halves, float16, T>;
  using Bf16 = std::conditional_t<has_halves, bfloat16, T>;

  bool is_half() const { return has_halves && stored_ != DType::f32; }

  static Vec<T> read_as(DType half, const std::byte* data, Index i, auto left) {
    return half == DType::f16 ? load_real<F16>(data + 2 * i, left)
                              : load_real<Bf16>(data + 2 * i, left);
  }

  static void write_as(DType half, std::byte* data, Index i, Vec<T> vector, auto left) {
    half == DType::f16 ? store_real<F16>(data + 2 * i, vector, left)
                       : store_real<Bf16>(data + 2 * i, vector, left);
  }

  [[gnu::noinline, gnu::flatten]] static Vec<T> read_last(DType half, const std::byte* data,
                                                          Index i, Index left) {
    return read_as(half, data, i, left);
  }

  [[gnu::noinline, gnu::flatten]] static void write_last(DType half, std::byte* data, Index i,
                                                         Vec<T> vector, Index left) {
    write_as(half, data, i, vector, left);
  }

  DType stored_;
};

/// The mask words of one span of a sum.
using SpanWords = std::array<Word, steps_in_span>;

[[gnu::noinline, gnu::flatten]] void read_span_words(const MaskSource& mask, Index begin, Index end,
                                                     SpanWords& out) {
  const MaskWords words(mask);
  for_each_step<word_bits>(
      end - begin, [&](Index i, auto left) { out[i / word_bits] = words(begin + i, left); });
}

/// Returns `words`, filled, unless every entry is set.
inline const Word* span_words(const MaskSource& mask, Index begin, Index end, SpanWords& words) {
  static constexpr auto all = [] {
    SpanWords set{};
    set.fill(all_set);
    return set;
  }();
  if (mask.form == MaskSource::Form::all_clear && mask.inverted) return all.data();
  read_span_words(mask, begin, end, words);
  return words.data();
}

/// Branches take as long as a `cheap` formula does, which therefore gets plain loops for every
/// dtype. A `dear` one gets them for f32 alone.
enum class Cost { cheap, dear };

template <class T>
using Formula = Terms<Vec<T>>(Vec<T>, Vec<T>, Vec<T>);

/// Scores the pairs of one mask word, from `first` on, and returns the sums of their lanes.
template <class T, Formula<T> TermsOf>
class WordScorer {
 public:
  explicit WordScorer(const Pairs& pairs)
      : x_(pairs.x),
        target_(pairs.target),
        grad_(pairs.grad),
        pairs_(pairs),
        parameter_(static_cast<T>(pairs.parameter)),
        grad_scale_(static_cast<T>(pairs.grad_scale)),
        is_plain_(pairs.each == nullptr && pairs.sample_weights == nullptr &&
                  pairs.parameters == nullptr) {}

  bool is_plain() const { return is_plain_; }

  /// For a whole word, if `is_plain`.
  template <class Stored>
  Vec<T> score_plain(Index first, Word word) const {
    Vec<T> sum(T{0});
    const auto score = [&](Index j, auto counted) {
      const Index at = (first + j) * sizeof(Stored);
      const Terms<Vec<T>> terms = TermsOf(load_real<Stored>(x_ + at, Whole{}),
                                          load_real<Stored>(target_ + at, Whole{}), parameter_);
      sum += counted(terms.loss);
      if (grad_ == nullptr) return;
      store_real<Stored>(grad_ + at, counted(terms.slope * grad_scale_), Whole{});
    };
    if (word == all_set) {
#pragma GCC unroll 2
      for (Index j = 0; j < word_bits; j += lanes<T>) score(j, std::identity{});
      return sum;
    }
#pragma GCC unroll 1
    for (Index j = 0; j < word_bits; j += lanes<T>) {
      score(j, [kept = lanes_where<T>(word >> j)](Vec<T> x) { return or_zero(kept, x); });
    }
    return sum;
  }

  Vec<T> score_any(Index first, Index count, Word word) const {
    using Reals = AnyFloats<T>;
    const AnyFloats<T> stored(pairs_.dtype);
    Vec<T> sum(T{0});
    const Index end = first + count;
    word &= all_set >> (word_bits - count);
#pragma GCC unroll 1
    for (Index i = first; i < end; i += lanes<T>, word >>= lanes<T>) {
      const Index left = end - i;
      Terms<Vec<T>> terms = TermsOf(
          stored.read(x_, i, left), stored.read(target_, i, left),
          pairs_.parameters != nullptr ? Reals::read_real(pairs_.parameters, i, left) : parameter_);
      if (pairs_.sample_weights != nullptr) {
        const Vec<T> weight = Reals::read_real(pairs_.sample_weights, i, left);
        terms = {terms.loss * weight, terms.slope * weight};
      }
      const Bool<T> kept = lanes_where<T>(word);
      const Vec<T> loss = or_zero(kept, terms.loss);
      sum += loss;
      if (pairs_.each != nullptr) Reals::write_real(pairs_.each, i, loss, left);
      if (grad_ == nullptr) continue;
      stored.write(grad_, i, or_zero(kept, terms.slope * grad_scale_), left);
    }
    return sum;
  }

 private:
  // Copies, which the stores cannot alias.
  const std::byte* x_;
  const std::byte* target_;
  std::byte* grad_;
  const Pairs& pairs_;
  Vec<T> parameter_;
  Vec<T> grad_scale_;
  bool is_plain_;
};

template <class T, Formula<T> TermsOf, Cost FormulaCost>
[[gnu::flatten]] double score_pairs(const Pairs& pairs) {
  const WordScorer<T, TermsOf> scorer(pairs);
  return sum_in_spans<T, word_bits>(pairs.n, [&](Index begin, Index end, auto add) {
    SpanWords words;
    const Word* word = span_words(pairs.counted, begin, end, words);
    with_stored_type<T>(pairs.dtype, [&]<class Stored>(Stored) {
      if constexpr (unrolled && (FormulaCost == Cost::cheap || sizeof(Stored) == 4)) {
        for (; scorer.is_plain() && begin + word_bits <= end; begin += word_bits) {
          add(scorer.template score_plain<Stored>(begin, *word++));
        }
      }
    });
    for (; begin < end; begin += word_bits) {
      add(scorer.score_any(begin, std::min(word_bits, end - begin), *word++));
    }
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
    by_float([]<class S>(S) { return &score_pairs<RealOf<S>, mse_terms, Cost::cheap>; });
constinit const slot::l1 generic::l1 =
    by_float([]<class S>(S) { return &score_pairs<RealOf<S>, l1_terms, Cost::cheap>; });
constinit const slot::smooth_l1 generic::smooth_l1 =
    by_float([]<class S>(S) { return &score_pairs<RealOf<S>, smooth_l1_terms, Cost::cheap>; });
constinit const slot::bce generic::bce =
    by_float([]<class S>(S) { return &score_pairs<RealOf<S>, bce_terms, Cost::dear>; });
constinit const slot::improbable generic::improbable =
    by_float([]<class S>(S) { return &score_pairs<RealOf<S>, improbable_terms, Cost::cheap>; });
constinit const slot::bce_with_logits generic::bce_with_logits =
    by_float([]<class S>(S) { return &score_pairs<RealOf<S>, bce_with_logits_terms, Cost::dear>; });
constinit const slot::kl_div generic::kl_div =
    by_float([]<class S>(S) { return &score_pairs<RealOf<S>, kl_div_terms, Cost::dear>; });
constinit const slot::kl_div_of_logs generic::kl_div_of_logs =
    by_float([]<class S>(S) { return &score_pairs<RealOf<S>, kl_div_of_logs_terms, Cost::dear>; });

constinit const slot::count_labels_i32 generic::count_labels_i32 = count_labels<std::int32_t>;
constinit const slot::count_labels_i64 generic::count_labels_i64 = count_labels<std::int64_t>;
constinit const slot::nll generic::nll = score_pairs<double, nll_terms, Cost::cheap>;

[[gnu::flatten]] double generic::sum_f64(const std::byte* x, Index n) {
  return sum_steps<double, lanes<double>>(
      n, [&](Index i, auto left) { return load<double>(x + i * sizeof(double), left); });
}

}  // namespace lanewise::LANEWISE_TIER
