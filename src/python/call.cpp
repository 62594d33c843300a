#include "call.hpp"

#include <chrono>
#include <cstring>
#include <string>
#include <string_view>
#include <thread>
#include <utility>

#include "numpy.hpp"

namespace lanewise::python {
namespace {

bool is_opaque(const Element& element) { return element.type.dtype() == DType::opaque; }

// Whether NumPy is to convert scalars to this dtype, which the library cannot. Byte-swapped dtypes
// are left out, because NumPy would silently truncate 2.5 to such an integer.
bool numpy_converts_to(const Element& element) {
  return is_opaque(element) && !element.torch_dtype && !numpy::is_byte_swapped(element.numpy_dtype);
}

double bytes_of(const View& view) {
  return static_cast<double>(view.size()) * static_cast<double>(view.type().size());
}

Argument buffer_of(Argument bits) {
  if (!is_bitmap(bits.object)) refuse_type(bits.name, bits.object, {"Bits"});
  return {bits.name, nb::cast<const Bitmap&>(bits.object).array};
}

MutableBits locate(Argument bits, const Array& memory) {
  return read(bits,
              [&](nb::handle object) { return nb::cast<const Bitmap&>(object).locate(memory); });
}

}  // namespace

// An exiting interpreter ends a daemon thread that asks for the GIL by unwinding its stack, which
// would abort the process here. The thread waits for the exit instead, as in Python 3.14.
WithoutGil::~WithoutGil() {
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    while (true) std::this_thread::sleep_for(std::chrono::hours(1));
  }
}

View Call::data(Argument argument) {
  if (numpy::is_scalar(argument.object)) argument = converted(argument);
  const Array array = borrow(argument);
  if (!element_) returns_tensors_ = array.is_tensor;
  share_dtype(argument, array);
  return array.view;
}

Input Call::input(Argument argument) {
  const nb::handle object = argument.object;
  if (!is_array(object)) {
    const std::optional<Scalar> number = read(argument, to_scalar);
    const bool is_zero = PyLong_CheckExact(object.ptr()) && !nb::bool_(object);
    const bool numpy_converts = element_ && numpy_converts_to(*element_);
    if (number && (is_zero || !numpy_converts)) return {*number, {}};
    if (numpy_converts && !object.is_none()) {
      argument = converted(argument, element_->numpy_dtype);
    } else if (!numpy::is_scalar(object)) {
      refuse_type(argument.name, object, {"a NumPy array, a PyTorch tensor or a real number"});
    }
  }
  const View view = data(argument);
  return {view, view.shape()};
}

View Call::floats(Argument argument) {
  return borrow_small(argument, numpy::elements().f64.numpy_dtype).view;
}

View Call::integers(Argument argument) {
  // NumPy infers the dtype, so that 1.5 is refused and not truncated. For [] it would infer f64.
  const bool is_empty = is_list(argument.object) && nb::len(argument.object) == 0;
  return borrow_small(argument, is_empty ? numpy::elements().i64.numpy_dtype : nullptr).view;
}

Operand Call::integer_operand(Argument argument) {
  if (const std::optional<Scalar> number = read(argument, to_scalar)) return *number;
  return integers(argument);
}

View Call::narrow_integers(Argument argument) {
  const View inferred = integers(argument);
  if (!is_list(argument.object) || inferred.dtype() != DType::i64) return inferred;
  return borrow_small(argument, numpy::elements().i32.numpy_dtype).view;
}

Mask Call::mask(Argument argument) {
  if (is_bitmap(argument.object)) return bits(argument);
  if (is_list(argument.object)) argument.object = keep(read(argument, numpy::as_bools));
  const Array array = borrow_small(argument, {}, "Bits, an array or a list");
  if (!returns_tensors_) returns_tensors_ = array.is_tensor;
  return read(argument, [&](nb::handle) { return Mask(array.view); });
}

Bits Call::bits(Argument argument) {
  const Array memory = borrow(buffer_of(argument));
  if (!returns_tensors_) returns_tensors_ = memory.is_tensor;
  return locate(argument, memory);
}

MutableView Call::writable(Argument argument) { return borrow_writable(argument).view; }

MutableBits Call::writable_bits(Argument argument) {
  return locate(argument, borrow_writable(buffer_of(argument)));
}

void Call::settle_element(const nb::tuple& scalars, nb::handle out) {
  if (!out.is_none()) {
    element_ = borrow({"out", out}).element;
    return;
  }
  const nb::object result_type = nb::module_::import_("numpy").attr("result_type");
  element_ = numpy::element_of(keep(result_type(*scalars)));
}

