#include "reference/array.hpp"

#include <algorithm>
#include <stdexcept>

namespace lanewise::reference {
namespace {

/// The strides of `x` in elements, with 0 along an axis that is missing or has extent 1.
Strides broadcast_strides(const Array& x, int rank) {
  Strides strides;
  for (int axis = x.shape.size() - rank; axis < x.shape.size(); ++axis) {
    strides.push_back(axis < 0 || x.shape[axis] == 1 ? 0 : product(x.shape, axis + 1));
  }
  return strides;
}

/// Reads `x` as an array of the given shape, repeating along axes of extent 1.
Array gather(const Array& x, const Shape& shape) {
  if (x.shape == shape) return x;
  Array out(x.type, shape);
  std::int64_t i = 0;
  for (const auto j : offsets(shape, broadcast_strides(x, shape.size()))) out.copy(i++, x, j);
  return out;
}

}  // namespace

std::int64_t product(const Shape& shape, int first, int last) {
  std::int64_t result = 1;
  for (int axis = first; axis < std::min(last, shape.size()); ++axis) result *= shape[axis];
  return result;
}

Array::Array(ElementType element_type, const Shape& extents)
    : type(element_type), shape(extents), bytes(product(extents) * element_type.size()) {}

bool operator==(const Array& a, const Array& b) {
  return a.type == b.type && a.shape == b.shape && a.bytes == b.bytes;
}

std::vector<std::int64_t> offsets(const Shape& shape, const Strides& strides) {
  std::vector<std::int64_t> result(product(shape));
  if (result.empty()) return result;
  // Each axis repeats the offsets of the axes inside it, one stride further each time.
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    const std::int64_t inner = product(shape, axis + 1);
    for (std::int64_t i = inner; i < inner * shape[axis]; ++i) {
      result[i] = result[i - inner] + strides[axis];
    }
  }
  return result;
}

Array load(const View& view) {
  Array out(view.type(), view.shape());
  const auto* data = static_cast<const std::byte*>(view.data());
  std::int64_t i = 0;
  for (const auto offset : offsets(view.shape(), view.strides())) {
    std::memcpy(out.at(i++), data + offset, out.type.size());
  }
  return out;
}

void store(const Array& values, const MutableView& view) {
  auto* data = static_cast<std::byte*>(view.data());
  std::int64_t i = 0;
  for (const auto offset : offsets(view.shape(), view.strides())) {
    std::memcpy(data + offset, values.at(i++), values.type.size());
  }
}

Array load_bits(const void* data, const Shape& shape, std::int64_t offset, const Strides& strides,
                bool high_bit_first) {
  Array out(DType::boolean, shape);
  std::int64_t i = 0;
  for (const auto step : offsets(shape, strides)) {
    const std::int64_t bit = (offset + step) ^ (high_bit_first ? 7 : 0);
    out.set_flag(i++, static_cast<const std::uint8_t*>(data)[bit >> 3] >> (bit & 7) & 1);
  }
  return out;
}

void store_bits(const Array& mask, void* data, std::int64_t offset, const Strides& strides,
                bool high_bit_first) {
  std::int64_t i = 0;
  for (const auto step : offsets(mask.shape, strides)) {
    const std::int64_t bit = (offset + step) ^ (high_bit_first ? 7 : 0);
    std::uint8_t& byte = static_cast<std::uint8_t*>(data)[bit >> 3];
    byte &= ~(1 << (bit & 7));
    byte |= int{mask.is_set(i++)} << (bit & 7);
  }
}

Array from_scalar(ElementType type, const Scalar& scalar) {
  if (!fits(type.dtype(), to_number(scalar))) throw std::logic_error("the scalar does not fit");
  Array out(type, {});
  if (type.dtype() != DType::opaque) out.set_number(0, to_number(scalar));
  return out;
}

Array broadcast(const Array& x, const Shape& shape) { return gather(x, shape); }

Array front(const Array& x, int axis, std::int64_t count) {
  Shape shape = x.shape;
  shape[axis] = count;
  return gather(x, shape);
}

}  // namespace lanewise::reference
