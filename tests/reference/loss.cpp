#include "reference/loss.hpp"

#include <algorithm>
#include <cmath>

namespace lanewise::reference {
namespace {

struct Terms {
  Number loss;
  Number slope;
};

Terms score_pair(LossKind kind, double x, double target, Number beta) {
  const Number error = Number{x} - target;
  const Number sign = (error > 0) - (error < 0);
  if (kind == LossKind::mse) return {error * error, 2 * error};
  if (kind == LossKind::bce) {
    return {
        -target * std::max(std::log(x), -100.0) - (1 - target) * std::max(std::log1p(-x), -100.0),
        error / std::max(x * (1 - x), double{1e-12F})};
  }
  if (kind == LossKind::l1 || beta == 0) return {std::abs(error), sign};
  if (std::abs(error) >= beta) return {std::abs(error) - beta / 2, sign};
  return {error * error / (2 * beta), error / beta};
}

/// Exponentials in double are exact enough, and much quicker under an emulator.
Number exp_of(Number x) { return std::exp(static_cast<double>(x)); }

void score_row(LossKind kind, const Array& x, std::int64_t row, std::int64_t label,
               const LossSettings& settings, Scored& out) {
  const std::int64_t classes = x.shape[x.shape.size() - 1];
  const auto weight = [&](std::int64_t c) {
    return settings.weights ? settings.weights->number(c) : 1;
  };
  Number* const slopes = &out.slopes[row * classes];
  out.weight += weight(label);
  if (kind == LossKind::nll) {
    out.each[row] = -weight(label) * x.number(row * classes + label);
    slopes[label] = -weight(label);
    return;
  }

  std::vector<Number> logits(classes);
  for (std::int64_t c = 0; c < classes; ++c) logits[c] = x.number(row * classes + c);
  const Number peak = *std::max_element(logits.begin(), logits.end());
  // The label is summed apart, since even a `Number` rounds away what a certain label leaves.
  Number others = 0;
  for (std::int64_t c = 0; c < classes; ++c) others += c == label ? 0 : exp_of(logits[c] - peak);
  const Number own = exp_of(logits[label] - peak);
  const Number total = own + others;
  const Number log_total = std::log1p(own - 1 + others);

  // The loss against the label, and the mean of the losses against every class.
  const Number smoothing = settings.label_smoothing;
  const Number on_label = (1 - smoothing) * weight(label);
  const auto on_class = [&](std::int64_t c) { return smoothing / classes * weight(c); };
  Number on_classes = 0;
  out.each[row] = on_label * (peak - logits[label] + log_total);
  for (std::int64_t c = 0; smoothing > 0 && c < classes; ++c) {
    out.each[row] += on_class(c) * (peak - logits[c] + log_total);
    on_classes += on_class(c);
  }
  for (std::int64_t c = 0; c < classes; ++c) {
    const Number probability = exp_of(logits[c] - peak) / total;
    slopes[c] = on_label * (c == label ? -others / total : probability) +
                (on_classes * probability - on_class(c));
  }
}

}  // namespace

std::vector<bool> counted_by(const std::optional<Array>& mask, const Shape& shape) {
  std::vector<bool> counted(product(shape), true);
  if (!mask) return counted;
  Array aligned = *mask;
  while (aligned.shape.size() < shape.size()) aligned.shape.push_back(1);
  aligned = broadcast(aligned, shape);
  for (std::size_t i = 0; i < counted.size(); ++i) counted[i] = aligned.is_set(i);
  return counted;
}

Scored loss(LossKind kind, const Array& x, const Array& target, const LossSettings& settings) {
  Scored out{.counted = counted_by(settings.mask, target.shape),
             .each = std::vector<Number>(target.size()),
             .slopes = std::vector<Number>(x.size())};
  for (std::size_t i = 0; i < out.each.size(); ++i) {
    if (takes_labels(kind) && target.number(i) == settings.ignore_index) out.counted[i] = false;
    if (!out.counted[i]) continue;
    if (takes_labels(kind)) {
      score_row(kind, x, i, static_cast<std::int64_t>(target.number(i)), settings, out);
    } else {
      const Terms terms = score_pair(kind, x.number(i), target.number(i), settings.beta);
      out.each[i] = terms.loss;
      out.slopes[i] = terms.slope;
      out.weight += 1;
    }
    out.sum += out.each[i];
  }

  const Number divisor = settings.reduction == Reduction::mean ? out.weight : 1;
  if (divisor == 0) {
    std::fill(out.slopes.begin(), out.slopes.end(), 0);
  } else {
    out.value = out.sum / divisor;
    out.scale = settings.grad_scale / divisor;
  }
  return out;
}

}  // namespace lanewise::reference
