#pragma once

#include <array>
#include <optional>
#include <string>

#include "lanewise/loss.hpp"
#include "reference/loss.hpp"
#include "support/trial.hpp"

namespace lanewise::test {

using reference::LossKind;
using reference::LossSettings;

inline constexpr std::array loss_kinds{LossKind::mse, LossKind::l1,  LossKind::smooth_l1,
                                       LossKind::bce, LossKind::nll, LossKind::cross_entropy};

/// Any loss, with the mask, the weights, the outputs and the execution from `views`, and every
/// other option from `settings`.
Loss call_loss(LossKind kind, const View& x, const View& target, const LossSettings& settings,
               const NllOptions& views);

/// What a call returned and wrote.
struct LossResult {
  Loss loss;
  std::optional<Array> each;
  std::optional<Array> grad;

  /// Bit for bit.
  bool operator==(const LossResult& other) const;
};

inline const std::string no_fault;

/// The arguments of one call, as dense arrays.
struct LossCase {
  /// Ordinary values and default settings.
  static LossCase random(LossKind kind, DType dtype, const Shape& shape, Random& random);

  /// With both outputs.
  LossResult run(const Execution& execution = {}) const;

  /// Empty if the result is within the promised tolerance of the reference, and exactly 0 where it
  /// is left out. Otherwise the first place where it is not.
  std::string fault(const LossResult& result) const;

  LossKind kind;
  Array x;
  Array target;
  LossSettings settings{};
};

/// Uniform from `low` to `high`.
Array random_floats(DType dtype, const Shape& shape, double low, double high, Random& random);

/// Calls the loss with random options and layouts, and checks all that it returns and writes.
void try_loss(Trial& trial, LossKind kind, const Shape& shape);

}  // namespace lanewise::test
