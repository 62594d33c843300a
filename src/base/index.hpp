#pragma once

#include <cstdint>

namespace lanewise::detail {

using Index = std::int64_t;

inline constexpr Index cache_line = 64;

/// `std::clamp` by value, which compiles to conditional moves where that one may branch.
constexpr Index clamped(Index value, Index low, Index high) {
  const Index raised = value < low ? low : value;
  return raised > high ? high : raised;
}

}  // namespace lanewise::detail
