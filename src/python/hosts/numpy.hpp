#pragma once

#include <optional>

#include "python/array.hpp"

// NumPy through its C API, which reads an array in a few nanoseconds. The buffer protocol takes
// some fifty, `nb::ndarray` twice that, and neither can describe every dtype.
namespace lanewise::python::numpy {

void load_api();

bool is_array(nb::handle object);
bool is_scalar(nb::handle object);
/// Whether it is an array of dtype `object`.
bool holds_objects(nb::handle object);
Array borrow(nb::handle array);
void* data_of(nb::handle array);
int rank_of(nb::handle array);
/// The scalar that an array of rank 0 holds.
nb::object item_of(nb::handle array);
/// Whether it is an array of `numpy.ma` that hides some entry.
bool has_masked_entries(nb::handle object);

/// The value of a NumPy bool, integer or float as Python's own type. Null for anything else, and
/// for a `longdouble`, which would be rounded.
nb::object to_number(nb::handle object);
/// The ticks of a NumPy time whose dtype is `dtype`, or NaN for NaT.
std::optional<Scalar> ticks_of(nb::handle object, nb::handle dtype);

Element element_of(nb::handle dtype);
Element element_of_array(nb::handle array);

// An `Element` borrows its dtype, so these keep each distinct dtype that they make for good.
Element element_of_scalar(nb::handle scalar);
/// `name` is as for `numpy.dtype`.
Element element_named(nb::handle name);
Element element_named(const char* name);
/// As `numpy.promote_types`. Empty if no dtype holds both.
std::optional<Element> promote(nb::handle dtype, nb::handle other);

bool are_equivalent(nb::handle dtype, nb::handle other);
bool is_byte_swapped(nb::handle dtype);
/// Whether it is `longdouble`, or a type that a package adds, such as ml_dtypes' `float8_e5m2`.
bool is_unusual_number(nb::handle dtype);

/// The elements of the arrays that the binding makes for itself.
struct Elements {
  Element boolean, u8, i32, i64, f32, f64;
};
const Elements& elements();

/// `numpy.asarray(object, dtype)`.
nb::object as_array(nb::handle object, nb::handle dtype = {});
/// The value as an array of rank 0, if it plainly fits: a NumPy scalar of that very dtype, a string
/// that is short enough, or a number that no complex dtype overflows on. Otherwise null.
nb::object store_plainly(nb::handle value, nb::handle dtype);
/// A list of bools and None, or of zeros and ones, as an array of bools.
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
