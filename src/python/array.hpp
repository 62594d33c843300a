#pragma once

#include <nanobind/nanobind.h>

#include <string>

#include "lanewise/lanewise.hpp"

namespace lanewise::python {

namespace nb = nanobind;

/// A dtype, as the library and as Python know it.
struct Element {
  ElementType type;
  /// An unsigned integer of the right size stands in for a dtype that only PyTorch has.
  nb::handle numpy_dtype;
  /// Set for those dtypes alone.
  nb::handle torch_dtype{};

  std::string name() const { return nb::str(torch_dtype ? torch_dtype : numpy_dtype).c_str(); }
};

/// The memory of a NumPy array or a PyTorch tensor, borrowed.
struct Array {
  MutableView view;
  Element element;
  bool is_tensor;
  bool is_writable;
};

// `Call` puts the names of the function and the argument before these messages.

[[noreturn]] inline void fail_value(const std::string& message) {
  throw Error(Error::Kind::value, message);
}

[[noreturn]] inline void fail_type(const std::string& message) {
  throw Error(Error::Kind::dtype, message);
}

inline std::string wrong_type(nb::handle got, const std::string& needed) {
  return std::string("got ") + nb::inst_name(got).c_str() + ", needs " + needed;
}

/// Takes over the result of a C API function that returns null on failure.
inline nb::object checked(void* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(static_cast<PyObject*>(result));
}

}  // namespace lanewise::python
