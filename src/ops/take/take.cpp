#include "lanewise/take.hpp"

#include "ops/take/indices.hpp"
#include "walk/patches.hpp"

namespace lanewise {

using namespace detail;

namespace {

void check_take(const Check& check, const Arg& x, const Arg& indices, const Arg& out) {
  check_index_type(check, indices);
  check.same_type(out, x);
  check.writable(out);
  check.apart(out, x);
  check.apart(out, indices);
}

/// For an array that the kernels cannot index as it lies. It turns indices into distances from the
/// array's lowest element, in the unit of its strides.
class Distances {
 public:
  explicit Distances(const FoldedArray& array) : array_(array) {
    for (int i = 0; i < array.runs.rank; ++i) {
      const Index reach = (array.runs.axes[i].extent - 1) * array.runs.axes[i].strides[0];
      (reach < 0 ? lowest_ : highest_) += reach;
    }
    if (!array.packed) return;
    // Whole bytes, within which the order of the bits can be turned round.
    lowest_ -= (array.first_bit + lowest_) & 7;
    highest_ += ~(array.first_bit + highest_) & 7;
  }

  /// Counted from the first element.
  Index lowest() const { return lowest_; }

  /// Calls `gather(first, count, distances)` for each block of the indices.
  void for_each_block_of(IndexSource indices, Index n, auto gather) const {
    constexpr Index block = tile_bytes / sizeof(Index);
    std::array<Index, block> distances;
    const Source run{reinterpret_cast<const std::byte*>(&distances), sizeof(Index)};
    for_each_block(0, n, block, [&](Index first, Index count) {
      for (Index k = 0; k < count; ++k) {
        const Cursor<1> element(array_.runs, index_at(indices, first + k));
        distances[k] = (element.offsets()[0] - lowest_) ^ (array_.high_bit_first ? 7 : 0);
      }
      gather(first, count, IndexSource{run, sizeof(Index), highest_ - lowest_ + 1});
    });
  }

 private:
  const FoldedArray& array_;
  Index lowest_ = 0;
  Index highest_ = 0;
};

/// A reader that prefetches takes short steps, and the kernel has to see far ahead.
struct IndexInput : Input {
  using Input::Input;

  Reader traversal(const Plan& plan, Index at) const { return {plan[operand_index_], at}; }
};

void take_elements(const Geometry& x, const Geometry& indices, const Geometry& out,
                   const Execution& execution) {
  const FoldedArray elements(x);
  const Distances distances(elements);
  const auto step = [&](Index n, Source run, OutputRun to) {
    const IndexSource places{run, indices.type.size(), x.size};
    auto* const kernel = kernels().take[to.size];
    if (elements.runs.rank == 1) return kernel({x.data, elements.stride()}, places, n, to, to.size);
    distances.for_each_block_of(places, n, [&](Index first, Index count, IndexSource block) {
      kernel({x.data + distances.lowest(), 1}, block, count, {to.at(first), to.stride}, to.size);
    });
  };
  // The kernel streams only where the indices are in order. A tile would slow any other gather
  // down.
  const bool is_one_run = indices.contiguous && out.contiguous;
  walk(execution, out, step, IndexInput(indices),
       Output(out, is_one_run ? Streaming::by_kernel : Streaming::none));
}

/// A take along an axis, as many takes of elements: one from each line of `x` along that axis. The
/// last axes are part of the element, as far as they are contiguous in both arrays.
struct Lines {
  Lines(const Geometry& x, int axis, const Geometry& out) : element_size(x.type.size()) {
    const int added = out.shape.size() - x.shape.size();
    int end = x.shape.size();
    for (; end - 1 > axis; element_size *= x.shape[--end]) {
      const bool continues =
          x.strides[end - 1] == element_size && out.strides[end - 1 + added] == element_size;
      if (!continues && x.shape[end - 1] != 1) break;
    }
    for (int i = 0; i < end; ++i) {
      if (i == axis) continue;
      shape.push_back(x.shape[i]);
      x_strides.push_back(x.strides[i]);
      out_strides.push_back(out.strides[i < axis ? i : i + added]);
      count *= x.shape[i];
      if (i > axis) count_within_slice *= x.shape[i];
    }
  }

  Index element_size;
  Shape shape;
  Strides x_strides;
  Strides out_strides;
  Index count = 1;
  Index count_within_slice = 1;
};

/// Serves the line of `x` that the next indices take from.
class LineTraversal {
 public:
  LineTraversal(const FoldedArray& starts, Index stride, Index position)
      : data_(starts.data), stride_(stride), cursor_(starts.runs, position) {}

  Index available() const { return cursor_.rest_of_run(); }
  Source open(Index /*n*/) const { return {data_ + cursor_.offsets()[0], stride_}; }
  void close(Index n) { cursor_.advance(n); }

