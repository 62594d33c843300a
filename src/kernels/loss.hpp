#pragma once

// The losses compute in a "real" type, f32 or f64. Other dtypes are converted on their way in and
// out. An output that is null is not wanted, and one may be the same memory as an input.

#include "kernels/table.hpp"

namespace lanewise::detail {

template <class Entry>
struct ByReal {
  Entry f32;
  Entry f64;

  const Entry& operator[](DType real) const { return real == DType::f64 ? f64 : f32; }
};

/// Between f32 and the other float dtypes, rounding to nearest even. The two sides never overlap.
struct ConvertKernels {
  using Convert = void(const std::byte* from, Index n, std::byte* to);

  struct Pair {
    Convert* to_f32;
    Convert* from_f32;
  };

  Pair f16;
  Pair bf16;
  Pair f64;
};

/// A run of inputs and their targets.
struct Pairs {
  const std::byte* x;
  const std::byte* target;
  MaskSource counted;
  Index n;
  double beta;
  double grad_scale;
  std::byte* each;
  std::byte* grad;
};

/// Each returns the sum of the counted pairs' losses.
struct PairKernels {
  using Kernel = double(const Pairs& pairs);

  Kernel* mse;
  Kernel* l1;
  Kernel* smooth_l1;
  Kernel* bce;
  /// 1 where the input or the target is no probability, and otherwise 0.
  Kernel* improbable;
};

struct LabelCount {
  Index counted;
  /// The position of the first counted label that is no class, or -1.
  Index first_stray;
};

struct LabelKernels {
  /// Sets a bit in `counted` for each label that is neither masked nor ignored.
  using Count = LabelCount(const std::byte* labels, MaskSource mask, Index n, Index ignore_index,
                           Index classes, std::uint64_t* counted);

  Count* count_i32;
  Count* count_i64;
  /// In f64, of each label's log-probability against its weight.
  PairKernels::Kernel* nll;
  double (*sum_f64)(const std::byte* x, Index n);
};

/// What all the rows of a cross-entropy share. A row's target is `on_label` times the weight of its
/// label there, plus `on_class` times each class's weight everywhere.
struct Smoothing {
  double on_label;
  double on_class;
  /// The sum of the second part over the classes.
  double on_classes;
};

/// Up to this many classes, each lane of a vector takes a row.
inline constexpr Index max_short_row = 128;
inline constexpr Index max_short_rows = 256;

/// Rows that lie end to end.
struct ShortRows {
  const std::byte* x;
  Index rows;
  Index classes;
  Source labels;
  const std::uint64_t* counted;
  /// Of each row's label, and in the real type of each class. Both are null for weights of 1.
  const double* label_weights;
  const std::byte* class_weights;
  Smoothing smoothing;
  double grad_scale;
  std::byte* each;
  std::byte* grad;
};

/// What a row's logits come to, once the greatest, their peak, is subtracted from each.
template <class Number>
struct RowSums {
  Number label_logit;
  /// The exponentials of the other logits.
  Number others;
  /// Minus the logits, each times the smoothed part of its target.
  Number shortfall;
  Number label_weight;
};

/// A row's loss, and what its gradient is made of.
template <class Number>
struct RowScore {
  Number loss;
  /// A class's slope is its exponential times this, less the smoothed part of its target.
  Number factor;
  Number label_slope;
};

/// A long row takes the steps after `short_rows` in turn, a block of classes at a time. `label`
/// counts from the block's start, and may lie outside it. Null weights are 1.
struct SoftmaxKernels {
  /// Returns the sum of the losses.
  double (*short_rows)(const ShortRows& rows);

  double (*peak)(const std::byte* x, Index n);
  double (*shortfall)(const std::byte* x, Index n, double peak, const std::byte* weights,
                      double on_class);
  /// Writes exp(x - peak), and returns the sum of all but the label's.
  double (*exponentials)(const std::byte* x, Index n, double peak, Index label, std::byte* out);
  RowScore<double> (*score)(const RowSums<double>& sums, const Smoothing& smoothing,
                            double grad_scale);
  /// Turns the exponentials into the gradient. `on_class` includes the gradient's scale.
  void (*slopes)(std::byte* exponentials, Index n, const RowScore<double>& score, Index label,
                 const std::byte* weights, double on_class);
};

struct LossKernels {
  ByReal<PairKernels> pairs;
  LabelKernels labels;
  const ByReal<SoftmaxKernels>& softmax;
  const ConvertKernels& convert;
};

}  // namespace lanewise::detail
