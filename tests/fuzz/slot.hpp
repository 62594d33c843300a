#pragma once

// Reading and writing C's views without the library. A view is handled as a mask with no offset.

#include <cstdint>

#include "lanewise/lanewise.h"
#include "reference/array.hpp"

namespace lanewise::fuzz {

using Slot = lw_mask;

inline Slot slot_of(const lw_view& view) { return {view, 0, false}; }

lw_dtype to_c(DType dtype);
/// Bits read as bool.
ElementType type_of(const lw_view& view);
Shape shape_of(const lw_view& view);
/// In bytes, or for bits in bits.
Strides strides_of(const lw_view& view);

/// Both ignore `inverted`.
reference::Array load(const Slot& slot);
void store(const reference::Array& values, const Slot& slot);

/// The bounding range [low, high), in the strides' unit and from the first element.
struct Range {
  std::int64_t low = 0;
  std::int64_t high = 0;
};
Range range_of(const lw_view& view);

bool ranges_overlap(const Slot& a, const Slot& b);
bool overlaps_itself(const lw_view& view);
/// Whether the two have the same elements in the same order.
bool same_place(const Slot& a, const Slot& b);
bool is_contiguous(const lw_view& view);

}  // namespace lanewise::fuzz
