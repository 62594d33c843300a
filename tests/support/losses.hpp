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

inline constexpr std::array loss_kinds{LossKind::mse,
                                       LossKind::l1,
                                       LossKind::smooth_l1,
                                       LossKind::bce,
                                       LossKind::bce_with_logits,
                                       LossKind::kl_div,
                                       LossKind::nll,
                                       LossKind::cross_entropy};

/// The options of any loss that are not plain numbers.
struct LossViews {
  std::optional<View> weights{};
  std::optional<Mask> mask{};
  std::optional<MutableView> grad{};
  std::optional<MutableView> each{};
  Execution execution{};
  std::optional<View> sample_weights{};
  std::optional<View> pos_weight{};
  std::optional<MutableView> lse{};
};

/// Any loss, with every option that is not among the `views` from `settings`.
Loss call_loss(LossKind kind, const View& x, const View& target, const LossSettings& settings,
               const LossViews& views);

/// What a call returned and wrote.
struct LossResult {
  Loss loss;
  std::optional<Array> each;
  std::optional<Array> grad;
  std::optional<Array> lse{};

  /// Bit for bit.
  bool operator==(const LossResult& other) const;
};

inline const std::string no_fault;

/// The arguments of one call, as dense arrays.
struct LossCase {
  /// Ordinary values and default settings.
  static LossCase random(LossKind kind, DType dtype, const Shape& shape, Random& random,
                         std::int64_t class_axis = -1);

  /// Of the unreduced losses.
  Shape items() const { return reference::shape_of_losses(kind, x.shape, settings.class_axis); }
  bool has_probabilities() const;
  /// Replaces the labels.
  void draw_probabilities(DType dtype, Random& random);

  /// With all its outputs.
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
void try_loss(Trial& trial, LossKind kind, const Shape& shape, std::int64_t class_axis = -1);

}  // namespace lanewise::test
