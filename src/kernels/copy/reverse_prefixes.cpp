#include "kernels/copy/patches.hpp"

namespace lanewise::LANEWISE_TIER {
namespace {

/// For a row of at least a vector. Its parts are counted in bytes.
template <class U>
void reverse_prefix(std::byte* to, const std::byte* from, Index prefix, Index bytes) {
  // Both loops keep to the row's own grid of vectors. Overlapping vectors mend the seam and the
  // end.
  const Index seam = prefix - prefix % vector_bytes;
  const Index last = bytes - vector_bytes;
  const auto reverse_at = [&](Index at) {
    store(to + at, reversed(load<U>(from + prefix - vector_bytes - at)));
  };
  store(to + last, load<U>(from + last));
#pragma GCC unroll 2
  for (Index at = 0; at < seam; at += vector_bytes) reverse_at(at);
#pragma GCC unroll 2
  for (Index at = seam; at < last; at += vector_bytes) store(to + at, load<U>(from + at));
  if (seam != 0) return reverse_at(prefix - vector_bytes);
#pragma GCC unroll 1
  for (Index at = 0; at < prefix; at += sizeof(U)) {
    store_scalar(to + at, load_scalar<U>(from + prefix - sizeof(U) - at));
  }
}

}  // namespace

[[gnu::flatten]] void generic::reverse_prefixes(Patch to, Patch from, PatchShape shape,
                                                Source lengths, Index length_size) {
  const auto length_of = [&](Index row) {
    return read_checked(lengths.at(row), length_size, shape.columns);
  };
  const Index size = shape.size;
  const Index bytes = shape.columns * size;
  if (is_lane_size(size) && to.stride == size && from.stride == size && bytes >= vector_bytes) {
    return with_lane_type(size, [&]<class U>(U) {
      for (Index row = 0; row < shape.rows; ++row) {
        reverse_prefix<U>(to.at(row, 0), from.at(row, 0), length_of(row) * size, bytes);
      }
    });
  }
  for (Index row = 0; row < shape.rows; ++row) {
    const Index length = length_of(row);
    if (length > 0) {
      tuned.copy({to.at(row, 0), to.stride, 0}, {from.at(row, length - 1), -from.stride, 0},
                 {1, length, size});
    }
    if (length == shape.columns) continue;
    tuned.copy({to.at(row, length), to.stride, 0}, {from.at(row, length), from.stride, 0},
               {1, shape.columns - length, size});
  }
}

}  // namespace lanewise::LANEWISE_TIER
