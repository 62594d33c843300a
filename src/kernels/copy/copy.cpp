// The `copy` kernel tells layouts apart, and itself fills rows with one element.

#include "kernels/copy/patches.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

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

/// The same for pixels, whose pattern repeats after three vectors. For rows of at least a vector.
template <Index Size>
[[gnu::noinline]] void fill_rows_with_pixels(Patch to, Patch from, PatchShape shape) {
  const Index bytes = shape.columns * Size;
  for (Index row = 0; row < shape.rows; ++row) {
    std::array<std::byte, vector_bytes> pixel;
    store(pixel.data(), load<u8>(from.at(row, 0), Size));
    Vectors<3> pattern;
    unroll<3>([&]<Index K>(std::integral_constant<Index, K>) {
      pattern[K] =
          shuffle_segments(load_segments(pixel.data(), 0),
                           constant_bytes([](Index i) { return (K * vector_bytes + i) % Size; }));
    });
    std::byte* const start = to.at(row, 0);
    Index at = 0;
    for (; at + 3 * vector_bytes <= bytes; at += 3 * vector_bytes) {
      unroll<3>([&](Index k) { store(start + at + k * vector_bytes, pattern[k]); });
    }
    if (at + vector_bytes < bytes) store(start + at, pattern[0]);
    if (at + 2 * vector_bytes < bytes) store(start + at + vector_bytes, pattern[1]);
    // The pattern ends with a whole pixel, as the row does.
    store(start + bytes - vector_bytes, pattern[2]);
  }
}

void fill(const Patch& to, const Patch& from, const PatchShape& shape) {
  if (is_lane_size(shape.size)) {
    return with_lane_type(shape.size, [&]<class U>(U) { fill_rows<U>(to, from, shape); });
  }
  if constexpr (unrolled) {
    if (shape.columns * shape.size >= vector_bytes) {
      if (shape.size == 3) return fill_rows_with_pixels<3>(to, from, shape);
      if (shape.size == 6) return fill_rows_with_pixels<6>(to, from, shape);
      if (shape.size == 12) return fill_rows_with_pixels<12>(to, from, shape);
      if (shape.size == 16) return fill_rows_with_pixels<16>(to, from, shape);
    }
  }
  copy_strided(to, from, shape);
}

/// The same elements, from the last row to the first.
Patch upside_down(Patch patch, Index rows) { return transposed(mirrored(transposed(patch), rows)); }

}  // namespace

[[gnu::flatten]] void generic::copy(Patch to, Patch from, PatchShape shape) {
  // The order of the elements is free, so take the one in which `to` runs forwards along its rows.
  const bool runs_down = std::abs(to.row_stride) == shape.size && std::abs(to.stride) != shape.size;
  if (shape.rows > 1 && (runs_down || shape.columns == 1)) {
    to = transposed(to);
    from = transposed(from);
    shape = transposed(shape);
  }
  const auto run_forwards = [&] {
    if (to.stride >= 0) return;
    to = mirrored(to, shape.columns);
    from = mirrored(from, shape.columns);
  };
  run_forwards();
  if (to.stride == shape.size && from.stride == shape.size) {
    // A row that is contiguous on both sides, such as a pixel, is one element.
    to = {to.data, to.row_stride, 0};
    from = {from.data, from.row_stride, 0};
    shape = {1, shape.rows, shape.columns * shape.size};
    if (shape.columns == 1 || shape.size > segment_bytes) return copy_row_by_row(to, from, shape);
    run_forwards();
  }

  const auto [rows, columns, size] = shape;
  if (to.stride != size) return copy_strided(to, from, shape);
  if (from.stride == size) return copy_row_by_row(to, from, {1, 1, columns * size});
  if (from.stride == -size) return copy_reversed(to, from, shape);
  if (from.stride == 0) return fill(to, from, shape);
  if (rows == 1 || std::abs(from.row_stride) != size) return copy_strided(to, from, shape);
  if (from.row_stride > 0) return copy_transposed(to, from, shape);
  copy_transposed(upside_down(to, rows), upside_down(from, rows), shape);
}

}  // namespace lanewise::LANEWISE_TIER
