#include "support/losses.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "support/verdict.hpp"

namespace lanewise::test {
namespace {

using reference::takes_labels;

Shape leading(const Shape& shape, int rank) {
  Shape front;
  for (int axis = 0; axis < rank; ++axis) front.push_back(shape[axis]);
  return front;
}

DType dtype_of_each(DType dtype) { return dtype == DType::f64 ? DType::f64 : DType::f32; }

void choose_settings(Trial& trial, LossCase& drawn) {
  Random& random = trial.random();
  LossSettings& settings = drawn.settings;
  settings.reduction = trial.choose("reduction", std::array{Reduction::mean, Reduction::sum});
  settings.grad_scale = random.pick({1.0, 1.0, -0.3, 512.0});
  settings.beta = random.pick({1.0, 0.0, 0.3, 5.0, 1e-60, 1e60});
  settings.label_smoothing = random.pick({0.0, 0.0, 0.1, 0.9, 1.0});
  if (!takes_labels(drawn.kind)) return;
  settings.shift = !drawn.items().empty() && random.chance(0.25);
  trial.note("shift", settings.shift);
  if (drawn.kind == LossKind::cross_entropy) {
    if (random.chance(0.2)) settings.softcap = random.pick({0.5, 30.0, 1e6});
    if (random.chance(0.2)) settings.z_loss = random.pick({1e-4, 0.1});
    if (trial.sometimes("probabilities")) {
      const DType any = random.pick(reference::float_dtypes);
      return drawn.draw_probabilities(random.chance(0.7) ? drawn.x.type.dtype() : any, random);
    }
  }
  settings.ignore_index = random.pick<std::int64_t>({-100, -1, 0, 1, INT32_MAX});
  const double ignored = random.pick({0.0, 0.0, 0.3, 0.3, 1.0});
  for (std::int64_t i = 0; i < drawn.target.size(); ++i) {
    if (random.chance(ignored)) drawn.target.set_number(i, settings.ignore_index);
  }
}

/// Fills what is left out with NaNs, infinities and labels that are no class.
void spoil_left_out(LossCase& drawn, Random& random) {
  const LossSettings& settings = drawn.settings;
  const Shape items = drawn.items();
  const bool has_labels = takes_labels(drawn.kind) && !drawn.has_probabilities();
  std::vector<bool> is_used = reference::counted_by(settings.mask, items);
  const std::int64_t n = std::ssize(is_used);
  for (std::int64_t i = 0; settings.shift && i < n; i += items[items.size() - 1])
    is_used[i] = false;

  const auto owner = reference::owners(drawn.kind, drawn.x.shape, settings.class_axis);
  const Array x = random_array(drawn.x.type, drawn.x.shape, Values::special, random);
  for (std::int64_t j = 0; j < std::ssize(owner); ++j) {
    const std::int64_t label = owner[j] + (settings.shift ? 1 : 0);
    const bool is_counted = label < n && is_used[label] &&
                            !(has_labels && drawn.target.number(label) == settings.ignore_index);
    if (!is_counted) drawn.x.copy(j, x, j);
  }
  const Array target = random_array(drawn.target.type, drawn.target.shape, Values::mixed, random);
  for (std::int64_t j = 0, size = target.size(); j < size; ++j) {
    if (!is_used[has_labels ? j : owner[j]]) drawn.target.copy(j, target, j);
  }
}

/// Some leading axes of `shape`, of which a few have an extent of 1.
Shape aligned_with(const Shape& shape, Random& random) {
  Shape covered =
      leading(shape, random.chance(0.5) ? shape.size() : random.between(0, shape.size()));
  for (int axis = 0; axis < covered.size(); ++axis) {
    if (random.chance(0.1)) covered[axis] = 1;
  }
  return covered;
}

}  // namespace

Loss call_loss(LossKind kind, const View& x, const View& target, const LossSettings& settings,
               const LossViews& views) {
  const auto with = [&](auto options) {
    options.mask = views.mask;
    options.reduction = settings.reduction;
    options.grad = views.grad;
    options.grad_scale = settings.grad_scale;
    options.each = views.each;
    options.execution = views.execution;
    options.sample_weights = views.sample_weights;
    if constexpr (requires { options.weights; }) {
      options.weights = views.weights;
      options.ignore_index = settings.ignore_index;
      options.class_axis = settings.class_axis;
      options.shift = settings.shift;
    }
    return options;
  };
  if (kind == LossKind::mse) return mse(x, target, with(LossOptions{}));
  if (kind == LossKind::l1) return l1(x, target, with(LossOptions{}));
  if (kind == LossKind::smooth_l1)
    return smooth_l1(x, target, with(SmoothL1Options{settings.beta}));
  if (kind == LossKind::bce) return bce(x, target, with(LossOptions{}));
  if (kind == LossKind::bce_with_logits) {
    return bce_with_logits(x, target, with(BceWithLogitsOptions{views.pos_weight}));
  }
  if (kind == LossKind::kl_div) return kl_div(x, target, with(KlDivOptions{settings.log_target}));
  if (kind == LossKind::nll) return nll(x, target, with(NllOptions{}));
  return cross_entropy(x, target,
                       with(CrossEntropyOptions{.label_smoothing = settings.label_smoothing,
                                                .softcap = settings.softcap,
                                                .z_loss = settings.z_loss,
                                                .lse = views.lse}));
}

bool LossResult::operator==(const LossResult& other) const {
  const auto bits = [](const Loss& of) { return std::bit_cast<std::array<std::uint64_t, 3>>(of); };
  return bits(loss) == bits(other.loss) && each == other.each && grad == other.grad &&
         lse == other.lse;
}

Array random_floats(DType dtype, const Shape& shape, double low, double high, Random& random) {
  Array values(dtype, shape);
  const std::int64_t size = values.size();
  for (std::int64_t i = 0; i < size; ++i) values.set_number(i, low + (high - low) * random.unit());
  return values;
}

LossCase LossCase::random(LossKind kind, DType dtype, const Shape& shape, Random& random,
                          std::int64_t class_axis) {
  if (takes_labels(kind)) {
    const std::int64_t classes = shape[class_axis < 0 ? class_axis + shape.size() : class_axis];
    const double spread = random.pick({1.0, 8.0, 120.0});
    const double centre = random.pick({0.0, 0.0, -1000.0});
    // Without classes, every label has to be ignored.
    return {kind,
            random_floats(dtype, shape, centre - spread, centre + spread, random),
            random_integers(random.pick({DType::i32, DType::i64}),
                            reference::shape_of_losses(kind, shape, class_axis),
                            classes > 0 ? 0 : -100, classes > 0 ? classes - 1 : -100, random),
            {.class_axis = class_axis}};
  }
  const auto draw = [&](double low, double high) {
    return random_floats(dtype, shape, low, high, random);
  };
  if (kind == LossKind::bce) return {kind, draw(0, 1), draw(0, 1)};
  if (kind == LossKind::bce_with_logits) {
    const double spread = random.pick({1.0, 8.0, 120.0});
    return {kind, draw(-spread, spread), draw(0, 1)};
  }
  if (kind != LossKind::kl_div) return {kind, draw(-3, 3), draw(-3, 3)};
  const bool log_target = random.chance(0.5);
  return {kind, draw(-8, 0), log_target ? draw(-8, 0) : draw(0, 1), {.log_target = log_target}};
}

bool LossCase::has_probabilities() const {
  return takes_labels(kind) && reference::is_float(target.type.dtype());
}

void LossCase::draw_probabilities(DType dtype, Random& random) {
  const double rows = static_cast<double>(reference::product(items()));
  target = random_floats(dtype, x.shape, 0, 2 * rows / std::max<std::int64_t>(x.size(), 1), random);
}

LossResult LossCase::run(const Execution& execution) const {
  const auto stale = [](ElementType type, const Shape& shape) {
    Array output(type, shape);
    std::fill(output.bytes.begin(), output.bytes.end(), std::byte{0x55});
    return output;
  };
  LossResult result{{}, stale(dtype_of_each(x.type.dtype()), items()), stale(x.type, x.shape)};
  LossViews views{.grad = result.grad->mutable_view(),
                  .each = result.each->mutable_view(),
                  .execution = execution};
  if (kind == LossKind::cross_entropy) views.lse = result.lse.emplace(*result.each).mutable_view();
  if (settings.mask) views.mask = settings.mask->view();
  if (settings.weights) views.weights = settings.weights->view();
  if (settings.sample_weights) views.sample_weights = settings.sample_weights->view();
  if (settings.pos_weight) views.pos_weight = settings.pos_weight->view();
  result.loss = call_loss(kind, x.view(), target.view(), settings, views);
  return result;
}

std::string LossCase::fault(const LossResult& result) const {
  const reference::Scored exact = reference::loss(kind, x, target, settings);
  const DType dtype = x.type.dtype();
  Verdict verdict(dtype);
  const auto slack = [&](std::int64_t i, Number value, Number leeway = 1) {
    return exact.counted[i] ? verdict.tolerance(value, exact.leeway[i] * leeway) : 0;
  };
  Number sum_slack = 0;
  for (std::int64_t i = 0; i < std::ssize(exact.each); ++i) {
    sum_slack += slack(i, exact.each[i]);
    if (result.each) {
      verdict.check("each", i, result.each->number(i), exact.each[i], slack(i, exact.each[i]),
                    dtype_of_each(dtype));
    }
    if (result.lse) {
      verdict.check("lse", i, result.lse->number(i), exact.lse[i], slack(i, exact.lse[i], 10),
                    dtype_of_each(dtype));
    }
  }
  for (std::int64_t j = 0; result.grad && j < std::ssize(exact.slopes); ++j) {
    verdict.check("grad", j, result.grad->number(j), exact.slopes[j] * exact.scale,
                  slack(exact.owner[j], exact.slopes[j]) * std::abs(exact.scale), dtype);
  }
  verdict.check("weight", 0, result.loss.weight, exact.weight, 1e-14 * exact.weight);
  verdict.check("sum", 0, result.loss.sum, exact.sum, sum_slack);
  verdict.check("value", 0, result.loss.value, exact.value,
                sum_slack * std::abs(exact.scale / settings.grad_scale));
  return verdict.text;
}

void try_loss(Trial& trial, LossKind kind, const Shape& shape, std::int64_t class_axis) {
  Random& random = trial.random();
  const DType dtype = trial.type().dtype();
  trial.note("loss", static_cast<int>(kind));
  LossCase drawn = LossCase::random(kind, dtype, shape, random, class_axis);
  trial.note("class_axis", class_axis);
  const Shape items = drawn.items();
  const bool has_labels = takes_labels(kind);
  const std::int64_t classes =
      has_labels ? shape[class_axis < 0 ? class_axis + shape.size() : class_axis] : 0;
  if (!has_labels || classes > 0) choose_settings(trial, drawn);
  LossViews views{.execution = trial.execution()};

  // A stride of 0 repeats values, so it could move a spoilt one to where it counts.
  const bool broadcasts = !trial.is_flat() && trial.sometimes("broadcast");
  const auto place_input = [&](Array& values) -> const Placed& {
    Layout layout = trial.is_flat() ? Layout{} : random_layout(random);
    layout.broadcast = broadcasts;
    const Placed& placed = trial.place(values, layout);
    values = placed.values();
    return placed;
  };

  if (random.chance(0.7)) {
    const Given<Mask> mask = trial.mask(aligned_with(items, random));
    views.mask = mask.argument;
    drawn.settings.mask = mask.values;
  }
  if (has_labels && random.chance(0.5)) {
    const DType weights_dtype = random.pick(reference::float_dtypes);
    const double heaviest = random.pick({0.0, 1.0, 2.0, 2.0, 300.0});
    drawn.settings.weights = random_floats(weights_dtype, {classes}, 0, heaviest, random);
    views.weights = place_input(*drawn.settings.weights).view();
  }
  const auto draw_weights = [&](std::optional<Array>& values, const Shape& of, double low) {
    values = random_floats(random.pick(reference::float_dtypes), of, low, 3, random);
    return place_input(*values).view();
  };
  if (trial.sometimes("sample_weights")) {
    views.sample_weights =
        draw_weights(drawn.settings.sample_weights, aligned_with(items, random), -2);
  }
  if (kind == LossKind::bce_with_logits && random.chance(0.6)) {
    const Shape last_axes(std::span(shape.begin() + random.between(0, shape.size()), shape.end()));
    views.pos_weight = draw_weights(drawn.settings.pos_weight, last_axes, 0);
  }
  if (!broadcasts) spoil_left_out(drawn, random);
  const Placed& x = place_input(drawn.x);
  const Placed& target = place_input(drawn.target);

  const Placed* grad = nullptr;
  const Placed* each = nullptr;
  if (!broadcasts && trial.sometimes("in place")) {
    grad = has_labels || random.chance(0.7) ? &x : &target;
  } else if (random.chance(0.8)) {
    grad = &trial.output(dtype, shape);
  }
  if (random.chance(0.6)) each = &trial.output(dtype_of_each(dtype), items);
  const bool wants_lse = kind == LossKind::cross_entropy && random.chance(0.4);
  const Placed* const lse = wants_lse ? &trial.output(dtype_of_each(dtype), items) : nullptr;
  if (lse != nullptr) views.lse = lse->view();
  if (grad != nullptr) views.grad = grad->view();
  if (each != nullptr) views.each = each->view();

  LossResult result{call_loss(kind, x.view(), target.view(), drawn.settings, views), {}, {}};
  // An output is compared with itself only for the sake of the memory around it.
  if (grad != nullptr) trial.expect(*grad, *(result.grad = grad->read()));
  if (each != nullptr) trial.expect(*each, *(result.each = each->read()));
  if (lse != nullptr) trial.expect(*lse, *(result.lse = lse->read()));
  const std::string fault = drawn.fault(result);
  if (!fault.empty()) trial.fail(fault);
}

}  // namespace lanewise::test
