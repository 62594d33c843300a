#include <limits>

#include "ops/losses/labels.hpp"

namespace lanewise {

using namespace detail;

namespace {

Smoothing smoothing_of(const Labels& labels, double share) {
  if (share == 0 || labels.classes() == 0) return {1, 0, 0};
  const double on_class = share / static_cast<double>(labels.classes());
  if (labels.weights() == nullptr) return {1 - share, on_class, share};
  const RandomAccessArray weights(*labels.weights(), DType::f64);
  Tile<> tile;
  const auto sum_block = [&](Index at, Index n) {
    return kernels().sum_f64(weights.read(at, n, tile.data()), n);
  };
  const double total = sum_blocks(0, labels.classes(), block_length(DType::f64), sum_block);
  return {1 - share, on_class, on_class * total};
}

/// Whether class weights call for f64. `total` is the weight of the counted labels.
bool weights_need_f64(double total, const Smoothing& smoothing) {
  // A slope is a difference of two terms as large as the smoothed part of the target. Heavy class
  // weights make that part so large that f32 would miss the absolute tolerance.
  const double smoothed = std::abs(smoothing.on_classes);
  if (smoothed > 0.5) return true;

  // Weights multiply the losses, and their total divides the gradient, so both need room in f32. A
  // weight that vanishes there is then nothing beside the total.
  constexpr double limit = 1e18;
  const double size = std::abs(total);
  return size > limit || (size != 0 && size < 1 / limit) || smoothed > limit * smoothing.on_class;
}

class CrossEntropy {
 public:
  CrossEntropy(const LossCall& call, const Labels& labels, const Smoothing& smoothing, DType real,
               const Geometry* grad, double grad_scale)
      : call_(call),
        labels_(labels),
        classes_(labels.classes()),
        smoothing_(smoothing),
        grad_scale_(grad_scale),
        real_(real),
        x_(call.x.array, real_),
        class_weights_(smoothing.on_class != 0 ? labels.weights() : nullptr, real_),
        each_(call.each(), is_short() ? real_ : DType::f64),
        grad_(grad, real_) {}

  double sum() const {
    // Short rows fill a tile with whole vectors of rows. Long ones share a look at the labels.
    const Index length = block_length(real_);
    const Index widest_vector = length / max_short_row;
    const Index rows = is_short() ? length / classes_ / widest_vector * widest_vector
                                  : 4 * length / (classes_ + 1) + 1;
    const Index block_rows = std::min(rows, LabelBatch::max_rows);
    const auto sum_range = [&](Index begin, Index end) {
      return sum_blocks(begin, end, is_short() ? block_rows : LabelBatch::max_rows,
                        [&](Index first, Index n) {
                          return is_short() ? sum_short_rows(first, n) : sum_long_rows(first, n);
                        });
    };
    // The exponentials take about as long as the traffic.
    return sum_pieces(call_.execution, labels_.rows(), block_rows, 2 * call_.traffic(), sum_range);
  }

 private:
  /// A few rows would leave most lanes idle, so they go the long way unless they are very short.
  bool is_short() const {
    return classes_ > 0 && classes_ <= max_short_row && classes_ / 8 <= labels_.rows();
  }

  const std::byte* read_class_weights(Index first, Index n, std::byte* tile) const {
    return class_weights_ ? class_weights_->read(first, n, tile) : nullptr;
  }

  [[gnu::noinline]] double sum_short_rows(Index first, Index rows) const {
    LabelBatch labels(labels_, first, rows);
    Tile<> logits;
    Tile<> slopes;
    Tile<max_short_row * sizeof(double)> weights;
    Tile<max_short_rows * sizeof(double)> losses;
    const Index at = first * classes_;
    const Index n = rows * classes_;
    const ShortRows block{.x = x_.read(at, n, logits.data()),
                          .rows = rows,
                          .classes = classes_,
                          .labels = labels.values(),
                          .counted = labels.counted(),
                          .label_weights = labels_.weights() != nullptr ? labels.weigh() : nullptr,
                          .class_weights = read_class_weights(0, classes_, weights.data()),
                          .smoothing = smoothing_,
                          .grad_scale = grad_scale_,
                          .each = each_.open(first, rows, losses.data()),
                          .grad = grad_.open(at, n, slopes.data())};
    const double sum = kernels_.short_rows[real_](block);
    each_.close(first, rows, block.each);
    grad_.close(at, n, block.grad);
    return sum;
  }

