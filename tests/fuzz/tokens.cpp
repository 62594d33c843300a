#include <algorithm>

#include "fuzz/calls.hpp"
#include "reference/masks.hpp"
#include "support/token_faults.hpp"

namespace lanewise::fuzz {
namespace {

using reference::rows_of;

Shape shape_with_rows(Arguments& args) {
  const Shape shape = args.shape(1);
  affordable(rows_of(shape));
  return shape;
}

/// Quarters from `low` to `high`, so that many tie.
Array quarters(Arguments& args, DType dtype, const Shape& shape, int low, int high) {
  Array values(dtype, affordable(shape));
  for (std::int64_t i = 0, n = values.size(); i < n; ++i) {
    values.set_number(i, static_cast<double>(args.random().between(4 * low, 4 * high)) / 4);
  }
  return values;
}

/// After a slip an array may hold any bits, and the tolerances are for numbers that f32 computes
/// with.
Array read_scores(Model& model, const lw_view* view) {
  Array values = model.read(view);
  require(reference::is_float(values.type.dtype()) && view->rank > 0, "scores are rows of floats");
  affordable(rows_of(values.shape));
  for (std::int64_t i = 0, n = values.size(); i < n; ++i) {
    if (std::isfinite(values.number(i)) && std::abs(values.number(i)) > 1e4) throw Discard();
  }
  return values;
}

const lw_mask* maybe_mask(Arguments& args, const Shape& shape) {
  return args.one_in(2) ? args.mask(args.broadcastable(shape)) : nullptr;
}

Array read_counted(Model& model, const lw_mask* mask, const Shape& shape) {
  affordable(rows_of(shape));
  return mask != nullptr ? spread(model.read(mask), shape)
                         : reference::invert({DType::boolean, shape});
}

void expect_faultless(Model& model, const lw_view* out, const Array& like, auto fault) {
  require(type_of(*out) == like.type && shape_of(*out) == like.shape, "out is like the input");
  model.expect(slot_of(*out), [=](const Array& actual) { return fault(actual).empty(); });
}

void fuzz_softmax(Arguments& args, bool logarithms, bool is_gradient) {
  const DType dtype = args.pick(reference::float_dtypes);
  const Shape shape = shape_with_rows(args);
  const std::int64_t keys = shape[shape.size() - 1];
  const auto* out = args.output(dtype, shape);
  const auto* x = args.input(quarters(args, dtype, shape, -9, 0), out);
  const auto* grad = is_gradient ? args.input(quarters(args, dtype, shape, -2, 2), out) : nullptr;
  const double scale = args.pick({1.0, 0.125, -2.0, 0.0});
  const auto reach = [&] { return args.one_in(3) ? lw_int(args.between(0, 9)) : lw_value{}; };
  const auto bound = [&] {
    if (!args.one_in(3)) return lw_value{};
    if (args.one_in(2)) return lw_int(args.position(keys));
    const std::int64_t most = std::min<std::int64_t>(keys, 1 << 30);
    return lw_array(args.input(args.integers(DType::i32, args.leading(rows_of(shape)), -2, most)));
  };
  lw_softmax_options options{.mask = maybe_mask(args, shape),
                             .scale = lw_float(scale),
                             .left = reach(),
                             .right = reach(),
                             .offset = bound(),
                             .starts = bound(),
                             .lengths = bound()};

  const auto* passed = args.pass(options);
  const auto call = [&] {
    if (!is_gradient) return (logarithms ? lw_log_softmax : lw_softmax)(x, out, passed);
    return (logarithms ? lw_log_softmax_grad : lw_softmax_grad)(x, grad, out, passed);
  };
  check(args, call, [&](Model& model) {
    const Array values = read_scores(model, x);
    const auto reach_of = [](const lw_value& given) {
      return given.kind == LW_VALUE_DEFAULT ? std::nullopt : std::optional(given.data.i);
    };
    const auto bound_of = [&](const lw_value& given) -> std::optional<Array> {
      if (given.kind == LW_VALUE_DEFAULT) return std::nullopt;
      if (given.kind != LW_VALUE_ARRAY) return reference::from_scalar(DType::i64, given.data.i);
      return spread_leading(model.read_indices(given.data.array), rows_of(values.shape));
    };
    const Array counted = reference::within_band(
        read_counted(model, options.mask, values.shape),
        {reach_of(options.left), reach_of(options.right), bound_of(options.offset),
         bound_of(options.starts), bound_of(options.lengths)});
    if (!is_gradient) {
      const auto exact = reference::softmax(values, counted, scale, logarithms);
      return expect_faultless(model, out, values,
                              [=](const Array& y) { return test::softmax_fault(y, exact); });
    }
    const Array pulls = read_scores(model, grad);
    require(pulls.type == values.type && pulls.shape == values.shape, "grad is like y");
    for (std::int64_t i = 0, n = values.size(); i < n; ++i) {
      if (!(values.number(i) <= 0) || !std::isfinite(values.number(i) + pulls.number(i)))
        throw Discard();
    }
    const auto exact = reference::softmax_grad(values, pulls, counted, scale, logarithms);
    expect_faultless(model, out, values,
                     [=](const Array& y) { return test::slopes_fault(y, exact); });
  });
}

void fuzz_extreme(Arguments& args, bool largest) {
  const Shape shape = shape_with_rows(args);
  const auto* out = args.output(DType::i64, rows_of(shape));
  const auto* x = args.input(args.numeric_type(), shape);
  lw_argmax_options options{.mask = maybe_mask(args, shape),
                            .nan = args.enumerator(LW_NAN_KEEP_FIRST)};
  const auto* passed = args.pass(options);
  const auto call = [&] { return (largest ? lw_argmax : lw_argmin)(x, out, passed); };
  check(args, call, [&](Model& model) {
    require(x->rank > 0, "there are rows");
    const Array values = model.read(x);
    const Array counted = read_counted(model, options.mask, values.shape);
    model.expect(out, reference::arg_extreme(values, counted, largest, Nan{options.nan}));
  });
}

const lw_view* token_bitmask(Arguments& args, const Shape& logits) {
  Shape shape = args.broadcastable(rows_of(logits));
  shape.push_back(
      std::max<std::int64_t>((logits[logits.size() - 1] + 31) / 32 + args.between(-1, 1), 0));
  return args.input(DType::i32, shape);
}

Array read_bitmask(Model& model, const lw_view* bitmask, const Array& counted) {
  require(bitmask->dtype == LW_I32 || bitmask->dtype == LW_U32, "a bitmask has words of 32 bits");
  affordable(merged(counted.shape, counted.shape.size() - 1, counted.shape.size(),
                    bitmask->shape[bitmask->rank - 1]));
  return reference::within_bitmask(counted, model.read(bitmask));
}

/// One of `choices`, or one for each row.
lw_value per_row(Arguments& args, const Shape& rows, DType dtype,
                 std::initializer_list<double> choices) {
  if (args.one_in(2)) return lw_float(args.blunder() ? -1 : args.pick(choices));
  Array values(dtype, affordable(args.leading(rows)));
  for (std::int64_t i = 0, n = values.size(); i < n; ++i)
    values.set_number(i, args.random().pick(choices));
  return lw_array(args.input(values));
}

/// The arguments that `truncate` and `sample` share, and what follows from them for each row.
template <class Options>
struct Sampling {
  Sampling(Arguments& args, const Array& logits, const lw_view* out) {
    const Shape rows = rows_of(logits.shape);
    x = args.input(logits, out);
    options = {.temperature = per_row(args, rows, DType::f32, {1, 0.5, 8, 0}),
               .top_k = per_row(args, rows, DType::i32, {0, 0, 1, 7, 2000}),
               .top_p = per_row(args, rows, DType::f64, {1, 0.9, 0.37, 0}),
               .min_p = per_row(args, rows, DType::f32, {0, 0, 0.1, 1}),
               .mask = maybe_mask(args, logits.shape),
               .bitmask = args.one_in(3) ? token_bitmask(args, logits.shape) : nullptr};
  }

