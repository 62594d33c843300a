#include "reference/loss.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "fuzz/calls.hpp"

namespace lanewise::fuzz {
namespace {

using reference::LossKind;
using reference::Number;

Array reals(Arguments& args, DType dtype, const Shape& shape, double low, double high) {
  Array result(dtype, affordable(shape));
  for (std::int64_t i = 0, n = result.size(); i < n; ++i) {
    const double share =
        args.random().chance(0.1) ? args.random().pick({0, 1}) : args.random().unit();
    result.set_number(i, low + share * (high - low));
  }
  if (result.size() > 0 && args.slip()) {
    result.set_number(args.between(0, result.size() - 1),
                      args.pick<double>({NAN, INFINITY, -1, 2}));
  }
  return result;
}

/// An input that at times has, where the mask leaves it out, a value that would show.
const lw_view* poisoned(Arguments& args, Array values, const lw_mask* mask, Number poison,
                        const lw_view* in_place = nullptr) {
  if (mask == nullptr || args.slipped() || args.blundered() || args.one_in(2)) {
    return args.input(values, in_place);
  }
  const auto counted = reference::counted_by(Model().read(mask), values.shape);
  for (std::int64_t i = 0, n = values.size(); i < n; ++i) {
    if (!counted[i]) values.set_number(i, poison);
  }
  return args.whole_input(values, in_place);
}

double real_or(const lw_value& value, double fallback) {
  if (value.kind == LW_VALUE_DEFAULT) return fallback;
  return static_cast<double>(reference::to_number(scalar_of(value)));
}

/// The promised accuracy.
struct Tolerance {
  Number around(Number exact, Number leeway) const {
    return relative * std::abs(exact) + absolute * leeway;
  }

  Number relative;
  Number absolute;
};

bool within(Number actual, Number exact, Number margin, DType rounded_to) {
  return actual >= reference::round_to(rounded_to, exact - margin) &&
         actual <= reference::round_to(rounded_to, exact + margin);
}

/// Whether every element is a number from `low` to `high`.
bool all_within(const std::optional<Array>& values, Number low, Number high) {
  for (std::int64_t i = 0, n = values ? values->size() : 0; i < n; ++i) {
    if (!(values->number(i) >= low && values->number(i) <= high)) return false;
  }
  return true;
}

/// A call's inputs as the reference takes them.
struct Problem {
  bool has_probabilities() const {
    return kind == LossKind::cross_entropy && reference::is_float(truth.type.dtype());
  }
  bool has_labels() const { return reference::takes_labels(kind) && !has_probabilities(); }
  Shape items() const { return reference::shape_of_losses(kind, x.shape, settings.class_axis); }

  /// Requires what the library checks of the shapes and the options.
  void validate_options() const {
    const auto is_float = [](const std::optional<Array>& values) {
      return !values || reference::is_float(values->type.dtype());
    };
    require(is_float(x) && is_float(settings.weights) && is_float(settings.sample_weights) &&
                is_float(settings.pos_weight),
            "x and the weights are floats");
    if (reference::takes_labels(kind)) {
      const std::int64_t classes = x.shape[resolve(settings.class_axis, x.shape.size())];
      require(truth.shape == (has_labels() ? items() : x.shape), "x and the labels match");
      require(!settings.weights || settings.weights->shape == Shape{classes},
              "there is a weight for each class");
    } else {
      require(x.shape == truth.shape && x.type == truth.type, "x and the target match");
    }
    if (settings.mask) spread_leading(*settings.mask, items());
    if (settings.sample_weights) spread_leading(*settings.sample_weights, items());
    if (settings.pos_weight) spread(*settings.pos_weight, x.shape);
    require(settings.beta >= 0, "beta is not negative");
    require(settings.label_smoothing >= 0 && settings.label_smoothing <= 1, "smoothing is a share");
    require(settings.softcap.value_or(1) > 0 && settings.z_loss >= 0,
            "softcap and z_loss are in range");
    require(!settings.shift || !items().empty(), "a shift has an axis");
    require(!has_probabilities() || settings.ignore_index < 0, "probabilities ignore no class");
  }