  [[gnu::noinline]] double sum_long_rows(Index first, Index rows) const {
    LabelBatch labels(labels_, first, rows);
    const double* const weights = labels.weigh();
    Tile<LabelBatch::max_rows * sizeof(double)> tile;
    std::byte* const losses = each_.open(first, rows, tile.data());
    Sum sum;
    for (Index row = 0; row < rows; ++row) {
      const Index start = (first + row) * classes_;
      double loss = 0;
      if (labels.is_counted(row)) {
        loss = long_row(start, labels.label(row), weights[row]);
      } else {
        grad_.write_zeros(start, classes_);
      }
      if (losses != nullptr) std::memcpy(losses + row * sizeof loss, &loss, sizeof loss);
      sum += loss;
    }
    each_.close(first, rows, losses);
    return sum.value();
  }

  /// Three passes: for the peak, for the sums, and for the gradient.
  double long_row(Index start, Index label, double label_weight) const {
    const Index length = block_length(real_);
    const bool is_one_block = classes_ <= length;
    Tile<> tile;
    Tile<> weights;

    const std::byte* logits = nullptr;
    double peak = -std::numeric_limits<double>::infinity();
    for_each_block(0, classes_, length, [&](Index c, Index n) {
      logits = x_.read(start + c, n, tile.data());
      peak = std::max(peak, kernels_.row_peak[real_](logits, n));
    });

    // The exponentials wait in the gradient if they can. If not, the last pass takes them again.
    const bool in_grad = grad_ && grad_->is_direct(start, classes_);
    const auto powers = [&](Index c) { return in_grad ? grad_->element(start + c) : tile.data(); };
    const double label_logit = x_.as_double(start + label) - peak;
    Sum shortfall;
    const double others = sum_blocks(0, classes_, length, [&](Index c, Index n) {
      if (!is_one_block) logits = x_.read(start + c, n, tile.data());
      if (smoothing_.on_class != 0) {
        shortfall += kernels_.row_shortfall[real_](
            logits, n, peak, read_class_weights(c, n, weights.data()), smoothing_.on_class);
      }
      return kernels_.row_exponentials[real_](logits, n, peak, label - c, powers(c));
    });
    const RowScore<double> score = kernels_.row_score[real_](
        {label_logit, others, shortfall.value(), label_weight}, smoothing_, grad_scale_);
    if (!grad_) return score.loss;

    for_each_block(0, classes_, length, [&](Index c, Index n) {
      if (!in_grad && !is_one_block) {
        kernels_.row_exponentials[real_](x_.read(start + c, n, tile.data()), n, peak, -1,
                                         tile.data());
      }
      kernels_.row_slopes[real_](powers(c), n, score, label - c,
                                 read_class_weights(c, n, weights.data()),
                                 smoothing_.on_class * grad_scale_);
      if (!in_grad) grad_->write(start + c, n, tile.data());
    });
    return score.loss;
  }

  const LossCall& call_;
  const Labels& labels_;
  Index classes_;
  Smoothing smoothing_;
  double grad_scale_;
  DType real_;
  const KernelTable& kernels_ = kernels();
  RandomAccessArray x_;
  OptionalArray class_weights_;  // only the smoothing needs them
  OptionalArray each_;
  OptionalArray grad_;
};

}  // namespace

Loss cross_entropy(const View& x, const View& labels, const CrossEntropyOptions& options) {
  const LossCall call("cross_entropy", x, options);
  const double share = options.label_smoothing;
  if (!(share >= 0 && share <= 1)) {
    call.check.fail_value("label_smoothing", share, {"to be from 0 to 1"});
  }
  const Labels targets(call, labels, options.weights, options.ignore_index);
  const double total = targets.total_weight();
  const Smoothing smoothing = smoothing_of(targets, share);
  const bool needs_f64 = options.weights && weights_need_f64(total, smoothing);
  const DType real = needs_f64 ? DType::f64 : real_type(x.dtype());
  return call.reduce(total, [&](const Geometry* grad, double scale) {
    return CrossEntropy(call, targets, smoothing, real, grad, scale).sum();
  });
}

}  // namespace lanewise
