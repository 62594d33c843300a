#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <cstdint>

#include "call.hpp"
#include "result_shape.hpp"

namespace lanewise::python {

/// Declares an argument that may be any object, None included. The functions convert their own
/// arguments, because nanobind's errors do not say which one was wrong.
constexpr auto operator""_a(const char* name, std::size_t /*length*/) {
  return nb::arg(name).none();
}

/// Wraps `body` for nanobind: it gets a new `Call`, and its faults are raised under `name`.
template <class Result, class... Args>
auto binding(const char* name, Result (*body)(Call&, Args...)) {
  return [=](Args... args) {
    Call call;
    try {
      return body(call, args...);
    } catch (const detail::Fault& fault) {
      call.raise(name, fault);
    }
  };
}

/// Adds a function to the module. `extras` are nanobind's: the arguments and the docstring.
void define(nb::module_& module, const char* name, auto body, const auto&... extras) {
  module.def(name, binding(name, body), extras...);
}

/// The same for a function whose arguments end in `*, out=None`.
void define_with_out(nb::module_& module, const char* name, auto body, const auto&... extras) {
  define(module, name, body, extras..., nb::kw_only(), "out"_a = nb::none());
}

inline std::int64_t count_set(const Call& call, const Mask& mask) {
  std::int64_t count = 0;
  call.run([&] { count = lanewise::count(mask); });
  return count;
}

// Each adds one family of functions to the module.
void bind_masks(nb::module_& module);
void bind_minmax(nb::module_& module);
void bind_compress(nb::module_& module);
void bind_select(nb::module_& module);
void bind_sequences(nb::module_& module);
void bind_losses(nb::module_& module);

}  // namespace lanewise::python