  /// The same of the values. Returns whether all that counts is of moderate size: an overlap can
  /// put any bits there, and accuracy is not promised where f32 overflows.
  bool validate() const {
    validate_options();
    bool moderate = std::isfinite(settings.grad_scale) &&
                    all_within(settings.sample_weights, -2, 2) &&
                    all_within(settings.pos_weight, 0, 2);
    for (std::int64_t c = 0; settings.weights && c < settings.weights->size(); ++c) {
      const Number weight = settings.weights->number(c);
      moderate &= weight == 0 || (weight > 1e-6 && weight <= 2);
    }

    const Shape shape = items();
    const std::int64_t shift = settings.shift ? 1 : 0;
    std::vector<bool> is_used = reference::counted_by(settings.mask, shape);
    const std::int64_t count = std::ssize(is_used);
    for (std::int64_t i = 0; i < count; ++i) {
      if (settings.shift && i % shape[shape.size() - 1] == 0) is_used[i] = false;
      if (!has_labels() || !is_used[i]) continue;
      const Number label = truth.number(i);
      is_used[i] = label != settings.ignore_index;
      const std::int64_t classes = x.size() / count;
      require(!is_used[i] || (label >= 0 && label < classes), "a label names a class");
    }
    const auto owner = reference::owners(kind, x.shape, settings.class_axis);
    for (std::int64_t j = 0, n = x.size(); j < n; ++j) {
      if (owner[j] + shift < count && is_used[owner[j] + shift]) {
        moderate &= std::abs(x.number(j)) <= 100;
      }
      if (has_labels() || !is_used[owner[j]]) continue;
      const Number wanted = truth.number(j);
      const bool is_probability = wanted >= 0 && wanted <= 1;
      require(kind != LossKind::bce || (is_probability && x.number(j) >= 0 && x.number(j) <= 1),
              "bce takes probabilities");
      moderate &= kind < LossKind::bce  ? std::abs(wanted) <= 100
                  : settings.log_target ? wanted >= -100 && wanted <= 1
                                        : is_probability;
    }
    return moderate;
  }

