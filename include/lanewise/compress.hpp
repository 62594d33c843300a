#pragma once

#include <cstdint>
#include <optional>

#include "lanewise/compare.hpp"
#include "lanewise/export.h"
#include "lanewise/mask.hpp"
#include "lanewise/operand.hpp"
#include "lanewise/runtime.hpp"
#include "lanewise/view.hpp"

namespace lanewise {

struct CompressOptions {
  std::optional<int> axis{};
  Execution execution{};
};

/// Copies what `mask` selects to the front of `out`, in order, and returns the count.
///
/// With no axis the mask broadcasts to `x`, and `out` is 1-D. With one, the mask has exactly the
/// extents of the axes that it covers from there on, and in `out` they are one: [B, T, C] by [B, T]
/// at axis 0 gives [n, C].
///
/// Along that axis `out` may be as short as the count; what lies past the count is unspecified. An
/// `out` with room for everything saves a counting pass. Works in place, on one thread, when `x`
/// and `out` are contiguous and start at one address.
LANEWISE_API std::int64_t compress(const View& x, const Mask& mask, const MutableView& out,
                                   const CompressOptions& options = {});

/// The same for a 1-D bitmap, such as Arrow's validity bits. Only the first `count` bits of `out`
/// are written. Works in place when both start at one bit.
LANEWISE_API std::int64_t compress(const Bits& x, const Mask& mask, const MutableBits& out,
                                   const Options& options = {});

/// `compare` and `compress` in one pass, with no mask in memory: keeps each `x op value`.
LANEWISE_API std::int64_t compress_if(const View& x, Compare op, const Scalar& value,
                                      const MutableView& out, const Options& options = {});

}  // namespace lanewise
