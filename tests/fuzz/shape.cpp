#include <algorithm>
#include <vector>

#include "fuzz/calls.hpp"
#include "reference/reverse.hpp"
#include "support/dlpack.hpp"

namespace lanewise::fuzz {
namespace {

using AxisList = std::vector<std::int64_t>;

/// Up to `most` of the axes of `shape` that are `eligible`, in any order.
template <class Eligible>
AxisList some_axes(Arguments& args, int rank, int most, Eligible eligible) {
  AxisList axes;
  for (const auto wide : args.random().permutation(rank)) {
    const int axis = static_cast<int>(wide);
    if (std::ssize(axes) < most && eligible(axis)) axes.push_back(args.axis(axis, rank));
  }
  if (args.slip()) axes.resize(args.between(1, max_rank + 2));
  return axes;
}

bool holds(const Axes& axes, int axis) { return std::count(axes.begin(), axes.end(), axis) > 0; }

Axes resolve_all(const AxisList& axes, int rank) {
  Axes resolved;
  for (const auto axis : axes) {
    require(!holds(resolved, resolve(axis, rank)), "axes are distinct");
    resolved.push_back(resolve(axis, rank));
  }
  return resolved;
}

/// `out` must view the very elements of `x`, in the given shape.
void expect_view(Model& model, const lw_view* out, const lw_view* x, const Shape& shape) {
  model.expect_result(out, [=](const lw_view& view) {
    return type_of(view) == type_of(*x) && shape_of(view) == shape &&
           same_place(slot_of(view), slot_of(*x));
  });
}

DLDataType to_dlpack(const lw_view& view) {
  const auto bits = static_cast<std::uint8_t>(8 * view.opaque_size);
  if (view.dtype == LW_BOOL) return {kDLBool, bits, 1};
  if (view.dtype <= LW_I64) return {kDLInt, bits, 1};
  if (view.dtype <= LW_U64) return {kDLUInt, bits, 1};
  if (view.dtype == LW_BF16) return {kDLBfloat, bits, 1};
  if (view.dtype <= LW_F64) return {kDLFloat, bits, 1};
  return {kDLComplex, 8, static_cast<std::uint16_t>(view.opaque_size)};
}

}  // namespace

FUZZ_CALL(copy) {
  const ElementType type = args.any_type();
  const Shape shape = args.shape();
  const auto* out = args.output(type, shape);
  const auto* x = args.input(type, shape, out);
  const auto* options = args.options();
  const auto call = [&] { return lw_copy(x, out, options); };
  check(args, call, [&](Model& model) { model.expect(out, model.read(x)); });
}

FUZZ_CALL(reverse) {
  const ElementType type = args.any_type();
  const Shape shape = args.shape();
  const auto* out = args.output(type, shape);
  const auto* x = args.input(type, shape, out);
  const auto axes = some_axes(args, shape.size(), max_rank, [&](int) { return args.one_in(2); });
  const auto* options = args.options();
  const auto call = [&] { return lw_reverse(x, axes.data(), axes.size(), out, options); };
  check(args, call, [&](Model& model) {
    model.expect(out, reference::reverse(model.read(x), resolve_all(axes, x->rank)));
  });
}

FUZZ_CALL(reverse_sequences) {
  const ElementType type = args.any_type();
  const Shape shape = args.shape(2);
  const auto* out = args.output(type, shape);
  const auto* x = args.input(type, shape, out);
  const int rank = shape.size();
  const auto time = static_cast<int>(args.between(0, rank - 1));
  const auto batch = static_cast<int>(time + args.between(1, rank - 1)) % rank;
  const auto longest = std::min<std::int64_t>(shape[time], INT32_MAX);
  const auto* lengths =
      args.input(args.integers(args.index_type(0, longest), {shape[batch]}, 0, longest));
  lw_reverse_sequences_options options{};
  if (time != 0 || args.one_in(2)) options.time_axis = lw_int(args.axis(time, rank));
  if (batch != 1 || args.one_in(2)) options.batch_axis = lw_int(args.axis(batch, rank));
  const auto* passed = args.pass(options);
  const auto call = [&] { return lw_reverse_sequences(x, lengths, out, passed); };
  check(args, call, [&](Model& model) {
    const Axes axes =
        resolve_all({integer_or(options.time_axis, 0), integer_or(options.batch_axis, 1)}, x->rank);
    const Array steps = model.read_indices(lengths);
    require(steps.shape == Shape{x->shape[axes[1]]}, "there is one length for each sequence");
    for (std::int64_t i = 0; i < steps.size(); ++i) {
      require(steps.number(i) >= 0 && steps.number(i) <= x->shape[axes[0]], "lengths are 0 to T");
    }
    model.expect(out, reference::reverse_sequences(model.read(x), steps, static_cast<int>(axes[0]),
                                                   static_cast<int>(axes[1])));
  });
}

FUZZ_CALL(squeeze) {
  const Shape shape = args.shape();
  const auto* x = args.input(args.any_type(), shape);
  const auto axes = some_axes(args, shape.size(), max_rank,
                              [&](int axis) { return shape[axis] == 1 && args.one_in(2); });
  auto* out = args.result<lw_view>();
  const auto call = [&] { return lw_squeeze(x, axes.data(), axes.size(), out); };
  check(args, call, [&](Model& model) {
    const Axes dropped = resolve_all(axes, x->rank);
    Shape expected;
    for (int axis = 0; axis < x->rank; ++axis) {
      if (!holds(dropped, axis)) expected.push_back(x->shape[axis]);
      require(!holds(dropped, axis) || x->shape[axis] == 1, "only an extent of 1 is dropped");
    }
    expect_view(model, out, x, expected);
  });
}

FUZZ_CALL(squeeze_all) {
  const ElementType type = args.any_type();
  const auto* x = args.input(type, args.shape());
  auto* out = args.result<lw_view>();
  const auto call = [&] { return lw_squeeze_all(x, out); };
  check(args, call, [&](Model& model) {
    Shape expected;
    for (const auto extent : shape_of(*x)) {
      if (extent != 1) expected.push_back(extent);
    }
    expect_view(model, out, x, expected);
  });
}

FUZZ_CALL(unsqueeze) {
  const Shape shape = args.shape();
  const auto* x = args.input(args.any_type(), shape);
  const auto added = static_cast<int>(args.between(0, max_rank - shape.size()));
  const auto axes = some_axes(args, shape.size() + added, added, [](int) { return true; });
  auto* out = args.result<lw_view>();
  const auto call = [&] { return lw_unsqueeze(x, axes.data(), axes.size(), out); };
  check(args, call, [&](Model& model) {
    const int rank = x->rank + static_cast<int>(axes.size());
    require(rank <= max_rank, "the rank stays within 8");
    const Axes fresh = resolve_all(axes, rank);
    Shape expected;
    for (int axis = 0, next = 0; axis < rank; ++axis) {
      expected.push_back(holds(fresh, axis) ? 1 : x->shape[next++]);
    }
    expect_view(model, out, x, expected);
  });
}

FUZZ_CALL(from_dlpack) {
  const ElementType type = args.any_type();
  lw_view x = *args.input(type, args.shape());
  // DLPack counts strides in elements, and has no way to spell some of the spoiled dtypes.
  if (x.dtype < LW_BOOL || x.dtype > LW_OPAQUE || x.opaque_size <= 0) throw Discard{};
  std::int64_t strides[max_rank];
  for (int axis = 0; axis < max_rank; ++axis) {
    if (x.strides[axis] % x.opaque_size != 0) throw Discard{};
    strides[axis] = x.strides[axis] / x.opaque_size;
  }
  const std::int64_t offset = x.data == nullptr ? 0 : args.between(0, 100);
  DLTensor tensor{static_cast<std::byte*>(const_cast<void*>(x.data)) - offset,
                  {args.blunder() ? kDLCUDA : kDLCPU, 0},
                  x.rank,
                  args.blunder() ? DLDataType{kDLInt, 4, 1} : to_dlpack(x),
                  x.shape,
                  x.strided ? strides : nullptr,
                  static_cast<std::uint64_t>(offset)};
  auto* out = args.result<lw_view>();
  const auto call = [&] { return lw_from_dlpack(&tensor, out); };
  check(args, call, [&](Model& model) { expect_view(model, out, &x, shape_of(x)); });
}

}  // namespace lanewise::fuzz
