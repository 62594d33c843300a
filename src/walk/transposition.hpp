#pragma once

// Copies whose two sides are contiguous along different axes, such as transposes, quarter turns,
// and moves between pixels and planes. Each is a batch of matrices to transpose.

#include <cstdlib>

#include "walk/patches.hpp"

namespace lanewise::detail {

/// The axis along which the source is contiguous if the copy is such a one, and otherwise 0.
inline int transposed_axis(const FoldedPair& pair) {
  const auto [to, from] = pair.runs.inner().strides;
  // Elements of a cache line or more are read as fast in any order.
  if (pair.size >= cache_line || std::abs(to) != pair.size || std::abs(from) <= pair.size) return 0;
  for (int axis = 1; axis < pair.runs.rank; ++axis) {
    if (std::abs(pair.runs.axes[axis].strides[1]) == pair.size) return axis;
  }
  return 0;
}

void copy_transposing(std::byte* to, std::byte* from, const FoldedPair& pair, int axis,
                      const Execution& execution);

}  // namespace lanewise::detail
