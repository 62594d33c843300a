#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "lanewise/operand.hpp"
#include "lanewise/view.hpp"
#include "reference/number.hpp"

namespace lanewise::reference {

/// The product of the extents of axes [first, last).
std::int64_t product(const Shape& shape, int first = 0, int last = max_rank);

/// A dense row-major array that owns its elements. A mask is an array of bool or u8.
struct Array {
  /// All zero bytes.
  Array(ElementType element_type, const Shape& extents);

  std::int64_t size() const { return product(shape); }
  View view() const { return {bytes.data(), type, shape}; }
  MutableView mutable_view() { return {bytes.data(), type, shape}; }

  // Elements, by flat position.
  const std::byte* at(std::int64_t i) const { return bytes.data() + i * type.size(); }
  std::byte* at(std::int64_t i) { return bytes.data() + i * type.size(); }
  bool is_set(std::int64_t i) const { return *at(i) != std::byte{0}; }
  Number number(std::int64_t i) const { return decode(type.dtype(), at(i)); }
  void set_number(std::int64_t i, Number value) { encode(type.dtype(), value, at(i)); }
  void set_flag(std::int64_t i, bool flag) { *at(i) = std::byte{flag}; }
  void copy(std::int64_t i, const Array& from, std::int64_t j) {
    std::memcpy(at(i), from.at(j), type.size());
  }

  /// Bit for bit.
  friend bool operator==(const Array& a, const Array& b);

  ElementType type;
  Shape shape;
  std::vector<std::byte> bytes;
};

/// How far each element lies from the first, in logical order and in the strides' unit.
std::vector<std::int64_t> offsets(const Shape& shape, const Strides& strides);

Array load(const View& view);
void store(const Array& values, const MutableView& view);

/// Bits as an array of bool. `offset` and `strides` are in bits.
Array load_bits(const void* data, const Shape& shape, std::int64_t offset, const Strides& strides,
                bool high_bit_first = false);
void store_bits(const Array& mask, void* data, std::int64_t offset, const Strides& strides,
                bool high_bit_first = false);

/// A scalar that `fits` the type, as an array of rank 0.
Array from_scalar(ElementType type, const Scalar& scalar);

/// As `numpy.broadcast_to`.
Array broadcast(const Array& x, const Shape& shape);

/// The first `count` entries along `axis`.
Array front(const Array& x, int axis, std::int64_t count);

}  // namespace lanewise::reference
