#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <vector>

#include "lanewise/list.hpp"
#include "lanewise/nn/criterion.hpp"

namespace lanewise::nn {

struct SequencerOptions {
  /// Divides the loss and the gradient by the number of steps, fully masked ones included.
  bool size_average = false;
};

/// Applies a criterion to each of T steps, and sums the losses. The input is a tensor [T, ...], or
/// in the derived classes a list of T tensors whose shapes may differ.
///
/// To derive your own, override `step_targets` and `clone`.
class LANEWISE_API AbstractSequencerCriterion : public Criterion {
 public:
  double forward(const Tensor& input, const Tensor& target) override;
  Tensor backward(const Tensor& input, const Tensor& target) override;
  void to(DType dtype) override;
  void clear_state() override;

  /// Needs rank 2 or more, [T, B], and hands row t to step t. An input with another T or B is then
  /// an error.
  void set_zero_mask(const Mask& padding) override;
  void clear_zero_mask() override;

  /// Step t's own clone of the criterion, made on first use. It lives as long as the sequencer.
  Criterion& step_criterion(std::int64_t t);

 protected:
  /// Clones `criterion`, with masking off. A `ModuleCriterion` is refused: put it outside instead.
  /// `kind`, a string literal, names the class in errors.
  AbstractSequencerCriterion(const Criterion& criterion, const SequencerOptions& options,
                             const char* kind = "AbstractSequencerCriterion");

  double forward_steps(List<Tensor> inputs, List<Tensor> targets);
  std::vector<Tensor> backward_steps(List<Tensor> inputs, List<Tensor> targets);

 private:
  /// The target of each of `steps` steps.
  virtual std::vector<Tensor> step_targets(const Tensor& target, std::size_t steps) const = 0;

  void check_steps(List<Tensor> inputs, List<Tensor> targets) const;
  void write_gradients(List<Tensor> inputs, List<Tensor> targets, List<Tensor> grads);
  void hand_out_mask();
  double divisor(List<Tensor> inputs) const;

  const char* kind_;
  detail::Cloned<Criterion> prototype_;
  SequencerOptions options_;
  std::vector<detail::Cloned<Criterion>> steps_;
  detail::ZeroMask mask_;
  detail::Buffers grad_input_;
  std::vector<detail::Buffers> grad_steps_;
};

// Constructing a sequencer from another of its own class copies it, and does not nest it. To nest,
// pass the options too: `SequencerCriterion(inner, {})`.
//
// The overloads for braces keep `{x}` a list of one step, which would otherwise mean `x` itself.

/// Step t against target t.
class LANEWISE_API SequencerCriterion final : public AbstractSequencerCriterion {
 public:
  explicit SequencerCriterion(const Criterion& criterion, const SequencerOptions& options = {});

  using AbstractSequencerCriterion::backward;
  using AbstractSequencerCriterion::forward;

  double forward(List<Tensor> input, List<Tensor> target) { return forward_steps(input, target); }
  double forward(std::initializer_list<Tensor> input, std::initializer_list<Tensor> target) {
    return forward_steps(input, target);
  }

  std::vector<Tensor> backward(List<Tensor> input, List<Tensor> target) {
    return backward_steps(input, target);
  }
  std::vector<Tensor> backward(std::initializer_list<Tensor> input,
                               std::initializer_list<Tensor> target) {
    return backward_steps(input, target);
  }

  std::unique_ptr<Criterion> clone() const override;

 private:
  std::vector<Tensor> step_targets(const Tensor& target, std::size_t steps) const override;
};

/// Every step against one target.
class LANEWISE_API RepeaterCriterion final : public AbstractSequencerCriterion {
 public:
  explicit RepeaterCriterion(const Criterion& criterion, const SequencerOptions& options = {});

  using AbstractSequencerCriterion::backward;
  using AbstractSequencerCriterion::forward;

  double forward(List<Tensor> input, const Tensor& target);
  double forward(std::initializer_list<Tensor> input, const Tensor& target) {
    return forward(List<Tensor>(input), target);
  }

  std::vector<Tensor> backward(List<Tensor> input, const Tensor& target);
  std::vector<Tensor> backward(std::initializer_list<Tensor> input, const Tensor& target) {
    return backward(List<Tensor>(input), target);
  }

  std::unique_ptr<Criterion> clone() const override;

 private:
  std::vector<Tensor> step_targets(const Tensor& target, std::size_t steps) const override;
};

}  // namespace lanewise::nn
