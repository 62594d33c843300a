#pragma once

#include <cstdint>

#include "lanewise/export.h"
#include "lanewise/mask.hpp"
#include "lanewise/runtime.hpp"
#include "lanewise/view.hpp"

namespace lanewise {

enum class Combine { bit_and, bit_or, bit_xor };

/// `out = a op b`, for any mix of bytes and bits. Both broadcast to `out`. Works in place.
LANEWISE_API void combine(const Mask& a, Combine op, const Mask& b, const MutableMask& out,
                          const Options& options = {});

/// Writes any mask as bits. It broadcasts to `out`. Works in place.
LANEWISE_API void pack(const Mask& mask, const MutableBits& out, const Options& options = {});

/// Writes any mask as bytes of 0 or 1. It broadcasts to `out`, which is bool or u8. Works in place.
LANEWISE_API void unpack(const Mask& mask, const MutableView& out, const Options& options = {});

/// The number of set entries.
LANEWISE_API std::int64_t count(const Mask& mask, const Options& options = {});

/// Writes the flat positions of the set entries, ascending, and returns their number. `out` is 1-D:
/// i64, or u32 for a mask of up to 2^32 entries. What lies in it past the count is unspecified.
LANEWISE_API std::int64_t nonzero(const Mask& mask, const MutableView& out,
                                  const Options& options = {});

}  // namespace lanewise
