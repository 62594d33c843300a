#include "python/functions/ragged.hpp"

#include "python/functions/functions.hpp"
#include "python/hosts/numpy.hpp"

namespace lanewise::python {
namespace {

Ragged read_ragged(Call& call, nb::handle x, std::optional<int> axis) {
  require_only_axis(axis, "(offsets, bytes) as x");
  const View bytes = call.data({"x[1]", PyTuple_GetItem(x.ptr(), 1)});
  return {call.integers({"x[0]", PyTuple_GetItem(x.ptr(), 0)}), bytes};
}

/// `measure()` gives the size of the result, and `write(target)` writes it and gives it again.
nb::object collect_ragged(Call& call, const Ragged& x, nb::handle out, auto measure, auto write) {
  const auto outputs = outputs_of(call, out, 2);
  RaggedSize size{};
  if (out.is_none()) call.run([&] { size = measure(); });
  const auto& elements = numpy::elements();
  const auto offsets = call.output({"out[0]", outputs(0)}, {size.count + 1},
                                   x.offsets.dtype() == DType::i32 ? elements.i32 : elements.i64);
  const auto bytes = call.output({"out[1]", outputs(1)}, {size.bytes});
  call.run([&] { size = write(MutableRagged{offsets.target, bytes.target}); });
  return nb::make_tuple(offsets.object[nb::slice(size.count + 1)],
                        bytes.object[nb::slice(size.bytes)]);
}

}  // namespace

bool is_ragged(nb::handle object) {
  return PyTuple_Check(object.ptr()) && nb::len(object) == 2 &&
         !is_atom(PyTuple_GetItem(object.ptr(), 0)) && !is_list(PyTuple_GetItem(object.ptr(), 1));
}

nb::object compress_ragged(Call& call, nb::handle x, nb::handle mask, std::optional<int> axis,
                           nb::handle out) {
  const Ragged source = read_ragged(call, x, axis);
  const Mask selection = call.mask({"mask", mask});
  return collect_ragged(
      call, source, out, [&] { return compressed_size(source, selection); },
      [&](const MutableRagged& target) { return compress(source, selection, target); });
}

nb::object take_ragged(Call& call, nb::handle x, const View& indices, std::optional<int> axis,
                       nb::handle out) {
  const Ragged source = read_ragged(call, x, axis);
  return collect_ragged(
      call, source, out, [&] { return taken_size(source, indices); },
      [&](const MutableRagged& target) { return take(source, indices, target); });
}

}  // namespace lanewise::python
