#include <optional>

#include "functions.hpp"

namespace lanewise::python {
namespace {

nb::object expand(Call& call, nb::handle values, nb::handle mask, nb::handle given_axis,
                  nb::handle fill, nb::handle out) {
  const View source = call.data({"values", values});
  const Mask selection = call.mask({"mask", mask});
  const std::optional<int> axis = read_optional({"axis", given_axis}, to_int);
  const ExpandOptions options{.axis = axis, .fill = call.input({"fill", fill}).operand};
  const Shape shape = read({"mask", mask}, [&](nb::handle) {
    if (!axis) return selection.shape();
    const int first = position_of(*axis, source.rank() - 1 + selection.rank());
    return replace_axes(source.shape(), first, 1, selection.shape());
  });
  const auto result = call.output({"out", out}, shape);
  return call.run(result, [&] { lanewise::expand(source, selection, result.target, options); });
}

nb::object masked_copy(Call& call, nb::handle values, nb::handle mask, nb::handle dst) {
  const View source = call.data({"values", values});
  const Mask selection = call.mask({"mask", mask});
  if (dst.is_none()) refuse_type("dst", dst, {"a NumPy array or a PyTorch tensor"});
  const auto result = call.output({"dst", dst}, {});
  return call.run(result, [&] { lanewise::masked_copy(source, selection, result.target); });
}

nb::object masked_fill(Call& call, nb::handle x, nb::handle mask, nb::handle value,
                       nb::handle out) {
  const View source = call.data({"x", x});
  const Mask selection = call.mask({"mask", mask});
  const Input fill = call.input({"value", value});
  const auto result = call.output({"out", out}, broadcast(source.shape(), selection.shape()));
  return call.run(result,
                  [&] { lanewise::masked_fill(source, selection, fill.operand, result.target); });
}

nb::object where(Call& call, nb::handle mask, nb::handle a, nb::handle b, nb::handle out) {
  const Mask selection = call.mask({"mask", mask});
  // An array settles the dtype, and a scalar may need converting to it.
  if (!is_array(a) && is_array(b)) call.data({"b", b});
  const Input set = call.input({"a", a});
  const Input unset = call.input({"b", b});
  if (!call.has_element()) call.settle_element(nb::make_tuple(a, b), out);
  const auto result =
      call.output({"out", out}, broadcast(broadcast(set.shape, unset.shape), selection.shape()));
  return call.run(result,
                  [&] { lanewise::where(selection, set.operand, unset.operand, result.target); });
}

}  // namespace

void bind_select(nb::module_& module) {
  define_with_out(module, "expand", expand, "values"_a, "mask"_a, "axis"_a = nb::none(),
                  "fill"_a = 0,
                  R"(Return consecutive `values` where `mask` is set, and `fill` elsewhere.

The inverse of `compress` with the same mask and axis, and so its gradient. `values` holds
exactly one entry, or one slice along `axis`, for each set entry.)");
  define(module, "masked_copy", masked_copy, "values"_a, "mask"_a, "dst"_a,
         R"(Copy consecutive `values` to the places of `dst` that `mask` selects; return `dst`.

The mask broadcasts to `dst`. Surplus values are ignored, and too few are an error.)");
  define_with_out(module, "masked_fill", masked_fill, "x"_a, "mask"_a, "value"_a,
                  "Return `value` where `mask` is set, and `x` elsewhere.");
  define_with_out(module, "where", where, "mask"_a, "a"_a, "b"_a,
                  R"(Return `a` where `mask` is set and `b` elsewhere, bit for bit.

Either may be a scalar. Arrays share one dtype, and broadcast with the mask.)");
}

}  // namespace lanewise::python
