#pragma once

#include <optional>
#include <vector>

#include "lanewise/loss.hpp"
#include "reference/array.hpp"

namespace lanewise::reference {

enum class LossKind { mse, l1, smooth_l1, bce, bce_with_logits, kl_div, nll, cross_entropy };

inline bool takes_labels(LossKind kind) { return kind >= LossKind::nll; }

/// The options of any loss, but for its outputs.
struct LossSettings {
  std::optional<Array> mask{};
  Reduction reduction = Reduction::mean;
  double grad_scale = 1;
  double beta = 1;
  std::optional<Array> weights{};
  std::int64_t ignore_index = -100;
  double label_smoothing = 0;
  std::optional<Array> sample_weights{};
  std::optional<Array> pos_weight{};
  bool log_target = false;
  std::int64_t class_axis = -1;
  bool shift = false;
  std::optional<double> softcap{};
  double z_loss = 0;
};

struct Scored {
  Number value = 0;
  Number sum = 0;
  Number weight = 0;
  /// The gradient is `slopes` times this.
  Number scale = 0;
  /// One for each element of the target, or for each row.
  std::vector<bool> counted;
  std::vector<Number> each;
  std::vector<Number> lse;
  /// What multiplies the absolute tolerance of each of those: the sample weight, and more.
  std::vector<Number> leeway;
  /// One for each element of `x`, and the loss that it belongs to.
  std::vector<Number> slopes;
  std::vector<std::int64_t> owner;
};

/// The shape of the unreduced losses.
Shape shape_of_losses(LossKind kind, const Shape& x, std::int64_t class_axis);

/// For each element of `x`, the position of the loss that it belongs to.
std::vector<std::int64_t> owners(LossKind kind, const Shape& x, std::int64_t class_axis);

/// For each element of `shape`, whether a mask that is aligned with it from axis 0 is set.
std::vector<bool> counted_by(const std::optional<Array>& mask, const Shape& shape);

/// `target` is the labels, or the probabilities, for the losses that take them.
Scored loss(LossKind kind, const Array& x, const Array& target, const LossSettings& settings = {});

}  // namespace lanewise::reference
