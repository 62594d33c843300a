// compress, compress_if and nonzero: the calls whose output is as long as what they select.

#include "lanewise/compress.hpp"

#include "base/scalar.hpp"
#include "lanewise/mask_ops.hpp"
#include "ops/select/selection.hpp"
#include "walk/packing.hpp"
#include "walk/stretches.hpp"
#include "walk/tally.hpp"
#include "walk/walk.hpp"

namespace lanewise {

using namespace detail;

namespace {

/// Takes the elements from `begin` to `end` through the input ports, as `step(position, count,
/// sink, room, inputs...)`, which returns how many it kept. At most `room` are kept in all.
[[gnu::flatten]] Index walk_keeping(Index begin, Index end, Writer&& out, Index room, auto step,
                                    auto&&... inputs) {
  Index kept = 0;
  while (begin < end && kept < room) {
    Index count = end - begin;
    ((count = std::min(count, inputs.available())), ...);
    const Index space = std::min(room - kept, out.available());
    if (space < room - kept) count = std::min(count, space);
    const Index written = step(begin, count, out.open(space), space, inputs.open(count)...);
    out.close(written);
    (inputs.close(count), ...);
    kept += written;
    begin += count;
  }
  return kept;
}

/// The output of a call that keeps some of `n` elements.
struct Packing {
  /// Throws unless there is room for `total`.
  void check_room(Index total) const {
    if (total > room) fail_short(check, out, 0, total * stretch);
  }

