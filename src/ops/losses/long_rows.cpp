// Cross-entropy along each row, in three passes: for the peak, for the sums, and for the gradient.
// A row is cut into pieces by its length alone, so threads that share it change no bit.

#include <limits>

#include "ops/losses/cross_entropy.hpp"

namespace lanewise::detail {
namespace {

void write_real(std::byte* to, Index i, double value, DType real) {
  const auto write = [&](auto number) {
    std::memcpy(to + i * sizeof number, &number, sizeof number);
  };
  real == DType::f64 ? write(value) : write(static_cast<float>(value));
}

double read_real(const std::byte* from, Index i, DType real) {
  return read_float(from + i * (real == DType::f64 ? 8 : 4), real);
}

struct RowPieces {
  static constexpr Index max_count = 64;
  static constexpr Index min_length = 4 * max_block_length;

  explicit RowPieces(Index classes) {
    if (classes <= min_length) return;
    length = ((classes - 1) / (max_count * min_length) + 1) * min_length;
    count = (classes - 1) / length + 1;
  }

  Index length = min_length;
  Index count = 1;
};

Chunks chunks_of_row(const CrossEntropy& loss, const Execution& execution) {
  // The exponentials take about as long as it would to read and write the row twice.
  return {execution, RowPieces(loss.classes).count,
          4 * loss.classes * ElementType(loss.real).size()};
}

class LongRow {
 public:
  /// `next` is the row that is likely to follow.
  LongRow(const CrossEntropy& loss, Index row, Index label, Index next, const Execution* sharing)
      : loss_(loss),
        sharing_(sharing),
        type_(loss.x->seen_as()),
        start_(row * loss.classes),
        next_start_(next * loss.classes),
        label_(loss.probabilities ? -1 : label),
        pieces_(loss.classes),
        is_one_block_(loss.classes <= block_length(loss.real)),
        waits_in_grad_(loss.grad && type_ == loss.real &&
                       loss.grad->is_direct(start_, loss.classes)) {}

  RowScore score(double label_weight, double sample_weight) {
    sums_.label_weight = loss_.probabilities ? 0 : label_weight;
    sums_.sample_weight = sample_weight;
    return sharing_ != nullptr ? take_passes(nullptr) : take_passes_alone();
  }

 private:
  struct Tiles {
    Tile<> logits, powers, spread, weights;
  };

  struct PieceSums {
    double peak, others, spread, shortfall;
  };

  using Pass = void (LongRow::*)(Index piece, Tiles& tiles);

  [[gnu::noinline]] RowScore take_passes_alone() {
    Tiles tiles;
    return take_passes(&tiles);
  }

  /// Without `tiles`, threads share each pass.
  RowScore take_passes(Tiles* tiles) {
    const auto total = [&](double PieceSums::*term) {
      if (pieces_.count == 1) return parts_[0].*term;
      return sum_blocks(0, pieces_.count, 1, [&](Index i, Index /*n*/) { return parts_[i].*term; });
    };

    take<&LongRow::find_peak>(tiles);
    double peak = parts_[0].peak;
    for (Index i = 1; i < pieces_.count; ++i) peak = std::max(peak, parts_[i].peak);
    sums_.peak = capped(peak);
    sums_.label_logit = label_ < 0 ? 0 : capped(loss_.x->as_double(start_ + label_)) - sums_.peak;

    take<&LongRow::add_up>(tiles);
    sums_.others = total(&PieceSums::others) - (label_ < 0 ? 1 : 0);
    sums_.spread = label_ < 0 ? total(&PieceSums::spread) : loss_.scoring.smoothing.on_classes;
    sums_.shortfall = total(&PieceSums::shortfall);
    score_ = loss_.table.row_score[loss_.real](sums_, loss_.scoring);

    if (loss_.grad) take<&LongRow::write_gradient>(tiles);
    return score_;
  }

  template <Pass Step>
  void take(Tiles* tiles) {
    if (tiles == nullptr) return share(Step);
    for (Index piece = 0; piece < pieces_.count; ++piece) (this->*Step)(piece, *tiles);
  }

