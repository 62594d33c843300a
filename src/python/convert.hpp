#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "python/array.hpp"

// From Python's objects to the library's values.
namespace lanewise::python {

/// An argument as Python passed it, and its name for error messages. It fits two registers.
struct Argument {
  const char* name;
  nb::handle object;
};

/// Returns `convert(argument.object)`, with the argument named in its errors.
template <class Convert>
[[gnu::always_inline]] inline auto read(Argument argument, Convert convert) {
  return detail::converting(argument.name, [&] { return convert(argument.object); });
}

/// The same for an argument that may be None.
template <class Value>
std::optional<Value> read_optional(Argument argument, Value (*convert)(nb::handle)) {
  if (argument.object.is_none()) return std::nullopt;
  return read(argument, convert);
}

/// Whether it is a NumPy array or a PyTorch tensor.
bool is_array(nb::handle object);
bool is_list(nb::handle object);
/// Whether it is a number or a string of Python's, or a NumPy scalar.
bool is_atom(nb::handle object);

/// A NumPy array for another library's array or a buffer, or null for anything else. Missing
/// entries are refused, but in a boolean mask they are unset.
nb::object adopt(nb::handle object, bool is_mask = false);

// Each of these is for a NumPy array or a PyTorch tensor.
Array to_array(nb::handle array);
Element element_of(nb::handle array);
int rank_of(nb::handle array);
/// The entries as a list, or at rank 0 as a Python or NumPy scalar.
nb::object values_of(nb::handle array);

/// Refuses the items of a list that NumPy would convert in silence: missing values, and tensors
/// that autograd or a tracer follows.
void require_plain_items(nb::handle list, bool is_mask, int depth = 0);

/// The value of a Python or NumPy bool, integer or float, of up to 64 bits.
std::optional<Scalar> to_scalar(nb::handle object);

std::int64_t to_integer(nb::handle object);
/// An integer that fits an `int`, such as an axis.
int to_int(nb::handle object);
double to_real(nb::handle object);
/// A Python or NumPy bool.
bool to_flag(nb::handle object);
/// The text of a string, which lasts as long as `object`.
std::string_view to_text(nb::handle object);

/// A `Shape` or `Axes`, from one integer, or a sequence or array of them.
template <class Dims>
Dims to_dims(nb::handle object) {
  if (is_array(object)) return to_dims<Dims>(values_of(object));
  if (!is_atom(object) && !is_list(object)) {
    if (const nb::object array = adopt(object)) return to_dims<Dims>(array);
  }
  if (PySequence_Check(object.ptr()) == 0) return {to_integer(object)};
  Dims dims;
  for (const nb::handle item : nb::tuple(object)) dims.push_back(to_integer(item));
  return dims;
}

inline constexpr std::string_view compare_ops[] = {"<", "<=", ">", ">=", "==", "!="};
inline constexpr std::string_view combine_ops[] = {"&", "|", "^"};

/// The strings that stand in Python for the values of this one's enumeration.
constexpr std::span<const std::string_view> choices_of(const detail::Enumerator& any) {
  if (any.type == "Compare") return compare_ops;
  if (any.type == "Combine") return combine_ops;
  return any.names;
}

/// The position of a string among `choices`.
int to_index(nb::handle object, std::span<const std::string_view> choices);

template <class Enum>
Enum to_enum(nb::handle object) {
  constexpr auto choices = choices_of(detail::enumerator_of(Enum{}));
  return static_cast<Enum>(to_index(object, choices));
}

}  // namespace lanewise::python
