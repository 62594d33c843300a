#include "kernels/prefetch.hpp"
#include "lanewise/reverse.hpp"
#include "walk/checked_values.hpp"
#include "walk/patches.hpp"

namespace lanewise {

using namespace detail;

namespace {

class Sequences {
 public:
  Sequences(const Geometry& x, const Geometry& lengths, const Geometry& out, int time, int batch)
      : x_(x),
        lengths_(lengths),
        out_(out),
        time_(time),
        batch_(batch),
        steps_(x.shape[time]),
        step_(out.strides, x.strides, step_shape(), x.type.size()) {}

  /// Whether the output is whole sequences end to end, and each step one element.
  bool is_batch_major() const {
    return step_.runs.size() == 1 && out_.contiguous && batch_ < time_;
  }

  void reverse(Index begin, Index end, bool in_place) const {
    if (!in_place && step_.runs.size() == 1) {
      return reverse_rows(sequence(out_, begin, 0, sequence_stride(out_)),
                          sequence(x_, begin, 0, sequence_stride(x_)), begin, end - begin);
    }
    const auto [rows, row_strides] = step_.runs.inner();
    const Index patches = step_.runs.size() / rows;
    for (Index b = begin; b < end; ++b) {
      Cursor<2> cursor(step_.runs, 0);
      for (Index i = 0; i < patches; ++i, cursor.advance(rows)) {
        reverse_patch(sequence(out_, b, cursor.offsets()[0], row_strides[0]),
                      sequence(x_, b, cursor.offsets()[1], row_strides[1]), length(b), in_place);
      }
    }
  }

  /// For a batch-major output too large for the caches.
  [[gnu::noinline]] void stream(Index begin, Index end) const {
    const FoldedArray to(out_.data, step_.size, out_.shape[batch_] * steps_, step_.size);
    Writer writer(to, begin * steps_, Streaming::by_tile);
    for (Index b = begin; b < end;) {
      const Patch from = sequence(x_, b, 0, sequence_stride(x_));
      // Short sequences go several to a step.
      if (const Index rows = std::min(end - b, writer.available() / steps_); rows > 0) {
        prefetch_beyond(from.data, rows * from.row_stride);
        reverse_rows({writer.open(rows * steps_).data, step_.size, steps_ * step_.size}, from, b,
                     rows);
        writer.close(rows * steps_);
        b += rows;
        continue;
      }
      const Index reversed = length(b++);
      if (reversed > 0) writer.write({from.at(0, reversed - 1), -from.stride}, reversed);
      if (reversed < steps_) writer.write({from.at(0, reversed), from.stride}, steps_ - reversed);
    }
  }

 private:
  /// For the sequences from `first` on, if each step is one element.
  void reverse_rows(Patch to, Patch from, Index first, Index rows) const {
    const Index stride = lengths_.size > 1 ? lengths_.strides[0] : 0;
    kernels().reverse_prefixes(to, from, {rows, steps_, step_.size},
                               {lengths_.data + first * stride, stride}, lengths_.type.size());
  }

  Index sequence_stride(const Geometry& array) const {
    return lengths_.size > 1 ? array.strides[batch_] : 0;
  }

  Shape step_shape() const {
    Shape shape = x_.shape;
    shape[time_] = shape[batch_] = 1;
    return shape;
  }

  Index length(Index b) const {
    return read_checked(lengths_.data + b * lengths_.strides[0], lengths_.type.size(), steps_);
  }

  /// Time runs along the columns, and the rest of a step along the rows.
  Patch sequence(const Geometry& array, Index b, Index offset, Index row_stride) const {
    return {const_cast<std::byte*>(array.data) + b * array.strides[batch_] + offset,
            steps_ > 1 ? array.strides[time_] : 0, row_stride};
  }

  void reverse_patch(Patch to, Patch from, Index length, bool in_place) const {
    const KernelTable& kernel = kernels();
    const auto shape = [&](Index columns) -> PatchShape {
      const Index rows = step_.runs.inner().extent;
      const bool is_one_block = to.row_stride == step_.size && from.row_stride == step_.size;
      if (is_one_block) return {1, columns, rows * step_.size};
      return {rows, columns, step_.size};
    };
    if (length > (in_place ? 1 : 0)) {
      const Patch back{from.at(0, length - 1), -from.stride, from.row_stride};
      in_place ? kernel.swap(to, back, shape(length / 2)) : kernel.copy(to, back, shape(length));
    }
    if (in_place || length == steps_) return;
    kernel.copy({to.at(0, length), to.stride, to.row_stride},
                {from.at(0, length), from.stride, from.row_stride}, shape(steps_ - length));
  }

  const Geometry& x_;
  const Geometry& lengths_;
  const Geometry& out_;
  int time_;
  int batch_;
  Index steps_;
  FoldedPair step_;
};

}  // namespace

void reverse_sequences(const View& x, const View& lengths, const MutableView& out,
                       const ReverseSequencesOptions& options) {
  const Check check("reverse_sequences", options.execution);
  const Arg input("x", x);
  const Arg counts("lengths", lengths);
  const Arg result("out", out);
  const int time = check.axis("time_axis", options.time_axis, x.rank());
  const int batch = check.axis("batch_axis", options.batch_axis, x.rank());
  if (time == batch) {
    check.fail("time_axis",
               {"and ", Name("batch_axis"), " are both ", time, ", but need to differ"});
  }
  const Index steps = x.shape()[time];
  const Index sequences = x.shape()[batch];
  check.same_shape(result, input);
  const bool in_place = check.output_for(result, input);
  check.integer(counts);
  if (lengths.rank() != 1 || lengths.size() != sequences) {
    check.fail_shape(counts, {Shape{sequences}, ", one for each sequence"});
  }
  check.apart(result, counts);
  if (const auto bad = first_outlier(counts.array, steps, options.execution)) {
    check.fail_value({"lengths", bad->position}, bad->value,
                     {"to be from 0 to ", steps, ", the number of steps"});
  }
  if (x.size() == 0) return;

  const Sequences all(input.array, counts.array, result.array, time, batch);
  const Index bytes = 2 * bytes_of(result.array);
  const bool stream = Traffic{bytes, in_place}.streams() && all.is_batch_major();
  Chunks(options.execution, sequences, bytes).run([&](Index begin, Index end) {
    stream ? all.stream(begin, end) : all.reverse(begin, end, in_place);
  });
}

}  // namespace lanewise
