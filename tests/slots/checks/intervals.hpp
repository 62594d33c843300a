#pragma once

#include "slots/operands.hpp"

namespace lanewise::slots {

/// Often with an end on one of the values, or next to it. With a density, about that share of
/// random bit patterns lies inside.
Interval draw_interval(Trial& trial, const Array& values);

/// Which of the values pass the test.
Array in_interval(const Array& values, Interval interval);

}  // namespace lanewise::slots
