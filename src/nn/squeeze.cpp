#include "lanewise/nn/squeeze.hpp"

#include "lanewise/squeeze.hpp"
#include "nn/shared.hpp"

namespace lanewise::nn {
namespace {

/// 1 if axis 0 is the batch, else 0.
int batch_axes(const Tensor& input, std::optional<int> num_input_dims) {
  return input.rank() - 1 == num_input_dims ? 1 : 0;
}

/// Checks that `dim` names one of `count` axes, and returns it counted from the front.
int place(const char* call, int dim, int count) {
  if (count == 0) Check(call).fail("dim", {"is ", dim, ", but the input has no axes"});
  Check(call).in_range("dim", dim, -count, count - 1);
  return dim < 0 ? dim + count : dim;
}

Shape squeezed(const Tensor& input, const SqueezeOptions& options) {
  const int first = batch_axes(input, options.num_input_dims);
  const int count = input.rank() - first;
  const int chosen = options.dim ? first + place("Squeeze", *options.dim, count) : -1;
  Shape shape;
  for (int axis = 0; axis < input.rank(); ++axis) {
    const bool is_only_one_left = axis == input.rank() - 1 && shape.size() == first;
    const bool drops =
        axis >= first && input.shape()[axis] == 1 && (!options.dim || axis == chosen);
    if (!drops || is_only_one_left) shape.push_back(input.shape()[axis]);
  }
  return shape;
}

Shape unsqueezed(const Tensor& input, const UnsqueezeOptions& options) {
  const int first = batch_axes(input, options.num_input_dims);
  const int axis = first + place("Unsqueeze", options.dim, input.rank() - first + 1);
  if (input.rank() == max_rank) {
    Check("Unsqueeze").fail("input", {"has rank ", max_rank, ", which leaves no room for an axis"});
  }
  return unsqueeze(input, {axis}).shape();
}

}  // namespace

Squeeze::Squeeze(const SqueezeOptions& options) : options_(options) {
  const int rank = options.num_input_dims.value_or(max_rank);
  Check("Squeeze").in_range("num_input_dims", rank, 1, max_rank);
  if (options.dim) place("Squeeze", *options.dim, rank);
}

Squeeze& Squeeze::set_num_input_dims(int num_input_dims) {
  return *this = Squeeze({.dim = options_.dim, .num_input_dims = num_input_dims});
}

Tensor Squeeze::forward(const Tensor& input) { return input.reshape(squeezed(input, options_)); }

Tensor Squeeze::backward(const Tensor& input, const Tensor& grad_output) {
  detail::require_grad_output("Squeeze", grad_output, squeezed(input, options_));
  return grad_output.reshape(input.shape());
}

std::unique_ptr<Module> Squeeze::clone() const { return std::make_unique<Squeeze>(*this); }

std::string Squeeze::name() const {
  return detail::describe("Squeeze",
                          {{"dim", options_.dim}, {"num_input_dims", options_.num_input_dims}});
}

Unsqueeze::Unsqueeze(const UnsqueezeOptions& options) : options_(options) {
  const int rank = options.num_input_dims.value_or(max_rank - 1);
  Check("Unsqueeze").in_range("num_input_dims", rank, 0, max_rank - 1);
  place("Unsqueeze", options.dim, rank + 1);
}

Unsqueeze& Unsqueeze::set_num_input_dims(int num_input_dims) {
  return *this = Unsqueeze({.dim = options_.dim, .num_input_dims = num_input_dims});
}

Tensor Unsqueeze::forward(const Tensor& input) {
  return input.reshape(unsqueezed(input, options_));
}

Tensor Unsqueeze::backward(const Tensor& input, const Tensor& grad_output) {
  detail::require_grad_output("Unsqueeze", grad_output, unsqueezed(input, options_));
  return grad_output.reshape(input.shape());
}

std::unique_ptr<Module> Unsqueeze::clone() const { return std::make_unique<Unsqueeze>(*this); }

std::string Unsqueeze::name() const {
  return detail::describe("Unsqueeze",
                          {{"dim", options_.dim}, {"num_input_dims", options_.num_input_dims}});
}

}  // namespace lanewise::nn
