#pragma once

// The checks of indices and offsets, which tables share with the calls of this folder.

#include "base/check.hpp"
#include "kernels/take_arguments.hpp"

namespace lanewise::detail {

void check_index_type(const Check& check, const Arg& indices);

/// Refuses any index that is not from 0 to below `extent`.
void check_indices(const Check& check, const Arg& indices, Index extent,
                   const Execution& execution);

/// Whether value `i` of `x` lies inside its bytes, and does not end before it starts.
bool is_valid_value(RaggedSource x, Index i);

/// Says what is wrong with value `i` of `x`, which a message calls `owner`.
[[noreturn]] void fail_offsets(const Check& check, Part owner, RaggedSource x, Index i);

/// Finds the first of `n` values that is not valid, and does the same.
[[noreturn]] void fail_first_offsets(const Check& check, Part owner, RaggedSource x, Index n);

/// Refuses a `total` that offsets of this size cannot reach.
void check_offsets_fit(const Check& check, Part owner, Index total, Index offset_size);

/// For the `take` kernel: element i is the two offsets of value i.
inline Source ranges_of(RaggedSource x) { return {x.offsets, x.offset_size}; }

/// Writes the low `size` bytes of a number: 1, 2, 4 or 8.
inline void write_integer(std::byte* to, Index size, Index value) {
  const auto write = [to](auto narrow) { std::memcpy(to, &narrow, sizeof narrow); };
  if (size >= 4) return size == 8 ? write(value) : write(static_cast<std::int32_t>(value));
  size == 2 ? write(static_cast<std::int16_t>(value)) : write(static_cast<std::int8_t>(value));
}

/// An index as the kernels read it.
inline Index index_at(IndexSource indices, Index i) {
  return read_checked(indices.run.at(i), indices.size, indices.limit - 1);
}

}  // namespace lanewise::detail
