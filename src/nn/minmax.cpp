#include "lanewise/nn/minmax.hpp"

#include <cstddef>

#include "nn/shared.hpp"

namespace lanewise::nn {
namespace {

void require_one_element_count(const char* call, List<Tensor> input) {
  if (input.empty()) Check(call).fail_value("input", "an empty list", {"a tensor or more"});
  for (std::size_t k = 1; k < input.size(); ++k) {
    if (input[k].size() != input[0].size()) {
      Check(call).fail({"input", k}, {"has ", input[k].size(), " elements, but ", Name("input", 0),
                                      " has ", input[0].size()});
    }
  }
}

}  // namespace

MinMaxTable::MinMaxTable(const char* kind, decltype(&minimum) function,
                         const MinMaxTableOptions& options)
    : kind_(kind), function_(function), options_(options) {
  Check(kind, options.execution).known("nan", options.nan, Nan::keep_first);
}

Tensor MinMaxTable::forward(List<Tensor> input) {
  require_one_element_count(kind_, input);
  const Shape& shape = input[0].shape();
  std::vector<View> operands;
  operands.reserve(input.size());
  for (const Tensor& x : input) operands.push_back(x.reshape(shape));

  Tensor output = output_.take_like(input[0]);
  const Tensor winner = winner_.take(shape, input.size() <= 256 ? DType::u8 : DType::i32);
  function_(operands, output,
            {.nan = options_.nan, .winner = winner, .execution = options_.execution});
  last_ = {winner, output.type(), input.size()};
  return output;
}

std::vector<Tensor> MinMaxTable::backward(List<Tensor> input, const Tensor& grad_output) {
  if (!last_) Check(kind_).fail({"backward needs a forward before it"});
  require_one_element_count(kind_, input);
  const Shape& shape = last_->winner.shape();
  if (input.size() != last_->inputs || input[0].shape() != shape ||
      input[0].type() != last_->type) {
    Check(kind_).fail({"backward got ", input.size(), " inputs of ", input[0].type(), " ",
                       input[0].shape(), ", but the last forward had ", last_->inputs, " of ",
                       last_->type, " ", shape});
  }
  for (std::size_t k = 1; k < input.size(); ++k) {
    Check(kind_).same_type({{"input", k}, input[k]}, {{"input", 0}, input[0]});
  }
  detail::require_grad_output(kind_, grad_output, shape);

  if (grad_inputs_.size() < input.size()) grad_inputs_.resize(input.size());
  std::vector<Tensor> grads;
  grads.reserve(input.size());
  for (std::size_t k = 0; k < input.size(); ++k) {
    grads.push_back(grad_inputs_[k].take_like(grad_output));
  }
  route(last_->winner, grad_output, grads, {.execution = options_.execution});
  for (std::size_t k = 1; k < input.size(); ++k) {
    if (input[k].shape() != shape) grads[k] = grads[k].reshape(input[k].shape());
  }
  return grads;
}

std::string MinMaxTable::name() const {
  return detail::describe(kind_, {{"nan", detail::enumerator_of(options_.nan)}});
}

void MinMaxTable::clear_state() {
  last_.reset();
  output_.release();
  winner_.release();
  grad_inputs_.clear();
}

CMinTable::CMinTable(const MinMaxTableOptions& options)
    : MinMaxTable("CMinTable", minimum, options) {}

CMaxTable::CMaxTable(const MinMaxTableOptions& options)
    : MinMaxTable("CMaxTable", maximum, options) {}

std::unique_ptr<TableModule> CMinTable::clone() const { return std::make_unique<CMinTable>(*this); }
std::unique_ptr<TableModule> CMaxTable::clone() const { return std::make_unique<CMaxTable>(*this); }

}  // namespace lanewise::nn
