// The steps of softmax and sampling, each on a run of one row's scores.

#include "kernels/simd/math.hpp"
#include "kernels/simd/words.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

/// How many vectors of scores go through a step side by side.
constexpr std::size_t scores_abreast = unrolled ? 4 : 1;

template <class T, std::size_t Count>
Several<T, Count> load_scores(const std::byte* x, Index i) {
  return array_of<Count>([&](Index k) { return load<T>(x + (i + k * lanes<T>)*sizeof(T)); });
}

/// Rows under a band have every length, so their ends must be cheap. The last vector of a run ends
/// where the run does, and overlaps the one before. Only a run shorter than a vector is partial.
template <class T>
struct LastVector {
  explicit LastVector(Index n)
      : first(std::max<Index>(n - lanes<T>, 0)), length(n - first), body((n - 1) & -lanes<T>) {}

  Vec<T> load_from(const std::byte* x) const {
    return length == lanes<T> ? load<T>(x + first * sizeof(T)) : load<T>(x, length);
  }

  void store_to(std::byte* out, Vec<T> vector) const {
    length == lanes<T> ? store(out + first * sizeof(T), vector) : store(out, vector, length);
  }

  /// The lanes that no other vector has.
  Bool<T> own_lanes() const { return lanes_where<T>(low_bits(length) & all_set << (body - first)); }

  Index first;
  Index length;
  /// How many elements the vectors before it cover.
  Index body;
};

/// Calls `step<Count>(i)` for the whole vectors from `begin` to `end`.
template <class T>
void for_each_few_vectors(Index begin, Index end, auto step) {
  constexpr Index stride = Index{scores_abreast} * lanes<T>;
  Index i = begin;
  for (; i + stride <= end; i += stride) step.template operator()<scores_abreast>(i);
  if constexpr (scores_abreast > 1) {
#pragma GCC unroll 1
    for (; i < end; i += lanes<T>) step.template operator()<1>(i);
  }
}

/// Takes `Several` vectors of each input through `formula`, and writes the results unless `out` is
/// null. Returns their sum if it is `Summed`.
template <class T, bool Summed>
double map_scores(Index n, std::byte* out, auto formula, auto... inputs) {
  if (n == 0) return 0;
  // The last vector is read first and written last, as a step in place overwrites part of it.
  const LastVector<T> end(n);
  const Vec<T> last = formula(Several<T, 1>{end.load_from(inputs)}...)[0];
  const auto map = [&](Index begin, Index stop, auto add) {
    for_each_few_vectors<T>(begin, stop, [&]<std::size_t Count>(Index i) {
      const Several<T, Count> results = formula(load_scores<T, Count>(inputs, i)...);
      add(sum_of<T>(results));
      if (Summed && out == nullptr) return;
#pragma GCC unroll 4
      for (Index k = 0; k < Index{Count}; ++k)
        store(out + (i + k * lanes<T>)*sizeof(T), results[k]);
    });
  };
  double sum = 0;
  if constexpr (Summed) {
    sum = sum_in_spans<T, scores_abreast * lanes<T>>(n, [&](Index begin, Index stop, auto add) {
      if (stop == n) add(or_zero(end.own_lanes(), last));
      map(begin, std::min(stop, end.body), add);
    });
  } else {
    map(0, end.body, [](Vec<T> /*terms*/) {});
  }
  if (out != nullptr) end.store_to(out, last);
  return sum;
}

/// A formula for `map_scores`, from one that takes a single vector of each input.
auto vector_by_vector(auto formula) {
  return [=]<class V, std::size_t Count>(const std::array<V, Count>& x, const auto&... others) {
    return array_of<Count>([&](Index k) { return formula(x[k], others[k]...); });
  };
}

template <class T>
[[gnu::flatten]] double peak_of_scores(const std::byte* x, Index n) {
  if (n == 0) return -infinity<T>;
  const LastVector<T> end(n);
  Vec<T> peak = select(end.own_lanes(), end.load_from(x), Vec<T>(-infinity<T>));
  Bool<T> any_nan = xsimd::isnan(peak);
  for_each_few_vectors<T>(0, end.body, [&]<std::size_t Count>(Index i) {
    const auto scores = load_scores<T, Count>(x, i);
    peak = at_least(fold<T>(scores, [](Vec<T> a, Vec<T> b) { return at_least(a, b); }), peak);
    Bool<T> nan = xsimd::isnan(scores[0]);
#pragma GCC unroll 4
    for (std::size_t k = 1; k < Count; ++k) nan = nan | xsimd::isnan(scores[k]);
    any_nan = any_nan | nan;
  });
  return xsimd::any(any_nan) ? std::numeric_limits<T>::quiet_NaN() : xsimd::reduce_max(peak);
}

