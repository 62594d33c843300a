#include "lanewise/nn/decorators.hpp"

#include <utility>

#include "lanewise/expand.hpp"
#include "lanewise/nn/sequence_mask.hpp"
#include "nn/shared.hpp"

namespace lanewise::nn {
namespace {

constexpr const char* mask_zero = "MaskZeroCriterion";
constexpr const char* module_criterion = "ModuleCriterion";

/// A `SequenceMask` that takes `{data, positions}` would throw at every call, since it gets one
/// tensor.
void refuse_positions(Name argument, const Module* module) {
  const auto* mask = dynamic_cast<const SequenceMask*>(module);
  if (mask == nullptr || !mask->needs_positions()) return;
  Check(module_criterion)
      .fail_value(argument, "a SequenceMask whose mode takes positions",
                  {"to be a module of one tensor"});
}

}  // namespace

MaskZeroCriterion::MaskZeroCriterion(const Criterion& criterion,
                                     const MaskZeroCriterionOptions& options)
    : criterion_(criterion), options_(options) {
  detail::require_execution(mask_zero, options.execution);
  criterion_->clear_zero_mask();
}

Tensor MaskZeroCriterion::live_rows(const char* argument, const Tensor& x,
                                    detail::Buffers& buffers) const {
  detail::require_covered(mask_zero, argument, x, mask_.live->shape());
  return detail::gather_rows(x, *mask_.live, buffers, options_.execution);
}

double MaskZeroCriterion::forward(const Tensor& input, const Tensor& target) {
  if (!mask_.live) return criterion_->forward(input, target);
  const Tensor rows = live_rows("input", input, input_);
  const Tensor targets = live_rows("target", target, target_);
  return rows.shape()[0] == 0 ? 0 : criterion_->forward(rows, targets);
}

Tensor MaskZeroCriterion::backward(const Tensor& input, const Tensor& target) {
  if (!mask_.live) return criterion_->backward(input, target);
  const Tensor rows = live_rows("input", input, input_);
  const Tensor targets = live_rows("target", target, target_);
  const Tensor grad_rows = rows.shape()[0] == 0 ? rows : criterion_->backward(rows, targets);
  detail::require_gradient_of(mask_zero, rows, grad_rows);

  Tensor grad = grad_input_.take_like(input);
  expand(grad_rows, *mask_.live, grad, {.axis = 0, .execution = options_.execution});
  return grad;
}

std::unique_ptr<Criterion> MaskZeroCriterion::clone() const {
  return std::make_unique<MaskZeroCriterion>(*this);
}

void MaskZeroCriterion::clear_state() {
  for (auto* buffers : {&mask_.buffers, &input_, &target_, &grad_input_}) buffers->release();
  criterion_->clear_state();
}

void MaskZeroCriterion::to(DType dtype) { criterion_->to(dtype); }
void MaskZeroCriterion::set_zero_mask(const Mask& padding) { mask_.set(padding); }
void MaskZeroCriterion::clear_zero_mask() { mask_.live.reset(); }

ModuleCriterion::ModuleCriterion(const Criterion& criterion, detail::Cloned<Module> input_module,
                                 detail::Cloned<Module> target_module,
                                 const ModuleCriterionOptions& options)
    : criterion_(criterion),
      input_module_(std::move(input_module)),
      target_module_(std::move(target_module)),
      options_(options) {
  detail::require_execution(module_criterion, options.execution);
  refuse_positions("input_module", input_module_.get());
  refuse_positions("target_module", target_module_.get());
  criterion_->clear_zero_mask();
}

/// `x`, or a copy of it if `module` would overwrite it.
Tensor ModuleCriterion::shielded(const Module& module, const Tensor& x,
                                 detail::Buffers& copies) const {
  return module.in_place() ? detail::copy_into(copies, x, options_.execution) : x;
}

/// `x` through `module`, if there is one.
Tensor ModuleCriterion::output_of(Module* module, const Tensor& x, detail::Buffers& copies) const {
  return module != nullptr ? module->forward(shielded(*module, x, copies)) : x;
}

double ModuleCriterion::forward(const Tensor& input, const Tensor& target) {
  const Tensor output = output_of(input_module(), input, input_);
  return criterion_->forward(output, output_of(target_module(), target, target_));
}

Tensor ModuleCriterion::backward(const Tensor& input, const Tensor& target) {
  const Tensor output = output_of(input_module(), input, input_);
  Tensor grad = criterion_->backward(output, output_of(target_module(), target, target_));
  if (!input_module_) return grad;
  // An in-place module must not overwrite `grad`, which may be a tensor that the caller holds.
  return input_module_->backward(input, shielded(*input_module_, grad, grad_));
}

std::unique_ptr<Criterion> ModuleCriterion::clone() const {
  return std::make_unique<ModuleCriterion>(*this);
}

void ModuleCriterion::to(DType dtype) {
  criterion_->to(dtype);
  if (input_module_) input_module_->to(dtype);
  if (target_module_) target_module_->to(dtype);
}

void ModuleCriterion::clear_state() {
  for (auto* buffers : {&input_, &target_, &grad_}) buffers->release();
  criterion_->clear_state();
  if (input_module_) input_module_->clear_state();
  if (target_module_) target_module_->clear_state();
}

void ModuleCriterion::set_zero_mask(const Mask& padding) { criterion_->set_zero_mask(padding); }
void ModuleCriterion::clear_zero_mask() { criterion_->clear_zero_mask(); }

}  // namespace lanewise::nn
