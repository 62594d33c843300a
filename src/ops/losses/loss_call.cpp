#include "ops/losses/loss_call.hpp"

#include "walk/checked_values.hpp"

namespace lanewise::detail {

Shape index_of(Index position, const Shape& shape) {
  Shape index = shape;
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    index[axis] = position % shape[axis];
    position /= shape[axis];
  }
  return index;
}

void LossCall::check_options(const Arg& truth, Name items, const Shape& shape) const {
  if (mask_) {
    const Arg mask("mask", *mask_);
    check_entries(check, mask, execution);
    check_aligned(mask, items, shape);
  }
  if (sample_weights_) {
    const Arg weights("sample_weights", *sample_weights_);
    check.floating(weights);
    check_aligned(weights, items, shape);
  }
  if (grad_) {
    const Arg grad("grad", *grad_);
    check.same_shape(grad, x);
    check.output_for(grad, x);
    truth->type == x->type ? void(check.apart_or_same(grad, truth)) : check.apart(grad, truth);
  }
  if (each_) check_unreduced({"each", *each_}, truth, items, shape);
}

void LossCall::check_aligned(const Arg& arg, Name items, const Shape& shape) const {
  bool fits = arg->shape.size() <= shape.size();
  for (int i = 0; fits && i < arg->shape.size(); ++i) {
    fits = arg->shape[i] == shape[i] || arg->shape[i] == 1;
  }
  if (!fits) check.fail_shape(arg, {"to match that of ", items, ", ", shape, ", from axis 0"});
  check_apart(arg);
}

void LossCall::check_unreduced(const Arg& out, const Arg& truth, Name items,
                               const Shape& shape) const {
  const ElementType real = real_type(x->type.dtype());
  if (out->type != real) check.fail_dtype(out, {real, " for an ", x.name, " of ", x->type});
  if (out->shape != shape) check.fail_shape(out, {"that of ", items, ", ", shape});
  check.writable(out);
  check.apart(out, x);
  check.apart(out, truth);
  if (grad_) check.apart(out, {"grad", *grad_});
  if (mask_) check.apart(out, {"mask", *mask_});
  if (sample_weights_) check.apart(out, {"sample_weights", *sample_weights_});
}

void LossCall::check_apart(const Arg& input) const {
  if (grad_) check.apart({"grad", *grad_}, input);
  if (each_) check.apart({"each", *each_}, input);
}

Index LossCall::traffic() const {
  return bytes_of(x.array) + (grad_ ? bytes_of(*grad()) : 0) + (each_ ? bytes_of(*each()) : 0);
}

}  // namespace lanewise::detail
