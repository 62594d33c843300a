#pragma once

// The losses compute in a "real" type, f32 or f64. Other dtypes are converted on their way in and
// out. An output that is null is not wanted, and one may be the same memory as an input. Weights
// that are null are all 1.

#include "kernels/arguments.hpp"

namespace lanewise::detail {

template <class Entry>
struct ByReal {
  Entry f32;
  Entry f64;

  const Entry& operator[](DType real) const { return real == DType::f64 ? f64 : f32; }
};

/// For kernels that convert halves in their registers. The inputs and the gradient have the entry's
/// dtype, and all else its real type. A tier that cannot convert there has null for the halves.
template <class Entry>
struct ByFloat {
  const Entry& operator[](DType dtype) const {
    return entries[static_cast<int>(dtype) - static_cast<int>(DType::f16)];
  }

  std::array<Entry, 4> entries;  // f16, bf16, f32 and f64
};

/// Between f32 and another float dtype, rounding to nearest even. The two sides never overlap.
using ConvertFloats = void(const std::byte* from, Index n, std::byte* to);

/// A run of inputs and their targets.
struct Pairs {
  /// Of `x`, the target and the gradient. One kernel may serve several.
  DType dtype;
  const std::byte* x;
  const std::byte* target;
  MaskSource counted;
  Index n;
  /// What the formula takes besides: `beta`, or the weight of a positive target.
  double parameter;
  double grad_scale;
  std::byte* each;
  std::byte* grad;
  const std::byte* sample_weights = nullptr;
  /// One for each pair, in place of `parameter`.
  const std::byte* parameters = nullptr;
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

/// A row's target is `on_label` times the weight of its label there, plus its "spread": `on_class`
/// times each class's weight everywhere. A row of probabilities has no label, and its spread is
/// `on_label` times each probability, plus `on_class`, all times the class's weight.
struct Smoothing {
  double on_label;
  double on_class;
  /// The sum of a labelled row's spread.
  double on_classes;
};

/// What all the rows of a cross-entropy share.
struct Scoring {
  Smoothing smoothing;
  double z_loss;
  double grad_scale;
};

/// Up to this many classes, each lane of a vector takes a row even if the rows lie end to end.
inline constexpr Index max_short_row = 128;
inline constexpr Index max_short_rows = 256;
/// Lanes tell their labels apart as floats.
inline constexpr Index max_planes = Index{1} << 24;

/// Up to `max_short_rows` rows, of which each lane of a vector takes one.
struct RowBlock {
  const std::byte* x;
  Index rows;
  Index classes;
  Source labels;
  /// Unless this is null, it stands in for the labels.
  const std::byte* probabilities;
  const std::uint64_t* counted;
  /// Of each row's label.
  const double* label_weights;
  const std::byte* class_weights;
  const std::byte* sample_weights;
  Scoring scoring;
  std::byte* each;
  std::byte* lse;
  std::byte* grad;
};

/// An array that has a plane for each class, in which the rows lie side by side.
struct PlaneLayout {
  /// From one plane to the next, in bytes.
  Index stride;
  DType dtype;
};

struct BlockPlanes {
  PlaneLayout x;
  PlaneLayout probabilities;
  PlaneLayout grad;
};

/// What a row's logits come to, once the greatest, their peak, is subtracted from each. In a row of
/// probabilities the peak stands in for the label, with a weight of 0.
template <class Number>
struct RowSums {
  Number peak;
  Number label_logit;
  /// The exponentials of the other logits.
  Number others;
  /// The sum of the spread.
  Number spread;
  /// Minus the logits, each times its part of the spread.
  Number shortfall;
  Number label_weight;
  Number sample_weight;
};

/// What a row's gradient is made of.
template <class Number>
struct RowSlopes {
  /// A class's slope is its exponential times this, less its part of the spread times `scale`.
  Number factor;
  Number scale;
  Number label_slope;
};

struct RowScore {
  double loss;
  double lse;
  RowSlopes<double> slopes;
};

/// The spread over a block of classes is `factor` times `weights`.
struct Spread {
  const std::byte* weights;
  double factor;
};

}  // namespace lanewise::detail
