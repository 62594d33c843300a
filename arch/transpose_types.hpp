#pragma once

// The primitives that change the layout of elements. A tier's transposes.hpp includes this file and
// defines what it declares. The scalar tier moves single elements instead, and defines only `zip`.
//
// A segment is 16 bytes of a vector. On x86, shuffles are cheapest within segments, and a load can
// put a segment in its place without a shuffle.

#include <algorithm>

#include "primitives.hpp"

namespace lanewise::LANEWISE_TIER {

inline constexpr Index segment_bytes = std::min<Index>(16, vector_bytes);
inline constexpr Index segments = vector_bytes / segment_bytes;

template <std::size_t Count>
using Vectors = std::array<Vec<u8>, Count>;

/// Alternates the `Size`-byte elements of `a` and `b`, segment by segment: the low halves make the
/// first result, and the high halves the second. Whole segments alternate across the vector.
template <Index Size>
Vectors<2> zip(Vec<u8> a, Vec<u8> b);

/// Segment k lies at `k * stride`.
inline Vec<u8> load_segments(const std::byte* from, Index stride);
inline void store_segments(std::byte* to, Index stride, Vec<u8> vector);

/// Stores the first 12 bytes of each segment end to end, and nothing after them.
inline void store_three_quarters(std::byte* to, Vec<u8> vector);

/// Byte i of a segment comes from byte `control[i]` of the same segment.
inline Vec<u8> shuffle_segments(Vec<u8> vector, Vec<u8> control);

/// Loads pixels of 2, 3 or 4 elements of `Size` bytes, as a vector for each channel.
template <Index Size, std::size_t Channels>
void load_interleaved(const std::byte* from, Vectors<Channels>& planes);
/// Its counterpart, which may change `planes`.
template <Index Size, std::size_t Channels>
void store_interleaved(std::byte* to, Vectors<Channels>& planes);

/// Byte i of `to` becomes byte `control[i]` of `from`. Only the bytes in the masks are touched.
inline void move_masked(std::byte* to, Word to_mask, const std::byte* from, Word from_mask,
                        Vec<u8> control);

// What follows is built on those, for the tiers and the kernels to share.

/// The constant whose byte i is `byte(i)`, for a lambda without captures.
template <class Byte>
Vec<u8> constant_bytes(Byte /*byte*/) {
  alignas(vector_bytes) static constexpr auto table = [] {
    std::array<u8, vector_bytes> bytes{};
    for (Index i = 0; i < vector_bytes; ++i) bytes[i] = static_cast<u8>(Byte{}(i));
    return bytes;
  }();
  return Vec<u8>::load_aligned(table.data());
}

/// Calls `step(k)` for each k below `Count`, as a compile-time constant.
template <std::size_t Count>
void unroll(auto step) {
  [&]<Index... K>(std::integer_sequence<Index, K...>) {
    (step(std::integral_constant<Index, K>{}), ...);
  }
  (std::make_integer_sequence<Index, Count>{});
}

/// Interleaves `Ways` equal parts of the vectors, segment by segment, in rounds that zip the first
/// half with the second. Each round rotates the bits of an element's position by one place, so with
/// as many ways as vectors this transposes squares. It works in place, because GCC copies a whole
/// array of vectors through the stack.
template <Index Size, std::size_t Ways, std::size_t Count>
[[gnu::always_inline]] inline void interleave(Vectors<Count>& vectors) {
  if constexpr (Ways > 1) {
    Vectors<Count> before;
#pragma GCC unroll 4
    for (std::size_t k = 0; k < Count; ++k) before[k] = vectors[k];
#pragma GCC unroll 2
    for (std::size_t k = 0; k < Count / 2; ++k) {
      const Vectors<2> pair = zip<Size>(before[k], before[Count / 2 + k]);
      vectors[2 * k] = pair[0];
      vectors[2 * k + 1] = pair[1];
    }
    interleave<Size, Ways / 2>(vectors);
  }
}

template <class T>
using Square = std::array<Vec<T>, lanes<T>>;

/// Exchanges rows and columns: first within the segments, and then of the segments.
template <class T>
[[gnu::always_inline]] inline void transpose(Square<T>& square) {
  constexpr Index side = segment_bytes / sizeof(T);
  std::array<Vectors<side>, segments> bands;
#pragma GCC unroll 4
  for (Index b = 0; b < segments; ++b) {
#pragma GCC unroll 4
    for (Index k = 0; k < side; ++k) bands[b][k] = xsimd::bitwise_cast<u8>(square[b * side + k]);
    interleave<sizeof(T), side>(bands[b]);
  }
#pragma GCC unroll 4
  for (Index k = 0; k < side; ++k) {
    Vectors<segments> rows;
#pragma GCC unroll 4
    for (Index b = 0; b < segments; ++b) rows[b] = bands[b][k];
    interleave<segment_bytes, segments>(rows);
#pragma GCC unroll 4
    for (Index b = 0; b < segments; ++b) square[b * side + k] = xsimd::bitwise_cast<T>(rows[b]);
  }
}

}  // namespace lanewise::LANEWISE_TIER
