#pragma once

#include <nanobind/nanobind.h>

#include <string>

#include "base/fault.hpp"
#include "lanewise/lanewise.hpp"

namespace lanewise::python {

namespace nb = nanobind;
using detail::refuse;
using detail::unnamed;  // for a refusal inside `read`, which names the argument

/// A dtype, as the library and as Python know it.
struct Element {
  ElementType type;
  /// An unsigned integer of the right size stands in for a dtype that only PyTorch has.
  nb::handle numpy_dtype;
  /// Set only for a dtype that NumPy lacks.
  nb::handle torch_dtype{};

  /// Whether it is bool, an integer or a float, to which the library converts scalars itself.
  bool is_real() const noexcept { return type.dtype() <= DType::f64; }
};

inline std::string to_string(const Element& element) {
  return nb::str(element.torch_dtype ? element.torch_dtype : element.numpy_dtype).c_str();
}

/// The memory of a NumPy array or a PyTorch tensor, borrowed.
struct Array {
  MutableView view;
  Element element;
  bool is_tensor;
  bool is_writable;
};

/// Refuses an object for its Python type.
[[noreturn, gnu::cold, gnu::noinline]] inline void refuse_type(detail::Name name, nb::handle got,
                                                               detail::Parts needed) {
  refuse(name, {"got ", nb::inst_name(got).c_str()}, needed, Error::Kind::dtype);
}

/// Refuses a single value that `numpy.ma` hides.
[[noreturn, gnu::cold]] inline void refuse_masked(detail::Name name) {
  refuse(name, {"is masked, so it has no value"});
}

/// Raises "function: reason" as an exception of Python's `type`.
[[noreturn, gnu::cold]] inline void raise(PyObject* type, const char* function,
                                          const std::string& reason) {
  PyErr_Format(type, "%s: %s", function, reason.c_str());
  throw nb::python_error();
}

/// Takes over the result of a C API function that returns null on failure.
inline nb::object checked(void* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(static_cast<PyObject*>(result));
}

}  // namespace lanewise::python
