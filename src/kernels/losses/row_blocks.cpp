// Cross-entropy with a row in each lane, so that nothing is reduced across lanes. Short rows that
// lie end to end are transposed into that form. Planes, as of an image, have it already.

#include "kernels/losses/lane_score.hpp"
#include "kernels/simd/halves.hpp"
#include "kernels/simd/words.hpp"
#include "platform/compiler.hpp"
#include "transposes.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

/// How many planes wait in the first-level cache between the passes. More are read for each pass.
constexpr Index held_planes = 256;

/// The classes that are in hand, a vector for each. `labels` count from the first of them.
template <class T>
class Columns {
 public:
  Columns(Vec<T>* columns, Index count) : columns_(columns), count_(count) {}

  void find_peaks(Vec<T> labels, Vec<T>& peak, Vec<T>& picked) const {
    for (Index c = 0; c < count_; ++c) {
      peak = at_least(columns_[c], peak);
      picked = select(labels == number(c), columns_[c], picked);
    }
  }

  /// Makes the columns the spread of the target. They hold the probabilities, if there are any.
  void spread(const Smoothing& smoothing, bool of_probabilities, const std::byte* weights) const {
    const Vec<T> on_label = splat<T>(smoothing.on_label);
    const Vec<T> on_class = splat<T>(smoothing.on_class);
    for (Index c = 0; c < count_; ++c) {
      const T weight = weights != nullptr ? load_scalar<T>(weights + c * sizeof(T)) : T{1};
      columns_[c] =
          (of_probabilities ? xsimd::fma(columns_[c], on_label, on_class) : on_class) * weight;
    }
  }

  Vec<T> sum() const {
    return sum_columns([&]<std::size_t Count>(Index c) {
      return array_of<Count>([&](Index k) { return columns_[c + k]; });
    });
  }

  Vec<T> shortfall(Vec<T> peak, const Vec<T>* spread) const {
    return sum_columns([&]<std::size_t Count>(Index c) {
      return array_of<Count>([&](Index k) { return (peak - columns_[c + k]) * spread[c + k]; });
    });
  }

  /// Returns the sum of all but the label's.
  Vec<T> exponentiate(Vec<T> peak, Vec<T> labels) const {
    return sum_columns([&]<std::size_t Count>(Index c) {
      const auto powers =
          exp_nonpositive<T>(array_of<Count>([&](Index k) { return columns_[c + k] - peak; }));
      return array_of<Count>([&](Index k) {
        columns_[c + k] = powers[k];
        return or_zero(labels != number(c + k), powers[k]);
      });
    });
  }

  /// A null `spread` is all zeros.
  void make_slopes(const RowSlopes<Vec<T>>& slopes, Vec<T> labels, Bool<T> counted,
                   const Vec<T>* spread) const {
    for (Index c = 0; c < count_; ++c) {
      const Vec<T> slope = spread != nullptr
                               ? xsimd::fms(columns_[c], slopes.factor, spread[c] * slopes.scale)
                               : columns_[c] * slopes.factor;
      columns_[c] = or_zero(counted, select(labels == number(c), slopes.label_slope, slope));
    }
  }

 private:
  /// A broadcast from memory is cheaper than a conversion.
  static Vec<T> number(Index c) {
    static constexpr auto numbers = [] {
      std::array<T, held_planes> table{};
      for (Index i = 0; i < held_planes; ++i) table[i] = static_cast<T>(i);
      return table;
    }();
    return Vec<T>(numbers[c]);
  }

  /// `terms<Count>(c)` gives those of `Count` columns from c on.
  Vec<T> sum_columns(auto terms) const {
    Vec<T> sum(T{0});
    Index c = 0;
    for (; c + Index{abreast} <= count_; c += abreast) {
      sum += sum_of<T>(terms.template operator()<abreast>(c));
    }
    static_assert(abreast <= 4);
    if (abreast > 2 && c + 2 <= count_) {
      sum += sum_of<T>(terms.template operator()<2>(c));
      c += 2;
    }
    if (abreast > 1 && c < count_) sum += terms.template operator()<1>(c)[0];
    return sum;
  }

  Vec<T>* columns_;
  Index count_;
};

/// Moves a vector of rows that lie end to end, from `row` on, to and from columns.
template <class T>
class Transposer {
 public:
  Transposer(const RowBlock& block, Index row)
      : block_(block),
        start_(row * block.classes * Index{sizeof(T)}),
        room_((block.rows - row) * block.classes) {}

  void read_logits(Index classes, Vec<T>* columns) const {
    read(block_.x + start_, classes, room_, columns);
  }

  void read_probabilities(Index classes, Vec<T>* columns) const {
    read(block_.probabilities + start_, classes, room_, columns);
  }

