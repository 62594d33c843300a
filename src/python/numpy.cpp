#include "numpy.hpp"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>
#include <numpy/arrayscalars.h>

#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

namespace lanewise::python::numpy {
namespace {

static_assert(std::is_same_v<npy_intp, std::int64_t>, "shapes are handed to NumPy as they are");

constexpr std::int64_t cache_line = 64;
// Aligning a result takes a second array object, whose cost is negligible from this size on.
constexpr std::int64_t align_from_bytes = std::int64_t{16} << 10;

PyArrayObject* array_of(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }
PyArray_Descr* descr_of(nb::handle dtype) { return reinterpret_cast<PyArray_Descr*>(dtype.ptr()); }
nb::handle dtype_of(nb::handle array) {
  return reinterpret_cast<PyObject*>(PyArray_DESCR(array_of(array)));
}

// NumPy's constructors take over a reference to their dtype, so this adds one.
PyArray_Descr* to_be_stolen(nb::handle dtype) { return descr_of(dtype.inc_ref()); }

ElementType type_of(const PyArray_Descr* descr) {
  using enum DType;
  constexpr DType signed_types[] = {i8, i16, i32, i64};
  constexpr DType unsigned_types[] = {u8, u16, u32, u64};
  const std::int64_t size = PyDataType_ELSIZE(descr);
  const int number = descr->type_num;
  const int width = std::countr_zero(static_cast<std::uint64_t>(size));

  if (!PyArray_ISNBO(descr->byteorder)) return lanewise::opaque(size);
  if (number == NPY_FLOAT) return f32;
  if (number == NPY_BOOL) return boolean;
  if (number == NPY_DOUBLE) return f64;
  if (number == NPY_HALF) return f16;
  if (PyTypeNum_ISSIGNED(number)) return signed_types[width];
  if (PyTypeNum_ISUNSIGNED(number)) return unsigned_types[width];
  return lanewise::opaque(size);
}

// 0 for a size that overflows, which NumPy goes on to refuse.
std::int64_t size_in_bytes(nb::handle dtype, const Shape& shape) {
  std::int64_t bytes = PyDataType_ELSIZE(descr_of(dtype));
  for (const std::int64_t extent : shape) {
    if (__builtin_mul_overflow(bytes, extent, &bytes)) return 0;
  }
  return bytes > INT64_MAX - cache_line ? 0 : bytes;
}

// NumPy allocates unless it is given `data`.
nb::object new_array(nb::handle dtype, const Shape& shape, char* data = nullptr) {
  return checked(PyArray_NewFromDescr(&PyArray_Type, to_be_stolen(dtype), shape.size(),
                                      shape.begin(), nullptr, data,
                                      data == nullptr ? 0 : NPY_ARRAY_WRITEABLE, nullptr));
}

nb::object view_into(nb::object block, std::int64_t offset, nb::handle dtype, const Shape& shape) {
  nb::object array = new_array(dtype, shape, PyArray_BYTES(array_of(block)) + offset);
  if (PyArray_SetBaseObject(array_of(array), block.release().ptr()) < 0) throw nb::python_error();
  return array;
}

void reallocate(nb::handle array, Shape shape) {
  PyArray_Dims dims{&shape[0], shape.size()};
  checked(PyArray_Resize(array_of(array), &dims, /*refcheck=*/0, NPY_CORDER));
}

}  // namespace

void load_api() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
}

bool is_array(nb::handle object) { return PyArray_Check(object.ptr()); }

bool is_scalar(nb::handle object) { return PyArray_IsScalar(object.ptr(), Generic); }

Array borrow(nb::handle array) try {
  PyArrayObject* const source = array_of(array);
  const auto rank = static_cast<std::size_t>(PyArray_NDIM(source));
  const Element element = element_of(dtype_of(array));
  return {.view = {PyArray_DATA(source), element.type, std::span(PyArray_DIMS(source), rank),
                   std::span(PyArray_STRIDES(source), rank)},
          .element = element,
          .is_tensor = false,
          .is_writable = PyArray_ISWRITEABLE(source) != 0};
} catch (detail::Fault& fault) {
  if (!PyArray_ISALIGNED(array_of(array))) fault.advice = "pass an aligned copy, array.copy()";
  throw;
}

void* data_of(nb::handle array) { return PyArray_DATA(array_of(array)); }

nb::object to_number(nb::handle object) {
  PyObject* const scalar = object.ptr();
  if (PyArray_IsScalar(scalar, Floating)) return checked(PyNumber_Float(scalar));
  if (PyArray_IsScalar(scalar, Bool)) return nb::bool_(object);
  if (PyArray_IsScalar(scalar, Integer) && !PyArray_IsScalar(scalar, Timedelta)) {
    return checked(PyNumber_Index(scalar));
  }
  return {};
}

