#pragma once

#include "lanewise/export.h"
#include "lanewise/mask.hpp"
#include "lanewise/operand.hpp"
#include "lanewise/runtime.hpp"
#include "lanewise/view.hpp"

namespace lanewise {

/// `a` where `mask` is set and `b` elsewhere, bit for bit. Arrays have `out`'s dtype, and they and
/// the mask broadcast to it. Works in place.
LANEWISE_API void where(const Mask& mask, const Operand& a, const Operand& b,
                        const MutableView& out, const Options& options = {});

/// `value` where `mask` is set and `x` elsewhere. `value` is a scalar or a one-element view.
/// Otherwise as `where`.
LANEWISE_API void masked_fill(const View& x, const Mask& mask, const Operand& value,
                              const MutableView& out, const Options& options = {});

}  // namespace lanewise
