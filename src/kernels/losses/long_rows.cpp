// The steps of cross-entropy along one row, a block of its classes at a time.

#include "kernels/losses/lane_score.hpp"
#include "kernels/simd/halves.hpp"
#include "kernels/simd/words.hpp"
#include "platform/compiler.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

/// `Count` vectors from element `first` on. Only a lone one can be partial.
template <class T, std::size_t Count, class Left>
struct Group {
  static constexpr Index length = Index{Count} * lanes<T>;

  /// `make(i, left)` for each vector.
  Several<T, Count> map(auto make) const {
    return array_of<Count>([&](Index k) { return make(first + k * lanes<T>, left); });
  }

  template <class Stored = T>
  void store_to(std::byte* out, const Several<T, Count>& vectors) const {
#pragma GCC unroll 4
    for (Index k = 0; k < Index{Count}; ++k) {
      store_real<Stored>(out + (first + k * lanes<T>)*sizeof(Stored), vectors[k], left);
    }
  }

  Index first;
  Left left;
};

/// Calls `visit(group)` for the elements from `begin` to `end`.
template <class T>
void for_each_group(Index begin, Index end, auto visit) {
  using Wide = Group<T, abreast, Whole>;
  Index i = begin;
  for (; i + Wide::length <= end; i += Wide::length) visit(Wide{i, {}});
  if constexpr (abreast > 1) {
#pragma GCC unroll 1
    for (; i + lanes<T> <= end; i += lanes<T>) visit(Group<T, 1, Whole>{i, {}});
  }
  if (i < end) visit(Group<T, 1, Index>{i, end - i});
}

/// Adds up the vectors that `terms(group)` returns.
template <class T>
double sum_groups(Index n, auto terms) {
  return sum_in_spans<T, Group<T, abreast, Whole>::length>(
      n, [&](Index begin, Index end, auto add) {
        for_each_group<T>(begin, end, [&](auto group) { add(sum_of<T>(terms(group))); });
      });
}

/// Lanes from `left` on are `padding`.
template <class Stored, class T = RealOf<Stored>>
Vec<T> load_padded(const std::byte* x, Index i, auto left, Vec<T> padding) {
  const Vec<T> vector = load_real<Stored>(x + i * sizeof(Stored), left);
  if constexpr (is_whole<decltype(left)>) {
    return vector;
  } else {
    return select(lanes_where<T>(low_bits(left)), vector, padding);
  }
}

template <class T>
Vec<T> load_weights(const std::byte* weights, Index i, auto left) {
  return weights != nullptr ? load<T>(weights + i * sizeof(T), left) : Vec<T>(T{1});
}

template <class Stored, class T = RealOf<Stored>>
[[gnu::flatten]] double peak(const std::byte* x, Index n) {
  const Vec<T> lowest(-infinity<T>);
  Vec<T> peak = lowest;
  for_each_group<T>(0, n, [&](auto group) {
    const auto logits =
        group.map([&](Index i, auto left) { return load_padded<Stored>(x, i, left, lowest); });
    peak = at_least(fold<T>(logits, [](Vec<T> a, Vec<T> b) { return at_least(a, b); }), peak);
  });
  return xsimd::reduce_max(peak);
}

template <class T>
[[gnu::flatten]] double spread_probabilities(const std::byte* probabilities, Index n,
                                             const std::byte* weights, const Smoothing& smoothing,
                                             std::byte* out) {
  const Vec<T> on_label = splat<T>(smoothing.on_label);
  const Vec<T> on_class = splat<T>(smoothing.on_class);
  return sum_steps<T, lanes<T>>(n, [&](Index i, auto left) {
    Vec<T> spread = xsimd::fma(load<T>(probabilities + i * sizeof(T), left), on_label, on_class) *
                    load_weights<T>(weights, i, left);
    store(out + i * sizeof(T), spread, left);
    if constexpr (!is_whole<decltype(left)>)
      spread = or_zero(lanes_where<T>(low_bits(left)), spread);
    return spread;
  });
}

