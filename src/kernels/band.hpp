#pragma once

#include "kernels/copy.hpp"

namespace lanewise::detail {

/// The columns of a row that are kept, with `0 <= begin <= end <= columns`.
struct Kept {
  Index begin;
  Index end;
};

struct BandKernels {
  /// Copies the kept columns of each row and gives the others the element `fill`, which may be null
  /// as a `Source` may. If `to` is `from`, only the filled cells are touched.
  void (*keep)(Patch to, Patch from, PatchShape shape, const Kept* kept, const std::byte* fill);
};

}  // namespace lanewise::detail
