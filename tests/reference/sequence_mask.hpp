#pragma once

#include <cstdint>
#include <optional>

#include "lanewise/sequence_mask.hpp"
#include "reference/array.hpp"

// Axes are not negative, and a fill has one element.

namespace lanewise::reference {

/// What the masks fill with by default.
Array lowest(ElementType type);

struct SequenceRule {
  SequenceMode mode;
  std::optional<Array> positions{};
  int axis = 1;
  std::optional<int> batch{};
  std::optional<int> repeat_from_axis{};
  std::int64_t radius = 10;
};

Array sequence_mask(Array x, const SequenceRule& rule, const Array& fill);

/// The arrays are aligned from axis 0, and a scalar has rank 0.
struct BandRule {
  std::optional<std::int64_t> left{};
  std::optional<std::int64_t> right{};
  std::optional<Array> offset{};
  std::optional<Array> starts{};
  std::optional<Array> lengths{};
};

/// `x` has the output's shape.
Array band_mask(Array x, const BandRule& rule, const Array& fill);

}  // namespace lanewise::reference
