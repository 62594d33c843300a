#include "python/dtypes.hpp"

#include <cstdint>

#include "python/hosts/numpy.hpp"
#include "python/hosts/torch.hpp"

namespace lanewise::python {
namespace {

// Empty if no dtype holds the values of both.
std::optional<Element> promoted(const Element& a, const Element& b) {
  if (is_same(a, b)) return a;
  const auto for_numpy = [](const Element& element) -> nb::handle {
    if (element.type == DType::bf16) return numpy::elements().f32.numpy_dtype;
    return element.torch_dtype ? nb::handle() : element.numpy_dtype;
  };
  if (!for_numpy(a) || !for_numpy(b)) return std::nullopt;
  return numpy::promote(for_numpy(a), for_numpy(b));
}

void include(std::optional<Element>& so_far, const Element& next) {
  so_far = so_far ? promoted(*so_far, next).value_or(*so_far) : next;
}

// Bools, then integers, then floats. All the rest come last.
int category_of(const Element& element) {
  const DType dtype = element.type.dtype();
  if (!element.is_real()) return 3;
  return dtype == DType::boolean ? 0 : dtype <= DType::u64 ? 1 : 2;
}

Element native(const Element& element) {
  if (!numpy::is_byte_swapped(element.numpy_dtype)) return element;
  return numpy::element_named(element.numpy_dtype.attr("newbyteorder")("="));
}

std::string cast_of(const Typed& array, const Element& to) {
  const std::string name = detail::Wording().argument(array.name);
  const nb::handle object = array.object;
  const std::string dtype = to_string(to);
  if (torch::is_tensor(object))
    return name + (to.torch_dtype ? ".to(" : ".to(torch.") + dtype + ")";
  const std::string source = nb::hasattr(object, "astype") ? name : "np.asarray(" + name + ")";
  if (to.type == DType::bf16) return source + ".astype(ml_dtypes.bfloat16)";
  const bool is_struct = dtype.starts_with('[') || dtype.starts_with('{');
  return source + ".astype(" + (is_struct ? dtype : std::string(1, '"') + dtype + '"') + ")";
}

}  // namespace

bool is_same(const Element& a, const Element& b) {
  if (a.type != b.type) return false;
  // The library tells these apart by size alone, and would mix seconds with milliseconds.
  return a.is_real() ||
         (a.torch_dtype.is(b.torch_dtype) && numpy::are_equivalent(a.numpy_dtype, b.numpy_dtype));
}

Element element_of_scalars(std::span<const nb::handle> scalars) {
  const numpy::Elements& elements = numpy::elements();
  std::optional<Element> of_arrays, of_numpy, of_python;
  bool exceeds_i64 = false;
  for (const nb::handle scalar : scalars) {
    if (PyFloat_CheckExact(scalar.ptr())) {
      include(of_python, elements.f64);
    } else if (PyLong_Check(scalar.ptr())) {
      include(of_python, PyBool_Check(scalar.ptr()) ? elements.boolean : elements.i64);
      std::int64_t value = 0;
      exceeds_i64 |= !nb::try_cast(scalar, value);
    } else if (is_array(scalar)) {
      include(of_arrays, element_of(scalar));
    } else if (is_atom(scalar)) {
      include(of_numpy, numpy::element_of_scalar(scalar));
    }
  }
  if (of_arrays) return *of_arrays;
  if (exceeds_i64 && of_python && of_python->type == DType::i64) {
    of_python = numpy::element_named("u8");
  }
  // A Python number yields to any dtype of its own category or a later one.
  if (of_python && (!of_numpy || category_of(*of_python) > category_of(*of_numpy))) {
    include(of_numpy, *of_python);
  }
  return of_numpy.value_or(elements.f64);
}

Element to_element(nb::handle dtype) {
  return torch::is_dtype(dtype) ? torch::element_of_dtype(dtype) : numpy::element_named(dtype);
}

std::string advise_cast(const Typed& array, const Element& to) {
  return "pass " + cast_of(array, to);
}

std::string advise_casts(const Typed& first, const Typed& other) {
  if (other.is_output) {
    return "pass an array of " + to_string(first.element) + " as " +
           detail::Wording().argument(other.name) + ", or " + cast_of(first, other.element);
  }
  const Element common = native(promoted(first.element, other.element).value_or(first.element));
  // Only a float spans both uint64 and a signed integer, and it would round large values.
  if (category_of(native(first.element)) == 1 && category_of(native(other.element)) == 1 &&
      category_of(common) == 2) {
    return advise_cast(other, first.element) + " or " + cast_of(first, other.element) +
           ", whichever holds the values";
  }
  if (is_same(first.element, common)) return advise_cast(other, common);
  if (is_same(other.element, common)) return advise_cast(first, common);
  return advise_cast(first, common) + " and " + cast_of(other, common);
}

std::string advise_byte_order(const Typed& array) {
  if (!numpy::is_byte_swapped(array.element.numpy_dtype)) return {};
  return advise_cast(array, native(array.element)) + ", in native byte order";
}

}  // namespace lanewise::python
