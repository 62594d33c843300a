// compress, compress_if and nonzero: the calls whose output is as long as what they select.

#include "lanewise/compress.hpp"

#include <utility>

#include "kernels/compress.hpp"
#include "kernels/mask.hpp"
#include "lanewise/mask_ops.hpp"
#include "ops/elementwise.hpp"
#include "ops/scalar.hpp"
#include "ops/selection.hpp"
#include "ops/tally.hpp"

namespace lanewise {

using namespace detail;

namespace {

/// Takes `n` elements through the input ports, as `step(count, sink, room, inputs...)`, which
/// returns how many it kept. At most `room` are kept in all.
[[gnu::flatten]] Index walk_keeping(Index n, Writer&& out, Index room, auto step,
                                    auto&&... inputs) {
  Index kept = 0;
  while (n > 0 && kept < room) {
    Index count = n;
    ((count = std::min(count, inputs.available())), ...);
    const Index space = std::min(room - kept, out.available());
    if (space < room - kept) count = std::min(count, space);
    const Index written = step(count, out.open(space), space, inputs.open(count)...);
    out.close(written);
    (inputs.close(count), ...);
    kept += written;
    n -= count;
  }
  return kept;
}

[[noreturn]] void fail_short(const Check& check, const Arg& out, int axis, Index needed) {
  check.fail_shape(out, {"room for the ", needed, " selected along axis ", axis});
}

/// One thread with room for anything makes a single pass. Otherwise `count(begin, end)` first tells
/// each chunk its share, `check_total` may refuse, and no chunk writes outside its share.
Index count_and_write(const Chunks& chunks, Index n, Index room, bool surely_fits, auto count,
                      auto check_total, auto write) {
  if (chunks.count() == 1 && surely_fits) return write(0, n, 0, room);
  const Tally tally(chunks, count);
  check_total(tally.total());
  chunks.run_numbered([&](int chunk, Index begin, Index end) {
    write(begin, end, tally.before(chunk), tally.within(chunk));
  });
  return tally.total();
}

/// Returns whether the call is in place.
[[gnu::always_inline]] inline bool check_packed_output(const Check& check, const Arg& x,
                                                       const Arg& out) {
  check.same_type(out, x);
  check.writable(out);
  if (!Check::overlap(out.array, x.array)) return false;
  if (!x->contiguous || !out->contiguous || x->data != out->data ||
      x->first_bit != out->first_bit) {
    check.fail_overlap(out, x, ", or both to be contiguous from one address");
  }
  return true;
}

Seams seams_unless(bool in_place) { return {.grain = in_place ? 0 : 1}; }

/// Returns how many elements it wrote. `fits` says that `out` is known to be long enough.
Index compress_flat(const Check& check, const Arg& out, Flat from, Flat mask, Flat to, bool fits,
                    bool in_place, const Execution& execution) {
  const Index capacity = to.runs.size();
  const Index stretch = capacity == 0 ? 1 : group_stretches(from, mask, to);
  const Index n = from.runs.size();
  const Index room = to.runs.size();
  const Index bytes = (n + std::min(n, room) / 2) * from.size;
  const auto step = [&, kernel = kernels().compress.by_mask[from.size]](
                        Index count, Sink sink, Index space, Source x, MaskSource selects) {
    return kernel(x, selects, count, sink, space, from.size);
  };
  const auto count = [&](Index begin, Index end) { return count_set(mask, begin, end); };
  const auto check_total = [&](Index total) {
    if (total > room) fail_short(check, out, 0, total * stretch);
  };
  const auto write = [&](Index begin, Index end, Index first, Index share) {
    return walk_keeping(end - begin, Writer(to, first, streams(bytes, in_place), Pace::uneven),
                        share, step, Reader(from, begin), MaskReader(mask, begin));
  };
  const Chunks chunks(execution, n, bytes, seams_unless(in_place));
  return stretch * count_and_write(chunks, n, room, fits || room >= n, count, check_total, write);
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

  if (!options.axis) {
    check.broadcasts(selects, input);
    check.rank_1(result);
    const Index n = x.size();
    const Index size = x.type().size();
    if (is_small(n * size * 3 / 2) && x.is_contiguous() && out.is_contiguous() &&
        selects->contiguous && mask.size() == n) {
      const MaskSource entries = mask_run(Flat(selects.array), 0);
      const Index needed = out.size() < n ? kernels().mask.count(entries, n) : 0;
      if (needed > out.size()) fail_short(check, result, 0, needed);
      return kernels().compress.by_mask[size]({input->data, size}, entries, n,
                                              {static_cast<std::byte*>(out.data()), size},
                                              out.size(), size);
    }
    return compress_flat(check, result, Flat(input.array), broadcast(selects.array, input.array),
                         Flat(result.array), false, in_place, options.execution);
  }

  const AxisSelection selection(check, input, selects, result, *options.axis);
  const int axis = selection.axis();
  if (out.rank() == 1) {
    return compress_flat(check, result, Flat(input.array), Flat(selects.array), Flat(result.array),
                         false, in_place, options.execution);
  }
  Shape written = out.shape();
  written[axis] = count_set(selects.array, options.execution);
  if (written[axis] > out.shape()[axis]) fail_short(check, result, axis, written[axis]);
  const Flat to(result.array, written, out.strides());
  if (in_place && out.size() > x.size() && !to.is_contiguous()) {
    // The writes would overtake the reads.
    check.fail_overlap(result, input, ", or to be no longer than x");
  }
  compress_flat(check, result, Flat(input.array), selection.mask(), to, true, in_place,
                options.execution);
  return written[axis];
}

std::int64_t compress(const Bits& x, const Mask& mask, const MutableBits& out,
                      const Options& options) {
  const Check check("compress", options.execution);
  const Arg input("x", x);
  const Arg selects("mask", mask);
  const Arg result("out", out);
  check.rank_1(input);
  check.rank_1(result);
  check.broadcasts(selects, input);
  check_packed_output(check, input, result);
  check.apart(result, selects);

  const KernelTable& table = kernels();
  const Flat entries = broadcast(selects.array, input.array);
  if (out.size() < x.size()) {
    const Index needed = count_set(entries, 0, x.size());
    if (needed > out.size()) fail_short(check, result, 0, needed);
  }

  // By way of bytes, which every tier compresses quickly, with or without a fast pext.
  const Flat from(input.array);
  const Flat to(result.array);
  MaskWriter writer(to, 0);
  alignas(cache_line) std::array<std::byte, tile_bytes> bytes;
  Index total = 0;
  const auto step = [&](Index n, MaskSource bits, MaskSource keep) {
    table.mask.convert(bits, n, {bytes.data(), false});
    const Index kept =
        table.compress.by_mask[1]({bytes.data(), 1}, keep, n, {bytes.data(), 1}, tile_bytes, 1);
    MaskSource rest{bytes.data(), MaskSource::Form::bytes, 0, false};
    const auto pack = [&](Index count, MaskSink sink) {
      table.mask.convert(rest, count, sink);
      rest.data += count;
    };
    walk(kept, pack, writer);
    total += kept;
  };
  MaskReader bits(from, 0);
  MaskReader keep(entries, 0);
  for (Index done = 0; done < x.size(); done += tile_bytes) {
    walk(std::min(tile_bytes, x.size() - done), step, bits, keep);
  }
  return total;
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
  const Flat from(input.array);
  const Flat to(result.array);
  const Index bytes = bytes_of(input.array) + bytes_of(result.array) / 2;
  const auto step = [&, kernel = kernels().compress.by_interval[x.dtype()]](
                        Index count, Sink sink, Index space, Source run) {
    return kernel(run, interval, count, sink.data, space);
  };
  const auto count = [&](Index begin, Index end) {
    return count_within(from, x.dtype(), interval, begin, end);
  };
  const auto check_total = [&](Index total) {
    if (total > out.size()) fail_short(check, result, 0, total);
  };
  const auto write = [&](Index begin, Index end, Index first, Index share) {
    return walk_keeping(end - begin, Writer(to, first, streams(bytes, in_place), Pace::uneven),
                        share, step, Reader(from, begin));
  };
  const Chunks chunks(options.execution, x.size(), bytes, seams_unless(in_place));
  return count_and_write(chunks, x.size(), out.size(), out.size() >= x.size(), count, check_total,
                         write);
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

  auto* const kernel = narrow ? kernels().compress.positions_u32 : kernels().compress.positions_i64;
  const Flat entries(selects.array);
  const Flat to(result.array);
  const Index bytes = bytes_of(selects.array) + std::min(mask.size(), out.size()) * to.size / 2;
  const auto count = [&](Index begin, Index end) { return count_set(entries, begin, end); };
  const auto check_total = [&](Index total) {
    if (total > out.size()) fail_short(check, result, 0, total);
  };
  const auto write = [&](Index begin, Index end, Index first, Index share) {
    const auto step = [&, next = begin](Index n, Sink sink, Index space, MaskSource run) mutable {
      return kernel(run, std::exchange(next, next + n), n, sink.data, space);
    };
    return walk_keeping(end - begin, Writer(to, first, streams(bytes, false), Pace::uneven), share,
                        step, MaskReader(entries, begin));
  };
  return count_and_write(Chunks(options.execution, mask.size(), bytes), mask.size(), out.size(),
                         out.size() >= mask.size(), count, check_total, write);
}

}  // namespace lanewise
