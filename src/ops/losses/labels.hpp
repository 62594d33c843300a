#pragma once

// The labels of nll and cross_entropy: which of them are counted, being neither masked nor
// ignored, and what they weigh.

#include "ops/losses/class_axis.hpp"

namespace lanewise::detail {

/// Whether a loss takes float labels of the shape of `x`, a probability for each class.
enum class Probabilities { refused, taken };

class Labels {
 public:
  /// From the options of either loss. Checks the call's shapes, dtypes and overlaps.
  Labels(const LossCall& call, const View& labels, const auto& options, Probabilities probabilities)
      : Labels(call, labels, options.weights, options.ignore_index, options.class_axis,
               options.shift, probabilities) {}

  /// For one more output with an element for each row.
  void check_unreduced(const Arg& out) const;

  /// That of `x` without its class axis.
  const Shape& shape() const { return rows_.shape; }
  Index rows() const { return rows_.count; }
  Index classes() const { return rows_.classes; }
  int class_axis() const { return rows_.class_axis; }
  /// See `RowShape`.
  Index image_rows() const { return rows_.image_rows; }
  /// How many rows further on a row's label lies: 0 or 1.
  Index shift() const { return steps_ != 0 ? 1 : 0; }
  /// Null for weights of 1.
  const Geometry* weights() const { return weights_array_; }
  /// Null for integer labels.
  const Geometry* probabilities() const { return has_probabilities_ ? &labels_.array : nullptr; }
  /// Whether any label weighs other than 1.
  bool are_weighted() const { return static_cast<bool>(weights_); }

  /// The sum of the counted labels' weights. This is the pass that checks them.
  double total_weight() const;

  /// Adds up `sum_block(first, n)` over blocks of up to `length` rows, none of which spans two
  /// images. Threads share them out in multiples of `grain` rows, if `bytes` of work pay for that.
  double sum_rows(const Execution& execution, Index grain, Index length, Index bytes,
                  auto sum_block) const {
    return sum_pieces(execution, rows(), grain, bytes, [&](Index begin, Index end) {
      Sum sum;
      for (Index n = 0; begin < end; begin += n) {
        n = std::min(length, end - begin);
        if (image_rows() != 0) n = std::min(n, image_rows() - begin % image_rows());
        sum += sum_block(begin, n);
      }
      return sum.value();
    });
  }

  /// Reads the `width` elements for each of `n` rows from an array that goes with the labels.
  const std::byte* read_beside(const OptionalArray& array, Index first, Index n, Index width,
                               std::byte* tile) const {
    if (!array) return nullptr;
    first += shift();
    return first + n <= rows() ? array.read(first * width, n * width, tile)
                               : read_past_end(array, first, width, tile);
  }

 private:
  friend class LabelBatch;

  Labels(const LossCall& call, const View& labels, const std::optional<View>& weights,
         Index ignore_index, Index class_axis, bool shift, Probabilities probabilities);

  /// Returns `steps_`.
  Index check_arguments(const std::optional<View>& weights, bool shift,
                        Probabilities probabilities) const;
  void check_labels(Probabilities probabilities) const;
  /// What messages call an array with an element for each row.
  Name items() const { return has_probabilities_ ? "the rows of x" : labels_.name; }
  const std::byte* read_past_end(const OptionalArray& array, Index first, Index width,
                                 std::byte* tile) const;
  [[noreturn]] void fail_out_of_range() const;

  const LossCall& call_;
  Arg labels_;
  bool has_probabilities_;
  const Geometry* weights_array_;
  RowShape rows_;
  Index ignore_index_;
  Index steps_;  // of each sequence if the labels are shifted, and otherwise 0
  RandomAccessArray values_;
  RandomAccessMask mask_;
  OptionalArray weights_;  // of the labels
  const KernelTable& kernels_ = kernels();
};

/// The labels of up to `max_rows` rows, which are numbered from 0 here. Rows of probabilities
/// have the label 0, and weigh 1.
class LabelBatch {
 public:
  static constexpr Index max_rows = max_short_rows;

  LabelBatch(const Labels& labels, Index first, Index rows);

  const LabelCount& count() const { return count_; }
  /// As i32 or i64.
  Source values() const { return values_; }
  Index label(Index row) const { return read_integer(values_.at(row), values_.stride); }

  const std::uint64_t* counted() const { return counted_.data(); }
  bool is_counted(Index row) const { return (counted_[row / 64] >> row % 64 & 1) != 0; }

  void for_each_counted(auto visit) const {
    for (Index first = 0; first < rows_; first += 64) {
      for (std::uint64_t word = counted_[first / 64]; word != 0; word &= word - 1) {
        visit(first + std::countr_zero(word));
      }
    }
  }

  /// Looks up each row's weight, which is 0 if it is not counted.
  const double* weigh();

 private:
  void copy_values(Index first, Index n);
  MaskSource read_shifted_mask(Index first, Index n, std::byte* tile) const;

  const Labels& labels_;
  Index rows_;
  Source values_;
  LabelCount count_;
  std::array<std::uint64_t, max_rows / 64> counted_;
  std::array<double, max_rows> weights_;
  Tile<max_rows * sizeof(Index)> tile_;
};

}  // namespace lanewise::detail