  [[gnu::noinline]] void share(Pass pass) {
    chunks_of_row(loss_, *sharing_).run([&](Index first, Index last) {
      Tiles tiles;
      for (Index piece = first; piece < last; ++piece) (this->*pass)(piece, tiles);
    });
  }

  /// Of the logits before their cap, which keeps their order.
  void find_peak(Index piece, Tiles& tiles) {
    double peak = -std::numeric_limits<double>::infinity();
    for_each_block_of(piece, [&](Index c, Index n) {
      const std::byte* const logits = loss_.x->read(start_ + c, n, tiles.logits.data());
      if (is_one_block_) only_block_ = logits;
      peak = std::max(peak, loss_.table.row_peak[type_](logits, n));
    });
    parts_[piece].peak = peak;
  }

  void add_up(Index piece, Tiles& tiles) {
    Sum others;
    Sum spread;
    Sum shortfall;
    for_each_block_of(piece, [&](Index c, Index n) {
      const std::byte* const logits = read_logits(c, n, tiles);
      if (loss_.has_spread()) {
        shortfall += loss_.table.row_shortfall[type_](logits, n, sums_.peak,
                                                      read_spread(c, n, tiles, spread));
      }
      others += loss_.table.row_exponentials[type_](
          logits, n, sums_.peak, label_ - c, powers(c, tiles), loss_.x->element(next_start_ + c));
    });
    parts_[piece] = {0, others.value(), spread.value(), shortfall.value()};
  }

  void write_gradient(Index piece, Tiles& tiles) {
    const KernelTable& table = loss_.table;
    for_each_block_of(piece, [&](Index c, Index n) {
      std::byte* const slopes = powers(c, tiles);
      std::byte* const out = loss_.grad.open(start_ + c, n, slopes);
      if (!is_one_block_ && slopes == tiles.powers.data()) {
        const std::byte* const logits = waits_in_grad_ ? out : read_logits(c, n, tiles);
        table.row_exponentials[type_](logits, n, sums_.peak, -1, slopes, out);
      }
      Sum unused;
      table.row_slopes[type_](slopes, n, score_.slopes, label_ - c,
                              read_spread(c, n, tiles, unused), is_capped() ? slopes : out);
      if (is_capped()) {
        table.softcap_slopes[type_](capped_logits(c, tiles), slopes, n, loss_.softcap, out);
      }
      loss_.grad.close(start_ + c, n, out);
    });
  }

  void for_each_block_of(Index piece, auto visit) const {
    const Index begin = piece * pieces_.length;
    for_each_block(begin, std::min(begin + pieces_.length, loss_.classes), block_length(loss_.real),
                   visit);
  }

  bool is_capped() const { return loss_.softcap != 0; }

  double capped(double logit) const {
    if (!is_capped()) return logit;
    std::array<std::byte, sizeof(double)> number;
    write_real(number.data(), 0, logit, loss_.real);
    loss_.table.softcap[loss_.real](number.data(), 1, loss_.softcap, number.data());
    return read_float(number.data(), loss_.real);
  }

  // Between the last two passes, the gradient's memory holds the capped logits if there are any,
  // and otherwise the exponentials. What cannot wait there or in a tile is computed again.

  std::byte* capped_logits(Index c, Tiles& tiles) const {
    return waits_in_grad_ ? loss_.grad->element(start_ + c) : tiles.logits.data();
  }

  std::byte* powers(Index c, Tiles& tiles) const {
    return waits_in_grad_ && !is_capped() ? loss_.grad->element(start_ + c) : tiles.powers.data();
  }

  const std::byte* read_logits(Index c, Index n, Tiles& tiles) const {
    const std::byte* const logits =
        is_one_block_ ? only_block_ : loss_.x->read(start_ + c, n, tiles.logits.data());
    if (!is_capped()) return logits;
    std::byte* const out = capped_logits(c, tiles);
    loss_.table.softcap[type_](logits, n, loss_.softcap, out);
    return out;
  }

