#pragma once

// The values of `is_in` as the bit patterns that equal them, which is all that its kernels compare.

#include "kernels/arguments.hpp"
#include "lanewise/view.hpp"

namespace lanewise::detail {

/// Up to this size, comparing with every key is faster than hashing.
inline constexpr Index max_key_list_bytes = 256;

/// At least as many as `values` can give.
Index most_keys(const Geometry& values);

/// For `room` of `most_keys` elements.
Keys list_keys(const Geometry& values, std::byte* room);

Index buckets_for(const Geometry& values);

/// For `room` of `buckets_for` cache lines. The table has no bucket if there is no key.
Keys hash_keys(const Geometry& values, std::byte* room);

}  // namespace lanewise::detail
