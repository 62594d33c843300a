#include "ops/band.hpp"

#include <limits>
#include <span>

#include "kernels/band.hpp"
#include "ops/ports.hpp"
#include "ops/tally.hpp"

namespace lanewise::detail {
namespace {

using Place = Offsets<Band::tracks>;

Index saturating_add(Index a, Index b) {
  Index sum = 0;
  if (!__builtin_add_overflow(a, b, &sum)) return sum;
  return b < 0 ? std::numeric_limits<Index>::min() : std::numeric_limits<Index>::max();
}

Index read(const PerRow& bound, Index offset) {
  if (bound.array == nullptr) return bound.constant;
  return read_integer(bound.array->data + offset, bound.array->type.size());
}

/// Works out what consecutive rows keep, in elements, a tile of rows at a time.
class KeptRows {
 public:
  static constexpr Index tile_rows = 256;

  KeptRows(const Band& band, Index first_row)
      : band_(band),
        cursor_(band.rows, first_row),
        rows_(band.rows.size()),
        unread_(rows_ - first_row) {}

  /// At least one of the next rows, and at most `most`.
  std::span<const Kept> peek(Index most) {
    if (next_ == ready_) refill();
    return {&tile_[next_], static_cast<std::size_t>(std::min(most, ready_ - next_))};
  }

  void advance(Index rows) { next_ += rows; }

 private:
  void refill() {
    next_ = 0;
    ready_ = std::min(unread_, tile_rows);
    unread_ -= ready_;
    Kept* to = tile_.data();
    cursor_.for_each_patch(ready_, [&](Place at, const Place& strides, Index runs, Index rows) {
      for (Index run = 0; run < runs; ++run, to += rows) {
        measure_run(at, rows, to);
        for (std::size_t k = 0; k < at.size(); ++k) at[k] += strides[k];
      }
    });
  }

  /// The band where i is 0, cut off where no i brings it back, so that adding i cannot overflow.
  Kept around(Index offset) const {
    const auto edge = [&](Index distance, Index highest) {
      return std::clamp(saturating_add(offset, distance), -rows_, highest);
    };
    return {band_.left ? edge(-*band_.left, band_.columns) : -rows_,
            band_.right ? edge(*band_.right, band_.columns - 1) + 1 : band_.columns * band_.depth};
  }

  /// Only the bounds that change along the run are read for each row.
  void measure_run(const Place& at, Index rows, Kept* __restrict to) const {
    const Place step = band_.rows.inner().strides;
    const auto bound = [&](const PerRow& values, Band::Track track, Index row) {
      return read(values, at[track] + row * step[track]);
    };
    const auto in_row = [&](Index column) { return std::clamp<Index>(column, 0, band_.columns); };
    const auto sides_at = [&](Index row) {
      return around(bound(band_.offset, Band::offsets, row));
    };
    const auto start_at = [&](Index row) { return in_row(bound(band_.start, Band::starts, row)); };
    const auto length_at = [&](Index row) {
      return in_row(bound(band_.length, Band::lengths, row)) * band_.depth;
    };
    Kept sides = sides_at(0);
    Index start = start_at(0);
    Index length = length_at(0);
    for (Index row = 0, i = at[Band::diagonal]; row < rows; ++row, i += step[Band::diagonal]) {
      if (step[Band::offsets] != 0) sides = sides_at(row);
      if (step[Band::starts] != 0) start = start_at(row);
      if (step[Band::lengths] != 0) length = length_at(row);
      const Index begin = std::min(std::max(sides.begin + i, start), length);
      to[row] = {begin, std::max(std::min(sides.end + i, length), begin)};
    }
  }

  const Band& band_;
  Cursor<Band::tracks> cursor_;
  Index rows_;
  Index unread_;
  Index next_ = 0;
  Index ready_ = 0;
  std::array<Kept, tile_rows> tile_;
};

/// Takes consecutive elements however memory, threads and tiles have cut them up, and hands the
/// kernel patches whose rows are the band's rows or parts of them.
class Masker {
 public:
  Masker(const Band& band, const Flat& fill, Index position)
      : width_(band.columns * band.depth),
        column_(position % width_),
        rows_(band, position / width_),
        fill_(fill) {}