Output<MutableView> Call::output(Argument out, const Shape& shape, const Element& element) {
  if (!out.object.is_none()) return {writable(out), nb::borrow(out.object)};
  nb::object array = numpy::empty(element.numpy_dtype, shape);
  return {target_at(numpy::data_of(array), shape, element), as_result(std::move(array), element)};
}

Output<MutableView> Call::output(Argument out, const Shape& shape) {
  if (out.object.is_none()) return output(out, shape, element());
  const Array array = borrow_writable(out);
  share_dtype(out, array);
  return {array.view, nb::borrow(out.object)};
}

Output<MutableBits> Call::bits_output(Argument out, const Shape& shape) {
  if (!out.object.is_none()) return {writable_bits(out), nb::borrow(out.object)};
  const Element& u8 = numpy::elements().u8;
  const auto [bytes, array] = output(out, packed_shape(shape), u8);
  // The library does not write the bits that pad each row to whole bytes.
  if (shape.empty() || shape[shape.size() - 1] % 8 != 0) std::memset(bytes.data(), 0, bytes.size());
  Bitmap bitmap{array, array, shape};
  return {bitmap.locate({bytes, u8, false, true}), nb::cast(std::move(bitmap))};
}

Output<MutableMask> Call::mask_output(Argument out, const Shape& shape, bool packed) {
  if (packed || is_bitmap(out.object)) {
    auto [bits, object] = bits_output(out, shape);
    return {bits, std::move(object)};
  }
  Output<MutableView> bytes = output(out, shape, numpy::elements().boolean);
  return {read(out, [&](nb::handle) { return MutableMask(bytes.target); }),
          std::move(bytes.object)};
}

MutableView Call::target_at(void* data, const Shape& shape, const Element& element) {
  MutableView target(data, element.type, shape);
  bytes_ += bytes_of(target);
  return target;
}

nb::object Call::as_result(nb::object array, const Element& element) const {
  return returns_tensors_.value_or(false) ? torch::from_numpy(array, element) : std::move(array);
}

Array Call::borrow(Argument argument) {
  Array array = read(argument, [](nb::handle object) { return to_array(object); });
  bytes_ += bytes_of(array.view);
  if (is_opaque(array.element) && !opaque_element_) {
    opaque_name_ = argument.name;
    opaque_element_ = array.element;
  }
  return array;
}

Array Call::borrow_writable(Argument argument) {
  Array array = borrow(argument);
  if (!array.is_writable) refuse(argument.name, {"is read-only"}, {"to be writable"});
  wording_.has_out |= std::string_view(argument.name) == "out";
  if (array.is_tensor) written_tensors_.push_back(argument.object);
  return array;
}

Array Call::borrow_small(Argument argument, nb::handle list_dtype, const char* needed) {
  const nb::handle object = argument.object;
  if (is_array(object)) return borrow(argument);
  if (is_list(object)) return borrow(converted(argument, list_dtype));
  if (!numpy::is_scalar(object) && !PyLong_Check(object.ptr())) {
    refuse_type(argument.name, object, {needed});
  }
  return borrow(converted(argument));
}

Argument Call::converted(Argument argument, nb::handle dtype) {
  const auto convert = [&](nb::handle object) { return numpy::as_array(object, dtype); };
  return {argument.name, keep(read(argument, convert))};
}

// The library tells opaque elements apart by size alone, and would mix seconds with milliseconds.
void Call::share_dtype(Argument argument, const Array& array) {
  const Element& other = array.element;
  if (!element_) {
    element_ = other;
  } else if (is_opaque(other) && is_opaque(*element_) &&
             !(other.torch_dtype.is(element_->torch_dtype) &&
               numpy::are_equivalent(other.numpy_dtype, element_->numpy_dtype))) {
    refuse(argument.name, {"has dtype ", other}, {*element_}, Error::Kind::dtype);
  }
}

nb::handle Call::keep(nb::object temporary) {
  return temporaries_.emplace_back(std::move(temporary));
}

void Call::raise(const char* function, const detail::Fault& fault) const {
  std::string message = function + (": " + wording_.reason(fault));
  if (fault.kind == Error::Kind::value) throw nb::value_error(message.c_str());
  // An operator knows an opaque dtype only by its size.
  if (opaque_element_ && fault.call != nullptr && fault.source.text == nullptr) {
    message += std::string(" (") + opaque_name_ + " has dtype " + to_string(*opaque_element_) +
               ", which lanewise can only move)";
  }
  throw nb::type_error(message.c_str());
}

}  // namespace lanewise::python
