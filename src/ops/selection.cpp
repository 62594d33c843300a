#include "ops/selection.hpp"

#include <numeric>

#include "ops/ports.hpp"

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

Index group_stretches(Flat& spread, Flat& mask, Flat& packed) {
  const Index repeats = mask.run_of_stride(0);
  if (repeats <= 1) return 1;
  const Index size = spread.size;
  const Index length =
      std::gcd(repeats, std::gcd(spread.run_of_stride(size), packed.run_of_stride(size)));
  // A long stretch is a run of its own, which the kernels skip or copy whole.
  if (length == 1 || length * size > max_tiled_size) return 1;
  for (Flat* flat : {&spread, &mask, &packed}) flat->runs.group(length);
  spread.size = packed.size = length * size;
  return length;
}

}  // namespace lanewise::detail
