#include "lanewise/expand.hpp"

#include "ops/select/selection.hpp"
#include "walk/repeat.hpp"
#include "walk/stretches.hpp"
#include "walk/tally.hpp"
#include "walk/walk.hpp"

namespace lanewise {

using namespace detail;

namespace {

[[gnu::noinline]] void spread_in_chunks(FoldedArray values, FoldedArray mask, FoldedArray to,
                                        std::optional<FoldedArray> fill, const Execution& execution,
                                        auto check_total) {
  StretchTile fill_tile;
  const Index stretch = group_stretches(mask, {&to, &values});
  if (fill) group_repeated(*fill, stretch, fill_tile);
  const Index n = to.runs.size();
  const Index stock = values.runs.size();

  auto* const kernel = kernels().expand[to.size];
  const Index bytes = (n + std::min(n, stock)) * to.size;
  const Chunks chunks(execution, n, bytes);
  const PrefixCounts tally(chunks,
                           [&](Index begin, Index end) { return count_set(mask, begin, end); });
  check_total(tally.total() * stretch);

  const bool are_runs = values.is_contiguous() && mask.is_contiguous();
  const Streaming streaming = !streams(bytes, !fill) ? Streaming::none
                              : are_runs             ? Streaming::by_kernel
                                                     : Streaming::by_tile;
  chunks.run_numbered([&](int chunk, Index begin, Index end) {
    Index unused = stock - tally.before(chunk);
    Reader source(values, tally.before(chunk), bytes, Pace::uneven);
    MaskReader selects(mask, begin);
    Reader others(fill ? *fill : to, begin);
    Writer out(to, begin, streaming);
    for (Index left = end - begin; left > 0;) {
      Index count = std::min({left, selects.available(), others.available(), out.available()});
      const Index ready = std::min(unused, source.available());
      if (ready < unused) count = std::min(count, ready);
      const Index offered = std::min(ready, count);
      const Index used = kernel(source.open(offered), offered, selects.open(count),
                                others.open(count), count, out.open(count), to.size);
      source.close(used);
      selects.close(count);
      others.close(count);
      out.close(count);
      unused -= used;
      left -= count;
    }
  });
}

/// Spreads `values` over `to`. Where the mask is clear goes `fill`, or without one what is there.
/// `check_total` gets the number of elements that the mask selects, and may refuse.
[[gnu::always_inline]] inline void spread(const FoldedArray& values, const FoldedArray& mask,
                                          const FoldedArray& to, const FoldedArray* fill,
                                          const Execution& execution, auto check_total) {
  const Index n = to.runs.inner().extent;
  if (!values.is_contiguous() || !mask.is_contiguous() || !to.is_contiguous() ||
      !is_small(2 * n * to.size)) {
    return spread_in_chunks(values, mask, to, fill ? std::optional(*fill) : std::nullopt, execution,
                            check_total);
  }
  Read others(fill != nullptr ? *fill : to);
  check_total(kernels().count(mask_run(mask, 0), n));
  kernels().expand[to.size]({values.data, to.size}, values.runs.inner().extent, mask_run(mask, 0),
                            others.whole(), n, {to.data, to.size}, to.size);
}

[[gnu::always_inline]] inline void check_operands(const Check& check, const Arg& values,
                                                  const Arg& mask, const Arg& out) {
  check.same_type(values, out);
  check.writable(out);
  check.apart(out, values);
  check.apart(out, mask);
}

}  // namespace

void expand(const View& values, const Mask& mask, const MutableView& out,
            const ExpandOptions& options) {
  const Check check("expand", options.execution);
  const Arg packed("values", values);
  const Arg selects("mask", mask);
  const Arg result("out", out);
  check_operands(check, packed, selects, result);
  const FoldedArray fill = repeat_fill(check, "fill", options.fill, result);

  int axis = 0;
  const auto check_count = [&](Index count) {
    if (count == values.shape()[axis]) return;
    check.fail_shape(packed, {"exactly the ", count, " that the mask selects along axis ", axis});
  };
  if (!options.axis) {
    check.rank_1(packed);
    check.broadcasts(selects, result);
    return spread(FoldedArray(packed.array), broadcast(selects.array, result.array),
                  FoldedArray(result.array), &fill, options.execution, check_count);
  }

  const AxisSelection selection(check, result, selects, packed, *options.axis);
  axis = selection.axis();
  if (out.size() == 0) return check_count(count_set(selects.array, options.execution));
  const Index slice = out.size() / mask.size();
  spread(FoldedArray(packed.array), selection.mask(), FoldedArray(result.array), &fill,
         options.execution, [&](Index total) { check_count(total / slice); });
}

void masked_copy(const View& values, const Mask& mask, const MutableView& dst,
                 const Options& options) {
  const Check check("masked_copy", options.execution);
  const Arg packed("values", values);
  const Arg selects("mask", mask);
  const Arg result("dst", dst);
  check_operands(check, packed, selects, result);
  check.broadcasts(selects, result);

  const auto check_total = [&](Index total) {
    if (total <= values.size()) return;
    check.fail_shape(packed, {"at least the ", total, " elements that the mask selects"});
  };
  spread(FoldedArray(packed.array), broadcast(selects.array, result.array),
         FoldedArray(result.array), nullptr, options.execution, check_total);
}

}  // namespace lanewise
