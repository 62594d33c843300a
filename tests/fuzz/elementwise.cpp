#include <algorithm>
#include <cmath>
#include <vector>

#include "fuzz/calls.hpp"
#include "reference/masks.hpp"
#include "reference/minmax.hpp"
#include "reference/select.hpp"

namespace lanewise::fuzz {
namespace {

/// Whether an input is a scalar beyond the far end of an integer dtype.
bool never_wins(const lw_value& input, DType dtype, bool is_minimum) {
  if (input.kind == LW_VALUE_ARRAY) return false;
  const reference::Number value = reference::to_number(scalar_of(input));
  if (is_minimum) return value > 0 && !reference::fits(dtype, std::ceil(value));
  return value < 0 && !reference::fits(dtype, std::floor(value));
}

template <class Reference>
void extreme(Arguments& args, decltype(lw_minimum)* function, Reference plain) {
  const ElementType type = args.ordered_type();
  const bool many = args.one_in(32);
  const Shape shape = many ? Shape{args.between(0, 70)} : args.shape();
  const auto* out = args.output(type, shape);
  // A long list repeats a few arguments, or some choice would always go astray.
  std::vector<lw_value> inputs(args.between(args.slip() ? 0 : 1, args.one_in(4) ? 18 : 4));
  for (auto& input : inputs) input = args.operand(type, shape, out);
  if (many && !inputs.empty()) inputs.insert(inputs.begin(), args.between(230, 270), inputs[0]);

  lw_minmax_options options{.nan = args.enumerator(LW_NAN_KEEP_FIRST)};
  const std::int64_t last = std::ssize(inputs) - 1;
  if (args.one_in(2))
    options.winner = args.output(args.index_type(0, args.slip() ? 0 : last), shape);
  const auto* passed = args.pass(options);
  const auto call = [&] { return function(inputs.data(), inputs.size(), out, passed); };
  check(args, call, [&](Model& model) {
    require(!inputs.empty() && out->dtype != LW_OPAQUE, "there are inputs, and they are numbers");
    const DType dtype = type_of(*out).dtype();
    std::vector<Array> arrays;
    std::vector<std::int64_t> numbers;
    for (std::int64_t k = 0; k <= last; ++k) {
      if ((dtype <= DType::u64 || (dtype == DType::time64 && options.nan == LW_NAN_PROPAGATE)) &&
          never_wins(inputs[k], dtype, function == lw_minimum))
        continue;
      arrays.push_back(model.read(inputs[k], out));
      numbers.push_back(k);
    }
    require(!arrays.empty(), "some input can win");
    const DType winner = options.winner != nullptr ? type_of(*options.winner).dtype() : DType::i32;
    require(options.winner == nullptr ||
                (holds_integers(*options.winner) && reference::fits(winner, last)),
            "every winner fits");
    auto expected = plain(arrays, Nan{options.nan}, winner);
    for (std::int64_t i = 0; i < expected.winner.size(); ++i) {
      expected.winner.set_number(i, numbers[static_cast<std::size_t>(expected.winner.number(i))]);
    }
    model.expect(out, expected.values);
    if (options.winner != nullptr) model.expect(options.winner, expected.winner);
  });
}

Array read_as(Model& model, const lw_mask* mask, const lw_view& like) {
  return spread(model.read(mask), shape_of(like));
}

}  // namespace

FUZZ_CALL(compare) {
  const ElementType type = args.ordered_type();
  const Shape shape = args.shape();
  const auto* out = args.mask_output(args.mask_dtype(), shape);
  const auto* a = args.input(type, args.broadcastable(shape), &out->view);
  const lw_value b = args.one_in(2) || type.dtype() == DType::opaque
                         ? args.operand(type, shape, &out->view)
                         : args.number(test::random_threshold(type.dtype(), args.random()));
  const auto op = args.enumerator(LW_NOT_EQUAL);
  const auto* options = args.options();
  const auto call = [&] { return lw_compare(a, op, b, out, options); };
  check(args, call, [&](Model& model) {
    require(a->dtype != LW_OPAQUE, "only numbers compare");
    const Array left = spread(model.read(a), shape_of(out->view));
    if (b.kind != LW_VALUE_ARRAY) {
      return model.expect(out, reference::compare(left, Compare{op}, scalar_of(b)));
    }
    const Array right = spread(model.read(b.data.array), left.shape);
    require(left.type == right.type, "arrays share one dtype");
    model.expect(out, reference::compare(left, Compare{op}, right));
  });
}

FUZZ_CALL(combine) {
  const Shape shape = args.shape();
  const auto* out = args.mask_output(args.mask_dtype(), shape);
  const auto* a = args.mask(args.broadcastable(shape), out);
  const auto* b = args.mask(args.broadcastable(shape), out);
  const auto op = args.enumerator(LW_XOR);
  const auto* options = args.options();
  const auto call = [&] { return lw_combine(a, op, b, out, options); };
  check(args, call, [&](Model& model) {
    model.expect(out, reference::combine(read_as(model, a, out->view), Combine{op},
                                         read_as(model, b, out->view)));
  });
}

FUZZ_CALL(pack) {
  const Shape shape = args.shape();
  const auto* out = args.mask_output(args.blunder() ? LW_U8 : LW_BIT, shape);
  const auto* mask = args.mask(args.broadcastable(shape), out);
  const auto* options = args.options();
  const auto call = [&] { return lw_pack(mask, out, options); };
  check(args, call, [&](Model& model) { model.expect(out, read_as(model, mask, out->view)); });
}

FUZZ_CALL(unpack) {
  const Shape shape = args.shape();
  const auto* out = args.mask_output(args.blunder() ? LW_BIT : args.pick({LW_BOOL, LW_U8}), shape);
  const auto* mask = args.mask(args.broadcastable(shape), out);
  const auto* options = args.options();
  const auto call = [&] { return lw_unpack(mask, &out->view, options); };
  check(args, call, [&](Model& model) { model.expect(out, read_as(model, mask, out->view)); });
}

FUZZ_CALL(minimum) { extreme(args, lw_minimum, reference::minimum); }
FUZZ_CALL(maximum) { extreme(args, lw_maximum, reference::maximum); }

FUZZ_CALL(route) {
  const ElementType type = args.any_type();
  const Shape shape = args.shape();
  std::vector<lw_view> outs(args.between(1, args.one_in(4) ? 18 : 4));
  for (auto& out : outs) out = *args.output(type, shape);
  const auto last = std::ssize(outs) - 1;
  const auto* grad = args.input(type, args.broadcastable(shape), &outs[args.between(0, last)]);
  const auto* winner = args.input(args.integers(args.index_type(0, last), shape, 0, last));
  const auto* options = args.options();
  const auto call = [&] { return lw_route(winner, grad, outs.data(), outs.size(), options); };
  check(args, call, [&](Model& model) {
    const Array winners = model.read_indices(winner);
    for (std::int64_t i = 0; i < winners.size(); ++i) {
      require(winners.number(i) >= 0 && winners.number(i) <= last, "a winner names an output");
    }
    const auto expected = reference::route(winners, spread(model.read(grad), winners.shape),
                                           static_cast<int>(outs.size()));
    for (std::size_t k = 0; k < outs.size(); ++k) model.expect(&outs[k], expected[k]);
  });
}

FUZZ_CALL(where) {
  const ElementType type = args.any_type();
  const Shape shape = args.shape();
  const auto* out = args.output(type, shape);
  const lw_value a = args.operand(type, shape, out);
  const lw_value b = args.operand(type, shape, out);
  const Slot as_mask = slot_of(*out);
  const auto* mask = args.mask(args.broadcastable(shape), type == DType::u8 ? &as_mask : nullptr);
  const auto* options = args.options();
  const auto call = [&] { return lw_where(mask, a, b, out, options); };
  check(args, call, [&](Model& model) {
    model.expect(
        out, reference::where(read_as(model, mask, *out), model.read(a, out), model.read(b, out)));
  });
}

FUZZ_CALL(masked_fill) {
  const ElementType type = args.any_type();
  const Shape shape = args.shape();
  const auto* out = args.output(type, shape);
  const auto* x = args.input(type, args.broadcastable(shape), out);
  const auto* mask = args.mask(args.broadcastable(shape));
  const lw_value value = args.fill(type);
  const auto* options = args.options();
  const auto call = [&] { return lw_masked_fill(x, mask, value, out, options); };
  check(args, call, [&](Model& model) {
    const Array fill = spread(model.read_fill(value, type_of(*out)), shape_of(*out));
    model.expect(out, reference::where(read_as(model, mask, *out), fill, model.read(x, out)));
  });
}

}  // namespace lanewise::fuzz
