#pragma once

#include <vector>

#include "reference/array.hpp"

namespace lanewise::reference {

/// The indices' shape takes the place of `axis`, which is not negative.
Array take(const Array& x, const Array& indices, int axis);

/// With no axis.
Array take(Array x, const Array& indices);

/// Value i is the `bytes` from `offsets[i]` to `offsets[i + 1]`.
struct Strings {
  std::int64_t count() const { return offsets.size() - 1; }
  std::int64_t offset(std::int64_t i) const { return static_cast<std::int64_t>(offsets.number(i)); }

  Array offsets;
  Array bytes;
};

Strings take(const Strings& x, const Array& indices);

}  // namespace lanewise::reference
