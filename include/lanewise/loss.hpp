#pragma once

#include <cstdint>
#include <optional>

#include "lanewise/export.h"
#include "lanewise/mask.hpp"
#include "lanewise/runtime.hpp"
#include "lanewise/view.hpp"

// Each loss fuses mask, loss and gradient in one call. Inputs are f32, f64, f16 or bf16; halves are
// computed in f32. Formulas are PyTorch's, but the class axis is last by default and an empty
// mean is 0.
//
// What the mask or `ignore_index` leaves out affects nothing: a NaN or a bad label there is
// harmless, and its loss and gradient are exactly 0. A row's loss and unscaled gradient are within
// 1e-5 relative plus 1e-6 absolute of the exact value (1e-12 and 1e-12 for f64), before rounding to
// the output's dtype. docs/losses.md has the limits of that. Tiers may differ within it; thread
// counts never change a bit.

namespace lanewise {

enum class Reduction {
  /// Divides by the counted elements, or by the counted labels' total weight.
  mean,
  sum,
};

/// Shards and batches combine by adding their `sum` and their `weight`.
struct Loss {
  /// `sum`, or under `Reduction::mean` `sum / weight`, which is 0 for a weight of 0.
  double value = 0;
  double sum = 0;
  double weight = 0;
};

struct LossOptions {
  /// Set means counted. Aligned from axis 0, and never over the class axis.
  std::optional<Mask> mask{};
  Reduction reduction = Reduction::mean;
  /// Gets the gradient of `value`, times `grad_scale`. It has the shape and dtype of `x`, and may
  /// be `x` itself.
  std::optional<MutableView> grad{};
  double grad_scale = 1;
  /// Gets the unreduced losses. It is shaped like the target or labels, and f32 (f64 for f64).
  std::optional<MutableView> each{};
  Execution execution{};
  /// Multiplies each loss and its gradient, and leaves `Loss::weight` as it is. Of any float dtype,
  /// and aligned as the mask is.
  std::optional<View> sample_weights{};
};

/// `LossOptions`, and the difference below which the loss is quadratic.
struct SmoothL1Options {
  double beta = 1;
  std::optional<Mask> mask{};
  Reduction reduction = Reduction::mean;
  std::optional<MutableView> grad{};
  double grad_scale = 1;
  std::optional<MutableView> each{};
  Execution execution{};
  std::optional<View> sample_weights{};
};

/// `LossOptions`, and what a positive target weighs: an array of any float dtype, which broadcasts
/// to `x` from the last axis.
struct BceWithLogitsOptions {
  std::optional<View> pos_weight{};
  std::optional<Mask> mask{};
  Reduction reduction = Reduction::mean;
  std::optional<MutableView> grad{};
  double grad_scale = 1;
  std::optional<MutableView> each{};
  Execution execution{};
  std::optional<View> sample_weights{};
};

/// `LossOptions`, and whether the target holds logs of probabilities, as `x` does.
struct KlDivOptions {
  bool log_target = false;
  std::optional<Mask> mask{};
  Reduction reduction = Reduction::mean;
  std::optional<MutableView> grad{};
  double grad_scale = 1;
  std::optional<MutableView> each{};
  Execution execution{};
  std::optional<View> sample_weights{};
};

/// `LossOptions`, a weight for each class (1-D, of any float dtype), and a label that is left out.
struct NllOptions {
  std::optional<View> weights{};
  std::int64_t ignore_index = -100;
  std::optional<Mask> mask{};
  Reduction reduction = Reduction::mean;
  std::optional<MutableView> grad{};
  double grad_scale = 1;
  std::optional<MutableView> each{};
  Execution execution{};
  std::optional<View> sample_weights{};
  /// The labels have the shape of `x` without this axis.
  std::int64_t class_axis = -1;
  /// Scores position t against label t + 1, along the last axis of the labels. The mask and the
  /// sample weights go with the labels, and the outputs with `x`. The last position is left out.
  bool shift = false;
};

/// `NllOptions`, and the share of the target, from 0 to 1, that is spread over all classes.
struct CrossEntropyOptions {
  std::optional<View> weights{};
  std::int64_t ignore_index = -100;
  double label_smoothing = 0;
  std::optional<Mask> mask{};
  Reduction reduction = Reduction::mean;
  std::optional<MutableView> grad{};
  double grad_scale = 1;
  std::optional<MutableView> each{};
  Execution execution{};
  std::optional<View> sample_weights{};
  std::int64_t class_axis = -1;
  bool shift = false;
  /// From 1e-18 to 1e18. The logits are then softcap * tanh(x / softcap).
  std::optional<double> softcap{};
  /// Adds this times the square of its log-sum-exp to each row's loss. Finite, and 0 or more.
  double z_loss = 0;
  /// Gets each row's log-sum-exp, or 0 if it is left out. It has the shape and dtype of `each`.
  std::optional<MutableView> lse{};
};

/// (x - target)^2. `x` and `target` have one shape and dtype, as in the next five.
LANEWISE_API Loss mse(const View& x, const View& target, const LossOptions& options = {});

/// |x - target|.
LANEWISE_API Loss l1(const View& x, const View& target, const LossOptions& options = {});

/// With d = |x - target|: d^2 / (2 beta) below `beta`, and d - beta / 2 from there on.
LANEWISE_API Loss smooth_l1(const View& x, const View& target, const SmoothL1Options& options = {});

/// -(target log x + (1 - target) log(1 - x)), each log no lower than -100. A counted input or
/// target that is NaN or outside [0, 1] is an error.
LANEWISE_API Loss bce(const View& x, const View& target, const LossOptions& options = {});

/// `bce` of the sigmoid of `x`, with no floor under the logs and no check of the target.
LANEWISE_API Loss bce_with_logits(const View& x, const View& target,
                                  const BceWithLogitsOptions& options = {});

/// target (log target - x), for log-probabilities `x`. A target of 0 adds nothing for a finite `x`.
LANEWISE_API Loss kl_div(const View& x, const View& target, const KlDivOptions& options = {});

/// -weight[label] x[label], for log-probabilities [..., C] and integer labels [...]. A counted
/// label outside [0, C) is an error.
LANEWISE_API Loss nll(const View& x, const View& labels, const NllOptions& options = {});

/// `nll` of the log-softmax of the logits `x`, which are never copied. Float labels of the shape
/// of `x` are each class's probability, and their mean divides by the number of counted rows.
LANEWISE_API Loss cross_entropy(const View& x, const View& labels,
                                const CrossEntropyOptions& options = {});

}  // namespace lanewise
