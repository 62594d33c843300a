// The losses of an input against a target of the same shape.

#include <limits>

#include "ops/losses/loss_call.hpp"
#include "walk/checked_values.hpp"
#include "walk/walk.hpp"

namespace lanewise {

using namespace detail;

namespace {

using Formula = ByFloat<ScorePairs*> KernelTable::*;

/// One pass of a kernel over the counted pairs.
struct Pass {
  ScorePairs* kernel;
  double parameter;
  double grad_scale;
  OptionalArray each;
  OptionalArray grad;
  OptionalArray sample_weights;
  OptionalArray parameters;
};

class PairLoss {
 public:
  /// Computes in f64 if `x` is f64, or if asked to.
  PairLoss(const LossCall& call, const View& target, bool needs_f64 = false)
      : call_(call),
        real_(needs_f64 ? DType::f64 : real_type(call.x->type.dtype())),
        type_(kernel_type(call.x->type.dtype(), real_)),
        x_(call.x.array, type_),
        target_(Access::geometry(target), type_),
        mask_(call.mask(), target.shape()) {}

  void check_probabilities() const {
    const auto none = [&] { return OptionalArray(nullptr, real_); };
    const Pass pass{kernels().improbable[type_], 0, 0, none(), none(), none(), none()};
    if (sum_all(pass) == 0) return;
    // Halves the range that holds the first offender.
    Index first = 0;
    for (Index end = call_.x->size; end - first > 1;) {
      const Index middle = first + (end - first) / 2;
      (sum_range(pass, first, middle) != 0 ? end : first) = middle;
    }
    const double input = x_.as_double(first);
    const bool is_target = input >= 0 && input <= 1;
    call_.check.fail(is_target ? "target" : "x",
                     {"has ", is_target ? target_.as_double(first) : input, " at ",
                      index_of(first, call_.x->shape)},
                     {"to be from 0 to 1"});
  }

  /// `parameters` broadcast from the last axis, and stand in for `parameter`.
  Loss reduce(Formula formula, double parameter, const Geometry* parameters = nullptr) const {
    const Shape& shape = call_.x->shape;
    const int first_axis = parameters != nullptr ? shape.size() - parameters->shape.size() : 0;
    return call_.reduce(count(), [&](const Geometry* grad, double scale) {
      return sum_all({(kernels().*formula)[type_],
                      parameter,
                      scale,
                      {call_.each(), real_},
                      {grad, type_},
                      {call_.sample_weights(), real_, shape, 0},
                      {parameters, real_, shape, first_axis}});
    });
  }

 private:
  double count() const {
    const Geometry* const mask = call_.mask();
    const Index n = call_.x->size;
    if (mask == nullptr || n == 0) return static_cast<double>(n);
    const Index repeats = n / mask->size;
    return static_cast<double>(count_set(*mask, call_.execution) * repeats);
  }

  double sum_all(const Pass& pass) const {
    return sum_pieces(call_.execution, call_.x->size, block_length(real_),
                      call_.traffic() + bytes_of(call_.x.array),
                      [&](Index begin, Index end) { return sum_range(pass, begin, end); });
  }

  double sum_range(const Pass& pass, Index begin, Index end) const {
    const Index row = mask_.elements_per_entry();
    if (row <= max_short_row) return sum_run(pass, begin, end, mask_);
    // Long rows go one at a time, so that those left out are not read.
    const RandomAccessMask whole_row(nullptr, {});
    Sum sum;
    for (Index stop = begin - begin % row + row; begin < end; begin = stop, stop += row) {
      const Index n = std::min(stop, end) - begin;
      if (mask_.is_set(begin)) {
        sum += sum_run(pass, begin, begin + n, whole_row);
      } else {
        pass.each.write_zeros(begin, n);
        pass.grad.write_zeros(begin, n);
      }
    }
    return sum.value();
  }

  double sum_run(const Pass& pass, Index begin, Index end, const RandomAccessMask& mask) const {
    Tile<> inputs;  // and then the gradient
    Tile<> targets;
    Tile<> weights;  // and then the losses
    Tile<> parameters;
    Tile<max_block_length> entries;
    return sum_blocks(begin, end, block_length(real_), [&](Index at, Index n) {
      const Pairs pairs{.dtype = type_,
                        .x = x_.read(at, n, inputs.data()),
                        .target = target_.read(at, n, targets.data()),
                        .counted = mask.read(at, n, entries.data()),
                        .n = n,
                        .parameter = pass.parameter,
                        .grad_scale = pass.grad_scale,
                        .each = pass.each.open(at, n, weights.data()),
                        .grad = pass.grad.open(at, n, inputs.data()),
                        .sample_weights = pass.sample_weights.read(at, n, weights.data()),
                        .parameters = pass.parameters.read(at, n, parameters.data())};
      const double sum = pass.kernel(pairs);
      pass.each.close(at, n, pairs.each);
      pass.grad.close(at, n, pairs.grad);
      return sum;
    });
  }

