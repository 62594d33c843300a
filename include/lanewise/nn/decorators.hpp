#pragma once

#include <memory>

#include "lanewise/nn/criterion.hpp"
#include "lanewise/nn/module.hpp"
#include "lanewise/runtime.hpp"

// Each of these holds clones of what it is given, and starts with masking off.

namespace lanewise::nn {

struct MaskZeroCriterionOptions {
  /// For gathering and scattering. The criterion has its own.
  Execution execution{};
};

/// Gives any criterion a zero mask: gathers the live rows of input and target, runs the criterion
/// on them, and scatters its gradient into zeros. With no live row the loss is 0, and the criterion
/// is not called.
class LANEWISE_API MaskZeroCriterion final : public Criterion {
 public:
  explicit MaskZeroCriterion(const Criterion& criterion,
                             const MaskZeroCriterionOptions& options = {});

  double forward(const Tensor& input, const Tensor& target) override;
  Tensor backward(const Tensor& input, const Tensor& target) override;
  std::unique_ptr<Criterion> clone() const override;
  void to(DType dtype) override;
  void clear_state() override;
  void set_zero_mask(const Mask& padding) override;
  void clear_zero_mask() override;

  Criterion& criterion() { return *criterion_; }

 private:
  Tensor live_rows(const char* argument, const Tensor& x, detail::Buffers& buffers) const;

  detail::Cloned<Criterion> criterion_;
  MaskZeroCriterionOptions options_;
  detail::ZeroMask mask_;
  detail::Buffers input_;
  detail::Buffers target_;
  detail::Buffers grad_input_;
};

struct ModuleCriterionOptions {
  /// For the copies that in-place modules get. The criterion and the modules have their own.
  Execution execution{};
};

/// A criterion of two modules' outputs, with the gradient chained through the input module.
/// `backward` runs the modules forward again, and an in-place module works on a copy. A zero mask
/// goes to the criterion, and so describes the modules' outputs.
class LANEWISE_API ModuleCriterion final : public Criterion {
 public:
  /// Each module is a `Module`, or `nullptr` for none. A `SequenceMask` that needs positions is
  /// refused.
  explicit ModuleCriterion(const Criterion& criterion, detail::Cloned<Module> input_module,
                           detail::Cloned<Module> target_module = nullptr,
                           const ModuleCriterionOptions& options = {});

  double forward(const Tensor& input, const Tensor& target) override;
  Tensor backward(const Tensor& input, const Tensor& target) override;
  std::unique_ptr<Criterion> clone() const override;
  void to(DType dtype) override;
  void clear_state() override;
  void set_zero_mask(const Mask& padding) override;
  void clear_zero_mask() override;

  Criterion& criterion() { return *criterion_; }
  Module* input_module() { return input_module_.get(); }
  Module* target_module() { return target_module_.get(); }

 private:
  Tensor shielded(const Module& module, const Tensor& x, detail::Buffers& copies) const;
  Tensor output_of(Module* module, const Tensor& x, detail::Buffers& copies) const;

  detail::Cloned<Criterion> criterion_;
  detail::Cloned<Module> input_module_;
  detail::Cloned<Module> target_module_;
  ModuleCriterionOptions options_;
  detail::Buffers input_;
  detail::Buffers target_;
  detail::Buffers grad_;
};

}  // namespace lanewise::nn