  LossKind kind;
  Array x;
  Array truth;
  reference::LossSettings settings;
};

struct LossOutputs {
  const lw_loss* result;
  const lw_view* grad;
  const lw_view* each;
  const lw_view* lse;
};

void expect_loss(Model& model, const Problem& problem, const LossOutputs& outputs) {
  const bool moderate = problem.validate();
  const auto exact = reference::loss(problem.kind, problem.x, problem.truth, problem.settings);
  const DType dtype = problem.x.type.dtype();
  const Tolerance tolerance = dtype == DType::f64 ? Tolerance{1e-12, 1e-12} : Tolerance{1e-5, 1e-6};

  // `owner` is empty for an output with an element for each loss.
  const auto expect_near = [&](const lw_view* out, DType out_dtype, const Shape& shape,
                               const std::vector<Number>& values, Number scale,
                               const std::vector<std::int64_t>& owner, Number leeway) {
    if (out == nullptr) return;
    require(type_of(*out) == out_dtype && shape_of(*out) == shape, "the outputs match the input");
    model.expect(slot_of(*out), [=, counted = exact.counted,
                                 leeways = exact.leeway](const Array& actual) {
      for (std::int64_t i = 0, n = actual.size(); i < n; ++i) {
        const std::int64_t item = owner.empty() ? i : owner[i];
        const Number margin = tolerance.around(values[i], leeways[item] * leeway) * std::abs(scale);
        const bool near =
            !moderate || within(actual.number(i), values[i] * scale, margin, out_dtype);
        if (!(counted[item] ? near : actual.number(i) == 0)) return false;
      }
      return true;
    });
  };
  const DType real = dtype == DType::f64 ? dtype : DType::f32;
  expect_near(outputs.grad, dtype, problem.x.shape, exact.slopes, exact.scale, exact.owner, 1);
  expect_near(outputs.each, real, problem.items(), exact.each, 1, {}, 1);
  expect_near(outputs.lse, real, problem.items(), exact.lse, 1, {}, 10);

  Number margin = 0;
  for (std::size_t i = 0; i < exact.each.size(); ++i) {
    if (exact.counted[i]) margin += tolerance.around(exact.each[i], exact.leeway[i]);
  }
  const bool mean = problem.settings.reduction == Reduction::mean;
  model.expect_result(
      outputs.result, [=, sum = exact.sum, weight = exact.weight](const lw_loss& loss) {
        const double value = !mean ? loss.sum : loss.weight == 0 ? 0 : loss.sum / loss.weight;
        return !moderate || (loss.value == value && within(loss.sum, sum, margin, DType::f64) &&
                             within(loss.weight, weight, weight * tolerance.relative, DType::f64));
      });
}

template <class Options>
reference::LossSettings read_settings(Model& model, const Options& options) {
  const auto optional = [&](const auto* given) {
    return given != nullptr ? std::optional(model.read(given)) : std::nullopt;
  };
  reference::LossSettings settings{.mask = optional(options.mask),
                                   .reduction = Reduction{options.reduction},
                                   .grad_scale = real_or(options.grad_scale, 1),
                                   .sample_weights = optional(options.sample_weights)};
  if constexpr (requires { options.beta; }) settings.beta = real_or(options.beta, 1);
  if constexpr (requires { options.pos_weight; })
    settings.pos_weight = optional(options.pos_weight);
  if constexpr (requires { options.log_target; }) settings.log_target = options.log_target;
  if constexpr (requires { options.weights; }) {
    settings.weights = optional(options.weights);
    settings.ignore_index = integer_or(options.ignore_index, -100);
    settings.class_axis = integer_or(options.class_axis, -1);
    settings.shift = options.shift;
  }
  if constexpr (requires { options.label_smoothing; }) {
    settings.label_smoothing = real_or(options.label_smoothing, 0);
    if (options.softcap.kind != LW_VALUE_DEFAULT) settings.softcap = real_or(options.softcap, 0);
    settings.z_loss = real_or(options.z_loss, 0);
  }
  return settings;
}

template <class Options>
void score(Arguments& args, LossKind kind,
           lw_status (*function)(const lw_view*, const lw_view*, lw_loss*, const Options*)) {
  constexpr bool labelled = requires(Options options) { options.weights; };
  constexpr bool has_logits = requires(Options options) { options.label_smoothing; };
  const DType dtype = args.pick(reference::float_dtypes);
  const Shape shape = args.shape(labelled ? 1 : 0);
  const int last_axis = shape.size() - 1;
  const int axis =
      labelled && args.one_in(2) ? static_cast<int>(args.between(0, last_axis)) : last_axis;
  const Shape rows = reference::shape_of_losses(kind, shape, axis);
  const auto real = [&](std::initializer_list<double> usual) {
    if (args.slip()) return lw_float(args.pick<double>({-1, 2, NAN}));
    return args.one_in(2) ? lw_value{} : lw_float(args.pick(usual));
  };
  const auto weights = [&](const Shape& of, double low) {
    return args.input(reals(args, args.pick(reference::float_dtypes), of, low, 2));
  };
  const auto unreduced = [&] {
    return args.one_in(2) ? args.output(dtype == DType::f64 ? dtype : DType::f32, rows) : nullptr;
  };

  Options options{.reduction = args.enumerator(LW_SUM), .grad_scale = real({0, -3, 1024})};
  if (args.one_in(2)) options.mask = args.mask(args.leading(rows));
  if (args.one_in(2)) options.grad = args.output(dtype, shape);
  options.each = unreduced();
  if (args.one_in(3)) options.sample_weights = weights(args.leading(rows), -2);
  if constexpr (requires { options.beta; }) options.beta = real({0, 0.01, 3});
  if constexpr (requires { options.pos_weight; }) {
    if (args.one_in(2)) options.pos_weight = weights(args.broadcastable(shape), 0);
  }
  bool log_target = false;
  if constexpr (requires { options.log_target; }) log_target = options.log_target = args.one_in(2);
  if constexpr (labelled) {
    if (axis != last_axis || args.one_in(2))
      options.class_axis = lw_int(args.axis(axis, shape.size()));
    options.shift = (!rows.empty() || args.slip()) && args.one_in(3);
    if (args.one_in(2)) options.weights = weights({shape[axis]}, 0);
  }
  const lw_view* lse = nullptr;
  if constexpr (has_logits) {
    options.label_smoothing = real({0, 0.1, 1});
    if (args.one_in(2)) options.softcap = real({0.5, 30});
    if (args.one_in(2)) options.z_loss = real({0, 1e-4, 0.1});
    lse = options.lse = unreduced();
  }

  // The mask lines up with x only if the classes are last and nothing is shifted.
  const lw_mask* x_mask = options.mask;
  if constexpr (labelled) x_mask = axis == last_axis && !options.shift ? x_mask : nullptr;
  const double high = kind == LossKind::bce ? 1 : args.pick({1, 8, 60});
  const lw_view* x =
      poisoned(args, reals(args, dtype, shape, kind == LossKind::bce ? 0 : -high, high), x_mask,
               NAN, options.grad);
  const lw_view* truth = nullptr;
  if (has_logits && shape[axis] > 0 && args.one_in(3)) {
    truth =
        args.input(reals(args, args.pick(reference::float_dtypes), shape, 0, 1.0 / shape[axis]));
  } else if constexpr (labelled) {
    const std::int64_t classes = shape[axis];
    const std::int64_t last = std::clamp<std::int64_t>(classes - 1, 0, INT32_MAX);
    if (args.one_in(2)) options.ignore_index = lw_int(args.between(-1, 2));
    Array labels = args.integers(args.index_type(-100, INT32_MAX), rows, 0, last);
    for (std::int64_t i = 0, n = labels.size(); i < n; ++i) {
      if (classes == 0 || args.random().chance(0.2)) {
        labels.set_number(i, integer_or(options.ignore_index, -100));
      }
    }
    truth = poisoned(args, labels, options.mask, INT32_MAX);
  } else {
    const Array values = kind < LossKind::bce ? reals(args, dtype, shape, -high, high)
                         : log_target         ? reals(args, dtype, shape, -high, 0)
                                              : reals(args, dtype, shape, 0, 1);
    truth = poisoned(args, values, options.mask, NAN);
  }

  auto* result = args.result<lw_loss>();
  const auto* passed = args.pass(options);
  const auto call = [&] { return function(x, truth, result, passed); };
  check(args, call, [&](Model& model) {
    const bool has_labels = labelled && (!has_logits || holds_integers(*truth));
    const Array wanted = has_labels ? model.read_indices(truth) : model.read(truth);
    require(!labelled || has_labels || reference::is_float(wanted.type.dtype()),
            "labels are numbers");
    expect_loss(model, {kind, model.read(x), wanted, read_settings(model, options)},
                {result, options.grad, options.each, lse});
  });
}

}  // namespace

FUZZ_CALL(mse) { score(args, LossKind::mse, lw_mse); }
FUZZ_CALL(l1) { score(args, LossKind::l1, lw_l1); }
FUZZ_CALL(smooth_l1) { score(args, LossKind::smooth_l1, lw_smooth_l1); }
FUZZ_CALL(bce) { score(args, LossKind::bce, lw_bce); }
FUZZ_CALL(bce_with_logits) { score(args, LossKind::bce_with_logits, lw_bce_with_logits); }
FUZZ_CALL(kl_div) { score(args, LossKind::kl_div, lw_kl_div); }
FUZZ_CALL(nll) { score(args, LossKind::nll, lw_nll); }
FUZZ_CALL(cross_entropy) { score(args, LossKind::cross_entropy, lw_cross_entropy); }

}  // namespace lanewise::fuzz
