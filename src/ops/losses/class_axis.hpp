#pragma once

// Arrays with an axis of classes, seen as rows of classes whichever axis that is.

#include "ops/losses/loss_call.hpp"

namespace lanewise::detail {

/// The shape of `x`, taken apart at its class axis.
struct RowShape {
  /// Checks the axis.
  RowShape(const LossCall& call, Index axis);

  int class_axis;
  Index classes;
  /// The other axes, and their product.
  Shape shape;
  Index count = 1;
  /// The rows of an "image": those that the axes after the class axis hold, which in row-major
  /// order lie side by side in a plane for each class. It is 0 if they are too few to fill vectors.
  Index image_rows = 1;
};

/// An array of the shape of `x`, in row-major order once its class axis is moved to the end. It may
/// be absent.
class ClassArray : public OptionalArray {
 public:
  ClassArray(const Geometry* array, int class_axis, DType seen_as) : OptionalArray(array, seen_as) {
    if (array != nullptr && (!array->contiguous || class_axis != array->shape.size() - 1)) {
      move_axis(*array, class_axis, seen_as);
    }
  }

  bool has_planes() const { return plane_.has_value(); }
  PlaneLayout plane_layout() const { return layout_; }

  /// Where the first plane holds `n` rows from `first` on, or null unless they lie side by side.
  std::byte* planes(Index first, Index n) const { return plane_ ? find_run(first, n) : nullptr; }

 private:
  void move_axis(const Geometry& array, int class_axis, DType seen_as);
  std::byte* find_run(Index first, Index n) const;

  std::optional<FoldedArray> plane_;
  PlaneLayout layout_{};
};

}  // namespace lanewise::detail
