#pragma once

// Every sequence mask is a band: a rule that keeps one interval of each row.

#include <optional>

#include "lanewise/runtime.hpp"
#include "walk/operands.hpp"

namespace lanewise::detail {

/// An integer for each row: one constant, or the elements of an i32 or i64 array.
struct PerRow {
  Index constant = 0;
  const Geometry* array = nullptr;
};

/// Keeps column j of a row where `i + offset - left <= j <= i + offset + right` and
/// `start <= j < length`.
struct Band {
  /// The arrays that a row's place indexes. `diagonal` has no memory: its offset is i.
  enum Track : std::size_t { diagonal, offsets, starts, lengths, tracks };

  /// Keeps everything. The rows have the shape `row_shape`, along which each track has strides.
  Band(const Shape& row_shape, const std::array<const Strides*, tracks>& strides, Index row_length)
      : rows(row_shape, strides, 0), columns(row_length) {}

  Runs<tracks> rows;
  Index columns;
  /// The elements in a column. Above 1, only `length` may bound the band.
  Index depth = 1;
  std::optional<Index> left{};  // not negative, and nor is `right`
  std::optional<Index> right{};
  PerRow offset{};
  PerRow start{};
  PerRow length{.constant = columns};
};

/// Writes `x`, broadcast, to `out` inside the band and `fill` outside it. `out` holds the
/// band's rows end to end in its logical order.
void keep_band(const Band& band, const Geometry& x, const Input& fill, const Geometry& out,
               bool in_place, const Execution& execution);

}  // namespace lanewise::detail
