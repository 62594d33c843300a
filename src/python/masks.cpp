#include <utility>

#include "functions.hpp"
#include "numpy.hpp"

namespace lanewise::python {
namespace {

nb::object compare(Call& call, nb::handle a, nb::handle op, nb::handle b, nb::handle packed,
                   nb::handle out) {
  const View left = call.data({"a", a});
  const auto relation = read({"op", op}, to_enum<Compare>);
  const Input right = call.input({"b", b});
  const auto result = call.mask_output({"out", out}, broadcast(left.shape(), right.shape),
                                       read({"packed", packed}, to_flag));
  return call.run(result, [&] { lanewise::compare(left, relation, right.operand, result.target); });
}

nb::object combine_by(Call& call, nb::handle a, Combine op, nb::handle b, nb::handle out) {
  const Mask left = call.mask({"a", a});
  const Mask right = call.mask({"b", b});
  const bool packed = out.is_none() && is_bitmap(a) && is_bitmap(b);
  const auto result =
      call.mask_output({"out", out}, broadcast(left.shape(), right.shape()), packed);
  return call.run(result, [&] { lanewise::combine(left, op, right, result.target); });
}

nb::object combine(Call& call, nb::handle a, nb::handle op, nb::handle b, nb::handle out) {
  return combine_by(call, a, read({"op", op}, to_enum<Combine>), b, out);
}

template <bool inverted>
nb::object pack(Call& call, nb::handle mask, nb::handle out) {
  const Mask source = call.mask({"mask", mask});
  const auto result = call.bits_output({"out", out}, source.shape());
  return call.run(result, [&] { lanewise::pack(inverted ? ~source : source, result.target); });
}

nb::object unpack(Call& call, nb::handle bits, nb::handle out) {
  call.rename("mask", "bits");
  const Mask source = call.mask({"bits", bits});
  const auto result = call.output({"out", out}, source.shape(), numpy::elements().boolean);
  return call.run(result, [&] { lanewise::unpack(source, result.target); });
}

std::int64_t count(Call& call, nb::handle mask) {
  return count_set(call, call.mask({"mask", mask}));
}

void construct_bitmap(Call& /*call*/, Bitmap* self, nb::handle buffer, nb::handle shape,
                      nb::handle offset) {
  const Argument argument{"buffer", buffer};
  if (!is_array(buffer) && PyObject_CheckBuffer(buffer.ptr()) == 0) {
    refuse_type("buffer", buffer, {"an integer array or a buffer of bytes"});
  }
  Bitmap bitmap{nb::borrow(buffer),
                is_array(buffer) ? nb::borrow(buffer) : read(argument, numpy::from_buffer),
                read({"shape", shape}, to_dims<Shape>), read({"offset", offset}, to_integer)};
  read(argument, [&](nb::handle) { return bitmap.locate(to_array(bitmap.array)); });
  new (self) Bitmap(std::move(bitmap));
}

nb::tuple shape_of(const Bitmap& bitmap) {
  nb::list extents;
  for (const std::int64_t extent : bitmap.shape) extents.append(extent);
  return nb::tuple(extents);
}

// If Bits were always true, `a and b` would be b, and `numpy.where(bits, x, y)` would be x.
bool refuse_truth(const Bitmap& /*self*/) {
  throw nb::type_error(
      "Bits: has no truth value; use &, |, ~ or count(bits), or unpack(bits) to get bools");
}

// `self op other`, or `other op self` for a reflected method such as `__rand__`.
template <Combine op, bool reflected = false>
nb::object apply(nb::handle self, nb::handle other) {
  if (reflected) std::swap(self, other);
  return binding("combine", combine_by)(self, op, other, nb::none());
}

void bind_bitmap(nb::module_& module) {
  nb::class_<Bitmap> type(module, "Bits", nb::is_final(), nb::pooled(),
                          R"(A mask of one bit an entry, low bit first, as in Arrow.

`buffer` is an integer array or tensor, or any buffer of bytes, and is not copied. If it has
the mask's rank, each row starts `offset` bits into the buffer's row. A flat one holds the
rows end to end, from `offset` on. `~`, `&`, `|` and `^` give new masks.)");
  type.def("__init__", binding("Bits", construct_bitmap), "buffer"_a, "shape"_a, "offset"_a = 0)
      .def_ro("buffer", &Bitmap::buffer, "The object that holds the bits.")
      .def_prop_ro("shape", shape_of, "The extents of the mask, in entries.")
      .def_ro("offset", &Bitmap::offset, "The number of bits before the first entry.")
      .def("__bool__", refuse_truth)
      .def("__invert__",
           [](nb::handle self) { return binding("pack", pack<true>)(self, nb::none()); })
      .def("__and__", apply<Combine::bit_and>, "other"_a)
      .def("__or__", apply<Combine::bit_or>, "other"_a)
      .def("__xor__", apply<Combine::bit_xor>, "other"_a)
      .def("__rand__", apply<Combine::bit_and, true>, "other"_a)
      .def("__ror__", apply<Combine::bit_or, true>, "other"_a)
      .def("__rxor__", apply<Combine::bit_xor, true>, "other"_a)
      .def("__repr__",
           [](const Bitmap& self) {
             return nb::str("Bits(shape={}, offset={})").format(shape_of(self), self.offset);
           })
      .def("__reduce__", [](const Bitmap& self) {
        return nb::make_tuple(nb::type<Bitmap>(),
                              nb::make_tuple(self.array, shape_of(self), self.offset));
      });
  // Makes NumPy leave `array & bits` to `__rand__`. It would treat the Bits as a single element.
  type.attr("__array_ufunc__") = nb::none();
}

}  // namespace

void bind_masks(nb::module_& module) {
  bind_bitmap(module);
  define_with_out(module, "compare", compare, "a"_a, "op"_a, "b"_a, "packed"_a = false,
                  R"(Return the mask `a op b`, as bools or, if `packed`, as Bits.

`op` is "<", "<=", ">", ">=", "==" or "!=". `b` is a scalar, or an array of a's dtype that
broadcasts with it. A NaN satisfies only "!=". Integers meet the scalar's exact value.)");
  define_with_out(module, "combine", combine, "a"_a, "op"_a, "b"_a,
                  R"(Return the mask `a op b`, where `op` is "&", "|" or "^".

The masks broadcast. The result is Bits if both are, and bools otherwise.)");
  define_with_out(module, "pack", pack<false>, "mask"_a,
                  "Return a mask as Bits, each row padded with zeros to whole bytes.");
  define_with_out(module, "unpack", unpack, "bits"_a, "Return a mask as an array of bools.");
  define(module, "count", count, "mask"_a, "Return the number of set entries of a mask.");
}

}  // namespace lanewise::python
