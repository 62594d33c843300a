#pragma once

#include "kernels/simd/vector.hpp"
#include "platform/compiler.hpp"

namespace lanewise::LANEWISE_TIER {

/// For an offset that is not checked, and so must not be added to a pointer.
inline void prefetch_at(const std::byte* data, u64 offset) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  prefetch_line(reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(data) + offset));
}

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
