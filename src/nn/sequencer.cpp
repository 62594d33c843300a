#include "lanewise/nn/sequencer.hpp"

#include <cstddef>
#include <iterator>

#include "lanewise/nn/decorators.hpp"
#include "nn/shared.hpp"

namespace lanewise::nn {
namespace {

std::vector<Tensor> steps_of(const char* call, Name argument, const Tensor& x) {
  if (x.rank() == 0) Check(call).fail(argument, {"has rank 0"}, {"a time axis: [T, ...]"});
  std::vector<Tensor> steps;
  steps.reserve(static_cast<std::size_t>(x.shape()[0]));
  for (std::int64_t t = 0; t < x.shape()[0]; ++t) steps.push_back(x[t]);
  return steps;
}

}  // namespace

AbstractSequencerCriterion::AbstractSequencerCriterion(const Criterion& criterion,
                                                       const SequencerOptions& options,
                                                       const char* kind)
    : kind_(kind), prototype_(criterion), options_(options) {
  if (dynamic_cast<const ModuleCriterion*>(&criterion) != nullptr) {
    Check(kind).fail({"cannot wrap a ModuleCriterion; nest them the other way round, with the ",
                      kind, " inside the ModuleCriterion"});
  }
  prototype_->clear_zero_mask();
}

Criterion& AbstractSequencerCriterion::step_criterion(std::int64_t t) {
  Check(kind_).in_range("the step", t, 0, static_cast<std::int64_t>(steps_.max_size()) - 1);
  const auto index = static_cast<std::size_t>(t);
  if (index >= steps_.size()) steps_.resize(index + 1);
  if (!steps_[index]) steps_[index] = *prototype_;
  return *steps_[index];
}

void AbstractSequencerCriterion::check_steps(List<Tensor> inputs, List<Tensor> targets) const {
  if (targets.size() != inputs.size()) {
    Check(kind_).fail(
        "target", {"has ", targets.size(), " steps, but ", Name("input"), " has ", inputs.size()});
  }
  if (!mask_.live) return;
  const Shape& mask = mask_.live->shape();
  if (mask[0] != std::ssize(inputs)) {
    Check(kind_).fail("input",
                      {"has ", inputs.size(), " steps, but the zero mask has shape ", mask});
  }
  for (const Tensor& step : inputs) detail::require_covered(kind_, "a step", step, {mask[1]});
}

double AbstractSequencerCriterion::divisor(List<Tensor> inputs) const {
  return options_.size_average && !inputs.empty() ? static_cast<double>(inputs.size()) : 1;
}

double AbstractSequencerCriterion::forward_steps(List<Tensor> inputs, List<Tensor> targets) {
  check_steps(inputs, targets);
  double sum = 0;
  for (std::size_t t = 0; t < inputs.size(); ++t) {
    sum += step_criterion(t).forward(inputs[t], targets[t]);
  }
  return sum / divisor(inputs);
}

void AbstractSequencerCriterion::write_gradients(List<Tensor> inputs, List<Tensor> targets,
                                                 List<Tensor> grads) {
  check_steps(inputs, targets);
  for (std::size_t t = 0; t < inputs.size(); ++t) {
    step_criterion(t).backward_into(inputs[t], targets[t], 1 / divisor(inputs), grads[t]);
  }
}

std::vector<Tensor> AbstractSequencerCriterion::backward_steps(List<Tensor> inputs,
                                                               List<Tensor> targets) {
  if (grad_steps_.size() < inputs.size()) grad_steps_.resize(inputs.size());
  std::vector<Tensor> grads;
  grads.reserve(inputs.size());
  for (std::size_t t = 0; t < inputs.size(); ++t) {
    grads.push_back(grad_steps_[t].take_like(inputs[t]));
  }
  write_gradients(inputs, targets, grads);
  return grads;
}

double AbstractSequencerCriterion::forward(const Tensor& input, const Tensor& target) {
  const std::vector<Tensor> inputs = steps_of(kind_, "input", input);
  return forward_steps(inputs, step_targets(target, inputs.size()));
}

Tensor AbstractSequencerCriterion::backward(const Tensor& input, const Tensor& target) {
  const std::vector<Tensor> inputs = steps_of(kind_, "input", input);
  Tensor grad = grad_input_.take_like(input);
  write_gradients(inputs, step_targets(target, inputs.size()), steps_of(kind_, "input", grad));
  return grad;
}

void AbstractSequencerCriterion::to(DType dtype) {
  prototype_->to(dtype);
  for (const auto& step : steps_) {
    if (step) step->to(dtype);
  }
}

void AbstractSequencerCriterion::clear_state() {
  mask_.buffers.release();
  grad_input_.release();
  grad_steps_.clear();
  prototype_->clear_state();
  for (const auto& step : steps_) {
    if (step) step->clear_state();
  }
}

/// Gives row t of the zero mask to the criterion of step t, and clears the masks of later steps.
void AbstractSequencerCriterion::hand_out_mask() {
  const std::int64_t rows = mask_.live ? mask_.live->shape()[0] : 0;
  for (std::int64_t t = 0; t < rows; ++t) step_criterion(t).set_zero_mask(~Mask((*mask_.live)[t]));
  for (auto step = steps_.begin() + rows; step != steps_.end(); ++step) {
    if (*step) (*step)->clear_zero_mask();
  }
}

void AbstractSequencerCriterion::set_zero_mask(const Mask& padding) {
  if (padding.rank() < 2) {
    Check(kind_).fail_shape({"the zero mask", padding}, {"rank 2 or more: [T, B]"});
  }
  const std::optional<Tensor> before = mask_.live;
  mask_.set(padding);
  try {
    hand_out_mask();
  } catch (...) {
    mask_.live = before;
    hand_out_mask();
    throw;
  }
}

void AbstractSequencerCriterion::clear_zero_mask() {
  mask_.live.reset();
  hand_out_mask();
}

SequencerCriterion::SequencerCriterion(const Criterion& criterion, const SequencerOptions& options)
    : AbstractSequencerCriterion(criterion, options, "SequencerCriterion") {}

std::vector<Tensor> SequencerCriterion::step_targets(const Tensor& target,
                                                     std::size_t /*steps*/) const {
  return steps_of("SequencerCriterion", "target", target);
}

std::unique_ptr<Criterion> SequencerCriterion::clone() const {
  return std::make_unique<SequencerCriterion>(*this);
}

RepeaterCriterion::RepeaterCriterion(const Criterion& criterion, const SequencerOptions& options)
    : AbstractSequencerCriterion(criterion, options, "RepeaterCriterion") {}

std::vector<Tensor> RepeaterCriterion::step_targets(const Tensor& target, std::size_t steps) const {
  return std::vector<Tensor>(steps, target);
}

double RepeaterCriterion::forward(List<Tensor> input, const Tensor& target) {
  return forward_steps(input, step_targets(target, input.size()));
}

std::vector<Tensor> RepeaterCriterion::backward(List<Tensor> input, const Tensor& target) {
  return backward_steps(input, step_targets(target, input.size()));
}

std::unique_ptr<Criterion> RepeaterCriterion::clone() const {
  return std::make_unique<RepeaterCriterion>(*this);
}

}  // namespace lanewise::nn
