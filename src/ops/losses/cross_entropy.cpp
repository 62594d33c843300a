#include "ops/losses/cross_entropy.hpp"

#include <cmath>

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

/// Has a kernel that gives each lane a row score a block. `block` comes with the arrays that have
/// classes, and `score(block)` calls the kernel.
double sum_in_lanes(const CrossEntropy& loss, Index first, RowBlock block, std::byte* weights_tile,
                    auto score) {
  const Index rows = block.rows;
  LabelBatch labels(loss.labels, first, rows);
  RowTiles tiles;
  block.labels = labels.values();
  block.counted = labels.counted();
  block.label_weights = loss.labels.are_weighted() ? labels.weigh() : nullptr;
  block.class_weights = loss.class_weights.read(0, loss.classes, weights_tile);
  block.sample_weights =
      loss.labels.read_beside(loss.sample_weights, first, rows, 1, tiles.sample_weights.data());
  block.each = loss.each.open(first, rows, tiles.each.data());
  block.lse = loss.lse.open(first, rows, tiles.lse.data());
  const double sum = score(block);
  loss.each.close(first, rows, block.each);
  loss.lse.close(first, rows, block.lse);
  return sum;
}

RowBlock block_of(const CrossEntropy& loss, Index rows, const std::byte* x,
                  const std::byte* probabilities, std::byte* grad) {
  return {x,       rows,    loss.classes, {},      probabilities, nullptr, nullptr,
          nullptr, nullptr, loss.scoring, nullptr, nullptr,       grad};
}

[[gnu::noinline]] double sum_short_rows(const CrossEntropy& loss, Index first, Index rows) {
  Tile<> logits_tile;
  Tile<> probabilities;
  Tile<> slopes;
  Tile<max_short_row * sizeof(double)> weights;
  const Index at = first * loss.classes;
  const Index n = rows * loss.classes;
  const std::byte* logits = loss.x->read(at, n, logits_tile.data());
  if (loss.softcap != 0) {
    loss.table.softcap[loss.real](logits, n, loss.softcap, logits_tile.data());
    logits = logits_tile.data();
  }
  std::byte* const grad = loss.grad.open(at, n, slopes.data());
  const RowBlock block = block_of(
      loss, rows, logits,
      loss.labels.read_beside(loss.probabilities, first, rows, loss.classes, probabilities.data()),
      grad);
  const double sum =
      sum_in_lanes(loss, first, block, weights.data(), loss.table.short_rows[loss.real]);
  if (loss.softcap != 0 && grad != nullptr) {
    loss.table.softcap_slopes[loss.real](logits, grad, n, loss.softcap, grad);
  }
  loss.grad.close(at, n, grad);
  return sum;
}

/// Whether the arrays have planes that the kernel takes, for some blocks at least.
bool takes_planes(const CrossEntropy& loss) {
  const auto suits = [&](const ClassArray& array) {
    return !array ||
           (array.has_planes() && kernel_type(array->stored(), loss.real) == array->stored());
  };
  return suits(loss.x) && suits(loss.probabilities) && suits(loss.grad) && loss.softcap == 0 &&
         loss.classes > 0 &&
         loss.classes <= (loss.class_weights ? block_length(loss.real) : max_planes);
}

/// Nothing, unless these rows lie side by side in every array.
[[gnu::noinline]] std::optional<double> sum_planar_rows(const CrossEntropy& loss, Index first,
                                                        Index rows) {
  const RowBlock block = block_of(loss, rows, loss.x.planes(first, rows),
                                  loss.probabilities.planes(first + loss.labels.shift(), rows),
                                  loss.grad.planes(first, rows));
  if (block.x == nullptr || (loss.probabilities && block.probabilities == nullptr) ||
      (loss.grad && block.grad == nullptr)) {
    return std::nullopt;
  }
  const BlockPlanes planes{loss.x.plane_layout(), loss.probabilities.plane_layout(),
                           loss.grad.plane_layout()};
  Tile<> weights;
  return sum_in_lanes(loss, first, block, weights.data(), [&](const RowBlock& whole) {
    return loss.table.planar_rows[loss.real](whole, planes);
  });
}

/// A few rows would leave most lanes idle, so they go the long way unless they are very short.
bool has_short_rows(const Labels& labels) {
  const Index classes = labels.classes();
  return classes > 0 && classes <= max_short_row && classes / 8 <= labels.rows();
}

