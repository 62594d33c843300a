#pragma once

// The parts of the `copy` kernel, which copy.cpp chooses among, and what they share.

#include <algorithm>
#include <cstdlib>

#include "kernels/simd/vector.hpp"
#include "transposes.hpp"

namespace lanewise::LANEWISE_TIER {

/// For `to.stride == size` and `from.stride == -size`.
void copy_reversed(const Patch& to, const Patch& from, const PatchShape& shape);

/// For `to.stride == size` and `from.row_stride == size`.
void copy_transposed(const Patch& to, const Patch& from, const PatchShape& shape);

/// The most that `load_interleaved` takes.
inline constexpr Index max_channels = 4;

/// Transposes of lanes with few rows, and with few columns. The other side is at least a vector.
void copy_to_planes(const Patch& to, const Patch& from, const PatchShape& shape);
void copy_from_planes(const Patch& to, const Patch& from, const PatchShape& shape);

/// For any layout. The second moves one element at a time, in order.
void copy_strided(const Patch& to, const Patch& from, const PatchShape& shape);
void copy_row_by_row(const Patch& to, const Patch& from, const PatchShape& shape);

/// Calls `loop(U{})` for the lane type of `size` bytes.
void with_lane_type(Index size, auto loop) {
  if (size == 1) return loop(u8{});
  if (size == 2) return loop(u16{});
  if (size == 4) return loop(u32{});
  loop(u64{});
}

/// The same elements, each row starting from its other end.
inline Patch mirrored(Patch patch, Index columns) {
  return {patch.at(0, columns - 1), -patch.stride, patch.row_stride};
}

inline Patch transposed(Patch patch) { return {patch.data, patch.row_stride, patch.stride}; }

inline Patch from_element(Patch patch, Index row, Index column) {
  return {patch.at(row, column), patch.stride, patch.row_stride};
}

inline PatchShape transposed(PatchShape shape) { return {shape.columns, shape.rows, shape.size}; }

/// How many elements lie between the last vector boundary and `first`, or 0 if it is no whole
/// number.
template <Index Size>
Index misalignment(const std::byte* first) {
  const auto bytes = static_cast<Index>(reinterpret_cast<std::uintptr_t>(first) % vector_bytes);
  return vector_bytes % Size == 0 && bytes % Size == 0 ? bytes / Size : 0;
}

/// How many lines that lie `stride` apart fit in an L1 cache of 8 ways and 4 KiB to a way.
inline Index lines_that_fit(Index stride) {
  return 8 * 4096 >> std::clamp(std::countr_zero(static_cast<u64>(stride)), 6, 12);
}

/// Covers `n >= Step` elements with calls of `step(i)`, where `i + phase` is a multiple of `Step`.
/// The steps at the ends move inwards and overlap their neighbours, so there is no tail.
template <Index Step>
void for_each_overlapping(Index n, Index phase, auto step) {
  const Index last = n - Step;
  for (Index i = 0, next = Step - phase;; i = std::min(next, last), next += Step) {
    step(i);
    if (i == last) return;
  }
}

/// Entry i of row k is i / k.
inline constexpr auto quotients = [] {
  std::array<std::array<u8, vector_bytes>, vector_bytes + 1> table{};
  for (Index k = 1; k <= vector_bytes; ++k) {
    for (Index i = 0; i < vector_bytes; ++i) table[k][i] = static_cast<u8>(i / k);
  }
  return table;
}();

}  // namespace lanewise::LANEWISE_TIER
