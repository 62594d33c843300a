// Cross-entropy. The label's exponential is kept out of the sum of the others: where the label is
// nearly certain, the loss and its slope are about that sum, which adding 1 would round away.

#include "kernels/simd/math.hpp"
#include "kernels/simd/words.hpp"
#include "transposes.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

/// How many exponentials are taken side by side.
constexpr std::size_t abreast = unrolled ? 4 : 1;

template <class T>
Vec<T> splat(double value) {
  return Vec<T>(static_cast<T>(value));
}

template <class T>
Vec<T> label_power(const RowSums<Vec<T>>& sums) {
  return exp_nonpositive<T, 1>({sums.label_logit})[0];
}

/// `own` is the `label_power`, which a caller may start on early.
template <class T>
RowScore<Vec<T>> score_lanes(const RowSums<Vec<T>>& sums, Vec<T> own, const Smoothing& smoothing,
                             double grad_scale) {
  const Vec<T> on_label = sums.label_weight * splat<T>(smoothing.on_label);
  const Vec<T> on_classes = splat<T>(smoothing.on_classes);
  const Vec<T> total = own + sums.others;
  const Vec<T> inverse = T{1} / total;
  const Vec<T> rounded_away = sums.others - (total - own);
  const Vec<T> log_total = xsimd::fma(rounded_away, inverse, log_finite(total));
  const Vec<T> label_slope = (on_classes * own - on_label * sums.others) * inverse -
                             sums.label_weight * splat<T>(smoothing.on_class);
  return {
      .loss = on_label * (log_total - sums.label_logit) + (on_classes * log_total + sums.shortfall),
      .factor = (on_label + on_classes) * inverse * splat<T>(grad_scale),
      .label_slope = label_slope * splat<T>(grad_scale),
  };
}

// Short rows.

/// As many short rows as a vector has lanes, transposed, so that nothing is reduced across lanes.
template <class T>
class Columns {
 public:
  /// `x` has `room` elements. What a vector reads past the end of its row goes unused.
  Columns(const std::byte* x, Index classes, Index room) : classes_(classes) {
    Index c = 0;
    do {
      Square<T> square;
      for_each_row(c, room, [&](Index row, Index at, auto left) {
        square[row] = load<T>(x + at * sizeof(T), left);
      });
      transpose<T>(square);
#pragma GCC unroll 16
      for (Index k = 0; k < lanes<T>; ++k) columns_[c + k] = square[k];
      c += lanes<T>;
    } while (c < classes);
  }

  /// Returns each label's logit, less the peak of its row.
  Vec<T> find_peaks(Vec<T> labels) {
    Vec<T> peak = columns_[0];
    Vec<T> picked = peak;
    for (Index c = 1; c < classes_; ++c) {
      peak = at_least(columns_[c], peak);
      picked = select(labels == number(c), columns_[c], picked);
    }
    peak_ = peak;
    return picked - peak;
  }

  Vec<T> shortfall(const std::byte* weights, T on_class) const {
    return sum_columns([&]<std::size_t Count>(Index c) {
      return array_of<Count>(
          [&](Index k) { return (peak_ - columns_[c + k]) * (on_class * weight(weights, c + k)); });
    });
  }

  /// Returns the sum of all but the label's.
  Vec<T> exponentiate(Vec<T> labels) {
    return sum_columns([&]<std::size_t Count>(Index c) {
      const auto powers =
          exp_nonpositive<T>(array_of<Count>([&](Index k) { return columns_[c + k] - peak_; }));
      return array_of<Count>([&](Index k) {
        columns_[c + k] = powers[k];
        return or_zero(labels != number(c + k), powers[k]);
      });
    });
  }

  void make_slopes(const RowScore<Vec<T>>& score, Vec<T> labels, Bool<T> counted,
                   const std::byte* weights, T on_class) {
    for (Index c = 0; c < classes_; ++c) {
      const Vec<T> slope =
          xsimd::fms(columns_[c], score.factor, Vec<T>(on_class * weight(weights, c)));
      columns_[c] = or_zero(counted, select(labels == number(c), score.label_slope, slope));
    }
  }

  /// The rows' ends go first, so that what a vector writes past one is overwritten in turn. Past
  /// the last row it writes the logits that it read there, so a call in place keeps those still to
  /// come.
  void write(std::byte* out, Index room) const {
    for (Index c = (classes_ - 1) / lanes<T> * lanes<T>; c >= 0; c -= lanes<T>) {
      Square<T> square = array_of<lanes<T>>([&](Index k) { return columns_[c + k]; });
      transpose<T>(square);
      for_each_row(c, room, [&](Index row, Index at, auto left) {
        store(out + at * sizeof(T), square[row], left);
      });
    }
  }

