#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "lanewise/loss.hpp"
#include "lanewise/nn/criterion.hpp"

namespace lanewise::nn {

struct CriterionOptions {
  /// The mean over what is counted, rather than the sum.
  bool size_average = true;
  Execution execution{};
};

struct SmoothL1CriterionOptions {
  double beta = 1;
  bool size_average = true;
  Execution execution{};
};

struct ClassNLLCriterionOptions {
  /// One for each class. They are copied.
  std::optional<Tensor> weights{};
  std::int64_t ignore_index = -100;
  bool size_average = true;
  Execution execution{};
};

struct CrossEntropyCriterionOptions {
  /// One for each class. They are copied.
  std::optional<Tensor> weights{};
  std::int64_t ignore_index = -100;
  double label_smoothing = 0;
  bool size_average = true;
  Execution execution{};
};

/// The base of the six below. Each is one call of a loss function on a batch [B, ...], and honours
/// a zero mask [B] in that call. A mask may cover more leading axes, but not the class axis.
class LANEWISE_API LossCriterion : public Criterion {
 public:
  double forward(const Tensor& input, const Tensor& target) final;
  Tensor backward(const Tensor& input, const Tensor& target) final;
  void to(DType dtype) final;
  void clear_state() final;
  void set_zero_mask(const Mask& padding) final;
  void clear_zero_mask() final;

  /// The class weights, if there are any. The view lasts until the next `to`.
  std::optional<View> weights() const { return weights_; }

 private:
  friend class MSECriterion;
  friend class AbsCriterion;
  friend class SmoothL1Criterion;
  friend class BCECriterion;
  friend class ClassNLLCriterion;
  friend class CrossEntropyCriterion;

  LossCriterion(const char* kind, const CriterionOptions& options,
                const std::optional<Tensor>& weights = {});

  virtual Loss loss(const View& input, const View& target, const LossOptions& options) const = 0;
  void backward_into(const Tensor& input, const Tensor& target, double scale,
                     const Tensor& grad) final;
  LossOptions options_for(const Tensor& input) const;

  const char* kind_;
  CriterionOptions options_;
  std::optional<Tensor> weights_;
  detail::ZeroMask mask_;
  detail::Buffers grad_input_;
};

/// `mse` as a criterion.
class LANEWISE_API MSECriterion final : public LossCriterion {
 public:
  MSECriterion() : MSECriterion(CriterionOptions{}) {}
  explicit MSECriterion(const CriterionOptions& options);
  std::unique_ptr<Criterion> clone() const override;

 private:
  Loss loss(const View& input, const View& target, const LossOptions& options) const override;
};

/// `l1` as a criterion.
class LANEWISE_API AbsCriterion final : public LossCriterion {
 public:
  AbsCriterion() : AbsCriterion(CriterionOptions{}) {}
  explicit AbsCriterion(const CriterionOptions& options);
  std::unique_ptr<Criterion> clone() const override;

 private:
  Loss loss(const View& input, const View& target, const LossOptions& options) const override;
};

/// `smooth_l1` as a criterion.
class LANEWISE_API SmoothL1Criterion final : public LossCriterion {
 public:
  SmoothL1Criterion() : SmoothL1Criterion(SmoothL1CriterionOptions{}) {}
  explicit SmoothL1Criterion(const SmoothL1CriterionOptions& options);
  std::unique_ptr<Criterion> clone() const override;

 private:
  Loss loss(const View& input, const View& target, const LossOptions& options) const override;

  double beta_;
};

/// `bce` as a criterion.
class LANEWISE_API BCECriterion final : public LossCriterion {
 public:
  BCECriterion() : BCECriterion(CriterionOptions{}) {}
  explicit BCECriterion(const CriterionOptions& options);
  std::unique_ptr<Criterion> clone() const override;

 private:
  Loss loss(const View& input, const View& target, const LossOptions& options) const override;
};

/// `nll` as a criterion.
class LANEWISE_API ClassNLLCriterion final : public LossCriterion {
 public:
  ClassNLLCriterion() : ClassNLLCriterion(ClassNLLCriterionOptions{}) {}
  explicit ClassNLLCriterion(const ClassNLLCriterionOptions& options);
  std::unique_ptr<Criterion> clone() const override;

 private:
  Loss loss(const View& input, const View& target, const LossOptions& options) const override;

  std::int64_t ignore_index_;
};

/// `cross_entropy` as a criterion.
class LANEWISE_API CrossEntropyCriterion final : public LossCriterion {
 public:
  CrossEntropyCriterion() : CrossEntropyCriterion(CrossEntropyCriterionOptions{}) {}
  explicit CrossEntropyCriterion(const CrossEntropyCriterionOptions& options);
  std::unique_ptr<Criterion> clone() const override;

 private:
  Loss loss(const View& input, const View& target, const LossOptions& options) const override;

  std::int64_t ignore_index_;
  double label_smoothing_;
};

}  // namespace lanewise::nn
