#pragma once

#include "reference/array.hpp"

// Axes are not negative. Without one, the mask and the other element-wise arguments have one
// shape: `broadcast` them first.

namespace lanewise::reference {

/// The mask covers the axes from `axis` on. One of the shape of `x`, at axis 0, selects elements.
Array compress(const Array& x, const Array& mask, int axis = 0);

/// `out` with consecutive slices of `values` where the mask, from `axis` on, is set. It is `expand`
/// when `out` holds the fill.
Array masked_copy(const Array& values, const Array& mask, Array out, int axis = 0);

Array where(const Array& mask, const Array& a, const Array& b);

}  // namespace lanewise::reference
