#include "support/random.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <utility>

namespace lanewise::test {
namespace {

using Bits64 = std::uint64_t;

/// Draws the bit patterns of one numeric dtype, in the low bytes of a word.
class Patterns {
 public:
  explicit Patterns(ElementType type) : sign_(Bits64{1} << (8 * type.size() - 1)) {
    if (reference::is_float(type.dtype())) {
      const Bits64 normal = Bits64{1} << reference::fraction_bits(type.dtype());
      infinity_ = sign_ - normal;
      const Bits64 one = infinity_ / 2 & infinity_;
      const Bits64 quiet = infinity_ + normal / 2;
      special_ = {0,         0,     1,         normal - 1,    normal,        one,      one + 1,
                  infinity_, quiet, quiet + 5, infinity_ + 1, infinity_ - 1, sign_ - 1};
    } else {
      // The middle ones catch a wide comparison that is built from narrow ones.
      const Bits64 middle = Bits64{1} << (4 * type.size());
      special_ = {0, 1, 2, middle / 2, middle - 1, middle, sign_ - 2, sign_ - 1};
    }
  }

  Bits64 special(Random& random) const { return random.pick(special_) | (random.bits() & sign_); }

  Bits64 number(Random& random) const {
    Bits64 bits = random.bits();
    while (infinity_ != 0 && (bits & (sign_ - 1)) > infinity_) bits = random.bits();
    return bits;
  }

 private:
  Bits64 sign_;
  Bits64 infinity_ = 0;
  std::vector<Bits64> special_;
};

/// Clears the low bits of an integer that has more of them than the reference can tell apart.
Bits64 held_by_number(Bits64 bits, DType dtype) {
  const bool is_signed = dtype == DType::i64 || dtype == DType::time64;
  if (reference::holds_all_integers || (!is_signed && dtype != DType::u64)) return bits;
  const int width = static_cast<int>(std::bit_width(is_signed && bits >> 63 != 0 ? ~bits : bits));
  const int excess = std::max(0, width - std::numeric_limits<reference::Number>::digits);
  return bits >> excess << excess;
}

/// One of the dtype's values, through any of the representations that hold it.
Scalar random_element(DType dtype, Random& random) {
  const reference::Number value = random_array(dtype, {}, Values::mixed, random).number(0);
  // What becomes of a scalar's NaN payload is not promised.
  if (std::isnan(value)) return std::numeric_limits<double>::quiet_NaN();
  const auto real = static_cast<double>(value);
  if (reference::is_float(dtype) || (real == value && random.chance(0.3))) return real;
  if (value >= 0x1p63L || (value >= 0 && random.chance(0.5))) return static_cast<Bits64>(value);
  return static_cast<std::int64_t>(value);
}

}  // namespace

std::uint64_t Random::bits() {
  std::uint64_t z = state_ += 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

std::int64_t Random::between(std::int64_t low, std::int64_t high) {
  return low + static_cast<std::int64_t>(bits() % static_cast<std::uint64_t>(high - low + 1));
}

double Random::unit() { return static_cast<double>(bits() >> 11) * 0x1p-53; }

void Random::fill(std::span<std::byte> bytes) {
  for (std::size_t i = 0; i < bytes.size(); i += 8) {
    const std::uint64_t word = bits();
    std::memcpy(&bytes[i], &word, std::min<std::size_t>(8, bytes.size() - i));
  }
}

std::vector<std::int64_t> Random::permutation(std::int64_t count) {
  std::vector<std::int64_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  for (std::int64_t i = 1; i < count; ++i) std::swap(order[i], order[between(0, i)]);
  return order;
}

Array random_array(ElementType type, const Shape& shape, Values values, Random& random) {
  if (type == DType::boolean) return random_mask(shape, random);
  Array out(type, shape);
  if (type.dtype() == DType::opaque) {
    random.fill(out.bytes);
    return out;
  }
  const Patterns patterns(type);
  const double share = values == Values::special ? 1 : values == Values::mixed ? 0.4 : 0;
  for (std::int64_t i = 0, n = out.size(); i < n; ++i) {
    const Bits64 bits = random.chance(share) ? patterns.special(random) : patterns.number(random);
    const Bits64 held = held_by_number(bits, type.dtype());
    std::memcpy(out.at(i), &held, type.size());
  }
  return out;
}

Array random_integers(DType dtype, const Shape& shape, std::int64_t low, std::int64_t high,
                      Random& random) {
  Array out(dtype, shape);
  for (std::int64_t i = 0, n = out.size(); i < n; ++i) out.set_number(i, random.between(low, high));
  return out;
}

DType random_integer_dtype(std::int64_t low, std::int64_t high, Random& random) {
  while (true) {
    const DType dtype = random.chance(0.3) ? random.pick({DType::i32, DType::i64})
                                           : random.pick(reference::integer_dtypes);
    if (reference::fits(dtype, low) && reference::fits(dtype, high)) return dtype;
  }
}

void vary_set_bytes(Array& flags, Random& random) {
  for (std::byte& byte : flags.bytes) {
    if (byte != std::byte{0}) byte = static_cast<std::byte>(random.between(1, 255));
  }
}

Array random_mask(const Shape& shape, Random& random) {
  Array out(DType::boolean, shape);
  const auto any_density = [&] { return random.pick({0., 0., .02, .2, .5, .5, .8, .98, 1., 1.}); };
  const double change = random.pick({0.0, 0.0, 0.05, 0.01, 0.002});
  double density = any_density();
  for (std::int64_t i = 0, n = out.size(); i < n; ++i) {
    if (random.chance(change)) density = any_density();
    out.set_flag(i, random.chance(density));
  }
  return out;
}

Scalar random_fill(ElementType type, Random& random) {
  if (type.dtype() == DType::opaque) return 0;
  if (reference::is_float(type.dtype()) && random.chance(0.3)) return 1000 * (random.unit() - 0.5);
  return random_element(type.dtype(), random);
}

Scalar random_threshold(DType dtype, Random& random) {
  if (random.chance(0.3)) return random_element(random.pick(reference::numeric_dtypes), random);
  const Scalar element = random_element(dtype, random);
  if (random.chance(0.7)) return element;
  return static_cast<double>(reference::to_number(element)) + random.pick({-1.0, -0.5, 0.5, 1.0});
}

Shape random_shape(int rank, std::int64_t size, Random& random) {
  Shape shape;
  for (int axis = 0; axis < rank; ++axis) shape.push_back(1);
  // The last axis to be drawn may take all the room that the others leave.
  int left = rank;
  for (const auto axis : random.permutation(rank)) {
    const auto even_share = static_cast<std::int64_t>(std::pow(size, 1.0 / left));
    const std::int64_t most = --left == 0 ? size : random.chance(0.5) ? 4 : 2 * even_share;
    const std::int64_t extent = random.between(1, std::min(most, size));
    shape[static_cast<int>(axis)] = extent;
    size /= extent;
  }
  if (rank > 0 && random.chance(0.03)) shape[static_cast<int>(random.between(0, rank - 1))] = 0;
  return shape;
}

}  // namespace lanewise::test
