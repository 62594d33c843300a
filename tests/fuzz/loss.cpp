#include "reference/loss.hpp"

#include <algorithm>
#include <cmath>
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
  Number around(Number exact) const { return relative * std::abs(exact) + absolute; }

  Number relative;
  Number absolute;
};

bool within(Number actual, Number exact, Number margin, DType rounded_to) {
  return actual >= reference::round_to(rounded_to, exact - margin) &&
         actual <= reference::round_to(rounded_to, exact + margin);
}

/// A call's inputs as the reference takes them.
struct Problem {
  /// Requires what the library checks. Returns whether all that counts is of moderate size: an
  /// overlap can put any bits there, and accuracy is not promised where f32 overflows.
  bool validate() const {
    const bool labelled = reference::takes_labels(kind);
    const int rank = x.shape.size();
    require(reference::is_float(x.type.dtype()), "x is a float");
    require(labelled ? rank > 0 && part(x.shape, 0, rank - 1) == truth.shape
                     : x.shape == truth.shape && x.type == truth.type,
            "x and the target or labels match");
    if (settings.mask) spread_leading(*settings.mask, truth.shape);
    require(settings.beta >= 0, "beta is not negative");
    require(settings.label_smoothing >= 0 && settings.label_smoothing <= 1, "smoothing is a share");

    bool moderate = std::isfinite(settings.grad_scale);
    if (const auto& weights = settings.weights) {
      require(reference::is_float(weights->type.dtype()) && weights->shape == Shape{width()},
              "there is a float weight for each class");
      for (std::int64_t c = 0; c < width(); ++c) {
        const Number weight = weights->number(c);
        moderate &= weight == 0 || (weight > 1e-6 && weight <= 2);
      }
    }
    const auto counted = reference::counted_by(settings.mask, truth.shape);
    for (std::int64_t i = 0, n = truth.size(); i < n; ++i) {
      const Number wanted = truth.number(i);
      if (!counted[i] || (labelled && wanted == settings.ignore_index)) continue;
      require(!labelled || (wanted >= 0 && wanted < width()), "a label names a class");
      require(kind != LossKind::bce ||
                  (wanted >= 0 && wanted <= 1 && x.number(i) >= 0 && x.number(i) <= 1),
              "bce takes probabilities");
      moderate &= labelled || std::abs(wanted) <= 100;
      for (std::int64_t c = 0; c < width(); ++c)
        moderate &= std::abs(x.number(i * width() + c)) <= 100;
    }
    return moderate;
  }

  /// The elements of `x` for each of `truth`.
  std::int64_t width() const { return reference::product(x.shape, truth.shape.size()); }

  LossKind kind;
  Array x;
  Array truth;
  reference::LossSettings settings;
};

void expect_loss(Model& model, const Problem& problem, const lw_loss* result, const lw_view* grad,
                 const lw_view* each) {
  const bool moderate = problem.validate();
  const auto exact = reference::loss(problem.kind, problem.x, problem.truth, problem.settings);
  const DType dtype = problem.x.type.dtype();
  const Tolerance tolerance = dtype == DType::f64 ? Tolerance{1e-12, 1e-12} : Tolerance{1e-5, 1e-6};

  const auto expect_near = [&](const lw_view* out, DType out_dtype, const Shape& shape,
                               const std::vector<Number>& values, Number scale,
                               std::int64_t width) {
    if (out == nullptr) return;
    require(type_of(*out) == out_dtype && shape_of(*out) == shape, "grad and each match the input");
    model.expect(slot_of(*out), [=, counted = exact.counted](const Array& actual) {
      for (std::int64_t i = 0, n = actual.size(); i < n; ++i) {
        const Number margin = tolerance.around(values[i]) * std::abs(scale);
        const bool near =
            !moderate || within(actual.number(i), values[i] * scale, margin, out_dtype);
        if (!(counted[i / width] ? near : actual.number(i) == 0)) return false;
      }
      return true;
    });
  };
  expect_near(grad, dtype, problem.x.shape, exact.slopes, exact.scale, problem.width());
  expect_near(each, dtype == DType::f64 ? dtype : DType::f32, problem.truth.shape, exact.each, 1,
              1);

  Number margin = 0;
  for (std::size_t i = 0; i < exact.each.size(); ++i) {
    if (exact.counted[i]) margin += tolerance.around(exact.each[i]);
  }
  const bool mean = problem.settings.reduction == Reduction::mean;
  model.expect_result(result, [=, sum = exact.sum, weight = exact.weight](const lw_loss& loss) {
    const double value = !mean ? loss.sum : loss.weight == 0 ? 0 : loss.sum / loss.weight;
    return !moderate || (loss.value == value && within(loss.sum, sum, margin, DType::f64) &&
                         within(loss.weight, weight, weight * tolerance.relative, DType::f64));
  });
}

