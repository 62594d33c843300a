#include "lanewise/expand.hpp"

#include "ops/select/selection.hpp"
#include "walk/checked_values.hpp"
#include "walk/compacted.hpp"

namespace lanewise {

using namespace detail;

namespace {

constexpr auto expand_step = [](Index n, CompactedRun<Source> values, MaskSource mask,
                                Source others, OutputRun out) {
  return kernels().expand[out.size](values, values.length, mask, others, n, out, out.size);
};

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
  const Arg compacted("values", values);
  const Arg selects("mask", mask);
  const Arg result("out", out);
  check_entries(check, selects, options.execution);
  check_operands(check, compacted, selects, result);
  const Input fill = fill_for(check, "fill", options.fill, result);

  int axis = 0;
  if (options.axis) {
    axis = check_axis_selection(check, result, selects, compacted, *options.axis);
  } else {
    check.rank_1(compacted);
    check.broadcasts(selects, result);
  }
  const auto check_count = [&](Index count) {
    if (count == values.shape()[axis]) return;
    check.fail_shape(compacted,
                     {"exactly the ", count, " that the mask selects along axis ", axis});
  };
  if (options.axis && out.size() == 0)
    return check_count(count_set(selects.array, options.execution));
  const auto check_total = [&](Index total) {
    check_count(options.axis ? total / (out.size() / mask.size()) : total);
  };
  walk_compacted(options.execution, result.array, count_run, check_total, expand_step,
                 CompactedInput(compacted.array, false),
                 RowMask(selects.array, options.axis ? axis : -1), fill,
                 Output(result.array, Streaming::by_kernel));
}

void masked_copy(const View& values, const Mask& mask, const MutableView& dst,
                 const Options& options) {
  const Check check("masked_copy", options.execution);
  const Arg compacted("values", values);
  const Arg selects("mask", mask);
  const Arg result("dst", dst);
  check_entries(check, selects, options.execution);
  check_operands(check, compacted, selects, result);
  check.broadcasts(selects, result);

  const auto check_total = [&](Index total) {
    if (total <= values.size()) return;
    check.fail_shape(compacted, {"at least the ", total, " elements that the mask selects"});
  };
  walk_compacted(options.execution, result.array, count_run, check_total, expand_step,
                 CompactedInput(compacted.array, values.size() >= dst.size()),
                 RowMask(selects.array), Input(result.array), Output(result.array));
}

}  // namespace lanewise
