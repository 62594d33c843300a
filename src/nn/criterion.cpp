#include "lanewise/nn/criterion.hpp"

#include <span>

#include "lanewise/mask_ops.hpp"
#include "nn/shared.hpp"
#include "ops/copy/elements.hpp"

namespace lanewise::nn {

Criterion::~Criterion() = default;

void Criterion::to(DType dtype) { detail::require_float_target("to", dtype); }

void Criterion::set_zero_mask(const Mask& /*padding*/) {
  Check("set_zero_mask").fail({"this criterion cannot mask; wrap it in a MaskZeroCriterion"});
}

void Criterion::backward_into(const Tensor& input, const Tensor& target, double scale,
                              const Tensor& grad) {
  const Tensor unscaled = backward(input, target);
  detail::require_gradient_of("backward", input, unscaled);
  detail::convert("backward", unscaled, scale, grad);
}

Tensor zero_mask_of(const Tensor& x, int leading_axes) {
  Check("zero_mask_of").in_range("leading_axes", leading_axes, 0, x.rank());
  const Shape leading(std::span(x.shape().begin(), x.shape().begin() + leading_axes));
  Tensor mask = Tensor::zeros(leading, DType::boolean);
  detail::find_zero_rows(x, mask);
  return mask;
}

}  // namespace lanewise::nn

void lanewise::detail::ZeroMask::set(const Mask& padding) {
  if (padding.rank() == 0) {
    Check("set_zero_mask").fail("the mask", {"has rank 0"}, {"1 or more: [B]"});
  }
  const Tensor inverse = buffers.take(padding.shape(), DType::boolean);
  unpack(~padding, inverse, {calling_thread});
  live = inverse;
}
