#pragma once

#include <cstdint>

#include "python/array.hpp"

namespace lanewise::python {

/// Python's `Bits`. It keeps no pointer, since an array can be resized between calls.
struct Bitmap {
  /// As it was given.
  nb::object buffer;
  /// The same memory as an array or a tensor.
  nb::object array;
  Shape shape;
  std::int64_t offset = 0;
  bool is_high_bit_first = false;

  /// The bits within `memory`, which is `array` borrowed. Only the binding knows where a buffer
  /// ends, so it is here that they are checked to fit.
  MutableBits locate(const Array& memory) const;
};

bool is_bitmap(nb::handle object);

/// The shape of the u8 array for a new mask, whose rows are padded to whole bytes.
Shape packed_shape(const Shape& mask);

}  // namespace lanewise::python
