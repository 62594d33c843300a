#pragma once

// What the calls that compress and expand share: a "spread" array that a mask covers, and a
// "compacted" one that holds only what the mask selects.

#include "base/check.hpp"

namespace lanewise::detail {

/// For a mask that covers the axes of `spread` from `axis` on, which in `compacted` are one axis.
/// Checks all three shapes, but not the extent of that axis. Returns it, counted from the front.
int check_axis_selection(const Check& check, const Arg& spread, const Arg& mask,
                         const Arg& compacted, int axis);

}  // namespace lanewise::detail
