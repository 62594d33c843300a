#pragma once

#include <array>

#include "base/strides.hpp"
#include "walk/runs.hpp"

namespace lanewise::detail {

/// An array, a mask or a scalar as a sequence of elements in logical order. Each operand of a call
/// is folded on its own, so a contiguous one stays one run whatever the others are.
struct FoldedArray {
  FoldedArray(const std::byte* first, Index element_size, Index n, Index stride)
      : data(const_cast<std::byte*>(first)), size(element_size), runs(n, {stride}) {}

  [[gnu::always_inline]] explicit FoldedArray(const Geometry& array)
      : FoldedArray(array, array.size, array.type.size()) {
    if (!array.contiguous) fold(array.shape, array.strides);
  }

  /// The array's memory under another shape and other strides.
  FoldedArray(const Geometry& array, const Shape& shape, const Strides& strides)
      : FoldedArray(array, 0, 0) {
    fold(shape, strides);
  }

  /// `n` times the element whose low bytes are `bits` and whose others are zero. Past 8 bytes,
  /// `bits` is 0.
  static FoldedArray repeated_bits(std::uint64_t bits, Index size, Index n) {
    static constexpr std::array<std::byte, 64> zeros{};
    FoldedArray flat(size <= Index{zeros.size()} ? zeros.data() : nullptr, size, n, 0);
    flat.literal = bits;
    return flat;
  }

  /// The first element.
  const std::byte* origin() const {
    return literal != 0 ? reinterpret_cast<const std::byte*>(&literal) : data;
  }

  Index stride() const { return runs.inner().strides[0]; }
  bool is_contiguous() const { return runs.rank == 1 && stride() == size; }

  /// The length of the inner run if it has this stride, and otherwise 1.
  Index run_of_stride(Index wanted) const { return stride() == wanted ? runs.inner().extent : 1; }

  std::byte* data;
  Index size;  // of an element, in the strides' unit: bytes, or bits if packed
  Runs<1> runs;
  std::uint64_t literal = 0;
  std::uint8_t first_bit = 0;
  bool packed = false;
  bool inverted = false;

 private:
  void fold(const Shape& shape, const Strides& strides);

  [[gnu::always_inline]] FoldedArray(const Geometry& array, Index n, Index stride)
      : FoldedArray(array.data, array.type.size(), n, stride) {
    first_bit = array.first_bit;
    packed = array.packed;
    inverted = array.inverted;
  }
};

FoldedArray broadcast_repeating(const Geometry& array, const Geometry& model);

/// `array` broadcast to the shape of `model` as in NumPy, in row-major order.
[[gnu::always_inline]] inline FoldedArray broadcast(const Geometry& array, const Geometry& model) {
  return array.size == model.size ? FoldedArray(array) : broadcast_repeating(array, model);
}

FoldedArray broadcast_in_memory_order(const Geometry& array, const Geometry& out);

/// An operand of an element-wise call, broadcast to its output. Any order of elements gives the
/// same result there, so this takes that of the output's memory, which makes transposes fast.
[[gnu::always_inline]] inline FoldedArray elementwise(const Geometry& array, const Geometry& out) {
  if (array.contiguous && out.contiguous && array.size == out.size) return FoldedArray(array);
  return broadcast_in_memory_order(array, out);
}

}  // namespace lanewise::detail
