#include "torch.hpp"

#include <cstdint>
#include <utility>
#include <vector>

#include "numpy.hpp"

namespace lanewise::python::torch {
namespace {

nb::object intern(const char* name) { return checked(PyUnicode_InternFromString(name)); }

// What the binding uses of PyTorch, looked up once.
struct Api {
  explicit Api(nb::handle module)
      : tensor_type(module.attr("Tensor")),
        from_numpy(module.attr("from_numpy")),
        increment_version(module.attr("autograd").attr("graph").attr("increment_version")) {
    for (const char* name :
         {"float32", "bool", "int64", "float16", "float64", "int32", "uint8", "int8", "int16",
          "uint16", "uint32", "uint64", "complex64", "complex128"}) {
      elements.emplace_back(module.attr(name),
                            numpy::element_of(numpy::dtype_named(name).release()));
    }
    const auto add_torch_only = [&](const char* name, ElementType type, const char* stand_in) {
      const nb::object found = module.attr(name);
      elements.emplace_back(found, Element{type, numpy::dtype_named(stand_in).release(), found});
    };
    add_torch_only("bfloat16", DType::bf16, "u2");
    add_torch_only("complex32", opaque(4), "u4");
    add_torch_only("float8_e4m3fn", opaque(1), "u1");
    add_torch_only("float8_e5m2", opaque(1), "u1");
  }

  nb::object tensor_type, from_numpy, increment_version;
  std::vector<std::pair<nb::object, Element>> elements;
  nb::object data_ptr = intern("data_ptr"), dtype = intern("dtype"), is_conj = intern("is_conj"),
             is_cpu = intern("is_cpu"), is_neg = intern("is_neg"),
             requires_grad = intern("requires_grad"), shape = intern("shape"),
             stride = intern("stride");
};

// Never freed: static destructors run after the interpreter has gone.
const Api* api = nullptr;

bool is_true(const nb::object& flag) { return flag.is(Py_True); }

Element element_of(nb::handle tensor) {
  const nb::object dtype = tensor.attr(api->dtype);
  for (const auto& [known, element] : api->elements) {
    if (known.is(dtype)) return element;
  }
  refuse(unnamed, {"has dtype ", nb::str(dtype).c_str()},
         {"bool, an integer, a float or a complex dtype"}, Error::Kind::dtype);
}

void require_plain_values(nb::handle tensor, const Element& element) {
  if (is_true(tensor.attr(api->requires_grad))) {
    refuse(unnamed, {"requires grad, but autograd cannot follow this call; pass tensor.detach()"});
  }
  if (!is_true(tensor.attr(api->is_cpu))) {
    refuse(unnamed, {"is on ", nb::str(nb::getattr(tensor, "device")).c_str()},
           {"to be on the CPU; pass tensor.cpu()"});
  }
  // With either flag set, the values in memory are not the tensor's.
  if (is_true(tensor.attr(api->is_neg)())) {
    refuse(unnamed, {"is lazily negated; pass tensor.resolve_neg()"});
  }
  if (element.type.dtype() == DType::opaque && is_true(tensor.attr(api->is_conj)())) {
    refuse(unnamed, {"is lazily conjugated; pass tensor.resolve_conj()"});
  }
}

MutableView view_of(nb::handle tensor, ElementType type) try {
  Shape shape;
  Strides strides;
  for (const nb::handle extent : nb::borrow<nb::tuple>(nb::getattr(tensor, api->shape))) {
    shape.push_back(nb::cast<std::int64_t>(extent));
  }
  for (const nb::handle stride : nb::tuple(tensor.attr(api->stride)())) {
    // The stride of an extent of 1 may be anything, too large to scale included.
    strides.push_back(shape[strides.size()] > 1 ? nb::cast<std::int64_t>(stride) * type.size() : 0);
  }
  return {PyLong_AsVoidPtr(tensor.attr(api->data_ptr)().ptr()), type, shape, strides};
} catch (const nb::python_error& error) {
  if (!error.matches(PyExc_RuntimeError)) throw;
  refuse(unnamed, {"has no strided memory"}, {"a dense tensor"}, Error::Kind::dtype);
} catch (const nb::cast_error&) {
  refuse(unnamed, {"has a symbolic shape"}, {"a dense tensor"}, Error::Kind::dtype);
}

}  // namespace

bool is_tensor(nb::handle object) {
  if (api == nullptr) {
    // Spares numbers and lists the search below, which costs more than a small call.
    if (PyType_HasFeature(Py_TYPE(object.ptr()), Py_TPFLAGS_HEAPTYPE) == 0) return false;
    const nb::handle module = PyDict_GetItemString(PyImport_GetModuleDict(), "torch");
    if (!module.is_valid() || !nb::hasattr(module, "Tensor") ||
        !nb::isinstance(object, module.attr("Tensor"))) {
      return false;
    }
    api = new Api(module);
  }
  return PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(api->tensor_type.ptr()));
}

Array borrow(nb::handle tensor) {
  const Element element = element_of(tensor);
  require_plain_values(tensor, element);
  return {view_of(tensor, element.type), element, /*is_tensor=*/true, /*is_writable=*/true};
}

nb::object from_numpy(nb::handle array, const Element& element) {
  const nb::object tensor = api->from_numpy(array);
  return element.torch_dtype ? tensor.attr("view")(element.torch_dtype) : tensor;
}

void mark_written(nb::handle tensor) { api->increment_version(tensor); }

}  // namespace lanewise::python::torch
