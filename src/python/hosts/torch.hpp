#pragma once

#include "python/array.hpp"

// PyTorch through its Python interface, so that the package neither links to it nor imports it.
namespace lanewise::python::torch {

/// Both are false until the user has imported PyTorch. Call the others only once one has been true.
bool is_tensor(nb::handle object);
bool is_dtype(nb::handle object);

Element element_of_dtype(nb::handle dtype);
Element element_of_tensor(nb::handle tensor);
int rank_of(nb::handle tensor);
/// Whether a tensor can have this dtype.
bool has_dtype(const Element& element);
/// The checks of `check_mode` and `borrow` for a tensor that PyTorch itself is to read, such as an
/// option. It may be on any device.
void require_readable(nb::handle tensor);

/// What PyTorch is doing around a call.
struct Mode {
  bool has_tangents = false;
};

/// Refuses a call that a tracer would miss.
Mode check_mode();

/// Refuses a tensor whose memory does not hold its values, or that autograd follows.
Array borrow(nb::handle tensor, Mode mode);

/// A tensor on the memory of a NumPy array of `element`.
nb::object from_numpy(nb::handle array, const Element& element);

/// False for an inference tensor, which autograd never saves.
bool has_version(nb::handle tensor);
/// Tells autograd of a write, so that it refuses a backward pass that needed the old values.
void mark_written(nb::handle tensor);

}  // namespace lanewise::python::torch
