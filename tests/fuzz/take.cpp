#include "reference/take.hpp"

#include "fuzz/calls.hpp"
#include "reference/masks.hpp"
#include "reference/select.hpp"
#include "support/strings.hpp"

namespace lanewise::fuzz {
namespace {

const lw_view* indices_below(Arguments& args, const Shape& shape, std::int64_t extent) {
  const DType dtype = args.pick({DType::i32, DType::i64, DType::u32, DType::u64});
  const std::int64_t highest = args.slip() ? extent : std::max<std::int64_t>(extent - 1, 0);
  return args.input(args.integers(dtype, extent > 0 ? shape : Shape{0}, 0, highest));
}

Array read_below(Model& model, const lw_view* view, std::int64_t extent) {
  Array indices = model.read_indices(view);
  require(indices.type.size() >= 4, "indices have 32 or 64 bits");
  for (std::int64_t k = 0; k < indices.size(); ++k)
    require(indices.number(k) >= 0 && indices.number(k) < extent, "an index is in range");
  return indices;
}

/// Offsets and bytes have to be contiguous, so they lie in buffers of their own.
lw_view contiguous(std::deque<Array>& owner, const Array& values) {
  const Array& copy = owner.emplace_back(values);
  return {copy.bytes.data(), to_c(copy.type.dtype()), 1, {copy.size()}};
}

/// `call(x, out, size)` selects the `rows(model)` of `count` values. Offsets may be spoiled, and
/// are then refused, or else not among those that the call reads.
void check_ragged(Arguments& args, std::int64_t count, auto call, auto rows) {
  reference::Strings strings =
      test::random_strings(args.pick({DType::i32, DType::i64}), count, args.random());
  if (args.slip()) strings.offsets.set_number(args.between(0, count), args.between(-9, 9999));
  std::deque<Array> owner;
  const lw_ragged x{contiguous(owner, strings.offsets), contiguous(owner, strings.bytes)};
  auto* const size = args.result<lw_ragged_size>();
  const auto measure = [&] { return call(&x, nullptr, size); };
  check(args, measure, [&](Model& model) {
    const Array indices = rows(model);
    for (std::int64_t k = 0; k < indices.size(); ++k) {
      const auto i = static_cast<std::int64_t>(indices.number(k));
      require(strings.offset(i) >= 0 && strings.offset(i) <= strings.offset(i + 1) &&
                  strings.offset(i + 1) <= strings.bytes.size(),
              "a value lies inside the bytes");
    }
    const reference::Strings kept = reference::take(strings, indices);
    model.expect_result(size, [n = kept.count(), bytes = kept.bytes.size()](lw_ragged_size got) {
      return got.count == n && got.bytes == bytes;
    });
    const lw_ragged out{contiguous(owner, {kept.offsets.type, kept.offsets.shape}),
                        contiguous(owner, {DType::u8, kept.bytes.shape})};
    lw_ragged_size again{};
    require(call(&x, &out, &again) == LW_OK && owner[2] == kept.offsets && owner[3] == kept.bytes,
            "an output of that size gets the values");
  });
}

}  // namespace

FUZZ_CALL(take) {
  const ElementType type = args.any_type();
  const Shape whole = args.shape();
  const auto* x = args.input(type, whole);
  const bool has_axis = !whole.empty() && args.one_in(2);
  const auto axis = static_cast<int>(has_axis ? args.between(0, whole.size() - 1) : 0);
  const std::int64_t extent = has_axis ? whole[axis] : reference::product(whole);
  const Shape count = extent == 0 ? Shape{0} : has_axis ? Shape{args.between(0, 40)} : args.shape();
  const auto* indices = indices_below(args, count, extent);
  const auto* out = args.output(type, has_axis ? merged(whole, axis, axis + 1, count[0]) : count);
  lw_take_options options{.axis = has_axis ? lw_int(args.axis(axis, whole.size())) : lw_value{}};
  const auto* passed = args.pass(options);
  const auto call = [&] { return lw_take(x, indices, out, passed); };
  check(args, call, [&](Model& model) {
    const Array values = model.read(x);
    if (!has_axis)
      return model.expect(out, reference::take(values, read_below(model, indices, values.size())));
    const int along = resolve(options.axis.data.i, values.shape.size());
    const Array rows = read_below(model, indices, values.shape[along]);
    model.expect(out, reference::take(values, rows, along));
  });
}

FUZZ_CALL(take_bits) {
  const std::int64_t extent = args.between(1, 2000);
  const auto* x = args.mask(LW_BIT, {extent});
  const Shape shape = args.shape();
  const auto* indices = indices_below(args, shape, extent);
  const auto* out = args.mask_output(LW_BIT, shape);
  const auto* options = args.options();
  const auto call = [&] { return lw_take_bits(x, indices, out, options); };
  check(args, call, [&](Model& model) {
    const Array bits = model.read(x);
    model.expect(out, reference::take(bits, read_below(model, indices, bits.size())));
  });
}

FUZZ_CALL(expand_bits) {
  const Array flags = args.flags(args.shape());
  const lw_view* const bytes = args.whole_input(flags);
  const lw_mask mask{bytes != nullptr ? *bytes : lw_view{}};
  const auto* values = args.mask(LW_BIT, {reference::count(flags)});
  const auto* out = args.mask_output(LW_BIT, flags.shape);
  const bool fill = args.one_in(2);
  const auto* options = args.options();
  const auto call = [&] { return lw_expand_bits(values, &mask, fill, out, options); };
  check(args, call, [&](Model& model) {
    const Array clear(DType::boolean, shape_of(out->view));
    const Array selects = spread(model.read(&mask), clear.shape);
    const Array bits = model.read(values);
    require(bits.shape == Shape{reference::count(selects)}, "there is a bit for each set entry");
    model.expect(out,
                 reference::masked_copy(bits, selects, fill ? reference::invert(clear) : clear));
  });
}

FUZZ_CALL(where_bits) {
  const Shape shape = args.shape();
  const auto* out = args.mask_output(LW_BIT, shape);
  const auto* mask = args.mask(args.broadcastable(shape));
  const auto* a = args.mask(LW_BIT, args.broadcastable(shape), out);
  const auto* b = args.mask(LW_BIT, args.broadcastable(shape), out);
  const auto* options = args.options();
  const auto call = [&] { return lw_where_bits(mask, a, b, out, options); };
  check(args, call, [&](Model& model) {
    const auto read = [&](const lw_mask* x) { return spread(model.read(x), shape_of(out->view)); };
    const Array selects = read(mask), where_set = read(a), elsewhere = read(b);
    model.expect(out, reference::where(selects, where_set, elsewhere));
  });
}

FUZZ_CALL(compress_ragged) {
  const std::int64_t count = args.between(0, 2500);
  const auto* mask = args.mask({count});
  const auto* options = args.options();
  const auto call = [&](const lw_ragged* x, const lw_ragged* out, lw_ragged_size* size) {
    return lw_compress_ragged(x, mask, out, size, options);
  };
  check_ragged(args, count, call, [&](Model& model) {
    const Array flags = model.read(mask);
    require(flags.shape == Shape{count}, "the mask has an entry for each value");
    return reference::nonzero(flags, DType::i64);
  });
}

FUZZ_CALL(take_ragged) {
  const std::int64_t count = args.between(0, 300);
  const auto* indices = indices_below(args, {args.between(0, 1200)}, count);
  const auto* options = args.options();
  const auto call = [&](const lw_ragged* x, const lw_ragged* out, lw_ragged_size* size) {
    return lw_take_ragged(x, indices, out, size, options);
  };
  check_ragged(args, count, call, [&](Model& model) { return read_below(model, indices, count); });
}

}  // namespace lanewise::fuzz
