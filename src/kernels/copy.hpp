#pragma once

#include "kernels/table.hpp"

namespace lanewise::detail {

/// Rows of elements at any strides. A negative stride is how a reversal is asked for.
struct Patch {
  std::byte* data;
  Index stride;
  Index row_stride;

  std::byte* at(Index row, Index column) const { return data + row * row_stride + column * stride; }
};

struct PatchShape {
  Index rows;
  Index columns;
  Index size;  // of an element
};

/// The two sides never overlap.
struct CopyKernels {
  void (*copy)(Patch to, Patch from, PatchShape shape);
  void (*swap)(Patch a, Patch b, PatchShape shape);
  /// Copies bytes past the caches. The writing thread calls `fence` after its last one.
  void (*stream)(std::byte* to, const std::byte* from, Index bytes);
  void (*fence)();
};

}  // namespace lanewise::detail
