#include "ops/take/indices.hpp"

#include "walk/checked_values.hpp"

namespace lanewise::detail {

void check_index_type(const Check& check, const Arg& indices) {
  using enum DType;
  const DType dtype = indices->type.dtype();
  if (dtype == i32 || dtype == u32 || dtype == i64 || dtype == u64) return;
  check.fail_dtype(indices, {ElementType(i32), ", ", ElementType(u32), ", ", ElementType(i64),
                             " or ", ElementType(u64)});
}

void check_indices(const Check& check, const Arg& indices, Index extent,
                   const Execution& execution) {
  if (extent == 0 && indices->size > 0) {
    check.fail_shape(indices, {"to be empty, as there is nothing to take from"});
  }
  if (const auto outlier =
          first_outlier(indices.array, std::max<Index>(extent - 1, 0), execution)) {
    check.fail_value({indices.name.text, outlier->position}, outlier->value,
                     {"to be from 0 to ", extent - 1});
  }
}

bool is_valid_value(RaggedSource x, Index i) {
  return x.offset(i) >= 0 && x.offset(i) <= x.offset(i + 1) && x.offset(i + 1) <= x.size;
}

void fail_offsets(const Check& check, Part owner, RaggedSource x, Index i) {
  const Index begin = x.offset(i);
  const Index end = x.offset(i + 1);
  if (end < begin) {
    check.fail({"the offsets of ", owner, " decrease from ", begin, " to ", end, " at value ", i});
  }
  if (is_valid_value(x, i)) check.fail({owner, " or the selection changed during the call"});
  check.fail({"the offsets of ", owner, " run from ", begin, " to ", end, " at value ", i,
              ", but need to be from 0 to ", x.size});
}

void fail_first_offsets(const Check& check, Part owner, RaggedSource x, Index n) {
  // Where the last offset gives the size, a decrease is the cause of any value that ends past it.
  for (Index i = 0; i < n; ++i) {
    if (x.offset(i + 1) < x.offset(i)) fail_offsets(check, owner, x, i);
  }
  Index i = 0;
  while (i < n - 1 && is_valid_value(x, i)) ++i;
  fail_offsets(check, owner, x, i);
}

void check_offsets_fit(const Check& check, Part owner, Index total, Index offset_size) {
  if (total <= (offset_size == 4 ? INT32_MAX : Index{1} << 58)) return;
  check.fail({"the offsets of ", owner, " would overflow: the result needs them to reach ", total,
              ", but they end at ", offset_size == 4 ? "2^31 - 1" : "2^58"});
}

}  // namespace lanewise::detail
