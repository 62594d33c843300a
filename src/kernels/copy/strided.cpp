// Copies of elements with gaps between them. Neither a load nor a store may touch a gap, as another
// thread may be writing there.

#include "kernels/copy/patches.hpp"
#include "kernels/prefetch.hpp"
#include "kernels/simd/movers.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

void copy_one_by_one(Patch to, Patch from, PatchShape shape) {
  // Going down a band of rows first uses each cache line of a transposed side before it is evicted.
  // It also puts the longer loop inside where rows are very short.
  const auto evicts = [&](Patch side) {
    return std::abs(side.stride) >= cache_line && std::abs(side.row_stride) < cache_line &&
           shape.columns > lines_that_fit(side.stride) / 2;
  };
  const Index band = shape.columns <= max_channels ? 256 : evicts(to) || evicts(from) ? 8 : 1;
  if (band == 1 || shape.rows == 1) return copy_row_by_row(to, from, shape);
  for (Index row = 0; row < shape.rows; row += band) {
    copy_row_by_row(transposed(from_element(to, row, 0)), transposed(from_element(from, row, 0)),
                    {shape.columns, std::min(band, shape.rows - row), shape.size});
  }
}

/// Collects lanes in a register, as a store for each would be the limit.
template <class U>
void gather_lanes(Patch to, Patch from, PatchShape shape) {
  const Index done = shape.columns - shape.columns % lanes<U>;
  for (Index row = 0; row < shape.rows; ++row) {
    for (Index i = 0; i < done; i += lanes<U>) {
      const std::byte* const first = from.at(row, i);
      const auto values =
          array_of<lanes<U>>([&](Index k) { return load_scalar<U>(first + k * from.stride); });
      store(to.at(row, i), std::make_from_tuple<Vec<U>>(values));
    }
  }
  copy_one_by_one(from_element(to, 0, done), from_element(from, 0, done),
                  {shape.rows, shape.columns - done, shape.size});
}

/// The bytes of a vector that hold the first `count` elements.
[[maybe_unused]] inline Word element_bytes(Index count, Index size, Index stride) {
  Word bytes = (Word{1} << size) - 1;
  for (Index covered = stride; covered < word_bits; covered *= 2) bytes |= bytes << covered;
  return bytes & ~Word{0} >> (word_bits - count * stride);
}

/// Moves as many elements at a time as a vector spans on the wider side. `to` runs forwards.
/// This is a template so that only a tier with masked moves compiles it.
template <class Control = Vec<u8>>
void permute_elements(Patch to, Patch from, PatchShape shape) {
  const Index spacing = std::abs(from.stride);
  const Index count = vector_bytes / std::max(to.stride, spacing);
  // Where the first element of a step lies in the vector that is loaded.
  const Index first = from.stride < 0 ? (count - 1) * spacing : 0;
  const Vec<u8> element = Vec<u8>::load_unaligned(quotients[to.stride].data());
  const Control control = constant_bytes([](Index i) { return i; }) + static_cast<u8>(first) +
                          element * static_cast<u8>(from.stride - to.stride);
  const Word to_mask = element_bytes(count, shape.size, to.stride);
  const Word from_mask = element_bytes(count, shape.size, spacing);

  const Index whole_steps = (shape.columns - 1) / count;
  const Index left = shape.columns - whole_steps * count;
  const Word to_tail = element_bytes(left, shape.size, to.stride);
  const Word from_tail = element_bytes(left, shape.size, spacing)
                         << (from.stride < 0 ? (count - left) * spacing : 0);
  for (Index row = 0; row < shape.rows; ++row) {
    if (from.stride < 0) prefetch_beyond(from.at(row, shape.columns - 1), shape.columns * spacing);
    std::byte* next = to.at(row, 0);
    const std::byte* source = from.at(row, 0) - first;
    for (Index step = 0; step < whole_steps; ++step) {
      move_masked(next, to_mask, source, from_mask, control);
      next += count * to.stride;
      source += count * from.stride;
    }
    move_masked(next, to_tail, source, from_tail, control);
  }
}

}  // namespace

[[gnu::noinline]] void copy_row_by_row(const Patch& to, const Patch& from,
                                       const PatchShape& shape) {
  with_mover(shape.size, [to, from, shape](auto move) {
    for (Index row = 0; row < shape.rows; ++row) {
#pragma GCC unroll 4
      for (Index i = 0; i < shape.columns; ++i) move(to.at(row, i), from.at(row, i));
    }
  });
}

[[gnu::noinline]] void copy_strided(const Patch& to, const Patch& from, const PatchShape& shape) {
  const auto [rows, columns, size] = shape;
  if constexpr (has_mask_registers) {
    // With under three elements to a vector, single moves are as fast.
    const auto is_dense = [&](Index stride) {
      return stride >= shape.size && 3 * stride <= vector_bytes;
    };
    if (is_dense(to.stride) && is_dense(std::abs(from.stride)) && columns >= 3 &&
        rows * columns >= 16) {
      return permute_elements(to, from, shape);
    }
  }
  if (unrolled && to.stride == size && is_lane_size(size) && std::abs(from.stride) < cache_line &&
      columns * size >= 4 * vector_bytes) {
    return with_lane_type(size, [&]<class U>(U) { gather_lanes<U>(to, from, shape); });
  }
  copy_one_by_one(to, from, shape);
}

}  // namespace lanewise::LANEWISE_TIER
