#include "walk/checked_values.hpp"

#include "walk/compacted.hpp"

namespace lanewise::detail {

Index count_set(const Geometry& mask, const Execution& execution) {
  return walk(execution, mask, count_run, MaskInput(mask));
}

std::optional<Outlier> first_outlier(const Geometry& array, Index highest,
                                     const Execution& execution) {
  // Read as unsigned, a negative value is too high as well.
  const Index size = array.type.size();
  const Index type_max = size == 1 ? UINT8_MAX : size == 4 ? INT32_MAX : INT64_MAX;
  const Interval outside{0, static_cast<std::uint64_t>(std::min(highest, type_max)), true};
  const auto count = [&](Index n, Source run) {
    return kernels().count_within[array.type.dtype()](run, outside, n);
  };
  constexpr Index few = 16;  // quicker to read than to pad to a vector pass
  if (array.size > few && walk(execution, array, count, Input(array)) == 0) return {};

  const FoldedArray values(array);
  Cursor<1> cursor(values.runs, 0);
  for (Index position = 0; position < array.size; ++position, cursor.advance(1)) {
    const Index value = read_integer(values.data + cursor.offsets()[0], size);
    if (value < 0 || value > highest) return Outlier{position, value};
  }
  return {};
}

}  // namespace lanewise::detail
