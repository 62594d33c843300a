#pragma once

#include "arrow/field.hpp"
#include "base/index.hpp"

namespace lanewise::detail {

/// A view, as four i32. A value of up to 12 bytes lies in the last three.
struct BinaryView {
  static constexpr Index most_inlined = 12;

  std::int32_t length;
  std::int32_t prefix;
  std::uint32_t buffer;
  std::int32_t offset;
};

inline BinaryView view_at(const std::byte* views, Index i) {
  BinaryView view;
  std::memcpy(&view, views + i * sizeof view, sizeof view);
  return view;
}

// The data of an array of views follows its first two buffers. The last buffer has the sizes.

inline Index data_count(const ArrowArray& views) { return views.n_buffers - 3; }

inline Index data_size(const ArrowArray& views, Index i) {
  return read_integer(buffer_of(views, views.n_buffers - 1) + i * sizeof(Index), sizeof(Index));
}

inline bool have_same_data(const ArrowArray& a, const ArrowArray& b) {
  bool same = a.n_buffers == b.n_buffers;
  for (Index i = 0; same && i < data_count(a); ++i)
    same = a.buffers[2 + i] == b.buffers[2 + i] && data_size(a, i) == data_size(b, i);
  return same;
}

}  // namespace lanewise::detail
