#pragma once

#include "kernels/simd/vector.hpp"

namespace lanewise::LANEWISE_TIER {

/// Calls `body(U{})` with the unsigned type of the offsets.
auto with_offset_type(const RaggedSource& x, auto body) {
  return x.offset_size == 4 ? body(u32{}) : body(u64{});
}

/// A negative offset reads as one that is too large.
template <class U>
u64 offset_at(const std::byte* offsets, u64 i) {
  return static_cast<u64>(load_scalar<std::make_signed_t<U>>(offsets + i * sizeof(U)));
}

}  // namespace lanewise::LANEWISE_TIER
