#pragma once

// Checks the options that describe a band, for `band_mask` and for softmax.

#include "ops/sequence_masks/band.hpp"

namespace lanewise::detail {

/// Borrows them from either call's options. An absent one is null.
struct BandBounds {
  explicit BandBounds(const auto& options)
      : left(options.left),
        right(options.right),
        offset(&options.offset),
        starts(options.starts ? &*options.starts : nullptr),
        lengths(options.lengths ? &*options.lengths : nullptr) {}

  std::optional<Index> left;
  std::optional<Index> right;
  const Operand* offset;
  const Operand* starts;
  const Operand* lengths;
};

/// All the axes but the last.
inline Shape shape_of_rows(const Shape& shape) {
  return std::span(shape.begin(), shape.size() - 1);
}

PerRow integers_per_row(const Check& check, const Arg& array, const Arg& out);

/// How an array that has a number for each row, aligned from axis 0, moves along their axes.
Strides strides_along_rows(const Check& check, const Arg& array, const Shape& rows);

/// The band over `out`, which is [..., Q, K], or [K] for a lone query.
Band band_of(const Check& check, const BandBounds& bounds, const Arg& out);

}  // namespace lanewise::detail
