#include "python/hosts/numpy.hpp"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>
#include <numpy/arrayscalars.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "platform/compiler.hpp"
#include "python/helpers.hpp"

namespace lanewise::python::numpy {
namespace {

/// On macOS, `npy_intp` and `int64_t` are different types of one size.
std::array<npy_intp, max_rank> extents_of(const Shape& shape) {
  std::array<npy_intp, max_rank> extents{};
  for (int axis = 0; axis < shape.size(); ++axis) extents[axis] = shape[axis];
  return extents;
}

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

// The type that ml_dtypes adds, and JAX uses. NumPy keeps it alive, so its name is read only once.
bool is_bfloat16(nb::handle type) {
  static nb::handle known;
  if (!type.is(known) && type.attr("__name__").equal(nb::str("bfloat16"))) known = type;
  return type.is(known);
}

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
  if (PyTypeNum_ISDATETIME(number)) return DType::time64;
  if (PyTypeNum_ISUSERDEF(number) && size == 2 && is_bfloat16(descr->typeobj)) return bf16;
  return lanewise::opaque(size);
}

Element lasting_element(const nb::object& dtype) {
  // NumPy itself keeps one dtype for each of its numbers.
  const int number = descr_of(dtype)->type_num;
  if (PyTypeNum_ISNUMBER(number) && PyArray_ISNBO(descr_of(dtype)->byteorder)) {
    return element_of(checked(PyArray_DescrFromType(number)));
  }
  static const nb::handle keep_first = nb::getattr(nb::dict(), "setdefault").release();
  return element_of(keep_first(dtype, dtype));
}

bool is_scalar_of(nb::handle object, nb::handle dtype) {
  PyArray_Descr* const descr = descr_of(dtype);
  if (Py_TYPE(object.ptr()) != descr->typeobj || !PyArray_ISNBO(descr->byteorder)) return false;
  if (!PyDataType_ISDATETIME(descr)) {
    return are_equivalent(checked(PyArray_DescrFromScalar(object.ptr())), dtype);
  }
  const auto& unit = reinterpret_cast<PyDatetimeScalarObject*>(object.ptr())->obmeta;
  const auto& wanted =
      reinterpret_cast<PyArray_DatetimeDTypeMetaData*>(PyDataType_C_METADATA(descr))->meta;
  return unit.base == wanted.base && unit.num == wanted.num;
}

bool plainly_fits(PyObject* value, const PyArray_Descr* descr) {
  const std::int64_t size = PyDataType_ELSIZE(descr);
  const int number = descr->type_num;
  if (number == NPY_UNICODE)
    return PyUnicode_Check(value) && PyUnicode_GetLength(value) <= size / 4;
  if (number == NPY_STRING) return PyBytes_Check(value) && PyBytes_Size(value) <= size;
  if (!PyTypeNum_ISCOMPLEX(number)) return false;
  if (std::int32_t small = 0; PyLong_CheckExact(value))
    return nb::try_cast(nb::handle(value), small);
  if (!PyComplex_Check(value) && !PyFloat_Check(value)) return false;
  return std::abs(PyComplex_RealAsDouble(value)) + std::abs(PyComplex_ImagAsDouble(value)) <=
         std::numeric_limits<float>::max();
}

// 0 for a size that overflows, which NumPy goes on to refuse.
std::int64_t size_in_bytes(nb::handle dtype, const Shape& shape) {
  std::int64_t bytes = PyDataType_ELSIZE(descr_of(dtype));
  for (const std::int64_t extent : shape) {
    if (detail::multiply_overflows(bytes, extent, bytes)) return 0;
  }
  return bytes > INT64_MAX - cache_line ? 0 : bytes;
}

// NumPy allocates unless it is given `data`.
nb::object new_array(nb::handle dtype, const Shape& shape, char* data = nullptr) {
  return checked(PyArray_NewFromDescr(&PyArray_Type, to_be_stolen(dtype), shape.size(),
                                      extents_of(shape).data(), nullptr, data,
                                      data == nullptr ? 0 : NPY_ARRAY_WRITEABLE, nullptr));
}

nb::object view_into(nb::object block, std::int64_t offset, nb::handle dtype, const Shape& shape) {
  nb::object array = new_array(dtype, shape, PyArray_BYTES(array_of(block)) + offset);
  if (PyArray_SetBaseObject(array_of(array), block.release().ptr()) < 0) throw nb::python_error();
  return array;
}

void reallocate(nb::handle array, const Shape& shape) {
  auto extents = extents_of(shape);
  PyArray_Dims dims{extents.data(), shape.size()};
  checked(PyArray_Resize(array_of(array), &dims, /*refcheck=*/0, NPY_CORDER));
}

}  // namespace

void load_api() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
}

bool is_array(nb::handle object) { return PyArray_Check(object.ptr()); }

bool is_scalar(nb::handle object) { return PyArray_IsScalar(object.ptr(), Generic); }

bool holds_objects(nb::handle object) {
  return is_array(object) && PyArray_TYPE(array_of(object)) == NPY_OBJECT;
}

Array borrow(nb::handle array) {
  PyArrayObject* const source = array_of(array);
  const auto rank = static_cast<std::size_t>(PyArray_NDIM(source));
  const Element element = element_of(dtype_of(array));
  return {.view = {PyArray_DATA(source), element.type, std::span(PyArray_DIMS(source), rank),
                   std::span(PyArray_STRIDES(source), rank)},
          .element = element,
          .is_tensor = false,
          .is_writable = PyArray_ISWRITEABLE(source) != 0};
}

void* data_of(nb::handle array) { return PyArray_DATA(array_of(array)); }

