#pragma once

#include "reference/array.hpp"

// Axes are not negative.

namespace lanewise::reference {

Array reverse(Array x, const Axes& axes);
Array reverse_sequences(const Array& x, const Array& lengths, int time_axis, int batch_axis);

}  // namespace lanewise::reference
