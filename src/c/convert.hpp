#pragma once

// From C's structs to C++'s types. Only what those types cannot hold is refused here: null
// pointers, a rank of 9 and the like. `name` is the argument's, for the message. Enumerators have
// the same values on both sides, and the library checks them.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "c/status.hpp"
#include "lanewise/lanewise.h"
#include "lanewise/lanewise.hpp"

namespace lanewise::c {

template <class T>
std::span<const T> to_span(const T* items, std::size_t count, const Name& name) {
  return {count == 0 ? items : &required(items, name), count};
}

/// C has one type for inputs and outputs, so these are all writable.
MutableView to_view(const lw_view* view, const Name& name);
std::optional<MutableView> to_optional_view(const lw_view* view, const Name& name);
lw_view from_view(const View& view) noexcept;

Mask to_mask(const lw_mask* mask, const Name& name);
Bits to_bits(const lw_mask* mask, const Name& name);
MutableMask to_output_mask(const lw_mask* mask, const Name& name);
MutableBits to_output_bits(const lw_mask* mask, const Name& name);

Axes to_axes(const std::int64_t* axes, std::size_t count);
Scalar to_scalar(const lw_value& value, const Name& name);
Operand to_operand(const lw_value& value, const Name& name);

void assign(int& option, const lw_value& value, const Name& name);
void assign(std::int64_t& option, const lw_value& value, const Name& name);
void assign(double& option, const lw_value& value, const Name& name);
void assign(Operand& option, const lw_value& value, const Name& name);

template <class T>
void assign(std::optional<T>& option, const lw_value& value, const Name& name) {
  assign(option.emplace(0), value, name);
}

/// Overrides an option if C gave a value, so that the defaults stand only in the C++ headers.
template <class T>
void set_option(T& option, const lw_value& value, const Name& name) {
  if (value.kind != LW_VALUE_DEFAULT) assign(option, value, name);
}

/// A struct's size in 0.1.0, where it ended at the field named here. Later fields do not move it.
template <class Struct>
inline constexpr std::size_t first_size = offsetof(Struct, execution) + sizeof(void*);
template <>
inline constexpr std::size_t first_size<lw_execution> = offsetof(lw_execution, context) +
                                                        sizeof(void*);

/// Copies the part of a struct, led by its size, that both the caller and the library know.
void copy_known_fields(void* known, std::size_t known_size, std::size_t least_size,
                       const void* given, const Name& name);

/// The caller's struct as this version declares it, with zeros for what the caller lacks.
template <class Struct>
Struct current(const Struct* given, const Name& name = "options") {
  Struct known{};
  if (given != nullptr) copy_known_fields(&known, sizeof known, first_size<Struct>, given, name);
  return known;
}

Execution to_execution(const lw_execution* execution);
Options to_options(const lw_options* options);

}  // namespace lanewise::c
