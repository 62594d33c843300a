#include "ops/sequence_masks/band.hpp"

#include "walk/patches.hpp"

namespace lanewise::detail {
namespace {

/// Takes consecutive elements however memory, threads and tiles have cut them up, and hands the
/// kernel patches whose rows are the band's rows or parts of them.
class Masker {
 public:
  Masker(const Band& band, const Input& fill, Index size, Index position, bool streamed)
      : width_(band.columns * band.depth),
        column_(position % width_),
        rows_(band, position / width_),
        fill_(fill.element()),
        size_(size),
        streamed_(streamed) {}

  void mask(const Patch& to, const Patch& from, Index runs, Index n) {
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
  void mask_pieces(const Patch& to, const Patch& from, Index pieces, Index columns) {
    for (Index done = 0; done < pieces;) {
      const std::span<const KeptColumns> kept =
          columns == width_ ? whole_rows(pieces - done) : parts_of_rows(pieces - done, columns);
      kernels().keep_band({.to = {to.at(done, 0), to.stride, to.row_stride},
                           .from = {from.at(done, 0), from.stride, from.row_stride},
                           .shape = {std::ssize(kept), columns, size_},
                           .kept = kept.data(),
                           .fill = fill_,
                           .streamed = streamed_});
      done += std::ssize(kept);
    }
  }

  std::span<const KeptColumns> whole_rows(Index most) {
    const std::span<const KeptColumns> kept = rows_.peek(most);
    rows_.advance(std::ssize(kept));
    return kept;
  }

  std::span<const KeptColumns> parts_of_rows(Index most, Index columns) {
    const std::span<KeptColumns> parts(parts_.data(), std::min<Index>(most, std::ssize(parts_)));
    for (KeptColumns& part : parts) {
      const KeptColumns row = rows_.peek(1).front();
      part = {clamped(row.begin - column_, 0, columns), clamped(row.end - column_, 0, columns)};
      column_ += columns;
      if (column_ < width_) continue;
      column_ = 0;
      rows_.advance(1);
    }
    return parts;
  }

  Index width_;
  Index column_;
  KeptColumnsByRow rows_;
  const std::byte* fill_;
  Index size_;
  bool streamed_;
  std::array<KeptColumns, 64> parts_;
};

void mask_where_it_lies(Masker& masker, const Geometry& x, const Geometry& out, Index begin,
                        Index end) {
  auto* const to = const_cast<std::byte*>(out.data);
  auto* const from = const_cast<std::byte*>(x.data);
  const Index size = out.type.size();
  if (out.contiguous && x.contiguous && x.size == out.size) {
    return masker.mask({to + begin * size, size, 0}, {from + begin * size, size, 0}, 1,
                       end - begin);
  }
  const Strides spread = broadcast_strides(x, out.shape, out.shape.size() - x.shape.size());
  const Runs<2> runs(out.shape, {&out.strides, &spread}, size);
  for_each_patch(runs, to, from, begin, end, [&](auto... patch) { masker.mask(patch...); });
}

[[gnu::noinline]] void mask_through_tile(Masker& masker, const Geometry& x, const Geometry& out,
                                         Index begin, Index end) {
  const FoldedArray source(x, out.shape,
                           broadcast_strides(x, out.shape, out.shape.size() - x.shape.size()));
  const FoldedArray sink(out);
  const auto step = [&](Index n, Source from, Sink to) {
    masker.mask({to.data, to.stride, 0}, {const_cast<std::byte*>(from.data), from.stride, 0}, 1, n);
  };
  traverse(end - begin, step, Reader(source, begin), Writer(sink, begin, Streaming::by_tile));
}

}  // namespace

void keep_band(const Band& band, const Geometry& x, const Input& fill, const Geometry& out,
               bool in_place, const Execution& execution) {
  const Index size = out.type.size();
  const Index bytes = bytes_of(out) + (in_place ? 0 : bytes_of(x));
  const bool streamed = out.contiguous && Traffic{bytes, in_place}.streams();
  const bool by_kernel = streamed && x.contiguous && x.size == out.size && is_lane_size(size) &&
                         band.columns * band.depth * size >= cache_line;
  Chunks(execution, out.size, bytes).run([&](Index begin, Index end) {
    Masker masker(band, fill, size, begin, by_kernel);
    (streamed && !by_kernel ? mask_through_tile : mask_where_it_lies)(masker, x, out, begin, end);
    if (by_kernel) kernels().fence();
  });
}

}  // namespace lanewise::detail
