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
  settings.ignore_index = random.pick<std::int64_t>({-100, -1, 0, 1, INT32_MAX});
  const double ignored = random.pick({0.0, 0.0, 0.3, 0.3, 1.0});
  for (std::int64_t i = 0; i < drawn.target.size(); ++i) {
    if (random.chance(ignored)) drawn.target.set_number(i, settings.ignore_index);
  }
}

/// Fills what is left out with NaNs, infinities and labels that are no class.
void spoil_left_out(LossCase& drawn, Random& random) {
  const auto counted = reference::counted_by(drawn.settings.mask, drawn.target.shape);
  const Array x = random_array(drawn.x.type, drawn.x.shape, Values::special, random);
  const Array target = random_array(drawn.target.type, drawn.target.shape, Values::mixed, random);
  for (std::int64_t i = 0; i < target.size(); ++i) {
    const bool ignored =
        takes_labels(drawn.kind) && drawn.target.number(i) == drawn.settings.ignore_index;
    if (counted[i] && !ignored) continue;
    if (!counted[i]) drawn.target.copy(i, target, i);
    const std::int64_t width = x.size() / target.size();
    for (std::int64_t j = i * width; j < (i + 1) * width; ++j) drawn.x.copy(j, x, j);
  }
}

}  // namespace

Loss call_loss(LossKind kind, const View& x, const View& target, const LossSettings& settings,
               const NllOptions& views) {
  const auto with = [&](auto options) {
    options.mask = views.mask;
    options.reduction = settings.reduction;
    options.grad = views.grad;
    options.grad_scale = settings.grad_scale;
    options.each = views.each;
    options.execution = views.execution;
    return options;
  };
  if (kind == LossKind::mse) return mse(x, target, with(LossOptions{}));
  if (kind == LossKind::l1) return l1(x, target, with(LossOptions{}));
  if (kind == LossKind::smooth_l1)
    return smooth_l1(x, target, with(SmoothL1Options{settings.beta}));
  if (kind == LossKind::bce) return bce(x, target, with(LossOptions{}));
  if (kind == LossKind::nll) {
    return nll(x, target, with(NllOptions{views.weights, settings.ignore_index}));
  }
  return cross_entropy(
      x, target,
      with(CrossEntropyOptions{views.weights, settings.ignore_index, settings.label_smoothing}));
}

bool LossResult::operator==(const LossResult& other) const {
  const auto bits = [](const Loss& of) { return std::bit_cast<std::array<std::uint64_t, 3>>(of); };
  return bits(loss) == bits(other.loss) && each == other.each && grad == other.grad;
}

Array random_floats(DType dtype, const Shape& shape, double low, double high, Random& random) {
  Array values(dtype, shape);
  const std::int64_t size = values.size();
  for (std::int64_t i = 0; i < size; ++i) values.set_number(i, low + (high - low) * random.unit());
  return values;
}

LossCase LossCase::random(LossKind kind, DType dtype, const Shape& shape, Random& random) {
  if (takes_labels(kind)) {
    const std::int64_t classes = shape[shape.size() - 1];
    const double spread = random.pick({1.0, 8.0, 120.0});
    const double centre = random.pick({0.0, 0.0, -1000.0});
    // Without classes, every label has to be ignored.
    return {kind, random_floats(dtype, shape, centre - spread, centre + spread, random),
            random_integers(random.pick({DType::i32, DType::i64}), leading(shape, shape.size() - 1),
                            classes > 0 ? 0 : -100, classes > 0 ? classes - 1 : -100, random)};
  }
  const double low = kind == LossKind::bce ? 0 : -3;
  const double high = kind == LossKind::bce ? 1 : 3;
  return {kind, random_floats(dtype, shape, low, high, random),
          random_floats(dtype, shape, low, high, random)};
}

