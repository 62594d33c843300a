// Cross-entropy. The label's exponential is kept out of the sum of the others: where the label is
// nearly certain, the loss and its slope are about that sum, which adding 1 would round away.

#include "kernels/loss.hpp"
#include "kernels/simd/math.hpp"
#include "kernels/simd/words.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

/// How many exponentials are taken side by side.
constexpr std::size_t abreast = lanes < float >> 2 ? 4 : 1;

template <class T>
Vec<T> splat(double value) {
  return Vec<T>(static_cast<T>(value));
}

template <class T>
RowScore<Vec<T>> score_lanes(const RowSums<Vec<T>>& sums, const Smoothing& smoothing,
                             double grad_scale) {
  const Vec<T> on_label = sums.label_weight * splat<T>(smoothing.on_label);
  const Vec<T> on_classes = splat<T>(smoothing.on_classes);
  const Vec<T> own = exp_nonpositive<T, 1>({sums.label_logit})[0];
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
      Square<T> square = array_of<lanes<T>>([&](Index row) {
        const Index at = row * classes + c;
        return load<T>(x + at * sizeof(T), room - at);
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

  /// The rows' ends go first, so that what a vector writes past one is overwritten in turn.
  void write(std::byte* out, Index room) const {
    for (Index c = (classes_ - 1) / lanes<T> * lanes<T>; c >= 0; c -= lanes<T>) {
      Square<T> square = array_of<lanes<T>>([&](Index k) { return columns_[c + k]; });
      transpose<T>(square);
#pragma GCC unroll 16
      for (Index row = 0; row < lanes<T>; ++row) {
        const Index at = row * classes_ + c;
        store(out + at * sizeof(T), square[row], room - at);
      }
    }
  }

 private:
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
[[gnu::flatten]] double short_rows(const ShortRows& given) {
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

  double total = 0;
  for (Index row = 0; row < block.rows; row += lanes<T>) {
    const Index first = row * block.classes;
    const Index room = block.rows * block.classes - first;
    const Vec<T> label = labels.from(row);
    const auto counted = xsimd::batch_bool_cast<T>(
        from_bits<UintOf<T>>(block.counted[row / word_bits] >> row % word_bits));

    Columns<T> columns(block.x + first * sizeof(T), block.classes, room);
    RowSums<Vec<T>> sums;
    sums.label_weight = weighted ? weights.from(row) : Vec<T>(T{1});
    sums.label_logit = columns.find_peaks(label);
    sums.shortfall = smoothing.on_class != 0
                         ? columns.shortfall(block.class_weights, smoothing.on_class)
                         : Vec<T>(T{0});
    sums.others = columns.exponentiate(label);
    const RowScore<Vec<T>> score = score_lanes<T>(sums, smoothing, block.grad_scale);

    const Vec<T> loss = or_zero(counted, score.loss);
    total += xsimd::reduce_add(loss);
    if (block.each != nullptr) store(block.each + row * sizeof(T), loss, block.rows - row);
    if (block.grad == nullptr) continue;
    columns.make_slopes(score, label, counted, block.class_weights,
                        smoothing.on_class * block.grad_scale);
    // In place, the next rows are still to be read.
    const bool in_place = block.grad == block.x;
    columns.write(block.grad + first * sizeof(T),
                  in_place ? std::min(room, lanes<T> * block.classes) : room);
  }
  return total;
}

// Long rows.

template <class T>
constexpr Index step = Index{abreast} * lanes<T>;

/// Lanes from `left` on are `padding`.
template <class T>
Vec<T> load_padded(const std::byte* x, Index i, auto left, Vec<T> padding) {
  const Vec<T> vector = load<T>(x + i * sizeof(T), left);
  if constexpr (is_whole<decltype(left)>) {
    return vector;
  } else {
    const auto inside = from_bits<UintOf<T>>(low_bits(std::max<Index>(left, 0)));
    return select(xsimd::batch_bool_cast<T>(inside), vector, padding);
  }
}

template <class T>
Vec<T> load_weights(const std::byte* weights, Index i, auto left) {
  return weights != nullptr ? load<T>(weights + i * sizeof(T), left) : Vec<T>(T{1});
}

/// `make(i, left)` for each vector of the step that starts at `first`.
template <class T>
auto vectors_of_step(Index first, auto left, auto make) {
  return array_of<abreast>(
      [&](Index k) { return make(first + k * lanes<T>, left - k * lanes<T>); });
}

template <class T>
[[gnu::flatten]] double peak(const std::byte* x, Index n) {
  const Vec<T> lowest(-infinity<T>);
  auto peaks = array_of<abreast>([&](Index /*k*/) { return lowest; });
  for_each_step<step<T>>(n, [&](Index first, auto left) {
    const auto logits = vectors_of_step<T>(
        first, left, [&](Index i, auto rest) { return load_padded<T>(x, i, rest, lowest); });
    peaks = array_of<abreast>([&](Index k) { return at_least(logits[k], peaks[k]); });
  });
  for (std::size_t k = 1; k < abreast; ++k) peaks[0] = at_least(peaks[k], peaks[0]);
  return xsimd::reduce_max(peaks[0]);
}

template <class T>
[[gnu::flatten]] double shortfall(const std::byte* x, Index n, double peak,
                                  const std::byte* weights, double on_class) {
  const Vec<T> top = splat<T>(peak);
  return sum_steps<T, step<T>>(n, [&](Index first, auto left) {
    // Scaling each term keeps a few logits at the type's lowest value from overflowing the sum.
    return sum_of<T>(vectors_of_step<T>(first, left, [&](Index i, auto rest) {
      return (top - load_padded<T>(x, i, rest, top)) *
             (load_weights<T>(weights, i, rest) * splat<T>(on_class));
    }));
  });
}

template <class T>
[[gnu::flatten]] double exponentials(const std::byte* x, Index n, double peak, Index label,
                                     std::byte* out) {
  const Vec<T> top = splat<T>(peak);
  return sum_steps<T, step<T>>(n, [&](Index first, auto left) {
    auto powers = exp_nonpositive<T>(vectors_of_step<T>(first, left, [&](Index i, auto rest) {
      return load_padded<T>(x, i, rest, Vec<T>(-infinity<T>)) - top;
    }));
#pragma GCC unroll 4
    for (Index j = 0; j < step<T>; j += lanes<T>) {
      store(out + (first + j) * sizeof(T), powers[j / lanes<T>], left - j);
    }
    if (static_cast<u64>(label - first) < step<T>) [[unlikely]] {
      const Word others = ~(Word{1} << (label - first));
      powers = array_of<abreast>([&](Index k) {
        return or_zero(xsimd::batch_bool_cast<T>(from_bits<UintOf<T>>(others >> k * lanes<T>)),
                       powers[k]);
      });
    }
    return sum_of<T>(powers);
  });
}

template <class T>
[[gnu::flatten]] RowScore<double> score(const RowSums<double>& sums, const Smoothing& smoothing,
                                        double grad_scale) {
  const RowScore<Vec<T>> lanes_alike =
      score_lanes<T>({splat<T>(sums.label_logit), splat<T>(sums.others), splat<T>(sums.shortfall),
                      splat<T>(sums.label_weight)},
                     smoothing, grad_scale);
  return {lanes_alike.loss.first(), lanes_alike.factor.first(), lanes_alike.label_slope.first()};
}

template <class T>
[[gnu::flatten]] void slopes(std::byte* powers, Index n, const RowScore<double>& score, Index label,
                             const std::byte* weights, double on_class) {
  const Vec<T> factor = splat<T>(score.factor);
  for_each_step<step<T>>(n, [&](Index first, auto left) {
#pragma GCC unroll 4
    for (Index j = 0; j < step<T>; j += lanes<T>) {
      std::byte* const at = powers + (first + j) * sizeof(T);
      const Vec<T> smoothed = load_weights<T>(weights, first + j, left - j) * splat<T>(on_class);
      store(at, xsimd::fms(load<T>(at, left - j), factor, smoothed), left - j);
    }
  });
  if (label >= 0 && label < n) {
    store_scalar(powers + label * sizeof(T), static_cast<T>(score.label_slope));
  }
}

template <class T>
constexpr SoftmaxKernels kernels_in{short_rows<T>,   peak<T>,  shortfall<T>,
                                    exponentials<T>, score<T>, slopes<T>};

}  // namespace

extern constinit const ByReal<SoftmaxKernels> softmax_kernels{kernels_in<float>,
                                                              kernels_in<double>};

}  // namespace lanewise::LANEWISE_TIER
