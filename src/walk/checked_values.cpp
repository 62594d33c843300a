#include "walk/checked_values.hpp"

#include "walk/compacted.hpp"

namespace lanewise::detail {

Index count_set(const Geometry& mask, const Execution& execution) {
  return walk(execution, mask, count_run, MaskInput(mask));
}

std::optional<Outlier> first_outlier(const Geometry& array, Index highest,
                                     const Execution& execution) {
  // Read as unsigned, a negative value is too high as well.
  const DType dtype = array.type.dtype();
  const Interval outside{0, static_cast<std::uint64_t>(std::min(highest, highest_of(array.type))),
                         true};
  const auto count = [&](Index n, Source run) {
    return kernels().count_within[dtype](run, outside, n);
  };
  constexpr Index few = 16;  // quicker to read than to pad to a vector pass
  if (array.size > few && walk(execution, array, count, Input(array)) == 0) return {};

  const FoldedArray values(array);
  Cursor<1> cursor(values.runs, 0);
  for (Index position = 0; position < array.size; ++position, cursor.advance(1)) {
    const std::byte* const element = values.data + cursor.offsets()[0];
    const Index value = read_saturated(element, dtype);
    if (value < 0 || value > highest) return Outlier{position, read_exact(element, dtype)};
  }
  return {};
}

void check_integer_entries(const Check& check, const Arg& mask, const Execution& execution) {
  if (const auto bad = first_outlier(mask.array, 1, execution)) {
    check.fail(mask.name, {"holds ", bad->value, " at position ", bad->position},
               {"a 0 or a 1 for each entry, not indices"});
  }
}

}  // namespace lanewise::detail
