#include "kernels/copy/patches.hpp"

namespace lanewise::LANEWISE_TIER {

void generic::stream(std::byte* to, const std::byte* from, Index bytes) {
  // Only whole lines are streamed: a partial one costs a read from memory after all.
  const auto to_next_line = static_cast<Index>(-reinterpret_cast<std::uintptr_t>(to) % cache_line);
  Index at = std::min(bytes, to_next_line);
  if (at != 0) std::memcpy(to, from, at);
  for (; at + cache_line <= bytes; at += cache_line) {
    for (Index i = 0; i < cache_line; i += vector_bytes) {
      stream_store(to + at + i, load<u8>(from + at + i));
    }
  }
  if (at != bytes) std::memcpy(to + at, from + at, bytes - at);
}

[[gnu::flatten]] void generic::stream_reversed(std::byte* to, const std::byte* from_end,
                                               Index bytes, Index size) {
  with_lane_type(size, [&]<class U>(U) {
    for (Index at = 0; at < bytes; at += vector_bytes) {
      stream_store(to + at,
                   xsimd::bitwise_cast<u8>(reversed(load<U>(from_end - at - vector_bytes))));
    }
  });
}

void generic::fence() { stream_fence(); }

}  // namespace lanewise::LANEWISE_TIER
