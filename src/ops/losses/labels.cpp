#include "ops/losses/labels.hpp"

#include <atomic>

#include "kernels/prefetch.hpp"

namespace lanewise::detail {

Labels::Labels(const LossCall& call, const View& labels, const std::optional<View>& weights,
               Index ignore_index, Index class_axis, bool shift, Probabilities probabilities)
    : call_(call),
      labels_("labels", labels),
      has_probabilities_(probabilities == Probabilities::taken && is_float_dtype(labels.dtype()) &&
                         labels.shape() == call.x->shape),
      weights_array_(geometry_of(weights)),
      rows_(call, class_axis),
      ignore_index_(ignore_index),
      steps_(check_arguments(weights, shift, probabilities)),
      values_(labels_.array, labels.dtype()),
      mask_(call.mask(), rows_.shape),
      weights_(has_probabilities_ ? nullptr : weights_array_, DType::f64) {}

Index Labels::check_arguments(const std::optional<View>& weights, bool shift,
                              Probabilities probabilities) const {
  const Check& check = call_.check;
  check_labels(probabilities);
  call_.check_options(labels_, items(), shape());
  if (weights) {
    const Arg arg("weights", *weights);
    check.floating(arg);
    if (arg->shape != Shape{classes()}) {
      check.fail_shape(arg, {"one for each class of ", call_.x.name, ", ", Shape{classes()}});
    }
    call_.check_apart(arg);
  }
  if (!shift) return 0;
  if (shape().empty()) {
    check.fail_shape(call_.x, {"an axis of positions besides the classes, for ", Name("shift")});
  }
  return shape()[shape().size() - 1];
}

void Labels::check_labels(Probabilities probabilities) const {
  const Check& check = call_.check;
  const Arg& x = call_.x;
  if (has_probabilities_) {
    if (classes() == 0 && rows() > 0) check.fail_shape(x, {"a class for its probabilities"});
    if (ignore_index_ >= 0) {
      check.fail_value("ignore_index", ignore_index_,
                       {"to be negative beside probabilities; leave rows out with ", Name("mask")});
    }
    return call_.check_apart(labels_);
  }
  if (probabilities == Probabilities::taken && is_float_dtype(labels_->type.dtype())) {
    check.fail_dtype(
        labels_, {"an integer dtype, or as probabilities the shape of ", x.name, ", ", x->shape});
  }
  check.integer(labels_);
  if (labels_->shape == shape()) return;
  const bool is_last = class_axis() == shape().size();
  check.fail_shape(labels_, {"that of ", x.name, " without its ",
                             is_last ? "last axis (the classes)" : "class axis", ", ", shape()});
}

void Labels::check_unreduced(const Arg& out) const {
  call_.check_unreduced(out, labels_, items(), shape());
}

/// The last row has nothing beside it, and gets zeros.
const std::byte* Labels::read_past_end(const OptionalArray& array, Index first, Index width,
                                       std::byte* tile) const {
  const Index size = ElementType(array->seen_as()).size();
  const Index n = (rows() - first) * width;
  if (n > 0) std::memmove(tile, array.read(first * width, n, tile), n * size);
  std::memset(tile + n * size, 0, width * size);
  return tile;
}

double Labels::total_weight() const {
  std::atomic<bool> has_out_of_range = false;
  const auto weigh_block = [&](Index first, Index n) {
    LabelBatch block(*this, first, n);
    if (block.count().first_out_of_range >= 0) {
      has_out_of_range.store(true, std::memory_order_relaxed);
      return 0.0;
    }
    if (!weights_) return static_cast<double>(block.count().counted);
    return kernels_.sum_f64(reinterpret_cast<const std::byte*>(block.weigh()), n);
  };
  const Index bytes = rows() * labels_->type.size();
  const double total =
      sum_pieces(call_.execution, rows(), LabelBatch::max_rows, bytes, [&](Index begin, Index end) {
        return sum_blocks(begin, end, LabelBatch::max_rows, weigh_block);
      });
  if (has_out_of_range) fail_out_of_range();
  return total;
}

void Labels::fail_out_of_range() const {
  for (Index first = 0; first < rows(); first += LabelBatch::max_rows) {
    const LabelBatch block(*this, first, std::min(LabelBatch::max_rows, rows() - first));
    const Index row = block.count().first_out_of_range;
    if (row < 0) continue;
    const Index position = first + row + shift();
    const Scalar label = read_exact(values_.element(position), labels_->type.dtype());
    call_.check.fail("labels", {"has ", label, " at ", index_of(position, shape())},
                     {"one of the ", classes(), " classes of ", call_.x.name,
                      ", counted from 0, or ", Name("ignore_index"), ", ", ignore_index_});
  }
  call_.check.fail("labels", {"changed during the call"});
}

LabelBatch::LabelBatch(const Labels& labels, Index first, Index rows)
    : labels_(labels), rows_(rows) {
  first += labels.shift();
  const Index n = std::min(rows, labels.rows() - first);
  copy_values(first, n);
  Tile<max_rows> entries;
  const MaskSource mask = labels.shift() != 0 ? read_shifted_mask(first, n, entries.data())
                                              : labels.mask_.read(first, n, entries.data());
  const auto count =
      values_.stride == 4 ? labels.kernels_.count_labels_i32 : labels.kernels_.count_labels_i64;
  count_ = count(values_.data, mask, rows, labels.ignore_index_, labels.classes(), counted_.data());
  // The call has checked the labels before it scores them, but another thread may change them.
  if (count_.first_out_of_range >= 0) counted_.fill(0);
}

/// The first label of each sequence belongs to no position, and so leaves out the last position of
/// the sequence before.
MaskSource LabelBatch::read_shifted_mask(Index first, Index n, std::byte* tile) const {
  Tile<max_rows> entries;
  if (n > 0) {
    labels_.kernels_.convert_mask(labels_.mask_.read(first, n, entries.data()), n, {tile, false});
  }
  const Index steps = labels_.steps_;
  for (Index row = (steps - first % steps) % steps; row < rows_; row += steps) tile[row] = {};
  return {tile, MaskSource::Form::bytes, 0, false};
}

// Always a copy, so that a label stays the one that was checked. Those from `n` on are 0.
void LabelBatch::copy_values(Index first, Index n) {
  if (labels_.has_probabilities_) n = 0;
  const ElementType type = labels_.labels_->type;
  values_ = {tile_.data(), type == DType::i32 ? 4 : 8};
  if (n < rows_) std::memset(&tile_[n * values_.stride], 0, (rows_ - n) * values_.stride);
  if (n == 0) return;
  decltype(tile_) gathered;
  const std::byte* const stored = labels_.values_.read(first, n, gathered.data());
  // Between two batches the logits take the hardware's prefetcher for themselves.
  if (first != 0) prefetch_beyond(stored, n * type.size());
  if (type == DType::i32 || type == DType::i64) {
    std::memcpy(tile_.data(), stored, n * type.size());
    return;
  }
  with_integer_type(type.dtype(), [&]<class Int>(Int) {
    for (Index row = 0; row < n; ++row) {
      const Index label = read_saturated<Int>(stored + row * sizeof(Int));
      std::memcpy(&tile_[row * sizeof label], &label, sizeof label);
    }
  });
}

const double* LabelBatch::weigh() {
  std::fill_n(weights_.begin(), rows_, 0.0);
  const OptionalArray& weights = labels_.weights_;
  for_each_counted(
      [&](Index row) { weights_[row] = weights ? weights->as_double(label(row)) : 1; });
  return weights_.data();
}

}  // namespace lanewise::detail
