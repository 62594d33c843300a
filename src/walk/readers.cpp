#include "walk/readers.hpp"

#include "kernels/prefetch.hpp"

namespace lanewise::detail {

namespace {

/// Kernels take bits low bit first, so those of `own` pass through a buffer of mirrored bytes.
void copy_mirrored(Copy direction, BitPatch own, BitPatch dense, Index rows, Index columns) {
  std::array<std::byte, tile_bytes / 8 + 1> mirrored;
  const Index length = own.stride == 0 || own.stride == 1 ? tile_bytes : 1;
  for (Index row = 0; row < rows; ++row) {
    for_each_block(0, columns, length, [&](Index column, Index count) {
      const Index first = own.at(row, column);
      const BitPatch staged{mirrored.data(), first & 7, own.stride, 0};
      const BitPatch part{dense.data, dense.at(row, column), 1, 0};
      const Index bytes = staged.at(0, count - 1) / 8 + 1;
      kernels().mirror_bits(own.data + (first >> 3), bytes, mirrored.data());
      if (direction == Copy::to_tile) return kernels().copy_bits(part, staged, 1, count);
      kernels().copy_bits(staged, part, 1, count);
      kernels().mirror_bits(mirrored.data(), bytes, own.data + (first >> 3));
    });
  }
}

}  // namespace

void copy_tile(Copy direction, const FoldedArray& array, Cursor<1>& cursor, Index n,
               std::byte* tile) {
  const bool gathers = direction == Copy::to_tile;
  Index done = 0;
  cursor.for_each_patch(n, [&](Offsets<1> at, Offsets<1> row_stride, Index rows, Index columns) {
    if (array.packed) {
      const BitPatch own{array.data, array.first_bit + at[0], array.stride(), row_stride[0]};
      const BitPatch dense{tile, done, 1, columns};
      if (array.high_bit_first) {
        copy_mirrored(direction, own, dense, rows, columns);
      } else {
        kernels().copy_bits(gathers ? dense : own, gathers ? own : dense, rows, columns);
      }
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
  if (direct_ && !is_run()) return {nullptr, Form::all_clear, 0, array_.is_set(offset())};
  if (array_.high_bit_first && array_.stride() == 1 && n <= cursor_.rest_of_run()) {
    MaskSource run = mask_run(array_, offset());
    kernels().mirror_bits(run.data, (run.first_bit + n + 7) / 8, tile_.data());
    run.data = tile_.data();
    return run;
  }
  if (!direct_) fill_tile(n);
  if (array_.size > 1) {
    const DType dtype = array_.size == 8 ? DType::u64 : array_.size == 4 ? DType::u32 : DType::u16;
    tested_[n / 8] = std::byte{0};  // the kernel merges its last bits into this byte
    kernels().within[dtype]({direct_ ? array_.data + offset() : tile_.data(), array_.size},
                            {.low = 1, .span = 0, .inverted = false}, n, {tested_.data(), true});
    return {tested_.data(), Form::bits, 0, array_.inverted};
  }
  return {tile_.data(), array_.packed ? Form::bits : Form::bytes, 0, array_.inverted};
}

}  // namespace lanewise::detail
