#pragma once

#include <array>
#include <cstdint>

#include "lanewise/compare.hpp"
#include "lanewise/mask_ops.hpp"
#include "reference/array.hpp"

// Element-wise arguments have one shape: `broadcast` them first. New masks are bool, 0 or 1.

namespace lanewise::reference {

inline constexpr std::array comparisons{Compare::less,    Compare::less_equal,
                                        Compare::greater, Compare::greater_equal,
                                        Compare::equal,   Compare::not_equal};

Array compare(const Array& a, Compare op, const Array& b);
Array compare(const Array& a, Compare op, const Scalar& b);

Array between(const Array& x, const Scalar& low, const Scalar& high, Closed closed);
/// `values` has any shape.
Array is_in(const Array& x, const Array& values);
Array combine(const Array& a, Combine op, const Array& b);
Array invert(const Array& mask);
/// What `pack` and `unpack` write.
Array normalize(const Array& mask);

std::int64_t count(const Array& mask);
Array nonzero(const Array& mask, DType dtype);

}  // namespace lanewise::reference
