#include "fuzz/choices.hpp"

#include <algorithm>

namespace lanewise::fuzz {
namespace {

Shape with_ones(Choices& choices, Shape shape) {
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (choices.one_in(3)) shape[axis] = 1;
  }
  return shape;
}

}  // namespace

Choices::Choices(std::span<const std::uint8_t> bytes) : bytes_(bytes) {
  random_ = test::Random(between(0, 0xffffff));
}

std::int64_t Choices::between(std::int64_t low, std::int64_t high) {
  // Past the last byte the choices are random, so that a short input is a whole call too.
  if (bytes_.empty()) return random_.between(low, high);
  std::int64_t drawn = 0;
  for (std::int64_t rest = high - low; rest > 0 && !bytes_.empty(); rest >>= 8) {
    drawn = drawn << 8 | bytes_.front();
    bytes_ = bytes_.subspan(1);
  }
  return low + drawn % (high - low + 1);
}

// The bytes that go astray are none that libFuzzer favours.

bool Choices::slip() {
  const bool now = between(0, 127) == 77;
  slipped_ |= now;
  return now;
}

bool Choices::blunder() {
  const bool now = between(0, 255) == 177;
  blundered_ |= now;
  return now;
}

ElementType Choices::numeric_type() {
  return slip() ? opaque(4) : ElementType(pick(reference::numeric_dtypes));
}

ElementType Choices::any_type() {
  if (!one_in(4)) return pick(reference::numeric_dtypes);
  return opaque(between(1, one_in(8) ? 200 : 17));
}

Shape Choices::shape(int min_rank) {
  const auto rank = between(min_rank, one_in(4) ? max_rank : std::max(min_rank, 3));
  std::int64_t budget = one_in(64) ? 20000 : one_in(4) ? 1200 : 300;
  Shape extents;
  for (int axis = 0; axis < rank; ++axis) {
    const std::int64_t longest = one_in(2) ? budget : std::min<std::int64_t>(budget, 5);
    extents.push_back(between(1, longest));
    budget /= extents[axis];
  }
  if (rank == 0) return extents;
  const auto any_axis = [&] { return static_cast<int>(between(0, rank - 1)); };
  std::swap(extents[0], extents[any_axis()]);
  if (one_in(24)) {
    // Walking the other axes of an empty array would never end.
    if (one_in(4)) extents[any_axis()] = std::int64_t{1} << 36;
    extents[any_axis()] = 0;
  }
  return extents;
}

Shape Choices::broadcastable(const Shape& shape) {
  if (!one_in(3)) return shape;
  return with_ones(*this, part(shape, static_cast<int>(between(0, shape.size()))));
}

Shape Choices::leading(const Shape& shape) {
  const Shape front = part(shape, 0, static_cast<int>(between(0, shape.size())));
  return one_in(3) ? with_ones(*this, front) : front;
}

std::int64_t Choices::axis(int axis, int rank) {
  if (slip()) return position(rank);
  return one_in(3) && axis < rank ? axis - rank : axis;
}

std::int64_t Choices::position(std::int64_t limit) {
  if (!one_in(8)) return between(-3, limit + 3);
  return pick<std::int64_t>(
      {INT64_MIN, INT64_MIN + 1, INT32_MIN, INT32_MAX, 1LL << 32, INT64_MAX - 1, INT64_MAX});
}

std::int32_t Choices::enumerator(std::int32_t last) {
  if (blunder()) return pick({-1, last + 1, 256, INT32_MIN});
  return static_cast<std::int32_t>(between(0, last));
}

Array Choices::values(ElementType type, const Shape& shape) {
  using enum test::Values;
  if (reference::product(affordable(shape)) * type.size() > most_bytes) throw Discard{};
  return test::random_array(type, shape, pick({numbers, special, mixed}), random_);
}

Array Choices::integers(DType dtype, const Shape& shape, std::int64_t low, std::int64_t high) {
  Array result = test::random_integers(dtype, affordable(shape), low, high, random_);
  if (result.size() > 0 && slip()) {
    const auto stray = pick<std::int64_t>({low - 1, high + 1, position(high)});
    if (reference::fits(dtype, stray)) result.set_number(between(0, result.size() - 1), stray);
  }
  return result;
}

Array Choices::flags(const Shape& shape) { return test::random_mask(affordable(shape), random_); }

const Shape& affordable(const Shape& shape) {
  double size = 1;
  for (const auto extent : shape) size *= static_cast<double>(extent);
  if (size > 3e4) throw Discard{};
  return shape;
}

Shape part(const Shape& shape, int first, int last) {
  return std::span(shape.begin() + first, shape.begin() + std::min(last, shape.size()));
}

Shape merged(const Shape& shape, int first, int last, std::int64_t extent) {
  Shape result = part(shape, 0, first);
  result.push_back(extent);
  for (const auto rest : part(shape, last)) result.push_back(rest);
  return result;
}

}  // namespace lanewise::fuzz
