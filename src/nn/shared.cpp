#include "nn/shared.hpp"

#include <algorithm>

#include "lanewise/compress.hpp"
#include "lanewise/copy.hpp"

namespace lanewise::detail {

std::string describe(const char* kind, std::initializer_list<Setting> settings) {
  std::string name = std::string(kind) + '(';
  for (const Setting& setting : settings) {
    if (setting.text.empty()) continue;
    if (name.back() != '(') name += ", ";
    name += setting.text;
  }
  return name + ')';
}

Shape with_rows(std::int64_t rows, const Shape& shape, int from) {
  Shape result{rows};
  for (int axis = from; axis < shape.size(); ++axis) result.push_back(shape[axis]);
  return result;
}

Tensor copy_into(Buffers& buffers, const Tensor& x, const Execution& execution) {
  Tensor result = buffers.take_like(x);
  copy(x, result, {.execution = execution});
  return result;
}

Tensor gather_rows(const Tensor& x, const Tensor& live, Buffers& buffers,
                   const Execution& execution) {
  const Tensor room = buffers.take(with_rows(live.size(), x.shape(), live.rank()), x.type());
  return room.slice(0, compress(x, live, room, {.axis = 0, .execution = execution}));
}

void require_grad_output(const char* call, const Tensor& grad_output, const Shape& output) {
  if (grad_output.shape() != output) {
    Check(call).fail_shape({"grad_output", grad_output}, {"the output's, ", output});
  }
}

void require_gradient_of(const char* call, const Tensor& input, const Tensor& grad) {
  if (grad.shape() != input.shape() || grad.type() != input.type()) {
    Check(call).fail({"the criterion's backward returned ", grad.type(), " ", grad.shape(),
                      ", but needs to match its input, ", input.type(), " ", input.shape()});
  }
}

void require_pair(const char* call, List<Tensor> input, const char* second) {
  if (input.size() != 2) {
    Check(call).fail("input", {"is a list of ", input.size()}, {"to be {data, ", second, "}"});
  }
}

void require_covered(const char* call, Name argument, const Tensor& x, const Shape& mask) {
  if (mask.size() > x.rank() || !std::equal(mask.begin(), mask.end(), x.shape().begin())) {
    Check(call).fail_shape({argument, x}, {"to start with the zero mask's, ", mask});
  }
}

}  // namespace lanewise::detail
