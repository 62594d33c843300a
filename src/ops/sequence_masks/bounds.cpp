#include "ops/sequence_masks/bounds.hpp"

namespace lanewise::detail {
namespace {

Index exact_integer(const Check& check, Name name, const Scalar& scalar) {
  if (const auto* value = std::get_if<Index>(&scalar.value())) return *value;
  return static_cast<Index>(encode(check, name, scalar, DType::i64));
}

/// `offset`, `starts` or `lengths` of `band_mask`, and how it moves along the axes of the rows.
class Bound {
 public:
  Bound(const Check& check, Name name, const Operand* bound, const Shape& rows, const Arg& out) {
    if (bound == nullptr) return;
    const View* const view = Access::view(*bound);
    if (view == nullptr) {
      values_ = {.constant = exact_integer(check, name, Access::scalar(*bound))};
      return;
    }
    const Arg array(name, *view);
    values_ = integers_per_row(check, array, out);
    strides_ = strides_along_rows(check, array, rows);
  }

  const PerRow& values() const { return values_; }
  const Strides* strides() const { return strides_ ? &*strides_ : &Band::still; }

 private:
  PerRow values_;
  std::optional<Strides> strides_;
};

void check_reach(const Check& check, Name name, std::optional<Index> reach) {
  if (reach && *reach < 0) {
    check.fail_value(name, *reach, {"to be 0 or more, or absent for no bound"});
  }
}

}  // namespace

PerRow integers_per_row(const Check& check, const Arg& array, const Arg& out) {
  check.integer(array);
  check.apart(out, array);
  return {.array = &array.array};
}

Strides strides_along_rows(const Check& check, const Arg& array, const Shape& rows) {
  bool fits = array->shape.size() <= rows.size();
  for (int i = 0; fits && i < array->shape.size(); ++i) {
    fits = array->shape[i] == 1 || array->shape[i] == rows[i];
  }
  if (!fits) check.fail_shape(array, {"to broadcast to ", rows, ", aligned from axis 0"});
  return broadcast_strides(array.array, rows, 0);
}

Band band_of(const Check& check, const BandBounds& bounds, const Arg& out) {
  check_reach(check, "left", bounds.left);
  check_reach(check, "right", bounds.right);

  const Shape rows = shape_of_rows(out->shape);
  Strides diagonal;
  for (int i = 1; i <= rows.size(); ++i) diagonal.push_back(i == rows.size() ? 1 : 0);
  const Bound offset(check, "offset", bounds.offset, rows, out);
  const Bound start(check, "starts", bounds.starts, rows, out);
  const Bound length(check, "lengths", bounds.lengths, rows, out);

  Band band(rows, {&diagonal, offset.strides(), start.strides(), length.strides()},
            out->shape[rows.size()]);
  band.left = bounds.left;
  band.right = bounds.right;
  band.offset = offset.values();
  band.start = start.values();
  if (bounds.lengths != nullptr) band.length = length.values();
  return band;
}

}  // namespace lanewise::detail
