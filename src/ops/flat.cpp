#include "ops/flat.hpp"

#include <utility>

namespace lanewise::detail {

static_assert(std::endian::native == std::endian::little && sizeof(void*) == 8);

void Flat::fold(const Shape& shape, const Strides& strides) {
  runs = Runs<1>(shape, {&strides}, size);
}

Strides broadcast_strides(const Geometry& array, const Shape& shape, int first_axis) {
  Strides strides;
  for (int i = 0; i < shape.size(); ++i) {
    const int own = i - first_axis;
    const bool moves = own >= 0 && own < array.shape.size() && array.shape[own] != 1;
    strides.push_back(moves ? array.strides[own] : 0);
  }
  return strides;
}

static Strides aligned_at_end(const Geometry& array, const Shape& shape) {
  return broadcast_strides(array, shape, shape.size() - array.shape.size());
}

Flat broadcast_repeating(const Geometry& array, const Geometry& model) {
  return {array, model.shape, aligned_at_end(array, model.shape)};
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

Flat broadcast_in_memory_order(const Geometry& array, const Geometry& out) {
  if (out.contiguous) return broadcast(array, out);
  const AxisOrder order = widest_stride_first(out.strides);
  return {array, permuted(out.shape, order), permuted(aligned_at_end(array, out.shape), order)};
}

}  // namespace lanewise::detail
