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

Extreme masked_extreme(bool is_minimum, const std::vector<Array>& inputs,
                       const std::vector<Array>& masks, const Array& fill, Nan nan,
                       DType winner_dtype) {
  const Number sign = is_minimum ? 1 : -1;
  Extreme out{broadcast(fill, inputs[0].shape), Array(winner_dtype, inputs[0].shape)};
  for (std::int64_t i = 0, n = out.values.size(); i < n; ++i) {
    std::size_t best = inputs.size();
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      if (!masks[k].is_set(i)) continue;
      if (best == inputs.size() ||
          takes_over(sign * inputs[k].number(i), sign * inputs[best].number(i), nan))
        best = k;
    }
    if (best < inputs.size()) out.values.copy(i, inputs[best], i);
    if (out.values.type == DType::boolean) out.values.set_flag(i, out.values.is_set(i));
    out.winner.set_number(i, best);
  }
  return out;
}

Array choose(const Array& winner, const std::vector<Array>& inputs) {
  Array out = inputs[0];
  for (std::int64_t i = 0, n = out.size(); i < n; ++i) {
    out.copy(i, inputs.at(static_cast<std::size_t>(winner.number(i))), i);
  }
  return out;
}

std::vector<Array> route(const Array& winner, const Array& grad, int outputs) {
  std::vector<Array> outs(outputs, Array(grad.type, winner.shape));
  for (std::int64_t i = 0, n = winner.size(); i < n; ++i) {
    outs.at(static_cast<std::size_t>(winner.number(i))).copy(i, grad, i);
  }
  return outs;
}

}  // namespace lanewise::reference
