#include <cstdlib>

#include "kernels/prefetch.hpp"
#include "kernels/simd/blocks.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

/// Calls `loop(U{})` for the lane type of `size` bytes.
void with_lane_type(Index size, auto loop) {
  if (size == 1) return loop(u8{});
  if (size == 2) return loop(u16{});
  if (size == 4) return loop(u32{});
  loop(u64{});
}

/// The same elements, each row starting from its other end.
Patch mirrored(Patch patch, Index columns) {
  return {patch.at(0, columns - 1), -patch.stride, patch.row_stride};
}

Patch transposed(Patch patch) { return {patch.data, patch.row_stride, patch.stride}; }

Patch from_element(Patch patch, Index row, Index column) {
  return {patch.at(row, column), patch.stride, patch.row_stride};
}

[[gnu::noinline]] void copy_row_by_row(Patch to, Patch from, PatchShape shape) {
  with_mover(shape.size, [&](auto move) {
    for (Index row = 0; row < shape.rows; ++row) {
#pragma GCC unroll 4
      for (Index i = 0; i < shape.columns; ++i) move(to.at(row, i), from.at(row, i));
    }
  });
}

void copy_one_by_one(Patch to, Patch from, PatchShape shape) {
  // Going down a band of rows first uses each cache line of a transposed side while it is there.
  // It also puts the longer loop inside where rows are very short.
  const auto is_transposed = [](Patch side) {
    return std::abs(side.stride) >= cache_line && std::abs(side.row_stride) < cache_line;
  };
  const Index band = shape.columns < 4 ? 256 : is_transposed(to) || is_transposed(from) ? 8 : 1;
  if (band == 1 || shape.rows == 1) return copy_row_by_row(to, from, shape);
  for (Index row = 0; row < shape.rows; row += band) {
    copy_row_by_row(transposed(from_element(to, row, 0)), transposed(from_element(from, row, 0)),
                    {shape.columns, std::min(band, shape.rows - row), shape.size});
  }
}

/// Each row of `to` is contiguous, and gets copies of one element.
template <class U>
void fill_rows(Patch to, Patch from, PatchShape shape) {
  const Index bytes = shape.columns * Index{sizeof(U)};
  // Where rows lie end to end, a store may run into the rows that are still to be filled.
  const bool packed = to.row_stride == bytes;
  for (Index row = 0; row < shape.rows; ++row) {
    const Vec<U> value(load_scalar<U>(from.at(row, 0)));
    std::byte* const start = to.data + row * to.row_stride;
    const Index room = packed ? (shape.rows - row) * shape.columns : shape.columns;
    Index i = 0;
    for (; i < shape.columns && i + lanes<U> <= room; i += lanes<U>) {
      store(start + i * sizeof(U), value);
    }
    if (i < shape.columns) store(start + i * sizeof(U), value, shape.columns - i);
  }
}

/// For rows of at least a vector.
template <class U>
void reverse_lanes(Patch to, Patch from, PatchShape shape) {
  const Index last = shape.columns * Index{sizeof(U)} - vector_bytes;
  for (Index row = 0; row < shape.rows; ++row) {
    std::byte* const start = to.at(row, 0);
    const std::byte* const source = from.at(row, lanes<U> - 1);
    prefetch_beyond(source - last, last + vector_bytes);
    const auto step = [&](Index at) { store(start + at, reversed(load<U>(source - at))); };
#pragma GCC unroll 4
    for (Index at = 0; at < last; at += vector_bytes) step(at);
    step(last);  // may overlap the step before
  }
}

/// Entry i of row k is i / k.
constexpr auto quotients = [] {
  std::array<std::array<u8, vector_bytes>, vector_bytes + 1> table{};
  for (Index k = 1; k <= vector_bytes; ++k) {
    for (Index i = 0; i < vector_bytes; ++i) table[k][i] = static_cast<u8>(i / k);
  }
  return table;
}();

/// The shuffle whose byte i comes from `source(i)`. A spare byte may name any place.
ByteShuffle shuffle_from(auto source) {
  std::array<u8, vector_bytes> control;
  for (u8 i = 0; i < vector_bytes; ++i) control[i] = static_cast<u8>(source(i)) % vector_bytes;
  return ByteShuffle(Vec<u8>::load_unaligned(control.data()));
}

