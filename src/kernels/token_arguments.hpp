#pragma once

// Softmax and sampling compute in a real type, as the losses do. An output may be the same memory
// as an input.

#include "kernels/loss_arguments.hpp"

namespace lanewise::detail {

/// The range of a `Weighting`'s rate. Within it, the constants of the exponential fit f32.
inline constexpr double least_rate = 1e-36;
inline constexpr double greatest_rate = 1e36;

/// A score x has the weight `exp((x - peak) * rate)`. The peak is finite, and no score exceeds it.
struct Weighting {
  double peak;
  double rate;
};

/// What `sift_scores` finds in a run.
struct Sifted {
  double weight;
  double weight_above;
  Index kept;
};

/// `(x - origin) * factor + addend`.
struct Rescaling {
  double origin;
  double factor;
  double addend;
};

/// Writes the gradient at the scores, from the results `y`, the gradient at those, and a `sum` over
/// their row.
using SoftmaxSlopes = void(const std::byte* y, const std::byte* grad, Index n, double sum,
                           double scale, std::byte* out);

/// A search for the first of the greatest or the least entries, which goes on from run to run.
struct ExtremeSearch {
  bool largest;
  /// Whether NaN beats every number, or loses to every one.
  bool nan_wins;
  /// Of the best entry so far, or -1.
  Index position = -1;
  /// How good that entry is. Only the kernel reads this.
  Index rank = 0;
};

/// `first` is the position of the run.
using FindExtreme = void(const std::byte* x, MaskSource mask, Index first, Index n,
                         ExtremeSearch& search);

}  // namespace lanewise::detail
