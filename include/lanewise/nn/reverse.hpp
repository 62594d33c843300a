#pragma once

#include <memory>
#include <string>

#include "lanewise/nn/module.hpp"
#include "lanewise/runtime.hpp"

namespace lanewise::nn {

struct ReverseOptions {
  int dim = 0;
  /// `forward` overwrites and returns its input, and `backward` its `grad_output`.
  bool in_place = false;
  Execution execution{};
};

/// `reverse` along one axis. Backward is the same reversal.
class LANEWISE_API Reverse final : public Module {
 public:
  Reverse() = default;
  explicit Reverse(const ReverseOptions& options);

  Tensor forward(const Tensor& input) override;
  Tensor backward(const Tensor& input, const Tensor& grad_output) override;
  std::unique_ptr<Module> clone() const override;
  std::string name() const override;
  void clear_state() override;
  bool in_place() const override { return options_.in_place; }

 private:
  Tensor apply(const Tensor& x, detail::Buffers& buffers) const;

  ReverseOptions options_;
  detail::Buffers output_;
  detail::Buffers grad_input_;
};

}  // namespace lanewise::nn
