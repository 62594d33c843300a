#include "ops/sequence_masks/band.hpp"

#include <limits>

#include "platform/compiler.hpp"

namespace lanewise::detail {
namespace {

Index saturating_subtract(Index a, Index b) {
  Index difference = 0;
  if (!subtract_overflows(a, b, difference)) return difference;
  return b > 0 ? std::numeric_limits<Index>::min() : std::numeric_limits<Index>::max();
}

Index value_at(const PerRow& bound, Index offset) {
  if (bound.array == nullptr) return bound.constant;
  return read_saturated(bound.array->data + offset, bound.array->type.dtype());
}

/// Calls `visit(row, value)` along an array.
void for_each_value(const PerRow& bound, Index offset, Index stride, Index rows, auto visit) {
  const std::byte* const first = bound.array->data + offset;
  with_integer_type(bound.array->type.dtype(), [&]<class Int>(Int) {
    for (Index row = 0; row < rows; ++row) visit(row, read_saturated<Int>(first + row * stride));
  });
}

KeptColumns intersect(KeptColumns kept, Index first, Index last) {
  const Index begin = clamped(first, kept.begin, kept.end);
  return {begin, clamped(last + 1, begin, kept.end)};
}

/// After this many rows the band repeats, as it does for each head of an attention mask.
Index period_of(const Runs<Band::tracks>& rows) {
  Index period = 1;
  Index size = 1;
  for (int i = 0; i < rows.rank; ++i) {
    size *= rows.axes[i].extent;
    if (rows.axes[i].strides != Offsets<Band::tracks>{}) period = size;
  }
  return period;
}

}  // namespace

KeptColumnsByRow::KeptColumnsByRow(const Band& band, Index first_row)
    : band_(band),
      cursor_(band.rows, first_row),
      rows_(band.rows.size()),
      first_(edge(band.left, -1)),
      last_(edge(band.right, 1)),
      rows_left_(rows_ - first_row) {}

KeptColumnsByRow::Edge KeptColumnsByRow::edge(std::optional<Index> reach, Index sign) const {
  // Beyond these columns, an edge stays outside the row whatever i is.
  const Index before = -rows_;
  const Index after = band_.columns * band_.depth;
  if (!reach) return {0, 0, sign < 0 ? before : after};
  const Index distance = sign * *reach;
  return {saturating_subtract(before, distance), saturating_subtract(after, distance), distance};
}

void KeptColumnsByRow::refill() {
  next_ = 0;
  if (is_periodic_) return;
  ready_ = std::min(rows_left_, tile_rows);
  if (rows_left_ > tile_rows) {
    const Index period = period_of(band_.rows);
    is_periodic_ = period <= tile_rows;
    if (is_periodic_) ready_ -= ready_ % period;
  }
  rows_left_ -= ready_;
  KeptColumns* kept = tile_.data();
  cursor_.for_each_patch(ready_,
                         [&](RowOffsets at, const RowOffsets& strides, Index runs, Index rows) {
                           for (Index run = 0; run < runs; ++run, kept += rows) {
                             compute_run(at, rows, kept);
                             for (std::size_t track = 0; track < at.size(); ++track)
                               at[track] += strides[track];
                           }
                         });
}

// The bounds that stay the same along the run are read once. Each other one takes a pass.
void KeptColumnsByRow::compute_run(const RowOffsets& at, Index rows, KeptColumns* kept) const {
  using enum Band::Track;
  const RowOffsets& step = band_.rows.inner().strides;
  const auto elements = [columns = band_.columns, depth = band_.depth](Index length) {
    return clamped(length, 0, columns) * depth;
  };
  KeptColumns steady{0, band_.columns * band_.depth};
  if (step[lengths] == 0) steady.end = elements(value_at(band_.length, at[lengths]));
  if (step[starts] == 0) steady.begin = clamped(value_at(band_.start, at[starts]), 0, steady.end);

  const auto around = [=, first = first_, last = last_, first_i = at[diagonal],
                       slope = step[diagonal]](Index row, Index offset) {
    const Index i = first_i + row * slope;
    kept[row] = intersect(steady, first(offset) + i, last(offset) + i);
  };
  if (!band_.left && !band_.right) {
    std::fill_n(kept, rows, steady);
  } else if (step[offsets] != 0) {
    for_each_value(band_.offset, at[offsets], step[offsets], rows, around);
  } else {
    const Index offset = value_at(band_.offset, at[offsets]);
    for (Index row = 0; row < rows; ++row) around(row, offset);
  }
  if (step[starts] != 0) {
    for_each_value(band_.start, at[starts], step[starts], rows, [&](Index row, Index start) {
      kept[row].begin = clamped(start, kept[row].begin, kept[row].end);
    });
  }
  if (step[lengths] != 0) {
    for_each_value(band_.length, at[lengths], step[lengths], rows, [&](Index row, Index length) {
      kept[row].end = clamped(elements(length), kept[row].begin, kept[row].end);
    });
  }
}

}  // namespace lanewise::detail
