#pragma once

#include "kernels/compare.hpp"
#include "kernels/table.hpp"

namespace lanewise::detail {

/// Each returns how many of `n` elements it kept. `out` has `room` for at least those, and anything
/// may be written in the rest of it. `out` may trail the input in the same memory.
struct CompressKernels {
  using Positions = Index(MaskSource mask, Index first, Index n, std::byte* out, Index room);

  BySize<Index(Source x, MaskSource mask, Index n, Sink out, Index room, Index size)> by_mask;
  ByDType<Index (*)(Source x, Interval interval, Index n, std::byte* out, Index room)> by_interval;
  Positions* positions_u32;
  Positions* positions_i64;
  /// Writes whole words from the first bit of `out`, which needs room for `n + 64` bits.
  Index (*bitmap)(MaskSource x, MaskSource mask, Index n, std::byte* out);
};

}  // namespace lanewise::detail
