#include "kernels/prefetch.hpp"
#include "ops/losses/labels.hpp"

namespace lanewise {

using namespace detail;

namespace {

/// Picks one element of each counted row, and scores the picks as a vector, in f64.
class Nll {
 public:
  Nll(const LossCall& call, const Labels& labels, const Geometry* grad, double grad_scale)
      : labels_(labels),
        grad_scale_(grad_scale),
        x_(&call.x.array, labels.class_axis(), DType::f64),
        sample_weights_(call.sample_weights(), DType::f64, labels.shape(), 0),
        each_(call.each(), DType::f64),
        grad_(grad, labels.class_axis(), DType::f64) {}

  double sum_block(Index first, Index rows) const {
    LabelBatch block(labels_, first, rows);
    std::array<double, LabelBatch::max_rows> picks;
    std::fill_n(picks.begin(), rows, 0.0);
    for_each_label(x_, block, first, rows, [&](Index row, const std::byte* element) {
      picks[row] = read_float(element, x_->stored());
    });

    RowTile weights;
    RowTile losses;
    auto* const picked = reinterpret_cast<std::byte*>(picks.data());
    const Pairs pairs{
        .dtype = DType::f64,
        .x = picked,
        .target = reinterpret_cast<const std::byte*>(block.weigh()),
        .counted = {reinterpret_cast<const std::byte*>(block.counted()), MaskSource::Form::bits, 0,
                    false},
        .n = rows,
        .parameter = 0,
        .grad_scale = grad_scale_,
        .each = each_.open(first, rows, losses.data()),
        .grad = picked,
        .sample_weights = labels_.read_beside(sample_weights_, first, rows, 1, weights.data())};
    const double sum = kernels().nll(pairs);
    each_.close(first, rows, pairs.each);
    if (!grad_) return sum;

    RowTile converted;
    const ElementType type = grad_->stored();
    convert_floats(picked, DType::f64, rows, converted.data(), type.dtype());
    const Source slopes{converted.data(), type.size()};
    write_zeros(first, rows);
    for_each_label(grad_, block, first, rows, [&](Index row, std::byte* element) {
      copy_element(element, slopes.at(row), type.size());
    });
    return sum;
  }

 private:
  using RowTile = Tile<LabelBatch::max_rows * sizeof(double)>;

  /// Calls `visit(row, element)` with the element at the label of each counted row.
  void for_each_label(const ClassArray& array, const LabelBatch& block, Index first, Index rows,
                      auto visit) const {
    if (std::byte* const planes = array.planes(first, rows)) {
      const Index size = ElementType(array->stored()).size();
      const Index stride = array.plane_layout().stride;
      return block.for_each_counted(
          [&](Index row) { visit(row, planes + block.label(row) * stride + row * size); });
    }
    const Index classes = labels_.classes();
    block.for_each_counted(
        [&](Index row) { visit(row, array->element((first + row) * classes + block.label(row))); });
  }

  void write_zeros(Index first, Index rows) const {
    const Index classes = labels_.classes();
    std::byte* const planes = grad_.planes(first, rows);
    if (planes == nullptr) return grad_.write_zeros(first * classes, rows * classes);
    const auto [stride, dtype] = grad_.plane_layout();
    const Index bytes = rows * ElementType(dtype).size();
    for (Index c = 0; c < classes; ++c) {
      prefetch_beyond(planes + c * stride, bytes);
      std::memset(planes + c * stride, 0, bytes);
    }
  }

  /// A constant size makes each a single move.
  static void copy_element(std::byte* to, const std::byte* from, Index size) {
    if (size == 2) std::memcpy(to, from, 2);
    if (size == 4) std::memcpy(to, from, 4);
    if (size == 8) std::memcpy(to, from, 8);
  }

  const Labels& labels_;
  double grad_scale_;
  ClassArray x_;
  OptionalArray sample_weights_;
  OptionalArray each_;
  ClassArray grad_;
};

}  // namespace

Loss nll(const View& x, const View& labels, const NllOptions& options) {
  const LossCall call("nll", x, options);
  const Labels targets(call, labels, options, Probabilities::refused);
  return call.reduce(targets.total_weight(), [&](const Geometry* grad, double scale) {
    const Nll loss(call, targets, grad, scale);
    // Few enough rows that their zeroed gradient is still in cache when the slopes go in. In the
    // planes of an image, so few would be runs too short.
    constexpr Index cached_elements = 8192;
    const Index rows = std::clamp<Index>(cached_elements / (targets.classes() + 1),
                                         targets.image_rows() != 0 ? LabelBatch::max_rows : 8,
                                         LabelBatch::max_rows);
    const Index bytes = targets.rows() * cache_line + (grad != nullptr ? bytes_of(*grad) : 0);
    return targets.sum_rows(call.execution, rows, rows, bytes,
                            [&](Index first, Index n) { return loss.sum_block(first, n); });
  });
}

}  // namespace lanewise
