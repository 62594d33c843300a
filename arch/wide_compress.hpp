#pragma once

// Compress for contiguous elements of 16 and 32 bytes, such as string views and decimals. One is a
// load and a store, with no shuffle. Each block lists those to move, since a loop over the bits of
// each word would mispredict at the end of every one.

#include "kernels/simd/words.hpp"
#include "platform/compiler.hpp"

namespace lanewise::LANEWISE_TIER {

template <Index Size>
[[gnu::flatten]] Index compress_listed(Source x, MaskSource mask, Index n, Sink out, Index room,
                                       Index size) {
  if (size != Size || x.stride != Size || out.stride != Size)
    return generic::compress[size](x, mask, n, out, room, size);
  constexpr Index block = 1024;
  std::array<u32, block + word_bits> listed;
  Index kept = 0;
  for (Index first = 0; first < n; first += block) {
    const Index length = std::min(block, n - first);
    const MaskSource part = from_entry(mask, first);
    const std::byte* const from = x.data + first * Size;
    std::byte* const to = out.data + kept * Size;
    // Where a vector holds several, shuffling them wins from about two thirds set.
    if (Size < vector_bytes && 3 * tuned.count(part, length) > 2 * length) {
      kept += generic::compress[Size]({from, Size}, part, length, {to, Size}, room - kept, Size);
      continue;
    }
    const Index found = tuned.nonzero_u32(part, 0, length, reinterpret_cast<std::byte*>(&listed),
                                          std::ssize(listed));
    const Index count = std::min(found, room - kept);
#pragma GCC unroll 8
    for (Index k = 0; k < count; ++k) {
      typename InRegisters<Size>::type element;
      std::memcpy(&element, from + listed[k] * Size, Size);
      std::memcpy(to + k * Size, &element, Size);
    }
    kept += count;
  }
  return kept;
}

inline void tune_wide_compress(KernelTable& table) {
  table.compress[16] = compress_listed<16>;
  // That is the kernel of every size without one of its own.
  table.compress[32] = compress_listed<32>;
}

}  // namespace lanewise::LANEWISE_TIER
