#pragma once

// What the module layer needs of elements. Every array here is contiguous, and the work stays on
// the calling thread.

#include "lanewise/runtime.hpp"
#include "lanewise/view.hpp"

namespace lanewise::detail {

inline constexpr Execution calling_thread{.max_threads = 1};

void require_float_target(const char* call, ElementType type);

/// `out = x * scale`, computed in f64, from any number type to a float type.
void convert(const char* call, const View& x, double scale, const MutableView& out);

/// Splits `x` into one row for each byte of `out`, and writes whether that row is all zero.
void find_zero_rows(const View& x, const MutableView& out);

}  // namespace lanewise::detail