  /// A row that allows no token must be refused, which the checker takes for a fault without a
  /// slip.
  void discard_if_refusable(const Arguments& args) const {
    if (args.slipped() || args.blundered()) return;
    Model model;
    const Array values = model.read(x);
    const Array counted = allowed(model, values.shape);
    for (std::int64_t row = 0; row < reference::product(rows_of(values.shape)); ++row) {
      if (!reference::RankedTokens(values, counted, row).is_legal()) throw Discard();
    }
  }

  Array allowed(Model& model, const Shape& shape) const {
    const Array counted = read_counted(model, options.mask, shape);
    return options.bitmask != nullptr ? read_bitmask(model, options.bitmask, counted) : counted;
  }

  static Array numbers(Model& model, const lw_value& given, const Shape& rows) {
    return spread_leading(given.kind == LW_VALUE_ARRAY
                              ? model.read(given.data.array)
                              : reference::from_scalar(DType::f64, given.data.f),
                          rows);
  }

  /// Returns a function that gives the first fault that `judge(filtered, row)` finds.
  auto rows(Model& model, const Array& values) const {
    const Shape shape = rows_of(values.shape);
    const Array counted = allowed(model, values.shape);
    const std::array given{
        numbers(model, options.temperature, shape), numbers(model, options.top_k, shape),
        numbers(model, options.top_p, shape), numbers(model, options.min_p, shape)};
    return [=](auto judge) {
      std::string fault;
      for (std::int64_t row = 0; row < reference::product(shape) && fault.empty(); ++row) {
        const reference::RankedTokens tokens(values, counted, row);
        require(tokens.is_legal(), "each row allows a token, and no NaN or +inf");
        const auto option = [&](int i) { return static_cast<double>(given[i].number(row)); };
        fault = judge(test::FilteredRow(tokens, {option(0), option(1), option(2), option(3)},
                                        values.type.dtype()),
                      row);
      }
      return fault;
    };
  }

