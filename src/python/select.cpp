#include <optional>

#include "functions.hpp"

namespace lanewise::python {
namespace {

nb::object expand(nb::handle values, nb::handle mask, nb::handle given_axis, nb::handle fill,
                  nb::handle out) {
  Call call("expand");
  const View source = call.data({"values", values});
  const Mask selection = call.mask({"mask", mask});
  const std::optional<int> axis = call.read_optional({"axis", given_axis}, to_int);
  const ExpandOptions options{.axis = axis, .fill = call.input({"fill", fill}).operand};
  const Shape shape = call.read({"mask", mask}, [&](nb::handle) {
    if (!axis) return selection.shape();
    const int first = position_of(*axis, source.rank() - 1 + selection.rank());
    return replace_axes(source.shape(), first, 1, selection.shape());
  });
  const auto result = call.output({"out", out}, shape);
  call.run([&] { lanewise::expand(source, selection, result.target, options); });
  return result.object;
}

nb::object masked_copy(nb::handle values, nb::handle mask, nb::handle dst) {
  Call call("masked_copy");
  const View source = call.data({"values", values});
  const Mask selection = call.mask({"mask", mask});
  if (dst.is_none()) call.reject_type({"dst", dst}, "a NumPy array or a PyTorch tensor");
  const auto result = call.output({"dst", dst}, {});
  call.run([&] { lanewise::masked_copy(source, selection, result.target); });
  return result.object;
}

nb::object masked_fill(nb::handle x, nb::handle mask, nb::handle value, nb::handle out) {
  Call call("masked_fill");
  const View source = call.data({"x", x});
  const Mask selection = call.mask({"mask", mask});
  const Input fill = call.input({"value", value});
  const auto result = call.output({"out", out}, broadcast(source.shape(), selection.shape()));
  call.run([&] { lanewise::masked_fill(source, selection, fill.operand, result.target); });
  return result.object;
}

nb::object where(nb::handle mask, nb::handle a, nb::handle b, nb::handle out) {
  Call call("where");
  const Mask selection = call.mask({"mask", mask});
  // An array settles the dtype, and a scalar may need converting to it.
  if (!is_array(a) && is_array(b)) call.data({"b", b});
  const Input set = call.input({"a", a});
  const Input unset = call.input({"b", b});
  if (!call.has_element()) call.settle_element(nb::make_tuple(a, b), out);
  const auto result =
      call.output({"out", out}, broadcast(broadcast(set.shape, unset.shape), selection.shape()));
  call.run([&] { lanewise::where(selection, set.operand, unset.operand, result.target); });
  return result.object;
}

}  // namespace

void bind_select(nb::module_& module) {
  module.def("expand", expand, "values"_a, "mask"_a, "axis"_a = nb::none(), "fill"_a = 0,
             nb::kw_only(), "out"_a = nb::none(),
             R"(Return consecutive `values` where `mask` is set, and `fill` elsewhere.

The inverse of `compress` with the same mask and axis, and so its gradient. `values` holds
exactly one entry, or one slice along `axis`, for each set entry.)");
  module.def("masked_copy", masked_copy, "values"_a, "mask"_a, "dst"_a,
             R"(Copy consecutive `values` to the places of `dst` that `mask` selects; return `dst`.

The mask broadcasts to `dst`. Surplus values are ignored, and too few are an error.)");
  module.def("masked_fill", masked_fill, "x"_a, "mask"_a, "value"_a, nb::kw_only(),
             "out"_a = nb::none(), "Return `value` where `mask` is set, and `x` elsewhere.");
  module.def("where", where, "mask"_a, "a"_a, "b"_a, nb::kw_only(), "out"_a = nb::none(),
             R"(Return `a` where `mask` is set and `b` elsewhere, bit for bit.

Either may be a scalar. Arrays share one dtype, and broadcast with the mask.)");
}

}  // namespace lanewise::python
