// The calls that test elements, and give a mask.

#include <memory>

#include "python/arrow/columns.hpp"
#include "python/functions/functions.hpp"
#include "python/helpers.hpp"

namespace lanewise::python {
namespace {

/// The arguments that all three share.
struct Tested {
  Tested(Call& call, const Shape& shape, nb::handle packed, nb::handle mask, nb::handle out)
      : within(call.optional(&Call::mask, {"within", mask})),
        result(call.mask_output({"out", out}, within ? broadcast(shape, within->shape()) : shape,
                                read({"packed", packed}, to_flag))) {}

  std::optional<Mask> within;
  Output<MutableMask> result;
};

/// Whether it has an axis, in any library.
bool is_array_like(nb::handle object) {
  if (is_array(object)) return rank_of(object) > 0;
  return !is_atom(object) &&
         (offers_arrow(object) || PyObject_HasAttrString(object.type().ptr(), "__len__") != 0);
}

bool is_single_value(nb::handle object) {
  return is_array(object) ? rank_of(object) == 0 : is_atom(object);
}

Compare mirrored(Compare op) {
  using enum Compare;
  if (op == less || op == greater) return op == less ? greater : less;
  if (op == less_equal || op == greater_equal) return op == less_equal ? greater_equal : less_equal;
  return op;
}

nb::object compare(Call& call, nb::handle a, nb::handle op, nb::handle b, nb::handle packed,
                   nb::handle within, nb::handle out) {
  // The library takes a scalar only on the right.
  const bool is_swapped =
      is_single_value(a) ? !is_single_value(b) : offers_arrow(b) && !is_array_like(a);
  Argument first{"a", a}, second{"b", b};
  if (is_swapped) std::swap(first, second);
  const auto given = read({"op", op}, to_enum<Compare>);
  const Compare relation = is_swapped ? mirrored(given) : given;
  if (const auto column = Column::of(first)) {
    if (const auto other = Column::of(second))
      return column->select(call, column->compared(relation, *other), {packed, within, out},
                            &*other);
    if (!is_array_like(second.object))
      return column->select(call, column->compared(relation, second), {packed, within, out});
  }
  const View left = call.data(first);
  const Operand right = call.threshold(second);
  if (is_swapped) call.rename("a", "b");
  const Tested tested(call, broadcast(left.shape(), shape_of(right)), packed, within, out);
  return call.run(tested.result, [&] {
    lanewise::compare(left, relation, right, tested.result.target, {.within = tested.within});
  });
}

nb::object between(Call& call, nb::handle x, nb::handle low, nb::handle high, nb::handle closed,
                   nb::handle packed, nb::handle within, nb::handle out) {
  const auto ends = read({"closed", closed}, to_enum<Closed>);
  if (const auto column = Column::of({"x", x}))
    return column->select(call, column->between(low, high, ends), {packed, within, out});
  const View data = call.data({"x", x});
  const Scalar lowest = call.scalar_threshold({"low", low});
  const Scalar highest = call.scalar_threshold({"high", high});
  const Tested tested(call, data.shape(), packed, within, out);
  return call.run(tested.result, [&] {
    lanewise::between(data, lowest, highest, tested.result.target, {ends, tested.within});
  });
}

/// `values` as an array of the data's dtype. Those that can equal no element are left out.
nb::handle members(Call& call, nb::handle values) {
  const Element& element = call.element();
  if (is_atom(values)) refuse_type(unnamed, values, {"an array, a list or a set"});
  if (!is_array(values) && !is_list(values)) {
    if (nb::object array = adopt(values)) values = call.keep(std::move(array));
  }
  if (is_array(values) && is_same(element_of(values), element)) return values;
  return call.keep(helpers::scalars(
      "members", values, element.torch_dtype ? element.torch_dtype : element.numpy_dtype));
}

nb::object is_in(Call& call, nb::handle x, nb::handle values, nb::handle packed, nb::handle within,
                 nb::handle out) {
  if (const auto column = Column::of({"x", x}))
    return column->select(call, column->among(values), {packed, within, out});
  const View data = call.data({"x", x});
  const auto convert = [&](nb::handle object) { return members(call, object); };
  // The library refuses opaque data, whatever the values.
  const View wanted = data.dtype() == DType::opaque
                          ? data
                          : call.data({"values", read({"values", values}, convert)});
  const Tested tested(call, data.shape(), packed, within, out);
  return call.run(tested.result, [&] {
    const std::size_t bytes = data.dtype() == DType::opaque ? 0 : is_in_scratch_bytes(wanted);
    const auto scratch = std::make_unique_for_overwrite<std::byte[]>(bytes);
    lanewise::is_in(data, wanted, tested.result.target, {tested.within, {scratch.get(), bytes}});
  });
}

}  // namespace

void bind_predicates(nb::module_& module) {
  const auto define_predicate = [&](const char* name, auto body, const char* doc,
                                    const auto&... parameters) {
    define(module, name, body, parameters..., "packed"_a = false, nb::kw_only(),
           "within"_a = nb::none(), "out"_a = nb::none(), doc);
  };
  define_predicate("compare", compare,
                   R"(Return the mask `a op b`, as bools or, if `packed`, as Bits.

`op` is "<", "<=", ">", ">=", "==" or "!=". `b` is a scalar, or an array of a's dtype that
broadcasts with it. A NaN satisfies only "!=". Integers meet the scalar's exact value.
The result is ANDed with the mask `within`, under whose empty words nothing is read.

`a` may be an Arrow column of numbers, decimals, dates or times, and `b` a scalar or another
column of its type. A null is never selected.)",
                   "a"_a, "op"_a, "b"_a);
  define_predicate("between", between,
                   R"(Return the mask of the elements between two scalars. See `compare`.

`closed` says which ends count: "both", "left", "right" or "none".)",
                   "x"_a, "low"_a, "high"_a, "closed"_a = "both");
  define_predicate("is_in", is_in,
                   R"(Return the mask of the elements that equal any of `values`. See `compare`.

`values` is an array, a list or a set, of any length. A NaN equals nothing.)",
                   "x"_a, "values"_a);
}

}  // namespace lanewise::python
