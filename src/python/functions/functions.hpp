#pragma once

#include <nanobind/nanobind.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "python/call.hpp"
#include "python/functions/result_shape.hpp"
#include "python/signature.hpp"

namespace lanewise::python {

/// Runs `body` with a new `Call`, and raises its faults under `name`. A body takes each argument as
/// a handle and converts it itself, so that an error can say which one was wrong.
template <class Result, class... Params>
Result run_body(const char* name, Result (*body)(Call&, Params...), auto... args) {
  Call call(name);
  try {
    return body(call, args...);
  } catch (const detail::Fault& fault) {
    call.raise(fault);
  }
}

/// Adds a function to the module. `parts` are those of its `Signature`.
template <class Result, class... Handles, class... Parts>
void define(nb::module_& module, const char* name, Result (*body)(Call&, Handles...),
            const Parts&... parts) {
  static_assert((std::is_same_v<Parts, Parameter> + ...) == sizeof...(Handles));
  const auto invoke = [](const Function& self, PyObject* const* args, std::size_t count,
                         PyObject* keywords) -> PyObject* {
    std::array<nb::handle, sizeof...(Handles)> values;
    self.signature.match(args, count, keywords, values);
    const auto run = [&](auto... handles) {
      return run_body(self.signature.name(), reinterpret_cast<decltype(body)>(self.body),
                      handles...);
    };
    if constexpr (std::is_void_v<Result>) {
      std::apply(run, values);
      Py_RETURN_NONE;
    } else if constexpr (std::is_base_of_v<nb::object, Result>) {
      return std::apply(run, values).release().ptr();
    } else {
      return nb::cast(std::apply(run, values)).release().ptr();
    }
  };
  add_function(module, {Signature(name, parts...), invoke, reinterpret_cast<void (*)()>(body)});
}

/// The same for a function whose arguments end in `*, out=None`.
void define_with_out(nb::module_& module, const char* name, auto body, const auto&... parts) {
  define(module, name, body, parts..., nb::kw_only(), "out"_a = nb::none());
}

/// Gives a class its `__init__`, which `body` runs on uninitialised memory.
template <class Class, class... Handles>
void define_constructor(nb::class_<Class>& type, const char* name,
                        void (*body)(Call&, Class*, Handles...), const auto&... parameters) {
  const Signature signature(name, parameters...);
  const auto construct = [=](Class* self, const nb::args& args, const nb::kwargs& keywords) {
    const bool has_keywords = !keywords.empty();
    const nb::object given = has_keywords ? args + nb::tuple(keywords.values()) : nb::object(args);
    const nb::object names = has_keywords ? nb::tuple(keywords.keys()) : nb::object();
    std::array<nb::handle, sizeof...(Handles)> values;
    std::vector<PyObject*> items(nb::len(given));
    for (Py_ssize_t i = 0; i < std::ssize(items); ++i) items[i] = PyTuple_GetItem(given.ptr(), i);
    signature.match(items.data(), args.size(), names.ptr(), values);
    std::apply([&](auto... handles) { run_body(name, body, self, handles...); }, values);
  };
  const std::string text = "def __init__(self, " + signature.text().substr(1) + " -> None";
  type.def("__init__", construct, nb::sig(text.c_str()));
}

/// From a tuple, because another thread could empty a list while the library runs without the GIL.
inline std::span<const nb::handle> items_of(Call& call, Argument list, const char* needed) {
  if (!is_list(list.object)) refuse_type(list.name, list.object, {needed});
  PyObject* const tuple = call.keep(nb::tuple(list.object)).ptr();
  const Py_ssize_t count = Py_SIZE(tuple);
#ifdef Py_LIMITED_API
  // The stable ABI hides a tuple's array.
  const nb::handle copy = call.keep(nb::bytes(nullptr, count * sizeof(PyObject*)));
  auto* const items = reinterpret_cast<PyObject**>(PyBytes_AsString(copy.ptr()));
  for (Py_ssize_t i = 0; i < count; ++i) items[i] = PyTuple_GetItem(tuple, i);
#else
  PyObject** const items = PySequence_Fast_ITEMS(tuple);
#endif
  static_assert(sizeof(nb::handle) == sizeof(PyObject*));
  return {reinterpret_cast<const nb::handle*>(items), static_cast<std::size_t>(count)};
}

/// Gives output i of `count`, which is None if `out` is.
inline auto outputs_of(Call& call, nb::handle out, std::size_t count) {
  std::span<const nb::handle> items;
  if (!out.is_none()) {
    items = items_of(call, {"out", out}, "a list or tuple of arrays");
    if (items.size() != count) refuse("out", {"has ", items.size(), " arrays"}, {count});
  }
  return [=](std::size_t i) { return items.empty() ? out : items[i]; };
}

/// For data that always has one axis.
inline void require_only_axis(std::optional<int> axis, const char* data) {
  if (axis && *axis != 0 && *axis != -1) refuse("axis", {"got ", *axis, ", but ", data, " is 1-D"});
}

inline std::int64_t count_set(const Call& call, const Mask& mask) {
  std::int64_t count = 0;
  call.run([&] { count = lanewise::count(mask); });
  return count;
}

// Each adds one family of functions to the module.
void bind_masks(nb::module_& module);
void bind_predicates(nb::module_& module);
void bind_minmax(nb::module_& module);
void bind_compress(nb::module_& module);
void bind_select(nb::module_& module);
void bind_sequences(nb::module_& module);
void bind_losses(nb::module_& module);
void bind_tokens(nb::module_& module);
void bind_take(nb::module_& module);

}  // namespace lanewise::python
