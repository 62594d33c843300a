#pragma once

// What both reversals share: two arrays of one shape, walked together.

#include <functional>

#include "base/check.hpp"
#include "walk/ports.hpp"

namespace lanewise::detail {

/// Makes an inner run that is short and contiguous in every array, such as a pixel, one element.
/// Returns the size of an element.
template <std::size_t N>
Index merge_stretch(Runs<N>& runs, Index size) {
  const auto [extent, strides] = runs.inner();
  const bool contiguous = std::count(strides.begin(), strides.end(), size) == N;
  if (!contiguous || extent * size > max_tiled_size) return size;
  runs.group(extent);
  return extent * size;
}

/// Both sides folded together, in the order of the first one's memory.
struct FoldedPair {
  FoldedPair(const Strides& to, const Strides& from, const Shape& shape, Index element_size)
      : runs(fold(to, from, shape, element_size)), size(merge_stretch(runs, element_size)) {}

  static Runs<2> fold(const Strides& to, const Strides& from, const Shape& shape, Index size) {
    if (std::is_sorted(to.begin(), to.end(), std::greater()) && (to.empty() || to.end()[-1] > 0)) {
      return {shape, {&to, &from}, size};
    }
    const AxisOrder order = widest_stride_first(to);
    const Strides first = permuted(to, order);
    const Strides second = permuted(from, order);
    return {permuted(shape, order), {&first, &second}, size};
  }

  Runs<2> runs;
  Index size;
};

/// Returns whether the call is in place.
[[gnu::always_inline]] inline bool check_like_input(const Check& check, const Arg& x,
                                                    const Arg& out) {
  check.same_type(out, x);
  check.same_shape(out, x);
  check.writable(out);
  return check.apart_or_same(out, x);
}

}  // namespace lanewise::detail
