#pragma once

#include <vector>

#include "lanewise/minmax.hpp"
#include "reference/array.hpp"

// All arguments have one shape: `broadcast` them first.

namespace lanewise::reference {

struct Extreme {
  Array values;
  Array winner;
};

Extreme minimum(const std::vector<Array>& inputs, Nan nan, DType winner_dtype = DType::i32);
Extreme maximum(const std::vector<Array>& inputs, Nan nan, DType winner_dtype = DType::i32);

/// `fill` has rank 0.
Extreme masked_extreme(bool is_minimum, const std::vector<Array>& inputs,
                       const std::vector<Array>& masks, const Array& fill, Nan nan,
                       DType winner_dtype);

Array choose(const Array& winner, const std::vector<Array>& inputs);

std::vector<Array> route(const Array& winner, const Array& grad, int outputs);

}  // namespace lanewise::reference