 private:
  /// Calls `visit(row, position, left)` for each row's vector from class `c` on.
  void for_each_row(Index c, Index room, auto visit) const {
    const auto visit_all = [&](auto left) {
#pragma GCC unroll 16
      for (Index row = 0; row < lanes<T>; ++row) {
        visit(row, row * classes_ + c, left - (row * classes_ + c));
      }
    };
    (lanes<T> - 1) * classes_ + c + lanes<T> <= room ? visit_all(Whole{}) : visit_all(room);
  }

  /// A broadcast from memory is cheaper than a conversion.
  static Vec<T> number(Index c) {
    static constexpr auto numbers = [] {
      std::array<T, max_short_row> table{};
      for (Index i = 0; i < max_short_row; ++i) table[i] = static_cast<T>(i);
      return table;
    }();
    return Vec<T>(numbers[c]);
  }

  static T weight(const std::byte* weights, Index c) {
    return weights != nullptr ? load_scalar<T>(weights + c * sizeof(T)) : T{1};
  }

  /// `terms<Count>(c)` gives those of `Count` columns from c on.
  Vec<T> sum_columns(auto terms) const {
    Vec<T> sum(T{0});
    Index c = 0;
    for (; c + Index{abreast} <= classes_; c += abreast) {
      sum += sum_of<T>(terms.template operator()<abreast>(c));
    }
#pragma GCC unroll 1
    for (; c < classes_; ++c) sum += terms.template operator()<1>(c)[0];
    return sum;
  }

  Index classes_;
  Vec<T> peak_;
  std::array<Vec<T>, max_short_row> columns_;
};

/// A value for each of a block's rows, in the real type, and zeros to the end of the last vector.
template <class T>
class RowValues {
 public:
  void fill(Index rows, auto value_of) {
    values_[(rows - 1) / lanes<T>] = Vec<T>(T{0});
    auto* const bytes = reinterpret_cast<std::byte*>(values_.data());
    for (Index row = 0; row < rows; ++row) {
      store_scalar(bytes + row * sizeof(T), static_cast<T>(value_of(row)));
    }
  }

  Vec<T> from(Index row) const { return values_[row / lanes<T>]; }

 private:
  std::array<Vec<T>, max_short_rows / lanes<T>> values_;
};

template <class T>
[[gnu::flatten]] double score_short_rows(const ShortRows& given) {
  const ShortRows block = given;  // a copy, which the stores cannot alias
  const Smoothing& smoothing = block.smoothing;
  const bool weighted = block.label_weights != nullptr;

  // A counted label fits in 32 bits, and the others may become anything.
  RowValues<T> labels;
  const auto read_labels = [&]<class Label>(Label) {
    labels.fill(block.rows, [&](Index row) {
      return static_cast<std::int32_t>(load_scalar<Label>(block.labels.data + row * sizeof(Label)));
    });
  };
  block.labels.stride == 4 ? read_labels(u32{}) : read_labels(u64{});
  RowValues<T> weights;
  if (weighted) weights.fill(block.rows, [&](Index row) { return block.label_weights[row]; });

  const auto counted = [&](Index row) {
    return lanes_where<T>(block.counted[row / word_bits] >> row % word_bits);
  };

  std::array<RowSums<Vec<T>>, max_short_rows / lanes<T>> all_sums;
  for (Index row = 0; row < block.rows; row += lanes<T>) {
    const Index first = row * block.classes;
    const Index room = block.rows * block.classes - first;
    const Vec<T> label = labels.from(row);
    Columns<T> columns(block.x + first * sizeof(T), block.classes, room);
    RowSums<Vec<T>>& sums = all_sums[row / lanes<T>];
    sums.label_weight = weighted ? weights.from(row) : Vec<T>(T{1});
    sums.label_logit = columns.find_peaks(label);
    sums.shortfall = smoothing.on_class != 0
                         ? columns.shortfall(block.class_weights, smoothing.on_class)
                         : Vec<T>(T{0});
    const Vec<T> own = label_power<T>(sums);
    sums.others = columns.exponentiate(label);
    if (block.grad == nullptr) continue;

    columns.make_slopes(score_lanes<T>(sums, own, smoothing, block.grad_scale), label, counted(row),
                        block.class_weights, smoothing.on_class * block.grad_scale);
    columns.write(block.grad + first * sizeof(T), room);
  }

  // A log is a long chain of steps. In a loop of their own, several are under way at once.
  return sum_steps<T, lanes<T>>(block.rows, [&](Index row, auto left) {
    const RowSums<Vec<T>>& sums = all_sums[row / lanes<T>];
    const Vec<T> own = label_power<T>(sums);
    const Vec<T> loss = or_zero(counted(row), score_lanes<T>(sums, own, smoothing, 0).loss);
    if (block.each != nullptr) store(block.each + row * sizeof(T), loss, left);
    return loss;
  });
}