/// Whether threads finish sooner if they share each row than if they share out the rows.
bool shares_each_row(const CrossEntropy& loss, const Execution& execution, Index bytes) {
  const Index within = threads_for_row(loss, execution);
  if (within == 1) return false;
  const Index rows = loss.labels.rows();
  const Index across = Chunks(execution, rows, bytes).count();
  // Sharing a row has the threads meet three times, so it has to gain a fifth.
  return 5 * rows < 4 * within * ((rows + across - 1) / across);
}

double sum_cross_entropy(const CrossEntropy& loss, const Execution& execution, Index traffic) {
  const Labels& labels = loss.labels;
  const bool is_short = has_short_rows(labels);
  // Short rows have the same bits either way. Longer ones do not, so they keep to the long way,
  // whatever their strides, where the class axis is last.
  const bool is_planar = (is_short || labels.image_rows() != 0) && takes_planes(loss);
  // The exponentials take about as long as the traffic.
  const Index bytes = 2 * traffic;
  const bool shares = !is_short && !is_planar && shares_each_row(loss, execution, bytes);

  // Short rows fill a tile with whole vectors of rows. Long ones share a look at the labels.
  const Index length = block_length(loss.real);
  const Index widest_vector = length / max_short_row;
  Index grain = LabelBatch::max_rows;
  if (is_short) {
    grain = std::min(grain, length / loss.classes / widest_vector * widest_vector);
  } else if (!is_planar) {
    grain = std::min(grain, 4 * length / (loss.classes + 1) + 1);
  }
  return labels.sum_rows(execution, grain, is_short ? grain : LabelBatch::max_rows,
                         shares ? 0 : bytes, [&](Index first, Index n) {
                           if (is_planar) {
                             if (const auto sum = sum_planar_rows(loss, first, n)) return *sum;
                           }
                           if (is_short) return sum_short_rows(loss, first, n);
                           return sum_long_rows(loss, first, n, shares ? &execution : nullptr);
                         });
}

void check_numbers(const Check& check, const CrossEntropyOptions& options) {
  const double share = options.label_smoothing;
  if (!(share >= 0 && share <= 1))
    check.fail_value("label_smoothing", share, {"to be from 0 to 1"});
  // The square of the cap has to fit in f32.
  if (options.softcap && !(*options.softcap >= 1e-18 && *options.softcap <= 1e18)) {
    check.fail_value("softcap", *options.softcap, {"to be from 1e-18 to 1e18"});
  }
  if (!(options.z_loss >= 0 && std::isfinite(options.z_loss))) {
    check.fail_value("z_loss", options.z_loss, {"to be finite, and 0 or more"});
  }
}

void check_lse(const Check& check, const Labels& labels, const CrossEntropyOptions& options) {
  if (!options.lse) return;
  const Arg lse("lse", *options.lse);
  labels.check_unreduced(lse);
  if (options.each) check.apart(lse, {"each", *options.each});
  if (options.weights) check.apart(lse, {"weights", *options.weights});
}

}  // namespace

CrossEntropy::CrossEntropy(const LossCall& call, const Labels& targets,
                           const CrossEntropyOptions& options, const Scoring& shared,
                           DType real_dtype, DType logit_type, const Geometry* gradient)
    : labels(targets),
      classes(targets.classes()),
      scoring(shared),
      softcap(options.softcap.value_or(0)),
      real(real_dtype),
      x(&call.x.array, targets.class_axis(), logit_type),
      probabilities(targets.probabilities(), targets.class_axis(), real),
      class_weights(has_spread() ? targets.weights() : nullptr, real),
      sample_weights(call.sample_weights(), real, targets.shape(), 0),
      each(call.each(), real),
      lse(geometry_of(options.lse), real),
      grad(gradient, targets.class_axis(), logit_type) {}

Loss cross_entropy(const View& x, const View& labels, const CrossEntropyOptions& options) {
  const LossCall call("cross_entropy", x, options);
  check_numbers(call.check, options);
  const Labels targets(call, labels, options, Probabilities::taken);
  check_lse(call.check, targets, options);
  const double total = targets.total_weight();
  const Smoothing smoothing = smoothing_of(targets, options.label_smoothing);
  const bool needs_f64 = targets.are_weighted() && weights_need_f64(total, smoothing);
  const DType real = needs_f64 ? DType::f64 : real_type(x.dtype());
  // The kernels of short rows and of the cap take no halves.
  const DType type =
      has_short_rows(targets) || options.softcap ? real : kernel_type(x.dtype(), real);
  return call.reduce(total, [&](const Geometry* grad, double scale) {
    const CrossEntropy loss(call, targets, options, {smoothing, options.z_loss, scale}, real, type,
                            grad);
    return sum_cross_entropy(loss, call.execution, call.traffic());
  });
}

}  // namespace lanewise
