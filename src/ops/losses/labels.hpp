#pragma once

// The labels of nll and cross_entropy: which of them are counted, being neither masked nor
// ignored, and what they weigh.

#include "ops/losses/loss_call.hpp"

namespace lanewise::detail {

class Labels {
 public:
  /// Checks the call's shapes, dtypes and overlaps.
  Labels(const LossCall& call, const View& labels, const std::optional<View>& weights,
         Index ignore_index);

  Index rows() const { return array_.size; }
  Index classes() const { return classes_; }
  /// Null for weights of 1.
  const Geometry* weights() const { return weights_array_; }

  /// The sum of the counted labels' weights. This is the pass that checks them.
  double total_weight() const;

 private:
  friend class LabelBatch;

  [[noreturn]] void fail_out_of_range() const;

  const LossCall& call_;
  const Geometry& array_;
  const Geometry* weights_array_;
  Index classes_;
  Index ignore_index_;
  RandomAccessArray values_;
  RandomAccessMask mask_;
  OptionalArray weights_;
  const KernelTable& kernels_ = kernels();
};

/// The labels of up to `max_rows` rows, which are numbered from 0 here.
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
  void copy_values(Index first);

  const Labels& labels_;
  Index rows_;
  Source values_;
  LabelCount count_;
  std::array<std::uint64_t, max_rows / 64> counted_;
  std::array<double, max_rows> weights_;
  Tile<max_rows * sizeof(Index)> tile_;
};

}  // namespace lanewise::detail
