#include "walk/patches.hpp"

#include <cstdlib>
#include <functional>

namespace lanewise::detail {
namespace {

/// Makes an inner run that is short and contiguous in every array, such as a pixel, one element.
/// Returns the size of an element.
template <std::size_t N>
Index merge_short_run(Runs<N>& runs, Index size) {
  const auto [extent, strides] = runs.inner();
  const bool contiguous = std::count(strides.begin(), strides.end(), size) == N;
  if (!contiguous || extent * size > max_tiled_size) return size;
  runs.group(extent);
  return extent * size;
}

Runs<2> fold_together(const Strides& to, const Strides& from, const Shape& shape, Index size) {
  if (std::is_sorted(to.begin(), to.end(), std::greater()) && (to.empty() || to.end()[-1] > 0)) {
    return {shape, {&to, &from}, size};
  }
  const AxisOrder order = widest_stride_first(to);
  const Strides first = permuted(to, order);
  const Strides second = permuted(from, order);
  return {permuted(shape, order), {&first, &second}, size};
}

/// The axis along which the source is contiguous if the copy transposes, and otherwise 0.
int transposed_axis(const FoldedPair& pair) {
  const auto [to, from] = pair.runs.inner().strides;
  // Elements of a cache line or more are read as fast in any order.
  if (pair.size >= cache_line || std::abs(to) != pair.size || std::abs(from) <= pair.size) return 0;
  for (int axis = 1; axis < pair.runs.rank; ++axis) {
    if (std::abs(pair.runs.axes[axis].strides[1]) == pair.size) return axis;
  }
  return 0;
}

void run_on_patches(void (*kernel)(Patch, Patch, PatchShape), std::byte* to, std::byte* from,
                    const FoldedPair& pair, const Execution& execution) {
  const Index n = pair.runs.size();
  Chunks(execution, n, 2 * n * pair.size).run([&](Index begin, Index end) {
    for_each_patch(pair.runs, to, from, begin, end,
                   [&](Patch a, Patch b, Index rows, Index columns) {
                     kernel(a, b, {rows, columns, pair.size});
                   });
  });
}

/// For a contiguous output too large for the caches.
void stream_copy(const Geometry& out, const Side& from, const Execution& execution) {
  FoldedArray source(out, out.shape, from.strides);
  source.data = from.data;
  source.size = merge_short_run(source.runs, source.size);
  const Index n = source.runs.size();
  const FoldedArray to(out.data, source.size, n, source.size);
  Chunks(execution, n, 2 * bytes_of(out)).run([&](Index begin, Index end) {
    Cursor<1> cursor(source.runs, begin);
    Writer writer(to, begin, Streaming::by_tile);
    for (Index count = 0; begin < end; begin += count) {
      count = std::min(end - begin, cursor.rest_of_run());
      if (count * to.size >= 4 * tile_bytes) {
        writer.write({source.data + cursor.offsets()[0], source.stride()}, count);
        cursor.advance(count);
        continue;
      }
      // Short rows go several to a step. If it ends with a row, it is one patch and not three.
      count = std::min(end - begin, writer.available());
      const Index further = count - cursor.rest_of_run();
      if (further > 0) count -= further % source.runs.inner().extent;
      copy_tile(Copy::to_tile, source, cursor, count, writer.open(count).data);
      writer.close(count);
    }
  });
}

}  // namespace

FoldedPair::FoldedPair(const Strides& to, const Strides& from, const Shape& shape,
                       Index element_size)
    : runs(fold_together(to, from, shape, element_size)),
      size(merge_short_run(runs, element_size)) {}

void copy_patches(const Geometry& out, const Side& from, const Execution& execution) {
  const Side to(out);
  const FoldedPair pair(to.strides, from.strides, out.shape, out.type.size());
  if (const int axis = transposed_axis(pair); axis != 0) {
    return copy_transposing(to.data, from.data, pair, axis, execution);
  }
  if (out.contiguous && Traffic{2 * bytes_of(out)}.streams())
    return stream_copy(out, from, execution);
  run_on_patches(kernels().copy, to.data, from.data, pair, execution);
}

void swap_patches(const Side& a, const Side& b, const Shape& shape, Index size,
                  const Execution& execution) {
  run_on_patches(kernels().swap, a.data, b.data, {a.strides, b.strides, shape, size}, execution);
}

}  // namespace lanewise::detail
