// compress, compress_if and nonzero: the calls whose output is as long as what they select.

#include "lanewise/compress.hpp"

#include "ops/select/selection.hpp"
#include "walk/checked_values.hpp"
#include "walk/compacted.hpp"

namespace lanewise {

using namespace detail;

namespace {

/// Returns whether the call is in place.
[[gnu::always_inline]] inline bool check_compacted_output(const Check& check, const Arg& x,
                                                          const Arg& out) {
  check.same_type(out, x);
  check.writable(out);
  if (!Check::overlap(out.array, x.array)) return false;
  if (!x->contiguous || !out->contiguous || x->data != out->data ||
      x->first_bit != out->first_bit || x->high_bit_first != out->high_bit_first) {
    check.fail_overlap(out, x, ", or both to be contiguous from one address");
  }
  return true;
}

auto room_check(const Check& check, const Arg& out, int axis = 0) {
  return [&check, &out, axis](Index needed) {
    if (needed <= out->shape[axis]) return;
    check.fail_shape(out, {"room for the ", needed, " selected along axis ", axis});
  };
}

constexpr auto compress_step = [](Index n, CompactedRun<OutputRun> out, MaskSource mask, Source x) {
  return kernels().compress[out.size](x, mask, n, out, out.length, out.size);
};

/// The count decides where each slice goes, so it comes first.
[[gnu::noinline]] Index compress_slices(const Check& check, const Arg& x, const Arg& mask,
                                        const Arg& out, int axis, bool in_place,
                                        const Execution& execution) {
  Shape shape = out->shape;
  shape[axis] = count_set(mask.array, execution);
  room_check(check, out, axis)(shape[axis]);
  const Geometry written(out->data, out->type, shape, &out->strides);
  if (in_place && out->size > x->size && !written.contiguous) {
    // The writes would overtake the reads.
    check.fail(out.name, {"overlaps ", x.name},
               {"to be memory of its own, or to be no longer than ", x.name});
  }
  const Index kept = walk_compacted_by_plan(
      execution, x.array, count_run, [](Index /*total*/) {}, compress_step,
      CompactedOutput(written, true), RowMask(mask.array, axis), MaskedInput(x.array));
  if (kept != written.size) check.fail(mask.name, {"changed during the call"});
  return shape[axis];
}

}  // namespace

std::int64_t compress(const View& x, const Mask& mask, const MutableView& out,
                      const CompressOptions& options) {
  const Check check("compress", options.execution);
  const Arg input("x", x);
  const Arg selects("mask", mask);
  const Arg result("out", out);
  check_entries(check, selects, options.execution);
  const bool in_place = check_compacted_output(check, input, result);
  check.apart(result, selects);

  if (options.axis) {
    const int axis = check_axis_selection(check, input, selects, result, *options.axis);
    if (out.rank() > 1)
      return compress_slices(check, input, selects, result, axis, in_place, options.execution);
  } else {
    check.broadcasts(selects, input, /*option=*/"axis");
    check.rank_1(result);
  }
  return walk_compacted(options.execution, input.array, count_run, room_check(check, result),
                        compress_step, CompactedOutput(result.array, out.size() >= x.size()),
                        RowMask(selects.array), MaskedInput(input.array));
}

std::int64_t compress(const Bits& x, const Mask& mask, const MutableBits& out,
                      const Options& options) {
  const Check check("compress", options.execution);
  const Arg input("x", x);
  const Arg selects("mask", mask);
  const Arg result("out", out);
  check_entries(check, selects, options.execution);
  check.rank_1(input);
  check.rank_1(result);
  check.broadcasts(selects, input);
  check_compacted_output(check, input, result);
  check.apart(result, selects);

  const auto step = [](Index n, BitSink to, MaskSource selection, MaskSource values) {
    return kernels().compress_bitmap(values, selection, n, to.data, to.first_bit);
  };
  return walk_compacted(options.execution, input.array, count_run, room_check(check, result), step,
                        CompactedBits(result.array, out.size() >= x.size()),
                        MaskInput(selects.array), MaskInput(input.array));
}

std::int64_t compress_if(const View& x, Compare op, const Scalar& value, const MutableView& out,
                         const Options& options) {
  const Check check("compress_if", options.execution);
  const Arg input("x", x);
  const Arg result("out", out);
  check.known("op", op, Compare::not_equal);
  check.ordered(input);
  check.rank_1(result);
  check_compacted_output(check, input, result);

  const Interval interval = interval_of(op, value, x.type());
  const auto count = [&](Index n, Source run) {
    return kernels().count_within[x.dtype()](run, interval, n);
  };
  const auto step = [&](Index n, CompactedRun<OutputRun> to, Source run) {
    return kernels().compress_if[x.dtype()](run, interval, n, to.data, to.length);
  };
  return walk_compacted(options.execution, input.array, count, room_check(check, result), step,
                        CompactedOutput(result.array, out.size() >= x.size()), Input(input.array));
}

std::int64_t nonzero(const Mask& mask, const MutableView& out, const Options& options) {
  const Check check("nonzero", options.execution);
  const Arg selects("mask", mask);
  const Arg result("out", out);
  check_entries(check, selects, options.execution);
  const bool narrow = out.dtype() == DType::u32 && mask.size() <= Index{1} << 32;
  if (!narrow && out.dtype() != DType::i64) {
    check.fail_dtype(result,
                     {DType::i64, ", or ", DType::u32, " for a mask of up to 2^32 entries"});
  }
  check.rank_1(result);
  check.writable(result);
  check.apart(result, selects);

  const auto step = [kernel = narrow ? kernels().nonzero_u32 : kernels().nonzero_i64](
                        Index n, CompactedRun<OutputRun> to, MaskSource run, Index position) {
    return kernel(run, position, n, to.data, to.length);
  };
  return walk_compacted(options.execution, selects.array, count_run, room_check(check, result),
                        step, CompactedOutput(result.array, out.size() >= mask.size()),
                        MaskInput(selects.array), Position{});
}

}  // namespace lanewise
