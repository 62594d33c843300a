#include <vector>

#include "fuzz/calls.hpp"
#include "reference/minmax.hpp"

namespace lanewise::fuzz {
namespace {

std::vector<lw_value> input_list(Arguments& args, ElementType type, const Shape& shape,
                                 const lw_view* out) {
  std::vector<lw_value> inputs(args.between(1, args.one_in(4) ? 10 : 3));
  for (auto& input : inputs) input = args.operand(type, shape, out);
  return inputs;
}

std::vector<Array> read_all(Model& model, const std::vector<lw_value>& inputs, const lw_view* out) {
  std::vector<Array> arrays;
  arrays.reserve(inputs.size());
  for (const auto& input : inputs) arrays.push_back(model.read(input, out));
  return arrays;
}

}  // namespace

FUZZ_CALL(masked_extreme) {
  const ElementType type = args.ordered_type();
  const Shape shape = args.shape();
  const auto* out = args.output(type, shape);
  const auto inputs = input_list(args, type, shape, out);
  std::vector<lw_mask> masks(inputs.size());
  for (auto& mask : masks) mask = *args.mask(args.broadcastable(shape));
  lw_minmax_options options{.nan = args.enumerator(LW_NAN_KEEP_FIRST),
                            .masks = masks.data(),
                            .fill = args.number(test::random_fill(type, args.random()))};
  if (args.one_in(2)) options.winner = args.output(args.index_type(0, 10), shape);
  const auto* passed = args.pass(options);
  const bool least = args.one_in(2);
  const auto call = [&] {
    return (least ? lw_minimum : lw_maximum)(inputs.data(), inputs.size(), out, passed);
  };
  check(args, call, [&](Model& model) {
    std::vector<Array> flags;
    flags.reserve(masks.size());
    for (const auto& mask : masks) flags.push_back(spread(model.read(&mask), shape_of(*out)));
    const DType winner = options.winner != nullptr ? type_of(*options.winner).dtype() : DType::i32;
    const auto expected = reference::masked_extreme(least, read_all(model, inputs, out), flags,
                                                    model.read_fill(options.fill, type_of(*out)),
                                                    Nan{options.nan}, winner);
    model.expect(out, expected.values);
    if (options.winner != nullptr) model.expect(options.winner, expected.winner);
  });
}

FUZZ_CALL(choose) {
  const ElementType type = args.any_type();
  const Shape shape = args.shape();
  const auto* out = args.output(type, shape);
  const auto inputs = input_list(args, type, shape, out);
  const auto last = std::ssize(inputs) - 1;
  const auto* winner =
      args.input(args.integers(args.index_type(0, last), args.broadcastable(shape), 0, last));
  const auto* options = args.options();
  const auto call = [&] { return lw_choose(winner, inputs.data(), inputs.size(), out, options); };
  check(args, call, [&](Model& model) {
    const Array winners = model.read_indices(winner);
    for (std::int64_t i = 0; i < winners.size(); ++i) {
      require(winners.number(i) >= 0 && winners.number(i) <= last, "a winner names an input");
    }
    model.expect(out,
                 reference::choose(spread(winners, shape_of(*out)), read_all(model, inputs, out)));
  });
}

}  // namespace lanewise::fuzz
