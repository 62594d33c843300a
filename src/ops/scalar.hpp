#pragma once

// What a scalar means against an array of some dtype.

#include "kernels/arguments.hpp"
#include "lanewise/compare.hpp"
#include "ops/check.hpp"
#include "ops/flat.hpp"

namespace lanewise::detail {

/// The elements x for which `x op value` holds.
Interval interval_of(Compare op, const Scalar& value, ElementType type);

/// What becomes of a finite scalar that is too large for a float dtype.
enum class Overflow { error, infinity };

/// `value`, as an element of `out`, once for each of its elements.
Flat repeat_scalar(const Check& check, Name name, const Scalar& value, const Arg& out,
                   Overflow overflow = Overflow::error);

/// The same for a scalar or a one-element view.
Flat repeat_fill(const Check& check, Name name, const Operand& fill, const Arg& out);

}  // namespace lanewise::detail