template <class Options>
void score(Arguments& args, LossKind kind,
           lw_status (*function)(const lw_view*, const lw_view*, lw_loss*, const Options*)) {
  constexpr bool labelled = requires(Options options) { options.weights; };
  constexpr bool has_beta = requires(Options options) { options.beta; };
  constexpr bool smooths = requires(Options options) { options.label_smoothing; };
  const DType dtype = args.pick(reference::float_dtypes);
  const Shape shape = args.shape(labelled ? 1 : 0);
  const Shape rows = part(shape, 0, shape.size() - (labelled ? 1 : 0));
  const auto real = [&](std::initializer_list<double> usual) {
    if (args.slip()) return lw_float(args.pick<double>({-1, 2, NAN}));
    return args.one_in(2) ? lw_value{} : lw_float(args.pick(usual));
  };

  Options options{.reduction = args.enumerator(LW_SUM), .grad_scale = real({0, -3, 1024})};
  if (args.one_in(2)) options.mask = args.mask(args.leading(rows));
  if (args.one_in(2)) options.grad = args.output(dtype, shape);
  if (args.one_in(2)) options.each = args.output(dtype == DType::f64 ? dtype : DType::f32, rows);
  if constexpr (has_beta) options.beta = real({0, 0.01, 3});
  if constexpr (smooths) options.label_smoothing = real({0, 0.1, 1});

  const double high = kind == LossKind::bce ? 1 : args.pick({1, 8, 60});
  const auto floats = [&](const lw_view* in_place) {
    const Array values = reals(args, dtype, shape, kind == LossKind::bce ? 0 : -high, high);
    return poisoned(args, values, options.mask, NAN, in_place);
  };
  const lw_view* x = floats(options.grad);
  const lw_view* truth = nullptr;
  if constexpr (labelled) {
    const std::int64_t classes = shape[rows.size()];
    const std::int64_t last = std::clamp<std::int64_t>(classes - 1, 0, INT32_MAX);
    if (args.one_in(2)) options.ignore_index = lw_int(args.between(-1, 2));
    Array labels = args.integers(args.index_type(-100, INT32_MAX), rows, 0, last);
    for (std::int64_t i = 0, n = labels.size(); i < n; ++i) {
      if (classes == 0 || args.random().chance(0.2)) {
        labels.set_number(i, integer_or(options.ignore_index, -100));
      }
    }
    truth = poisoned(args, labels, options.mask, INT32_MAX);
    if (args.one_in(2)) {
      options.weights =
          args.input(reals(args, args.pick(reference::float_dtypes), {classes}, 0, 2));
    }
  } else {
    truth = floats(nullptr);
  }

  auto* result = args.result<lw_loss>();
  const auto* passed = args.pass(options);
  const auto call = [&] { return function(x, truth, result, passed); };
  check(args, call, [&](Model& model) {
    reference::LossSettings settings{.reduction = Reduction{options.reduction},
                                     .grad_scale = real_or(options.grad_scale, 1)};
    if (options.mask != nullptr) settings.mask = model.read(options.mask);
    if constexpr (has_beta) settings.beta = real_or(options.beta, 1);
    if constexpr (smooths) settings.label_smoothing = real_or(options.label_smoothing, 0);
    if constexpr (labelled) {
      settings.ignore_index = integer_or(options.ignore_index, -100);
      if (options.weights != nullptr) settings.weights = model.read(options.weights);
    }
    const Array wanted = labelled ? model.read_indices(truth) : model.read(truth);
    expect_loss(model, {kind, model.read(x), wanted, settings}, result, options.grad, options.each);
  });
}

}  // namespace

FUZZ_CALL(mse) { score(args, LossKind::mse, lw_mse); }
FUZZ_CALL(l1) { score(args, LossKind::l1, lw_l1); }
FUZZ_CALL(smooth_l1) { score(args, LossKind::smooth_l1, lw_smooth_l1); }
FUZZ_CALL(bce) { score(args, LossKind::bce, lw_bce); }
FUZZ_CALL(nll) { score(args, LossKind::nll, lw_nll); }
FUZZ_CALL(cross_entropy) { score(args, LossKind::cross_entropy, lw_cross_entropy); }

}  // namespace lanewise::fuzz
