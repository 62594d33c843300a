#pragma once

// From C's structs to C++'s types. Only what those types cannot hold is refused here: null
// pointers, a rank of 9 and the like. `name` is the argument's, for the message. Enumerators have
// the same values on both sides, and the library checks them.

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>

#include "base/scalar.hpp"
#include "c/status.hpp"
#include "lanewise/lanewise.h"
#include "lanewise/lanewise.hpp"

namespace lanewise::c {

template <class T>
std::span<const T> to_span(const T* items, std::size_t count, Name name) {
  return {count == 0 ? items : &required(items, name), count};
}

/// C has one type for inputs and outputs, so these are all writable.
MutableView to_view(const lw_view* view, Name name);
std::optional<MutableView> to_optional_view(const lw_view* view, Name name);
lw_view from_view(const View& view) noexcept;

Mask to_mask(const lw_mask* mask, Name name);
Bits to_bits(const lw_mask* mask, Name name);
MutableMask to_output_mask(const lw_mask* mask, Name name);
MutableBits to_output_bits(const lw_mask* mask, Name name);

Axes to_axes(const std::int64_t* axes, std::size_t count);
Scalar to_scalar(const lw_value& value, Name name);
Operand to_operand(const lw_value& value, Name name);

std::int64_t to_integer(const lw_value& value, std::int64_t low, std::int64_t high, Name name);

/// Overrides an option if C gave a value, so that the defaults stand only in the C++ headers.
template <class T>
void set_option(T& option, const lw_value& value, Name name) {
  if (value.kind == LW_VALUE_DEFAULT) return;
  if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    option = static_cast<T>(to_integer(value, Limits::min(), Limits::max(), name));
  } else if constexpr (std::is_same_v<T, double>) {
    option = detail::as_double(to_scalar(value, name));
  } else if constexpr (std::is_same_v<T, Operand>) {
    option = to_operand(value, name);
  } else {  // a std::optional of one of those
    set_option(option.emplace(0), value, name);
  }
}

/// The size that a struct had in 0.1.0, which is the least that a caller may give.
template <class Struct>
inline constexpr std::size_t first_size = offsetof(Struct, execution) + sizeof(void*);
template <>
inline constexpr std::size_t first_size<lw_execution> = offsetof(lw_execution, context) +
                                                        sizeof(void*);

/// Copies the fields that both the caller's header and ours declare. `given` starts with its size.
void copy_known_fields(void* known, std::size_t known_size, std::size_t least_size,
                       const void* given, Name name);

/// The caller's struct as this version declares it, with zeros for what the caller lacks.
template <class Struct>
Struct current(const Struct* given, Name name = "options") {
  Struct known{};
  if (given != nullptr) copy_known_fields(&known, sizeof known, first_size<Struct>, given, name);
  return known;
}

Execution to_execution(const lw_execution* execution);
Options to_options(const lw_options* options);

}  // namespace lanewise::c
