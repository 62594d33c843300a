#pragma once

#include <optional>
#include <vector>

#include "lanewise/loss.hpp"
#include "reference/array.hpp"

namespace lanewise::reference {

enum class LossKind { mse, l1, smooth_l1, bce, nll, cross_entropy };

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
};

struct Scored {
  Number value = 0;
  Number sum = 0;
  Number weight = 0;
  /// The gradient is `slopes` times this.
  Number scale = 0;
  /// One for each element of the target, or for each label.
  std::vector<bool> counted;
  std::vector<Number> each;
  /// One for each element of `x`.
  std::vector<Number> slopes;
};

/// For each element of `shape`, whether a mask that is aligned with it from axis 0 is set.
std::vector<bool> counted_by(const std::optional<Array>& mask, const Shape& shape);

/// `target` is the labels for the losses that take them.
Scored loss(LossKind kind, const Array& x, const Array& target, const LossSettings& settings = {});

}  // namespace lanewise::reference
