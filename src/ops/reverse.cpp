// A reversal is a copy from a view whose strides are negated, or in place a swap with one.

#include "lanewise/reverse.hpp"

#include "ops/check.hpp"
#include "ops/elementwise.hpp"
#include "ops/tally.hpp"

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

/// Both sides folded together, in the order of the first one's memory. A short stretch that is
/// contiguous in both, such as a pixel, becomes one element.
struct Pairing {
  Pairing(const Side& to, const Side& from, const Shape& shape, Index element_size)
      : size(element_size), runs(fold(to, from, shape, element_size)) {
    const auto [extent, strides] = runs.inner();
    if (strides[0] != size || strides[1] != size || extent * size > max_tiled_size) return;
    runs.group(extent);
    size *= extent;
  }

  static Runs<2> fold(const Side& to, const Side& from, const Shape& shape, Index size) {
    const AxisOrder order = widest_stride_first(to.strides);
    const Strides first = permuted(to.strides, order);
    const Strides second = permuted(from.strides, order);
    return {permuted(shape, order), {&first, &second}, size};
  }

  Index size;
  Runs<2> runs;
};

using PatchKernel = void(Patch, Patch, PatchShape);

void apply(PatchKernel* kernel, const Side& to, const Side& from, const Shape& shape, Index size,
           const Execution& execution) {
  const Pairing pair(to, from, shape, size);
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
  Flat source(x, x.shape, from.strides);
  source.data = from.data;
  const Index stretch = source.run_of_stride(source.size);
  if (stretch * source.size <= max_tiled_size) {
    source.runs.group(stretch);
    source.size *= stretch;
  }
  const Index n = source.runs.size();
  const Flat to(out.data, source.size, n, source.size);
  Chunks(execution, n, 2 * bytes_of(out)).run([&](Index begin, Index end) {
    Cursor<1> cursor(source.runs, begin);
    const auto step = [&](Index count, Sink sink) { gather(source, cursor, count, sink.data); };
    walk(end - begin, step, Writer(to, begin, true));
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
    apply(kernels().copy.swap, front, back, shape, array.type.size(), execution);
    if (extent % 2 == 0) return;
    front.data += extent / 2 * front.strides[axis];
    shape[axis] = 1;
  }
}

/// Returns whether the call is in place.
bool check_like_input(const Check& check, const Arg& x, const Arg& out) {
  check.same_type(out, x);
  check.same_shape(out, x);
  check.writable(out);
  return check.apart_or_same(out, x);
}

}  // namespace

void reverse(const View& x, const Axes& axes, const MutableView& out, const Options& options) {
  const Check check("reverse", options.execution);
  const Arg input("x", x);
  const Arg result("out", out);
  const unsigned reversed = check.distinct_axes(axes, x.rank());
  const bool in_place = check_like_input(check, input, result);
  auto* const copy = kernels().copy.copy;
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
  if (out.is_contiguous() && streams(2 * bytes_of(result.array), in_place)) {
    return stream_copy(result.array, input.array, from, options.execution);
  }
  apply(copy, Side(result.array), from, x.shape(), x.type().size(), options.execution);
}

void reverse_sequences(const View& x, const View& lengths, const MutableView& out,
                       const ReverseSequencesOptions& options) {
  const Check check("reverse_sequences", options.execution);
  const Arg input("x", x);
  const Arg counts("lengths", lengths);
  const Arg result("out", out);
  const int time = check.axis("time_axis", options.time_axis, x.rank());
  const int batch = check.axis("batch_axis", options.batch_axis, x.rank());
  if (time == batch)
    check.fail({"time_axis and batch_axis are both ", time, ", but need to differ"});
  const Index steps = x.shape()[time];
  const Index sequences = x.shape()[batch];
  const bool in_place = check_like_input(check, input, result);
  check.i32_or_i64(counts);
  if (lengths.shape() != Shape{sequences}) {
    check.fail_shape(counts, {Shape{sequences}, ", one for each sequence"});
  }
  check.apart(result, counts);
  const CopyKernels& kernel = kernels().copy;
  if (const auto bad = first_outlier(counts.array, steps, options.execution)) {
    check.fail({Name("lengths", bad->position), " is ", bad->value, ", but needs to be from 0 to ",
                steps, ", the number of steps"});
  }
  if (x.size() == 0) return;

  // Time runs along the columns of each patch, and the rest of a step along its rows.
  const Side to(result.array);
  const Side from(input.array);
  Shape step_shape = x.shape();
  step_shape[time] = step_shape[batch] = 1;
  const Pairing step(to, from, step_shape, x.type().size());
  const auto [rows, row_strides] = step.runs.inner();
  const bool whole_rows = row_strides == Offsets<2>{step.size, step.size};
  const PatchShape patch{whole_rows ? 1 : rows, 0, whole_rows ? rows * step.size : step.size};
  const Index to_step = steps > 1 ? to.strides[time] : 0;
  const Index from_step = steps > 1 ? from.strides[time] : 0;

  const auto reverse_one = [&, row_strides = row_strides](std::byte* first, std::byte* source,
                                                          Index length) {
    const Patch front{first, to_step, row_strides[0]};
    if (length > (in_place ? 1 : 0)) {
      const Patch back{source + (length - 1) * from_step, -from_step, row_strides[1]};
      (in_place ? kernel.swap : kernel.copy)(
          front, back, {patch.rows, in_place ? length / 2 : length, patch.size});
    }
    if (in_place || length == steps) return;
    kernel.copy({front.at(0, length), to_step, row_strides[0]},
                {source + length * from_step, from_step, row_strides[1]},
                {patch.rows, steps - length, patch.size});
  };
  const Index patches = step.runs.size() / rows;
  Chunks(options.execution, sequences, 2 * bytes_of(result.array))
      .run([&, rows = rows](Index begin, Index end) {
        for (Index b = begin; b < end; ++b) {
          const Index length =
              read_integer(counts->data + b * lengths.strides()[0], lengths.type().size());
          Cursor<2> cursor(step.runs, 0);
          for (Index i = 0; i < patches; ++i, cursor.advance(rows)) {
            reverse_one(to.data + b * to.strides[batch] + cursor.offsets()[0],
                        from.data + b * from.strides[batch] + cursor.offsets()[1], length);
          }
        }
      });
}

}  // namespace lanewise