  const Check& check;
  const Arg& out;
  const FoldedArray& to;
  Index n;
  Index room;
  Traffic traffic;
  /// Whether there is room enough, whatever the count.
  bool surely_fits = room >= n;
  /// How many of the caller's elements make one of these.
  Index stretch = 1;
  /// Whether the kernel reads all of its inputs, which makes it safe to prefetch them.
  bool reads_all = true;
};

[[gnu::noinline]] Index keep_in_chunks(const Execution& execution, const Packing& packing,
                                       auto count, auto step, const auto&... inputs) {
  const Traffic traffic = packing.traffic;
  const bool stream = streams(traffic.bytes, traffic.in_place);
  const auto write = [&](Index begin, Index end, Index first, Index share) {
    return walk_keeping(begin, end, Writer(packing.to, first, stream, Pace::uneven),
                        std::min(share, packing.room), step,
                        inputs.port(begin, packing.reads_all ? traffic.bytes : 0)...);
  };
  // Where one thread would need no counting pass, threads start to pay later.
  const Index work = packing.surely_fits ? traffic.bytes / 2 : traffic.bytes;
  const Chunks chunks(execution, packing.n, work, {.grain = traffic.in_place ? 0 : 1});
  return pack_chunks(chunks, packing.n, traffic.bytes, packing.surely_fits, count, write,
                     [&](Index total) { packing.check_room(total); });
}

/// `walk_all` for these calls. Returns how many elements it kept.
[[gnu::always_inline]] inline Index keep_all(const Execution& execution, const Packing& packing,
                                             auto count, auto step, auto&&... inputs) {
  const FoldedArray& to = packing.to;
  if (!is_small(packing.traffic.bytes) || !to.is_contiguous() || !(inputs.is_one_run() && ...)) {
    return keep_in_chunks(execution, packing, count, step, inputs...);
  }
  if (!packing.surely_fits) packing.check_room(count(0, packing.n));
  if (packing.n == 0) return 0;
  return step(0, packing.n, Sink{to.data, to.size}, packing.room, inputs.whole()...);
}

/// Returns how many elements it wrote. `fits` says that `out` is known to be long enough.
[[gnu::always_inline]] inline Index compress_flat(const Check& check, const Arg& out,
                                                  FoldedArray&& from, FoldedArray&& mask,
                                                  FoldedArray&& to, bool fits, bool in_place,
                                                  const Execution& execution) {
  const bool may_group = !mask.is_contiguous() && to.runs.size() != 0;
  const Index stretch = may_group ? group_stretches(mask, {&from, &to}) : 1;
  const Index n = from.runs.size();
  const Index room = to.runs.size();
  const Traffic traffic{(n + std::min(n, room) / 2) * from.size, in_place};
  const bool prefetching = streams(traffic.bytes, in_place) && prefetches(from, traffic.bytes);
  const auto step = [&, kernel = kernels().compress[from.size]](Index /*position*/, Index count,
                                                                Sink sink, Index space, Source x,
                                                                MaskSource selects) {
    const Index kept = kernel(x, selects, count, sink, space, from.size);
    // Under a sparse mask, most lines of `x` are never read.
    if (prefetching && kept * cache_line >= count * from.size)
      prefetch_next_pages(x.data, count * from.size);
    return kept;
  };
  const auto count = [&](Index begin, Index end) { return count_set(mask, begin, end); };
  return stretch * keep_all(execution,
                            {check, out, to, n, room, traffic, fits || room >= n, stretch, false},
                            count, step, Read(from), ReadMask{mask});
}

/// The count decides where each slice goes, so it comes first.
Index compress_slices(const Check& check, const Arg& x, const AxisSelection& selection,
                      const Arg& out, bool in_place, const Execution& execution) {
  const int axis = selection.axis();
  Shape written = out->shape;
  written[axis] = count_set(selection.entries(), execution);
  if (written[axis] > out->shape[axis]) fail_short(check, out, axis, written[axis]);
  const FoldedArray to(out.array, written, out->strides);
  if (in_place && out->size > x->size && !to.is_contiguous()) {
    // The writes would overtake the reads.
    check.fail_overlap(out, x, ", or to be no longer than x");
  }
  compress_flat(check, out, FoldedArray(x.array), selection.mask(), FoldedArray(to), true, in_place,
                execution);
  return written[axis];
}

}  // namespace

std::int64_t compress(const View& x, const Mask& mask, const MutableView& out,
                      const CompressOptions& options) {
  const Check check("compress", options.execution);
  const Arg input("x", x);
  const Arg selects("mask", mask);
  const Arg result("out", out);
  const bool in_place = check_packed_output(check, input, result);
  check.apart(result, selects);

  if (options.axis) {
    const AxisSelection selection(check, input, selects, result, *options.axis);
    if (out.rank() > 1) {
      return compress_slices(check, input, selection, result, in_place, options.execution);
    }
  } else {
    check.broadcasts(selects, input, "; to select along an axis, give the option axis");
    check.rank_1(result);
  }

  // The commonest small call skips even `FoldedArray`, which would add a fifth to its time.
  const Index n = x.size();
  const Index size = x.type().size();
  if (is_small(n * size * 3 / 2) && x.is_contiguous() && out.is_contiguous() &&
      selects->contiguous && mask.size() == n && out.size() >= n) {
    return kernels().compress[size]({input->data, size}, mask_run(FoldedArray(selects.array), 0), n,
                                    {static_cast<std::byte*>(out.data()), size}, out.size(), size);
  }
  return compress_flat(check, result, FoldedArray(input.array),
                       broadcast(selects.array, input.array), FoldedArray(result.array), false,
                       in_place, options.execution);
}

std::int64_t compress_if(const View& x, Compare op, const Scalar& value, const MutableView& out,
                         const Options& options) {
  const Check check("compress_if", options.execution);
  const Arg input("x", x);
  const Arg result("out", out);
  check.known("op", op, Compare::not_equal);
  check.numeric(input);
  check.rank_1(result);
  const bool in_place = check_packed_output(check, input, result);

  const Interval interval = interval_of(op, value, x.type());
  const FoldedArray from(input.array);
  const FoldedArray to(result.array);
  const Traffic traffic{bytes_of(input.array) + std::min(x.size(), out.size()) * to.size / 2,
                        in_place};
  const auto step = [&, kernel = kernels().compress_if[x.dtype()]](
                        Index /*position*/, Index count, Sink sink, Index space, Source run) {
    return kernel(run, interval, count, sink.data, space);
  };
  const auto count = [&](Index begin, Index end) {
    return count_within(from, x.dtype(), interval, begin, end);
  };
  return keep_all(options.execution, {check, result, to, x.size(), out.size(), traffic}, count,
                  step, Read(from));
}

std::int64_t nonzero(const Mask& mask, const MutableView& out, const Options& options) {
  const Check check("nonzero", options.execution);
  const Arg selects("mask", mask);
  const Arg result("out", out);
  const bool narrow = out.dtype() == DType::u32 && mask.size() <= Index{1} << 32;
  if (!narrow && out.dtype() != DType::i64) {
    check.fail_dtype(result, {"i64, or u32 for a mask of up to 2^32 entries"});
  }
  check.rank_1(result);
  check.writable(result);
  check.apart(result, selects);

  auto* const kernel = narrow ? kernels().nonzero_u32 : kernels().nonzero_i64;
  const FoldedArray entries(selects.array);
  const FoldedArray to(result.array);
  const Index bytes = bytes_of(selects.array) + std::min(mask.size(), out.size()) * to.size / 2;
  const auto step = [&](Index position, Index count, Sink sink, Index space, MaskSource run) {
    return kernel(run, position, count, sink.data, space);
  };
  const auto count = [&](Index begin, Index end) { return count_set(entries, begin, end); };
  return keep_all(options.execution, {check, result, to, mask.size(), out.size(), {bytes, false}},
                  count, step, ReadMask{entries});
}

}  // namespace lanewise