template <class T>
[[gnu::flatten]] double weigh_scores(const std::byte* x, Index n, Weighting weighting, double floor,
                                     std::byte* out) {
  const Vec<T> peak(static_cast<T>(weighting.peak));
  const Vec<T> least(static_cast<T>(floor));
  const ExpRate<T> rate(weighting.rate);
  const auto of_all = [&]<std::size_t Count>(const Several<T, Count>& scores) {
    return exp_nonpositive<T>(array_of<Count>([&](Index k) { return scores[k] - peak; }), rate);
  };
  const auto from_floor = [&]<std::size_t Count>(const Several<T, Count>& scores) {
    const auto weights = of_all(scores);
    return array_of<Count>([&](Index k) { return or_zero(scores[k] >= least, weights[k]); });
  };
  // On Zen, a comparison takes a turn of the multipliers, which are what limits this loop.
  if (floor <= std::numeric_limits<T>::lowest()) return map_scores<T, true>(n, out, of_all, x);
  return map_scores<T, true>(n, out, from_floor, x);
}

/// Schraudolph's exponential: a power of 2 in fixed point, read as the bits of a float. That joins
/// the whole powers by straight lines.
template <class T>
[[gnu::flatten]] double weigh_roughly(const std::byte* x, Index n, Weighting weighting) {
  constexpr int sign_and_exponent = 8 * sizeof(T) - fraction_bits<T>;
  constexpr T base = 1 << sign_and_exponent;  // from here on, the fraction is that fixed point
  constexpr double mean_excess = 1.0407;      // of the lines over the curve
  const Vec<T> peak(static_cast<T>(weighting.peak));
  const Vec<T> log2e = ExpRate<T>(weighting.rate).log2e;
  const auto weight = [&](Vec<T> score) {
    const Vec<T> power = xsimd::fma(score - peak, log2e, Vec<T>(base + exponent_bias<T>));
    const auto bits = xsimd::bitwise_cast<UintOf<T>>(at_least(power, Vec<T>(base)));
    return xsimd::bitwise_cast<T>(bits << sign_and_exponent);
  };
  return map_scores<T, true>(n, nullptr, vector_by_vector(weight), x) / mean_excess;
}

template <class T>
[[gnu::flatten]] Sifted sift(const std::byte* x, Index n, Weighting weighting, double low,
                             double high, std::byte* out) {
  const Vec<T> peak(static_cast<T>(weighting.peak));
  const Vec<T> least(static_cast<T>(low));
  const Vec<T> most(static_cast<T>(high));
  const ExpRate<T> rate(weighting.rate);
  Vec<T> above;
  // `put(vector, bits)` takes the scores that are kept. Returns the weights of all.
  const auto step = [&]<std::size_t Count>(const Several<T, Count>& scores, auto put) {
    const auto weights =
        exp_nonpositive<T>(array_of<Count>([&](Index k) { return scores[k] - peak; }), rate);
    above += sum_of<T>(array_of<Count>([&](Index k) {
      const Bool<T> is_above = scores[k] > most;
      put(xsimd::bitwise_cast<UintOf<T>>(scores[k]), ((scores[k] >= least) ^ is_above).mask());
      return or_zero(is_above, weights[k]);
    }));
    return sum_of<T>(weights);
  };

  Sifted found{};
  std::byte* next = out;
  const auto append = [&](Vec<UintOf<T>> scores, Word bits) {
    compress_store(next, scores, bits);
    next += count_bits<lanes<T>>(bits) * sizeof(T);
  };
  const Index whole = n & -lanes<T>;
  found.weight =
      sum_in_spans<T, scores_abreast * lanes<T>>(whole, [&](Index begin, Index end, auto add) {
        above = T{0};
        for_each_few_vectors<T>(begin, end, [&]<std::size_t Count>(Index i) {
          add(step(load_scores<T, Count>(x, i), append));
        });
        found.weight_above += xsimd::reduce_add(above);
      });
  if (const Index left = n - whole; left > 0) {
    const auto append_last = [&](Vec<UintOf<T>> /*scores*/, Word bits) {
      for_each_set_bit(bits & low_bits(left), [&](Index i) {
        std::memcpy(std::exchange(next, next + sizeof(T)), x + (whole + i) * sizeof(T), sizeof(T));
      });
    };
    const Vec<T> last = select(lanes_where<T>(low_bits(left)), load<T>(x + whole * sizeof(T), left),
                               Vec<T>(-infinity<T>));
    above = T{0};
    found.weight += xsimd::reduce_add(step(Several<T, 1>{last}, append_last));
    found.weight_above += xsimd::reduce_add(above);
  }
  found.kept = (next - out) / Index{sizeof(T)};
  return found;
}

