#include "kernels/copy/patches.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

void swap_bytes(std::byte* a, std::byte* b, Index bytes) {
  for_each_step<vector_bytes>(bytes, [&](Index i, auto left) {
    const Vec<u8> x = load<u8>(a + i, left);
    store(a + i, load<u8>(b + i, left), left);
    store(b + i, x, left);
  });
}

/// Swaps the whole vectors of `a`'s rows with those of `b`'s, which run backwards.
template <class U>
Index swap_reversed_lanes(Patch a, Patch b, PatchShape shape) {
  const Index columns = shape.columns - shape.columns % lanes<U>;
  for (Index row = 0; row < shape.rows; ++row) {
    std::byte* const front = a.at(row, 0);
    std::byte* const back = b.at(row, lanes<U> - 1);
    for (Index at = 0; at < columns * Index{sizeof(U)}; at += vector_bytes) {
      const Vec<U> x = load<U>(front + at);
      store(front + at, reversed(load<U>(back - at)));
      store(back - at, reversed(x));
    }
  }
  return columns;
}

/// Any layout, as three copies by way of a few cache lines. Shuffling in place would instead make
/// each load wait for the store that it overlaps.
void swap_by_copies(Patch a, Patch b, PatchShape shape) {
  constexpr Index held_bytes = 2048;
  alignas(cache_line) std::array<std::byte, held_bytes> held;
  const Index columns = std::min(shape.columns, held_bytes / shape.size);
  const Index rows = held_bytes / (columns * shape.size);
  for (Index row = 0; row < shape.rows; row += rows) {
    for (Index column = 0; column < shape.columns; column += columns) {
      const PatchShape piece{std::min(rows, shape.rows - row),
                             std::min(columns, shape.columns - column), shape.size};
      const Patch hand{held.data(), shape.size, piece.columns * shape.size};
      tuned.copy(hand, from_element(a, row, column), piece);
      tuned.copy(from_element(a, row, column), from_element(b, row, column), piece);
      tuned.copy(from_element(b, row, column), hand, piece);
    }
  }
}

}  // namespace

[[gnu::flatten]] void generic::swap(Patch a, Patch b, PatchShape shape) {
  if (a.stride == shape.size && b.stride == shape.size) {
    a = transposed(a);
    b = transposed(b);
    shape = {1, shape.rows, shape.columns * shape.size};
  }
  if (shape.size >= 2 * cache_line) {
    for (Index row = 0; row < shape.rows; ++row) {
      for (Index i = 0; i < shape.columns; ++i) swap_bytes(a.at(row, i), b.at(row, i), shape.size);
    }
    return;
  }
  Index done = 0;
  if (a.stride == shape.size && b.stride == -shape.size && is_lane_size(shape.size)) {
    with_lane_type(shape.size, [&]<class U>(U) { done = swap_reversed_lanes<U>(a, b, shape); });
  }
  if (done == shape.columns) return;
  swap_by_copies(from_element(a, 0, done), from_element(b, 0, done),
                 {shape.rows, shape.columns - done, shape.size});
}

}  // namespace lanewise::LANEWISE_TIER
