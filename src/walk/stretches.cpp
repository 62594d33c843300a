#include "walk/stretches.hpp"

#include <numeric>

namespace lanewise::detail {

Index group_stretches(FoldedArray& mask, std::initializer_list<FoldedArray*> arrays) {
  Index length = mask.run_of_stride(0);
  if (length <= 1) return 1;
  Index size = 0;
  for (const FoldedArray* array : arrays) {
    if (array == nullptr) continue;
    size = array->size;
    length = std::gcd(length, array->run_of_stride(size));
  }
  // A long stretch is a run of its own, which the kernels skip or copy whole.
  if (length == 1 || length * size > max_tiled_size) return 1;
  mask.runs.group(length);
  for (FoldedArray* array : arrays) {
    if (array == nullptr) continue;
    array->runs.group(length);
    array->size *= length;
  }
  return length;
}

void group_repeated(FoldedArray& repeated, Index length, StretchTile& tile) {
  if (length == 1) return;
  const Index size = repeated.size;
  kernels().copy({tile.data(), size, 0}, {const_cast<std::byte*>(repeated.origin()), 0, 0},
                 {1, length, size});
  repeated = FoldedArray(tile.data(), length * size, repeated.runs.size() / length, 0);
}

}  // namespace lanewise::detail