Element element_of(nb::handle dtype) {
  const Element element{type_of(descr_of(dtype)), dtype};
  if (PyDataType_REFCHK(descr_of(dtype))) {
    refuse(unnamed, {"has dtype ", element, ", whose elements are references"}, {"plain data"},
           Error::Kind::dtype);
  }
  return element;
}

nb::object dtype_named(const char* name) {
  PyArray_Descr* descr = nullptr;
  PyArray_DescrConverter(nb::str(name).ptr(), &descr);
  return checked(descr);
}

bool are_equivalent(nb::handle dtype, nb::handle other) {
  return PyArray_EquivTypes(descr_of(dtype), descr_of(other)) != 0;
}

bool is_byte_swapped(nb::handle dtype) { return !PyArray_ISNBO(descr_of(dtype)->byteorder); }

bool is_unusual_number(nb::handle dtype) {
  const int number = descr_of(dtype)->type_num;
  return number == NPY_LONGDOUBLE || PyTypeNum_ISUSERDEF(number);
}

const Elements& elements() {
  const auto named = [](const char* name) { return element_of(dtype_named(name).release()); };
  static const Elements all{named("?"), named("u1"), named("i4"), named("i8"), named("f8")};
  return all;
}

nb::object as_array(nb::handle object, nb::handle dtype) try {
  return checked(
      PyArray_FromAny(object.ptr(), to_be_stolen(dtype), 0, 0, NPY_ARRAY_FORCECAST, nullptr));
} catch (const nb::python_error& error) {
  const std::string reason = nb::str(error.value()).c_str();
  if (error.matches(PyExc_TypeError)) refuse(unnamed, {reason}, {}, Error::Kind::dtype);
  if (error.matches(PyExc_ValueError) || error.matches(PyExc_OverflowError)) {
    refuse(unnamed, {reason});
  }
  throw;
}

nb::object as_bools(nb::handle list) {
  const nb::object items = as_array(list);
  nb::object bools = as_array(items, elements().boolean.numpy_dtype);
  if (!bools.is(items) && !bools.attr("tolist")().equal(items.attr("tolist")())) {
    refuse(unnamed, {"holds values other than 0 and 1"}, {"a bool for each entry, not indices"});
  }
  return bools;
}

nb::object from_buffer(nb::handle object) {
  const nb::object memory = checked(PyMemoryView_FromObject(object.ptr()));
  const Py_buffer* const layout = PyMemoryView_GET_BUFFER(memory.ptr());
  if (layout->ndim > 1 || PyBuffer_IsContiguous(layout, 'C') == 0) return as_array(memory);
  return checked(PyArray_FromBuffer(object.ptr(), to_be_stolen(elements().u8.numpy_dtype), -1, 0));
}

// The memory is NumPy's, so it gets NumPy's huge pages and shows in tracemalloc.
nb::object empty(nb::handle dtype, const Shape& shape) {
  const std::int64_t bytes = size_in_bytes(dtype, shape);
  if (bytes < align_from_bytes) return new_array(dtype, shape);

  nb::object block = new_array(elements().u8.numpy_dtype, {bytes + cache_line});
  const auto address = reinterpret_cast<std::intptr_t>(PyArray_DATA(array_of(block)));
  return view_into(std::move(block), -address & (cache_line - 1), dtype, shape);
}

nb::object reserve(nb::handle dtype, const Shape& shape) {
  // glibc maps fresh pages for a large block until it has seen one of that size freed. Ours shrink
  // before they are freed, so without this every call would fault its pages in anew.
  static std::int64_t largest_freed = align_from_bytes;
  constexpr std::int64_t always_mapped = std::int64_t{32} << 20;
  const std::int64_t bytes = size_in_bytes(dtype, shape);
  if (bytes > largest_freed && bytes < always_mapped) {
    largest_freed = bytes;
    empty(dtype, shape);
  }
  return empty(dtype, shape);
}

nb::object shrink(nb::handle array, const Shape& shape) {
  nb::object block = nb::borrow(PyArray_BASE(array_of(array)));
  if (!block.is_valid()) {
    reallocate(array, shape);
    return nb::borrow(array);
  }
  const nb::handle dtype = dtype_of(array);
  const std::int64_t offset = PyArray_BYTES(array_of(array)) - PyArray_BYTES(array_of(block));
  reallocate(block, {offset + size_in_bytes(dtype, shape)});
  return view_into(std::move(block), offset, dtype, shape);
}

}  // namespace lanewise::python::numpy
