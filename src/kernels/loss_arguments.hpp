#pragma once

// The losses compute in a "real" type, f32 or f64. Other dtypes are converted on their way in and
// out. An output that is null is not wanted, and one may be the same memory as an input.

#include "kernels/arguments.hpp"

namespace lanewise::detail {

template <class Entry>
struct ByReal {
  Entry f32;
  Entry f64;

  const Entry& operator[](DType real) const { return real == DType::f64 ? f64 : f32; }
};

/// Between f32 and another float dtype, rounding to nearest even. The two sides never overlap.
using ConvertFloats = void(const std::byte* from, Index n, std::byte* to);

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

/// Returns the sum of the counted pairs' losses.
using ScorePairs = double(const Pairs& pairs);

struct LabelCount {
  Index counted;
  /// The position of the first counted label that is no class, or -1.
  Index first_out_of_range;
};

/// Sets a bit in `counted` for each label that is neither masked nor ignored.
using CountLabels = LabelCount(const std::byte* labels, MaskSource mask, Index n,
                               Index ignore_index, Index classes, std::uint64_t* counted);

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

}  // namespace lanewise::detail
