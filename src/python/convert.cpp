#include "convert.hpp"

#include <string>

#include "numpy.hpp"
#include "torch.hpp"

namespace lanewise::python {
namespace {

Scalar to_exact_integer(nb::handle integer) {
  if (std::int64_t value = 0; nb::try_cast(integer, value)) return value;
  if (std::uint64_t value = 0; nb::try_cast(integer, value)) return value;
  fail_value("is an integer of more than 64 bits; pass it as a float");
}

}  // namespace

bool is_array(nb::handle object) { return numpy::is_array(object) || torch::is_tensor(object); }

bool is_list(nb::handle object) {
  return PyList_Check(object.ptr()) || PyTuple_Check(object.ptr()) || PyRange_Check(object.ptr());
}

Array to_array(nb::handle object) {
  if (numpy::is_array(object)) return numpy::borrow(object);
  if (torch::is_tensor(object)) return torch::borrow(object);
  fail_type(wrong_type(object, "a NumPy array or a PyTorch tensor"));
}

std::optional<Scalar> to_scalar(nb::handle object) {
  if (PyLong_Check(object.ptr())) return to_exact_integer(object);
  if (numpy::is_array(object)) return std::nullopt;
  if (PyFloat_Check(object.ptr())) return PyFloat_AS_DOUBLE(object.ptr());
  const nb::object number = numpy::to_number(object);
  return number.is_valid() ? to_scalar(number) : std::nullopt;
}

std::int64_t to_integer(nb::handle object) {
  if (PyIndex_Check(object.ptr()) == 0) fail_type(wrong_type(object, "an integer"));
  std::int64_t value = 0;
  if (!nb::try_cast(checked(PyNumber_Index(object.ptr())), value)) fail_value("overflows 64 bits");
  return value;
}

int to_index(nb::handle object, std::span<const std::string_view> names) {
  const bool is_string = nb::isinstance<nb::str>(object);
  if (is_string) {
    Py_ssize_t size = 0;
    const char* const text = PyUnicode_AsUTF8AndSize(object.ptr(), &size);
    if (text == nullptr) throw nb::python_error();
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (names[i] == std::string_view(text, size)) return static_cast<int>(i);
    }
  }
  std::string needed = "one of";
  for (const std::string_view name : names) {
    needed.append(name == names.front() ? " '" : ", '").append(name).append("'");
  }
  if (!is_string) fail_type(wrong_type(object, needed));
  fail_value(std::string("got ") + nb::repr(object).c_str() + ", needs " + needed);
}

}  // namespace lanewise::python
