#include <string_view>
#include <utility>

#include "python/functions/functions.hpp"
#include "python/hosts/numpy.hpp"

namespace lanewise::python {
namespace {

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

constexpr std::string_view bit_orders[] = {"little", "big"};

bool is_big(nb::handle order) { return to_index(order, bit_orders) == 1; }

const char* order_of(const Bitmap& bitmap) { return bitmap.is_high_bit_first ? "big" : "little"; }

nb::object array_of_buffer(nb::handle buffer) {
  if (is_array(buffer)) return nb::borrow(buffer);
  if (PyObject_CheckBuffer(buffer.ptr()) != 0) return numpy::from_buffer(buffer);
  if (nb::object array = adopt(buffer)) return array;
  refuse_type(unnamed, buffer, {"an integer array or a buffer of bytes"});
}

void construct_bitmap(Call& /*call*/, Bitmap* self, nb::handle buffer, nb::handle shape,
                      nb::handle offset, nb::handle bitorder) {
  const Argument argument{"buffer", buffer};
  Bitmap bitmap{nb::borrow(buffer), read(argument, array_of_buffer),
                read({"shape", shape}, to_dims<Shape>), read({"offset", offset}, to_integer),
                read({"bitorder", bitorder}, is_big)};
  read(argument, [&](nb::handle) { return bitmap.locate(to_array(bitmap.array)); });
  new (self) Bitmap(std::move(bitmap));
}

nb::tuple extents_of(const Bitmap& bitmap) {
  nb::list extents;
  for (const std::int64_t extent : bitmap.shape) extents.append(extent);
  return nb::tuple(extents);
}

nb::str describe(const Bitmap& bitmap) {
  const char* const order = bitmap.is_high_bit_first ? ", bitorder='big'" : "";
  return nb::str("Bits(shape={}, offset={}{})").format(extents_of(bitmap), bitmap.offset, order);
}

// The usual order is left out, so that a release without `bitorder` can load the pickle.
nb::tuple reduce(const Bitmap& bitmap) {
  nb::object arguments = nb::make_tuple(bitmap.array, extents_of(bitmap), bitmap.offset);
  if (bitmap.is_high_bit_first) arguments = arguments + nb::make_tuple("big");
  return nb::make_tuple(nb::type<Bitmap>(), arguments);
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
  return run_body("combine", combine_by, self, op, other, nb::none());
}

void bind_bitmap(nb::module_& module) {
  nb::class_<Bitmap> type(module, "Bits", nb::is_final(), nb::pooled(),
                          R"(A mask of one bit an entry, low bit first, as in Arrow.

`buffer` is an integer array or tensor, or any buffer of bytes, and is not copied. If it has
the mask's rank, each row starts `offset` bits into the buffer's row. A flat one holds the
rows end to end, from `offset` on. With `bitorder="big"` the high bit of each byte comes
first, as from `np.packbits`. `~`, `&`, `|` and `^` give new masks.)");
  const auto other = nb::arg("other").none();
  define_constructor(type, "Bits", construct_bitmap, "buffer"_a, "shape"_a, "offset"_a = 0,
                     "bitorder"_a = "little");
  type.def_ro("buffer", &Bitmap::buffer, "The object that holds the bits.")
      .def_prop_ro("shape", extents_of, "The extents of the mask, in entries.")
      .def_ro("offset", &Bitmap::offset, "The number of bits before the first entry.")
      .def_prop_ro("bitorder", order_of, R"(Which bit of a byte comes first: "little" or "big".)")
      .def("__bool__", refuse_truth)
      .def("__invert__",
           [](nb::handle self) { return run_body("pack", pack<true>, self, nb::none()); })
      .def("__and__", apply<Combine::bit_and>, other)
      .def("__or__", apply<Combine::bit_or>, other)
      .def("__xor__", apply<Combine::bit_xor>, other)
      .def("__rand__", apply<Combine::bit_and, true>, other)
      .def("__ror__", apply<Combine::bit_or, true>, other)
      .def("__rxor__", apply<Combine::bit_xor, true>, other)
      .def("__repr__", describe)
      .def("__reduce__", reduce);
  // Makes NumPy leave `array & bits` to `__rand__`. It would treat the Bits as a single element.
  type.attr("__array_ufunc__") = nb::none();
}

}  // namespace

void bind_masks(nb::module_& module) {
  bind_bitmap(module);
  define_with_out(module, "combine", combine, "a"_a, "op"_a, "b"_a,
                  R"(Return the mask `a op b`, where `op` is "&", "|" or "^".

The masks broadcast. The result is Bits if both are, and bools otherwise.)");
  define_with_out(module, "pack", pack<false>, "mask"_a,
                  "Return a mask as Bits, each row padded with zeros to whole bytes.");
  define_with_out(module, "unpack", unpack, "bits"_a, "Return a mask as an array of bools.");
  define(module, "count", count, "mask"_a, "Return the number of set entries of a mask.");
}

}  // namespace lanewise::python