int rank_of(nb::handle array) { return PyArray_NDIM(array_of(array)); }

nb::object item_of(nb::handle array) {
  return checked(PyArray_ToScalar(data_of(array), array_of(array)));
}

bool has_masked_entries(nb::handle object) {
  if (PyArray_CheckExact(object.ptr()) || !is_array(object)) return false;
  // Spares other subclasses, such as `memmap`, the call into Python.
  static const nb::handle mask = PyUnicode_InternFromString("_mask");
  return nb::hasattr(object, mask) && helpers::arrays("has_masked_entries", object).is(Py_True);
}

nb::object to_number(nb::handle object) {
  PyObject* const scalar = object.ptr();
  if (Py_IS_TYPE(scalar, &PyLongDoubleArrType_Type)) return {};
  if (PyArray_IsScalar(scalar, Floating)) return checked(PyNumber_Float(scalar));
  if (PyArray_IsScalar(scalar, Bool)) return nb::bool_(object);
  if (PyArray_IsScalar(scalar, Integer) && !PyArray_IsScalar(scalar, Timedelta)) {
    return checked(PyNumber_Index(scalar));
  }
  return {};
}

std::optional<Scalar> ticks_of(nb::handle object, nb::handle dtype) {
  if (!is_scalar_of(object, dtype)) return std::nullopt;
  std::int64_t ticks = 0;
  PyArray_ScalarAsCtype(object.ptr(), &ticks);
  return ticks == NPY_DATETIME_NAT ? Scalar(std::numeric_limits<double>::quiet_NaN()) : ticks;
}

Element element_of(nb::handle dtype) {
  const Element element{type_of(descr_of(dtype)), dtype};
  if (PyDataType_REFCHK(descr_of(dtype))) {
    refuse(unnamed, {"has dtype ", element, ", whose elements are references"},
           {"plain data; pass astype(dtype)"}, Error::Kind::dtype);
  }
  return element;
}

Element element_of_array(nb::handle array) { return element_of(dtype_of(array)); }

Element element_of_scalar(nb::handle scalar) {
  return lasting_element(nb::borrow(dtype_of(as_array(scalar))));
}

Element element_named(nb::handle name) {
  PyArray_Descr* descr = nullptr;
  if (PyArray_DescrConverter(name.ptr(), &descr) == NPY_FAIL) {
    PyErr_Clear();
    refuse_type(unnamed, name, {"a dtype of NumPy or PyTorch"});
  }
  const nb::object dtype = checked(descr);
  const bool lacks_unit =
      PyDataType_ISDATETIME(descr) && !std::string_view(nb::str(dtype).c_str()).ends_with(']');
  if (PyDataType_ELSIZE(descr) == 0 || PyDataType_HASSUBARRAY(descr) || lacks_unit) {
    refuse(unnamed, {"is ", nb::str(dtype).c_str()}, {"a width or a unit, and no shape"},
           Error::Kind::dtype);
  }
  return lasting_element(dtype);
}

Element element_named(const char* name) { return element_named(nb::str(name)); }

std::optional<Element> promote(nb::handle dtype, nb::handle other) {
  PyArray_Descr* const common = PyArray_PromoteTypes(descr_of(dtype), descr_of(other));
  if (common != nullptr) return lasting_element(checked(common));
  PyErr_Clear();
  return std::nullopt;
}

bool are_equivalent(nb::handle dtype, nb::handle other) {
  return dtype.is(other) || PyArray_EquivTypes(descr_of(dtype), descr_of(other)) != 0;
}

bool is_byte_swapped(nb::handle dtype) { return !PyArray_ISNBO(descr_of(dtype)->byteorder); }

bool is_unusual_number(nb::handle dtype) {
  const int number = descr_of(dtype)->type_num;
  return number == NPY_LONGDOUBLE || PyTypeNum_ISUSERDEF(number);
}

const Elements& elements() {
  const auto named = [](const char* name) { return element_named(name); };
  static const Elements all{named("?"),  named("u1"), named("i4"),
                            named("i8"), named("f4"), named("f8")};
  return all;
}

nb::object as_array(nb::handle object, nb::handle dtype) {
  return refusing([&] {
    return checked(
        PyArray_FromAny(object.ptr(), to_be_stolen(dtype), 0, 0, NPY_ARRAY_FORCECAST, nullptr));
  });
}

nb::object store_plainly(nb::handle value, nb::handle dtype) {
  if (!is_scalar_of(value, dtype) && !plainly_fits(value.ptr(), descr_of(dtype))) return {};
  return as_array(value, dtype);
}

nb::object as_bools(nb::handle list) {
  nb::object items = as_array(list);
  if (holds_objects(items)) items = helpers::arrays("adopt", items, /*is_mask=*/true);
  nb::object bools = as_array(items, elements().boolean.numpy_dtype);
  if (!bools.is(items) && !bools.attr("tolist")().equal(items.attr("tolist")())) {
    refuse(unnamed, {"holds values other than 0 and 1"},
           {"a bool for each entry, not indices",
            PyArray_ISFLOAT(array_of(items)) ? "; for an additive mask pass np.array(mask) == 0"
                                             : ""});
  }
  return bools;
}

nb::object from_buffer(nb::handle object) {
  const nb::object memory = checked(PyMemoryView_FromObject(object.ptr()));
  Py_buffer layout;
  if (PyObject_GetBuffer(memory.ptr(), &layout, PyBUF_FULL_RO) != 0) throw nb::python_error();
  const bool is_flat = layout.ndim <= 1 && PyBuffer_IsContiguous(&layout, 'C') != 0;
  PyBuffer_Release(&layout);
  if (!is_flat) return as_array(memory);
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
