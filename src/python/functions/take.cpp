// Take, for every kind of data, and filter.

#include "python/arrow/columns.hpp"
#include "python/functions/functions.hpp"
#include "python/functions/ragged.hpp"

namespace lanewise::python {
namespace {

nb::object take_any(Call& call, nb::handle x, nb::handle indices, nb::handle given_axis,
                    nb::handle out) {
  const std::optional<int> axis = read_optional({"axis", given_axis}, to_int);
  if (is_table(x)) {
    if (axis.value_or(0) != 0) refuse("axis", {"got ", *axis}, {"0 or None for Arrow data"});
    if (!out.is_none()) refuse_type("out", out, {"None for Arrow data"});
    const std::optional<Column> column = Column::of({"indices", indices});
    return take_table(x, column ? column->as_indices(call) : read_indices(call, indices));
  }
  const View places = read_indices(call, indices);
  if (is_ragged(x)) return take_ragged(call, x, places, axis, out);
  if (is_bitmap(x)) {
    require_only_axis(axis, "Bits as x");
    const Bits source = call.bits({"x", x});
    const auto result = call.bits_output({"out", out}, places.shape());
    return call.run(result, [&] { lanewise::take(source, places, result.target); });
  }
  const View source = call.data({"x", x});
  const Shape shape = read({"indices", indices}, [&](nb::handle) {
    if (!axis) return places.shape();
    return replace_axes(source.shape(), position_of(*axis, source.rank()), 1, places.shape());
  });
  const auto result = call.output({"out", out}, shape);
  return call.run(result, [&] { lanewise::take(source, places, result.target, {.axis = axis}); });
}

}  // namespace

void bind_take(nb::module_& module) {
  define_with_out(module, "take", take_any, "x"_a, "indices"_a, "axis"_a = nb::none(),
                  R"(Return the elements, slices or rows of `x` that `indices` name.

With no axis they are row-major positions, and the result has their shape. With one, their
shape stands in place of that axis. One that is negative or too large is an error.
`x` may also be 1-D Bits, a tuple `(offsets, bytes)`, or any Arrow data that `filter` takes.
There a null among Arrow indices gives a null row.)");
  define(module, "filter", filter_table, "data"_a, "mask"_a,
         R"(Return the rows of an Arrow array, table or stream that `mask` selects.

`data` has `__arrow_c_array__` or `__arrow_c_stream__`. An object of pyarrow, Polars or pandas
comes back as the same class, and any other as an object with those methods. `mask` is any 1-D
mask, or Arrow booleans in any chunks, where a null drops its row.)");
}

}  // namespace lanewise::python
