#pragma once

// float_types.hpp has the contracts. This tier converts halves in its own convert.cpp.

#include "float_types.hpp"

namespace lanewise::scalar {

template <class T>
Vec<T> at_least(Vec<T> x, Vec<T> floor) {
  for (int i = 0; i < lanes<T>; ++i) {
    x.data[i] = floor.data[i] > x.data[i] ? floor.data[i] : x.data[i];
  }
  return x;
}

}  // namespace lanewise::scalar
