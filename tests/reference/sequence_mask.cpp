#include "reference/sequence_mask.hpp"

#include <cmath>
#include <limits>
#include <vector>

#include "platform/int128.hpp"

namespace lanewise::reference {
namespace {

/// No sum of a few int64 overflows it.
using Wide = detail::Int128;

Wide integer(const Array& array, std::int64_t i) { return saturated(array.number(i)); }

bool is_filled(const SequenceRule& rule, std::int64_t i, std::int64_t j) {
  if (rule.mode == SequenceMode::upper) return j > i;
  if (rule.mode == SequenceMode::upperdiag) return j >= i;
  if (rule.mode == SequenceMode::lower) return j < i;
  if (rule.mode == SequenceMode::lowerdiag) return j <= i;
  const Wide position = integer(rule.positions.value(), i);
  if (rule.mode == SequenceMode::sequence) return j >= position;
  return (j > position ? j - position : position - j) > rule.radius;
}

/// The value of `bound` for each row of `shape`.
std::vector<Wide> per_row(std::optional<Array> bound, const Shape& shape, Wide absent) {
  const Shape rows(std::span(shape.begin(), shape.size() - 1));
  std::vector<Wide> values(product(rows), absent);
  if (!bound) return values;
  while (bound->shape.size() < rows.size()) bound->shape.push_back(1);
  const Array spread = broadcast(*bound, rows);
  for (std::int64_t row = 0; row < std::ssize(values); ++row) values[row] = integer(spread, row);
  return values;
}

}  // namespace

Array lowest(ElementType type) {
  using enum DType;
  Array fill(type, {});
  const DType dtype = type.dtype();
  if (is_float(dtype)) fill.set_number(0, -std::numeric_limits<Number>::infinity());
  if (dtype == i8 || dtype == i16 || dtype == i32 || dtype == i64) {
    fill.set_number(0, -std::ldexp(Number{1}, static_cast<int>(8 * type.size() - 1)));
  }
  return fill;
}

Array sequence_mask(Array x, const SequenceRule& rule, const Array& fill) {
  const int repeat = rule.repeat_from_axis.value_or(x.shape.size());
  const std::int64_t rows = product(x.shape, rule.batch.value_or(-1) + 1, rule.axis);
  const std::int64_t columns = product(x.shape, rule.axis, repeat);
  const std::int64_t depth = product(x.shape, repeat);
  for (std::int64_t at = 0, n = x.size(); at < n; ++at) {
    if (is_filled(rule, at / depth / columns % rows, at / depth % columns)) x.copy(at, fill, 0);
  }
  return x;
}

Array band_mask(Array x, const BandRule& rule, const Array& fill) {
  const std::int64_t queries = x.shape[x.shape.size() - 2];
  const std::int64_t keys = x.shape[x.shape.size() - 1];
  const std::vector<Wide> offset = per_row(rule.offset, x.shape, 0);
  const std::vector<Wide> start = per_row(rule.starts, x.shape, 0);
  const std::vector<Wide> length = per_row(rule.lengths, x.shape, keys);
  for (std::int64_t at = 0, n = x.size(); at < n; ++at) {
    const std::int64_t row = at / keys;
    const Wide i = row % queries;
    const Wide j = at % keys;
    const bool kept = (!rule.left || i + offset[row] - *rule.left <= j) &&
                      (!rule.right || j <= i + offset[row] + *rule.right) && start[row] <= j &&
                      j < length[row];
    if (!kept) x.copy(at, fill, 0);
  }
  return x;
}

}  // namespace lanewise::reference
