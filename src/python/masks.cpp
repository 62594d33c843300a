#include <utility>

#include "functions.hpp"
#include "numpy.hpp"

namespace lanewise::python {
namespace {

constexpr std::array<std::string_view, 3> combine_ops{"&", "|", "^"};

nb::object compare(nb::handle a, nb::handle op, nb::handle b, nb::handle packed, nb::handle out) {
  Call call("compare");
  const View left = call.data({"a", a});
  const auto relation = call.choice<Compare>({"op", op}, compare_ops);
  const Input right = call.input({"b", b});
  const auto result = call.mask_output({"out", out}, broadcast(left.shape(), right.shape),
                                       call.read({"packed", packed}, to_flag));
  call.run([&] { lanewise::compare(left, relation, right.operand, result.target); });
  return result.object;
}

nb::object combine_by(nb::handle a, Combine op, nb::handle b, nb::handle out) {
  Call call("combine");
  const Mask left = call.mask({"a", a});
  const Mask right = call.mask({"b", b});
  const bool packed = out.is_none() && is_bitmap(a) && is_bitmap(b);
  const auto result =
      call.mask_output({"out", out}, broadcast(left.shape(), right.shape()), packed);
  call.run([&] { lanewise::combine(left, op, right, result.target); });
  return result.object;
}

nb::object combine(nb::handle a, nb::handle op, nb::handle b, nb::handle out) {
  return combine_by(a, Call("combine").choice<Combine>({"op", op}, combine_ops), b, out);
}

template <bool inverted>
nb::object pack(nb::handle mask, nb::handle out) {
  Call call("pack");
  const Mask source = call.mask({"mask", mask});
  const auto result = call.bits_output({"out", out}, source.shape());
  call.run([&] { lanewise::pack(inverted ? ~source : source, result.target); });
  return result.object;
}

nb::object unpack(nb::handle bits, nb::handle out) {
  Call call("unpack");
  const Mask source = call.mask({"bits", bits});
  const auto result = call.output({"out", out}, source.shape(), numpy::elements().boolean);
  call.run([&] { lanewise::unpack(source, result.target); });
  return result.object;
}

std::int64_t count(nb::handle mask) {
  Call call("count");
  return count_set(call, call.mask({"mask", mask}));
}

void construct_bitmap(Bitmap* self, nb::handle buffer, nb::handle shape, nb::handle offset) {
  const Call call("Bits");
  const Argument argument{"buffer", buffer};
  if (!is_array(buffer) && PyObject_CheckBuffer(buffer.ptr()) == 0) {
    call.reject_type(argument, "an integer array or a buffer of bytes");
  }
  Bitmap bitmap{nb::borrow(buffer),
                is_array(buffer) ? nb::borrow(buffer) : call.read(argument, numpy::from_buffer),
                call.read({"shape", shape}, to_dims<Shape>),
                call.read({"offset", offset}, to_integer)};
  call.read(argument, [&](nb::handle) { return bitmap.locate(to_array(bitmap.array)); });
  new (self) Bitmap(std::move(bitmap));
}

nb::tuple shape_of(const Bitmap& bitmap) {
  nb::list extents;
  for (const std::int64_t extent : bitmap.shape) extents.append(extent);
  return nb::tuple(extents);
}

// Or `a and b` would be b, and `numpy.where(bits, x, y)` would be x.
bool refuse_truth(const Bitmap& /*self*/) {
  fail_type("Bits: has no truth value; use &, |, ~ or count(bits), or unpack(bits) to get bools");
}

template <Combine op>
nb::object apply_left(nb::handle self, nb::handle other) {
  return combine_by(self, op, other, nb::none());
}

template <Combine op>
nb::object apply_right(nb::handle self, nb::handle other) {
  return combine_by(other, op, self, nb::none());
}

void bind_bitmap(nb::module_& module) {
  nb::class_<Bitmap> type(module, "Bits", nb::is_final(), nb::pooled(),
                          R"(A mask of one bit an entry, low bit first, as in Arrow.

`buffer` is an integer array or tensor, or any buffer of bytes, and is not copied. If it has
the mask's rank, each row starts `offset` bits into the buffer's row. A flat one holds the
rows end to end, from `offset` on. `~`, `&`, `|` and `^` give new masks.)");
  type.def("__init__", construct_bitmap, "buffer"_a, "shape"_a, "offset"_a = 0)
      .def_ro("buffer", &Bitmap::buffer, "The object that holds the bits.")
      .def_prop_ro("shape", shape_of, "The extents of the mask, in entries.")
      .def_ro("offset", &Bitmap::offset, "The number of bits before the first entry.")
      .def("__bool__", refuse_truth)
      .def("__invert__", [](nb::handle self) { return pack<true>(self, nb::none()); })
      .def("__and__", apply_left<Combine::bit_and>, "other"_a)
      .def("__or__", apply_left<Combine::bit_or>, "other"_a)
      .def("__xor__", apply_left<Combine::bit_xor>, "other"_a)
      .def("__rand__", apply_right<Combine::bit_and>, "other"_a)
      .def("__ror__", apply_right<Combine::bit_or>, "other"_a)
      .def("__rxor__", apply_right<Combine::bit_xor>, "other"_a)
      .def("__repr__",
           [](const Bitmap& self) {
             return nb::str("Bits(shape={}, offset={})").format(shape_of(self), self.offset);
           })
      .def("__reduce__", [](const Bitmap& self) {
        return nb::make_tuple(nb::type<Bitmap>(),
                              nb::make_tuple(self.array, shape_of(self), self.offset));
      });
  // Makes `array & bits` come here, where NumPy would take the bits for one object.
  type.attr("__array_ufunc__") = nb::none();
}

}  // namespace

void bind_masks(nb::module_& module) {
  bind_bitmap(module);
  module.def("compare", compare, "a"_a, "op"_a, "b"_a, "packed"_a = false, nb::kw_only(),
             "out"_a = nb::none(),
             R"(Return the mask `a op b`, as bools or, if `packed`, as Bits.

`op` is "<", "<=", ">", ">=", "==" or "!=". `b` is a scalar, or an array of a's dtype that
broadcasts with it. A NaN satisfies only "!=". Integers meet the scalar's exact value.)");
  module.def("combine", combine, "a"_a, "op"_a, "b"_a, nb::kw_only(), "out"_a = nb::none(),
             R"(Return the mask `a op b`, where `op` is "&", "|" or "^".

The masks broadcast. The result is Bits if both are, and bools otherwise.)");
  module.def("pack", pack<false>, "mask"_a, nb::kw_only(), "out"_a = nb::none(),
             "Return a mask as Bits, each row padded with zeros to whole bytes.");
  module.def("unpack", unpack, "bits"_a, nb::kw_only(), "out"_a = nb::none(),
             "Return a mask as an array of bools.");
  module.def("count", count, "mask"_a, "Return the number of set entries of a mask.");
}

}  // namespace lanewise::python
