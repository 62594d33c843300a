#include "lanewise/nn/select.hpp"

#include "lanewise/expand.hpp"
#include "lanewise/mask_ops.hpp"
#include "nn/shared.hpp"

namespace lanewise::nn {
namespace {

Tensor flat(const Tensor& x) { return x.reshape({x.size()}); }

}  // namespace

Select::Select(Unit unit, const SelectOptions& options) : unit_(unit), options_(options) {
  detail::require_execution(kind(), options.execution);
}

const char* Select::kind() const { return unit_ == Unit::row ? "BooleanMask" : "MaskedSelect"; }

/// The data with one row for each entry of the mask.
Tensor Select::checked_rows(List<Tensor> input) const {
  detail::require_pair(kind(), input, "mask");
  const Tensor& data = input[0];
  const bool by_row = unit_ == Unit::row;
  if (by_row && data.rank() == 0) Check(kind()).fail("data", {"has rank 0"}, {"rows"});
  const Shape needed = by_row ? Shape{data.shape()[0]} : data.shape();
  if (input[1].shape() != needed) {
    Check(kind()).fail("mask", {"has shape ", input[1].shape(), ", but ", Name("data"),
                                " of shape ", data.shape(), " needs ", needed});
  }
  return by_row ? data : flat(data);
}

Tensor Select::forward(List<Tensor> input) {
  const Tensor rows = checked_rows(input);
  const Tensor mask = flat(input[1]);
  Tensor output = detail::gather_rows(rows, mask, output_, options_.execution);
  if (options_.indices) {
    // Letting go of the last indices first frees their buffer for the new ones.
    last_indices_.reset();
    const Tensor room = indices_.take(mask.shape(), DType::i64);
    last_indices_ = room.slice(0, nonzero(mask, room, {.execution = options_.execution}));
  }
  return output;
}

std::vector<Tensor> Select::backward(List<Tensor> input, const Tensor& grad_output) {
  const Tensor grad = grad_input_.take(checked_rows(input).shape(), grad_output.type());
  expand(grad_output, flat(input[1]), grad, {.axis = 0, .execution = options_.execution});
  return {grad.reshape(input[0].shape()), Tensor()};
}

Tensor Select::indices() const {
  if (!options_.indices) Check(kind()).fail({"indices() needs the option {.indices = true}"});
  if (!last_indices_) Check(kind()).fail({"indices() needs a forward before it"});
  return *last_indices_;
}

std::string Select::name() const {
  return detail::describe(kind(), {{"indices", options_.indices}});
}

void Select::clear_state() {
  last_indices_.reset();
  output_.release();
  indices_.release();
  grad_input_.release();
}

std::unique_ptr<TableModule> BooleanMask::clone() const {
  return std::make_unique<BooleanMask>(*this);
}

std::unique_ptr<TableModule> MaskedSelect::clone() const {
  return std::make_unique<MaskedSelect>(*this);
}

}  // namespace lanewise::nn
