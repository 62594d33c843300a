// Copies that reverse each row.

#include "kernels/copy/patches.hpp"
#include "kernels/prefetch.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

/// For rows of at least a vector.
template <class U>
void reverse_lanes(Patch to, Patch from, PatchShape shape) {
  const Index last = shape.columns * Index{sizeof(U)} - vector_bytes;
  for (Index row = 0; row < shape.rows; ++row) {
    std::byte* const start = to.at(row, 0);
    const std::byte* const source = from.at(row, lanes<U> - 1);
    prefetch_beyond(source - last, last + vector_bytes);
    const auto step = [&](Index at) { store(start + at, reversed(load<U>(source - at))); };
    // A store across two cache lines costs two, so the steps between the ends are aligned.
    const Index aligned = vector_bytes - misalignment<sizeof(U)>(start) * Index{sizeof(U)};
    step(0);
    // Unrolled four times, this loop takes up to half as long again from the L2 of Zen 5.
#pragma GCC unroll 2
    for (Index at = aligned; at < last; at += vector_bytes) step(at);
    step(last);
  }
}

/// The shuffle whose byte i comes from `source(i)`. A spare byte may name any place.
ByteShuffle shuffle_from(auto source) {
  std::array<u8, vector_bytes> control;
  for (u8 i = 0; i < vector_bytes; ++i) control[i] = static_cast<u8>(source(i)) % vector_bytes;
  return ByteShuffle(Vec<u8>::load_unaligned(control.data()));
}

/// For rows of at least a vector. A shuffle reverses as many whole elements as fit, such as 10 RGB
/// pixels in 32 bytes, and the next one overwrites its spare bytes.
void reverse_wide(Patch to, Patch from, PatchShape shape) {
  const Index size = shape.size;
  const Index elements = vector_bytes / size;
  const ByteShuffle shuffle = shuffle_from([&](u8 i) {
    return i + static_cast<u8>(vector_bytes - size) -
           2 * quotients[size][i] * static_cast<u8>(size);
  });
  const Index stride = elements * size;
  const Index steps = (shape.columns * size - vector_bytes) / stride + 1;
  for (Index row = 0; row < shape.rows; ++row) {
    std::byte* const start = to.at(row, 0);
    const std::byte* const source = from.at(row, 0) + size - vector_bytes;
    prefetch_beyond(from.at(row, shape.columns - 1), shape.columns * size);
#pragma GCC unroll 4
    for (Index at = 0; at < steps * stride; at += stride) shuffle(start + at, source - at);
  }
  const Index done = steps * elements;
  copy_strided(from_element(to, 0, done), from_element(from, 0, done),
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
  copy_strided(from_element(to, row, 0), from_element(from, row, 0),
               {shape.rows - row, shape.columns, size});
}

}  // namespace

void copy_reversed(const Patch& to, const Patch& from, const PatchShape& shape) {
  const Index bytes = shape.columns * shape.size;
  // Without a shuffle instruction, only a byte swap or a rotation of a word beats single moves.
  const bool by_words = bytes >= vector_bytes && (shape.size == 1 || shape.size == 4);
  if (!unrolled && !by_words) return copy_strided(to, from, shape);
  if (bytes >= vector_bytes && is_lane_size(shape.size)) {
    with_lane_type(shape.size, [&]<class U>(U) { reverse_lanes<U>(to, from, shape); });
  } else if (bytes >= vector_bytes && 2 * shape.size <= vector_bytes && !has_mask_registers) {
    reverse_wide(to, from, shape);
  } else if (bytes < vector_bytes && to.row_stride == bytes && from.row_stride == bytes &&
             shape.rows * bytes >= vector_bytes) {
    reverse_short_rows(to, from, shape);
  } else {
    copy_strided(to, from, shape);
  }
}

}  // namespace lanewise::LANEWISE_TIER
