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

void LossCall::check_options(const Arg& items) const {
  if (mask_) {
    const Arg mask("mask", *mask_);
    check_entries(check, mask, execution);
    bool fits = mask->shape.size() <= items->shape.size();
    for (int i = 0; fits && i < mask->shape.size(); ++i) {
      fits = mask->shape[i] == items->shape[i] || mask->shape[i] == 1;
    }
    if (!fits) {
      check.fail_shape(mask,
                       {"to match that of ", items.name, ", ", items->shape, ", from axis 0"});
    }
    check_apart(mask);
  }
  if (grad_) {
    const Arg grad("grad", *grad_);
    check.same_shape(grad, x);
    check.output_for(grad, x);
    items->type == x->type ? void(check.apart_or_same(grad, items)) : check.apart(grad, items);
  }
  if (each_) {
    const Arg each("each", *each_);
    const ElementType real = real_type(x->type.dtype());
    if (each->type != real) check.fail_dtype(each, {real, " for an ", x.name, " of ", x->type});
    check.same_shape(each, items);
    check.writable(each);
    check.apart(each, x);
    check.apart(each, items);
    if (grad_) check.apart(each, {"grad", *grad_});
  }
}

void LossCall::check_apart(const Arg& input) const {
  if (grad_) check.apart({"grad", *grad_}, input);
  if (each_) check.apart({"each", *each_}, input);
}

Index LossCall::traffic() const {
  return bytes_of(x.array) + (grad_ ? bytes_of(*grad()) : 0) + (each_ ? bytes_of(*each()) : 0);
}

}  // namespace lanewise::detail
