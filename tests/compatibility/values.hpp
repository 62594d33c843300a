#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <lanewise/lanewise.hpp>
#include <lanewise/nn.hpp>
#include <vector>

#include "../consumers/expect.h"

namespace lw = lanewise;

inline const lw::Execution one_thread{.max_threads = 1};

inline lw::Tensor floats(const lw::Shape& shape, std::initializer_list<float> values) {
  return lw::Tensor::of<float>(shape, values);
}

inline bool near(double a, double b) { return a == b || std::abs(a - b) < 1e-5; }

/// Whether an array of any number type has these elements.
inline bool holds(const lw::View& array, std::initializer_list<double> wanted) {
  return std::ranges::equal(lw::Tensor::copy_of(array).to_vector<double>(), wanted, near);
}
