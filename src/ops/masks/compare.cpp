#include "lanewise/compare.hpp"

#include "ops/masks/within.hpp"

namespace lanewise {

using namespace detail;

namespace {

[[gnu::always_inline]] inline void walk_test(const Check& check, const auto& options,
                                             const Arg& out, auto test, const auto&... arrays) {
  if (options.within)
    return walk_within(check, *options.within, out, options.execution, test, arrays...);
  walk(options.execution, out.array, test, Input(arrays)..., MaskOutput(out.array));
}

/// The step that tests elements against scalars.
auto interval_test(DType dtype, Interval interval) {
  return [kernel = kernels().within[dtype], interval](Index n, Source x, MaskSink sink) {
    kernel(x, interval, n, sink);
  };
}

MaskSource bools_as_mask(Source run, bool inverted) {
  if (run.stride != 0) return {run.data, MaskSource::Form::bytes, 0, inverted};
  return {nullptr, MaskSource::Form::all_clear, 0, inverted != (*run.data != std::byte{0})};
}

/// Any non-zero bool is 1, as it is in a mask, so the kernels of masks compare bools.
template <CombineMasks* KernelTable::*Combine>
void compare_bools(Source a, Source b, bool inverted, Index n, MaskSink out) {
  (kernels().*Combine)(bools_as_mask(a, !inverted), bools_as_mask(b, false), n, out);
}

/// The kernel for `op`, with the operands of the two kinds of `greater` swapped.
CompareArrays* relation_of(Compare op, DType dtype) {
  const bool is_bool = dtype == DType::boolean;
  if (op == Compare::less || op == Compare::greater)
    return is_bool ? compare_bools<&KernelTable::mask_and> : kernels().less[dtype];
  if (op == Compare::equal || op == Compare::not_equal)
    return is_bool ? compare_bools<&KernelTable::mask_xor> : kernels().equal[dtype];
  return is_bool ? compare_bools<&KernelTable::mask_or> : kernels().less_equal[dtype];
}

}  // namespace

void compare(const View& a, Compare op, const Operand& b, const MutableMask& out,
             const CompareOptions& options) {
  const Check check("compare", options.execution);
  const Arg left("a", a);
  const Arg result("out", out);
  check.known("op", op, Compare::not_equal);
  check.ordered(left);
  check.writable(result);
  check.feeds(left, result);

  if (Access::view(b) == nullptr) {
    const Interval interval = interval_of(op, Access::scalar(b), a.type());
    return walk_test(check, options, result, interval_test(a.dtype(), interval), left.array);
  }

  const Arg right("b", *Access::view(b));
  check.same_type(right, left);
  check.feeds(right, result);
  const auto test = [kernel = relation_of(op, a.dtype()), op](Index n, Source x, Source y,
                                                              MaskSink sink) {
    kernel(x, y, op == Compare::not_equal, n, sink);
  };
  const bool swapped = op == Compare::greater || op == Compare::greater_equal;
  walk_test(check, options, result, test, swapped ? right.array : left.array,
            swapped ? left.array : right.array);
}

void between(const View& x, const Scalar& low, const Scalar& high, const MutableMask& out,
             const BetweenOptions& options) {
  const Check check("between", options.execution);
  const Arg input("x", x);
  const Arg result("out", out);
  check.known("closed", options.closed, Closed::none);
  check.ordered(input);
  check.writable(result);
  check.feeds(input, result);
  const Interval interval = interval_between(low, high, options.closed, x.type());
  walk_test(check, options, result, interval_test(x.dtype(), interval), input.array);
}

}  // namespace lanewise
