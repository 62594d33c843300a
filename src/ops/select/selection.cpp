#include "ops/select/selection.hpp"

#include <algorithm>

namespace lanewise::detail {

void fail_short(const Check& check, const Arg& out, int axis, Index needed) {
  check.fail_shape(out, {"room for the ", needed, " selected along axis ", axis});
}

AxisSelection::AxisSelection(const Check& check, const Arg& spread, const Arg& mask,
                             const Arg& packed, int axis)
    : spread_(spread.array),
      mask_(mask.array),
      axis_(check.axis("axis", axis, spread->shape.size())) {
  const Shape& shape = spread->shape;
  const int end = axis_ + mask->shape.size();
  if (mask->shape.empty() || end > shape.size() ||
      !std::equal(mask->shape.begin(), mask->shape.end(), shape.begin() + axis_)) {
    check.fail_shape(mask, {"the extents of one or more axes of ", spread.name, ", ", shape,
                            ", from axis ", axis_, " on"});
  }

  Shape needed;
  for (int i = 0; i < axis_; ++i) needed.push_back(shape[i]);
  needed.push_back(axis_ < packed->shape.size() ? packed->shape[axis_] : mask->size);
  for (int i = end; i < shape.size(); ++i) needed.push_back(shape[i]);
  if (packed->shape != needed) {
    check.fail_shape(packed, {"one like ", needed, ", with the selection along axis ", axis_});
  }
}

}  // namespace lanewise::detail