/// For rows of at least a vector. A shuffle reverses as many whole blocks as fit, such as 10 RGB
/// pixels in 32 bytes, and the next one overwrites its spare bytes.
void reverse_blocks(Patch to, Patch from, PatchShape shape) {
  const Index size = shape.size;
  const Index blocks = vector_bytes / size;
  const ByteShuffle shuffle = shuffle_from([&](u8 i) {
    return i + static_cast<u8>(vector_bytes - size) -
           2 * quotients[size][i] * static_cast<u8>(size);
  });
  const Index stride = blocks * size;
  const Index steps = (shape.columns * size - vector_bytes) / stride + 1;
  for (Index row = 0; row < shape.rows; ++row) {
    std::byte* const start = to.at(row, 0);
    const std::byte* const source = from.at(row, 0) + size - vector_bytes;
    prefetch_beyond(from.at(row, shape.columns - 1), shape.columns * size);
#pragma GCC unroll 4
    for (Index at = 0; at < steps * stride; at += stride) shuffle(start + at, source - at);
  }
  const Index done = steps * blocks;
  copy_one_by_one(from_element(to, 0, done), from_element(from, 0, done),
                  {shape.rows, shape.columns - done, size});
}

/// For rows that lie end to end, several to a shuffle, as in RGB to BGR.
void reverse_short_rows(Patch to, Patch from, PatchShape shape) {
  const Index size = shape.size;
  const Index bytes = to.row_stride;
  const ByteShuffle shuffle = shuffle_from([&](u8 i) {
    const int column = quotients[size][i] - quotients[bytes][i] * static_cast<u8>(shape.columns);
    return i + static_cast<u8>(bytes - size) - 2 * column * static_cast<u8>(size);
  });
  const std::byte* const source = from.at(0, shape.columns - 1);
  Index row = 0;
  for (; (shape.rows - row) * bytes >= vector_bytes; row += vector_bytes / bytes) {
    shuffle(to.data + row * bytes, source + row * bytes);
  }
  copy_one_by_one(from_element(to, row, 0), from_element(from, row, 0),
                  {shape.rows - row, shape.columns, size});
}

void reverse_rows(Patch to, Patch from, PatchShape shape) {
  const Index bytes = shape.columns * shape.size;
  if (bytes >= vector_bytes && is_lane_size(shape.size)) {
    with_lane_type(shape.size, [&]<class U>(U) { reverse_lanes<U>(to, from, shape); });
  } else if (bytes >= vector_bytes && 2 * shape.size <= vector_bytes) {
    reverse_blocks(to, from, shape);
  } else if (bytes < vector_bytes && to.row_stride == bytes && from.row_stride == bytes) {
    reverse_short_rows(to, from, shape);
  } else {
    copy_one_by_one(to, from, shape);
  }
}

/// Collects lanes in a register, as a store for each would be the limit. Loading whole vectors
/// would read between the elements, which another thread may be writing.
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

[[gnu::flatten]] void generic::copy(Patch to, Patch from, PatchShape shape) {
  const auto [rows, columns, size] = shape;
  if (to.stride == -size) {
    to = mirrored(to, columns);
    from = mirrored(from, columns);
  }
  const bool to_lanes = to.stride == size && is_lane_size(size);
  if (to.stride == size && from.stride == size) {
    copy_row_by_row(transposed(to), transposed(from), {1, rows, columns * size});
  } else if (to.stride == size && from.stride == -size) {
    reverse_rows(to, from, shape);
  } else if (to_lanes && from.stride == 0) {
    with_lane_type(size, [&]<class U>(U) { fill_rows<U>(to, from, shape); });
  } else if (unrolled && to_lanes && std::abs(from.stride) < cache_line &&
             columns * size >= 4 * vector_bytes) {
    with_lane_type(size, [&]<class U>(U) { gather_lanes<U>(to, from, shape); });
  } else {
    copy_one_by_one(to, from, shape);
  }
}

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