  const lw_view* x;
  Options options;
};

}  // namespace

FUZZ_CALL(softmax) { fuzz_softmax(args, false, false); }
FUZZ_CALL(log_softmax) { fuzz_softmax(args, true, false); }
FUZZ_CALL(softmax_grad) { fuzz_softmax(args, false, true); }
FUZZ_CALL(log_softmax_grad) { fuzz_softmax(args, true, true); }
FUZZ_CALL(argmax) { fuzz_extreme(args, true); }
FUZZ_CALL(argmin) { fuzz_extreme(args, false); }

FUZZ_CALL(top_k) {
  const ElementType type = args.numeric_type();
  const Shape shape = shape_with_rows(args);
  const int last = shape.size() - 1;
  const std::int64_t k = args.between(0, std::min<std::int64_t>(shape[last], 200));
  const auto* values = args.output(type, merged(shape, last, last + 1, k));
  const auto* indices = args.output(DType::i64, merged(shape, last, last + 1, k));
  const auto* x = args.input(type, shape);
  lw_top_k_options options{.mask = maybe_mask(args, shape), .smallest = args.one_in(2)};
  const auto* passed = args.pass(options);
  const auto call = [&] { return lw_top_k(x, k, values, indices, passed); };
  check(args, call, [&](Model& model) {
    require(x->rank > 0 && k <= x->shape[x->rank - 1], "a row has k entries");
    const Array entries = model.read(x);
    const reference::Best best = reference::top_k(
        entries, read_counted(model, options.mask, entries.shape), k, !options.smallest);
    model.expect(values, best.values);
    model.expect(indices, best.indices);
  });
}

FUZZ_CALL(apply_token_mask) {
  const Shape shape = shape_with_rows(args);
  const auto* logits = args.output(args.pick(reference::float_dtypes), shape);
  const auto* bitmask = token_bitmask(args, shape);
  lw_token_mask_options options{};
  if (shape.size() == 2 && shape[0] > 0 && args.one_in(2)) {
    options.rows = args.input(
        args.integers(args.index_type(0, shape[0]), {args.between(0, 5)}, 0, shape[0] - 1));
  }
  const auto* passed = args.pass(options);
  const auto call = [&] { return lw_apply_token_mask(logits, bitmask, passed); };
  check(args, call, [&](Model& model) {
    Array expected = model.read(logits);
    require(reference::is_float(expected.type.dtype()) && logits->rank > 0,
            "logits are rows of floats");
    // After a slip, listed rows may come from a bitmask of another height.
    if (options.rows != nullptr && args.slipped()) throw Discard();
    const Array allowed =
        read_bitmask(model, bitmask, read_counted(model, nullptr, expected.shape));
    std::vector<bool> is_treated(reference::product(rows_of(expected.shape)),
                                 options.rows == nullptr);
    if (options.rows != nullptr) {
      const Array rows = model.read_indices(options.rows);
      for (std::int64_t i = 0; i < rows.size(); ++i)
        is_treated[static_cast<std::size_t>(rows.number(i))] = true;
    }
    for (std::int64_t i = 0, n = expected.size(); i < n; ++i) {
      if (allowed.is_set(i) || !is_treated[i / logits->shape[logits->rank - 1]]) continue;
      expected.set_number(i, -std::numeric_limits<double>::infinity());
    }
    model.expect(logits, expected);
  });
}

FUZZ_CALL(truncate) {
  const DType dtype = args.pick(reference::float_dtypes);
  const Shape shape = shape_with_rows(args);
  const auto* out = args.output(dtype, shape);
  Sampling<lw_truncate_options> given(args, quarters(args, dtype, shape, -6, 6), out);
  const auto* passed = args.pass(given.options);
  given.discard_if_refusable(args);
  const auto call = [&] { return lw_truncate(given.x, out, passed); };
  check(args, call, [&](Model& model) {
    const Array values = read_scores(model, given.x);
    expect_faultless(model, out, values,
                     [first_fault = given.rows(model, values)](const Array& kept) {
                       return first_fault([&](const test::FilteredRow& filtered, std::int64_t row) {
                         return filtered.truncation_fault(kept, row);
                       });
                     });
  });
}

FUZZ_CALL(sample) {
  const DType dtype = args.pick(reference::float_dtypes);
  const Shape shape = shape_with_rows(args);
  const auto* tokens = args.output(DType::i64, rows_of(shape));
  Sampling<lw_sample_options> given(args, quarters(args, dtype, shape, -6, 6), nullptr);
  const lw_value uniform = per_row(args, rows_of(shape), DType::f32, {0, 0.3, 0.77, 1 - 0x1p-24});
  const auto* passed = args.pass(given.options);
  given.discard_if_refusable(args);
  const auto call = [&] { return lw_sample(given.x, uniform, tokens, passed); };
  check(args, call, [&](Model& model) {
    const Array values = read_scores(model, given.x);
    const Array numbers = given.numbers(model, uniform, rows_of(values.shape));
    const auto fault = [numbers, first_fault = given.rows(model, values)](const Array& drawn) {
      return first_fault([&](const test::FilteredRow& filtered, std::int64_t row) {
        return filtered.draw_fault(static_cast<double>(numbers.number(row)),
                                   static_cast<std::int64_t>(drawn.number(row)), nullptr);
      });
    };
    expect_faultless(model, tokens, {DType::i64, numbers.shape}, fault);
  });
}

}  // namespace lanewise::fuzz
