#pragma once

#include <algorithm>

#include "base/access.hpp"

// The shapes of new results. Arguments that do not fit each other give some shape all the same, and
// the library then refuses them in its own words.
namespace lanewise::python {

inline const Shape& shape_of(const Operand& operand) {
  static constexpr Shape of_scalar;
  const View* const view = detail::Access::view(operand);
  return view != nullptr ? view->shape() : of_scalar;
}

inline Shape broadcast(const Shape& a, const Shape& b) {
  if (a.size() < b.size()) return broadcast(b, a);
  Shape shape = a;
  const int skipped = a.size() - b.size();
  for (int axis = 0; axis < b.size(); ++axis) {
    if (shape[skipped + axis] == 1) shape[skipped + axis] = b[axis];
  }
  return shape;
}

/// `axis`, counted from the front.
inline int position_of(int axis, int rank) {
  return std::clamp(axis < 0 ? axis + rank : axis, 0, std::max(rank, 0));
}

/// `shape` with `extents` in place of its `count` axes from `first` on.
inline Shape replace_axes(const Shape& shape, int first, int count, const Shape& extents) {
  Shape result;
  for (int axis = 0; axis < std::min(first, shape.size()); ++axis) result.push_back(shape[axis]);
  for (const auto extent : extents) result.push_back(extent);
  for (int axis = first + count; axis < shape.size(); ++axis) result.push_back(shape[axis]);
  return result;
}

}  // namespace lanewise::python
