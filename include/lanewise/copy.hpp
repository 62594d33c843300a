#pragma once

#include "lanewise/export.h"
#include "lanewise/runtime.hpp"
#include "lanewise/view.hpp"

namespace lanewise {

/// Copies `x` to `out`, which has its shape and dtype. Their strides may differ, so this also
/// transposes, rotates, interleaves and gathers. In place it does nothing.
LANEWISE_API void copy(const View& x, const MutableView& out, const Options& options = {});

}  // namespace lanewise
