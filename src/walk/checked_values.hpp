#pragma once

// Passes that only read, with which operators check their data before they write.

#include <optional>

#include "base/check.hpp"

namespace lanewise::detail {

Index count_set(const Geometry& mask, const Execution& execution);

struct Outlier {
  Index position;
  Index value;
};

/// The first element of a u8, i32 or i64 array that is not from 0 to `highest`.
std::optional<Outlier> first_outlier(const Geometry& array, Index highest,
                                     const Execution& execution);

}  // namespace lanewise::detail
