#pragma once

#include "kernels/table.hpp"

namespace lanewise::detail {

struct ExpandKernels {
  /// Writes consecutive `values` where the mask is set and `others` elsewhere, and returns how many
  /// values it used. It may read all the `stock` of them. `others` may be `out` itself.
  BySize<Index(Source values, Index stock, MaskSource mask, Source others, Index n, Sink out,
               Index size)>
      by_mask;
};

}  // namespace lanewise::detail
