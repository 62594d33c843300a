#include "lanewise/nn/sequence_mask.hpp"

#include "lanewise/error.hpp"
#include "nn/shared.hpp"

namespace lanewise::nn {
namespace {

constexpr const char* mask_kind = "SequenceMask";

}  // namespace

SequenceMask::SequenceMask(SequenceMode mode, const SequenceMaskModuleOptions& options)
    : mode_(mode), options_(options) {
  require_a_rank_that_suits();
}

/// Whether the axes are valid depends on the rank, which is not known yet. So this masks one
/// element at each rank until one passes. If none does, the last error is the least likely to blame
/// the rank.
void SequenceMask::require_a_rank_that_suits() {
  std::optional<View> positions;
  const std::int64_t position = 0;
  if (needs_positions()) positions = View(&position, {1});
  detail::Buffers scratch;
  for (Shape shape{1};; shape.push_back(1)) {
    try {
      apply(Tensor::zeros(shape, DType::f64), positions, options_.grad, scratch);
      return;
    } catch (const Error&) {
      if (shape.size() == max_rank) throw;
    }
  }
}

Tensor SequenceMask::apply(const Tensor& x, const std::optional<View>& positions, bool fill_zero,
                           detail::Buffers& buffers) const {
  Tensor out = buffers.take_like(x);
  std::optional<Operand> fill;
  if (fill_zero || options_.fill) fill.emplace(fill_zero ? Scalar(0) : *options_.fill);
  sequence_mask(x, mode_, out,
                {.positions = positions,
                 .axis = options_.axis,
                 .batch = options_.batch,
                 .repeat_from_axis = options_.repeat_from_axis,
                 .radius = options_.radius,
                 .fill = fill,
                 .execution = options_.execution});
  return out;
}

Tensor SequenceMask::forward(const Tensor& input) {
  return apply(input, std::nullopt, options_.grad, output_);
}

Tensor SequenceMask::backward(const Tensor& input, const Tensor& grad_output) {
  detail::require_grad_output(mask_kind, grad_output, input.shape());
  return apply(grad_output, std::nullopt, true, grad_input_);
}

Tensor SequenceMask::forward(List<Tensor> input) {
  detail::require_pair(mask_kind, input, "positions");
  return apply(input[0], input[1], options_.grad, output_);
}

std::vector<Tensor> SequenceMask::backward(List<Tensor> input, const Tensor& grad_output) {
  detail::require_pair(mask_kind, input, "positions");
  detail::require_grad_output(mask_kind, grad_output, input[0].shape());
  return {apply(grad_output, input[1], true, grad_input_), Tensor()};
}

std::unique_ptr<Module> SequenceMask::clone() const {
  return std::make_unique<SequenceMask>(*this);
}

std::string SequenceMask::name() const {
  return detail::describe(mask_kind, {{"mode", detail::enumerator_of(mode_)},
                                      {"axis", options_.axis},
                                      {"batch", options_.batch},
                                      {"repeat_from_axis", options_.repeat_from_axis},
                                      {"radius", options_.radius},
                                      {"fill", options_.fill},
                                      {"grad", options_.grad}});
}

void SequenceMask::clear_state() {
  output_.release();
  grad_input_.release();
}

}  // namespace lanewise::nn
