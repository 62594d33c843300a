#include "reference/reverse.hpp"

#include <cstdint>

namespace lanewise::reference {
namespace {

/// Reverses the first `length_at(i)` steps along `axis`, where i is an element's flat position.
template <class Length>
Array reverse_front(const Array& x, int axis, Length length_at) {
  const std::int64_t stride = product(x.shape, axis + 1);
  Array out(x.type, x.shape);
  for (std::int64_t i = 0, n = x.size(); i < n; ++i) {
    const std::int64_t step = i / stride % x.shape[axis];
    const std::int64_t length = length_at(i);
    const std::int64_t source = step < length ? length - 1 - step : step;
    out.copy(i, x, i + (source - step) * stride);
  }
  return out;
}

}  // namespace

Array reverse(Array x, const Axes& axes) {
  for (const auto wide_axis : axes) {
    const int axis = static_cast<int>(wide_axis);
    x = reverse_front(x, axis, [&](std::int64_t) { return x.shape[axis]; });
  }
  return x;
}

Array reverse_sequences(const Array& x, const Array& lengths, int time_axis, int batch_axis) {
  const std::int64_t stride = product(x.shape, batch_axis + 1);
  return reverse_front(x, time_axis, [&](std::int64_t i) {
    return static_cast<std::int64_t>(lengths.number(i / stride % x.shape[batch_axis]));
  });
}

}  // namespace lanewise::reference