  const LossCall& call_;
  DType real_;
  DType type_;  // in which the kernel takes x, the target and the gradient
  RandomAccessArray x_;
  RandomAccessArray target_;
  RandomAccessMask mask_;
};

void check_target(const LossCall& call, const Arg& target) {
  call.check.same_type(target, call.x);
  call.check.same_shape(target, call.x);
  call.check_options(target, target.name, target->shape);
}

/// Whether one call of a kernel can take all the pairs where they lie.
[[gnu::always_inline]] inline bool is_one_block(const LossCall& call, const View& target) {
  const auto or_x = [&](const Geometry* out) { return Input(out ? *out : call.x.array); };
  const DType dtype = target.dtype();
  const Geometry* const mask = call.mask();
  if (mask != nullptr &&
      !(mask->contiguous && mask->size == target.size() && has_plain_entries(*mask))) {
    return false;
  }
  return call.sample_weights() == nullptr && target.size() > 0 &&
         target.size() <= block_length(dtype) && kernel_type(dtype, real_type(dtype)) == dtype &&
         is_one_step(call.x.array, Input(Access::geometry(target)), or_x(call.grad()),
                     or_x(call.each()));
}

MaskSource mask_of_block(const LossCall& call) {
  return call.mask() != nullptr ? mask_run(*call.mask(), 0) : RandomAccessMask::all_set;
}

[[gnu::always_inline]] inline double sum_block(Formula formula, const LossCall& call,
                                               const View& target, double parameter = 0,
                                               double grad_scale = 0,
                                               const Geometry* each = nullptr,
                                               const Geometry* grad = nullptr) {
  const auto data = [](const Geometry* out) {
    return out != nullptr ? const_cast<std::byte*>(out->data) : nullptr;
  };
  return (kernels().*formula)[target.dtype()]({.dtype = target.dtype(),
                                               .x = call.x->data,
                                               .target = Access::geometry(target).data,
                                               .counted = mask_of_block(call),
                                               .n = target.size(),
                                               .parameter = parameter,
                                               .grad_scale = grad_scale,
                                               .each = data(each),
                                               .grad = data(grad)});
}

Loss score(Formula formula, const LossCall& call, const View& target, double parameter = 0) {
  if (!is_one_block(call, target)) return PairLoss(call, target).reduce(formula, parameter);
  const Index n = target.size();
  const Index counted = call.mask() != nullptr ? kernels().count(mask_of_block(call), n) : n;
  return call.reduce(static_cast<double>(counted), [&](const Geometry* grad, double scale) {
    return sum_block(formula, call, target, parameter, scale, call.each(), grad);
  });
}

}  // namespace

Loss mse(const View& x, const View& target, const LossOptions& options) {
  const LossCall call("mse", x, options);
  check_target(call, {"target", target});
  return score(&KernelTable::mse, call, target);
}

Loss l1(const View& x, const View& target, const LossOptions& options) {
  const LossCall call("l1", x, options);
  check_target(call, {"target", target});
  return score(&KernelTable::l1, call, target);
}

Loss smooth_l1(const View& x, const View& target, const SmoothL1Options& options) {
  const LossCall call("smooth_l1", x, options);
  const double beta = options.beta;
  if (!(beta >= 0)) call.check.fail_value("beta", beta, {"to be 0 or more"});
  check_target(call, {"target", target});
  if (beta == 0) return score(&KernelTable::l1, call, target);
  using Single = std::numeric_limits<float>;
  if (beta < Single::min() || beta > Single::max()) {
    return PairLoss(call, target, true).reduce(&KernelTable::smooth_l1, beta);
  }
  return score(&KernelTable::smooth_l1, call, target, beta);
}

Loss bce(const View& x, const View& target, const LossOptions& options) {
  const LossCall call("bce", x, options);
  check_target(call, {"target", target});
  if (!is_one_block(call, target) || sum_block(&KernelTable::improbable, call, target) != 0) {
    PairLoss(call, target).check_probabilities();
  }
  return score(&KernelTable::bce, call, target);
}

Loss bce_with_logits(const View& x, const View& target, const BceWithLogitsOptions& options) {
  const LossCall call("bce_with_logits", x, options);
  check_target(call, {"target", target});
  if (!options.pos_weight) return score(&KernelTable::bce_with_logits, call, target, 1);
  const Arg weights("pos_weight", *options.pos_weight);
  call.check.floating(weights);
  call.check.broadcasts(weights, call.x);
  call.check_apart(weights);
  return PairLoss(call, target).reduce(&KernelTable::bce_with_logits, 1, &weights.array);
}

Loss kl_div(const View& x, const View& target, const KlDivOptions& options) {
  const LossCall call("kl_div", x, options);
  check_target(call, {"target", target});
  return score(options.log_target ? &KernelTable::kl_div_of_logs : &KernelTable::kl_div, call,
               target);
}

}  // namespace lanewise
