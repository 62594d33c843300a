#include "reference/select.hpp"

#include <cstdint>

#include "reference/masks.hpp"

namespace lanewise::reference {
namespace {

/// Calls `visit(i, j)` for the j-th selected element, which is at flat position i of `shape`.
template <class Visit>
void for_each_selected(const Shape& shape, const Array& mask, int axis, Visit visit) {
  const std::int64_t slice = product(shape, axis + mask.shape.size());
  const std::int64_t entries = mask.size();
  std::int64_t j = 0;
  for (std::int64_t i = 0, n = product(shape); i < n; ++i) {
    if (mask.is_set(i / slice % entries)) visit(i, j++);
  }
}

}  // namespace

Array compress(const Array& x, const Array& mask, int axis) {
  Shape shape;
  for (int i = 0; i < axis; ++i) shape.push_back(x.shape[i]);
  shape.push_back(count(mask));
  for (int i = axis + mask.shape.size(); i < x.shape.size(); ++i) shape.push_back(x.shape[i]);

  Array out(x.type, shape);
  for_each_selected(x.shape, mask, axis, [&](auto i, auto j) { out.copy(j, x, i); });
  return out;
}

Array masked_copy(const Array& values, const Array& mask, Array out, int axis) {
  for_each_selected(out.shape, mask, axis, [&](auto i, auto j) { out.copy(i, values, j); });
  return out;
}

Array where(const Array& mask, const Array& a, const Array& b) {
  Array out(a.type, a.shape);
  for (std::int64_t i = 0, n = out.size(); i < n; ++i) out.copy(i, mask.is_set(i) ? a : b, i);
  return out;
}

}  // namespace lanewise::reference
