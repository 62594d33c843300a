#pragma once

// Draws the arguments of kernels, in every form that kernels/arguments.hpp allows. The name of an
// operand is also that of the choice of its form.

#include "slots/trial.hpp"

namespace lanewise::slots {

/// Of the entry's type, with special values and many ties.
Array draw_values(Trial& trial, Index n);
/// Uniform from `low` to `high`.
Array draw_reals(Trial& trial, DType dtype, Index n, double low, double high);

/// The values, end to end and at any alignment.
std::byte* place(Trial& trial, std::string_view name, const Array& values);

/// The same for what a kernel takes by a typed pointer.
template <class T>
const T* place_items(Trial& trial, std::string_view name, const std::vector<T>& items) {
  const Index bytes = std::ssize(items) * Index{sizeof(T)};
  std::byte* const data = trial.memory().allocate(name, bytes, alignof(T));
  trial.memory().write(data, items.data(), bytes);
  return reinterpret_cast<const T*>(data);
}

struct Input {
  Array values;
  Source source;

  /// Whether an output can take its place.
  bool is_writable() const { return source.stride != 0; }
  Sink sink() const { return {const_cast<std::byte*>(source.data), source.stride}; }
};

/// If it draws a repeated source, the values become all alike.
Input draw_source(Trial& trial, std::string_view name, Array values);
Sink draw_sink(Trial& trial, std::string_view name, Index n);
void expect(Trial& trial, Sink out, const Array& values);

struct MaskInput {
  /// Whether an output of this kind can take its place.
  bool is_writable_as(bool packed) const;
  MaskSink sink() const;

  /// After any inversion.
  Array values;
  /// A timing changes this between calls, so a call must not hold a copy.
  const MaskSource& source;
};

/// Flags of the density on the command line, or else of any, at times in runs.
Array draw_flags(Trial& trial, Index n);
MaskInput draw_mask(Trial& trial, std::string_view name, Index n);
MaskSink draw_mask_sink(Trial& trial, Index n);
void expect(Trial& trial, MaskSink out, const Array& flags);

}  // namespace lanewise::slots
