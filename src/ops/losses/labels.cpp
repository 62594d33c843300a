#include "ops/losses/labels.hpp"

#include <atomic>

namespace lanewise::detail {
namespace {

/// Returns the number of classes.
Index check_arguments(const LossCall& call, const Arg& labels, const std::optional<View>& weights) {
  const Shape& shape = call.x->shape;
  if (shape.empty()) call.check.fail_shape(call.x, {"a last axis of classes"});
  const Shape leading(std::span(shape.begin(), shape.end() - 1));
  const Index classes = shape[leading.size()];

  call.check.integer(labels);
  if (labels->shape != leading) {
    call.check.fail_shape(
        labels, {"that of ", call.x.name, " without its last axis (the classes), ", leading});
  }
  call.check_options(labels);
  if (weights) {
    const Arg arg("weights", *weights);
    call.check.floating(arg);
    if (arg->shape != Shape{classes}) {
      call.check.fail_shape(arg, {"one for each class of ", call.x.name, ", ", Shape{classes}});
    }
    call.check_apart(arg);
  }
  return classes;
}

}  // namespace

Labels::Labels(const LossCall& call, const View& labels, const std::optional<View>& weights,
               Index ignore_index)
    : call_(call),
      array_(Access::geometry(labels)),
      weights_array_(geometry_of(weights)),
      classes_(check_arguments(call, {"labels", labels}, weights)),
      ignore_index_(ignore_index),
      values_(array_, labels.dtype()),
      mask_(call.mask(), labels.shape()),
      weights_(weights_array_, DType::f64) {}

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
  const double total = sum_pieces(
      call_.execution, rows(), LabelBatch::max_rows, bytes_of(array_), [&](Index begin, Index end) {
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
    const Scalar label = read_exact(values_.element(first + row), array_.type.dtype());
    call_.check.fail("labels", {"has ", label, " at ", index_of(first + row, array_.shape)},
                     {"one of the ", classes_, " classes of ", call_.x.name,
                      ", counted from 0, or ", Name("ignore_index"), ", ", ignore_index_});
  }
  call_.check.fail("labels", {"changed during the call"});
}

LabelBatch::LabelBatch(const Labels& labels, Index first, Index rows)
    : labels_(labels), rows_(rows) {
  copy_values(first);
  Tile<max_rows> entries;
  const auto count =
      values_.stride == 4 ? labels.kernels_.count_labels_i32 : labels.kernels_.count_labels_i64;
  count_ = count(values_.data, labels.mask_.read(first, rows, entries.data()), rows,
                 labels.ignore_index_, labels.classes_, counted_.data());
  // The call has checked the labels before it scores them, but another thread may change them.
  if (count_.first_out_of_range >= 0) counted_.fill(0);
}

// Always a copy, so that a label stays the one that was checked.
void LabelBatch::copy_values(Index first) {
  const ElementType type = labels_.array_.type;
  decltype(tile_) gathered;
  const std::byte* const stored = labels_.values_.read(first, rows_, gathered.data());
  if (type == DType::i32 || type == DType::i64) {
    values_ = {tile_.data(), type.size()};
    std::memcpy(tile_.data(), stored, rows_ * type.size());
    return;
  }
  values_ = {tile_.data(), sizeof(Index)};
  with_integer_type(type.dtype(), [&]<class Int>(Int) {
    for (Index row = 0; row < rows_; ++row) {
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