  /// The rows' ends go first, so that what a vector writes past one is overwritten in turn. Past
  /// the last row it writes the logits that it read there, so a call in place keeps those still to
  /// come.
  void write_slopes(Index classes, const Vec<T>* columns) const {
    std::byte* const out = block_.grad + start_;
    for (Index c = (classes - 1) / lanes<T> * lanes<T>; c >= 0; c -= lanes<T>) {
      Square<T> square = array_of<lanes<T>>([&](Index k) { return columns[c + k]; });
      transpose<T>(square);
      for_each_row(c, classes, room_, [&](Index row, Index at, auto left) {
        store(out + at * sizeof(T), square[row], left);
      });
    }
  }

 private:
  /// `from` has `room` elements. What a vector reads past the end of its row goes unused.
  static void read(const std::byte* from, Index classes, Index room, Vec<T>* columns) {
    Index c = 0;
    do {
      Square<T> square;
      for_each_row(c, classes, room, [&](Index row, Index at, auto left) {
        square[row] = load<T>(from + at * sizeof(T), left);
      });
      transpose<T>(square);
#pragma GCC unroll 16
      for (Index k = 0; k < lanes<T>; ++k) columns[c + k] = square[k];
      c += lanes<T>;
    } while (c < classes);
  }

  /// Calls `visit(row, position, left)` for each row's vector from class `c` on.
  static void for_each_row(Index c, Index classes, Index room, auto visit) {
    const auto visit_all = [&](auto left) {
#pragma GCC unroll 16
      for (Index row = 0; row < lanes<T>; ++row) {
        visit(row, row * classes + c, left - (row * classes + c));
      }
    };
    (lanes<T> - 1) * classes + c + lanes<T> <= room ? visit_all(Whole{}) : visit_all(room);
  }

  const RowBlock& block_;
  Index start_;
  Index room_;
};

/// The same for `count` planes from class `first` on.
template <class T>
class PlaneMover {
 public:
  PlaneMover(const RowBlock& block, const BlockPlanes& planes, Index row)
      : block_(block), planes_(planes), row_(row), left_(block.rows - row) {}

  void read_logits(Index first, Index count, Vec<T>* columns) const {
    read(block_.x + first * planes_.x.stride, planes_.x, row_, left_, count, columns);
  }

  void read_probabilities(Index first, Index count, Vec<T>* columns) const {
    const PlaneLayout layout = planes_.probabilities;
    read(block_.probabilities + first * layout.stride, layout, row_, left_, count, columns);
  }

  void write_slopes(Index first, Index count, const Vec<T>* columns) const {
    write(block_.grad + first * planes_.grad.stride, planes_.grad, row_, left_, count, columns);
  }

 private:
  [[gnu::noinline, gnu::flatten]] static void read(const std::byte* from, PlaneLayout layout,
                                                   Index row, Index left, Index count,
                                                   Vec<T>* columns) {
    for_each_plane(from, layout, row, left, count,
                   [&]<class Stored>(Stored, Index c, const std::byte* at, auto rest) {
                     columns[c] = load_real<Stored>(at, rest);
                   });
  }

  [[gnu::noinline, gnu::flatten]] static void write(std::byte* to, PlaneLayout layout, Index row,
                                                    Index left, Index count,
                                                    const Vec<T>* columns) {
    for_each_plane(to, layout, row, left, count,
                   [&]<class Stored>(Stored, Index c, std::byte* at, auto rest) {
                     store_real<Stored>(at, columns[c], rest);
                   });
  }

  static void for_each_plane(auto* data, PlaneLayout layout, Index row, Index left, Index count,
                             auto visit) {
    // The planes are more streams than the hardware's prefetcher follows. At a power-of-two stride
    // their lines would all compete for one set of the cache, so each looks ahead its own distance.
    const auto distance = [](Index c) { return (4 + (c & 7)) * cache_line; };
    with_stored_type<T>(layout.dtype, [&](auto stored) {
      const auto visit_all = [&](auto rest) {
#pragma GCC unroll 1
        for (Index c = 0; c < count; ++c) {
          auto* const at = data + c * layout.stride + row * Index{sizeof stored};
          prefetch_line_to_l2(at + distance(c));
          visit(stored, c, at, rest);
        }
      };
      left >= lanes<T> ? visit_all(Whole{}) : visit_all(left);
    });
  }

  const RowBlock& block_;
  const BlockPlanes& planes_;
  Index row_;
  Index left_;
};

/// Adds up the sums of each handful of classes, and keeps what each addition rounds away.
template <class T>
class LaneSum {
 public:
  void operator+=(Vec<T> term) {
    const Vec<T> next = total_ + term;
    lost_ += (total_ - next) + term;
    total_ = next;
  }

  Vec<T> value() const { return total_ + or_zero(!xsimd::isnan(lost_), lost_); }

