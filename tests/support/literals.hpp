#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "lanewise/view.hpp"
#include "reference/array.hpp"

// For tests that spell their values out.

namespace lanewise::test {

using Bytes = std::vector<std::uint8_t>;
using Ints = std::vector<std::int32_t>;
using Longs = std::vector<std::int64_t>;
using Floats = std::vector<float>;

inline constexpr float quiet_nan = std::numeric_limits<float>::quiet_NaN();
inline constexpr float infinity = std::numeric_limits<float>::infinity();

/// Unlike `==`, it tells -0 from +0 and takes a NaN for itself.
inline bool same_bits(const View& a, const View& b) {
  return reference::load(a) == reference::load(b);
}

/// `pattern`, `times` times over: long enough to reach a kernel's vector body.
template <class T>
std::vector<T> repeated(const std::vector<T>& pattern, std::size_t times) {
  std::vector<T> out;
  for (std::size_t i = 0; i < times; ++i) out.insert(out.end(), pattern.begin(), pattern.end());
  return out;
}

}  // namespace lanewise::test
