#include "python/bitmap.hpp"

namespace lanewise::python {
namespace {

void require_words(const Array& memory, const Shape& mask) {
  const View& words = memory.view;
  if (words.dtype() < DType::i8 || words.dtype() > DType::u64) {
    refuse(unnamed, {"has dtype ", memory.element},
           {"integers in native byte order; pack() turns bytes into bits"}, Error::Kind::dtype);
  }
  const int last = words.rank() - 1;
  bool has_the_rows = last >= 0 && words.rank() == mask.size();
  for (int axis = 0; has_the_rows && axis < last; ++axis) {
    has_the_rows = words.shape()[axis] == mask[axis];
  }
  if (last != 0 && !has_the_rows) {
    refuse(unnamed, {"has shape ", words.shape()},
           {"to be flat or to have one row for each row of ", mask});
  }
  if (words.size() > 0 && words.shape()[last] > 1 && words.strides()[last] != words.type().size()) {
    refuse(unnamed, {"has strides ", words.strides()}, {"a contiguous last axis"});
  }
}

}  // namespace

MutableBits Bitmap::locate(const Array& memory) const {
  require_words(memory, shape);
  const MutableView& words = memory.view;
  const int last = words.rank() - 1;

  Strides strides;
  for (int axis = 0; axis < last; ++axis) {
    strides.push_back(words.size() > 0 && shape[axis] > 1 ? words.strides()[axis] * 8 : 0);
  }
  strides.push_back(1);
  const MutableBits bits = last == 0 ? MutableBits(words.data(), shape, offset)
                                     : MutableBits(words.data(), shape, offset, strides);

  const std::int64_t needed = last == 0 ? bits.size() : shape[last];
  const std::int64_t held = words.shape()[last] * words.type().size() * 8;
  if (offset > held - needed) {
    refuse(unnamed, {"holds ", held, last == 0 ? " bits" : " bits a row"},
           {needed, " from offset ", offset});
  }
  if (!is_high_bit_first) return bits;
  // In a wider word, the high bit of the word is not that of its first byte.
  if (words.type().size() > 1) {
    refuse(unnamed, {"has dtype ", memory.element},
           {"bytes for bitorder 'big'; pass a view of it as uint8"}, Error::Kind::dtype);
  }
  return bits.high_bit_first();
}

bool is_bitmap(nb::handle object) {
  static const nb::handle type = nb::type<Bitmap>();
  return object.type().is(type);
}

Shape packed_shape(const Shape& mask) {
  if (mask.empty()) return {1};
  Shape bytes = mask;
  std::int64_t& row = bytes[mask.size() - 1];
  row = row / 8 + (row % 8 != 0 ? 1 : 0);
  return bytes;
}

}  // namespace lanewise::python
