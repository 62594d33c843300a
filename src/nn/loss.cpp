#include "lanewise/nn/loss.hpp"

#include "nn/shared.hpp"

namespace lanewise::nn {
namespace {

/// A loss's own options, with the fields that all losses share taken from `shared`.
template <class Own>
Own with(const LossOptions& shared, Own own) {
  own.mask = shared.mask;
  own.reduction = shared.reduction;
  own.grad = shared.grad;
  own.grad_scale = shared.grad_scale;
  own.execution = shared.execution;
  return own;
}

// The constructors run their loss on these empty arrays, which checks the options and nothing else.

View no_values(const std::optional<View>& weights = {}) {
  const bool per_class = weights && weights->rank() == 1;
  return {nullptr, DType::f32, {0, per_class ? weights->size() : 1}};
}

View no_labels() { return {nullptr, DType::i64, {0}}; }

}  // namespace

LossCriterion::LossCriterion(const char* kind, const CriterionOptions& options,
                             const std::optional<Tensor>& weights)
    : kind_(kind), options_(options) {
  detail::require_execution(kind, options.execution);
  detail::Buffers storage;
  if (weights) weights_ = detail::copy_into(storage, *weights, options.execution);
}

LossOptions LossCriterion::options_for(const Tensor& input) const {
  if (mask_.live) detail::require_covered(kind_, "input", input, mask_.live->shape());
  return {.mask = mask_.live,
          .reduction = options_.size_average ? Reduction::mean : Reduction::sum,
          .execution = options_.execution};
}

double LossCriterion::forward(const Tensor& input, const Tensor& target) {
  return loss(input, target, options_for(input)).value;
}

Tensor LossCriterion::backward(const Tensor& input, const Tensor& target) {
  Tensor grad = grad_input_.take_like(input);
  backward_into(input, target, 1, grad);
  return grad;
}

void LossCriterion::backward_into(const Tensor& input, const Tensor& target, double scale,
                                  const Tensor& grad) {
  LossOptions options = options_for(input);
  options.grad = grad;
  options.grad_scale = scale;
  loss(input, target, options);
}

void LossCriterion::to(DType dtype) {
  Criterion::to(dtype);
  if (weights_) weights_ = weights_->to(dtype);
}

void LossCriterion::clear_state() {
  mask_.buffers.release();
  grad_input_.release();
}

void LossCriterion::set_zero_mask(const Mask& padding) { mask_.set(padding); }
void LossCriterion::clear_zero_mask() { mask_.live.reset(); }

MSECriterion::MSECriterion(const CriterionOptions& options)
    : LossCriterion("MSECriterion", options) {}

Loss MSECriterion::loss(const View& input, const View& target, const LossOptions& options) const {
  return mse(input, target, options);
}

AbsCriterion::AbsCriterion(const CriterionOptions& options)
    : LossCriterion("AbsCriterion", options) {}

Loss AbsCriterion::loss(const View& input, const View& target, const LossOptions& options) const {
  return l1(input, target, options);
}

SmoothL1Criterion::SmoothL1Criterion(const SmoothL1CriterionOptions& options)
    : LossCriterion("SmoothL1Criterion", {options.size_average, options.execution}),
      beta_(options.beta) {
  loss(no_values(), no_values(), {});
}

Loss SmoothL1Criterion::loss(const View& input, const View& target,
                             const LossOptions& options) const {
  return smooth_l1(input, target, with(options, SmoothL1Options{.beta = beta_}));
}

BCECriterion::BCECriterion(const CriterionOptions& options)
    : LossCriterion("BCECriterion", options) {}

Loss BCECriterion::loss(const View& input, const View& target, const LossOptions& options) const {
  return bce(input, target, options);
}

ClassNLLCriterion::ClassNLLCriterion(const ClassNLLCriterionOptions& options)
    : LossCriterion("ClassNLLCriterion", {options.size_average, options.execution},
                    options.weights),
      ignore_index_(options.ignore_index) {
  loss(no_values(weights()), no_labels(), {});
}

Loss ClassNLLCriterion::loss(const View& input, const View& target,
                             const LossOptions& options) const {
  return nll(input, target,
             with(options, NllOptions{.weights = weights(), .ignore_index = ignore_index_}));
}

CrossEntropyCriterion::CrossEntropyCriterion(const CrossEntropyCriterionOptions& options)
    : LossCriterion("CrossEntropyCriterion", {options.size_average, options.execution},
                    options.weights),
      ignore_index_(options.ignore_index),
      label_smoothing_(options.label_smoothing) {
  loss(no_values(weights()), no_labels(), {});
}

Loss CrossEntropyCriterion::loss(const View& input, const View& target,
                                 const LossOptions& options) const {
  return cross_entropy(input, target,
                       with(options, CrossEntropyOptions{.weights = weights(),
                                                         .ignore_index = ignore_index_,
                                                         .label_smoothing = label_smoothing_}));
}

std::unique_ptr<Criterion> MSECriterion::clone() const {
  return std::make_unique<MSECriterion>(*this);
}

std::unique_ptr<Criterion> AbsCriterion::clone() const {
  return std::make_unique<AbsCriterion>(*this);
}

std::unique_ptr<Criterion> SmoothL1Criterion::clone() const {
  return std::make_unique<SmoothL1Criterion>(*this);
}

std::unique_ptr<Criterion> BCECriterion::clone() const {
  return std::make_unique<BCECriterion>(*this);
}

std::unique_ptr<Criterion> ClassNLLCriterion::clone() const {
  return std::make_unique<ClassNLLCriterion>(*this);
}

std::unique_ptr<Criterion> CrossEntropyCriterion::clone() const {
  return std::make_unique<CrossEntropyCriterion>(*this);
}

}  // namespace lanewise::nn
