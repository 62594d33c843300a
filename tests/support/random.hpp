#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <span>
#include <vector>

#include "lanewise/operand.hpp"
#include "reference/array.hpp"

namespace lanewise::test {

using reference::Array;

/// SplitMix64. Unlike the standard distributions, it draws the same on every platform.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t bits();
  /// From `low` to `high`, both included.
  std::int64_t between(std::int64_t low, std::int64_t high);
  /// In [0, 1).
  double unit();
  bool chance(double probability) { return unit() < probability; }
  void fill(std::span<std::byte> bytes);
  /// 0 to `count` - 1, in any order.
  std::vector<std::int64_t> permutation(std::int64_t count);

  template <class Range>
  auto pick(const Range& choices) {
    return std::data(choices)[between(0, std::ssize(choices) - 1)];
  }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return pick<std::initializer_list<T>>(choices);
  }

 private:
  std::uint64_t state_;
};

enum class Values {
  /// Any bits but those of a NaN.
  numbers,
  /// Only +-0, subnormals, infinities, NaNs with payloads and integer extremes, so many tie.
  special,
  /// Some of each.
  mixed,
};

/// A bool is always 0 or 1.
Array random_array(ElementType type, const Shape& shape, Values values, Random& random);

/// Whole numbers from `low` to `high`, both included.
Array random_integers(DType dtype, const Shape& shape, std::int64_t low, std::int64_t high,
                      Random& random);

/// An integer dtype that holds both.
DType random_integer_dtype(std::int64_t low, std::int64_t high, Random& random);

/// Gives each set byte any non-zero value.
void vary_set_bytes(Array& flags, Random& random);

/// An array of bool: empty, full, of some density in between, or made of long runs.
Array random_mask(const Shape& shape, Random& random);

/// A legal fill for the type.
Scalar random_fill(ElementType type, Random& random);

/// Any scalar: often a value of the dtype, else one between or beyond its values.
Scalar random_threshold(DType dtype, Random& random);

/// A shape of up to about `size` elements, at times with one long axis, at times empty.
Shape random_shape(int rank, std::int64_t size, Random& random);

}  // namespace lanewise::test
