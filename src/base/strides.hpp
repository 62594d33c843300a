#pragma once

#include <array>

#include "lanewise/view.hpp"

namespace lanewise::detail {

/// The strides of `array` when its axes are those of `shape` from `first_axis` on, and it repeats
/// along the others and along its own axes of extent 1.
Strides broadcast_strides(const Geometry& array, const Shape& shape, int first_axis);

using AxisOrder = std::array<int, max_rank>;

AxisOrder widest_stride_first(const Strides& strides);

/// `values` with its entries in the given order.
template <class Tag>
Dims<Tag> permuted(const Dims<Tag>& values, const AxisOrder& order) {
  Dims<Tag> result = values;
  for (int i = 0; i < values.size(); ++i) result[i] = values[order[i]];
  return result;
}

}  // namespace lanewise::detail
