#pragma once

// What the calls that compress and expand share: a "spread" array that a mask covers, and a
// "compacted" one that holds only what the mask selects.

#include "base/check.hpp"

namespace lanewise::detail {

/// For a mask that covers the axes of `spread` from `axis` on, which in `compacted` are one axis.
/// Checks all three shapes, but not the extent of that axis. Returns `axis`, counted from the
/// front.
[[gnu::noinline]] inline int check_axis_selection(const Check& check, const Arg& spread,
                                                  const Arg& mask, const Arg& compacted, int axis) {
  axis = check.axis("axis", axis, spread->shape.size());
  const Shape& shape = spread->shape;
  const int end = axis + mask->shape.size();
  if (mask->shape.empty() || end > shape.size() ||
      !std::equal(mask->shape.begin(), mask->shape.end(), shape.begin() + axis)) {
    check.fail_shape(mask, {"the extents of one or more axes of ", spread.name, ", ", shape,
                            ", from axis ", axis, " on"});
  }

  Shape needed;
  for (int i = 0; i < axis; ++i) needed.push_back(shape[i]);
  needed.push_back(axis < compacted->shape.size() ? compacted->shape[axis] : mask->size);
  for (int i = end; i < shape.size(); ++i) needed.push_back(shape[i]);
  if (compacted->shape != needed) {
    check.fail_shape(compacted, {"one like ", needed, ", with the selection along axis ", axis});
  }
  return axis;
}

}  // namespace lanewise::detail