// Long rows.

/// `Count` vectors from element `first` on. Only a lone one can be partial.
template <class T, std::size_t Count, class Left>
struct Group {
  static constexpr Index length = Index{Count} * lanes<T>;

  /// `make(i, left)` for each vector.
  Several<T, Count> map(auto make) const {
    return array_of<Count>([&](Index k) { return make(first + k * lanes<T>, left); });
  }

  void store_to(std::byte* out, const Several<T, Count>& vectors) const {
#pragma GCC unroll 4
    for (Index k = 0; k < Index{Count}; ++k) {
      store(out + (first + k * lanes<T>)*sizeof(T), vectors[k], left);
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
#pragma GCC unroll 1
  for (; i + lanes<T> <= end; i += lanes<T>) visit(Group<T, 1, Whole>{i, {}});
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
template <class T>
Vec<T> load_padded(const std::byte* x, Index i, auto left, Vec<T> padding) {
  const Vec<T> vector = load<T>(x + i * sizeof(T), left);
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

template <class T>
[[gnu::flatten]] double peak(const std::byte* x, Index n) {
  const Vec<T> lowest(-infinity<T>);
  Vec<T> peak = lowest;
  for_each_group<T>(0, n, [&](auto group) {
    const auto logits =
        group.map([&](Index i, auto left) { return load_padded<T>(x, i, left, lowest); });
    peak = at_least(fold<T>(logits, [](Vec<T> a, Vec<T> b) { return at_least(a, b); }), peak);
  });
  return xsimd::reduce_max(peak);
}

template <class T>
[[gnu::flatten]] double shortfall(const std::byte* x, Index n, double peak,
                                  const std::byte* weights, double on_class) {
  const Vec<T> top = splat<T>(peak);
  return sum_groups<T>(n, [&](auto group) {
    // Scaling each term keeps a few logits at the type's lowest value from overflowing the sum.
    return group.map([&](Index i, auto left) {
      return (top - load_padded<T>(x, i, left, top)) *
             (load_weights<T>(weights, i, left) * splat<T>(on_class));
    });
  });
}

template <class T>
[[gnu::flatten]] double exponentials(const std::byte* x, Index n, double peak, Index label,
                                     std::byte* out) {
  const Vec<T> top = splat<T>(peak);
  return sum_groups<T>(n, [&](auto group) {
    const auto powers = exp_nonpositive<T>(group.map([&](Index i, auto left) {
      return load_padded<T>(x, i, left, Vec<T>(-infinity<T>)) - top;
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
[[gnu::flatten]] RowScore<double> score(const RowSums<double>& sums, const Smoothing& smoothing,
                                        double grad_scale) {
  const RowSums<Vec<T>> alike{splat<T>(sums.label_logit), splat<T>(sums.others),
                              splat<T>(sums.shortfall), splat<T>(sums.label_weight)};
  const RowScore<Vec<T>> row = score_lanes<T>(alike, label_power<T>(alike), smoothing, grad_scale);
  return {row.loss.first(), row.factor.first(), row.label_slope.first()};
}

template <class T>
[[gnu::flatten]] void slopes(std::byte* powers, Index n, const RowScore<double>& score, Index label,
                             const std::byte* weights, double on_class) {
  const Vec<T> factor = splat<T>(score.factor);
  for_each_group<T>(0, n, [&](auto group) {
    const auto slope = [&](Index i, auto left) {
      return xsimd::fms(load<T>(powers + i * sizeof(T), left), factor,
                        load_weights<T>(weights, i, left) * splat<T>(on_class));
    };
    group.store_to(powers, group.map(slope));
  });
  if (label >= 0 && label < n) {
    store_scalar(powers + label * sizeof(T), static_cast<T>(score.label_slope));
  }
}

}  // namespace

constinit const slot::short_rows generic::short_rows{score_short_rows<float>,
                                                     score_short_rows<double>};
constinit const slot::row_peak generic::row_peak{peak<float>, peak<double>};
constinit const slot::row_shortfall generic::row_shortfall{shortfall<float>, shortfall<double>};
constinit const slot::row_exponentials generic::row_exponentials{exponentials<float>,
                                                                 exponentials<double>};
constinit const slot::row_score generic::row_score{score<float>, score<double>};
constinit const slot::row_slopes generic::row_slopes{slopes<float>, slopes<double>};

}  // namespace lanewise::LANEWISE_TIER
