#include "reference/minmax.hpp"

#include <cmath>
#include <cstdint>

namespace lanewise::reference {
namespace {

bool takes_over(Number challenger, Number best, Nan nan) {
  if (nan == Nan::propagate && std::isnan(challenger)) return !std::isnan(best);
  if (nan == Nan::skip && std::isnan(best)) return !std::isnan(challenger);
  return challenger < best;
}

/// The input whose element, times `sign`, is least.
Extreme least(const std::vector<Array>& inputs, Number sign, Nan nan, DType winner_dtype) {
  Extreme out{inputs[0], Array(winner_dtype, inputs[0].shape)};
  for (std::int64_t i = 0, n = out.values.size(); i < n; ++i) {
    std::size_t best = 0;
    for (std::size_t k = 1; k < inputs.size(); ++k) {
      if (takes_over(sign * inputs[k].number(i), sign * inputs[best].number(i), nan)) best = k;
    }
    out.values.copy(i, inputs[best], i);
    if (out.values.type == DType::boolean) out.values.set_flag(i, out.values.is_set(i));
    out.winner.set_number(i, best);
  }
  return out;
}

}  // namespace

Extreme minimum(const std::vector<Array>& inputs, Nan nan, DType winner_dtype) {
  return least(inputs, 1, nan, winner_dtype);
}

Extreme maximum(const std::vector<Array>& inputs, Nan nan, DType winner_dtype) {
  return least(inputs, -1, nan, winner_dtype);
}

std::vector<Array> route(const Array& winner, const Array& grad, int outputs) {
  std::vector<Array> outs(outputs, Array(grad.type, winner.shape));
  for (std::int64_t i = 0, n = winner.size(); i < n; ++i) {
    outs.at(static_cast<std::size_t>(winner.number(i))).copy(i, grad, i);
  }
  return outs;
}

}  // namespace lanewise::reference
