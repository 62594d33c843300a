#include "reference/masks.hpp"

#include <cmath>
#include <set>

namespace lanewise::reference {
namespace {

template <class Predicate>
Array mask_of(const Shape& shape, Predicate is_set) {
  Array out(DType::boolean, shape);
  for (std::int64_t i = 0, n = out.size(); i < n; ++i) out.set_flag(i, is_set(i));
  return out;
}

bool holds(Number a, Compare op, Number b) {
  if (op == Compare::less) return a < b;
  if (op == Compare::less_equal) return a <= b;
  if (op == Compare::greater) return a > b;
  if (op == Compare::greater_equal) return a >= b;
  if (op == Compare::equal) return a == b;
  return a != b;
}

bool holds(bool a, Combine op, bool b) {
  if (op == Combine::bit_and) return a && b;
  if (op == Combine::bit_or) return a || b;
  return a != b;
}

}  // namespace

Array compare(const Array& a, Compare op, const Array& b) {
  return mask_of(a.shape, [&](std::int64_t i) { return holds(a.number(i), op, b.number(i)); });
}

Array compare(const Array& a, Compare op, const Scalar& b) {
  const Number value = round_to(a.type.dtype(), to_number(b));
  return mask_of(a.shape, [&](std::int64_t i) { return holds(a.number(i), op, value); });
}

Array between(const Array& x, const Scalar& low, const Scalar& high, Closed closed) {
  using enum Compare;
  const Compare above = closed == Closed::both || closed == Closed::left ? greater_equal : greater;
  const Compare below = closed == Closed::both || closed == Closed::right ? less_equal : less;
  return combine(compare(x, above, low), Combine::bit_and, compare(x, below, high));
}

Array is_in(const Array& x, const Array& values) {
  std::set<Number> numbers;
  for (std::int64_t i = 0, n = values.size(); i < n; ++i) {
    if (!std::isnan(values.number(i))) numbers.insert(values.number(i));
  }
  return mask_of(x.shape, [&](std::int64_t i) {
    return !std::isnan(x.number(i)) && numbers.contains(x.number(i));
  });
}

Array combine(const Array& a, Combine op, const Array& b) {
  return mask_of(a.shape, [&](std::int64_t i) { return holds(a.is_set(i), op, b.is_set(i)); });
}

Array invert(const Array& mask) {
  return mask_of(mask.shape, [&](std::int64_t i) { return !mask.is_set(i); });
}

Array normalize(const Array& mask) {
  return mask_of(mask.shape, [&](std::int64_t i) { return mask.is_set(i); });
}

std::int64_t count(const Array& mask) {
  std::int64_t total = 0;
  for (std::int64_t i = 0, n = mask.size(); i < n; ++i) total += mask.is_set(i);
  return total;
}

Array nonzero(const Array& mask, DType dtype) {
  Array out(dtype, {count(mask)});
  std::int64_t found = 0;
  for (std::int64_t i = 0, n = mask.size(); i < n; ++i) {
    if (mask.is_set(i)) out.set_number(found++, i);
  }
  return out;
}

}  // namespace lanewise::reference
