#pragma once

#include "kernels/table.hpp"

namespace lanewise::detail {

struct WhereKernels {
  BySize<void(MaskSource mask, Source a, Source b, Index n, Sink out, Index size)> select;
};

}  // namespace lanewise::detail