 private:
  const std::byte* data_;
  Index stride_;
  Cursor<1> cursor_;
};

void gather_lines(const Geometry& x, int axis, const Geometry& indices, const Geometry& out,
                  const Lines& lines, const Execution& execution) {
  // Each operand gets the lines' axes, and then those of the indices.
  Shape shape = lines.shape;
  Strides x_strides = lines.x_strides;
  Strides out_strides = lines.out_strides;
  Strides index_strides;
  for (int i = 0; i < shape.size(); ++i) index_strides.push_back(0);
  for (int i = 0; i < indices.shape.size(); ++i) {
    shape.push_back(indices.shape[i]);
    x_strides.push_back(0);
    out_strides.push_back(out.strides[axis + i]);
    index_strides.push_back(indices.strides[i]);
  }
  const FoldedArray starts(x, shape, x_strides);
  const FoldedArray places(indices, shape, index_strides);
  const FoldedArray slices(Geometry(out.data, opaque(lines.element_size), shape, &out_strides));

  const auto step = [&](Index n, Source line, Source run, OutputRun to) {
    kernels().take[to.size](line, {run, indices.type.size(), x.shape[axis]}, n, to, to.size);
  };
  Chunks(execution, lines.count * indices.size, 2 * bytes_of(out)).run([&](Index begin, Index end) {
    traverse(end - begin, step, LineTraversal(starts, x.strides[axis], begin),
             Reader(places, begin), Writer(slices, begin));
  });
}

/// One strided copy for each index.
void copy_slices(const Geometry& x, int axis, const Geometry& indices, const Geometry& out,
                 const Lines& lines, const Execution& execution) {
  Strides slice_strides;
  for (int i = 0; i < indices.shape.size(); ++i) slice_strides.push_back(out.strides[axis + i]);
  const Runs<2> runs(indices.shape, {&indices.strides, &slice_strides}, 0);
  const ElementType element = opaque(lines.element_size);
  Cursor<2> cursor(runs, 0);
  for (Index k = 0; k < indices.size; ++k, cursor.advance(1)) {
    const Source entry{indices.data + cursor.offsets()[0], 0};
    const Index index = index_at({entry, indices.type.size(), x.shape[axis]}, 0);
    const Geometry from(x.data + index * x.strides[axis], element, lines.shape, &lines.x_strides);
    const Geometry to(out.data + cursor.offsets()[1], element, lines.shape, &lines.out_strides);
    copy_patches(to, Side(from), execution);
  }
}

Shape taken_shape(const Check& check, const Arg& x, int axis, const Arg& indices) {
  if (x->shape.size() - 1 + indices->shape.size() > max_rank) {
    check.fail_shape(indices, {"fewer axes, so that the result has at most ", max_rank});
  }
  Shape shape;
  for (int i = 0; i < axis; ++i) shape.push_back(x->shape[i]);
  for (const Index extent : indices->shape) shape.push_back(extent);
  for (int i = axis + 1; i < x->shape.size(); ++i) shape.push_back(x->shape[i]);
  return shape;
}

}  // namespace

void take(const View& x, const View& indices, const MutableView& out, const TakeOptions& options) {
  const Check check("take", options.execution);
  const Arg input("x", x);
  const Arg places("indices", indices);
  const Arg result("out", out);
  check_take(check, input, places, result);

  const int axis = options.axis ? check.axis("axis", *options.axis, x.rank()) : 0;
  if (!options.axis || x.rank() == 1) {
    check.same_shape(result, places);
    check_indices(check, places, x.size(), options.execution);
    if (out.size() > 0) take_elements(input.array, places.array, result.array, options.execution);
    return;
  }
  if (const Shape needed = taken_shape(check, input, axis, places); out.shape() != needed) {
    check.fail_shape(result, {needed, ", with that of ", places.name, " in place of axis ", axis});
  }
  check_indices(check, places, x.shape()[axis], options.execution);
  if (out.size() == 0) return;

  // A gather does badly with a few indices for each of many lines, as it does with one. And with
  // many lines in a slice, it would fetch each cache line again for each of them.
  const Lines lines(input.array, axis, result.array);
  const bool copies = indices.size() == 1 || (indices.size() < 16 && lines.count >= 64) ||
                      lines.count_within_slice >= 32;
  (copies ? copy_slices : gather_lines)(input.array, axis, places.array, result.array, lines,
                                        options.execution);
}

void take(const Bits& x, const View& indices, const MutableBits& out, const Options& options) {
  const Check check("take", options.execution);
  const Arg input("x", x);
  const Arg places("indices", indices);
  const Arg result("out", out);
  check.rank_1(input);
  check_take(check, input, places, result);
  check.same_shape(result, places);
  check_indices(check, places, x.size(), options.execution);
  if (out.size() == 0) return;

  const FoldedArray bits(input.array);
  const Distances distances(bits);
  const auto step = [&](Index n, Source run, MaskSink to) {
    const IndexSource given{run, indices.type().size(), x.size()};
    if (bits.is_contiguous()) return kernels().take_bitmap(mask_run(bits, 0), given, n, to);
    distances.for_each_block_of(given, n, [&](Index first, Index count, IndexSource block) {
      kernels().take_bitmap(mask_run(bits, distances.lowest()), block, count,
                            {to.data + first / 8, true});
    });
  };
  walk(options.execution, result.array, step, Input(places.array), MaskOutput(result.array));
}

}  // namespace lanewise
