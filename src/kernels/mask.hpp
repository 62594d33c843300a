#pragma once

#include "kernels/table.hpp"

namespace lanewise::detail {

/// Rows of bits at any strides, all counted in bits from `data`.
struct BitPatch {
  std::byte* data;
  Index first;
  Index stride;
  Index row_stride;

  Index at(Index row, Index column) const { return first + row * row_stride + column * stride; }
};

struct MaskKernels {
  using Combine = void(MaskSource a, MaskSource b, Index n, MaskSink out);

  Index (*count)(MaskSource mask, Index n);
  void (*convert)(MaskSource mask, Index n, MaskSink out);
  Combine* bit_and;
  Combine* bit_or;
  Combine* bit_xor;
  /// Touches only the bytes that hold the patches, and keeps the other bits of those.
  void (*copy_bits)(BitPatch to, BitPatch from, Index rows, Index columns);
};

}  // namespace lanewise::detail
