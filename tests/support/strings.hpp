#pragma once

#include "reference/take.hpp"
#include "support/random.hpp"

namespace lanewise::test {

/// `n` values of `shortest` to `longest` bytes. At times they start past the first byte.
inline reference::Strings random_strings(DType offset_type, std::int64_t n, std::int64_t shortest,
                                         std::int64_t longest, Random& random) {
  Array offsets(offset_type, {n + 1});
  std::int64_t end = random.pick({0, 0, 5});
  for (std::int64_t i = 0; i <= n; ++i) {
    if (i > 0) end += random.between(shortest, longest);
    offsets.set_number(i, end);
  }
  return {offsets, random_array(DType::u8, {end}, Values::numbers, random)};
}

/// With lengths on either side of each border between the kernels' methods.
inline reference::Strings random_strings(DType offset_type, std::int64_t n, Random& random) {
  const std::int64_t longest = random.pick({0, 1, 2, 4, 8, 15, 16, 17, 31, 32, 33, 64, 65, 150});
  return random_strings(offset_type, n, random.chance(0.3) ? longest : 0, longest, random);
}

}  // namespace lanewise::test
