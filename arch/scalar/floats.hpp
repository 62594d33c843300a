#pragma once

// float_types.hpp has the contracts.

#include "float_types.hpp"
#include "lanewise/dtype.hpp"

namespace lanewise::scalar {

inline Vec<float> load_f16(const std::byte* from) {
  Vec<float> vector;
  for (int i = 0; i < lanes<float>; ++i) {
    vector.data[i] = static_cast<float>(load_scalar<float16>(from + 2 * i));
  }
  return vector;
}

inline void store_f16(std::byte* to, Vec<float> vector) {
  for (int i = 0; i < lanes<float>; ++i) store_scalar(to + 2 * i, float16::from(vector.data[i]));
}

inline Vec<u32> load_u16(const std::byte* from) {
  Vec<u32> vector;
  for (int i = 0; i < lanes<u32>; ++i) vector.data[i] = load_scalar<u16>(from + 2 * i);
  return vector;
}

inline void store_u16(std::byte* to, Vec<u32> vector) {
  for (int i = 0; i < lanes<u32>; ++i) store_scalar(to + 2 * i, static_cast<u16>(vector.data[i]));
}

template <class T>
Vec<T> at_least(Vec<T> x, Vec<T> floor) {
  for (int i = 0; i < lanes<T>; ++i) {
    x.data[i] = floor.data[i] > x.data[i] ? floor.data[i] : x.data[i];
  }
  return x;
}

}  // namespace lanewise::scalar