template <class Stored, class T = RealOf<Stored>>
[[gnu::flatten]] double shortfall(const std::byte* x, Index n, double peak, Spread spread) {
  const Vec<T> top = splat<T>(peak);
  return sum_groups<T>(n, [&](auto group) {
    // Scaling each term keeps a few logits at the type's lowest value from overflowing the sum.
    return group.map([&](Index i, auto left) {
      return (top - load_padded<Stored>(x, i, left, top)) *
             (load_weights<T>(spread.weights, i, left) * splat<T>(spread.factor));
    });
  });
}

template <class Stored, class T = RealOf<Stored>>
[[gnu::flatten]] double exponentials(const std::byte* x, Index n, double peak, Index label,
                                     std::byte* out, const std::byte* upcoming) {
  const Vec<T> top = splat<T>(peak);
  return sum_groups<T>(n, [&](auto group) {
#pragma GCC unroll 4
    for (Index at = 0; at < group.length * Index{sizeof(Stored)}; at += cache_line) {
      prefetch_line_to_l2(upcoming + group.first * sizeof(Stored) + at);
    }
    const auto powers = exp_nonpositive<T>(group.map([&](Index i, auto left) {
      return load_padded<Stored>(x, i, left, Vec<T>(-infinity<T>)) - top;
    }));
    group.store_to(out, powers);
    if (static_cast<u64>(label - group.first) >= group.length) [[likely]]
      return powers;
    const Word others = ~(Word{1} << (label - group.first));
    return group.map([&](Index i, auto /*left*/) {
      return or_zero(lanes_where<T>(others >> (i - group.first)),
                     powers[(i - group.first) / lanes<T>]);
    });
  });
}

template <class T>
[[gnu::flatten]] RowScore score(const RowSums<double>& sums, const Scoring& scoring) {
  const RowSums<Vec<T>> alike{splat<T>(sums.peak),         splat<T>(sums.label_logit),
                              splat<T>(sums.others),       splat<T>(sums.spread),
                              splat<T>(sums.shortfall),    splat<T>(sums.label_weight),
                              splat<T>(sums.sample_weight)};
  const LaneScore<T> row(alike, label_power<T>(alike), scoring);
  const RowSlopes<Vec<T>> slopes = row.slopes();
  return {row.loss().first(),
          row.lse().first(),
          {slopes.factor.first(), slopes.scale.first(), slopes.label_slope.first()}};
}

template <class Stored, class T = RealOf<Stored>>
[[gnu::flatten]] void slopes(const std::byte* powers, Index n, const RowSlopes<double>& row,
                             Index label, Spread spread, std::byte* out) {
  const Vec<T> factor = splat<T>(row.factor);
  const Vec<T> scale = splat<T>(spread.factor * row.scale);
  for_each_group<T>(0, n, [&](auto group) {
    const auto slope = [&](Index i, auto left) {
      return xsimd::fms(load<T>(powers + i * sizeof(T), left), factor,
                        load_weights<T>(spread.weights, i, left) * scale);
    };
    group.template store_to<Stored>(out, group.map(slope));
  });
  if (label < 0 || label >= n) return;
  std::array<std::byte, vector_bytes> rounded;
  store_real<Stored>(rounded.data(), splat<T>(row.label_slope), Whole{});
  std::memcpy(out + label * sizeof(Stored), rounded.data(), sizeof(Stored));
}

}  // namespace

constinit const slot::row_peak generic::row_peak =
    by_float([]<class Stored>(Stored) { return &peak<Stored>; });
constinit const slot::row_spread generic::row_spread{spread_probabilities<float>,
                                                     spread_probabilities<double>};
constinit const slot::row_shortfall generic::row_shortfall =
    by_float([]<class Stored>(Stored) { return &shortfall<Stored>; });
constinit const slot::row_exponentials generic::row_exponentials =
    by_float([]<class Stored>(Stored) { return &exponentials<Stored>; });
constinit const slot::row_score generic::row_score{score<float>, score<double>};
constinit const slot::row_slopes generic::row_slopes =
    by_float([]<class Stored>(Stored) { return &slopes<Stored>; });

}  // namespace lanewise::LANEWISE_TIER
