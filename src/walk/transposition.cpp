// A copy whose two sides are contiguous along different axes is a batch of matrices to transpose.

#include "walk/patches.hpp"

namespace lanewise::detail {
namespace {

/// Transposes into a tile, and streams its rows to their places past the caches.
class StreamedTranspose {
 public:
  /// Whether the output has runs long enough that most of their cache lines are whole.
  static bool pays(Patch to, PatchShape shape) {
    const Index row_bytes = shape.columns * shape.size;
    if (to.stride < 0) return false;
    return to.row_stride == row_bytes ? shape.rows * row_bytes >= step_bytes
                                      : row_bytes >= run_bytes;
  }

  void operator()(Patch to, Patch from, PatchShape shape) {
    const Index row_bytes = shape.columns * shape.size;
    if (to.row_stride == row_bytes && row_bytes <= run_bytes) return by_rows(to, from, shape);
    by_runs(to, from, shape);
  }

 private:
  /// Each row of a tile is streamed as a run this long. Half as much is a tenth slower.
  static constexpr Index run_bytes = 512;
  /// A tile of a few rows holds this much, which is little enough to keep loads and stores both in
  /// flight.
  static constexpr Index step_bytes = 2048;
  /// With as many rows as this, a tile uses whole cache lines of a source of bytes.
  static constexpr Index full_height = 64;
  /// A row of a tile may have a line of overlap, and part of an element at each end.
  static constexpr Index capacity = full_height * (run_bytes + 3 * cache_line);

  /// For short rows that lie end to end, so that a whole tile is one run.
  void by_rows(Patch to, Patch from, PatchShape shape) {
    const Index pitch = to.row_stride;
    const Index height = std::max<Index>(1, step_bytes / (full_height * pitch)) * full_height;
    for (Index row = 0; row < shape.rows; row += height) {
      const Index rows = std::min(height, shape.rows - row);
      kernels_.copy({tile_.data(), shape.size, pitch},
                    {from.at(row, 0), from.stride, from.row_stride},
                    {rows, shape.columns, shape.size});
      kernels_.stream(to.at(row, 0), tile_.data(), rows * pitch);
    }
  }

  /// Each row is cut on its own cache lines. Where rows disagree on those, tiles overlap by a line.
  void by_runs(Patch to, Patch from, PatchShape shape) {
    const Index size = shape.size;
    const Index row_bytes = shape.columns * size;
    const auto lead_of = [&](Index row) { return bytes_past_line(to.at(row, 0)); };
    const bool rows_agree = to.row_stride % cache_line == 0;
    const Index least_lead = rows_agree ? lead_of(0) : 0;
    const Index most_lead = rows_agree ? lead_of(0) : cache_line - 1;
    const Index run = std::max(run_bytes, step_bytes / shape.rows / run_bytes * run_bytes);

    for (Index at = 0; at - most_lead < row_bytes; at += run) {
      const Index first = std::max<Index>(at - most_lead, 0) / size;
      const Index columns = (std::min(at + run - least_lead, row_bytes) + size - 1) / size - first;
      const Index pitch = (columns * size + cache_line - 1) / cache_line * cache_line;
      for (Index top = 0; top < shape.rows; top += full_height) {
        const Index rows = std::min(full_height, shape.rows - top);
        kernels_.copy({tile_.data(), size, pitch},
                      {from.at(top, first), from.stride, from.row_stride}, {rows, columns, size});
        for (Index row = 0; row < rows; ++row) {
          const Index start = at - lead_of(top + row);
          const Index begin = std::clamp<Index>(start, 0, row_bytes);
          kernels_.stream(to.at(top + row, 0) + begin, &tile_[row * pitch + begin - first * size],
                          std::min(start + run, row_bytes) - begin);
        }
      }
    }
  }

  const KernelTable& kernels_ = kernels();
  alignas(cache_line) std::array<std::byte, capacity> tile_;
};

}  // namespace

void copy_transposing(std::byte* to, std::byte* from, const FoldedPair& pair, int axis,
                      const Execution& execution) {
  const auto across = pair.runs.inner();
  const auto down = pair.runs.axes[axis];
  Runs<2> matrices(1, {});
  for (int i = 1, rank = 0; i < pair.runs.rank; ++i) {
    if (i == axis) continue;
    matrices.axes[rank] = pair.runs.axes[i];
    matrices.rank = ++rank;
  }

  // Threads share out bands, which cut the longer side of each matrix.
  constexpr Index band = 64;
  const bool cuts_rows = down.extent >= across.extent;
  const Index length = cuts_rows ? down.extent : across.extent;
  const Index bands = std::max<Index>(1, length / band);
  const auto for_each_part = [&](Index begin, Index end, auto&& copy) {
    Cursor<2> matrix(matrices, begin / bands);
    for (Index first = begin % bands; begin < end; first = 0, matrix.advance(1)) {
      const Index count = std::min(end - begin, bands - first);
      const Index extent = first + count == bands ? length - first * band : count * band;
      const auto side = [&](std::byte* data, int k) {
        const Index skipped = first * band * (cuts_rows ? down : across).strides[k];
        return Patch{data + matrix.offsets()[k] + skipped, across.strides[k], down.strides[k]};
      };
      copy(side(to, 0), side(from, 1),
           PatchShape{cuts_rows ? extent : down.extent, cuts_rows ? across.extent : extent,
                      pair.size});
      begin += count;
    }
  };

  const Index bytes = 2 * pair.runs.size() * pair.size;
  const bool streaming =
      Traffic{bytes}.streams() && StreamedTranspose::pays({to, across.strides[0], down.strides[0]},
                                                          {down.extent, across.extent, pair.size});
  Chunks(execution, matrices.size() * bands, bytes).run([&](Index begin, Index end) {
    if (!streaming) return for_each_part(begin, end, kernels().copy);
    StreamedTranspose streamed;
    for_each_part(begin, end, streamed);
    kernels().fence();
  });
}

}  // namespace lanewise::detail