LossResult LossCase::run(const Execution& execution) const {
  LossResult result{{}, Array(dtype_of_each(x.type.dtype()), target.shape), Array(x.type, x.shape)};
  for (Array* output : {&*result.each, &*result.grad}) {
    std::fill(output->bytes.begin(), output->bytes.end(), std::byte{0x55});
  }
  NllOptions views{.grad = result.grad->mutable_view(),
                   .each = result.each->mutable_view(),
                   .execution = execution};
  if (settings.mask) views.mask = settings.mask->view();
  if (settings.weights) views.weights = settings.weights->view();
  result.loss = call_loss(kind, x.view(), target.view(), settings, views);
  return result;
}

std::string LossCase::fault(const LossResult& result) const {
  const reference::Scored exact = reference::loss(kind, x, target, settings);
  const DType dtype = x.type.dtype();
  const std::int64_t items = target.size();
  const std::int64_t width = items > 0 ? x.size() / items : 0;
  Verdict verdict(dtype);
  Number sum_slack = 0;
  for (std::int64_t i = 0; i < items; ++i) {
    const auto slack = [&](Number value) {
      return exact.counted[i] ? verdict.tolerance(value) : 0;
    };
    sum_slack += slack(exact.each[i]);
    if (result.each) {
      verdict.check("each", i, result.each->number(i), exact.each[i], slack(exact.each[i]),
                    dtype_of_each(dtype));
    }
    for (std::int64_t j = i * width; result.grad && j < (i + 1) * width; ++j) {
      verdict.check("grad", j, result.grad->number(j), exact.slopes[j] * exact.scale,
                    slack(exact.slopes[j]) * std::abs(exact.scale), dtype);
    }
  }
  verdict.check("weight", 0, result.loss.weight, exact.weight, 1e-14 * exact.weight);
  verdict.check("sum", 0, result.loss.sum, exact.sum, sum_slack);
  verdict.check("value", 0, result.loss.value, exact.value,
                sum_slack * std::abs(exact.scale / settings.grad_scale));
  return verdict.text;
}

void try_loss(Trial& trial, LossKind kind, const Shape& shape) {
  Random& random = trial.random();
  const DType dtype = trial.type().dtype();
  trial.note("loss", static_cast<int>(kind));
  LossCase drawn = LossCase::random(kind, dtype, shape, random);
  const bool has_labels = takes_labels(kind);
  const std::int64_t classes = has_labels ? shape[shape.size() - 1] : 0;
  if (!has_labels || classes > 0) choose_settings(trial, drawn);
  NllOptions views{.execution = trial.execution()};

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
    const int rank = drawn.target.shape.size();
    Shape covered = leading(shape, random.chance(0.5) ? rank : random.between(0, rank));
    for (int axis = 0; axis < covered.size(); ++axis) {
      if (random.chance(0.1)) covered[axis] = 1;
    }
    const Given<Mask> mask = trial.mask(covered);
    views.mask = mask.argument;
    drawn.settings.mask = mask.values;
  }
  if (has_labels && random.chance(0.5)) {
    const DType weights_dtype = random.pick(reference::float_dtypes);
    const double heaviest = random.pick({0.0, 1.0, 2.0, 2.0, 300.0});
    drawn.settings.weights = random_floats(weights_dtype, {classes}, 0, heaviest, random);
    views.weights = place_input(*drawn.settings.weights).view();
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
  if (random.chance(0.6)) each = &trial.output(dtype_of_each(dtype), drawn.target.shape);
  if (grad != nullptr) views.grad = grad->view();
  if (each != nullptr) views.each = each->view();

  LossResult result{call_loss(kind, x.view(), target.view(), drawn.settings, views), {}, {}};
  // An output is compared with itself only for the sake of the memory around it.
  if (grad != nullptr) trial.expect(*grad, *(result.grad = grad->read()));
  if (each != nullptr) trial.expect(*each, *(result.each = each->read()));
  const std::string fault = drawn.fault(result);
  if (!fault.empty()) trial.fail(fault);
}

}  // namespace lanewise::test
