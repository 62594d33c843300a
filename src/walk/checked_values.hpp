#pragma once

// Passes that only read, with which operators check their data before they write: counting a mask,
// and finding a value that is out of range.

#include <optional>

#include "base/check.hpp"

namespace lanewise::detail {

Index count_set(const Geometry& mask, const Execution& execution);

struct Outlier {
  Index position;
  Scalar value;
};

/// The first element of an array of integers that is not from 0 to `highest`.
std::optional<Outlier> first_outlier(const Geometry& array, Index highest,
                                     const Execution& execution);

void check_integer_entries(const Check& check, const Arg& mask, const Execution& execution);

/// Every call that reads a mask starts with this. It refuses integers other than 0 and 1, which are
/// likely to be indices. Bits, bools and u8 pass unread.
[[gnu::always_inline]] inline void check_entries(const Check& check, const Arg& mask,
                                                 const Execution& execution) {
  if (mask->type.dtype() != DType::boolean && mask->type.dtype() != DType::u8)
    check_integer_entries(check, mask, execution);
}

}  // namespace lanewise::detail