  /// Adds a spread of probabilities to `total`.
  Spread read_spread(Index c, Index n, Tiles& tiles, Sum& total) const {
    const Smoothing& smoothing = loss_.scoring.smoothing;
    const std::byte* const weights = loss_.class_weights.read(c, n, tiles.weights.data());
    if (!loss_.probabilities) return {weights, smoothing.on_class};
    std::byte* const spread = tiles.spread.data();
    const Index at = start_ + loss_.labels.shift() * loss_.classes + c;
    total += loss_.table.row_spread[loss_.real](loss_.probabilities.read(at, n, spread), n, weights,
                                                smoothing, spread);
    return {spread, 1};
  }

  const CrossEntropy& loss_;
  const Execution* sharing_;
  DType type_;
  Index start_;
  Index next_start_;
  Index label_;  // -1 for probabilities
  RowPieces pieces_;
  bool is_one_block_;
  bool waits_in_grad_;
  const std::byte* only_block_ = nullptr;
  RowSums<double> sums_;
  RowScore score_;
  std::array<PieceSums, RowPieces::max_count> parts_;
};

/// The same passes where a row is one block with a label and no options, and so short that the work
/// between them would show.
[[gnu::noinline]] RowScore score_plain_row(const CrossEntropy& loss, Index row, Index label,
                                           double label_weight, double sample_weight) {
  const KernelTable& table = loss.table;
  const DType type = loss.x->seen_as();
  const Index n = loss.classes;
  const Index start = row * n;
  Tile<> logits_tile;
  Tile<> powers_tile;
  const std::byte* const logits = loss.x->read(start, n, logits_tile.data());
  const double label_logit = read_float(logits + label * ElementType(type).size(), type);
  const double peak = table.row_peak[type](logits, n);
  std::byte* const powers = powers_tile.data();
  std::byte* const out = loss.grad.open(start, n, powers);
  const double others =
      table.row_exponentials[type](logits, n, peak, label, powers, out != nullptr ? out : logits);
  const RowScore score = table.row_score[loss.real](
      {peak, label_logit - peak, others, 0, 0, label_weight, sample_weight}, loss.scoring);
  if (out != nullptr) table.row_slopes[type](powers, n, score.slopes, label, {nullptr, 0}, out);
  loss.grad.close(start, n, out);
  return score;
}

}  // namespace

int threads_for_row(const CrossEntropy& loss, const Execution& execution) {
  return chunks_of_row(loss, execution).count();
}

double sum_long_rows(const CrossEntropy& loss, Index first, Index rows, const Execution* sharing) {
  LabelBatch labels(loss.labels, first, rows);
  const double* const label_weights = labels.weigh();
  RowTiles tiles;
  const std::byte* const sample_weights =
      loss.labels.read_beside(loss.sample_weights, first, rows, 1, tiles.sample_weights.data());
  std::byte* const each = loss.each.open(first, rows, tiles.each.data());
  std::byte* const lse = loss.lse.open(first, rows, tiles.lse.data());
  const bool is_plain =
      loss.classes <= block_length(loss.real) && !loss.has_spread() && loss.softcap == 0;
  const auto next_counted = [&](Index row) {
    Index next = row + 1;
    while (next < rows && !labels.is_counted(next)) ++next;
    return std::min(first + next, loss.labels.rows() - 1);
  };
  Sum sum;
  for (Index row = 0; row < rows; ++row) {
    RowScore score{};
    if (labels.is_counted(row)) {
      const double weight =
          sample_weights != nullptr ? read_real(sample_weights, row, loss.real) : 1;
      score = is_plain ? score_plain_row(loss, first + row, labels.label(row), label_weights[row],
                                         weight)
                       : LongRow(loss, first + row, labels.label(row), next_counted(row), sharing)
                             .score(label_weights[row], weight);
    } else {
      loss.grad.write_zeros((first + row) * loss.classes, loss.classes);
    }
    if (each != nullptr) write_real(each, row, score.loss, loss.real);
    if (lse != nullptr) write_real(lse, row, score.lse, loss.real);
    sum += score.loss;
  }
  loss.each.close(first, rows, each);
  loss.lse.close(first, rows, lse);
  return sum.value();
}

}  // namespace lanewise::detail
