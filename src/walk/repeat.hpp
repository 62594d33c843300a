#pragma once

#include "base/scalar.hpp"
#include "walk/folded.hpp"

namespace lanewise::detail {

inline FoldedArray repeat_scalar(const Check& check, Name name, const Scalar& value, const Arg& out,
                                 Overflow overflow = Overflow::error) {
  return FoldedArray::repeated_bits(encode(check, name, value, out->type, overflow),
                                    out->type.size(), out->size);
}

inline FoldedArray repeat_fill(const Check& check, Name name, const Operand& fill, const Arg& out) {
  const View* view = Access::view(fill);
  if (view == nullptr) return repeat_scalar(check, name, Access::scalar(fill), out);
  const Arg element(name, *view);
  check.same_type(element, out);
  if (element->size != 1) check.fail_shape(element, {"to be a scalar or hold one element"});
  check.apart(out, element);
  return {element->data, out->type.size(), out->size, 0};
}

}  // namespace lanewise::detail
