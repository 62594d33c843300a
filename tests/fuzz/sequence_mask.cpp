#include "reference/sequence_mask.hpp"

#include <algorithm>
#include <optional>

#include "fuzz/calls.hpp"

namespace lanewise::fuzz {
namespace {

/// Lengths, centres or offsets for rows of `columns` entries.
const lw_view* positions(Arguments& args, const Shape& shape, std::int64_t columns) {
  const std::int64_t low = args.pick({-2, 0});
  const std::int64_t high = std::min<std::int64_t>(columns, 1 << 30) + 2;
  const DType dtype = args.index_type(low, high);
  Array values = args.integers(dtype, shape, low, high);
  const std::int64_t far = args.position(columns);
  if (values.size() > 0 && reference::fits(dtype, far)) {
    values.set_number(args.between(0, values.size() - 1), far);
  }
  return args.input(values);
}

Array read_fill(Model& model, const lw_value& fill, const lw_view* out) {
  const ElementType type = type_of(*out);
  return fill.kind == LW_VALUE_DEFAULT ? reference::lowest(type) : model.read_fill(fill, type);
}

std::optional<int> optional_axis(const lw_value& axis, int rank) {
  if (axis.kind == LW_VALUE_DEFAULT) return std::nullopt;
  return resolve(axis.data.i, rank);
}

std::optional<std::int64_t> read_reach(const lw_value& reach) {
  if (reach.kind == LW_VALUE_DEFAULT) return std::nullopt;
  require(reach.data.i >= 0, "left and right are not negative");
  return reach.data.i;
}

std::optional<Array> read_bound(Model& model, const lw_value& bound, const Shape& rows) {
  if (bound.kind == LW_VALUE_DEFAULT) return std::nullopt;
  if (bound.kind != LW_VALUE_ARRAY) return reference::from_scalar(DType::i64, bound.data.i);
  return spread_leading(model.read_indices(bound.data.array), rows);
}

}  // namespace

FUZZ_CALL(sequence_mask) {
  const ElementType type = args.any_type();
  const Shape shape = args.shape(1);
  const int rank = shape.size();
  const auto* out = args.output(type, shape);
  const auto* x = args.input(type, shape, out);
  const auto mode = args.enumerator(LW_LOWERDIAG);

  lw_sequence_mask_options options{};
  const auto axis = static_cast<int>(args.between(0, rank - 1));
  if (axis != 1 || args.one_in(2)) options.axis = lw_int(args.axis(axis, rank));
  const auto batch = static_cast<int>(args.between(-1, axis - 1));
  if (batch >= 0) options.batch = lw_int(args.axis(batch, rank));
  int repeat = rank;
  if ((mode == LW_SEQUENCE && batch < 0 && args.one_in(2)) || args.slip()) {
    repeat = static_cast<int>(args.between(axis, rank - 1));
    options.repeat_from_axis = lw_int(args.axis(repeat, rank));
  }
  const std::int64_t columns = reference::product(shape, axis, repeat);
  if (mode <= LW_WINDOW && !args.slip()) {
    const Shape rows = part(shape, batch + 1, axis);
    options.positions =
        positions(args, args.pick({rows, Shape{reference::product(rows)}}), columns);
  }
  if (args.one_in(2)) options.radius = lw_int(args.position(columns));
  if (args.one_in(2)) options.fill = args.fill(type);

  const auto* passed = args.pass(options);
  const auto call = [&] { return lw_sequence_mask(x, mode, out, passed); };
  check(args, call, [&](Model& model) {
    const Array values = model.read(x);
    reference::SequenceRule rule{
        .mode = SequenceMode{mode},
        .axis = resolve(integer_or(options.axis, 1), x->rank),
        .batch = optional_axis(options.batch, x->rank),
        .repeat_from_axis = optional_axis(options.repeat_from_axis, x->rank),
        .radius = integer_or(options.radius, 10)};
    const int first_row_axis = rule.batch.value_or(-1) + 1;
    require(first_row_axis <= rule.axis, "batch comes before axis");
    require(!rule.repeat_from_axis ||
                (*rule.repeat_from_axis >= rule.axis && !rule.batch && mode == LW_SEQUENCE),
            "repeat_from_axis follows axis, in mode sequence and without batch");
    if (mode <= LW_WINDOW) {
      rule.positions = model.read_indices(options.positions);
      require(rule.positions->size() == reference::product(values.shape, first_row_axis, rule.axis),
              "there is one position for each row");
    }
    model.expect(out, reference::sequence_mask(values, rule, read_fill(model, options.fill, out)));
  });
}

FUZZ_CALL(band_mask) {
  const ElementType type = args.any_type();
  const Shape shape = args.shape(2);
  const Shape rows = part(shape, 0, shape.size() - 1);
  const std::int64_t keys = shape[rows.size()];
  const auto* out = args.output(type, shape);
  const auto* x = args.input(type, args.broadcastable(shape), out);
  const auto reach = [&] {
    const std::int64_t steps = args.position(keys);
    return args.one_in(2) && (steps >= 0 || args.slip()) ? lw_int(steps) : lw_value{};
  };
  const auto bound = [&] {
    if (args.one_in(2)) return lw_value{};
    if (args.one_in(2)) return lw_int(args.position(keys));
    return lw_array(positions(args, args.leading(rows), keys));
  };
  lw_band_mask_options options{
      .left = reach(), .right = reach(), .offset = bound(), .starts = bound(), .lengths = bound()};
  if (args.one_in(2)) options.fill = args.fill(type);

  const auto* passed = args.pass(options);
  const auto call = [&] { return lw_band_mask(x, out, passed); };
  check(args, call, [&](Model& model) {
    require(out->rank >= 2, "there are queries and keys");
    const Shape leading = affordable(part(shape_of(*out), 0, out->rank - 1));
    const reference::BandRule rule{read_reach(options.left), read_reach(options.right),
                                   read_bound(model, options.offset, leading),
                                   read_bound(model, options.starts, leading),
                                   read_bound(model, options.lengths, leading)};
    const Array values = model.read(x, out);
    model.expect(out, reference::band_mask(values, rule, read_fill(model, options.fill, out)));
  });
}

}  // namespace lanewise::fuzz
