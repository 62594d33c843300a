#pragma once

// Every sequence mask is a band: a rule that keeps one interval of each row.

#include <optional>
#include <span>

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

  /// The strides of a track that does not move, at any rank.
  static constexpr Strides still{0, 0, 0, 0, 0, 0, 0, 0};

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

/// The range of columns that each row of a band keeps, row after row. It computes 256 at a time.
class KeptColumnsByRow {
 public:
  KeptColumnsByRow(const Band& band, Index first_row);

  /// At least one of the next rows, and at most `most`.
  std::span<const KeptColumns> peek(Index most) {
    if (next_ == ready_) refill();
    return {&tile_[next_], static_cast<std::size_t>(std::min(most, ready_ - next_))};
  }

  void advance(Index rows) { next_ += rows; }

 private:
  /// Where a row lies in each of the arrays that bound the band.
  using RowOffsets = Offsets<Band::tracks>;

  /// The first or the last column of the band in row 0, given the offset of its diagonal. That is
  /// clamped to the range in which it makes a difference, so no sum overflows.
  struct Edge {
    Index lowest;
    Index highest;
    Index distance;  // from the diagonal

    Index operator()(Index offset) const { return clamped(offset, lowest, highest) + distance; }
  };

  static constexpr Index tile_rows = 256;

  Edge edge(std::optional<Index> reach, Index sign) const;
  void refill();
  void compute_run(const RowOffsets& at, Index rows, KeptColumns* kept) const;

  const Band& band_;
  Cursor<Band::tracks> cursor_;
  Index rows_;
  Edge first_;
  Edge last_;
  Index rows_left_;
  Index next_ = 0;
  Index ready_ = 0;
  bool is_periodic_ = false;  // every later tile would equal this one
  std::array<KeptColumns, tile_rows> tile_;
};

/// Writes `x`, broadcast, to `out` inside the band and `fill` outside it. `out` holds the
/// band's rows end to end in its logical order.
void keep_band(const Band& band, const Geometry& x, const Input& fill, const Geometry& out,
               bool in_place, const Execution& execution);

}  // namespace lanewise::detail
