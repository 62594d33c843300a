#include "reference/select.hpp"

#include <algorithm>

#include "fuzz/calls.hpp"
#include "reference/masks.hpp"

namespace lanewise::fuzz {
namespace {

/// How many entries of `shape` the mask selects; 0 if some choice has spoiled it.
std::int64_t selected(const Arguments& args, const lw_mask* mask, const Shape& shape) {
  try {
    return args.blundered() ? 0 : reference::count(spread(Model().read(mask), shape));
  } catch (const Finding&) {
    return 0;
  }
}

/// A length for an output that gets `count` of `all` entries.
std::int64_t room(Arguments& args, std::int64_t count, std::int64_t all) {
  return args.pick({count, all, args.between(count, all + 2)});
}

/// A mask over axes [first, last) of a shape, or with no axis one that broadcasts to all of it.
struct Selection {
  Selection(Arguments& args, const Shape& shape) : last(shape.size()) {
    if (!shape.empty() && args.one_in(2)) {
      first = static_cast<int>(args.between(0, shape.size() - 1));
      last = static_cast<int>(args.between(first + 1, shape.size()));
      axis = lw_int(args.axis(first, shape.size()));
    }
    covered = part(shape, first, last);
    mask = args.mask(axis.kind == LW_VALUE_DEFAULT ? args.broadcastable(shape) : covered);
    count = selected(args, mask, covered);
  }

