#include "lanewise/nn/reverse.hpp"

#include "lanewise/reverse.hpp"
#include "nn/shared.hpp"

namespace lanewise::nn {

Reverse::Reverse(const ReverseOptions& options) : options_(options) {
  Check("Reverse", options.execution).axis("dim", options.dim, max_rank);
}

Tensor Reverse::apply(const Tensor& x, detail::Buffers& buffers) const {
  Tensor out = options_.in_place ? x : buffers.take_like(x);
  reverse(x, {options_.dim}, out, {.execution = options_.execution});
  return out;
}

Tensor Reverse::forward(const Tensor& input) { return apply(input, output_); }

Tensor Reverse::backward(const Tensor& input, const Tensor& grad_output) {
  detail::require_grad_output("Reverse", grad_output, input.shape());
  return apply(grad_output, grad_input_);
}

std::unique_ptr<Module> Reverse::clone() const { return std::make_unique<Reverse>(*this); }

std::string Reverse::name() const {
  return detail::describe("Reverse", {{"dim", options_.dim}, {"in_place", options_.in_place}});
}

void Reverse::clear_state() {
  output_.release();
  grad_input_.release();
}

}  // namespace lanewise::nn
