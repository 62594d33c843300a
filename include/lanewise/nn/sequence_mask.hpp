#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lanewise/nn/module.hpp"
#include "lanewise/sequence_mask.hpp"

namespace lanewise::nn {

/// As `SequenceMaskOptions`, but the positions come with the input.
struct SequenceMaskModuleOptions {
  int axis = 1;
  std::optional<int> batch{};
  std::optional<int> repeat_from_axis{};
  std::int64_t radius = 10;
  std::optional<Scalar> fill{};
  /// Fills with 0, whatever `fill` says.
  bool grad = false;
  Execution execution{};
};

/// `sequence_mask` as a module. Backward is the same mask with a fill of 0. Options that suit no
/// rank of input are refused at construction.
class LANEWISE_API SequenceMask final : public Module {
 public:
  explicit SequenceMask(SequenceMode mode, const SequenceMaskModuleOptions& options = {});

  /// Whether the mode is `sequence` or `window`.
  bool needs_positions() const {
    return mode_ == SequenceMode::sequence || mode_ == SequenceMode::window;
  }

  /// For the four triangular modes.
  Tensor forward(const Tensor& input) override;
  Tensor backward(const Tensor& input, const Tensor& grad_output) override;

  /// For `sequence` and `window`, whose input is `{data, positions}`. The gradient of the positions
  /// is an empty tensor.
  Tensor forward(List<Tensor> input);
  std::vector<Tensor> backward(List<Tensor> input, const Tensor& grad_output);

  std::unique_ptr<Module> clone() const override;
  std::string name() const override;
  void clear_state() override;

 private:
  Tensor apply(const Tensor& x, const std::optional<View>& positions, bool fill_zero,
               detail::Buffers& buffers) const;
  void require_a_rank_that_suits();

  SequenceMode mode_;
  SequenceMaskModuleOptions options_;
  detail::Buffers output_;
  detail::Buffers grad_input_;
};

}  // namespace lanewise::nn
