#include "walk/folded.hpp"

#include <utility>

namespace lanewise::detail {

static_assert(std::endian::native == std::endian::little && sizeof(void*) == 8);

void FoldedArray::fold(const Shape& shape, const Strides& strides) {
  runs = Runs<1>(shape, {&strides}, size);
}

static Strides aligned_at_end(const Geometry& array, const Shape& shape) {
  return broadcast_strides(array, shape, shape.size() - array.shape.size());
}

FoldedArray broadcast_repeating(const Geometry& array, const Geometry& model) {
  return {array, model.shape, aligned_at_end(array, model.shape)};
}

FoldedArray broadcast_in_memory_order(const Geometry& array, const Geometry& out) {
  if (out.contiguous) return broadcast(array, out);
  const AxisOrder order = widest_stride_first(out.strides);
  return {array, permuted(out.shape, order), permuted(aligned_at_end(array, out.shape), order)};
}

}  // namespace lanewise::detail
