#include <array>
#include <optional>

#include "python/functions/functions.hpp"

namespace lanewise::python {
namespace {

bool to_bit(nb::handle object) {
  if (!PyLong_CheckExact(object.ptr())) return to_flag(object);
  const std::int64_t value = to_integer(object);
  if (value != 0 && value != 1) refuse(unnamed, {"got ", value}, {"True or False"});
  return value == 1;
}

/// `Bits`, or one bool.
Bits bits_operand(Call& call, Argument argument) {
  static constexpr std::uint8_t clear_then_set = 0b10;
  if (is_bitmap(argument.object)) return call.bits(argument);
  if (!is_atom(argument.object)) refuse_type(argument.name, argument.object, {"Bits or a bool"});
  return {&clear_then_set, {}, read(argument, to_bit) ? 1 : 0};
}

nb::object expand_bits(Call& call, nb::handle values, nb::handle mask, nb::handle axis,
                       nb::handle fill, nb::handle out) {
  const Bits source = call.bits({"values", values});
  const Mask selection = call.mask({"mask", mask});
  require_only_axis(read_optional({"axis", axis}, to_int), "Bits as values");
  const ExpandBitsOptions options{.fill = read({"fill", fill}, to_bit)};
  const auto result = call.bits_output({"out", out}, selection.shape());
  return call.run(result, [&] { lanewise::expand(source, selection, result.target, options); });
}

nb::object where_bits(Call& call, nb::handle mask, nb::handle a, nb::handle b, nb::handle dtype,
                      nb::handle out) {
  const Bits set = bits_operand(call, {"a", a});
  const Bits unset = bits_operand(call, {"b", b});
  const Mask selection = call.mask({"mask", mask});
  if (!dtype.is_none()) refuse_type("dtype", dtype, {"None, as the result is Bits"});
  const auto result = call.bits_output(
      {"out", out}, broadcast(broadcast(set.shape(), unset.shape()), selection.shape()));
  return call.run(result, [&] { lanewise::where(selection, set, unset, result.target); });
}

nb::object expand(Call& call, nb::handle values, nb::handle mask, nb::handle given_axis,
                  nb::handle fill, nb::handle out) {
  if (is_bitmap(values)) return expand_bits(call, values, mask, given_axis, fill, out);
  const View source = call.data({"values", values});
  const Mask selection = call.mask({"mask", mask});
  const std::optional<int> axis = read_optional({"axis", given_axis}, to_int);
  const ExpandOptions options{.axis = axis, .fill = call.fill({"fill", fill})};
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
  const Operand fill = call.fill({"value", value});
  const auto result = call.output({"out", out}, broadcast(source.shape(), selection.shape()));
  return call.run(result, [&] { lanewise::masked_fill(source, selection, fill, result.target); });
}

nb::object where(Call& call, nb::handle mask, nb::handle a, nb::handle b, nb::handle dtype,
                 nb::handle out) {
  if (is_bitmap(a) || is_bitmap(b)) return where_bits(call, mask, a, b, dtype, out);
  const Mask selection = call.mask({"mask", mask});
  const std::array sides{a, b};
  call.take_dtype_from(sides, out);
  if (!dtype.is_none()) call.require_element({"dtype", dtype});
  const Operand set = call.input({"a", a});
  const Operand unset = call.input({"b", b});
  const auto result = call.output(
      {"out", out}, broadcast(broadcast(shape_of(set), shape_of(unset)), selection.shape()));
  return call.run(result, [&] { lanewise::where(selection, set, unset, result.target); });
}

}  // namespace

void bind_select(nb::module_& module) {
  define_with_out(module, "expand", expand, "values"_a, "mask"_a, "axis"_a = nb::none(),
                  "fill"_a = 0,
                  R"(Return consecutive `values` where `mask` is set, and `fill` elsewhere.

The inverse of `compress` with the same mask and axis, and so its gradient. `values` holds
exactly one entry, or one slice along `axis`, for each set entry. It may be 1-D Bits.)");
  define(module, "masked_copy", masked_copy, "values"_a, "mask"_a, "dst"_a,
         R"(Copy consecutive `values` to the places of `dst` that `mask` selects; return `dst`.

The mask broadcasts to `dst`. Surplus values are ignored, and too few are an error.)");
  define_with_out(module, "masked_fill", masked_fill, "x"_a, "mask"_a, "value"_a,
                  "Return `value` where `mask` is set, and `x` elsewhere.");
  define(module, "where", where, "mask"_a, "a"_a, "b"_a, nb::kw_only(), "dtype"_a = nb::none(),
         "out"_a = nb::none(),
         R"(Return `a` where `mask` is set and `b` elsewhere, bit for bit.

Either may be a scalar. Arrays share one dtype, and broadcast with the mask. Two scalars take
`dtype`, or that of `out`, or else NumPy's: float64 for Python's floats and int64 for its ints.
With Bits on one side, and Bits or a bool on the other, the result is Bits.)");
}

}  // namespace lanewise::python
