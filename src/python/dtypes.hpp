#pragma once

#include <optional>
#include <span>
#include <string>

#include "python/convert.hpp"

// Which dtype a call has, and what to tell a user whose arrays disagree about it.
namespace lanewise::python {

bool is_same(const Element& a, const Element& b);

/// The dtype of values that are all scalars or arrays of rank 0, by the rules of NumPy 2.
Element element_of_scalars(std::span<const nb::handle> scalars);

/// From a NumPy dtype or anything that names one, or a PyTorch dtype.
Element to_element(nb::handle dtype);

/// An array of a call, as far as advice on its dtype needs it.
struct Typed {
  detail::Name name;
  /// As the user passed it.
  nb::handle object;
  Element element;
  bool is_output;
};

/// "pass x.astype("float32")"
std::string advise_cast(const Typed& array, const Element& to);
/// The casts that give both arrays one dtype, which holds the values of both if any does.
std::string advise_casts(const Typed& first, const Typed& other);
/// Empty unless the array is in foreign byte order.
std::string advise_byte_order(const Typed& array);

}  // namespace lanewise::python
