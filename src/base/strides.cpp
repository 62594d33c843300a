#include "base/strides.hpp"

#include <utility>

namespace lanewise::detail {

Strides broadcast_strides(const Geometry& array, const Shape& shape, int first_axis) {
  Strides strides;
  for (int i = 0; i < shape.size(); ++i) {
    const int own = i - first_axis;
    const bool moves = own >= 0 && own < array.shape.size() && array.shape[own] != 1;
    strides.push_back(moves ? array.strides[own] : 0);
  }
  return strides;
}

AxisOrder widest_stride_first(const Strides& strides) {
  // The stride of an axis of extent 1 may be anything, even the one value without a negative.
  const auto width = [&](int axis) {
    const auto stride = static_cast<std::uint64_t>(strides[axis]);
    return strides[axis] < 0 ? -stride : stride;
  };
  AxisOrder order{0, 1, 2, 3, 4, 5, 6, 7};
  for (int i = 1; i < strides.size(); ++i) {
    for (int j = i; j > 0 && width(order[j]) > width(order[j - 1]); --j) {
      std::swap(order[j], order[j - 1]);
    }
  }
  return order;
}

}  // namespace lanewise::detail
