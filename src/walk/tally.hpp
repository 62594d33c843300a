#pragma once

// Counting passes.

#include <array>
#include <optional>

#include "walk/ports.hpp"

namespace lanewise::detail {

/// A count for each chunk, as prefix sums, so that each chunk knows where its share starts.
class PrefixCounts {
 public:
  /// `count(begin, end)` counts in one chunk.
  PrefixCounts(const Chunks& chunks, auto count) : chunks_(chunks.count()) {
    std::fill_n(before_.begin(), chunks_ + 1, 0);
    chunks.run_numbered(
        [&](int chunk, Index begin, Index end) { before_[chunk + 1] = count(begin, end); });
    for (int chunk = 0; chunk < chunks_; ++chunk) before_[chunk + 1] += before_[chunk];
  }

  Index before(int chunk) const { return before_[chunk]; }
  Index within(int chunk) const { return before_[chunk + 1] - before_[chunk]; }
  Index total() const { return before_[chunks_]; }

 private:
  int chunks_;
  std::array<Index, Chunks::max_count + 1> before_;
};

/// The set entries of a mask from `begin` to `end`.
Index count_set(const FoldedArray& mask, Index begin, Index end);

/// The set entries of a whole mask.
Index count_set(const Geometry& mask, const Execution& execution);

/// The elements from `begin` to `end` that lie in the interval.
Index count_within(const FoldedArray& x, DType dtype, Interval interval, Index begin, Index end);

struct Outlier {
  Index position;
  Index value;
};

/// The first element of a u8, i32 or i64 array that is not from 0 to `highest`.
std::optional<Outlier> first_outlier(const Geometry& array, Index highest,
                                     const Execution& execution);

/// An element of a u8, i32 or i64 array.
inline Index read_integer(const std::byte* element, Index size) {
  const auto read = [&]<class Int>(Int value) {
    std::memcpy(&value, element, sizeof value);
    return Index{value};
  };
  return size == 8 ? read(std::int64_t{}) : size == 4 ? read(std::int32_t{}) : read(std::uint8_t{});
}

}  // namespace lanewise::detail
