#pragma once

#include "python/array.hpp"

// What a single value from Python means against the dtype of a call.
namespace lanewise::python {

/// The element of a view of rank 0, whose dtype is bool, an integer or a float.
Scalar scalar_at(const View& view);

/// The Python number that the library is to use for `value`, or null if it is no real number.
nb::object rare_number(nb::handle value, const Element& element);

/// `value` as a NumPy array of `element`, a dtype that the library cannot convert to. Refuses a
/// value that would not read back as it was given, but for the rounding of a float.
nb::object stored_as(nb::handle value, const Element& element);

}  // namespace lanewise::python
