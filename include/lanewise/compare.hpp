#pragma once

#include "lanewise/export.h"
#include "lanewise/mask.hpp"
#include "lanewise/operand.hpp"
#include "lanewise/runtime.hpp"
#include "lanewise/view.hpp"

namespace lanewise {

enum class Compare { less, less_equal, greater, greater_equal, equal, not_equal };

/// `out = a op b`, as bytes or as bits. IEEE rules: +0 equals -0, and a NaN satisfies only
/// `not_equal`. `a` and `b` share one dtype and broadcast to `out`. Works in place.
LANEWISE_API void compare(const View& a, Compare op, const Operand& b, const MutableMask& out,
                          const Options& options = {});

}  // namespace lanewise
