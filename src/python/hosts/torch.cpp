#include "python/hosts/torch.hpp"

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "python/dtypes.hpp"
#include "python/helpers.hpp"
#include "python/hosts/numpy.hpp"

namespace lanewise::python::torch {
namespace {

// A property or a method of a class, found once. The search by name would cost as much as the call.
class Member {
 public:
  Member(nb::handle type, const char* name)
      : descriptor_(type.attr(name)),
        get_(reinterpret_cast<descrgetfunc>(
            PyType_GetSlot(Py_TYPE(descriptor_.ptr()), Py_tp_descr_get))) {}

  nb::object of(nb::handle self) const {
    return checked(get_(descriptor_.ptr(), self.ptr(), nullptr));
  }

  nb::object operator()(nb::handle self) const {
    PyObject* const argument = self.ptr();
    return checked(PyObject_Vectorcall(descriptor_.ptr(), &argument, 1, nullptr));
  }

 private:
  nb::object descriptor_;
  descrgetfunc get_;
};

// What the binding uses of PyTorch, looked up once.
struct Api {
  explicit Api(nb::handle torch) : module(torch) {
    for (const char* name :
         {"float32", "bool", "int64", "float16", "float64", "int32", "uint8", "int8", "int16",
          "uint16", "uint32", "uint64", "complex64", "complex128"}) {
      elements.emplace_back(module.attr(name), numpy::element_named(name));
    }
    const nb::object bfloat16 = module.attr("bfloat16");
    elements.emplace_back(bfloat16,
                          Element{DType::bf16, numpy::element_named("u2").numpy_dtype, bfloat16});
  }

  nb::handle module;
  nb::object tensor = module.attr("Tensor"), dtype_type = module.attr("dtype"),
             from_numpy = module.attr("from_numpy"),
             increment_version = module.attr("autograd").attr("graph").attr("increment_version"),
             forward_ad = module.attr("autograd").attr("forward_ad").attr("__dict__"),
             current_level = checked(PyUnicode_InternFromString("_current_level"));
  // Each gives 0 or False unless some mode is on.
  nb::object mode_probes[3] = {module.attr("_C").attr("_len_torch_dispatch_stack"),
                               module.attr("_C").attr("_len_torch_function_stack"),
                               module.attr("_C").attr("_is_tracing")};
  Member data_ptr{tensor, "data_ptr"}, dtype{tensor, "dtype"}, is_conj{tensor, "is_conj"},
      is_contiguous{tensor, "is_contiguous"}, is_cpu{tensor, "is_cpu"},
      is_inference{tensor, "is_inference"}, is_neg{tensor, "is_neg"}, ndim{tensor, "ndim"},
      requires_grad{tensor, "requires_grad"}, shape{tensor, "shape"},
      storage_offset{tensor, "storage_offset"}, stride{tensor, "stride"},
      untyped_storage{tensor, "untyped_storage"}, nbytes{module.attr("UntypedStorage"), "nbytes"};
  std::vector<std::pair<nb::object, Element>> elements;
};

// Never freed: static destructors run after the interpreter has gone.
Api* api = nullptr;

bool is_true(const nb::object& flag) { return flag.is(Py_True); }

bool is_instance(nb::handle object, const char* type_name, nb::object Api::*type) {
  if (api == nullptr) {
    const nb::handle module = PyDict_GetItemString(PyImport_GetModuleDict(), "torch");
    if (!module.is_valid() || !nb::hasattr(module, type_name) ||
        !nb::isinstance(object, module.attr(type_name))) {
      return false;
    }
    api = new Api(module);
  }
  return PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>((api->*type).ptr()));
}

// Each release adds narrow floats, so they are learnt as they turn up.
[[gnu::cold]] Element learn_dtype(nb::handle dtype) {
  const bool is_bits = std::string(nb::str(dtype).c_str()).starts_with("torch.bits");
  if (!is_true(dtype.attr("is_floating_point")) && !is_true(dtype.attr("is_complex")) && !is_bits) {
    refuse(unnamed, {"has dtype ", nb::str(dtype).c_str()},
           {"bool, an integer, a float or a complex dtype"}, Error::Kind::dtype);
  }
  const auto size = nb::cast<int>(dtype.attr("itemsize"));
  const Element stand_in = numpy::element_named(nb::str("u{}").format(size));
  const Element element{opaque(size), stand_in.numpy_dtype, dtype};
  return api->elements.emplace_back(nb::borrow(dtype), element).second;
}

void require_no_grad(nb::handle tensor) {
  if (is_true(api->requires_grad.of(tensor))) {
    refuse(unnamed, {"requires grad, but autograd cannot follow this call; pass tensor.detach(), "
                     "or use the differentiable calls of lanewise.torch"});
  }
}

void require_plain_values(nb::handle tensor, const Element& element) {
  require_no_grad(tensor);
  if (!is_true(api->is_cpu.of(tensor))) {
    refuse(unnamed, {"is on ", nb::str(nb::getattr(tensor, "device")).c_str()},
           {"to be on the CPU; pass tensor.cpu()"});
  }
  // With either flag set, the values in memory are not the tensor's.
  if (is_true(api->is_neg(tensor))) {
    refuse(unnamed, {"is lazily negated; pass tensor.resolve_neg()"});
  }
  if (element.type.dtype() == DType::opaque && is_true(api->is_conj(tensor))) {
    refuse(unnamed, {"is lazily conjugated; pass tensor.resolve_conj()"});
  }
}

[[noreturn, gnu::cold]] void refuse_kind(nb::handle tensor) {
  refuse(unnamed, {"is ", nb::str(helpers::tensors("describe", tensor)).c_str()},
         {"a dense tensor"}, Error::Kind::dtype);
}

// A tensor without memory, such as a fake one, reports its offset from a null pointer as its
// address. And a storage can shrink under the tensors that share it.
void require_within_storage(nb::handle tensor, const View& view) {
  const std::int64_t size = view.type().size();
  const std::int64_t offset = nb::cast<std::int64_t>(api->storage_offset(tensor)) * size;
  std::int64_t end = offset + size;
  for (int axis = 0; axis < view.rank(); ++axis) {
    end += (view.shape()[axis] - 1) * view.strides()[axis];
  }
  if (reinterpret_cast<std::intptr_t>(view.data()) == offset ||
      end > nb::cast<std::int64_t>(api->nbytes(api->untyped_storage(tensor)))) {
    refuse_kind(tensor);
  }
}

MutableView view_of(nb::handle tensor, ElementType type) try {
  Shape shape;
  bool is_empty = false;
  for (const nb::handle extent : nb::borrow<nb::tuple>(api->shape.of(tensor))) {
    shape.push_back(nb::cast<std::int64_t>(extent));
    is_empty |= shape[shape.size() - 1] == 0;
  }
  void* const data = PyLong_AsVoidPtr(api->data_ptr(tensor).ptr());
  if (is_empty) return {data, type, shape};
  if (data == nullptr) refuse_kind(tensor);

  const MutableView view = [&] {
    // Asking for the strides takes four times as long as this.
    if (is_true(api->is_contiguous(tensor))) return MutableView(data, type, shape);
    Strides strides;
    for (const nb::handle stride : nb::tuple(api->stride(tensor))) {
      // The stride of an extent of 1 may be anything, too large to scale included.
      const bool matters = shape[strides.size()] > 1;
      strides.push_back(matters ? nb::cast<std::int64_t>(stride) * type.size() : 0);
    }
    return MutableView(data, type, shape, strides);
  }();
  require_within_storage(tensor, view);
  return view;
} catch (const nb::python_error& error) {
  if (!error.matches(PyExc_Exception) || error.matches(PyExc_MemoryError)) throw;
  refuse_kind(tensor);
} catch (const nb::cast_error&) {  // a symbolic shape
  refuse_kind(tensor);
}

}  // namespace

