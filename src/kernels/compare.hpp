#pragma once

#include "kernels/table.hpp"

namespace lanewise::detail {

/// Every comparison with a scalar, as a test of an integer key: `key - low <= span`, in unsigned
/// arithmetic of the element's width. An integer is its own key. A float's key is its bits with a
/// negative one's magnitude inverted, which puts numbers in order, and NaNs beyond both infinities.
struct Interval {
  std::uint64_t low;
  std::uint64_t span;
  bool inverted;
};

struct CompareKernels {
  using Arrays = void(Source a, Source b, bool inverted, Index n, MaskSink out);
  using Within = void(Source x, Interval interval, Index n, MaskSink out);
  using CountWithin = Index(Source x, Interval interval, Index n);

  struct OfDType {
    Arrays* less;
    Arrays* less_equal;
    Arrays* equal;
    Within* within;
    CountWithin* count_within;
  };

  ByDType<OfDType> of;
};

}  // namespace lanewise::detail