  int first = 0;
  int last;
  lw_value axis{};
  Shape covered;
  const lw_mask* mask;
  std::int64_t count;
};

/// The mask, with the extents that it covers in `shape`, and the first of those axes.
std::pair<Array, int> cover(Model& model, const lw_mask* mask, const lw_value& axis,
                            const Shape& shape) {
  const Array flags = model.read(mask);
  if (axis.kind == LW_VALUE_DEFAULT) return {spread(flags, shape), 0};
  const int first = resolve(axis.data.i, shape.size());
  require(part(shape, first, first + flags.shape.size()) == flags.shape, "the mask covers axes");
  return {flags, first};
}

const lw_view* packed_output(Arguments& args, const lw_view* x, ElementType type,
                             const Shape& shape) {
  const lw_mask* front = args.one_in(3) ? args.front_of(slot_of(*x), shape) : nullptr;
  return front != nullptr ? &front->view : args.output(type, shape);
}

}  // namespace

FUZZ_CALL(count) {
  const auto* mask = args.mask(args.shape());
  auto* total = args.result<std::int64_t>();
  const auto* options = args.options();
  const auto call = [&] { return lw_count(mask, total, options); };
  check(args, call,
        [&](Model& model) { model.expect_count(total, reference::count(model.read(mask))); });
}

FUZZ_CALL(nonzero) {
  const Shape shape = args.shape();
  const auto* mask = args.mask(shape);
  const auto length = room(args, selected(args, mask, shape), reference::product(shape));
  const auto* out = args.output(args.pick({DType::i64, DType::u32}), {length});
  auto* total = args.result<std::int64_t>();
  const auto* options = args.options();
  const auto call = [&] { return lw_nonzero(mask, out, total, options); };
  check(args, call, [&](Model& model) {
    const DType dtype = out->dtype == LW_U32 ? DType::u32 : DType::i64;
    model.expect_front(out, reference::nonzero(model.read(mask), dtype), 0, total);
  });
}

FUZZ_CALL(compress) {
  const ElementType type = args.any_type();
  const Shape shape = args.shape();
  const auto* x = args.input(type, shape);
  const Selection by(args, shape);
  const auto length = room(args, by.count, reference::product(by.covered));
  const auto* out = packed_output(args, x, type, merged(shape, by.first, by.last, length));
  auto* total = args.result<std::int64_t>();
  lw_compress_options options{.axis = by.axis};
  const auto* passed = args.pass(options);
  const auto call = [&] { return lw_compress(x, by.mask, out, total, passed); };
  check(args, call, [&](Model& model) {
    const Array values = model.read(x);
    const auto [flags, axis] = cover(model, by.mask, options.axis, values.shape);
    model.allow_packing(slot_of(*x), slot_of(*out));
    model.expect_front(out, reference::compress(values, flags, axis), axis, total);
  });
}

FUZZ_CALL(compress_bits) {
  const Shape shape{args.between(0, 2000)};
  const auto* x = args.mask(LW_BIT, shape);
  const auto* mask = args.mask(args.broadcastable(shape));
  const Shape length{room(args, selected(args, mask, shape), shape[0])};
  const auto* out = args.one_in(3) ? args.front_of(*x, length) : nullptr;
  if (out == nullptr) out = args.mask_output(LW_BIT, length);
  auto* total = args.result<std::int64_t>();
  const auto* options = args.options();
  const auto call = [&] { return lw_compress_bits(x, mask, out, total, options); };
  check(args, call, [&](Model& model) {
    const Array bits = model.read(x);
    const Array kept = reference::compress(bits, spread(model.read(mask), bits.shape));
    Array expected = load(*out);
    require(out->view.rank == 1 && kept.size() <= expected.size(), "the output is long enough");
    std::copy(kept.bytes.begin(), kept.bytes.end(), expected.bytes.begin());
    model.allow_packing(*x, *out);
    model.expect(out, expected);
    model.expect_count(total, kept.size());
  });
}

FUZZ_CALL(compress_if) {
  const DType dtype = args.pick(reference::numeric_dtypes);
  const auto* x = args.input(dtype, args.shape());
  const auto op = args.enumerator(LW_NOT_EQUAL);
  const lw_value value = args.number(test::random_threshold(dtype, args.random()));
  const auto keep = [&](const Array& values) {
    return reference::compress(values, reference::compare(values, Compare{op}, scalar_of(value)));
  };
  const bool readable = !args.blundered() && x->dtype != LW_OPAQUE;
  const Array given = readable ? load(slot_of(*x)) : Array(dtype, {0});
  const auto* out = packed_output(args, x, dtype, {room(args, keep(given).size(), given.size())});
  auto* total = args.result<std::int64_t>();
  const auto* options = args.options();
  const auto call = [&] { return lw_compress_if(x, op, value, out, total, options); };
  check(args, call, [&](Model& model) {
    require(readable, "only numbers compare");
    const Array expected = keep(model.read(x));
    model.allow_packing(slot_of(*x), slot_of(*out));
    model.expect_front(out, expected, 0, total);
  });
}

FUZZ_CALL(expand) {
  const ElementType type = args.any_type();
  const Shape shape = args.shape();
  const auto* out = args.output(type, shape);
  const Selection by(args, shape);
  const auto* values = args.input(type, merged(shape, by.first, by.last, by.count));
  lw_expand_options options{.axis = by.axis};
  if (args.one_in(2)) options.fill = args.fill(type);
  const auto* passed = args.pass(options);
  const auto call = [&] { return lw_expand(values, by.mask, out, passed); };
  check(args, call, [&](Model& model) {
    const Shape full = shape_of(*out);
    const Array given = model.read(values);
    const auto [flags, axis] = cover(model, by.mask, options.axis, full);
    require(given.shape == merged(full, axis, axis + flags.shape.size(), reference::count(flags)),
            "there is one value for each set entry");
    const lw_value fill = options.fill.kind == LW_VALUE_DEFAULT ? lw_int(0) : options.fill;
    const Array filled = spread(model.read_fill(fill, given.type), full);
    model.expect(out, reference::masked_copy(given, flags, filled, axis));
  });
}

FUZZ_CALL(masked_copy) {
  const ElementType type = args.any_type();
  const Shape shape = args.shape();
  const auto* dst = args.output(type, shape);
  const auto* mask = args.mask(args.broadcastable(shape));
  const std::int64_t needed = selected(args, mask, shape);
  const auto* values =
      args.input(type, args.pick({Shape{needed}, Shape{needed / 3 + 1, 3}, shape}));
  const auto* options = args.options();
  const auto call = [&] { return lw_masked_copy(values, mask, dst, options); };
  check(args, call, [&](Model& model) {
    const Array given = model.read(values), before = load(slot_of(*dst));
    const Array flags = spread(model.read(mask), before.shape);
    require(given.type == before.type, "arrays share one dtype");
    require(given.size() >= reference::count(flags), "there are enough values");
    model.expect(dst, reference::masked_copy(given, flags, before));
  });
}

}  // namespace lanewise::fuzz
