#pragma once

// The arguments of the kernels that gather, and of those for values of variable length. Indices and
// offsets may be the caller's memory, which another thread can change. So these kernels stay inside
// their buffers whatever they read there.

#include "kernels/arguments.hpp"
#include "platform/compiler.hpp"

namespace lanewise::detail {

/// A run of unsigned integers of 4 or 8 bytes. One that is not below `limit` reads as `limit - 1`.
struct IndexSource {
  Source run;
  Index size;
  Index limit;

  IndexSource from(Index i) const { return {{run.at(i), run.stride}, size, limit}; }
};

/// Values of variable length. The `offsets` are signed, and point into the `size` of `bytes`.
struct RaggedSource {
  const std::byte* offsets;
  Index offset_size;  // 4 or 8
  const std::byte* bytes;
  Index size;

  Index offset(Index i) const { return read_integer(offsets + i * offset_size, offset_size); }
  RaggedSource from(Index i) const { return {offsets + i * offset_size, offset_size, bytes, size}; }
};

/// What a pass over offsets finds.
struct ValueLengths {
  /// Of the values that are selected. It stops at `INT64_MAX`.
  Index total = 0;
  /// The bits that any length has, so that none is greater, and those that every length has.
  Index in_any = 0;
  Index in_all = -1;

  /// False if an offset is negative, past the bytes, or below the one before it.
  bool are_valid() const { return in_any >= 0; }
  /// Whether all have one length, which is the size of a lane.
  bool are_lanes() const { return in_any == in_all && in_any > 0 && is_lane_size(in_any); }

  void operator+=(ValueLengths other) {
    if (add_overflows(total, other.total, total)) total = INT64_MAX;
    in_any |= other.in_any;
    in_all &= other.in_all;
  }
};

/// Where values are appended. A kernel moves this past what it adds, and may write anything in the
/// room that is left.
struct RaggedSink {
  /// Gets the offset at which each value ends, of the source's width.
  std::byte* ends;
  Index ends_room;
  std::byte* bytes;
  Index bytes_room;
  /// The offset that `bytes` has in the whole output.
  Index position;

  void advance(Index values, Index offset_size, Index length) {
    *this = {ends + values * offset_size, ends_room - values, bytes + length, bytes_room - length,
             position + length};
  }
};

}  // namespace lanewise::detail
