#include "ops/losses/class_axis.hpp"

namespace lanewise::detail {
namespace {

/// Fewer rows side by side than this would leave most lanes idle.
constexpr Index min_plane_run = 8;

template <class Tag>
Dims<Tag> without_axis(const Dims<Tag>& dims, int axis) {
  Dims<Tag> rest;
  for (int i = 0; i < dims.size(); ++i) {
    if (i != axis) rest.push_back(dims[i]);
  }
  return rest;
}

int checked_class_axis(const LossCall& call, Index axis) {
  if (call.x->shape.empty()) call.check.fail_shape(call.x, {"a last axis of classes"});
  return call.check.axis("class_axis", axis, call.x->shape.size());
}

}  // namespace

RowShape::RowShape(const LossCall& call, Index axis)
    : class_axis(checked_class_axis(call, axis)),
      classes(call.x->shape[class_axis]),
      shape(without_axis(call.x->shape, class_axis)) {
  for (int i = 0; i < shape.size(); ++i) {
    count *= shape[i];
    if (i >= class_axis) image_rows *= shape[i];
  }
  if (image_rows < min_plane_run) image_rows = 0;
}

void ClassArray::move_axis(const Geometry& array, int class_axis, DType seen_as) {
  Geometry moved = array;
  moved.shape = without_axis(array.shape, class_axis);
  moved.strides = without_axis(array.strides, class_axis);
  const FoldedArray plane(array, moved.shape, moved.strides);
  if (plane.run_of_stride(plane.size) >= min_plane_run) {
    plane_ = plane;
    layout_ = {array.strides[class_axis], array.type.dtype()};
  }
  moved.shape.push_back(array.shape[class_axis]);
  moved.strides.push_back(array.strides[class_axis]);
  moved.contiguous = false;
  static_cast<OptionalArray&>(*this) = OptionalArray(&moved, seen_as);
}

std::byte* ClassArray::find_run(Index first, Index n) const {
  if (first + n > plane_->runs.size()) return nullptr;
  const Cursor<1> cursor(plane_->runs, first);
  return n <= cursor.rest_of_run() ? plane_->data + cursor.offsets()[0] : nullptr;
}

}  // namespace lanewise::detail