  void mask(Patch to, Patch from, Index runs, Index n) {
    // Runs and rows are both made of whole axes, so several runs divide a row or are made of rows.
    if (column_ + n <= width_) return mask_pieces(to, from, runs, n);
    for (Index run = 0; run < runs; ++run) {
      for (Index done = 0; done < n;) {
        const Index columns = std::min(n - done, width_ - column_);
        const Index pieces = columns == width_ ? (n - done) / width_ : 1;
        mask_pieces({to.at(run, done), to.stride, columns * to.stride},
                    {from.at(run, done), from.stride, columns * from.stride}, pieces, columns);
        done += pieces * columns;
      }
    }
  }

 private:
  /// No piece crosses the end of a row.
  void mask_pieces(Patch to, Patch from, Index pieces, Index columns) {
    for (Index done = 0; done < pieces;) {
      const std::span<const Kept> kept =
          columns == width_ ? whole_rows(pieces - done) : parts_of_rows(pieces - done, columns);
      kernels_.keep({to.at(done, 0), to.stride, to.row_stride},
                    {from.at(done, 0), from.stride, from.row_stride},
                    {std::ssize(kept), columns, fill_.size}, kept.data(), fill_.origin());
      done += std::ssize(kept);
    }
  }

  std::span<const Kept> whole_rows(Index most) {
    const std::span<const Kept> kept = rows_.peek(most);
    rows_.advance(std::ssize(kept));
    return kept;
  }

  std::span<const Kept> parts_of_rows(Index most, Index columns) {
    const std::span<Kept> parts(parts_.data(), std::min(most, std::ssize(parts_)));
    for (Kept& part : parts) {
      const Kept row = rows_.peek(1).front();
      part = {std::clamp<Index>(row.begin - column_, 0, columns),
              std::clamp<Index>(row.end - column_, 0, columns)};
      column_ += columns;
      if (column_ < width_) continue;
      column_ = 0;
      rows_.advance(1);
    }
    return parts;
  }

  const BandKernels& kernels_ = kernels().band;
  Index width_;
  Index column_;
  KeptRows rows_;
  const Flat& fill_;
  std::array<Kept, 64> parts_;
};

Runs<2> fold(const Geometry& out, const Geometry& x) {
  if (out.contiguous && x.contiguous && x.size == out.size) {
    return {out.size, {out.type.size(), out.type.size()}};
  }
  const Strides strides = broadcast_strides(x, out.shape, out.shape.size() - x.shape.size());
  return {out.shape, {&out.strides, &strides}, out.type.size()};
}

void mask_where_it_lies(Masker& masker, const Geometry& x, const Geometry& out, Index begin,
                        Index end) {
  const Runs<2> runs = fold(out, x);
  const Offsets<2> strides = runs.inner().strides;
  const auto visit = [&](Offsets<2> at, Offsets<2> row_strides, Index rows, Index columns) {
    masker.mask({const_cast<std::byte*>(out.data) + at[0], strides[0], row_strides[0]},
                {const_cast<std::byte*>(x.data) + at[1], strides[1], row_strides[1]}, rows,
                columns);
  };
  Cursor<2>(runs, begin).for_each_patch(end - begin, visit);
}

[[gnu::noinline]] void mask_past_caches(Masker& masker, const Geometry& x, const Geometry& out,
                                        Index begin, Index end) {
  const Flat source = broadcast(x, out);
  const Flat sink(out);
  const auto step = [&](Index n, Source from, Sink to) {
    masker.mask({to.data, to.stride, 0}, {const_cast<std::byte*>(from.data), from.stride, 0}, 1, n);
  };
  walk(end - begin, step, Reader(source, begin), Writer(sink, begin, true));
}

}  // namespace

void keep_band(const Band& band, const Geometry& x, const Flat& fill, const Geometry& out,
               bool in_place, const Execution& execution) {
  const Index bytes = bytes_of(out) + (in_place ? 0 : bytes_of(x));
  const bool streamed = out.contiguous && streams(bytes, in_place);
  kernels();  // may throw, which a task may not
  Chunks(execution, out.size, bytes).run([&](Index begin, Index end) {
    Masker masker(band, fill, begin);
    (streamed ? mask_past_caches : mask_where_it_lies)(masker, x, out, begin, end);
  });
}

}  // namespace lanewise::detail
