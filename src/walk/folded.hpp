#pragma once

#include "base/strides.hpp"
#include "walk/runs.hpp"

namespace lanewise::detail {

/// An array, a mask or a scalar as a sequence of elements, in as few runs as its strides allow.
/// Each operand of a call is folded on its own, so a contiguous one stays one run whatever the
/// others are.
struct FoldedArray {
  FoldedArray() = default;

  /// One run of `n` elements. A stride of 0 repeats one.
  FoldedArray(const std::byte* first, Index element_size, Index n, Index stride)
      : data(const_cast<std::byte*>(first)), size(element_size), runs(n, {stride}) {}

  /// The array in row-major order.
  [[gnu::always_inline]] explicit FoldedArray(const Geometry& array)
      : FoldedArray(array, array.size, array.type.size()) {
    if (!array.contiguous) fold(array.shape, array.strides);
  }

  /// The array's memory under another shape and other strides.
  FoldedArray(const Geometry& array, const Shape& shape, const Strides& strides)
      : FoldedArray(array, 0, 0) {
    fold(shape, strides);
  }

  /// Of the inner run.
  Index stride() const { return runs.inner().strides[0]; }
  /// Whether a kernel can take all the elements as one run.
  bool is_contiguous() const { return runs.rank == 1 && stride() == size && !high_bit_first; }
  bool is_one_repeated() const { return runs.rank == 1 && stride() == 0; }
  Index bytes() const { return packed ? runs.size() / 8 : runs.size() * size; }

  /// The length of the inner run if it has this stride, and otherwise 1.
  Index run_of_stride(Index wanted) const { return stride() == wanted ? runs.inner().extent : 1; }

  /// Whether the entry of a mask that lies `offset` past its first one is set.
  bool is_set(Index offset) const {
    const Index bit = first_bit + offset;
    const Index shift = (high_bit_first ? ~bit : bit) & 7;
    // An integer of 0 or 1 has its value in its first byte.
    const std::byte entry = packed ? data[bit >> 3] >> shift & std::byte{1} : data[offset];
    return inverted != (entry != std::byte{0});
  }

  std::byte* data;
  Index size;  // of an element, in the strides' unit: bytes, or bits if packed
  Runs<1> runs;
  // For masks, as in `Geometry`.
  std::uint8_t first_bit = 0;
  bool packed = false;
  bool inverted = false;
  bool high_bit_first = false;
  /// Whether to go through a tile even if the runs are long.
  bool tiled = false;

 private:
  [[gnu::always_inline]] FoldedArray(const Geometry& array, Index n, Index stride)
      : FoldedArray(array.data, array.type.size(), n, stride) {
    first_bit = array.first_bit;
    packed = array.packed;
    inverted = array.inverted;
    high_bit_first = tiled = array.high_bit_first;
  }

  [[gnu::noinline]] void fold(const Shape& shape, const Strides& strides) {
    runs = Runs<1>(shape, {&strides}, size);
  }
};

/// The bytes that an array's elements take, not counting repeats that a call broadcasts.
inline Index bytes_of(const Geometry& array) {
  return array.packed ? array.size / 8 : array.size * array.type.size();
}

}  // namespace lanewise::detail
