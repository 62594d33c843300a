#include "walk/tally.hpp"

namespace lanewise::detail {

namespace {

Index count_all(const Execution& execution, const Geometry& array, auto count) {
  const Chunks chunks(execution, array.size, bytes_of(array));
  return chunks.count() == 1 ? count(0, array.size) : PrefixCounts(chunks, count).total();
}

}  // namespace

Index count_set(const FoldedArray& mask, Index begin, Index end) {
  if (mask.is_contiguous()) return kernels().count(mask_run(mask, begin), end - begin);
  Index total = 0;
  walk(
      end - begin, [&](Index n, MaskSource run) { total += kernels().count(run, n); },
      MaskReader(mask, begin));
  return total;
}

Index count_set(const Geometry& mask, const Execution& execution) {
  const FoldedArray entries = elementwise(mask, mask);
  const auto count = [&](Index begin, Index end) { return count_set(entries, begin, end); };
  return count_all(execution, mask, count);
}

Index count_within(const FoldedArray& x, DType dtype, Interval interval, Index begin, Index end) {
  const auto count = kernels().count_within[dtype];
  if (x.is_contiguous()) return count({x.data + begin * x.size, x.size}, interval, end - begin);
  Index total = 0;
  walk(
      end - begin, [&](Index n, Source run) { total += count(run, interval, n); },
      Reader(x, begin));
  return total;
}

std::optional<Outlier> first_outlier(const Geometry& array, Index highest,
                                     const Execution& execution) {
  // Read as unsigned, a negative value is too high as well.
  const Index size = array.type.size();
  const Index type_max = size == 1 ? UINT8_MAX : size == 4 ? INT32_MAX : INT64_MAX;
  const Interval outside{0, static_cast<std::uint64_t>(std::min(highest, type_max)), true};
  const FoldedArray values(array);
  const auto count = [&](Index begin, Index end) {
    return count_within(values, array.type.dtype(), outside, begin, end);
  };
  constexpr Index few = 16;  // quicker to read than to pad to a vector pass
  if (array.size > few && count_all(execution, array, count) == 0) return {};

  Cursor<1> cursor(values.runs, 0);
  for (Index position = 0; position < array.size; ++position, cursor.advance(1)) {
    const Index value = read_integer(values.data + cursor.offsets()[0], size);
    if (value < 0 || value > highest) return Outlier{position, value};
  }
  return {};
}

}  // namespace lanewise::detail
