#include "walk/readers.hpp"

#include "kernels/prefetch.hpp"

namespace lanewise::detail {

void copy_tile(Copy direction, const FoldedArray& array, Cursor<1>& cursor, Index n,
               std::byte* tile) {
  const bool gathers = direction == Copy::to_tile;
  Index done = 0;
  cursor.for_each_patch(n, [&](Offsets<1> at, Offsets<1> row_stride, Index rows, Index columns) {
    if (array.packed) {
      const BitPatch own{array.data, array.first_bit + at[0], array.stride(), row_stride[0]};
      const BitPatch dense{tile, done, 1, columns};
      kernels().copy_bits(gathers ? dense : own, gathers ? own : dense, rows, columns);
    } else {
      const Patch own{array.data + at[0], array.stride(), row_stride[0]};
      const Patch dense{tile + done * array.size, array.size, columns * array.size};
      kernels().copy(gathers ? dense : own, gathers ? own : dense, {rows, columns, array.size});
    }
    done += rows * columns;
  });
}

Source repeated(const std::byte* element, Index size, std::byte* copies, Index row) {
  if (!is_lane_size(size)) return {element, 0};
  const std::uint64_t word = repeated_in_word(element, size);
  for (Index line = 0; line < (is_lane_size(row * size) ? row * size : size); ++line) {
    for (Index at = 0; at < cache_line; at += 8)
      std::memcpy(copies + line * cache_line + at, &word, 8);
  }
  return {copies, 0};
}

void InputTraversal::fill_tile(Index n) {
  if (array_.packed) std::memset(tile_.data(), 0, n / 8 + 1);  // bits are merged into what is there
  Cursor<1> ahead = cursor_;
  copy_tile(Copy::to_tile, array_, ahead, n, tile_.data());
}

void InputTraversal::prefetch(Index n) const {
  if (array_.packed) return prefetch_next_pages(array_.data + offset() / 8, n / 8);
  prefetch_next_pages(array_.data + offset(), n * array_.size);
}

Source Reader::open_tile(Index n) {
  if (!direct_) {
    fill_tile(n);
    return {tile_.data(), array_.size};
  }
  const std::byte* const element = array_.data + offset();
  if (element == repeated_ && is_lane_size(array_.size)) return {tile_.data(), 0};
  repeated_ = element;
  return repeated(element, array_.size, tile_.data());
}

MaskSource MaskReader::open_tile(Index n) {
  using Form = MaskSource::Form;
  if (direct_) return {nullptr, Form::all_clear, 0, array_.is_set(offset())};
  fill_tile(n);
  return {tile_.data(), array_.packed ? Form::bits : Form::bytes, 0, array_.inverted};
}

}  // namespace lanewise::detail
