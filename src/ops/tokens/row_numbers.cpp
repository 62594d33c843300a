#include "ops/tokens/row_numbers.hpp"

namespace lanewise::detail {

RowNumbers::RowNumbers(const Check& check, const Arg& array, const Shape& rows, Kind kind)
    : array_(&array.array) {
  const DType dtype = array->type.dtype();
  if (kind == Kind::integers) check.integer(array);
  if (!is_integer_dtype(dtype) && !is_float_dtype(dtype)) {
    check.fail_dtype(array, {"an integer or float dtype"});
  }
  const Strides strides = strides_along_rows(check, array, rows);
  runs_ = Runs<1>(rows, {&strides}, 0);
}

RowNumbers::RowNumbers(const Check& check, Name name, const Operand& given, const Shape& rows,
                       Kind kind, std::initializer_list<const Arg*> outputs) {
  const View* const view = Access::view(given);
  if (view == nullptr) {
    scalar_ = as_double(Access::scalar(given));
    if (kind == Kind::integers && scalar_ != std::floor(scalar_)) {
      check.fail_value(name, scalar_, {"to be an integer"});
    }
    return;
  }
  const Arg array(name, *view);
  *this = RowNumbers(check, array, rows, kind);
  for (const Arg* out : outputs) {
    if (out != nullptr) check.apart(*out, array);
  }
}

double RowNumbers::read(Index row) const {
  const std::byte* const element = array_->data + Cursor<1>(runs_, row).offsets()[0];
  const DType dtype = array_->type.dtype();
  return is_float_dtype(dtype) ? read_float(element, dtype)
                               : static_cast<double>(read_saturated(element, dtype));
}

}  // namespace lanewise::detail
