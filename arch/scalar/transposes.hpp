#pragma once

// transpose_types.hpp has the contracts.

#include "transpose_types.hpp"

namespace lanewise::scalar {

template <Index Size>
Vectors<2> zip(Vec<u8> a, Vec<u8> b) {
  std::array<std::array<u8, vector_bytes>, 2> zipped;
  unroll<vector_bytes / Size>([&](Index k) {
    auto* const pair = reinterpret_cast<u8*>(&zipped) + 2 * k * Size;
    std::memcpy(pair, &a.data[k * Size], Size);
    std::memcpy(pair + Size, &b.data[k * Size], Size);
  });
  return {zipped[0], zipped[1]};
}

}  // namespace lanewise::scalar
