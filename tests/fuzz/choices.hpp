#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <span>

#include "lanewise/lanewise.h"
#include "support/random.hpp"

namespace lanewise::fuzz {

using reference::Array;

/// Thrown for a case that is too large to check.
struct Discard {};

/// The most that one array may span.
inline constexpr std::int64_t most_bytes = 200000;

/// Reads the fuzzer's bytes as the decisions that make up one call. Left alone they make a legal
/// call, and now and then one of them goes astray.
class Choices {
 public:
  explicit Choices(std::span<const std::uint8_t> bytes);

  /// From `low` to `high`, both included.
  std::int64_t between(std::int64_t low, std::int64_t high);
  bool one_in(int n) { return between(1, n) == n; }

  template <class Range>
  auto pick(const Range& items) {
    return std::data(items)[between(0, std::ssize(items) - 1)];
  }
  template <class T>
  T pick(std::initializer_list<T> items) {
    return pick<std::initializer_list<T>>(items);
  }

  /// Seldom true. The caller then does something that may be illegal, for the model to judge.
  bool slip();
  /// Seldom true. The caller then does something that must be refused.
  bool blunder();
  bool slipped() const { return slipped_; }
  bool blundered() const { return blundered_; }

  /// For the contents of arrays, which would take too many bytes.
  test::Random& random() { return random_; }

  ElementType numeric_type();
  ElementType ordered_type() { return one_in(14) ? DType::time64 : numeric_type(); }
  ElementType any_type();
  /// An integer dtype that holds both.
  DType index_type(std::int64_t low, std::int64_t high) {
    return test::random_integer_dtype(low, high, random_);
  }
  Shape shape(int min_rank = 0);
  /// `shape`, or a smaller one that broadcasts to it.
  Shape broadcastable(const Shape& shape);
  /// The same, aligned from axis 0.
  Shape leading(const Shape& shape);
  /// `axis`, or the same one counted from the end.
  std::int64_t axis(int axis, int rank);
  /// Near `0` to `limit`, or at an end of the range of i32 or i64.
  std::int64_t position(std::int64_t limit);
  std::int32_t enumerator(std::int32_t last);

  Array values(ElementType type, const Shape& shape);
  Array integers(DType dtype, const Shape& shape, std::int64_t low, std::int64_t high);
  Array flags(const Shape& shape);

 private:
  std::span<const std::uint8_t> bytes_;
  test::Random random_{0};
  bool slipped_ = false;
  bool blundered_ = false;
};

/// `shape`, unless an array of it would be too large.
const Shape& affordable(const Shape& shape);

/// Axes [first, last) of `shape`.
Shape part(const Shape& shape, int first, int last = max_rank);

/// `shape` with one axis of the given extent in place of axes [first, last).
Shape merged(const Shape& shape, int first, int last, std::int64_t extent);

}  // namespace lanewise::fuzz
