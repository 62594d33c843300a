#pragma once

#include "array.hpp"

// PyTorch through its Python interface, so that the package neither links to it nor imports it.
namespace lanewise::python::torch {

/// Always false until the user has imported PyTorch. Call the others only once this has been true.
bool is_tensor(nb::handle object);

Array borrow(nb::handle tensor);

/// A tensor on the memory of a NumPy array of `element`.
nb::object from_numpy(nb::handle array, const Element& element);

/// Tells autograd of a write, so that it refuses a backward pass that needed the old values.
void mark_written(nb::handle tensor);

}  // namespace lanewise::python::torch
