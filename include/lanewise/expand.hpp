#pragma once

#include <optional>

#include "lanewise/export.h"
#include "lanewise/mask.hpp"
#include "lanewise/operand.hpp"
#include "lanewise/runtime.hpp"
#include "lanewise/view.hpp"

namespace lanewise {

struct ExpandOptions {
  std::optional<int> axis{};
  /// A scalar, or a one-element view of the values' dtype.
  Operand fill = 0;
  Execution execution{};
};

/// The inverse of `compress`, and so its gradient: consecutive values go where `mask` is set, and
/// `fill` elsewhere. `values` holds exactly one entry, or one slice, for each set entry.
///
/// With no axis `values` is 1-D and the mask broadcasts to `out`. With one, that axis of `values`
/// becomes the mask's axes in `out`: [n, C] by [B, T] at axis 0 gives [B, T, C]. A negative axis
/// counts from the end of `out`, so `compress` and `expand` take the same one.
LANEWISE_API void expand(const View& values, const Mask& mask, const MutableView& out,
                         const ExpandOptions& options = {});

/// Consecutive values, in row-major order, go to the places of `dst` that `mask` selects; the other
/// places keep their value, though they may be rewritten with it. The mask broadcasts to `dst`.
/// Surplus values are ignored, and too few are an error.
LANEWISE_API void masked_copy(const View& values, const Mask& mask, const MutableView& dst,
                              const Options& options = {});

}  // namespace lanewise