 private:
  Vec<T> total_{T{0}};
  Vec<T> lost_{T{0}};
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

/// The three passes over a vector of rows: for the peaks, for the sums, and for the gradient.
template <class T>
class LaneRows {
 public:
  struct Storage {
    std::array<Vec<T>, held_planes> logits, spread;
  };

  /// Without `planes` the rows lie end to end. Labels of -1 stand for probabilities.
  LaneRows(const RowBlock& block, const BlockPlanes* planes, Index row, Vec<T> labels,
           Storage& storage)
      : block_(block),
        planes_(planes),
        row_(row),
        labels_(labels),
        logits_(storage.logits.data()),
        spread_(has_probabilities() || block.scoring.smoothing.on_class != 0 ? storage.spread.data()
                                                                             : nullptr) {}

  /// Returns the label's exponential.
  Vec<T> find_sums(RowSums<Vec<T>>& sums) const {
    Vec<T> peak(-infinity<T>);
    Vec<T> picked = peak;
    for_each_handful([&](Index first, Index count, Vec<T> labels) {
      planes_ != nullptr ? planes().read_logits(first, count, logits_)
                         : rows().read_logits(count, logits_);
      Columns<T>(logits_, count).find_peaks(labels, peak, picked);
    });
    sums.peak = peak;
    sums.label_logit = has_probabilities() ? Vec<T>(T{0}) : picked - peak;
    const Vec<T> own = label_power<T>(sums);

    sums.spread = splat<T>(block_.scoring.smoothing.on_classes);
    sums.shortfall = T{0};
    if (spread_ != nullptr) add_up_spread(sums);
    sums.others = holds_all() ? Columns<T>(logits_, block_.classes).exponentiate(peak, labels_)
                              : sum_all_powers(peak);
    if (has_probabilities()) sums.others -= T{1};
    return own;
  }

  void write_gradient(Vec<T> peak, const RowSlopes<Vec<T>>& slopes, Bool<T> counted) const {
    for_each_handful([&](Index first, Index count, Vec<T> labels) {
      if (!holds_all()) {
        read_powers(*this, first, count, peak, labels);
        if (spread_ != nullptr) read_spread(*this, first, count);
      }
      Columns<T>(logits_, count).make_slopes(slopes, labels, counted, spread_);
      planes_ != nullptr ? planes().write_slopes(first, count, logits_)
                         : rows().write_slopes(count, logits_);
    });
  }

 private:
  bool has_probabilities() const { return block_.probabilities != nullptr; }
  bool holds_all() const { return planes_ == nullptr || block_.classes <= held_planes; }
  Transposer<T> rows() const { return {block_, row_}; }
  PlaneMover<T> planes() const { return {block_, *planes_, row_}; }

  /// Calls `visit(first, count, labels)` for as many classes at a time as the storage holds.
  void for_each_handful(auto visit) const {
    Vec<T> labels = labels_;
    Index first = 0;
    do {
      visit(first, std::min(held_planes, block_.classes - first), labels);
      labels -= T{held_planes};
    } while (!holds_all() && (first += held_planes) < block_.classes);
  }

  void add_up_spread(RowSums<Vec<T>>& sums) const {
    LaneSum<T> spread;
    LaneSum<T> shortfall;
    for_each_handful([&](Index first, Index count, Vec<T> /*labels*/) {
      if (!holds_all()) planes().read_logits(first, count, logits_);
      read_spread(*this, first, count);
      shortfall += Columns<T>(logits_, count).shortfall(sums.peak, spread_);
      if (has_probabilities()) spread += Columns<T>(spread_, count).sum();
    });
    sums.shortfall = shortfall.value();
    if (has_probabilities()) sums.spread = spread.value();
  }

  Vec<T> sum_all_powers(Vec<T> peak) const {
    LaneSum<T> others;
    for_each_handful([&](Index first, Index count, Vec<T> labels) {
      others += read_powers(*this, first, count, peak, labels);
    });
    return others.value();
  }

  // These two take a copy, so that the members can stay in registers where they are not called.

  [[gnu::noinline, gnu::flatten]] static Vec<T> read_powers(LaneRows self, Index first, Index count,
                                                            Vec<T> peak, Vec<T> labels) {
    self.planes().read_logits(first, count, self.logits_);
    return Columns<T>(self.logits_, count).exponentiate(peak, labels);
  }

  [[gnu::noinline, gnu::flatten]] static void read_spread(LaneRows self, Index first, Index count) {
    const RowBlock& block = self.block_;
    if (self.has_probabilities()) {
      self.planes_ != nullptr ? self.planes().read_probabilities(first, count, self.spread_)
                              : self.rows().read_probabilities(count, self.spread_);
    }
    const std::byte* const weights = block.class_weights;
    Columns<T>(self.spread_, count)
        .spread(block.scoring.smoothing, self.has_probabilities(),
                weights != nullptr ? weights + first * sizeof(T) : nullptr);
  }