bool is_tensor(nb::handle object) {
  // Spares numbers and lists the search for the module, which costs more than a small call.
  return PyType_HasFeature(Py_TYPE(object.ptr()), Py_TPFLAGS_HEAPTYPE) != 0 &&
         is_instance(object, "Tensor", &Api::tensor);
}

bool is_dtype(nb::handle object) { return is_instance(object, "dtype", &Api::dtype_type); }

Element element_of_dtype(nb::handle dtype) {
  for (const auto& [known, element] : api->elements) {
    if (known.is(dtype)) return element;
  }
  return learn_dtype(dtype);
}

Element element_of_tensor(nb::handle tensor) { return element_of_dtype(api->dtype.of(tensor)); }

int rank_of(nb::handle tensor) { return nb::cast<int>(api->ndim.of(tensor)); }

bool has_dtype(const Element& element) {
  return std::ranges::any_of(api->elements,
                             [&](const auto& known) { return is_same(known.second, element); });
}

void require_readable(nb::handle tensor) {
  const Mode mode = check_mode();
  require_no_grad(tensor);
  // PyTorch itself would read past a storage that was freed.
  if (is_true(api->is_cpu.of(tensor))) view_of(tensor, element_of_tensor(tensor).type);
  if (mode.has_tangents) helpers::tensors("require_no_tangent", tensor);
}

Mode check_mode() {
  for (const nb::object& is_on : api->mode_probes) {
    if (PyObject_IsTrue(checked(PyObject_CallNoArgs(is_on.ptr())).ptr()) != 0)
      helpers::tensors("require_no_tracer");
  }
  return {.has_tangents = nb::cast<int>(api->forward_ad[api->current_level]) >= 0};
}

Array borrow(nb::handle tensor, Mode mode) {
  const Element element = element_of_tensor(tensor);
  require_plain_values(tensor, element);
  Array array{view_of(tensor, element.type), element, /*is_tensor=*/true, /*is_writable=*/true};
  if (mode.has_tangents) helpers::tensors("require_no_tangent", tensor);
  return array;
}

nb::object from_numpy(nb::handle array, const Element& element) {
  const nb::object tensor = api->from_numpy(array);
  return element.torch_dtype ? tensor.attr("view")(element.torch_dtype) : tensor;
}

bool has_version(nb::handle tensor) { return !is_true(api->is_inference(tensor)); }

void mark_written(nb::handle tensor) { api->increment_version(tensor); }

}  // namespace lanewise::python::torch
