#pragma once

// What a scalar means against an array of some dtype.

#include <optional>

#include "base/check.hpp"
#include "base/interval.hpp"
#include "lanewise/compare.hpp"

namespace lanewise::detail {

double as_double(const Scalar& scalar);

/// The elements x for which `x op value` holds.
Interval interval_of(Compare op, const Scalar& value, ElementType type);

Interval interval_between(const Scalar& low, const Scalar& high, Closed closed, ElementType type);

/// The bits of +infinity, or 0 for a dtype that is no float.
std::uint64_t infinity_of(DType dtype);

/// The bits of the `upper` or the lower limit of bool, integers or times, if `value` lies beyond
/// it.
std::optional<std::uint64_t> limit_passed(const Scalar& value, ElementType type, bool upper);

/// What becomes of a finite scalar that is too large for a float dtype.
enum class Overflow { error, infinity };

/// The bits of `value` as an element of `type`, zero-extended. Fails if `type` cannot hold it.
std::uint64_t encode(const Check& check, Name name, const Scalar& value, ElementType type,
                     Overflow overflow = Overflow::error);

}  // namespace lanewise::detail
