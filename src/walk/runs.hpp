#pragma once

// Folding a shape and its strides into as few and as long runs as possible, and walking them.

#include <algorithm>
#include <array>

#include "base/index.hpp"
#include "lanewise/shape.hpp"

namespace lanewise::detail {

/// One value for each of `N` arrays that are walked together.
template <std::size_t N>
using Offsets = std::array<Index, N>;

/// The axes of `N` arrays of one shape, innermost first, after merging those that are contiguous.
/// There is at least one.
template <std::size_t N>
struct Runs {
  struct Axis {
    Index extent;
    Offsets<N> strides;
  };

  Runs() = default;
  Runs(Index n, Offsets<N> strides) { axes[0] = {n, strides}; }

  /// Neighbouring axes become one where every array's strides allow it. `unit` is the stride of an
  /// array with under two elements.
  Runs(const Shape& shape, const std::array<const Strides*, N>& strides, Index unit) : rank(0) {
    Index size = 1;
    for (int i = shape.size() - 1; i >= 0; --i) {
      size *= shape[i];
      if (shape[i] == 1 || size == 0) continue;
      Axis axis{shape[i], {}};
      bool continues = rank > 0;
      for (std::size_t k = 0; k < N; ++k) {
        axis.strides[k] = (*strides[k])[i];
        continues =
            continues && axis.strides[k] == axes[rank - 1].strides[k] * axes[rank - 1].extent;
      }
      if (continues) {
        axes[rank - 1].extent *= axis.extent;
      } else {
        axes[rank++] = axis;
      }
    }
    if (size > 1) return;
    rank = 1;
    axes[0].extent = size;
    axes[0].strides.fill(unit);
  }

  const Axis& inner() const { return axes[0]; }

  Index size() const {
    Index size = axes[0].extent;
    for (int i = 1; i < rank; ++i) size *= axes[i].extent;
    return size;
  }

  /// Makes each `count` neighbours, a divisor of the inner extent, one element.
  void group(Index count) {
    axes[0].extent /= count;
    for (Index& stride : axes[0].strides) stride *= count;
    if (axes[0].extent > 1 || rank == 1) return;
    std::copy(axes.begin() + 1, axes.begin() + rank, axes.begin());
    --rank;
  }

  int rank = 1;
  std::array<Axis, max_rank> axes;
};

/// A position in `Runs`, in row-major order.
template <std::size_t N>
class Cursor {
 public:
  Cursor(const Runs<N>& runs, Index position) : runs_(&runs) {
    if (position != 0) advance(position);
  }

  const Offsets<N>& offsets() const { return offsets_; }
  Index rest_of_run() const { return runs_->inner().extent - index_[0]; }

  void advance(Index count) {
    move(0, count);
    if (runs_->rank > 1 && rest_of_run() <= 0) carry(0);
  }

  /// Passes the next `count` elements as `visit(offsets, row_strides, rows, columns)`, in as few
  /// rectangles of the two inner axes as it can.
  void for_each_patch(Index count, auto visit) {
    const Index width = runs_->inner().extent;
    while (count > 0) {
      if (runs_->rank > 1 && index_[0] == 0 && count >= width) {
        const Index rows = std::min(count / width, runs_->axes[1].extent - index_[1]);
        visit(offsets_, runs_->axes[1].strides, rows, width);
        move(1, rows);
        carry(1);
        count -= rows * width;
      } else {
        const Index columns = std::min(count, rest_of_run());
        visit(offsets_, Offsets<N>{}, Index{1}, columns);
        advance(columns);
        count -= columns;
      }
    }
  }

 private:
  void move(int axis, Index steps) {
    index_[axis] += steps;
    for (std::size_t k = 0; k < N; ++k) offsets_[k] += steps * runs_->axes[axis].strides[k];
  }

  [[gnu::noinline]] void carry(int axis) {
    for (; axis + 1 < runs_->rank && index_[axis] >= runs_->axes[axis].extent; ++axis) {
      const Index extent = runs_->axes[axis].extent;
      const Index laps = index_[axis] == extent ? 1 : index_[axis] / extent;
      move(axis, -laps * extent);
      move(axis + 1, laps);
    }
  }

  const Runs<N>* runs_;
  Offsets<N> offsets_{};
  std::array<Index, max_rank> index_{};
};

}  // namespace lanewise::detail
