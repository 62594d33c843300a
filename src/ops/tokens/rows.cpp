#include "ops/tokens/rows.hpp"

#include "walk/checked_values.hpp"

namespace lanewise::detail {
namespace {

RandomAccessMask entries_of(const Check& check, const std::optional<Mask>& mask, const Arg& x,
                            std::initializer_list<const Arg*> outputs, const Execution& execution) {
  if (!mask) return {nullptr, x->shape};
  const Arg entries("mask", *mask);
  check.broadcasts(entries, x);
  for (const Arg* out : outputs) {
    if (out != nullptr) check.apart(*out, entries);
  }
  check_entries(check, entries, execution);
  // A `RandomAccessMask` aligns from axis 0, so it gets one that has every axis.
  Geometry spread = entries.array;
  spread.strides = broadcast_strides(spread, x->shape, x->shape.size() - spread.shape.size());
  spread.shape = x->shape;
  return {&spread, x->shape};
}

}  // namespace

RowLayout::RowLayout(const Check& check, const Arg& array) {
  if (array->shape.empty()) check.fail_shape(array, {"rank 1 or more"});
  shape = shape_of_rows(array->shape);
  for (const Index extent : shape) count *= extent;
  columns = array->shape[shape.size()];
}

void RowLayout::check_one_each(const Check& check, const Arg& out) const {
  if (out->shape != shape) check.fail_shape(out, {"an element for each row, ", shape});
  check.writable(out);
}

void check_positions_dtype(const Check& check, const Arg& out) {
  if (out->type != DType::i64) check.fail_dtype(out, {ElementType(DType::i64)});
}

EntryMask::EntryMask(const Check& check, const std::optional<Mask>& mask, const Arg& x,
                     std::initializer_list<const Arg*> outputs, const Execution& execution)
    : is_given_(mask), entries_(entries_of(check, mask, x, outputs, execution)) {}

RepeatedFloat::RepeatedFloat(float value, DType dtype)
    : size_(ElementType(dtype).size()), is_zero_(value == 0) {
  std::array<std::byte, sizeof(double)> element;
  convert_floats(reinterpret_cast<const std::byte*>(&value), DType::f32, 1, element.data(), dtype);
  repeated(element.data(), size_, copies_.data());
}

void RepeatedFloat::fill(Sink out, Index n) const {
  if (is_zero_ && out.stride == size_) return void(std::memset(out.data, 0, n * size_));
  kernels().copy({out.data, out.stride, 0}, {const_cast<std::byte*>(copies_.data()), 0, 0},
                 {1, n, size_});
}

}  // namespace lanewise::detail