  const RowBlock& block_;
  const BlockPlanes* planes_;
  Index row_;
  Vec<T> labels_;
  Vec<T>* logits_;
  Vec<T>* spread_;
};

template <class T>
struct LaneSums {
  RowSums<Vec<T>> sums;
  /// The label's exponential.
  Vec<T> own;
};

template <class T>
using BlockSums = std::array<LaneSums<T>, max_short_rows / lanes<T>>;

template <class T>
Bool<T> counted_from(const RowBlock& block, Index row) {
  return lanes_where<T>(block.counted[row / word_bits] >> row % word_bits);
}

/// A log is a long chain of steps. In a loop of their own, several are under way at once.
template <class T>
double sum_row_losses(const RowBlock& block, const Scoring& scoring, const BlockSums<T>& all_sums) {
  return sum_steps<T, lanes<T>>(block.rows, [&](Index row, auto left) {
    const auto& [sums, own] = all_sums[row / lanes<T>];
    const LaneScore<T> score(sums, own, scoring);
    const Bool<T> counted = counted_from<T>(block, row);
    const Vec<T> loss = or_zero(counted, score.loss());
    const Vec<T> lse = or_zero(counted, score.lse());
    if (block.each != nullptr) store(block.each + row * sizeof(T), loss, left);
    if (block.lse != nullptr) store(block.lse + row * sizeof(T), lse, left);
    return loss;
  });
}

template <class T>
void read_row_labels(const RowBlock& block, RowValues<T>& labels) {
  // A counted label fits in 32 bits, and the others may become anything.
  const auto read = [&]<class Label>(Label) {
    labels.fill(block.rows, [data = block.labels.data](Index row) {
      return static_cast<std::int32_t>(load_scalar<Label>(data + row * sizeof(Label)));
    });
  };
  block.labels.stride == 4 ? read(u32{}) : read(u64{});
}

template <class T>
double score_row_block(const RowBlock& block, const BlockPlanes* planes) {
  const bool has_labels = block.probabilities == nullptr;
  const bool is_weighted = block.label_weights != nullptr;
  RowValues<T> labels;
  if (has_labels) read_row_labels<T>(block, labels);
  RowValues<T> weights;
  if (is_weighted) weights.fill(block.rows, [&](Index row) { return block.label_weights[row]; });

  const Scoring scoring = block.scoring;  // a copy, which the stores cannot alias
  BlockSums<T> all_sums;
  typename LaneRows<T>::Storage storage;
  for (Index row = 0; row < block.rows; row += lanes<T>) {
    const LaneRows<T> rows(block, planes, row, has_labels ? labels.from(row) : Vec<T>(T{-1}),
                           storage);
    RowSums<Vec<T>> sums;
    sums.label_weight = is_weighted ? weights.from(row) : Vec<T>(has_labels ? T{1} : T{0});
    sums.sample_weight = block.sample_weights != nullptr
                             ? load<T>(block.sample_weights + row * sizeof(T), block.rows - row)
                             : Vec<T>(T{1});
    const Vec<T> own = rows.find_sums(sums);
    all_sums[row / lanes<T>] = {sums, own};
    if (block.grad == nullptr) continue;
    rows.write_gradient(sums.peak, LaneScore<T>(sums, own, scoring).slopes(),
                        counted_from<T>(block, row));
  }
  return sum_row_losses<T>(block, scoring, all_sums);
}

template <class T>
[[gnu::noinline, gnu::flatten]] double score_any_rows(const RowBlock& block,
                                                      const BlockPlanes* planes) {
  return score_row_block<T>(block, planes);
}

/// Telling the layouts apart slows the shortest rows by a tenth, so in f32 each has its own code.
template <class T>
constexpr bool is_specialised = unrolled && sizeof(T) == 4;

template <class T>
[[gnu::flatten]] double score_short_rows(const RowBlock& block) {
  if constexpr (is_specialised<T>) {
    return score_row_block<T>(block, nullptr);
  } else {
    return score_any_rows<T>(block, nullptr);
  }
}

template <class T>
[[gnu::flatten]] double score_planar_rows(const RowBlock& block, const BlockPlanes& planes) {
  if constexpr (is_specialised<T>) {
    return score_row_block<T>(block, &planes);
  } else {
    return score_any_rows<T>(block, &planes);
  }
}

}  // namespace

constinit const slot::short_rows generic::short_rows{score_short_rows<float>,
                                                     score_short_rows<double>};
constinit const slot::planar_rows generic::planar_rows{score_planar_rows<float>,
                                                       score_planar_rows<double>};

}  // namespace lanewise::LANEWISE_TIER
