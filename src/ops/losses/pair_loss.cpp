// The losses of an input against a target of the same shape.

#include <limits>

#include "ops/losses/loss_call.hpp"
#include "walk/checked_values.hpp"
#include "walk/walk.hpp"

namespace lanewise {

using namespace detail;

namespace {

using Formula = ByReal<ScorePairs*> KernelTable::*;

/// One pass of a kernel over the counted pairs.
struct Pass {
  ScorePairs* kernel;
  double beta;
  double grad_scale;
  OptionalArray each;
  OptionalArray grad;
};

class PairLoss {
 public:
  /// Computes in f64 if `x` is f64, or if asked to.
  PairLoss(const LossCall& call, const View& target, bool needs_f64 = false)
      : call_(call),
        real_(needs_f64 ? DType::f64 : real_type(call.x->type.dtype())),
        x_(call.x.array, real_),
        target_(Access::geometry(target), real_),
        mask_(call.mask(), target.shape()) {}

  void check_probabilities() const {
    const Pass pass{kernels().improbable[real_], 0, 0, {nullptr, real_}, {nullptr, real_}};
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

  Loss reduce(Formula formula, double beta = 0) const {
    return call_.reduce(count(), [&](const Geometry* grad, double scale) {
      return sum_all(
          {(kernels().*formula)[real_], beta, scale, {call_.each(), real_}, {grad, real_}});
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
    // Each output shares its tile with an input.
    Tile<> first;
    Tile<> second;
    Tile<max_block_length> entries;
    return sum_blocks(begin, end, block_length(real_), [&](Index at, Index n) {
      const Pairs pairs{.x = x_.read(at, n, first.data()),
                        .target = target_.read(at, n, second.data()),
                        .counted = mask.read(at, n, entries.data()),
                        .n = n,
                        .beta = pass.beta,
                        .grad_scale = pass.grad_scale,
                        .each = pass.each.open(at, n, second.data()),
                        .grad = pass.grad.open(at, n, first.data())};
      const double sum = pass.kernel(pairs);
      pass.each.close(at, n, pairs.each);
      pass.grad.close(at, n, pairs.grad);
      return sum;
    });
  }

  const LossCall& call_;
  DType real_;
  RandomAccessArray x_;
  RandomAccessArray target_;
  RandomAccessMask mask_;
};

void check_target(const LossCall& call, const Arg& target) {
  call.check.same_type(target, call.x);
  call.check.same_shape(target, call.x);
  call.check_options(target);
}

/// Whether one call of a kernel can take all the pairs where they lie.
bool is_one_block(const LossCall& call, const View& target) {
  const auto or_x = [&](const Geometry* out) { return Input(out ? *out : call.x.array); };
  const DType dtype = target.dtype();
  return call.mask() == nullptr && dtype == real_type(dtype) && target.size() > 0 &&
         target.size() <= block_length(dtype) &&
         is_one_step(call.x.array, Input(Access::geometry(target)), or_x(call.grad()),
                     or_x(call.each()));
}

double sum_block(Formula formula, const LossCall& call, const View& target, double beta = 0,
                 double grad_scale = 0, const Geometry* each = nullptr,
                 const Geometry* grad = nullptr) {
  const auto data = [](const Geometry* out) {
    return out != nullptr ? const_cast<std::byte*>(out->data) : nullptr;
  };
  return (kernels().*formula)[target.dtype()]({.x = call.x->data,
                                               .target = Access::geometry(target).data,
                                               .counted = RandomAccessMask::all_set,
                                               .n = target.size(),
                                               .beta = beta,
                                               .grad_scale = grad_scale,
                                               .each = data(each),
                                               .grad = data(grad)});
}

Loss score(Formula formula, const LossCall& call, const View& target, double beta = 0) {
  if (!is_one_block(call, target)) return PairLoss(call, target).reduce(formula, beta);
  return call.reduce(static_cast<double>(target.size()), [&](const Geometry* grad, double scale) {
    return sum_block(formula, call, target, beta, scale, call.each(), grad);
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

}  // namespace lanewise
