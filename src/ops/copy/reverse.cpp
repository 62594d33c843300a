// A reversal is a copy from a view whose strides are negated, or in place a swap with one.

#include "lanewise/reverse.hpp"

#include "lanewise/copy.hpp"
#include "walk/patches.hpp"
#include "walk/transposition.hpp"
#include "walk/walk.hpp"

namespace lanewise {

using namespace detail;

namespace {

/// One side of a copy or a swap.
struct Side {
  explicit Side(const Geometry& array)
      : data(const_cast<std::byte*>(array.data)), strides(array.strides) {}

  /// Makes the last of `extent` positions along an axis the first.
  void flip(int axis, Index extent) {
    if (extent <= 1) return;
    data += (extent - 1) * strides[axis];
    strides[axis] = -strides[axis];
  }

  std::byte* data;
  Strides strides;
};

using PatchKernel = void(Patch, Patch, PatchShape);

void apply(PatchKernel* kernel, const Side& to, const Side& from, const FoldedPair& pair,
           const Execution& execution) {
  const Offsets<2> strides = pair.runs.inner().strides;
  const auto visit = [&](Offsets<2> at, Offsets<2> row_strides, Index rows, Index columns) {
    kernel({to.data + at[0], strides[0], row_strides[0]},
           {from.data + at[1], strides[1], row_strides[1]}, {rows, columns, pair.size});
  };
  const Index n = pair.runs.size();
  Chunks(execution, n, 2 * n * pair.size).run([&](Index begin, Index end) {
    Cursor<2>(pair.runs, begin).for_each_patch(end - begin, visit);
  });
}

/// For a contiguous output too large for the caches.
void stream_copy(const Geometry& out, const Geometry& x, const Side& from,
                 const Execution& execution) {
  FoldedArray source(x, x.shape, from.strides);
  source.data = from.data;
  source.size = merge_stretch(source.runs, source.size);
  const Index n = source.runs.size();
  const FoldedArray to(out.data, source.size, n, source.size);
  Chunks(execution, n, 2 * bytes_of(out)).run([&](Index begin, Index end) {
    Cursor<1> cursor(source.runs, begin);
    Writer writer(to, begin, true);
    while (begin < end) {
      if (const Index rest = std::min(end - begin, cursor.rest_of_run());
          rest * to.size >= 4 * tile_bytes) {
        writer.write({source.data + cursor.offsets()[0], source.stride()}, rest);
        cursor.advance(rest);
        begin += rest;
        continue;
      }
      // A step that ends with a row is one call of the kernel, and not three.
      Index count = std::min(end - begin, writer.available());
      const Index further = count - cursor.rest_of_run();
      if (further > 0) count -= further % source.runs.inner().extent;
      gather(source, cursor, count, writer.open(count).data);
      writer.close(count);
      begin += count;
    }
  });
}

/// Swaps the front half along the outermost reversed axis with the mirrored back half. An odd
/// extent leaves a middle slice, which is then reversed along the remaining axes.
void reverse_in_place(const Geometry& array, unsigned axes, const Execution& execution) {
  Shape shape = array.shape;
  Side front(array);
  const AxisOrder order = widest_stride_first(array.strides);
  for (int i = 0; i < shape.size(); ++i) {
    const int axis = order[i];
    const Index extent = shape[axis];
    if ((axes >> axis & 1) == 0 || extent == 1) continue;
    Side back = front;
    for (int k = 0; k < shape.size(); ++k) {
      if ((axes >> k & 1) != 0) back.flip(k, shape[k]);
    }
    shape[axis] = extent / 2;
    const FoldedPair halves(front.strides, back.strides, shape, array.type.size());
    apply(kernels().swap, front, back, halves, execution);
    if (extent % 2 == 0) return;
    front.data += extent / 2 * front.strides[axis];
    shape[axis] = 1;
  }
}

void copy_reversed(const char* call, const View& x, const Axes& axes, const MutableView& out,
                   const Options& options) {
  const Check check(call, options.execution);
  const Arg input("x", x);
  const Arg result("out", out);
  const unsigned reversed = check.distinct_axes(axes, x.rank());
  const bool in_place = check_like_input(check, input, result);
  auto* const copy = kernels().copy;
  if (x.size() == 0) return;
  if (in_place) return reverse_in_place(result.array, reversed, options.execution);

  if (x.rank() == 1 && reversed != 0 && is_small(2 * bytes_of(result.array))) {
    const Index n = x.size();
    const Index stride = n > 1 ? x.strides()[0] : 0;
    return copy({static_cast<std::byte*>(out.data()), n > 1 ? out.strides()[0] : 0, 0},
                {const_cast<std::byte*>(input->data) + (n - 1) * stride, -stride, 0},
                {1, n, x.type().size()});
  }

  Side from(input.array);
  for (int axis = 0; axis < x.rank(); ++axis) {
    if ((reversed >> axis & 1) != 0) from.flip(axis, x.shape()[axis]);
  }
  const Side to(result.array);
  const FoldedPair pair(to.strides, from.strides, x.shape(), x.type().size());
  if (const int axis = transposed_axis(pair); axis != 0) {
    return copy_transposing(to.data, from.data, pair, axis, options.execution);
  }
  if (out.is_contiguous() && streams(2 * bytes_of(result.array), in_place)) {
    return stream_copy(result.array, input.array, from, options.execution);
  }
  apply(copy, to, from, pair, options.execution);
}

}  // namespace

void copy(const View& x, const MutableView& out, const Options& options) {
  copy_reversed("copy", x, {}, out, options);
}

void reverse(const View& x, const Axes& axes, const MutableView& out, const Options& options) {
  copy_reversed("reverse", x, axes, out, options);
}

}  // namespace lanewise
