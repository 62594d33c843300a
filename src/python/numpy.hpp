#pragma once

#include "array.hpp"

// NumPy through its C API, which reads an array in a few nanoseconds. The buffer protocol takes
// some fifty, `nb::ndarray` twice that, and neither can describe every dtype.
namespace lanewise::python::numpy {

void load_api();

bool is_array(nb::handle object);
bool is_scalar(nb::handle object);
Array borrow(nb::handle array);
void* data_of(nb::handle array);

/// The value of a NumPy bool, integer or float as Python's own type; null for anything else.
nb::object to_number(nb::handle object);

Element element_of(nb::handle dtype);
/// `name` is as for `numpy.dtype`.
nb::object dtype_named(const char* name);
bool are_equivalent(nb::handle dtype, nb::handle other);
bool is_byte_swapped(nb::handle dtype);
/// Whether it is `longdouble`, or a type that a package adds, such as ml_dtypes' `bfloat16`.
bool is_unusual_number(nb::handle dtype);

/// The elements of the arrays that the binding makes for itself.
struct Elements {
  Element boolean, u8, i32, i64, f64;
};
const Elements& elements();

/// `numpy.asarray(object, dtype)`.
nb::object as_array(nb::handle object, nb::handle dtype = {});
/// A list of bools, or of zeros and ones, as an array of bools.
nb::object as_bools(nb::handle list);
/// An array on the memory of a buffer: its bytes if it is flat, and else its own rows and items.
nb::object from_buffer(nb::handle object);

/// A new row-major array, 64-byte aligned unless it is small.
nb::object empty(nb::handle dtype, const Shape& shape);
/// `empty`, for an array that `shrink` is to be called on.
nb::object reserve(nb::handle dtype, const Shape& shape);
/// Keeps the front of an array that nobody else holds yet, in place, and frees the rest.
nb::object shrink(nb::handle array, const Shape& shape);

}  // namespace lanewise::python::numpy
