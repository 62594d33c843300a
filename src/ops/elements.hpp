#pragma once

// What the module layer needs of elements. Every array here is contiguous.

#include "lanewise/view.hpp"

namespace lanewise::detail {

void require_float_target(const char* call, ElementType type);

/// `out = x * scale`, computed in f64, from any number type to a float type.
void convert(const char* call, const View& x, double scale, const MutableView& out);

/// Splits `x` into one row for each byte of `out`, and writes whether that row is all zero.
void find_zero_rows(const View& x, const MutableView& out);

}  // namespace lanewise::detail
