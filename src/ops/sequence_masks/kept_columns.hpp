#pragma once

#include <span>

#include "kernels/arguments.hpp"
#include "ops/sequence_masks/band.hpp"

namespace lanewise::detail {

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

}  // namespace lanewise::detail
