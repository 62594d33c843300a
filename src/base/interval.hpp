#pragma once

#include <cstdint>

namespace lanewise::detail {

/// Every comparison with a scalar, as a test of an integer key: `key - low <= span`, in unsigned
/// arithmetic of the element's width. An integer is its own key. A float's key is its bits with a
/// negative one's magnitude inverted, which puts numbers in order, and NaNs beyond both infinities.
struct Interval {
  std::uint64_t low;
  std::uint64_t span;
  bool inverted;
};

}  // namespace lanewise::detail
