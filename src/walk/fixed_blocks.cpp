#include "walk/fixed_blocks.hpp"

namespace lanewise::detail {

double read_float(const std::byte* element, DType dtype) {
  const auto read = [&]<class Stored>(Stored value) {
    std::memcpy(&value, element, sizeof value);
    return value;
  };
  if (dtype == DType::f32) return read(float{});
  if (dtype == DType::f64) return read(double{});
  return dtype == DType::f16 ? float(read(float16{})) : float(read(bfloat16{}));
}

void convert_floats(const std::byte* from, DType from_type, Index n, std::byte* to, DType to_type) {
  if (from_type == to_type) return void(std::memcpy(to, from, n * ElementType(to_type).size()));
  const KernelTable& table = kernels();
  auto* const to_f32 = from_type == DType::f16    ? table.f16_to_f32
                       : from_type == DType::bf16 ? table.bf16_to_f32
                                                  : table.f64_to_f32;
  auto* const from_f32 = to_type == DType::f16    ? table.f32_to_f16
                         : to_type == DType::bf16 ? table.f32_to_bf16
                                                  : table.f32_to_f64;
  if (from_type == DType::f32) return from_f32(from, n, to);
  if (to_type == DType::f32) return to_f32(from, n, to);
  Tile<block_bytes / 2> singles;
  to_f32(from, n, singles.data());
  from_f32(singles.data(), n, to);
}

/// Strided elements that also change dtype go this many at a time.
constexpr Index staged_length = 256;

void RandomAccessArray::fill_tile(Index position, Index n, std::byte* tile) const {
  if (is_run(position, n)) {
    return convert_floats(element(position), stored_, n, tile, seen_as_);
  }
  Cursor<1> cursor(array_.runs, position);
  if (stored_ == seen_as_) return copy_tile(Copy::to_tile, array_, cursor, n, tile);
  Tile<staged_length * sizeof(double)> staged;
  for (Index i = 0; i < n; i += staged_length) {
    const Index count = std::min(staged_length, n - i);
    copy_tile(Copy::to_tile, array_, cursor, count, staged.data());
    convert_floats(staged.data(), stored_, count, tile + i * ElementType(seen_as_).size(),
                   seen_as_);
  }
}

void RandomAccessArray::write(Index position, Index n, const std::byte* tile) const {
  if (stored_ != seen_as_ && is_run(position, n))
    return convert_floats(tile, seen_as_, n, element(position), stored_);
  Writer writer(array_, position);
  if (stored_ == seen_as_) return writer.write(tile, n);
  Tile<staged_length * sizeof(double)> staged;
  for (Index i = 0; i < n; i += staged_length) {
    const Index count = std::min(staged_length, n - i);
    convert_floats(tile + i * ElementType(seen_as_).size(), seen_as_, count, staged.data(),
                   stored_);
    writer.write(staged.data(), count);
  }
}

void RandomAccessArray::write_zeros(Index position, Index n) const {
  if (n == 0) return;
  if (is_run(position, n)) {
    std::memset(element(position), 0, n * array_.size);
    return;
  }
  traverse(
      n, [&](Index count, Sink run) { std::memset(run.data, 0, count * array_.size); },
      Writer(array_, position));
}

MaskSource RandomAccessMask::read_entries(Index position, Index n, std::byte* tile) const {
  MaskReader reader(*array_, position);
  if (array_->is_contiguous() && array_->size == 1) return reader.open(n);
  std::byte* next = tile;
  const auto unpack = [&](Index count, MaskSource run) {
    kernels().convert_mask(run, count, {next, false});
    next += count;
  };
  traverse(n, unpack, reader);
  return {tile, MaskSource::Form::bytes, 0, false};
}

}  // namespace lanewise::detail
