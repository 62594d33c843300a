#pragma once

#include <nanobind/nanobind.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "call.hpp"
#include "result_shape.hpp"

namespace lanewise::python {

/// An argument that lets None through. nanobind's own refusals name no argument, so the functions
/// take every one as a handle, and leave it to `Call`.
constexpr auto operator""_a(const char* name, std::size_t /*length*/) {
  return nb::arg(name).none();
}

/// In the order of `Compare`.
inline constexpr std::array<std::string_view, 6> compare_ops{"<", "<=", ">", ">=", "==", "!="};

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
