#include "python/convert.hpp"

#include <string>
#include <utility>

#include "python/helpers.hpp"
#include "python/hosts/numpy.hpp"
#include "python/hosts/torch.hpp"

namespace lanewise::python {
namespace {

std::optional<Scalar> to_exact_integer(nb::handle integer) {
  if (std::int64_t value = 0; nb::try_cast(integer, value)) return value;
  if (std::uint64_t value = 0; nb::try_cast(integer, value)) return value;
  return std::nullopt;
}

void require_readable(nb::handle array) {
  if (torch::is_tensor(array)) torch::require_readable(array);
  if (numpy::has_masked_entries(array)) refuse_masked(unnamed);
}

// The scalar in an array of rank 0, of any library. Any other object is returned as it is.
nb::object unboxed(nb::handle object) {
  if (is_atom(object)) return nb::borrow(object);
  const nb::object array = is_array(object) ? nb::borrow(object) : adopt(object);
  if (array && rank_of(array) == 0) return values_of(array);
  if (array) require_readable(array);  // An array of one element may still convert to a number.
  return nb::borrow(object);
}

}  // namespace

bool is_array(nb::handle object) { return numpy::is_array(object) || torch::is_tensor(object); }

bool is_list(nb::handle object) {
  return PyList_Check(object.ptr()) || PyTuple_Check(object.ptr()) || PyRange_Check(object.ptr());
}

bool is_atom(nb::handle object) {
  PyObject* const value = object.ptr();
  return PyLong_Check(value) || PyUnicode_Check(value) || PyBytes_Check(value) ||
         PyFloat_CheckExact(value) || numpy::is_scalar(object) || PyFloat_Check(value) ||
         PyComplex_Check(value);
}

nb::object adopt(nb::handle object, bool is_mask) {
  nb::object array = helpers::arrays("adopt", object, is_mask);
  return array.is_none() ? nb::object() : array;
}

Array to_array(nb::handle array) {
  return numpy::is_array(array) ? numpy::borrow(array) : torch::borrow(array, {});
}

Element element_of(nb::handle array) {
  return numpy::is_array(array) ? numpy::element_of_array(array) : torch::element_of_tensor(array);
}

int rank_of(nb::handle array) {
  return numpy::is_array(array) ? numpy::rank_of(array) : torch::rank_of(array);
}

nb::object values_of(nb::handle array) {
  require_readable(array);
  const bool is_item = numpy::is_array(array) && rank_of(array) == 0;
  return is_item ? numpy::item_of(array) : array.attr("tolist")();
}

void require_plain_items(nb::handle list, bool is_mask, int depth) {
  if (PyRange_Check(list.ptr())) return;
  if (depth == max_rank) refuse(unnamed, {"has more than ", max_rank, " axes"});
  const auto item_at = PyList_Check(list.ptr()) ? PyList_GetItem : PyTuple_GetItem;
  for (Py_ssize_t i = 0; i < Py_SIZE(list.ptr()); ++i) {
    const nb::object item = nb::borrow(item_at(list.ptr(), i));
    if (is_atom(item)) continue;
    if (item.is_none()) {
      if (!is_mask) refuse(unnamed, {"holds None, which is no value"});
    } else if (is_list(item)) {
      require_plain_items(item, is_mask, depth + 1);
    } else if (const nb::object array = is_array(item) ? item : adopt(item, is_mask)) {
      require_readable(array);
    }
  }
}

std::optional<Scalar> to_scalar(nb::handle object) {
  if (PyLong_Check(object.ptr())) return to_exact_integer(object);
  if (PyFloat_CheckExact(object.ptr())) return PyFloat_AsDouble(object.ptr());
  if (numpy::is_array(object)) return std::nullopt;
  if (const nb::object number = numpy::to_number(object)) return to_scalar(number);
  if (PyFloat_Check(object.ptr())) return PyFloat_AsDouble(object.ptr());
  return std::nullopt;
}

std::int64_t to_integer(nb::handle object) {
  const nb::object index = nb::steal(PyNumber_Index(unboxed(object).ptr()));
  if (!index.is_valid()) {
    if (PyErr_ExceptionMatches(PyExc_TypeError) == 0) throw nb::python_error();
    PyErr_Clear();
    refuse_type(unnamed, object, {"an integer"});
  }
  std::int64_t value = 0;
  if (!nb::try_cast(index, value)) refuse(unnamed, {"overflows 64 bits"});
  return value;
}

int to_int(nb::handle object) {
  const std::int64_t value = to_integer(object);
  if (!std::in_range<int>(value)) refuse(unnamed, {"overflows 32 bits"});
  return static_cast<int>(value);
}

double to_real(nb::handle object) {
  if (double value = 0; nb::try_cast(unboxed(object), value)) return value;
  refuse_type(unnamed, object, {"a real number"});
}

bool to_flag(nb::handle object) {
  if (PyBool_Check(object.ptr())) return object.is(Py_True);
  nb::object flag = unboxed(object);
  if (!PyBool_Check(flag.ptr())) flag = numpy::to_number(flag);
  if (!flag.is_valid() || !PyBool_Check(flag.ptr())) {
    refuse_type(unnamed, object, {"True or False"});
  }
  return flag.is(Py_True);
}

std::string_view to_text(nb::handle object) {
  if (!nb::isinstance<nb::str>(object)) refuse_type(unnamed, object, {"a string"});
  Py_ssize_t size = 0;
  const char* const text = PyUnicode_AsUTF8AndSize(object.ptr(), &size);
  if (text == nullptr) throw nb::python_error();
  return {text, static_cast<std::size_t>(size)};
}

int to_index(nb::handle object, std::span<const std::string_view> choices) {
  const bool is_string = nb::isinstance<nb::str>(object);
  if (is_string) {
    const std::string_view text = to_text(object);
    for (std::size_t i = 0; i < choices.size(); ++i) {
      if (choices[i] == text) return static_cast<int>(i);
    }
  }
  std::string needed = "one of";
  for (const std::string_view name : choices) {
    needed.append(name == choices.front() ? " '" : ", '").append(name).append("'");
  }
  if (!is_string) refuse_type(unnamed, object, {needed});
  refuse(unnamed, {"got ", nb::repr(object).c_str()}, {needed});
}

}  // namespace lanewise::python
