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
        x_(call.x.array, DType::f64),
        each_(call.each(), DType::f64),
        grad_(grad, DType::f64) {}

  double sum_block(Index first, Index rows) const {
    LabelBatch block(labels_, first, rows);
    const Index classes = labels_.classes();
    const auto position = [&](Index row) { return (first + row) * classes + block.label(row); };
    std::array<double, LabelBatch::max_rows> picks;
    std::fill_n(picks.begin(), rows, 0.0);
    block.for_each_counted([&](Index row) { picks[row] = x_.as_double(position(row)); });

    RowTile losses;
    auto* const picked = reinterpret_cast<std::byte*>(picks.data());
    const Pairs pairs{.x = picked,
                      .target = reinterpret_cast<const std::byte*>(block.weigh()),
                      .counted = {reinterpret_cast<const std::byte*>(block.counted()),
                                  MaskSource::Form::bits, 0, false},
                      .n = rows,
                      .beta = 0,
                      .grad_scale = grad_scale_,
                      .each = each_.open(first, rows, losses.data()),
                      .grad = picked};
    const double sum = kernels().nll(pairs);
    each_.close(first, rows, pairs.each);
    if (!grad_) return sum;

    RowTile converted;
    const ElementType type = grad_->stored();
    convert_floats(picked, DType::f64, rows, converted.data(), type.dtype());
    const Source slopes{converted.data(), type.size()};
    grad_.write_zeros(first * classes, rows * classes);
    block.for_each_counted([&](Index row) {
      copy_element(grad_->element(position(row)), slopes.at(row), type.size());
    });
    return sum;
  }

 private:
  using RowTile = Tile<LabelBatch::max_rows * sizeof(double)>;

  /// A constant size makes each a single move.
  static void copy_element(std::byte* to, const std::byte* from, Index size) {
    if (size == 2) std::memcpy(to, from, 2);
    if (size == 4) std::memcpy(to, from, 4);
    if (size == 8) std::memcpy(to, from, 8);
  }

  const Labels& labels_;
  double grad_scale_;
  RandomAccessArray x_;
  OptionalArray each_;
  OptionalArray grad_;
};

}  // namespace

Loss nll(const View& x, const View& labels, const NllOptions& options) {
  const LossCall call("nll", x, options);
  const Labels targets(call, labels, options.weights, options.ignore_index);
  return call.reduce(targets.total_weight(), [&](const Geometry* grad, double scale) {
    const Nll loss(call, targets, grad, scale);
    // Few enough rows that their zeroed gradient is still in cache when the slopes go in.
    constexpr Index cached_elements = 8192;
    const Index rows =
        std::clamp<Index>(cached_elements / (targets.classes() + 1), 8, LabelBatch::max_rows);
    const Index bytes = targets.rows() * cache_line + (grad != nullptr ? bytes_of(*grad) : 0);
    return sum_pieces(call.execution, targets.rows(), rows, bytes, [&](Index begin, Index end) {
      return sum_blocks(begin, end, rows, [&](Index at, Index n) { return loss.sum_block(at, n); });
    });
  });
}

}  // namespace lanewise
