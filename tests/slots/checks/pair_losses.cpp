#include "reference/loss.hpp"
#include "slots/checks.hpp"
#include "slots/checks/reals.hpp"

namespace lanewise::slots {
namespace {

using reference::LossKind;
using reference::Scored;

struct Range {
  double low;
  double high;
};

/// `score(x, target, settings)` gives the losses and the slopes.
void check_pairs(Trial& trial, ScorePairs* const& kernel, Range inputs_range, Range targets_range,
                 auto score, bool has_pos_weight = false) {
  Random& random = trial.random();
  RealResults results(trial);
  const DType real = results.real();
  const DType dtype = trial.type().size() == 2 ? trial.type().dtype() : real;
  const Index n = trial.length();
  Array x = draw_reals(trial, dtype, n, inputs_range.low, inputs_range.high);
  Array target = draw_reals(trial, dtype, n, targets_range.low, targets_range.high);
  for (Index i = 0; i < n && !trial.is_timed(); ++i) {
    if (random.chance(0.05)) x.set_number(i, random.pick<Number>({0, 1, target.number(i)}));
    if (random.chance(0.05)) target.set_number(i, 0);
  }
  const MaskInput mask = draw_mask(trial, "mask", n);
  spoil_uncounted(trial, x, mask.values);
  spoil_uncounted(trial, target, mask.values);

  std::byte* const inputs = place(trial, "x", x);
  std::byte* const targets = place(trial, "target", target);
  Pairs pairs{.dtype = dtype,
              .x = inputs,
              .target = targets,
              .counted = mask.source,
              .n = n,
              .parameter = has_pos_weight ? 1 : random.pick({1.0, 0.3, 5.0}),
              .grad_scale = random.pick({1.0, -0.3, 512.0}),
              .each = results.draw_output("each", n),
              .grad = results.draw_output("grad", n, dtype)};
  if (trial.sometimes("in-place")) {
    (dtype != real || random.chance(0.7) ? pairs.grad : pairs.each) =
        random.pick({inputs, targets});
  }
  reference::LossSettings settings{
      .mask = mask.values, .reduction = Reduction::sum, .beta = pairs.parameter};
  if (trial.sometimes("sample_weights")) {
    settings.sample_weights = draw_reals(trial, real, n, -1, 1);
    spoil_uncounted(trial, *settings.sample_weights, mask.values);
    pairs.sample_weights = place(trial, "sample_weights", *settings.sample_weights);
  }
  if (has_pos_weight && trial.sometimes("pos_weight")) {
    settings.pos_weight = draw_reals(trial, real, n, 0, 2);
    pairs.parameters = place(trial, "pos_weight", *settings.pos_weight);
  }

  const Scored exact = score(x, target, settings);
  for (Index i = 0; i < n; ++i) {
    const auto slack = [&](Number of) { return mask.values.is_set(i) ? results.tolerance(of) : 0; };
    results.add(exact.each[i], slack(exact.each[i]));
    results.expect("each", pairs.each, i, exact.each[i], slack(exact.each[i]));
    results.expect("grad", pairs.grad, i, exact.slopes[i] * pairs.grad_scale,
                   slack(exact.slopes[i]) * std::abs(pairs.grad_scale), dtype);
  }
  results.run(n, [&] {
    pairs.counted = mask.source;
    return kernel(pairs);
  });
}

auto loss_of_kind(LossKind kind, bool log_target = false) {
  return [=](const Array& x, const Array& target, reference::LossSettings settings) {
    settings.log_target = log_target;
    return reference::loss(kind, x, target, settings);
  };
}

/// For what is no public loss. `terms(x, target)` gives a pair's loss and slope.
auto loss_of_terms(auto terms) {
  return [terms](const Array& x, const Array& target, const reference::LossSettings& settings) {
    Scored scored;
    for (Index i = 0, n = x.size(); i < n; ++i) {
      std::pair<Number, Number> both{};
      Number weight = 0;
      if (settings.mask->is_set(i)) {
        both = terms(x.number(i), target.number(i));
        weight = settings.sample_weights ? settings.sample_weights->number(i) : 1;
      }
      scored.each.push_back(both.first * weight);
      scored.slopes.push_back(both.second * weight);
    }
    return scored;
  };
}

}  // namespace

void check::mse(Trial& trial, active::mse kernel) {
  check_pairs(trial, kernel, {-3, 3}, {-3, 3}, loss_of_kind(LossKind::mse));
}

void check::l1(Trial& trial, active::l1 kernel) {
  check_pairs(trial, kernel, {-3, 3}, {-3, 3}, loss_of_kind(LossKind::l1));
}

void check::smooth_l1(Trial& trial, active::smooth_l1 kernel) {
  check_pairs(trial, kernel, {-3, 3}, {-3, 3}, loss_of_kind(LossKind::smooth_l1));
}

void check::bce(Trial& trial, active::bce kernel) {
  check_pairs(trial, kernel, {0, 1}, {0, 1}, loss_of_kind(LossKind::bce));
}

void check::bce_with_logits(Trial& trial, active::bce_with_logits kernel) {
  const double spread = trial.is_timed() ? 8 : trial.random().pick({1.0, 8.0, 120.0});
  check_pairs(trial, kernel, {-spread, spread}, {0, 1}, loss_of_kind(LossKind::bce_with_logits),
              /*has_pos_weight=*/true);
}

void check::kl_div(Trial& trial, active::kl_div kernel) {
  check_pairs(trial, kernel, {-8, 0}, {0, 1}, loss_of_kind(LossKind::kl_div));
}

void check::kl_div_of_logs(Trial& trial, active::kl_div_of_logs kernel) {
  check_pairs(trial, kernel, {-8, 0}, {-8, 4}, loss_of_kind(LossKind::kl_div, /*log_target=*/true));
}

void check::improbable(Trial& trial, active::improbable kernel) {
  check_pairs(trial, kernel, {-0.1, 1.1}, {-0.1, 1.1}, loss_of_terms([](Number x, Number target) {
                return std::pair(x >= 0 && x <= 1 && target >= 0 && target <= 1 ? 0 : 1, 0);
              }));
}

void check::nll(Trial& trial, active::nll kernel) {
  check_pairs(trial, kernel, {-9, 9}, {-9, 9}, loss_of_terms([](Number x, Number weight) {
                return std::pair(-weight * x, -weight);
              }));
}

void check::sum_f64(Trial& trial, active::sum_f64 kernel) {
  RealResults results(trial);
  const Index n = trial.length();
  const Array x = draw_reals(trial, DType::f64, n, -3, 3);
  const std::byte* const data = place(trial, "x", x);
  for (Index i = 0; i < n; ++i) results.add(x.number(i), results.tolerance(x.number(i)));
  results.run(n, [&] { return kernel(data, n); });
}

}  // namespace lanewise::slots
