#pragma once

// What all the losses share: their options, the checks of those, and the reduction.

#include "base/check.hpp"
#include "lanewise/loss.hpp"
#include "walk/fixed_blocks.hpp"

namespace lanewise::detail {

/// Null for an option that is absent.
template <class Array>
const Geometry* geometry_of(const std::optional<Array>& option) {
  return option ? &Access::geometry(*option) : nullptr;
}

/// The type that a float dtype is computed in.
inline DType real_type(DType dtype) { return dtype == DType::f64 ? DType::f64 : DType::f32; }

/// The dtype in which kernels that compute in `real` take an array: its own, if they can.
inline DType kernel_type(DType stored, DType real) {
  if (stored == real || real_type(stored) != real) return real;
  return kernels().mse[stored] != nullptr ? stored : real;
}

inline Index block_length(DType real) { return block_bytes / (real == DType::f64 ? 8 : 4); }

/// Where a flat position lies in a shape, for messages: "[1, 2]".
Shape index_of(Index position, const Shape& shape);

class LossCall {
 public:
  /// From any of the losses' options. Checks the dtype of `x`.
  LossCall(const char* name, const View& input, const auto& options)
      : check(name, options.execution),
        x("x", input),
        execution(options.execution),
        mask_(options.mask),
        grad_(options.grad),
        each_(options.each),
        sample_weights_(options.sample_weights),
        reduction_(options.reduction),
        grad_scale_(options.grad_scale) {
    check.known("reduction", reduction_, Reduction::sum);
    check.floating(x);
  }

  /// Checks the mask, the sample weights and the outputs. `truth` is the target or the labels. The
  /// losses have the given shape, which messages call that of `items`.
  void check_options(const Arg& truth, Name items, const Shape& shape) const;

  /// For an output with an element for each loss.
  void check_unreduced(const Arg& out, const Arg& truth, Name items, const Shape& shape) const;

  /// For an input that no output may overlap.
  void check_apart(const Arg& input) const;

  const Geometry* mask() const { return geometry_of(mask_); }
  const Geometry* grad() const { return geometry_of(grad_); }
  const Geometry* each() const { return geometry_of(each_); }
  const Geometry* sample_weights() const { return geometry_of(sample_weights_); }

  /// The bytes of `x` and of the outputs.
  Index traffic() const;

  /// `sum_losses(grad, scale)` returns the sum, and writes its gradient times `scale` to `grad`,
  /// which may be null.
  Loss reduce(double weight, auto sum_losses) const {
    const bool is_mean = reduction_ == Reduction::mean;
    if (!is_mean || weight != 0) {
      const double sum = sum_losses(grad(), is_mean ? grad_scale_ / weight : grad_scale_);
      return {is_mean ? sum / weight : sum, sum, weight};
    }
    // Labels of weight 0 still have losses, and a scale of 0 would not erase a NaN.
    const double sum = sum_losses(nullptr, 0.0);
    OptionalArray(grad(), x->type.dtype()).write_zeros(0, x->size);
    return {0, sum, 0};
  }

  const Check check;
  const Arg x;
  const Execution& execution;

 private:
  void check_aligned(const Arg& arg, Name items, const Shape& shape) const;

  const std::optional<Mask>& mask_;
  const std::optional<MutableView>& grad_;
  const std::optional<MutableView>& each_;
  const std::optional<View>& sample_weights_;
  Reduction reduction_;
  double grad_scale_;
};

}  // namespace lanewise::detail
