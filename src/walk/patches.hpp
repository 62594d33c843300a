#pragma once

// The walk for calls that only copy. Their kernel is the one that gathers tiles for all the others,
// so it needs no contiguous runs: it takes two-dimensional patches at any strides. Both sides are
// therefore folded together, and not each on its own.

#include "walk/walk.hpp"

namespace lanewise::detail {

/// One side of a copy or a swap. A reversal is a copy from a side whose strides are negated.
struct Side {
  explicit Side(const Geometry& array)
      : data(const_cast<std::byte*>(array.data)), strides(array.strides) {}

  /// Makes the last position along each of `axes`, which has a bit for each, the first.
  void flip(unsigned axes, const Shape& shape) {
    for (int axis = 0; axis < shape.size(); ++axis) {
      if ((axes >> axis & 1) == 0 || shape[axis] <= 1) continue;
      data += (shape[axis] - 1) * strides[axis];
      strides[axis] = -strides[axis];
    }
  }

  std::byte* data;
  Strides strides;
};

/// Two arrays of one shape, folded together in the order of the first one's memory. A short inner
/// run that is contiguous in both, such as a pixel, is one element.
struct FoldedPair {
  FoldedPair(const Strides& to, const Strides& from, const Shape& shape, Index element_size);

  Runs<2> runs;
  Index size;
};

/// Calls `visit(to, from, rows, columns)` for patches that hold the elements from `begin` to `end`.
void for_each_patch(const Runs<2>& runs, std::byte* to, std::byte* from, Index begin, Index end,
                    auto visit) {
  const Offsets<2> strides = runs.inner().strides;
  Cursor<2>(runs, begin)
      .for_each_patch(end - begin,
                      [&](Offsets<2> at, Offsets<2> row_strides, Index rows, Index columns) {
                        visit(Patch{to + at[0], strides[0], row_strides[0]},
                              Patch{from + at[1], strides[1], row_strides[1]}, rows, columns);
                      });
}

void copy_patches(const Geometry& out, const Side& from, const Execution& execution);
void swap_patches(const Side& a, const Side& b, const Shape& shape, Index size,
                  const Execution& execution);

/// The part of `copy_patches` for a source that is contiguous along another `axis` than the output,
/// as in transposes, quarter turns, and moves between pixels and planes.
void copy_transposing(std::byte* to, std::byte* from, const FoldedPair& pair, int axis,
                      const Execution& execution);

}  // namespace lanewise::detail
