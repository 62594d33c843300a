#pragma once

#include "kernels/copy.hpp"

namespace lanewise::detail {

/// The columns of a row that are kept, with `0 <= begin <= end <= columns`.
struct Kept {
  Index begin;
  Index end;
};

/// The kept columns of each row are copied, and the others get `fill`. In place, where `to` is
/// `from`, only the filled cells are touched.
struct BandPatch {
  Patch to;
  Patch from;
  PatchShape shape;
  const Kept* kept;
  const std::byte* fill;  // one element, which may be null as a `Source` may
};

struct BandKernels {
  void (*keep)(const BandPatch& patch);
};

}  // namespace lanewise::detail
