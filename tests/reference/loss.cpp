#include "reference/loss.hpp"

#include <algorithm>
#include <cmath>

namespace lanewise::reference {
namespace {

struct Terms {
  Number loss;
  Number slope;
};

/// Exponentials in double are exact enough, and much quicker under an emulator.
Number exp_of(Number x) { return std::exp(static_cast<double>(x)); }

Number softplus(Number x) { return std::max<Number>(x, 0) + std::log1p(exp_of(-std::abs(x))); }
Number sigmoid(Number x) { return 1 / (1 + exp_of(-x)); }

Terms score_pair(LossKind kind, double x, double target, Number pos_weight,
                 const LossSettings& settings) {
  const Number beta = settings.beta;
  if (kind == LossKind::bce_with_logits) {
    const Number positive = pos_weight * target;
    const Number negative = 1 - Number{target};
    return {positive * softplus(-x) + negative * softplus(x),
            negative * sigmoid(x) - positive * sigmoid(-x)};
  }
  if (kind == LossKind::kl_div) {
    if (settings.log_target) return {exp_of(target) * (Number{target} - x), -exp_of(target)};
    return {target * ((target == 0 ? 0 : std::log(Number{target})) - x), -target};
  }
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

/// One row: its values, and its label or else its probabilities.
struct Row {
  std::vector<Number> x;
  std::int64_t label = -1;
  std::vector<Number> probabilities{};
};

struct RowTerms {
  Number loss;
  std::vector<Number> slopes;
  Number lse = 0;
  Number leeway = 1;
};

Number class_weight(const LossSettings& settings, std::int64_t c) {
  return settings.weights ? settings.weights->number(c) : 1;
}

RowTerms nll_of(const Row& row, const LossSettings& settings) {
  const Number weight = class_weight(settings, row.label);
  RowTerms terms{-weight * row.x[row.label], std::vector<Number>(row.x.size())};
  terms.slopes[row.label] = -weight;
  return terms;
}

RowTerms cross_entropy_of(const Row& row, const LossSettings& settings) {
  const std::int64_t classes = std::ssize(row.x);
  const std::int64_t label = row.label;
  const std::optional<double> cap = settings.softcap;
  std::vector<Number> logits = row.x;
  for (Number& logit : logits) logit = cap ? *cap * std::tanh(logit / *cap) : logit;
  const Number peak = *std::max_element(logits.begin(), logits.end());
  // The label is summed apart, since even a `Number` rounds away what a certain label leaves.
  Number others = 0;
  for (std::int64_t c = 0; c < classes; ++c) others += c == label ? 0 : exp_of(logits[c] - peak);
  const Number own = label >= 0 ? exp_of(logits[label] - peak) : 0;
  const Number total = own + others;
  const Number log_total = std::log1p(own - 1 + others);
  const Number lse = peak + log_total;

  // The loss against the label, and the weighted losses against every class.
  const Number smoothing = settings.label_smoothing;
  const Number on_label = label >= 0 ? (1 - smoothing) * class_weight(settings, label) : 0;
  const auto on_class = [&](std::int64_t c) {
    const Number given = label >= 0 ? 0 : (1 - smoothing) * row.probabilities[c];
    return (given + smoothing / classes) * class_weight(settings, c);
  };
  RowTerms terms{label >= 0 ? on_label * (peak - logits[label] + log_total) : 0,
                 std::vector<Number>(classes), lse};
  Number on_classes = 0;
  for (std::int64_t c = 0; (smoothing > 0 || label < 0) && c < classes; ++c) {
    terms.loss += on_class(c) * (peak - logits[c] + log_total);
    on_classes += on_class(c);
  }
  terms.loss += settings.z_loss * lse * lse;
  const Number pull = 2 * settings.z_loss * lse;
  for (std::int64_t c = 0; c < classes; ++c) {
    const Number probability = exp_of(logits[c] - peak) / total;
    terms.slopes[c] = on_label * (c == label ? -others / total : probability) +
                      ((on_classes + pull) * probability - on_class(c));
    if (cap) terms.slopes[c] *= 1 - logits[c] / *cap * (logits[c] / *cap);
  }

  // The limits in docs/losses.md.
  const Number mass = on_label + on_classes + std::abs(pull);
  if (label < 0 || pull != 0 || cap) terms.leeway = std::max<Number>(1, mass);
  if (cap) {
    const auto [low, high] = std::minmax_element(logits.begin(), logits.end());
    terms.leeway *= 1 + std::max(-*low, *high);
  }
  return terms;
}

/// `values` broadcast to `shape` from axis 0.
Array aligned(Array values, const Shape& shape) {
  while (values.shape.size() < shape.size()) values.shape.push_back(1);
  return broadcast(values, shape);
}

int from_front(std::int64_t axis, const Shape& shape) {
  return static_cast<int>(axis < 0 ? axis + shape.size() : axis);
}

void score_pairs(LossKind kind, const Array& x, const Array& target, const LossSettings& settings,
                 Scored& out) {
  const Array pos_weight = settings.pos_weight ? broadcast(*settings.pos_weight, x.shape) : x;
  for (std::size_t i = 0; i < out.each.size(); ++i) {
    if (!out.counted[i]) continue;
    const Number weight = settings.pos_weight ? pos_weight.number(i) : 1;
    const Terms terms = score_pair(kind, x.number(i), target.number(i), weight, settings);
    out.each[i] = terms.loss;
    out.slopes[i] = terms.slope;
    out.leeway[i] = std::max<Number>(1, weight);
    out.weight += 1;
  }
}

void score_rows(LossKind kind, const Array& x, const Array& labels, const LossSettings& settings,
                Scored& out) {
  std::vector<std::vector<std::int64_t>> members(out.each.size());
  for (std::size_t j = 0; j < out.owner.size(); ++j) members[out.owner[j]].push_back(j);
  const bool has_probabilities = is_float(labels.type.dtype());
  for (std::size_t i = 0; i < out.each.size(); ++i) {
    const std::size_t source = i + (settings.shift ? 1 : 0);
    if (out.counted[i] && !has_probabilities && labels.number(source) == settings.ignore_index) {
      out.counted[i] = false;
    }
    if (!out.counted[i]) continue;
    Row row;
    for (const std::int64_t j : members[i]) row.x.push_back(x.number(j));
    if (has_probabilities) {
      for (const std::int64_t j : members[source]) row.probabilities.push_back(labels.number(j));
    } else {
      row.label = static_cast<std::int64_t>(labels.number(source));
    }
    const RowTerms terms =
        kind == LossKind::nll ? nll_of(row, settings) : cross_entropy_of(row, settings);
    out.each[i] = terms.loss;
    out.lse[i] = terms.lse;
    out.leeway[i] = terms.leeway;
    for (std::size_t c = 0; c < row.x.size(); ++c) out.slopes[members[i][c]] = terms.slopes[c];
    out.weight += has_probabilities ? 1 : class_weight(settings, row.label);
  }
}

}  // namespace

Shape shape_of_losses(LossKind kind, const Shape& x, std::int64_t class_axis) {
  Shape shape;
  for (int axis = 0; axis < x.size(); ++axis) {
    if (!takes_labels(kind) || axis != from_front(class_axis, x)) shape.push_back(x[axis]);
  }
  return shape;
}

std::vector<std::int64_t> owners(LossKind kind, const Shape& x, std::int64_t class_axis) {
  const int axis = from_front(class_axis, x);
  const std::int64_t classes = takes_labels(kind) ? x[axis] : 1;
  const std::int64_t inner = takes_labels(kind) ? product(x, axis + 1) : 1;
  std::vector<std::int64_t> owner(product(x));
  for (std::int64_t j = 0; j < std::ssize(owner); ++j) {
    owner[j] = j / (classes * inner) * inner + j % inner;
  }
  return owner;
}

std::vector<bool> counted_by(const std::optional<Array>& mask, const Shape& shape) {
  std::vector<bool> counted(product(shape), true);
  if (!mask) return counted;
  const Array entries = aligned(*mask, shape);
  for (std::size_t i = 0; i < counted.size(); ++i) counted[i] = entries.is_set(i);
  return counted;
}

Scored loss(LossKind kind, const Array& x, const Array& target, const LossSettings& settings) {
  const Shape shape = shape_of_losses(kind, x.shape, settings.class_axis);
  const std::int64_t items = product(shape);
  Scored out{.counted = counted_by(settings.mask, shape),
             .each = std::vector<Number>(items),
             .lse = std::vector<Number>(items),
             .leeway = std::vector<Number>(items),
             .slopes = std::vector<Number>(x.size()),
             .owner = owners(kind, x.shape, settings.class_axis)};
  const std::int64_t shift = takes_labels(kind) && settings.shift ? 1 : 0;
  for (std::int64_t i = 0; shift != 0 && i < items; ++i) {
    out.counted[i] = (i + 1) % shape[shape.size() - 1] != 0 && out.counted[i + 1];
  }
  (takes_labels(kind) ? score_rows : score_pairs)(kind, x, target, settings, out);

  if (settings.sample_weights) {
    const Array weights = aligned(*settings.sample_weights, shape);
    const auto weight = [&](std::int64_t i) {
      return out.counted[i] ? weights.number(i + shift) : 0;
    };
    for (std::int64_t i = 0; i < items; ++i) {
      out.each[i] *= weight(i);
      out.leeway[i] *= std::max<Number>(1, std::abs(weight(i)));
    }
    for (std::size_t j = 0; j < out.slopes.size(); ++j) out.slopes[j] *= weight(out.owner[j]);
  }
  for (const Number term : out.each) out.sum += term;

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