template <class T>
[[gnu::flatten]] void rescale_scores(const std::byte* x, Index n, const Rescaling& rescaling,
                                     std::byte* out) {
  const Vec<T> origin(static_cast<T>(rescaling.origin));
  const Vec<T> factor(static_cast<T>(rescaling.factor));
  const Vec<T> addend(static_cast<T>(rescaling.addend));
  const auto line = [&](Vec<T> score) { return xsimd::fma(score - origin, factor, addend); };
  map_scores<T, false>(n, out, vector_by_vector(line), x);
}

template <class T>
[[gnu::flatten]] void divide_kept_scores(const std::byte* x, Index n, double floor, double divisor,
                                         std::byte* out) {
  const Vec<T> least(static_cast<T>(floor));
  const Vec<T> by(static_cast<T>(divisor));
  const auto quotient = [&](Vec<T> score) {
    return select(score >= least, score / by, Vec<T>(-infinity<T>));
  };
  map_scores<T, false>(n, out, vector_by_vector(quotient), x);
}

template <class T>
[[gnu::flatten]] double dot_product(const std::byte* a, const std::byte* b, Index n) {
  if (b == nullptr)
    return map_scores<T, true>(
        n, nullptr, [](auto terms) { return terms; }, a);
  return map_scores<T, true>(n, nullptr, vector_by_vector(std::multiplies<>{}), a, b);
}

template <class T>
[[gnu::flatten]] void slopes_of_softmax(const std::byte* y, const std::byte* grad, Index n,
                                        double sum, double scale, std::byte* out) {
  const Vec<T> mean(static_cast<T>(sum));
  const Vec<T> factor(static_cast<T>(scale));
  const auto slope = [&](Vec<T> share, Vec<T> pull) { return share * (pull - mean) * factor; };
  map_scores<T, false>(n, out, vector_by_vector(slope), y, grad);
}

template <class T>
[[gnu::flatten]] void slopes_of_log_softmax(const std::byte* y, const std::byte* grad, Index n,
                                            double sum, double scale, std::byte* out) {
  const Vec<T> total(static_cast<T>(sum));
  const Vec<T> factor(static_cast<T>(scale));
  const auto slope = [&](Vec<T> share, Vec<T> pull) { return (pull - share * total) * factor; };
  const auto of_logs = [&](const auto& logs, const auto& pulls) {
    return vector_by_vector(slope)(exp_nonpositive<T>(logs), pulls);
  };
  map_scores<T, false>(n, out, of_logs, y, grad);
}

}  // namespace

constinit const slot::score_peak generic::score_peak{peak_of_scores<float>, peak_of_scores<double>};
constinit const slot::score_weights generic::score_weights{weigh_scores<float>,
                                                           weigh_scores<double>};
constinit const slot::rough_weight generic::rough_weight{weigh_roughly<float>,
                                                         weigh_roughly<double>};
constinit const slot::sift_scores generic::sift_scores{sift<float>, sift<double>};
constinit const slot::rescale generic::rescale{rescale_scores<float>, rescale_scores<double>};
constinit const slot::divide_kept generic::divide_kept{divide_kept_scores<float>,
                                                       divide_kept_scores<double>};
constinit const slot::dot generic::dot{dot_product<float>, dot_product<double>};
constinit const slot::softmax_slopes generic::softmax_slopes{slopes_of_softmax<float>,
                                                             slopes_of_softmax<double>};
constinit const slot::log_softmax_slopes generic::log_softmax_slopes{slopes_of_log_softmax<float>,
                                                                     slopes_of_log_softmax<double>};

}  // namespace lanewise::LANEWISE_TIER
