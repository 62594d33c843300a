#pragma once

#include <span>

#include "kernels/arguments.hpp"
#include "ops/sequence_masks/band.hpp"

namespace lanewise::detail {

/// What consecutive rows of a band keep, in elements. It works them out a tile at a time.
class KeptRows {
 public:
  KeptRows(const Band& band, Index first_row);

  /// At least one of the next rows, and at most `most`.
  std::span<const Kept> peek(Index most) {
    if (next_ == ready_) refill();
    return {&tile_[next_], static_cast<std::size_t>(std::min(most, ready_ - next_))};
  }

  void advance(Index rows) { next_ += rows; }

 private:
  using Place = Offsets<Band::tracks>;

  /// The first or the last column of the band where i is 0. The offset is first cut to the range in
  /// which it makes a difference, so no sum overflows.
  struct Edge {
    Index lowest;
    Index highest;
    Index distance;

    Index operator()(Index offset) const { return clamped(offset, lowest, highest) + distance; }
  };

  static constexpr Index tile_rows = 256;

  Edge edge(std::optional<Index> reach, Index sign) const;
  void refill();
  void measure_run(const Place& at, Index rows, Kept* kept) const;

  const Band& band_;
  Cursor<Band::tracks> cursor_;
  Index rows_;
  Edge first_;
  Edge last_;
  Index unread_;
  Index next_ = 0;
  Index ready_ = 0;
  bool repeats_ = false;  // every later tile would equal this one
  std::array<Kept, tile_rows> tile_;
};

}  // namespace lanewise::detail
