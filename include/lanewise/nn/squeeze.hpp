#pragma once

#include <memory>
#include <optional>
#include <string>

#include "lanewise/nn/module.hpp"

// Both modules return views, forward and backward. When the input's rank is `num_input_dims + 1`,
// axis 0 is the batch: it is left alone, and `dim` counts after it. A negative `dim` counts from
// the end.

namespace lanewise::nn {

struct SqueezeOptions {
  /// The axis to drop if its extent is 1. Without it, all such axes are dropped.
  std::optional<int> dim{};
  std::optional<int> num_input_dims{};
};

/// Drops axes of extent 1, but keeps at least one axis besides the batch.
class LANEWISE_API Squeeze final : public Module {
 public:
  Squeeze() = default;
  explicit Squeeze(const SqueezeOptions& options);

  Squeeze& set_num_input_dims(int num_input_dims);

  Tensor forward(const Tensor& input) override;
  Tensor backward(const Tensor& input, const Tensor& grad_output) override;
  std::unique_ptr<Module> clone() const override;
  std::string name() const override;

 private:
  SqueezeOptions options_;
};

struct UnsqueezeOptions {
  /// The position of the new axis in the result.
  int dim = 0;
  std::optional<int> num_input_dims{};
};

/// Adds an axis of extent 1.
class LANEWISE_API Unsqueeze final : public Module {
 public:
  Unsqueeze() = default;
  explicit Unsqueeze(const UnsqueezeOptions& options);

  Unsqueeze& set_num_input_dims(int num_input_dims);

  Tensor forward(const Tensor& input) override;
  Tensor backward(const Tensor& input, const Tensor& grad_output) override;
  std::unique_ptr<Module> clone() const override;
  std::string name() const override;

 private:
  UnsqueezeOptions options_;
};

}  // namespace lanewise::nn
