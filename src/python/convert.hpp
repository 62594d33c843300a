#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "array.hpp"

// From Python's objects to the library's values.
namespace lanewise::python {

/// Whether it is a NumPy array or a PyTorch tensor.
bool is_array(nb::handle object);
bool is_list(nb::handle object);

Array to_array(nb::handle object);

/// The value of a Python or NumPy bool, integer or float.
std::optional<Scalar> to_scalar(nb::handle object);

std::int64_t to_integer(nb::handle object);
/// An integer that fits an `int`, such as an axis.
int to_int(nb::handle object);
double to_real(nb::handle object);
/// A Python or NumPy bool.
bool to_flag(nb::handle object);
/// It lasts as long as `object`.
std::string_view to_text(nb::handle object);

/// A `Shape` or `Axes`, from one integer, or a sequence or array of them.
template <class Dims>
Dims to_dims(nb::handle object) {
  if (is_array(object)) return to_dims<Dims>(object.attr("tolist")());
  if (PySequence_Check(object.ptr()) == 0) return {to_integer(object)};
  Dims dims;
  for (const nb::handle item : nb::tuple(object)) dims.push_back(to_integer(item));
  return dims;
}

/// The position of a string among `names`.
int to_index(nb::handle object, std::span<const std::string_view> names);

}  // namespace lanewise::python
